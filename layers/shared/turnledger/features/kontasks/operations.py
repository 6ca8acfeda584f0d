"""The routes of kontasks."""

from typing import Annotated

from msgspec import Meta

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.replies import CursorFrame, Page, cursor_page
from turnledger.base.contract.requests import Id, Index, ListRead, ObjectRead, OpenRequest
from turnledger.base.errors import Forbidden, Invalid
from turnledger.base.jsontext import Json
from turnledger.base.roles import MEMBERS, READERS, REVIEWERS, WRITERS
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.features.decisions.review import Note
from turnledger.features.kontasks.answers import answer, require_revision
from turnledger.features.kontasks.posting import create_kontask, revise
from turnledger.features.kontasks.views import KontaskLine, KontaskView, kontask_lines, kontask_view
from turnledger.record import lists
from turnledger.record.kontasks import KONTASKS, Kontask, read_document
from turnledger.record.ownership import Place
from turnledger.record.place_pages import place_page
from turnledger.record.reader import ProjectReader
from turnledger.record.short_ids import refuse_short


class KontaskQuery(ObjectRead):
    id: Id


class KontasksQuery(ListRead):
    flow_id: Id | None = None
    session_id: Id | None = None
    request_id: Id | None = None
    turn_id: Id | None = None
    scope: str | None = None
    status: str | None = None
    attention: Annotated[bool, Meta(description="Only unanswered ones")] = False


class KontaskChange(OpenRequest):
    """An answer, or else members of the document."""

    id: Id
    choice: Annotated[str | None, Meta(description="The label or value of a choice")] = None
    note: Note | None = None
    card_revision: Annotated[
        Index, Meta(description="With choice: that of the card that was read")
    ] = 0


class KontaskList(CursorFrame):
    kontasks: list[KontaskLine]


def get_kontask(context: Context, query: KontaskQuery) -> KontaskView:
    """A kontask as posted, with its answer."""
    store, reader = context.store, ProjectReader.of(context)
    kontask = reader.kontask(query.id)
    return kontask_view(reader, kontask, read_document(store, kontask.id))


def list_kontasks(context: Context, query: KontasksQuery) -> Page[KontaskLine]:
    """Kontasks in brief, newest first."""
    reader = ProjectReader.of(context)
    place = Place(query.request_id or query.turn_id, query.session_id, query.flow_id)

    def keep(kontask: Kontask) -> bool:
        return query.status in (None, kontask.card.status) and (
            kontask.needs_attention or not query.attention
        )

    broad = reader.broad(lists.ATTENTION if query.attention else lists.KONTASKS, query.scope)
    found = place_page(
        reader,
        KONTASKS,
        place,
        query.window(),
        keep,
        scope=query.scope,
        broad=broad,
        is_broad_short=query.attention,
    )
    return cursor_page("kontasks", found, kontask_lines(reader, found.records))


def change_kontask(context: Context, change: KontaskChange) -> KontaskView:
    """Answer a kontask with `choice`, once; or update members of its document."""
    caller, members = context.caller, change.unknown
    if change.choice is not None and caller.role not in REVIEWERS:
        raise Forbidden("An agent may not answer a kontask; use a token for owner or reviewer.")
    if change.choice is None and members and caller.role not in WRITERS:
        raise Forbidden("A reviewer may only answer a kontask; send {choice}.")
    if (change.choice is None) == (not members) or (members and change.note):
        raise Invalid("Send either choice, with an optional note, or the members to update.")

    def work(tx: Transaction) -> tuple[Kontask, Json]:
        reader = ProjectReader.of(context)
        kontask = reader.only(tx.get(KONTASKS, change.id))
        if kontask is None:
            refuse_short(change.id, reader.kontask(change.id).id)
        if change.choice is None:
            return revise(tx, kontask, members, context)
        require_revision(kontask, change.card_revision)
        return answer(tx, kontask, change.choice, change.note, caller.name)

    return kontask_view(ProjectReader.of(context), *transact(context.store, work))


_ALL, _ONE = "/api/kontasks", "/api/kontasks/{id}"

CREATE_KONTASK = Operation(
    "POST", _ALL, create_kontask, WRITERS, KontaskView, 201, tool="konui_create_kontask"
)
LIST_KONTASKS = Operation(
    "GET", _ALL, list_kontasks, READERS, KontaskList, tool="konui_list_kontasks"
)
GET_KONTASK = Operation("GET", _ONE, get_kontask, READERS, KontaskView, tool="konui_get_kontask")
ANSWER_KONTASK = Operation("PATCH", _ONE, change_kontask, MEMBERS, KontaskView)
OPERATIONS = (CREATE_KONTASK, LIST_KONTASKS, GET_KONTASK, ANSWER_KONTASK)

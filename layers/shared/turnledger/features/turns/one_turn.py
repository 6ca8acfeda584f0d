"""The route that reads one turn. It stands alone because every prompt hook calls it."""

from typing import Annotated, Literal

from msgspec import Meta, to_builtins

from turnledger.base.budget import DEFAULT_BYTES, SUMMARY_BYTES
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.replies import Cuttable, Page, PlainText
from turnledger.base.contract.requests import MaxBytes
from turnledger.base.jsontext import Json
from turnledger.base.roles import READERS
from turnledger.features.turns import pages
from turnledger.features.turns.summary import (
    Summary,
    TurnWithFlow,
    summarise,
    turn_with_flow,
    whole_summary,
)
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import NAMES


class TurnQuery(pages.TurnRange):
    mode: Literal["summary", "brief", "facts", "full"] = "summary"
    max_bytes: Annotated[MaxBytes, Meta(description="24000 by default for facts and full")] = (
        SUMMARY_BYTES
    )

    def budget(self) -> int:
        is_summary = self.mode in ("summary", "brief") and self.field is None
        return self.max_bytes if is_summary or "maxBytes" in self.given else DEFAULT_BYTES


class FullReply(pages.PageFrame):
    turn: Json
    workingHistory: list[pages.Event]


class BriefReply(Cuttable):
    """The brief's facts. The manual lists their members."""

    requestId: str
    asked: Json
    answer: Json


def get_turn(context: Context, query: TurnQuery) -> Summary | PlainText | Json | Page[pages.Event]:
    """Start with mode=brief: what a turn was asked, answered, changed, tested and risked, in 250 to
    450 tokens, where @12 is event 12. The default is a JSON summary. `facts` is the brief as JSON,
    and `full` the turn as posted with a page of events.
    """
    store, reader = context.store, ProjectReader.of(context)
    found = turn_with_flow(reader, query.request_id, context.early.get(NAMES.key(query.request_id)))
    if query.mode == "full":
        page = pages.events_page(store, found.turn, query, "workingHistory")
        page.subject = ("turn", gv_turn(reader, found))
        return page
    if query.mode in ("brief", "facts"):
        # Only a brief needs the tables of evidence, which are slow to import.
        from turnledger.features.turns.brief.gathering import brief_of
        from turnledger.features.turns.brief.text import brief_text

        brief = brief_of(reader, found.turn)
        if query.mode == "brief":
            return PlainText(brief_text(brief, query.budget()))
        facts: Json = to_builtins(brief)
        return facts
    if query.field is not None:
        return whole_summary(store, found)
    return summarise(store, found, query.budget())


def gv_turn(reader: ProjectReader, found: TurnWithFlow) -> Json:
    """The turn as a GvTurn without its events. What the server knows wins over what was posted."""
    turn = found.turn
    known = {
        "id": turn.id,
        "requestId": turn.request_id,
        "sessionId": turn.session_id,
        "flowId": found.flow_id,
        "sequence": turn.sequence,
        **({"parentTurnId": turn.parent} if turn.parent else {}),
        **({"partial": True} if turn.partial else {}),
        **({"scope": scope} if (scope := reader.scope(turn.project)) else {}),
        **({"branch": turn.branch} if turn.branch else {}),
        "createdAt": turn.created_at,
        "outcome": turn.outcome_now,
        "postedBy": turn.posted_by,
        "postedAt": turn.posted_at,
    }
    return known | turn.envelope(reader.store) | known


GET_TURN = Operation(
    "GET",
    "/api/gv/turns/{requestId}",
    get_turn,
    READERS,
    Summary | FullReply | BriefReply,
    also_text=PlainText,
    tool="konui_get_turn",
    reads_first=lambda arguments: [NAMES.key(arguments["requestId"][:128])],
)
OPERATIONS = (GET_TURN,)

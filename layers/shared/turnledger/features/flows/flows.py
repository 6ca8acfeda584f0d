"""Creating, reading and changing flows."""

from typing import Annotated

from msgspec import Meta, field

from turnledger.base import budget, times
from turnledger.base.contract.operation import Context
from turnledger.base.contract.parsing import members_of
from turnledger.base.contract.replies import CursorFrame, Page, cursor_page
from turnledger.base.contract.requests import Id, Label, ListRead, ObjectRead, Request, Title
from turnledger.base.errors import Conflict, Forbidden, TooLarge
from turnledger.base.ids import new_id
from turnledger.base.roles import WRITERS
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.derived.moves import follow_flow
from turnledger.features.flows.contents import whole_lists
from turnledger.features.flows.views import FlowView, flow_view
from turnledger.record import lists
from turnledger.record.flows import (
    FLOWS,
    Flow,
    FlowStatus,
    ShownStatus,
    ensure_flow,
    flow_sources,
    live_flow,
)
from turnledger.record.idempotency import claim
from turnledger.record.membership import choose_project
from turnledger.record.ownership import Place
from turnledger.record.reader import ProjectReader

# Every turn rewrites its flow's row, which must also have room for the heads of its lists.
MAX_DESCRIPTION_BYTES = 128_000


class _FlowMembers(Request):
    goal: str | None = None
    scope: Label | None = None
    tags: Annotated[list[Label], Meta(max_length=100)] = field(default_factory=list)
    status: FlowStatus = "active"


class NewFlow(_FlowMembers, forbid_unknown_fields=False):
    title: Title
    id: Id | None = None


class FlowChange(_FlowMembers):
    id: Id
    title: Title | None = None


class FlowQuery(ObjectRead):
    id: Id


class FlowsQuery(ListRead):
    status: ShownStatus | None = None
    scope: str | None = None
    tag: str | None = None


class FlowList(CursorFrame):
    flows: list[FlowView]


def create_flow(context: Context, new: NewFlow) -> FlowView:
    """Start a flow: a piece of work that may span sessions."""
    reader = ProjectReader.of(context)

    def work(tx: Transaction) -> Flow:
        id, _, repeated = claim(tx, context, new, new.id or new_id("flow"))
        reader.admit(tx, Place(flow_id=id))
        at, by = times.now(), context.caller.name
        flow = ensure_flow(tx, id, at=at, by=by, project=reader.default_project)
        # A flow that a turn or a decision made on its way in still awaits its description.
        if flow.title is None or flow.title_from:
            extra = new.unknown.items()
            flow.extra = {name: v for name, v in extra if name not in FlowView.__annotations__}
            _describe(tx, flow, new)
        elif flow.title != new.title and not repeated:
            raise Conflict(f"Flow {id} exists with another title; PATCH it, or use another id.")
        reader.require(flow.project)
        return flow

    return _written(reader, transact(context.store, work))


def update_flow(context: Context, change: FlowChange) -> FlowView:
    """Change the given members of a flow."""
    reader = ProjectReader.of(context)

    def work(tx: Transaction) -> Flow:
        if context.caller.role not in WRITERS and change.given - {"id", "status"}:
            raise Forbidden("A reviewer may change only a flow's status; ask an owner.")
        flow = live_flow(reader.only(tx.get(FLOWS, change.id)), change.id)
        _describe(tx, flow, change)
        reader.require(flow.project)
        tx.put(FLOWS, flow.id, flow)
        return flow

    return _written(reader, transact(context.store, work))


def get_flow(context: Context, query: FlowQuery) -> FlowView:
    """A flow's sessions, totals, files, commits and decision counts."""
    reader = ProjectReader.of(context)
    flow = reader.flow(query.id)
    whole = whole_lists(reader, flow.totals, query, lambda: flow_sources(reader.store, flow.id))
    return flow_view(reader, flow, query.budget() if query.field is None else None, whole)


def list_flows(context: Context, query: FlowsQuery) -> Page[FlowView]:
    """Flows, newest first."""

    def keep(flow: Flow) -> bool:
        return query.status in (None, flow.status_now) and query.tag in (None, *flow.tags)

    reader = ProjectReader.of(context)
    sources = reader.broad(lists.FLOWS, query.scope)
    found = reader.page(FLOWS, sources, query.window(), keep, query.scope)
    reader.load(flow.project for flow in found.records)
    room = query.budget() // (len(found.records) + 1)
    views = [flow_view(reader, reader.trimmed(flow), room) for flow in found.records]
    return cursor_page("flows", found, views)


def _written(reader: ProjectReader, flow: Flow) -> FlowView:
    if flow.chose_project:
        follow_flow(reader.store, flow.id)
    return flow_view(reader, reader.trimmed(flow))


def _describe(tx: Transaction, flow: Flow, sent: NewFlow | FlowChange) -> None:
    for name in sent.given & members_of(_FlowMembers).keys() - {"scope"}:
        setattr(flow, name, getattr(sent, name))
    if "scope" in sent.given:
        choose_project(tx, flow, sent.scope, at=times.now())
    if sent.title:
        flow.title, flow.title_from, flow.title_rank = sent.title, None, None
    if flow.status == "active" and (isinstance(sent, NewFlow) or "status" in sent.given):
        flow.active_at = max(flow.active_at or "", times.now())
    if budget.size([flow.title, flow.goal, flow.tags, flow.extra]) > MAX_DESCRIPTION_BYTES:
        raise TooLarge(f"A flow's own members take at most {MAX_DESCRIPTION_BYTES:,} bytes.")

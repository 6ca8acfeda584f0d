"""The routes of decisions, and the ways to read them."""

from typing import Annotated

from msgspec import Meta

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.replies import CursorFrame, Markdown, Page, cursor_page
from turnledger.base.contract.requests import Id, ObjectRead, ReversibleListRead, Time, Until
from turnledger.base.roles import MEMBERS, READERS, REVIEWERS, WRITERS
from turnledger.features.decisions.adr import as_record
from turnledger.features.decisions.explicit import create_decision
from turnledger.features.decisions.review import BulkResult, update_decision, update_decisions
from turnledger.features.decisions.views import DecisionView, decision_view, decision_views
from turnledger.record import lists
from turnledger.record.decisions import (
    DECISIONS,
    Category,
    Decision,
    Origin,
    Status,
)
from turnledger.record.ownership import Place
from turnledger.record.place_pages import place_page
from turnledger.record.reader import ProjectReader


class DecisionQuery(ObjectRead):
    id: Id


class DecisionsQuery(ReversibleListRead):
    flow_id: Id | None = None
    turn_id: Id | None = None
    session_id: Id | None = None
    scope: str | None = None
    category: Category | None = None
    type: str | None = None
    status: Status | None = None
    origin: Origin | None = None
    attention: Annotated[bool, Meta(description="Only those that wait for a person")] = False
    since: Time | None = None
    until: Until | None = None


class DecisionList(CursorFrame):
    decisions: list[DecisionView]


def get_decision(context: Context, query: DecisionQuery) -> DecisionView:
    """A decision with its evidence and reviews."""
    reader = ProjectReader.of(context)
    return decision_view(reader, reader.decision(query.id))


def get_record(context: Context, query: DecisionQuery) -> Markdown:
    """The decision as a Markdown decision record."""
    return Markdown(as_record(get_decision(context, query)))


def list_decisions(context: Context, query: DecisionsQuery) -> Page[DecisionView]:
    """Decisions, newest first. Check before reopening a settled question."""
    reader = ProjectReader.of(context)
    place = Place(query.turn_id, query.session_id, query.flow_id)

    def keep(decision: Decision) -> bool:
        return (
            query.category in (None, decision.category)
            and query.type in (None, decision.type)
            and _has_status(decision, query.status)
            and query.origin in (None, decision.origin)
            and (decision.needs_attention or not query.attention)
        )

    broad = [each for name in _broad_lists(query) for each in reader.broad(name, query.scope)]
    window = query.window(query.since, query.until)
    found = place_page(
        reader,
        DECISIONS,
        place,
        window,
        keep,
        scope=query.scope,
        broad=broad,
        is_broad_short=query.attention,
    )
    return cursor_page("decisions", found, decision_views(reader, found.records))


def _has_status(decision: Decision, status: Status | None) -> bool:
    return decision.approved if status == "approved" else status in (None, decision.status)


def _broad_lists(query: DecisionsQuery) -> list[str]:
    """Pending decisions and actions are most of the ledger, and have no list of their own."""
    if query.attention:
        return [lists.ATTENTION]
    if query.status == "approved":
        return [lists.by_status("approved"), lists.by_status("documented")]
    if query.status not in (None, "pending"):
        return [lists.by_status(query.status or "")]
    category = query.category or (query.type or "").partition(":")[0]
    return [lists.by_category(category) if category in ("design", "deferred") else lists.DECISIONS]


_ALL, _ONE = "/api/gv/decisions", "/api/gv/decisions/{id}"

CREATE_DECISION = Operation(
    "POST", _ALL, create_decision, WRITERS, DecisionView, 201, tool="konui_create_decision"
)
LIST_DECISIONS = Operation(
    "GET", _ALL, list_decisions, READERS, DecisionList, tool="konui_list_decisions"
)
GET_DECISION = Operation(
    "GET", _ONE, get_decision, READERS, DecisionView, tool="konui_get_decision"
)
UPDATE_DECISION = Operation(
    "PATCH", _ONE, update_decision, MEMBERS, DecisionView, tool="konui_update_decision"
)
UPDATE_DECISIONS = Operation("PATCH", _ALL, update_decisions, REVIEWERS, BulkResult)
GET_DECISION_RECORD = Operation("GET", f"{_ONE}/adr", get_record, READERS, Markdown)
OPERATIONS = (
    CREATE_DECISION,
    LIST_DECISIONS,
    GET_DECISION,
    UPDATE_DECISION,
    UPDATE_DECISIONS,
    GET_DECISION_RECORD,
)

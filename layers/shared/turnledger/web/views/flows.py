"""Flows and sessions: their totals, and their turns and decisions in order."""

from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from turnledger.api.endpoints import Outgoing
from turnledger.contract.operation import Operation
from turnledger.contract.replies import Page
from turnledger.core.budget import MAX_BYTES
from turnledger.decisions.operations import LIST_DECISIONS
from turnledger.flows.operations import GET_FLOW, GET_SESSION, LIST_FLOWS, LIST_SESSIONS
from turnledger.kontasks.operations import LIST_KONTASKS
from turnledger.turns.operations import LIST_TURNS
from turnledger.web.visit import Visit, cursor_of

_FLOWS_PER_PAGE = 30
_ENTRIES_PER_PAGE = 60
_ENDED = "end"
"""In place of the cursor of a list that has been shown to its end."""
_STRANDS: dict[str, Operation[Any]] = {"turns": LIST_TURNS, "decisions": LIST_DECISIONS}


class History(NamedTuple):
    entries: list[tuple[str, Any]]
    """Each with the name of its list."""
    cursors: dict[str, str | None] | None


def show_flows(visit: Visit) -> Outgoing:
    filters = visit.given("status", "scope", "tag", "cursor")
    page = LIST_FLOWS.call(visit.context, limit=_FLOWS_PER_PAGE, maxBytes=MAX_BYTES, **filters)
    return visit.page("flows.html", flows=page.items, cursor=cursor_of(page))


def show_flow(visit: Visit) -> Outgoing:
    flow = GET_FLOW.call(visit.context, id=visit.id)
    sessions = LIST_SESSIONS.call(visit.context, flowId=visit.id, limit=30).items
    return _show(visit, "flow.html", {"flowId": visit.id}, whole=flow, sessions=sessions[::-1])


def show_session(visit: Visit) -> Outgoing:
    session = GET_SESSION.call(visit.context, id=visit.id)
    return _show(visit, "session.html", {"sessionId": visit.id}, whole=session)


def _show(visit: Visit, template: str, place: dict[str, str], **values: Any) -> Outgoing:
    has_kontasks = values["whole"]["kontaskIds"]
    kontasks = LIST_KONTASKS.call(visit.context, limit=30, **place).items if has_kontasks else []
    history = _history(visit, place)
    return visit.page(template, place=place, history=history, kontasks=kontasks[::-1], **values)


def _history(visit: Visit, place: dict[str, str]) -> History:
    """The two lists merged by time. Each keeps its own cursor in the address."""
    pages: dict[str, Page[Any]] = {
        name: operation.call(
            visit.context, oldestFirst=True, limit=_ENTRIES_PER_PAGE, cursor=cursor, **place
        )
        for name, operation in _STRANDS.items()
        if (cursor := visit.query.get(name)) != _ENDED
    }
    strands = ([(name, item) for item in page.items] for name, page in pages.items())
    merged = merge(*strands, key=lambda entry: entry[1]["createdAt"])
    entries = list(islice(merged, _ENTRIES_PER_PAGE))
    cursors: dict[str, str | None] = {}
    for name, page in pages.items():
        shown = sum(strand == name for strand, _ in entries)
        untouched = page.items and not shown
        cursors[name] = visit.query.get(name) if untouched else cursor_of(page, shown) or _ENDED
    return History(entries, cursors if set(cursors.values()) - {_ENDED} else None)

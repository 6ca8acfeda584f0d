"""The lower part of a turn's page: its events, its changes, one of its lists, or matches."""

from typing import NamedTuple, cast

import re2

from turnledger.base.jsontext import Json
from turnledger.features.turns.one_turn import GET_TURN
from turnledger.features.turns.operations import READ_CHANGES, SEARCH_TURN
from turnledger.features.turns.page_reads import READ_STEPS, Step, Steps
from turnledger.serve.web.excerpts import FOLDED, Piece, cut
from turnledger.serve.web.highlights import Sought
from turnledger.serve.web.page_request import PageRequest
from turnledger.serve.web.steps import Shown, diff_passage, show

_EVENTS_PER_LOAD = 60
_EVENTS_OF_LEAD_IN = 4
_EFFORT_PER_LOAD = 80_000
_CHANGES_PER_LOAD = 20
_ENTRIES_PER_LOAD = 200
_LISTS = ("signals", "errors", "commits", "deploys", "filesEdited", "subagents")


class Diff(NamedTuple):
    maker: str
    """The turn or subagent whose event it is."""
    event: int
    piece: Piece


class Stretch(NamedTuple):
    """Some of a turn's steps or changes, the number at which they start, and the next one's."""

    items: list[Shown] | list[Diff]
    start: int
    later: int | None
    focus: int | None = None


def panel(request: PageRequest) -> Json:
    view = request.query.get("view")
    if request.given("q", "tool"):
        return _matches(request)
    if view == "changes":
        return {"view": view, "stretch": _changes(request)}
    if view in _LISTS:
        return _whole_list(request, view)
    return {"view": "events", "stretch": _steps(request)}


def sought_by(request: PageRequest) -> Sought | None:
    """What the reader came for: `words` from a search of all turns, or `text` from one of this."""
    if "words" in request.query:
        return Sought.query(request.query["words"])
    return Sought.text(request.query["text"]) if "text" in request.query else None


def _range(request: PageRequest, size: int) -> range:
    """Back from `until`, or else onward from `from`."""
    if until := request.number("until"):
        return range(max(until - size, 0), until)
    start = request.number("from") or 0
    return range(start, start + size)


def _steps(request: PageRequest) -> Stretch:
    events, focus = _range(request, _EVENTS_PER_LOAD), request.number("at")
    if focus is not None:
        held = READ_STEPS.call(request.context, requestId=request.id, including=focus, limit=1)
        start = max(held.steps[0].start - _EVENTS_OF_LEAD_IN, 0)
        events = range(start, start + _EVENTS_PER_LOAD)
    found = READ_STEPS.call(
        request.context, requestId=request.id, offset=events.start, limit=len(events)
    )
    later = found.end if found.has_more else None
    if focus is None and request.number("until"):
        steps, unshown = _affordable(found._replace(steps=found.steps[::-1]))
        return Stretch(steps[::-1], unshown.start + 1 if unshown else events.start, later)
    steps, unshown = _affordable(found, focus, sought_by(request))
    return Stretch(steps, events.start, unshown.start if unshown else later, focus)


def _affordable(
    found: Steps, focus: int | None = None, sought: Sought | None = None
) -> tuple[list[Shown], Step | None]:
    """As many steps as render quickly, but at least up to the focus; and the first one left."""
    shown: list[Shown] = []
    effort, has_focus = 0, focus is None
    for step in found.steps:
        if effort > _EFFORT_PER_LOAD and has_focus:
            return shown, step
        shown.append(show(step, found.cwd, sought=sought if step.holds(focus) else None))
        effort += sum(piece.effort for piece in shown[-1].pieces)
        has_focus = has_focus or step.holds(focus)
    return shown, None


def _changes(request: PageRequest) -> Stretch:
    span = _range(request, _CHANGES_PER_LOAD)
    page = READ_CHANGES.call(
        request.context,
        requestId=request.id,
        offset=span.start,
        limit=len(span),
        **request.given("file"),
    )
    diffs = [
        Diff(
            change.get("requestId", request.id),
            change["event"],
            cut(diff_passage(change["file"], change["diff"]), FOLDED),
        )
        for change in page.items
    ]
    return Stretch(diffs, span.start, page.frame(len(diffs))["nextOffset"])


def _whole_list(request: PageRequest, name: str) -> Json:
    summary = cast(Json, GET_TURN.call(request.context, requestId=request.id, field=""))
    items, start = summary.get(name, []), request.number("offset") or 0
    end = start + _ENTRIES_PER_LOAD
    frame = {"nextOffset": end if end < len(items) else None}
    return {"view": name, "items": items[start:end], "frame": frame}


def _matches(request: PageRequest) -> Json:
    text = request.query.get("q", "")
    pattern = {"pattern": re2.escape(text)} if text else {}
    page = SEARCH_TURN.call(
        request.context, requestId=request.id, **pattern, **request.given("tool", "offset")
    )
    frame = page.frame(len(page.items))
    return {"view": "matches", "matches": page.items, "frame": frame, "sought": Sought.text(text)}

"""Where a turn's time went and where its notable events fell, in a size that does not grow."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal

from msgspec import Struct

from turnledger.base import times
from turnledger.base.jsontext import Json
from turnledger.record.evidence import Evidence

Activity = Literal["model", "tool", "person"]
MarkKind = Literal["error", "edit", "passed", "failed", "unknown", "commit", "deploy"]
"""`passed`, `failed` and `unknown` are test runs."""

SLOTS = 100
_MARKS_PER_KIND = 33
_TOOLS_NAMED = 5
_ACTIVITIES: dict[str, Activity] = {"tool_result": "tool", "user": "person"}


class Band(Struct, array_like=True):
    """Slots in which one activity was under way, and the first event that it led to."""

    start: int
    width: int
    activity: Activity
    event: int


class Mark(Struct, array_like=True):
    slot: int
    kind: MarkKind
    event: int


class Spent(Struct, array_like=True):
    activity: Activity
    tool: str | None
    """None for the model, for a person, and for the tools that took least."""
    milliseconds: int


class Timeline(Struct):
    span_ms: int | None = None
    """None if the events carry no times. Each then takes an equal share of the slots."""
    bands: list[Band] = []
    marks: list[Mark] = []
    """Of several that would overlap, only the first."""
    counts: dict[MarkKind, int] = {}
    spent: list[Spent] = []


class Links(Struct, array_like=True, omit_defaults=True):
    """What the rest of the turn says about one event, so that it can be shown on its own."""

    partner: int | None = None
    """A call's result, or a result's call."""
    marks: list[MarkKind] = []
    files: list[str] = []


def draw_timeline(events: list[Json], evidence: Evidence, started_at: str | None) -> Timeline:
    if not events:
        return Timeline()
    waits = _waits(events, started_at)
    span = sum(waits)
    ends = list(accumulate(waits)) if span else list(range(1, len(events) + 1))
    marked = sorted(_marked(evidence))
    marks = {
        (kind, ends[event] * _MARKS_PER_KIND // (ends[-1] + 1)): Mark(
            ends[event] * SLOTS // (ends[-1] + 1), kind, event
        )
        for event, kind in reversed(marked)
    }
    return Timeline(
        span_ms=span or None,
        bands=_bands(events, ends),
        marks=sorted(marks.values(), key=lambda mark: mark.event),
        counts=Counter(kind for _, kind in marked),
        spent=_spent(events, evidence, waits),
    )


def link_events(count: int, evidence: Evidence) -> list[Links]:
    links = [Links() for _ in range(count)]
    for call in evidence.calls:
        if call.result is not None:
            links[call.event].partner, links[call.result].partner = call.result, call.event
    for event, kind in _marked(evidence):
        links[event].marks.append(kind)
    for edit in evidence.edits:
        links[edit.event].files.append(edit.file)
    return links


def _marked(evidence: Evidence) -> Iterator[tuple[int, MarkKind]]:
    yield from ((failure.event, "error") for failure in evidence.failures)
    yield from ((event, "edit") for event in {edit.event for edit in evidence.edits})
    yield from ((run.event, run.result) for run in (*evidence.tests, *evidence.stashed_tests))
    yield from ((commit.event, "commit") for commit in evidence.commits)
    yield from ((deploy.event, "deploy") for deploy in evidence.deploys)


def _waits(events: list[Json], started_at: str | None) -> list[int]:
    """The milliseconds that passed before each event. A clock that runs backwards adds none."""
    waits = []
    latest = times.millis_or_none(started_at)
    for event in events:
        at = times.millis_or_none(event.get("at"))
        waits.append(at - latest if at and latest and at > latest else 0)
        if at and (latest is None or at > latest):
            latest = at
    return waits


def _activity(event: Json) -> Activity:
    """What the turn was waiting for just before this event."""
    return _ACTIVITIES.get(event["type"], "model")


def _bands(events: list[Json], ends: list[int]) -> list[Band]:
    middles = [ends[-1] * (slot + 0.5) / SLOTS for slot in range(SLOTS)]
    bands: list[Band] = []
    start = 0
    while start < SLOTS:
        event = bisect_left(ends, middles[start])
        end, activity = bisect_right(middles, ends[event]), _activity(events[event])
        if not bands or bands[-1].activity != activity:
            bands.append(Band(start, 0, activity, event))
        bands[-1].width += end - start
        start = end
    return bands


def _spent(events: list[Json], evidence: Evidence, waits: list[int]) -> list[Spent]:
    by_activity: Counter[Activity] = Counter()
    for event, wait in zip(events, waits, strict=True):
        by_activity[_activity(event)] += wait
    by_tool: Counter[str] = Counter()
    for call in evidence.calls:
        if call.result is not None:
            by_tool[call.tool] += waits[call.result]
    named = by_tool.most_common(_TOOLS_NAMED)
    by_activity["tool"] -= sum(wait for _, wait in named)
    spent = [Spent("tool", tool, wait) for tool, wait in named]
    spent += [Spent(activity, None, wait) for activity, wait in by_activity.items()]
    return sorted(
        (part for part in spent if part.milliseconds), key=lambda part: -part.milliseconds
    )

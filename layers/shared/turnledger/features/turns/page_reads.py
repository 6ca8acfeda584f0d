"""A turn as the review page reads it. No first read takes longer for a longer turn.

These operations have no API route: their results are records, not replies within a budget.
"""

from typing import NamedTuple

from turnledger.agents.tools import Tools, tools_of
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.requests import Id, Index, Limit, Request
from turnledger.base.ids import digest
from turnledger.base.jsontext import Json, encode
from turnledger.base.roles import READERS
from turnledger.base.storage.listing import Source, Window
from turnledger.derived.evidence.editing.diffs import as_diff, diffs_of
from turnledger.derived.evidence.editing.edits import Folders
from turnledger.derived.evidence.timeline import Links, MarkKind, Timeline
from turnledger.features.turns.brief.gathering import brief_of
from turnledger.features.turns.brief.shapes import Brief
from turnledger.features.turns.changes import tree_patches
from turnledger.features.turns.lists import TurnLine, turn_line
from turnledger.features.turns.one_turn import gv_turn
from turnledger.features.turns.pages import check_index, elapsed
from turnledger.features.turns.spawned import subagents_by_call
from turnledger.features.turns.summary import Summary, head_summary, turn_with_flow
from turnledger.record import lists
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import NAMES, TURNS, Turn, cursor_from

_DIFFS_PER_STEP = 8
_EVENTS_READ_AT_ONCE = 150


class TurnName(Request):
    request_id: Id


class OverviewQuery(TurnName):
    whole_brief: bool = False
    """Even of a long turn, whose events then have to be read."""


class TurnNames(Request):
    request_ids: list[Id]


class StepsQuery(TurnName):
    offset: Index = 0
    limit: Limit = 50
    including: Index | None = None
    """Start at this event's step, which for a result is its call's, in place of `offset`."""
    file: str | None = None
    """Give only this file's diffs."""


class Overview(NamedTuple):
    summary: Summary
    turn: Json
    """As a GvTurn, without its events."""
    brief: Brief
    is_brief_whole: bool
    version: str
    timeline: Timeline
    kontask_id: str | None
    previous: str | None
    next: str | None


class Step(NamedTuple):
    """An event, or a call together with its result."""

    at: int
    event: Json
    result_at: int | None
    result: Json | None
    duration_ms: int | None
    marks: list[MarkKind]
    diffs: dict[str, str]
    """By file, for the first few files that it changed."""
    files: list[str]
    tools: Tools
    subagent: str | None = None
    """The turn that it started."""

    @property
    def start(self) -> int:
        return self.at if self.result_at is None else min(self.at, self.result_at)

    def holds(self, index: int | None) -> bool:
        return index is not None and index in (self.at, self.result_at)


class Steps(NamedTuple):
    steps: list[Step]
    end: int
    """The index after the last event that was looked at."""
    has_more: bool
    cwd: str | None


def read_overview(context: Context, query: OverviewQuery) -> Overview:
    """A turn's summary, its brief, its timeline and its neighbours in its session."""
    reader = ProjectReader.of(context)
    found = turn_with_flow(reader, query.request_id)
    store, turn = context.store, found.turn
    events = turn.log.count("events") + 2 * sum(each.tool_calls for each in turn.facts.subagents)
    is_whole = query.whole_brief or events <= _EVENTS_READ_AT_ONCE
    return Overview(
        head_summary(found),
        gv_turn(reader, found),
        brief_of(reader, turn, with_events=is_whole),
        is_whole,
        _version(turn),
        turn.log.read(store, "timeline", Timeline, [0])[0],
        found.card.id if found.card else None,
        previous=_neighbour(reader, turn, later=False),
        next=_neighbour(reader, turn, later=True),
    )


def read_version(context: Context, query: TurnName) -> str:
    """It changes when the turn or a subagent does. No blob is read."""
    return _version(turn_with_flow(ProjectReader.of(context), query.request_id).turn)


def read_steps(context: Context, query: StepsQuery) -> Steps:
    """The steps that start within a range of events."""
    store, turn = context.store, ProjectReader.of(context).turn(query.request_id)
    total, start = turn.log.count("events"), query.offset
    if query.including is not None:
        check_index(turn, query.request_id, query.including)
        [link] = turn.log.read(store, "links", Links, [query.including])
        start = query.including if link.partner is None else min(query.including, link.partner)
    span = range(start, min(start + query.limit, total))
    links = dict(zip(span, turn.log.read(store, "links", Links, span), strict=True))
    pairs = {at: link.partner for at, link in links.items() if _starts_step(at, link)}
    wanted = sorted({*pairs, *(partner for partner in pairs.values() if partner is not None)})
    events = dict(zip(wanted, turn.log.read(store, "events", Json, wanted), strict=True))
    if beyond := [at for at in wanted if at not in links]:
        links.update(zip(beyond, turn.log.read(store, "links", Links, beyond), strict=True))
    envelope = turn.envelope(store)
    folders, tools = Folders(envelope.get("cwd"), turn.root), tools_of(envelope)
    steps = [_step(at, events, links, folders, tools, query.file) for at in pairs]
    seen = tree_patches(store, turn, envelope)
    for step in steps:
        for file in step.diffs.keys() & seen.get(step.at, {}).keys():
            step.diffs[file] = as_diff(seen[step.at][file])
    spawned = subagents_by_call(store, turn, {step.at: step.event for step in steps}, tools)
    steps = [step._replace(subagent=spawned.get(step.at)) for step in steps]
    return Steps(steps, span.stop, span.stop < total, folders.cwd)


def read_lines(context: Context, query: TurnNames) -> dict[str, TurnLine]:
    """Some turns as a list shows them, by requestId."""
    keys = [name.key for name in NAMES.existing(context.store, query.request_ids)]
    reader = ProjectReader.of(context)
    turns = reader.existing(TURNS, keys)
    return {turn.request_id: turn_line(reader, turn) for turn in turns if turn.visible}


def _version(turn: Turn) -> str:
    return digest(turn.log.blob, turn.outcome_now, encode(turn.facts))[:16]


def _starts_step(at: int, link: Links) -> bool:
    return link.partner is None or link.partner > at


def _step(
    first: int,
    events: dict[int, Json],
    links: dict[int, Links],
    folders: Folders,
    tools: Tools,
    only: str | None,
) -> Step:
    at, result_at = first, links[first].partner
    if result_at is None:
        return Step(at, events[at], None, None, None, links[at].marks, {}, [], tools)
    if events[at]["type"] == "tool_result":  # Some runners record a result before its call.
        at, result_at = result_at, at
    call, result, files = events[at], events[result_at], links[at].files
    shown = [file for file in files if only in (None, file)][:_DIFFS_PER_STEP]
    return Step(
        at,
        call,
        result_at,
        result,
        elapsed(call, result),
        links[at].marks + links[result_at].marks,
        diffs_of(call, result, shown, folders, tools),
        files,
        tools,
    )


def _neighbour(reader: ProjectReader, turn: Turn, *, later: bool) -> str | None:
    """The turn beside this one in its session, or among its parent's subagents."""
    source = Source(
        lists.of_turn(turn.parent) if turn.parent else lists.of_session(turn.session_id)
    )
    window = Window(1, cursor_from(turn), oldest_first=later)
    found = reader.page(
        TURNS, [source], window, lambda other: other.visible and other.parent == turn.parent
    )
    return found.records[0].request_id if found.records else None


READ_OVERVIEW = Operation("GET", "/turns/{requestId}", read_overview, READERS, None)
READ_VERSION = Operation("GET", "/turns/{requestId}", read_version, READERS, None)
READ_LINES = Operation("GET", "/search", read_lines, READERS, None)
READ_STEPS = Operation("GET", "/turns/{requestId}/steps", read_steps, READERS, None)

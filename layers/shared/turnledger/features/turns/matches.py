"""Search within one turn."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypedDict

from msgspec import Meta

from turnledger.agents.tools import tools_of
from turnledger.base.contract.operation import Context
from turnledger.base.contract.replies import Cuttable, Page
from turnledger.base.contract.requests import Id, Index, Limit, Read
from turnledger.base.jsontext import Json, strings_in
from turnledger.base.patterns import compile_by_line
from turnledger.base.storage.interface import Store
from turnledger.record.evidence import Call, Edit
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import Turn, text_of

_BYTES_BEFORE, _SNIPPET_BYTES = 60, 200
_LABELS = ("type", "tool")
_NOT_SEARCHED = ("at", "timestamp", "id", "toolUseId", "images")


class MatchQuery(Read):
    request_id: Id
    pattern: Annotated[str, Meta(max_length=1000, description="Case-insensitive regex")] | None = (
        None
    )
    tool: Annotated[
        str | None, Meta(description="A tool's calls and results; Edit for any edit")
    ] = None
    event_type: str | None = None
    offset: Index = 0
    limit: Limit = 50


class EventMatch(Cuttable):
    eventIndex: int | Literal["prompt", "response"]
    type: str
    tool: str | None
    snippet: str


class MatchesReply(TypedDict):
    matches: list[EventMatch]
    matchCount: int
    totalEvents: int
    nextOffset: int | None


def search_turn(context: Context, query: MatchQuery) -> Page[EventMatch]:
    """Search a turn's prompt, events and answer by pattern, tool or type. Cheaper than paging."""
    regex = compile_by_line(query.pattern or ".", ignore_case=True)
    turn = ProjectReader.of(context).turn(query.request_id)
    matches: list[EventMatch] = []
    count = 0
    for index, event, tool in _candidates(context.store, turn, query):
        is_shown = query.offset <= count < query.offset + query.limit
        snippet = (
            _snippet(event, regex, is_event=isinstance(index, int))
            if query.pattern or is_shown
            else None
        )
        if snippet is None and query.pattern:
            continue
        if is_shown:
            matches.append(
                {"eventIndex": index, "type": event["type"], "tool": tool, "snippet": snippet or ""}
            )
        count += 1

    def frame(shown: int) -> Json:
        end = query.offset + shown
        return {
            "matchCount": count,
            "totalEvents": turn.log.count("events"),
            "nextOffset": end if end < count else None,
        }

    return Page("matches", matches, frame)


def _candidates(
    store: Store, turn: Turn, query: MatchQuery
) -> Iterator[tuple[int | Literal["prompt", "response"], Json, str | None]]:
    if not query.pattern or query.tool or query.event_type:
        yield from _events(store, turn, query)
        return
    envelope = turn.envelope(store)
    yield "prompt", {"type": "text", "text": text_of(envelope, "prompt")}, None
    yield from _events(store, turn, query)
    yield "response", {"type": "text", "text": text_of(envelope, "response")}, None


def _events(store: Store, turn: Turn, query: MatchQuery) -> Iterator[tuple[int, Json, str | None]]:
    calls, wanted = list(turn.log.stream(store, "calls", Call)), (query.tool or "").casefold()
    tools = {index: call.tool for call in calls for index in (call.event, call.result)}
    edits = _edits(store, turn, calls) if wanted == "edit" else set()
    for index, event in enumerate(turn.log.stream(store, "events", Json)):
        tool = tools.get(index) or (named if isinstance(named := event.get("tool"), str) else None)
        if query.event_type and event["type"] != query.event_type:
            continue
        if wanted in ("", (tool or "").casefold()) or index in edits:
            yield index, event, tool


def _edits(store: Store, turn: Turn, calls: list[Call]) -> set[int | None]:
    """The calls and results of any agent's tools for editing, and of commands that edited."""
    tools = tools_of(turn.envelope(store))
    made = {edit.event for edit in turn.log.stream(store, "edits", Edit)}
    editing = (call for call in calls if call.event in made or tools.kind(call.tool) == "edit")
    return {index for call in editing for index in (call.event, call.result)}


def _snippet(event: Json, regex: Any, *, is_event: bool) -> str | None:
    """The part of a line around the first match. An event's content comes before its labels."""
    members = sorted(
        (name for name in event if name not in _NOT_SEARCHED), key=_LABELS.__contains__
    )
    lines = "\n".join(
        strings_in([event[name] for name in members]) if is_event else [event["text"]]
    )
    text = lines.replace("\r\n", "\n").encode()
    match = regex.search(text)
    if match is None:
        return None
    start = max(text.rfind(b"\n", 0, match.start()) + 1, match.start() - _BYTES_BEFORE)
    line = text[start : start + _SNIPPET_BYTES].partition(b"\n")[0]
    return line.decode(errors="ignore").strip()

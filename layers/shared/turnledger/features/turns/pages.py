"""Pages of one turn: its events and its tool calls."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict, TypeVar, cast

from turnledger.base import times
from turnledger.base.contract.operation import Context
from turnledger.base.contract.parsing import Before
from turnledger.base.contract.replies import Cuttable, Named, Page
from turnledger.base.contract.requests import Id, ObjectRead, RangeRead
from turnledger.base.errors import NotFound
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.record.evidence import Call
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import Turn, text_of

T = TypeVar("T", bound=Cuttable)


def _event_index(value: Any) -> Any:
    text = str(value)
    if text in ("prompt", "response"):
        return text
    if not text.removeprefix("-").isdecimal() or len(text) > 18:
        raise ValueError("give an event's number, `prompt` or `response`")
    return int(text)


EventIndex = Annotated[int | Literal["prompt", "response"], Before(_event_index)]


class TurnRange(RangeRead):
    request_id: Id


class EventQuery(ObjectRead):
    request_id: Id
    event_index: EventIndex


class Event(Cuttable):
    """As it was posted, with its index."""

    index: int | str
    type: NotRequired[str]


class ToolCall(Cuttable):
    eventIndex: int
    resultIndex: int | None
    id: Any
    tool: str
    input: Any
    output: Any
    isError: bool | None
    durationMs: Any


class Change(Cuttable):
    event: int
    """The edit, or with `net` the file's last."""
    requestId: NotRequired[str]
    """The subagent whose event that is."""
    file: str
    diff: str
    edits: NotRequired[int]
    """With `net`, how many edits the diff joins."""
    seenInTree: NotRequired[bool]
    """Git showed it: the file's whole change since the prompt, at the call then running."""
    incomplete: NotRequired[bool]
    """The events do not show all the lines that changed, as with `sed -i`."""


class PageFrame(TypedDict):
    totalEvents: int
    total: NotRequired[int]
    offset: int
    limit: int
    hasMore: bool
    nextOffset: int | None


class EventsReply(PageFrame):
    events: list[Event]


class ToolCallsReply(PageFrame):
    toolCalls: list[ToolCall]


class EventReply(TypedDict):
    event: Event


def read_events(context: Context, query: TurnRange) -> Page[Event]:
    """A page of a turn's events. Long values are cut: read those from the single event."""
    return events_page(
        context.store, ProjectReader.of(context).turn(query.request_id), query, "events"
    )


def read_event(context: Context, query: EventQuery) -> Named[Event]:
    """One event by index, or `prompt` or `response`. For a clipped value, pass field and from."""
    turn, index = ProjectReader.of(context).turn(query.request_id), query.event_index
    if isinstance(index, str):
        text = text_of(turn.envelope(context.store), index)
        return Named("event", cast(Event, {"index": index, "type": "text", "text": text}))
    check_index(turn, query.request_id, index)
    return Named("event", _numbered(context.store, turn, range(index, index + 1))[0])


def read_tool_calls(context: Context, query: TurnRange) -> Page[ToolCall]:
    """A page of a turn's tool calls, each paired with its result."""
    turn = ProjectReader.of(context).turn(query.request_id)
    total = turn.log.count("calls")
    calls = turn.log.read(context.store, "calls", Call, span_of(query, total))
    events = events_of(context.store, turn, calls)
    paired = [_paired(call, events[call.event], events.get(call.result)) for call in calls]
    return page_of("toolCalls", paired, turn, query, total)


def events_page(store: Store, turn: Turn, query: RangeRead, name: str) -> Page[Event]:
    events = _numbered(store, turn, span_of(query, turn.log.count("events")))
    return page_of(name, events, turn, query)


def check_index(turn: Turn, name: str, index: int) -> None:
    count = turn.log.count("events")
    if not 0 <= index < count:
        raise NotFound(
            f"Turn {name} has {count} events, numbered from 0; there is no event {index}."
        )


def elapsed(use: Json, result: Json) -> int | None:
    return times.millis_between(use.get("at"), result.get("at"))


def span_of(query: RangeRead, total: int) -> range:
    return range(query.offset, min(query.offset + query.limit, total))


def _numbered(store: Store, turn: Turn, indexes: range) -> list[Event]:
    events = turn.log.read(store, "events", Json, indexes)
    return [cast(Event, {"index": i, **event}) for i, event in zip(indexes, events, strict=True)]


def events_of(store: Store, turn: Turn, calls: list[Call]) -> dict[int | None, Json]:
    indexes = [index for call in calls for index in (call.event, call.result) if index is not None]
    return dict(zip(indexes, turn.log.read(store, "events", Json, indexes), strict=True))


def _paired(call: Call, use: Json, result: Json | None) -> ToolCall:
    result = result or {}
    return {
        "eventIndex": call.event,
        "resultIndex": call.result,
        "id": use.get("toolUseId"),
        "tool": call.tool,
        "input": use.get("input"),
        "output": result.get("output"),
        "isError": call.failed,
        "durationMs": result.get("durationMs", elapsed(use, result)),
    }


def page_of(
    name: str, items: list[T], turn: Turn, query: RangeRead, total: int | None = None
) -> Page[T]:
    """`total` counts the items where they are not events."""
    events = turn.log.count("events")

    def frame(count: int) -> Json:
        end = query.offset + count
        more = end < (events if total is None else total)
        return {
            "totalEvents": events,
            **({} if total is None else {"total": total}),
            "offset": query.offset,
            "limit": query.limit,
            "hasMore": more,
            "nextOffset": end if more else None,
        }

    return Page(name, items, frame)

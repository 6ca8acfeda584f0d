"""The routes that read turns."""

from turnledger.base.contract.operation import Operation
from turnledger.base.roles import READERS
from turnledger.features.turns import changes, lists, matches, pages
from turnledger.features.turns.one_turn import GET_TURN

_TURN = GET_TURN.path

LIST_TURNS = Operation(
    "GET", "/api/gv/turns", lists.list_turns, READERS, lists.TurnList, tool="konui_list_turns"
)
READ_EVENTS = Operation(
    "GET",
    f"{_TURN}/events",
    pages.read_events,
    READERS,
    pages.EventsReply,
    tool="konui_get_turn_events",
)
READ_EVENT = Operation(
    "GET",
    f"{_TURN}/events/{{eventIndex}}",
    pages.read_event,
    READERS,
    pages.EventReply,
    tool="konui_get_turn_event",
)
READ_TOOL_CALLS = Operation(
    "GET",
    f"{_TURN}/tool-calls",
    pages.read_tool_calls,
    READERS,
    pages.ToolCallsReply,
    tool="konui_get_turn_tool_calls",
)
READ_CHANGES = Operation(
    "GET",
    f"{_TURN}/changes",
    changes.read_changes,
    READERS,
    changes.ChangesReply,
    tool="konui_get_turn_changes",
)
SEARCH_TURN = Operation(
    "GET",
    f"{_TURN}/search",
    matches.search_turn,
    READERS,
    matches.MatchesReply,
    tool="konui_search_turn",
)
OPERATIONS = (
    LIST_TURNS,
    GET_TURN,
    READ_EVENTS,
    READ_EVENT,
    READ_TOOL_CALLS,
    READ_CHANGES,
    SEARCH_TURN,
)

"""What a posted turn holds that is stored without being understood."""

from collections.abc import Iterable, Iterator

from turnledger.base.figures import some
from turnledger.base.jsontext import Json
from turnledger.base.spend import TIERS
from turnledger.features.ingest import spellings
from turnledger.features.ingest.wire import SERVER_SAYS, WireTurn
from turnledger.record.posted import Posted

_MOST_NAMES, _NAME_CHARS = 8, 40

_READ_MEMBERS = {
    *("branch", "gitBranch", "sessionCwd", "root", "repository", "gaps", "agentId"),
    *("firstReplyId", "standIn", "absorbs", "status", *SERVER_SAYS),
}
_EVENT_TYPES = ("text", "thinking", "user", "system", "error", "tool_use", "tool_result", "unknown")
_TIERS = (None, "standard", "default", "auto", *TIERS)
_OTHER_COUNTS = {other for others in spellings.METRICS.values() for other in others}
# These follow from the figures that are read.
_DERIVED_FIGURES = ("total", "totalTokens", "total_tokens")


def warnings_for(turn: WireTurn, posted: Posted) -> list[str]:
    """A transcript's reader names what it did not understand as gaps, so it gets none."""
    return [] if "reader" in posted.envelope else list(_warnings(turn, posted))


def _warnings(turn: WireTurn, posted: Posted) -> Iterator[str]:
    extra = turn.unknown
    read = _READ_MEMBERS | (
        {"turnTiming"} if spellings.times_in(extra.get("turnTiming")) else set()
    )
    if names := _listed(name for name in extra if name not in read):
        yield f"These members of the turn are stored, but not understood: {names}."
    if extra.get("status") is not None and not spellings.outcome_of(extra["status"]):
        yield "turn.status is not understood; use running, completed, error or interrupted."
    usages = [turn.token_usage, turn.metrics, *(turn.model_usage or ())]
    if names := _listed(name for usage in usages if usage for name in _unread(usage.unknown)):
        yield f"These figures are stored, but not counted: {names}."
    tiers = (usage.get("serviceTier") for usage in posted.envelope.get("modelUsage", ()))
    if names := _listed(str(tier) for tier in tiers if tier not in _TIERS):
        yield f"These service tiers are unknown, and priced as the standard one: {names}."
    if turn.tool_calls and turn.working_history:
        yield "turn.toolCalls is stored, but only the calls in turn.workingHistory are read."
    yield from _about_events(posted.events)


def _unread(figures: Json) -> Iterator[str]:
    for name, value in figures.items():
        is_read = name in _OTHER_COUNTS and spellings.is_count(value)
        if not (is_read or value is None or name in ("serviceTier", *_DERIVED_FIGURES)):
            yield name


def _about_events(events: list[Json]) -> Iterator[str]:
    if names := _listed(event["type"] for event in events if event["type"] not in _EVENT_TYPES):
        yield f"Events of these types are stored, but show no work: {names}."
    for index, event in enumerate(events):
        if event["type"] == "tool_use" and not (event.get("tool") and type(event["tool"]) is str):
            yield f"Event {index} is a call that names no tool; give each call its `tool`."
            return


def _listed(names: Iterable[str]) -> str:
    return some(list(dict.fromkeys(name[:_NAME_CHARS] for name in names)), _MOST_NAMES)

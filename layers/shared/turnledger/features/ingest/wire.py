"""The two shapes in which a turn is posted, Kontext and GvTurn, read as one."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, field

from turnledger.base.budget import keep_reserved
from turnledger.base.context_tags import CONTEXT_CLOSE, CONTEXT_OPEN
from turnledger.base.contract.parsing import Before
from turnledger.base.contract.requests import Id, Index, Label, OpenRequest, Time
from turnledger.base.contract.schemas import OR_TEXT
from turnledger.base.errors import Invalid, TooLarge
from turnledger.base.jsontext import Json
from turnledger.base.repositories.remotes import clean_remote
from turnledger.features.ingest import spellings
from turnledger.record.posted import EARLIER_VERSIONS, Posted
from turnledger.record.turns import Outcome

MAX_EVENTS = 100_000

SERVER_SAYS = ("postedBy", "postedAt", EARLIER_VERSIONS)
_CALL_NAMES = {"id": "toolUseId"}
_RESULT_MEMBERS = ("output", "result", "isError", "is_error", "durationMs")

Count = Annotated[int, Meta(ge=0, le=spellings.MAX_COUNT)]
Millis = Annotated[float, Meta(ge=0, le=spellings.MAX_COUNT)]
Name = Annotated[str, Meta(max_length=200)]


class Metrics(OpenRequest):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_creation_tokens: Count | None = None
    total_ms: Count | Millis | None = None
    ttfe_ms: Count | Millis | None = None


class RequestUsage(OpenRequest):
    """The tokens of one request to a model."""

    model: Name | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_creation_tokens: Count | None = None
    cache_creation_1h_tokens: Count | None = field(default=None, name="cacheCreation1hTokens")


class Prompt(OpenRequest):
    content: str


class Response(OpenRequest):
    content: str | None = None
    text: str | None = None
    model: Name | None = None


_AS_CONTENT = Before(lambda value: {"content": value} if isinstance(value, str) else value)
_Answer = Annotated[Response | None, _AS_CONTENT, OR_TEXT]
_Event = Annotated[Any, Meta(extra_json_schema={"type": "object"})]
"""Checked by `_events`, since msgspec would copy each."""


class WireTurn(OpenRequest):
    """A Kontext or a GvTurn. It needs `id` or `requestId`."""

    id: Annotated[Id | None, Meta(description="Required unless requestId is given")] = None
    request_id: Id | None = None
    session_id: Id
    flow_id: Id | None = None
    parent_turn_id: Id | None = None
    sequence: Index | None = None
    partial: bool | None = None
    scope: Name | None = None
    cwd: str | None = None
    remote: Annotated[
        Any, Meta(description="The repository's URL. Its credentials are dropped")
    ] = None
    provider: Label | None = None
    task: str | None = None
    """What a subagent was asked, in a few words."""
    prompt: Annotated[Prompt, _AS_CONTENT, OR_TEXT]
    output: Annotated[_Answer, Meta(description="The answer")] = None
    response: _Answer = None
    model: Name | None = None
    working_history: Annotated[
        list[_Event] | None,
        Meta(description="Events, each with a type: text, tool_use, tool_result and so on"),
    ] = None
    tool_calls: list[Json] | None = None
    token_usage: Metrics | None = None
    timing: Metrics | None = None
    metrics: Metrics | None = None
    model_usage: list[RequestUsage] | None = None
    requested_at: Time | None = None
    created_at: Time | None = None
    completed_at: Time | None = None
    outcome: Outcome | None = None

    @classmethod
    def check_size(cls, arguments: Json) -> None:
        for name in ("workingHistory", "toolCalls", "modelUsage"):
            if isinstance(items := arguments.get(name), list) and len(items) > MAX_EVENTS:
                raise TooLarge(
                    f"turn.{name} has {len(items):,} items; the limit is {MAX_EVENTS:,}."
                )


def normalise(turn: WireTurn) -> Posted:
    id, request_id = turn.id or turn.request_id, turn.request_id or turn.id
    if not id or not request_id:
        raise Invalid("turn.id or turn.requestId is required.")
    if turn.parent_turn_id in (id, request_id):
        raise Invalid("turn.parentTurnId names the turn itself; a turn cannot be its own parent.")
    return Posted(
        id=id,
        request_id=request_id,
        session_id=turn.session_id,
        flow_id=turn.flow_id,
        parent=turn.parent_turn_id,
        sequence=turn.sequence,
        partial=bool(turn.partial),
        envelope=_envelope(turn),
        events=_events(turn),
    )


def _envelope(turn: WireTurn) -> Json:
    response = {"model": turn.model} if turn.model else {}
    for part in filter(None, (turn.output, turn.response)):
        response |= part.present()
    if "text" in response and "content" not in response:
        response["content"] = response.pop("text")
    unknown = {k: v for k, v in turn.unknown.items() if k not in SERVER_SAYS}
    status = spellings.outcome_of(unknown.get("status"))
    if status == "running":
        del unknown["status"]  # It would outlive the work, in the turn's later states.
    metrics = spellings.times_in(unknown.get("turnTiming"))
    for figures in filter(None, (turn.timing, turn.token_usage, turn.metrics)):
        metrics |= figures.present()
    known = {
        "scope": turn.scope,
        "cwd": turn.cwd,
        "remote": clean_remote(turn.remote) if isinstance(turn.remote, str) else turn.remote,
        "provider": turn.provider,
        "task": turn.task,
        "prompt": _unwrapped(turn.prompt.present()),
        "response": response,
        "metrics": spellings.with_counts(metrics),
        "createdAt": turn.created_at or turn.requested_at,
        "completedAt": turn.completed_at,
        "outcome": turn.outcome or status,
        "modelUsage": [spellings.with_counts(usage.present()) for usage in turn.model_usage or ()],
        # Beside a history, the calls are not events; they are kept as any other member is.
        "toolCalls": turn.tool_calls if turn.working_history else None,
    }
    envelope = {name: value for name, value in known.items() if value} | unknown
    keep_reserved(envelope, "clipped")
    return envelope


def _unwrapped(prompt: Json) -> Json:
    """Set a leading `<turn-context>` wrapper apart from the user's own words."""
    text = prompt["content"].lstrip()
    context, closed, words = text.partition(CONTEXT_CLOSE)
    if closed and text.startswith(CONTEXT_OPEN):
        return prompt | {"content": words.lstrip(), "turnContext": context + closed}
    return prompt


def _events(turn: WireTurn) -> list[Json]:
    events = turn.working_history or [
        event for call in turn.tool_calls or () for event in _call_events(call)
    ]
    if len(events) > MAX_EVENTS:
        raise TooLarge(f"The turn has {len(events):,} events; the limit is {MAX_EVENTS:,}.")
    for index, event in enumerate(events):
        if not isinstance(event, dict) or not isinstance(event.get("type"), str):
            raise Invalid(f"turn.workingHistory.{index} must be an object with a string `type`.")
        if event.get("index") == index:
            del event["index"]  # It was read back from the API, and will be numbered so again.
        keep_reserved(event, "index", "clipped")
        spellings.with_usual_names(event)
    return events


def _call_events(call: Json) -> Iterator[Json]:
    use = {_CALL_NAMES.get(name, name): value for name, value in call.items()}
    result = {name: use.pop(name) for name in _RESULT_MEMBERS if name in use}
    keep_reserved(use, "type")
    yield (use := spellings.with_usual_names({"type": "tool_use", **use}))
    if any(value is not None for value in result.values()):
        names: Json = {name: use[name] for name in ("tool", "toolUseId") if name in use}
        yield {"type": "tool_result", **names, **result}

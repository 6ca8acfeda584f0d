"""A turn under construction. Events are only ever appended, so that a turn only grows."""

import hashlib
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from turnledger.agents.reading.lines import Line
from turnledger.base import jsontext, times
from turnledger.base.ids import is_id
from turnledger.base.jsontext import Json
from turnledger.base.spend import Spend

Outcome = Literal["completed", "error", "interrupted", "running"]

# The server refuses a whole turn for one value that is nested too deeply.
_MAX_VALUE_DEPTH = jsontext.MAX_DEPTH - 10
_MAX_GAPS = 50


def is_usable(name: str) -> bool:
    """Whether an id is valid, and was not blanked by whoever published the transcript."""
    return "REDACTED" not in name and is_id(name)


def usable_id(name: str, *fallback: object) -> str:
    """The id if it is usable, else a hash of `fallback`."""
    return name if is_usable(name) else hashlib.sha256(ascii(fallback).encode()).hexdigest()[:32]


def turn_id(given: str, session_id: str, line: Line) -> str:
    return usable_id(given, session_id, line.number, line.position)


def child_id(session_id: str, agent_id: str) -> str:
    return usable_id(f"{session_id}:{agent_id}", session_id, agent_id)


def within_depth(value: Any, room: int = _MAX_VALUE_DEPTH) -> Any:
    """The value, with whatever lies deeper than the server accepts as its JSON text."""
    if not isinstance(value, dict | list):
        return value
    if not room:
        return jsontext.as_text(value)
    if isinstance(value, list):
        return [within_depth(item, room - 1) for item in value]
    return {
        name: item if type(item) is str else within_depth(item, room - 1)
        for name, item in value.items()
    }


class Request(NamedTuple):
    """One request to a model. `tier` is "fast", "priority" or "flex"; "" is the standard one."""

    model: str
    tokens: Spend
    tier: str = ""

    def as_posted(self) -> Json:
        usage: Json = {"model": self.model, **self.tokens.as_posted()}
        if self.tokens.cache_write_1h:
            usage["cacheCreation1hTokens"] = self.tokens.cache_write_1h
        if self.tier:
            usage["serviceTier"] = self.tier
        return usage


class Draft(Struct):
    """One thread's work on one prompt. `fields` are passed on as they are, unless empty."""

    line: int
    id: str
    session_id: str
    provider: str
    cwd: str = ""
    prompt: str = ""
    started: str = ""
    fields: Json = {}
    branch: str = ""
    remote: str = ""
    session_cwd: str = ""
    gaps: list[Json] = []
    model: str = ""
    answer: list[str] = []
    outcome: Outcome = "running"
    ended: str = ""
    first_reply: str = ""
    events: list[Json] = []
    tools: dict[str, str] = {}
    requests: dict[object, Request] = {}
    saved_bytes: int = 0
    """How much output was read from the files in which the agent saved it."""
    _early_results: dict[str, Json] = {}

    def note(self, kind: str, at: str, text: str, images: list[Json] | None = None) -> None:
        """Add text that says nothing of whether, or how long, the agent worked."""
        if images:
            self.events.append(_event(kind, at, text=text, images=images))
        elif text and not text.isspace():
            self.events.append(_event(kind, at, text=text))

    def gap(self, kind: str, detail: str, event: int | None = None) -> None:
        """Say what could not be seen. One that is said again keeps its first event."""
        said = any(gap["kind"] == kind and gap["detail"] == detail for gap in self.gaps)
        if not said and len(self.gaps) < _MAX_GAPS:
            place = {} if event is None else {"event": event}
            self.gaps.append({"kind": kind, "detail": detail, **place})

    def left_out(self, fields: list[str]) -> None:
        """Say that decoding dropped these fields of a record, if there are any."""
        if fields:
            self.gap("unread_record", f"Left out: a record's `{fields[0]}`, of an unexpected type.")

    def uncounted(self, purpose: str) -> None:
        """Say that the agent made a request of its own, and kept no count of its tokens."""
        self.gap("low_tokens", f"Not recorded: the tokens spent on {purpose}.")

    def keep_unknown(self, at: str, record_type: str, record: Json) -> None:
        """Keep whole, as an event, something that the reader does not understand."""
        name = record_type[:60]
        detail = f"A record of the unknown type {name!r} is stored, but was not understood."
        self.gap("unknown_record", detail, len(self.events))
        text = jsontext.as_text(record)
        self.events.append(_event("unknown", at, recordType=name, text=text))

    def say(self, at: str, text: str, *, final: bool) -> None:
        if not text.strip():
            return
        if self.events and self.events[-1]["type"] != "text":
            self.answer = []
        self.answer.append(text.strip())
        self.first_reply = self.first_reply or at
        self.reach("completed" if final else "running", at)
        self.note("text", at, text)

    def think(self, at: str, text: str) -> None:
        self.first_reply = self.first_reply or at
        self.reach("running", at)
        self.note("thinking", at, text)

    def call(self, at: str, tool: str, call_id: str, arguments: Any) -> None:
        self.first_reply = self.first_reply or at
        self.answer = []
        self.reach("running", at)
        self.tools[call_id] = tool
        self.events.append(
            _event("tool_use", at, tool=tool, toolUseId=call_id, input=within_depth(arguments))
        )
        if early := self._early_results.pop(call_id, None):
            self.events.append(early | {"tool": tool})

    def result(self, at: str, call_id: str, output: str, details: Json) -> None:
        """Add a call's result. One written before its call waits for it, to learn its tool."""
        self.ended = max(self.ended, at)
        tool = self.tools.get(call_id)
        event = _event("tool_result", at, tool=tool, toolUseId=call_id, output=output, **details)
        if tool is None:
            del event["tool"]
            if displaced := self._early_results.get(call_id):
                self.events.append(displaced)
            self._early_results[call_id] = event
        else:
            self.events.append(event)

    def reach(self, outcome: Outcome, at: str) -> None:
        self.outcome = outcome
        self.ended = max(self.ended, at)
        if outcome != "running" and self._early_results:
            self.events.extend(self._early_results.values())
            self._early_results.clear()

    def close(self) -> None:
        """The next turn has begun, so work that had not finished never will."""
        self.reach("interrupted" if self.outcome == "running" else self.outcome, "")

    def as_turn(self) -> Json:
        ended = max(self.started, self.ended)
        known = {
            "requestId": self.id,
            "provider": self.provider,
            "cwd": self.cwd,
            "sessionCwd": self.session_cwd,
            "branch": self.branch,
            "remote": self.remote,
            "gaps": list(self.gaps),
            "model": self.model,
            "requestedAt": self.started,
            "completedAt": ended,
            "timing": self._timing(ended),
            **self._usage(),
            **self.fields,
        }
        return {
            "id": self.id,
            "sessionId": self.session_id,
            "prompt": self.prompt,
            "output": "\n\n".join(self.answer),
            "outcome": self.outcome,
            **{name: value for name, value in known.items() if value},
            "workingHistory": list(self.events),
        }

    def _timing(self, ended: str) -> Json:
        if not self.started:
            return {}
        moments = {"totalMs": ended, "ttfeMs": self.first_reply}
        start = times.to_millis(self.started)
        return {name: max(0, times.to_millis(at) - start) for name, at in moments.items() if at}

    def _usage(self) -> Json:
        if not self.requests:
            return {}
        total = Spend.total([request.tokens for request in self.requests.values()])
        by_request = [request.as_posted() for request in self.requests.values()]
        return {"tokenUsage": total.as_posted(), "modelUsage": by_request}


def _event(kind: str, at: str, **members: Any) -> Json:
    return {"type": kind, "at": at, **members} if at else {"type": kind, **members}

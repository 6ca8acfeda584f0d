"""One prompt's turn, or one subagent's, made of Copilot CLI's events."""

import re
import tempfile
from pathlib import Path
from typing import Any

from msgspec import field

from turnledger.agents.copilot.records import Data
from turnledger.agents.copilot.tools import EDITS, SHELLS, read_shell_output
from turnledger.agents.patches import recorded_patch
from turnledger.agents.reading.lines import object_in
from turnledger.agents.reading.saved_outputs import whole_result
from turnledger.agents.reading.turn import Draft, Request
from turnledger.base.jsontext import Json, text_at
from turnledger.base.spend import Spend

_SAVED_TO = re.compile(
    r"Output too large to read at once \([^)]{1,20}\)\. Saved to: ([^\n]{1,999})"
)
_SAVED_NAME = "copilot-tool-output-"


class Thread(Draft):
    recorded: list[Request] = field(default_factory=list)
    """Its requests, from the session's own events."""
    stored: list[Request] = field(default_factory=list)
    """The same from the CLI's database, which for some releases is the only one to have them."""
    outputs: list[Request] = field(default_factory=list)
    """Before that, a message had its output's count, and the rest came when the CLI ended."""
    compactions: list[Request] = field(default_factory=list)
    is_counted: bool = False
    """Whether a total at the CLI's end has accounted for it."""
    tasks: Json = field(default_factory=dict)
    """The arguments of each call that starts a subagent."""
    subagents: dict[str, str] = field(default_factory=dict)
    _last_thought: str = ""

    def take_reply(self, at: str, data: Data) -> None:
        self.model = data.model or self.model
        if data.output_tokens is not None:
            self.outputs.append(Request(self.model, Spend(output=data.output_tokens)))
        self.take_thought(at, data.reasoning_text)
        self.say(at, data.content, final=not data.tool_requests)
        for request in data.tool_requests:
            self.take_call(at, request.name, request.tool_call_id, request.arguments)

    def take_thought(self, at: str, text: str) -> None:
        """It may come both in an event of its own and in the message."""
        if text and text != self._last_thought:
            self._last_thought, outcome = text, self.outcome
            self.think(at, text)
            self.outcome = outcome

    def take_call(self, at: str, tool: str, call_id: str, arguments: Any) -> None:
        if isinstance(arguments, str):
            arguments = object_in(arguments.encode(errors="replace")) or {"input": arguments}
        self.call(at, tool, call_id, arguments or {})
        if tool == "task":
            self.tasks[call_id] = arguments

    def take_result(self, at: str, data: Data) -> None:
        self.model = self.model or data.model
        tool, output = self.tools.get(data.tool_call_id, ""), output_of(data)
        details: Json = {}
        code = read_shell_output(output).exit_code if tool in SHELLS else None
        diff = text_at(data.result, "detailedContent") if tool in EDITS else ""
        members = {
            "isError": bool(code) or not data.success,
            "patch": recorded_patch(diff),
            "agentId": self.subagents.get(data.tool_call_id),
        }
        if saved := _SAVED_TO.match(output):
            # Every program shares this folder, so only a file with the CLI's own name is read.
            is_ours = _SAVED_NAME in Path(saved[1]).name
            folder = Path(tempfile.gettempdir()).resolve() if is_ours else None
            output, details = whole_result(self, output, folder, saved[1])
        details |= {name: value for name, value in members.items() if value}
        self.result(at, data.tool_call_id, output, details | _exit(code))
        if text_at(data.error, "code") == "rejected":
            self.reach("interrupted", at)

    def fail(self, at: str, text: str) -> None:
        self.note("error", at, text)
        if self.outcome == "running":
            self.reach("error", at)

    def as_turn(self) -> Json:
        exact = [*self.recorded, *self.compactions] if self.recorded else self.stored
        requests = exact or [*self.outputs, *self.compactions]
        self.requests = {
            n: each._replace(model=each.model or self.model) for n, each in enumerate(requests)
        }
        if self.first_reply and not exact and not self.is_counted:
            known = "only its output tokens" if self.outputs else "none of its tokens"
            self.gap("low_tokens", f"This release of Copilot CLI recorded {known}.")
        return super().as_turn()


def output_of(data: Data) -> str:
    if isinstance(data.result, str):
        return data.result
    error = data.error if isinstance(data.error, str) else text_at(data.error, "message")
    return text_at(data.result, "content", "detailedContent") or error


def _exit(code: int | None) -> Json:
    return {} if code is None else {"exitCode": code}

"""Code mode: the model sends one `exec` script, and the script calls the tools.

Each call in it becomes an ordinary call with a result. Codex's own report of the call is the best
source. Without one, the script and what it printed are read.
"""

import re
from collections import defaultdict, deque
from typing import Any

from msgspec import Struct

from turnledger.agents.codex.items import content_parts, decoded, exit_status, tool_input
from turnledger.agents.codex.scripts import read_script
from turnledger.agents.codex.work import Work
from turnledger.agents.reading.turn import Draft
from turnledger.base.jsontext import Json

_HEADER = re.compile(
    r"Script (?:running with cell ID (\S+)|(\w+))[^\n]*\n.{0,200}?Output:\n?", re.DOTALL
)
_ERROR = "Script error:\n"
_COMMANDS = ("exec_command", "shell_command", "shell", "write_stdin")


class _Call(Struct):
    id: str
    tool: str
    input: Any
    shown: bool = False
    """Its event has been added."""
    reported: bool = False


class _Script(Struct):
    event: int
    calls: list[_Call]
    is_plain: bool
    reports_before: int
    printed: list[str] = []


class CodeMode:
    """The scripts of one turn. `reports` says that Codex reports each command when it ends."""

    def __init__(self, turn: Draft, *, reports: bool) -> None:
        self._turn, self._reports = turn, reports
        self.is_used = False
        self._report_count = 0
        self._by_call: dict[str, _Script] = {}
        self._by_cell: dict[str, _Script] = {}
        self._unreported: defaultdict[str, deque[_Call]] = defaultdict(deque)
        self._held: list[tuple[_Call, str, str, Json]] = []

    def start(self, at: str, call_id: str, source: str) -> None:
        self.is_used = True
        found, is_plain = read_script(source)
        calls = [
            _Call(f"{call_id}.{number}", tool, tool_input(tool, argument))
            for number, (tool, argument) in enumerate(found, 1)
            # The report of a command holds all that polling it would show.
            if not (self._reports and tool == "write_stdin")
        ]
        event = len(self._turn.events) - 1
        self._by_call[call_id] = _Script(event, calls, is_plain, self._report_count)
        for call in calls:
            self._unreported[_key(call.tool, call.input)].append(call)
        # A command is reported only if it ends, and a killed turn must show what it was running.
        if calls and calls[0].tool in _COMMANDS:
            self._show(calls[0], at)

    def wait(self, call_id: str, arguments: Any) -> None:
        cell = str(arguments.get("cell_id")) if isinstance(arguments, dict) else ""
        if script := self._by_cell.pop(cell, None):
            self._by_call[call_id] = script

    def report(self, at: str, report_id: str, work: Work) -> None:
        self._report_count += 1
        waiting = self._unreported[_key(work.tool, work.input)]
        while waiting and waiting[0].reported:
            waiting.popleft()
        call = waiting.popleft() if waiting else _Call(report_id, work.tool, work.input)
        call.input, call.reported = work.input, True
        self._show(call, at)
        self._turn.result(at, call.id, work.output, work.details)

    def take_output(self, at: str, call_id: str, output: Any) -> Json:
        """Read what a script printed, if this is that. Gives the details of its own result."""
        if (script := self._by_call.pop(call_id, None)) is None:
            return {}
        parts = content_parts(output if isinstance(output, list) else [{"text": output}])
        first, *rest = [part.text for part in parts if not part.image_url] or [""]
        header = _HEADER.match(first)
        if header and (first := first[header.end() :]):
            rest.insert(0, first)
        script.printed += rest
        if header and header[1]:
            self._by_cell[header[1]] = script
            return {}
        error = None
        if not header or header[2] != "completed":
            *printed, error = "".join(script.printed).split(_ERROR, 1) if header else [first]
            script.printed = [text for text in script.printed if _ERROR not in text] or printed
        blamed = self._end(script, at, error)
        return {"isError": True} if error is not None and not blamed else {}

    def close(self) -> None:
        """No report came for these commands, so what their scripts printed must do."""
        for call, at, output, details in self._held:
            if not call.reported:
                self._answer(call, at, output, details)
        self._held.clear()

    def _end(self, script: _Script, at: str, error: str | None) -> bool:
        """Add the calls that were not reported. True if one of them is what failed."""
        printed = [text for text in script.printed if text] if error else script.printed
        ran, failed = _progress(script.calls, printed, error)
        outputs = _outputs(ran, printed)
        if not script.is_plain and self._report_count == script.reports_before:
            self._gap(script, "A script's tool calls could not be read; only its text is stored.")
        elif not (script.is_plain or self._reports):
            self._gap(script, "A script may have made more tool calls than are shown.")
        for call in ran:
            if call.reported:
                continue
            self._show(call, at)
            if call.id not in outputs and call.tool in _COMMANDS and not self._reports:
                self._gap(script, "A script did not show which output was which command's.")
            output, details = _result(call, outputs.get(call.id, ""))
            if self._reports and call.tool in _COMMANDS:
                self._held.append((call, at, output, details))
            else:
                self._answer(call, at, output, details)
        if failed:
            self._show(failed, at)
            self._answer(failed, at, error or "", {"isError": True})
        for call in script.calls:
            call.reported |= not call.shown
        return failed is not None

    def _show(self, call: _Call, at: str) -> None:
        if call.shown:
            return
        call.shown, turn = True, self._turn
        # A command that ends after the answer does not reopen the turn.
        answer, outcome = turn.answer, turn.outcome
        turn.call(at, call.tool, call.id, call.input)
        turn.answer, turn.outcome = answer, outcome

    def _answer(self, call: _Call, at: str, output: str, details: Json) -> None:
        call.reported = True
        self._turn.result(at, call.id, output, details)

    def _gap(self, script: _Script, detail: str) -> None:
        self._turn.gap("unread_output", detail, script.event)


def _key(tool: str, given: Any) -> str:
    """What a call in a script has in common with its report."""
    if tool in _COMMANDS and isinstance(given, dict):
        return f"$ {given.get('cmd') or given.get('command')}"
    return tool


def _progress(
    calls: list[_Call], printed: list[str], error: str | None
) -> tuple[list[_Call], _Call | None]:
    """The calls that ran, and the one at which the script failed."""
    if error is None:
        return calls, None
    last_reported = max((n + 1 for n, call in enumerate(calls) if call.reported), default=0)
    for number, call in enumerate(calls):
        if not call.reported and error.startswith((call.tool, call.tool.removeprefix("apply_"))):
            return calls[:number], call
    ran = calls[: max(last_reported, len(printed))]
    return ran, calls[0] if calls and calls[0].shown and not ran else None


def _outputs(calls: list[_Call], printed: list[str]) -> dict[str, Any]:
    """What was printed of each call's result, by id, where that is plain."""
    commands = [call.id for call in calls if call.tool in _COMMANDS]
    chunks = [chunk for text in printed for chunk in _chunks(decoded(text))]
    if chunks and len(chunks) == len(commands):
        others = [call for call in calls if call.tool not in _COMMANDS]
        rest = [text for text in printed if not _chunks(decoded(text))]
        return _outputs(others, rest) | dict(zip(commands, chunks, strict=True))
    printed = [text for text in printed if text != "{}"]  # That is all that a patch gives.
    ids = [call.id for call in calls if call.tool != "apply_patch"]
    if len(ids) != len(printed):
        ids = commands or ids
    if len(ids) == 1:
        return {ids[0]: "\n".join(printed)}
    return dict(zip(ids, printed, strict=True)) if len(ids) == len(printed) else {}


def _chunks(value: Any) -> list[Json]:
    """The whole results of commands in what a script printed as JSON."""
    if isinstance(value, list):
        return [chunk for each in value for chunk in _chunks(each)]
    if not isinstance(value, dict):
        return []
    if isinstance(value.get("output"), str) and value.keys() & {"exit_code", "session_id"}:
        return [value]
    return _chunks(list(value.values()))


def _result(call: _Call, printed: str | Json) -> tuple[str, Json]:
    if isinstance(printed, str):
        if call.tool in _COMMANDS:
            return printed, {"exitCode": None}
        value = decoded(printed)
        failed = isinstance(value, dict) and value.get("isError") is True
        return printed, {"isError": True} if failed else {}
    match printed:
        case {"exit_code": int(code)}:
            return printed["output"], exit_status(code)
        case {"session_id": int(job)}:
            return f"Process running with session ID {job}\nOutput:\n{printed['output']}", {}
    return printed["output"], {"exitCode": None}

"""Calls that keep failing in the same way."""

from collections.abc import Iterator

from turnledger.base.jsontext import Json
from turnledger.derived.evidence.calls import ToolUse
from turnledger.derived.evidence.events import call_input
from turnledger.derived.evidence.shell.terminal import plain
from turnledger.derived.evidence.testing.failing_tests import failing_tests, failure_counts
from turnledger.record.evidence import Evidence

_LOOP_LENGTH = 3


def find_loops(events: list[Json], uses: list[ToolUse], found: Evidence) -> Iterator[ToolUse]:
    """The third failure of a call. Editing in between, to fail in another way, is progress."""
    if len(found.failures) < _LOOP_LENGTH:
        return
    messages: dict[int | None, str] = {failure.event: failure.message for failure in found.failures}
    edited = {edit.event for edit in found.edits} | {edit.event for edit in found.unseen_edits}
    failing_tools = {use.tool for use in uses if use.failed}
    streaks: dict[tuple[str, str], tuple[int, ToolUse]] = {}
    last_edit = -1
    for use in uses:
        if use.event in edited or use.act.kind == "spawn":
            last_edit = use.event
        if use.tool not in failing_tools or use.result_at is None:
            continue
        key = use.tool, _request(use, events[use.event])
        count, previous = streaks.pop(key, (0, use))
        if use.failed and key[1]:
            progressed = last_edit > previous.event and (
                messages[use.result_at] != messages[previous.result_at]
                or _extent(use) != _extent(previous)
            )
            count = 1 if progressed else count + 1
            streaks[key] = count, use
            if count == _LOOP_LENGTH:
                yield use


def _request(use: ToolUse, call: Json) -> str:
    """What makes two calls the same, or "" when the call does not say."""
    if use.act.kind == "run":
        return use.act.command or use.act.repeats
    arguments = call_input(call)
    return repr(sorted(arguments.items())) if arguments else ""


def _extent(use: ToolUse) -> tuple[list[str], set[str], int]:
    """How much failed: its first error can stay the same while the others are put right."""
    output = plain(use.output.text)
    return failure_counts(output), set(failing_tests(output).names), output.lower().count("error")

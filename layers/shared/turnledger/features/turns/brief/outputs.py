"""The lines of a command's output that say most."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.failures import causes_in
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import PASSIVE, Step
from turnledger.record.evidence import Verdict

_LAST_LINES = 200
_WARNING = Pattern(r"Warning: |(?i:^\W*(?:npm )?warn(?:ing)?\b)|^\(Use `node --trace-")
_PLACE_IN_SOURCE = Pattern(r"\S\.\w+(?::\d+:\d+:|\(\d+,\d+\):) ")
_STATES_AN_ERROR = Pattern(r"(?:Error|Exception|\berror|fatal|panic): \S|\w\.\w+(?::\d+)+: ")
_BESIDE_GO_FAILURE = Pattern(
    r"--- FAIL: .*\n +(\w+_test\.go:\d+: .+)", r"^ +(\w+_test\.go:\d+: .+)\n *--- FAIL: "
)
_AFTER_TEST_NAME = Pattern(r"^(?:FAILED|ERROR) \S+ - (.+)|^E +(.+)")  # pytest
_SKIPPED = Pattern(r"\b([1-9]\d{0,8}) (?:skip|skipped|ignored)\b[^a-z]*(?:$|\d|in \d)")
# Turborepo stops its other tasks when one fails.
_TASKS = Pattern(r"^ *Tasks: +(\d{1,9}) successful, (\d{1,9}) total\n(?:.*\n){0,3}Failed: +(.*)")
_END_CHARS = 2000


def key_line(run: Run, step: Step, result: Verdict, alongside: Sequence[Step] = ()) -> str:
    """What went wrong, or else the last line, unless that may be another command's.

    The steps `alongside` are named with this one, so their output may be quoted too.
    """
    if run.in_background and run.ok is None:
        return "put in the background"
    if result == "failed":
        causes = (line for line in causes_in(run.output) if not _WARNING.occurs_in(line))
        return next(chain(_PLACE_IN_SOURCE.lines_in(run.output), causes), "")
    pipelines = [each for each in run.steps if not run.feeder(each)]
    own = [each for each in pipelines if each.position <= step.position][-1]
    others = [each for each in pipelines if each is not own and each not in alongside]
    if not all(
        each.program in PASSIVE or (each.program == "cat" and each.stdin) for each in others
    ):
        return ""
    echoed = {" ".join(each.words[1:]) for each in others if each.program == "echo"}
    lines = reversed(list(_without_warnings(run.output.splitlines())))
    return next((line for line in lines if any(map(str.isalnum, line)) and line not in echoed), "")


def is_literal(line: str, command: str) -> bool:
    """The command holds these words, and no others, in quotes. A shell may have escaped some."""
    script, text = (
        " ".join(each.replace("\\n", "").replace("\\", "").split()) for each in (command, line)
    )
    # With more after the quote, the words are only a label for a value that came out empty.
    quoted = rf"""(["'`]) ?{re.escape(text)}\1(?! ?[,+%.])"""
    return " " in text and text in script and bool(re.search(quoted, script))


def error_in(output: str) -> str:
    """The likeliest cause of a test run's failure that does more than name a failed test."""
    if "--- FAIL: " in output:  # Go's other lines may be what a passing test logged.
        return one_line(_BESIDE_GO_FAILURE.first(output) or "")
    causes = (line for line in causes_in(output) if _STATES_AN_ERROR.occurs_in(line))
    cause = next((line for line in causes if not _WARNING.occurs_in(line)), "")
    return one_line(_AFTER_TEST_NAME.first(cause) or cause)


def left_out(output: str) -> str:
    end = output[-_END_CHARS:]
    for done, total, failed in _TASKS.captures(end):
        if (stopped := int(total) - int(done) - len(failed.split(", "))) > 0:
            return f"{stopped} of {total} tasks never finished"
    return "".join(f"{count} skipped" for (count,) in list(_SKIPPED.captures(end))[-1:])


def _without_warnings(lines: list[str]) -> Iterator[str]:
    """They go to stderr, which is often recorded last. An indented line continues one."""
    in_warning = False
    for line in lines[-_LAST_LINES:]:
        in_warning = _WARNING.occurs_in(line) or (in_warning and line[:1].isspace())
        if not in_warning:
            yield line

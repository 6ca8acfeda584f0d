"""Failed calls, each with the line that says what went wrong."""

from collections.abc import Iterator
from itertools import filterfalse, islice

from turnledger.agents.acts import Output
from turnledger.agents.tools import Tools
from turnledger.base.jsontext import Json, text_at
from turnledger.derived.evidence.calls import ToolUse, output_of
from turnledger.derived.evidence.events import event_text, one_line
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.shell.terminal import plain
from turnledger.record.evidence import MAX_TEXT, Failure

_MAX_MESSAGE = 100

# The first pattern that matches any line wins, so causes come before their consequences.
_CAUSE_LINES = (
    Pattern(
        r"^(?:E +)?[\w.]*(?:Error|Exception)(?: \[\w+\])?: \S",
        r"^[ \t]*(?:fatal|panic): ",
        r"\berror(?: [A-Z]+\d+|\[\w+\]):",
        r"^\S+\.\w+:\d+:\d+: ",
        r"^\*\* \(\w",
        r"^[ \t]*(?:--- FAIL: |FAILED \S|\(fail\) )",
        r"(?i)command not found|no such file or directory|permission denied",
        r"^CONFLICT \(|! \[(?:remote )?rejected\]",
    ),
    Pattern(r"(?i)(?:^| )(?:error|err!)(?::| {2}) *\S", r"\b[1-9]\d* (?:failed|failing)\b"),
    Pattern(
        r"(?i)\b(?:errors?|fail(?:ed|ure|s)?|cannot|can't|could not|unable to|not found|denied)\b",
        r"(?i)\b(?:invalid|unknown|unexpected|missing|refused|timed out|no such|aborted)\b",
    ),
)
_ONLY_A_CONSEQUENCE = Pattern(
    r"exited with code|exited \(\d+\)|ERROR task failed|ELIFECYCLE|Found \d+ errors?|--help",
    r"failed to push some refs|npm (?:error|ERR!) (?:code|path|command|A complete log)",
)
# A passing test's name may hold any word.
_PASSED = Pattern(r"^(?:\S+: )?\s*(?:\(pass\)|[✓✔√]|ok \d|(?:--- )?PASS\b)| PASSED(?: +\[.*)?$")
_MAX_CANDIDATES, _MAX_PASSES = 20, 200


def find_failures(
    events: list[Json], uses: list[ToolUse], cwd: str | None, tools: Tools
) -> list[Failure]:
    failed = {use.result_at: use for use in uses if use.failed}
    failures = []
    for index, event in enumerate(events):
        kind = event.get("type")
        if kind == "error" or (kind == "tool_result" and event.get("isError")):
            tool = failed[index].tool if index in failed else text_at(event, "tool")[:MAX_TEXT]
            output = output_of(tool, event, tools)
            output.text = output.text if event.get("output") else event_text(event)
            failures.append(Failure(index, tool or None, _shortened(_cause_line(output), cwd)))
    return failures


def _shortened(line: str, cwd: str | None) -> str:
    line = one_line(line.replace(f"{cwd}/", "") if cwd else line)
    sentences, stop, _ = line[:_MAX_MESSAGE].rpartition(". ")
    is_enough = stop and len(sentences) > _MAX_MESSAGE // 3
    return (
        f"{sentences}." if len(line) > _MAX_MESSAGE and is_enough else one_line(line, _MAX_MESSAGE)
    )


def causes_in(text: str) -> Iterator[str]:
    """The lines that may say what went wrong, the likeliest first."""
    for pattern in _CAUSE_LINES:
        lines = filterfalse(_PASSED.occurs_in, islice(pattern.lines_in(text), _MAX_PASSES))
        for line in islice(lines, _MAX_CANDIDATES):
            if not _ONLY_A_CONSEQUENCE.occurs_in(line):
                yield line


def _cause_line(output: Output) -> str:
    body = plain(output.text).strip()
    exit_note = "" if output.exit_code is None else f"Exit code {output.exit_code}"
    if "\n" not in body or output.refused:
        return body or exit_note or "No message was given."
    if cause := next(causes_in(body), None):
        return cause
    # A command's last words are the likeliest cause; any other tool leads with it.
    last_line = body.rpartition("\n")[2]
    return f"{exit_note}: {last_line}" if exit_note else body

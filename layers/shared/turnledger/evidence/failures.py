"""Failed calls, each with the line that says what went wrong."""

from turnledger.core.jsontext import Json
from turnledger.evidence.events import event_text, one_line, split_header, text_at
from turnledger.evidence.model import MAX_TEXT, Call, Failure
from turnledger.evidence.patterns import Pattern
from turnledger.evidence.terminal import plain

_MAX_MESSAGE = 120

# The first pattern that matches any line wins, so causes come before their consequences.
_TELLING_LINES = (
    Pattern(
        r"^(?:E +)?[\w.]*(?:Error|Exception)(?: \[\w+\])?: \S",
        r"^\s*(?:fatal|panic): ",
        r"\berror(?: [A-Z]+\d+|\[\w+\]):",
        r"^\S+\.\w+:\d+:\d+: ",
        r"^\*\* \(\w",
        r"^\s*(?:--- FAIL: |FAILED \S|\(fail\) )",
        r"command not found|No such file or directory|Permission denied",
        r"^CONFLICT \(|! \[(?:remote )?rejected\]",
    ),
    Pattern(r"(?i)(?:^|\s)(?:error|err!)(?::| {2})\s*\S", r"\b[1-9]\d* (?:failed|failing)\b"),
    Pattern(
        r"(?i)\b(?:errors?|fail(?:ed|ure|s)?|cannot|can't|could not|unable to|not found|denied)\b",
        r"(?i)\b(?:invalid|unknown|unexpected|missing|refused|timed out|no such|aborted)\b",
    ),
)
_EXIT_NOTE = Pattern(r"\A(Exit code:? -?\d+)$", r"^(Process exited with code -?\d+)$")


def find_failures(events: list[Json], calls: list[Call]) -> list[Failure]:
    tools = {call.result: call.tool for call in calls if call.failed}
    return [
        Failure(
            index,
            tools.get(index) or text_at(event, "tool")[:MAX_TEXT] or None,
            one_line(_telling_line(event_text(event)), _MAX_MESSAGE),
        )
        for index, event in enumerate(events)
        if (kind := event.get("type")) == "error"
        or (kind == "tool_result" and event.get("isError"))
    ]


def _telling_line(output: str) -> str:
    header, body = split_header(plain(output))
    if body.startswith("<tool_use_error>"):
        return body.removeprefix("<tool_use_error>").replace("</tool_use_error>", "")
    exit_note = _EXIT_NOTE.first(header or body) or ""
    body = body.removeprefix(exit_note).strip()
    if "\n" not in body:
        return body or exit_note or "No message was given."
    for pattern in _TELLING_LINES:
        if line := pattern.line_in(body):
            return line
    # A command's last words are the likeliest cause; any other tool leads with it.
    return f"{exit_note}: {body.rpartition(chr(10))[2]}" if exit_note else body

"""What a tool call asks for and what came of it, in terms that hold for every agent.

An agent's `tools.py` turns its own tool names, arguments and output headers into these.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from turnledger.base.jsontext import Json

Kind = Literal["run", "poll", "edit", "read", "spawn", "ask", "plan", "other", "mcp", "unknown"]
"""`poll` reads on from a command that is still running. `spawn` hands work to a subagent or waits
for it. `other` is known to leave the project alone, as a search does."""

MAX_EDITS = 100_000
"""Twice the calls that a turn can hold. Only calls that name many files each can pass it."""


class FileChange(Struct):
    """What is done to one file. `write` sets the whole of a file that may have existed."""

    path: str
    action: Literal["add", "update", "write", "delete"] = "update"
    replacements: list[tuple[str, str]] = []
    """Each as the old text and the new."""
    lines: list[str] = []
    """Or as a patch's lines, each marked with `+`, `-`, a space or `@@`."""
    moved_to: str = ""


class Question(NamedTuple):
    text: str
    options: list[str]


class Act(Struct):
    """What one call asks for. Each kind fills its own members."""

    kind: Kind = "unknown"
    subject: str = ""
    """A few words for a call that has no command or file."""
    command: str = ""
    folder: str = ""
    """Where the command runs, if not in the turn's own folder."""
    stays: bool = False
    """The next command starts in the folder that this one changes to."""
    repeats: str = ""
    """In place of a command: the tag of the earlier output whose command runs again."""
    job: str = ""
    """The background job whose output is read, or the subagent that is addressed."""
    path: str = ""
    changes: list[FileChange] = []
    questions: list[Question] = []
    plan: str = ""
    starts_subagent: bool = False
    """A new one, as against writing to one or waiting for it."""


class Output(Struct):
    """A result's text, and what the agent's own notes around it say."""

    text: str
    exit_code: int | None = None
    job: str = ""
    """The command runs on in the background under this id."""
    tag: str = ""
    refused: bool = False
    """A person, a hook or the agent itself kept the call from starting."""
    went_back: bool = False
    """The shell was put back in the turn's own folder."""
    created: bool = False
    """The file that was written is new."""
    stopped: bool = False
    """It timed out or was interrupted. Of a wait, that says nothing of the job."""


def whole_output(text: str, _failed: bool) -> Output:
    return Output(text)


class Tool(NamedTuple):
    kind: Kind
    act: Callable[[Json], Act] = lambda _arguments: Act()
    """Reads the arguments, of which any may be missing or of any type.

    It sets `kind` only if this call is of another kind than the tool's usual one.
    """
    output: Callable[[str, bool], Output] = whole_output
    """Reads a result's text, given whether the call failed."""


class Toolset(NamedTuple):
    """All that is particular to one agent's tools. Each `tools.py` has one, named `TOOLS`."""

    named: Mapping[str, Tool]
    is_mcp: Callable[[str], bool] = lambda name: name.startswith("mcp__")
    wrappers: tuple[str, ...] = ()
    """Tools that only carry other calls, which are events of their own."""
    job_of_file: Callable[[str], str] = lambda _path: ""
    """The background job whose output this file holds, or ""."""
    file_text: Callable[[str], str] = lambda listing: listing
    """A file's text, from what a `read` tool shows of it."""
    ended_jobs: Callable[[str], Iterable[tuple[str, int]]] = lambda _text: ()
    """The jobs whose end a `user` or `system` event reports, with their exit codes."""
    reason_given: Callable[[str], str] = lambda _output: ""
    """What a person said as they refused a call, from its output."""
    shell_by_hand: Callable[[str], tuple[str, str]] = lambda _text: ("", "")
    """From a `system` event: a command that the person ran, and what such a command printed."""
    answer: Callable[[str, str], str] = lambda _question, _output: ""
    """The reply to a question, from the output of an `ask` tool."""
    approved_plan: Callable[[str], str | None] = lambda _output: None
    """From the output of a `plan` tool: None unless approved, and "" if the plan is not quoted."""

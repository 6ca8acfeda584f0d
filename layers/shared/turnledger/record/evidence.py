"""What the events of one turn show. `event` is always an index into those events."""

from typing import Literal

from msgspec import Struct

from turnledger.record.written import Written

MAX_TEXT = 500

Verdict = Literal["passed", "failed", "unknown"]
Result = Literal["succeeded", "failed", "unknown"]
StageKind = Literal["edit", "test", "commit"]
SignalKind = Literal[
    "tests-failing",
    "edited-after-tests",
    "unsupported-claim",
    "loop",
    "destructive-command",
    "tests-weakened",
    "untested-commit",
]


class Call(Struct, array_like=True):
    """A tool call and the event that holds its result, if that is known."""

    event: int
    tool: str
    result: int | None
    failed: bool | None


class Edit(Struct, array_like=True):
    """One file that one successful call changed; relative when under the turn's cwd."""

    event: int
    file: str
    added: int | None = None
    removed: int | None = None
    """Lines. Both are None where the events do not show them, as for `sed -i` or a deletion."""
    seen_in_tree: bool = False
    """Git showed it. Its lines are the file's whole change since the prompt."""


class UnseenEdit(Struct):
    """A command that changed files, or may have, whose names it does not give."""

    event: int
    command: str


class Failure(Struct, omit_defaults=True):
    """A failed call's result, or an `error` event, with the line that says what went wrong."""

    event: int
    tool: str | None
    message: str
    mended: bool = False
    """A later call did the same thing and succeeded."""


class Commit(Struct):
    """`event` is the call that made it. `sha` is None when it was never printed."""

    event: int
    sha: str | None
    message: str
    proof: int | None = None
    """The event whose output shows it. None if nothing does, and a hook may have rejected it."""
    only: list[str] = []
    left_out: list[str] = []


class SuiteRun(Struct):
    event: int
    command: str
    result: Verdict
    partial: bool = False
    """The command picked only some of the suite."""
    failing: list[str] = []
    """The first few tests that failed, as the runner names them."""
    proof: int | None = None
    reason: str = ""
    """For a failed run that names no test: its counts and its error."""
    folder: str = ""
    more_failing: bool = False
    """Tests may have failed that `failing` leaves out."""


class CheckRun(Struct):
    """A build, a lint or a type check."""

    event: int
    command: str
    result: Verdict


class Deploy(Struct):
    event: int
    target: str
    result: Result
    proof: int | None = None


class Push(Struct):
    """`remote` and `branch` are "" when neither the command nor its output names them."""

    event: int
    remote: str
    branch: str
    result: Result
    forced: bool = False
    deleted: bool = False
    proof: int | None = None
    up_to_date: bool = False
    """The remote had everything already."""
    tip: str = ""


class PullRequest(Struct):
    """`name` is its address or number, or "" when that is not shown."""

    event: int
    action: Literal["open", "merge"]
    name: str
    result: Result
    proof: int | None = None


class Choice(Struct):
    """A design choice. `event` is None when it is stated only in the final response."""

    event: int | None
    kind: Literal["stated", "answer", "plan"]
    title: str
    chosen: str
    quote: str
    alternatives: list[str] = []


class Signal(Struct, omit_defaults=True, rename="camel"):
    kind: SignalKind
    event: int
    detail: str = ""
    """The command, line or file that it is about."""
    request_id: str | None = None
    """The subagent whose event it is, once rolled up."""


class Stage(Struct):
    """An edit to source, a test run or a commit. Only an edit has a `file`."""

    event: int
    kind: StageKind
    file: str = ""
    files: list[str] = []
    """The source that a commit is shown to hold."""
    is_whole: bool = False
    """It holds no other."""


class Evidence(Struct):
    """Lists are in event order. Every text in them is at most 500 characters, except a path."""

    calls: list[Call] = []
    edits: list[Edit] = []
    unseen_edits: list[UnseenEdit] = []
    opaque: list[UnseenEdit] = []
    """Scripts and MCP calls, which may have changed files or none."""
    written: list[Written] = []
    tree_doubt: str = ""
    """Why the working tree, though looked at, does not tell all that the turn changed."""
    failures: list[Failure] = []
    commits: list[Commit] = []
    commit_loops: list[int] = []
    """The calls that may have made more commits than are listed."""
    tests: list[SuiteRun] = []
    stashed_tests: list[SuiteRun] = []
    """Runs with the turn's changes put aside, which say nothing of those changes."""
    check: CheckRun | None = None
    ci: SuiteRun | None = None
    deploys: list[Deploy] = []
    pushes: list[Push] = []
    pull_requests: list[PullRequest] = []
    switched_to: str = ""
    """The branch that git last said it switched to."""
    shown_branch: str = ""
    unanswered: list[tuple[int, str]] = []
    """Calls to ship work, such as a commit or a push, that have no result, with their commands."""
    choices: list[Choice] = []
    signals: list[Signal] = []
    too_large: list[int] = []
    """The calls of which a limit on size kept a part from being read."""
    stages: list[Stage] = []
    unread: list[Call] = []
    """Calls that could not be read, and so may have done anything. An MCP tool's are not listed."""
    milestones: list[str] = []
    """The first and last three events, each as a few words that start with its index."""

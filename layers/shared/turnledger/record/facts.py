"""What a turn did, as the derivation worked it out."""

from typing import Literal, NamedTuple

from msgspec import Struct, structs

from turnledger.base.abridging import opening
from turnledger.base.budget import SUMMARY_BYTES, leading
from turnledger.record.evidence import Failure, Result, Signal, StageKind, Verdict

GapKind = Literal[
    "missing_subagent",
    "unknown_tool",
    "unseen_edit",
    "unseen_result",
    "too_large",
    "unknown_record",
    "unread_record",
    "low_tokens",
    "unread_output",
    "other",
]
_MAY_HIDE_TOKENS = ("missing_subagent", "unknown_record", "unread_record", "low_tokens")
_GISTS = {"low_tokens": "tokens undercounted", "unread_output": "an output is cut short"}


class Tokens(Struct, frozen=True, rename="camel"):
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None


class Action(Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """Something done at an event: of the subagent `request_id` if set, else of the turn."""

    event: int
    at: str
    request_id: str | None = None
    proof: int | None = None
    """The event that shows how it ended, if that is not the call's own result."""

    @property
    def order(self) -> tuple[str, int]:
        """Events that bear no time of their own have their turn's, and so go by their index."""
        return self.at, self.event


class CommitFact(Action, frozen=True, kw_only=True):
    sha: str | None
    message: str
    unconfirmed: bool = False
    """Nothing shows that it was made, and a hook may have rejected it without a word."""
    only: list[str] = []
    """The files and folders that were staged for it by name, if it holds no others."""
    left_out: list[str] = []
    """Those that `git status` still listed after it."""

    def holds(self, file: "FileFact") -> bool:
        """A staged name may be given from any folder.

        An edit with no count of lines may have removed a scratch file, which nobody stages.
        """
        path = file.path
        if any(f"{path}/".startswith(f"{name.rstrip('/')}/") for name in self.left_out):
            return False
        is_staged = any(f"/{name}/" in f"/{path}/" for name in self.only)
        return is_staged or not (self.only and file.is_counted)


class PushFact(Action, frozen=True, kw_only=True):
    remote: str
    branch: str
    result: Result
    forced: bool = False
    deleted: bool = False
    up_to_date: bool = False
    tip: str = ""
    """The SHA that the remote's branch moved to, if git printed it."""


class PullRequestFact(Action, frozen=True, kw_only=True):
    action: Literal["open", "merge"]
    name: str
    result: Result


class StageFact(Action, frozen=True, kw_only=True):
    """An edit to source, a test run or a commit."""

    kind: StageKind
    file: str = ""
    files: list[str] = []
    """The source that a commit is shown to hold, or that the edits just before this one changed."""
    is_whole: bool = False
    """The commit holds no other source."""


class DeployFact(Action, frozen=True, kw_only=True):
    target: str
    result: str


class SuiteFact(Action, frozen=True, kw_only=True):
    """All test runs, at the event of the last."""

    runs: int
    failed: int
    last: Verdict
    command: str = ""
    partial: bool = False
    last_whole: Verdict | None = None
    """If the last run was partial, how the last one that was not ended."""
    failing: list[str] = []
    more_failing: bool = False
    """Tests may have failed that `failing` leaves out."""
    reason: str = ""
    """For a failed run that names no test: its counts and its error."""
    folder: str = ""
    """Where it ran, if that is below the project's root."""


class CheckFact(Action, frozen=True, kw_only=True):
    """The last build, lint or type check."""

    command: str
    result: Verdict
    edited_since: bool = False


class FileFact(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """All edits to one file, at the event of the last. Lines are summed over the edits."""

    path: str
    event: int
    added: int = 0
    removed: int = 0
    is_counted: bool = True
    """False if the events do not show the lines of some edit."""
    seen_in_tree: bool = False
    """Git showed it, and its lines are then those of the net change."""
    request_id: str | None = None
    is_summed: bool = False
    """A later edit removed lines, perhaps an earlier one's, so the net change may be smaller."""


class Passage(Struct, frozen=True, omit_defaults=True):
    """A text on one line. `end` is empty if `start` is the whole."""

    start: str
    end: str = ""
    caveats: list[str] = []
    """Its sentences that own up to something left undone or unsure."""


class Remark(Struct, frozen=True):
    event: int
    text: str


class Checklist(Struct, frozen=True, omit_defaults=True):
    """What a turn did to its session's list of steps, at the event of its last change."""

    event: int
    open: dict[str, str] = {}
    """Texts, by id."""
    closed: list[str] = []
    """The ids of earlier turns' steps."""
    is_whole: bool = False
    """It takes the place of the earlier list."""


class Subagent(Struct, frozen=True, rename="camel"):
    request_id: str
    task: str
    tool_calls: int
    tokens: Tokens


class Gap(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """The first thing of its kind that was not seen: in the subagent `request_id`, if set."""

    kind: GapKind
    detail: str
    event: int | None = None
    request_id: str | None = None
    more: int = 0
    """How many others of its kind there are."""
    command: str = ""
    """The one that may have changed files unseen."""
    is_of_rates: bool = False
    """The tokens are known, but not the rates that they were charged at."""

    def gist(self, command_chars: int) -> str:
        """`detail` without the figures and names that do not bear on the work."""
        if self.command:
            return f"possible edits by {opening(self.command, command_chars)}"
        return self.detail if self.is_of_rates else _GISTS.get(self.kind, self.detail)

    @property
    def may_hide_tokens(self) -> bool:
        return self.kind in _MAY_HIDE_TOKENS


class Spawn(NamedTuple):
    """A call that started a subagent, with the id that the agent gave it, or ""."""

    event: int
    agent_id: str


class BriefFacts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    commit_sha: str | None = None
    """Of the last commit, by the turn or a subagent."""
    unrolled: bool = False
    """A head's subagents are not rolled in, so a reader must: see `derived.rollup.current`."""
    gaps: list[Gap] = []
    cost: int | None = None
    """In millionths of a dollar, with its subagents'."""
    unpriced: bool = False
    """Some tokens were spent on a model whose price is unknown."""

    @property
    def cost_is_lower_bound(self) -> bool:
        is_part_priced = self.unpriced and self.cost is not None
        return is_part_priced or any(gap.may_hide_tokens for gap in self.gaps)


class Facts(BriefFacts, frozen=True, kw_only=True):
    # The turn's own thread:
    tool_counts: list[tuple[str, int]] = []
    errors: list[Failure] = []
    milestones: list[str] = []
    asked: Passage | None = None
    remarks: list[Remark] = []
    answer: Passage | None = None
    last_words: Remark | None = None
    open_call: Remark | None = None
    """Its last call, if it has neither a result for that nor an answer."""
    left: list[str] = []
    """What its answer says is left to do."""
    checklist: Checklist | None = None
    ci: SuiteFact | None = None
    """The last verdict of CI that it read."""
    switched_to: str = ""
    """The branch that git last said it switched to."""
    shown_branch: str = ""
    """The branch that git showed before any switch. An agent's own record may be stale."""
    spawns: list[Spawn] = []
    agent_id: str = ""
    """What the agent calls this subagent, if it may have several turns."""
    # With its subagents, once rolled up:
    signals: list[Signal] = []
    files: list[str] = []
    edited: list[FileFact] = []
    commits: list[CommitFact] = []
    deploys: list[DeployFact] = []
    pushes: list[PushFact] = []
    pull_requests: list[PullRequestFact] = []
    stages: list[StageFact] = []
    """As many as `untested-commit` needs."""
    subagents: list[Subagent] = []
    tests: SuiteFact | None = None
    suites: list[SuiteFact] = []
    """The last run of each of the last few test commands, oldest first."""
    check: CheckFact | None = None
    omitted: dict[str, int] = {}
    """How many entries each list lacks, in the copy that a row holds."""

    def count(self, name: str) -> int:
        """The length of a list, with what a row's copy lacks."""
        return len(getattr(self, name)) + self.omitted.get(name, 0)

    def head(self) -> "Facts":
        """The copy for a row: as much of each list as a default summary could show."""
        lists = {name: getattr(self, name) for name in LISTS}
        heads = {name: leading(entries, 2 * SUMMARY_BYTES) for name, entries in lists.items()}
        lacking = {name: len(lists[name]) - len(heads[name]) for name in LISTS}
        omitted = {name: count for name, count in lacking.items() if count}
        return structs.replace(self, **heads, omitted=omitted)


LISTS = (
    "tool_counts",
    "errors",
    "signals",
    "files",
    "edited",
    "commits",
    "deploys",
    "pushes",
    "pull_requests",
    "subagents",
)

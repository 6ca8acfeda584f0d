"""The facts to judge a turn by. The brief's text, `show` and the turn's page all render these."""

from typing import Literal

from msgspec import Struct

from turnledger.record.evidence import Failure, Signal, Verdict
from turnledger.record.facts import (
    CheckFact,
    CommitFact,
    DeployFact,
    FileFact,
    Gap,
    Passage,
    PullRequestFact,
    PushFact,
    Remark,
    Subagent,
    SuiteFact,
)
from turnledger.record.turns import Outcome

Work = Literal["test", "check", "commit", "push", "pull_request"]
Ending = Literal["timed_out", "stopped", "wait_timed_out", "no_end_seen"]


class Question(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """From an earlier turn: the agent's question, else how its answer ended, or its prompt."""

    request_id: str
    kind: Literal["question", "answer", "prompt"]
    text: str
    option: str = ""
    """The line that the prompt picks by its number or letter."""


class Sentence(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """Of a prompt or an answer. A list of them has the one that says most first."""

    position: int
    text: str
    is_last: bool = False


class Ran(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """A command, or a call of an MCP tool: by the subagent `request_id`, if set."""

    event: int
    command: str
    result: Verdict
    output: str = ""
    """The line that says what went wrong, or else a trial's last."""
    edited_since: bool = False
    request_id: str | None = None
    folder: str = ""
    """Where a check ran, if that is below the project's root."""
    replayed: bool = False
    """A task runner took the result, or that of one check in the call, from its cache."""
    is_literal: bool = False
    """`output` is a string in the command itself, and so may prove nothing."""


class Elsewhere(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """Work outside the turn's repository. `place` is `owner/name` if git showed it, or a folder."""

    event: int
    work: Work
    place: str
    request_id: str | None = None


class Aside(Struct, frozen=True, omit_defaults=True, rename="camel"):
    event: int
    text: str
    request_id: str | None = None


class Unfinished(Struct, frozen=True, omit_defaults=True, rename="camel"):
    event: int
    call: str
    ending: Ending
    request_id: str | None = None


class Named(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """Names of one kind, such as "test", at the edit that holds the first."""

    kind: str
    is_added: bool
    count: int
    names: list[str]
    """The first few."""
    event: int
    request_id: str | None = None


class FileLines(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """A file's changed lines on one line, each behind its `+` or `-`, at its last edit."""

    name: str
    text: str
    event: int
    request_id: str | None = None


class Unmended(Failure, omit_defaults=True):
    call: str = ""
    refused: bool = False


class Brief(Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """With nothing left out. The work of subagents is included, but for errors and calls."""

    request_id: str
    scope: str | None = None
    branch: str | None = None
    branch_is_unsure: bool = False
    """It was seen earlier in the session, and may have changed since."""
    switched_to: str | None = None
    """The branch that it moved to, if that is another."""
    went_silent: bool = False
    """Its record stops, and nothing says why."""
    open_call: Remark | None = None
    created_at: str
    posted_by: str
    outcome: Outcome
    total_ms: int | None = None
    cost_usd: float | None = None
    cost_is_lower_bound: bool = False
    event_count: int
    reworded: int = 0
    """How many times a post has changed its finished answer."""
    asked: Passage
    asked_sentences: list[Sentence] = []
    expansion: str = ""
    """How the text starts that a slash command stood for."""
    replies_to: Question | None = None
    remarks: list[Remark] = []
    """What the person said, or chose, in mid-turn."""
    answer: Passage
    answer_sentences: list[Sentence] = []
    last_words: Remark | None = None
    """The agent's, if it gave no answer."""
    asides: list[Aside] = []
    """What it said between calls that its answer lacks, the gravest first."""
    tool_counts: list[tuple[str, int]] = []
    edited: list[FileFact] = []
    deleted: list[str] = []
    """Those of the edited files that it removed."""
    named: list[Named] = []
    """What the edits removed and added, the gravest kind first."""
    changed_lines: list[FileLines] = []
    """The whole change but for prose and comments, if it is small."""
    tests: SuiteFact | None = None
    tests_error: str = ""
    """An error that the last run printed, beside the names of its failed tests."""
    tests_left_out: str = ""
    """The tests that the last run skipped, or the tasks that it never finished."""
    tests_replayed: bool = False
    """A task runner took the last run's result from its cache."""
    other_suites: list[SuiteFact] = []
    """The last run of each earlier test command that no later run takes in, oldest first."""
    tests_not_run: list[str] = []
    """Edited test files, where each run named other files."""
    ci: SuiteFact | None = None
    """The last verdict of CI that it read."""
    check: CheckFact | None = None
    checks: list[Ran] = []
    """The last run of each build, lint or type check, oldest first."""
    trials: list[Ran] = []
    """Programs, scripts, requests and browsers that were run by hand, oldest first."""
    side_effects: list[Ran] = []
    """The gravest kind first."""
    open_steps: list[str] = []
    """Of the agent's own checklist."""
    unedited: list[str] = []
    """Files that the plan names for a change, and that no edit was seen in."""
    commits: list[CommitFact] = []
    commit_size: str = ""
    """Of the last commit, as git showed it, if that holds more files than were seen edited."""
    pushes: list[PushFact] = []
    pull_requests: list[PullRequestFact] = []
    deploys: list[DeployFact] = []
    elsewhere: list[Elsewhere] = []
    unfinished: list[Unfinished] = []
    errors: list[Unmended] = []
    """Those that were neither mended nor worked around, and that no other member tells."""
    signals: list[Signal] = []
    gaps: list[Gap] = []
    subagents: list[Subagent] = []

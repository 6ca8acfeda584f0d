"""A reviewed change, as it is sent."""

from typing import Literal, NotRequired, TypedDict

from turnledger.base.contract.replies import Cuttable
from turnledger.features.changes.repository import Basis
from turnledger.features.changes.testing import TestState
from turnledger.record.decisions import Status
from turnledger.record.totals import CostBound


class LineCounts(TypedDict):
    added: int
    attributed: int
    removed: int
    removedAttributed: int


class Risk(TypedDict):
    kind: str
    """A test state, a signal, or `rejected_decision`."""
    requestId: str
    event: NotRequired[int]
    file: NotRequired[str]
    line: NotRequired[int]
    """The first of its `lines`."""
    lines: NotRequired[int]
    detail: NotRequired[str]
    decisionId: NotRequired[str]


class ChangeGap(TypedDict):
    kind: str
    detail: str
    requestId: NotRequired[str]
    event: NotRequired[int]


class DecisionBrief(TypedDict):
    id: str
    title: str
    status: Status
    note: NotRequired[str]


class SubagentLines(TypedDict):
    requestId: str
    lines: int


class ChangeTurn(Cuttable):
    requestId: str
    sessionId: str
    lines: int
    """Added lines, with those of its subagents."""
    removed: int
    createdAt: str
    prompt: str
    earlierPrompt: NotRequired[str]
    """What was asked before, where the prompt is only a word or two such as "yes"."""
    model: NotRequired[str]
    costUsd: float | None
    commits: NotRequired[list[str]]
    """Those of the change's commits that it made, or that its own became."""
    subagents: NotRequired[list[SubagentLines]]
    decisions: NotRequired[list[DecisionBrief]]


class LineRange(TypedDict):
    """Lines that no recorded turn wrote have only `start` and `end`."""

    start: int
    end: int
    requestId: NotRequired[str]
    event: NotRequired[int]
    parentTurnId: NotRequired[str]
    """The listed turn whose subagent `requestId` is."""
    tests: NotRequired[TestState]


class ChangeFile(TypedDict):
    path: str
    added: int
    attributed: int
    removed: int
    kind: NotRequired[Literal["binary", "submodule"]]
    ranges: list[LineRange]
    removedRanges: NotRequired[list[LineRange]]
    """Numbered as in the old file."""


class ProjectMatch(TypedDict):
    scope: str
    matchedBy: Basis


class Review(Cuttable, CostBound):
    lines: LineCounts
    risks: list[Risk]
    gaps: list[ChangeGap]
    turns: list[ChangeTurn]
    costUsd: float | None
    projects: list[ProjectMatch]
    files: list[ChangeFile]
    page: NotRequired[str]
    omitted: NotRequired[dict[str, int]]

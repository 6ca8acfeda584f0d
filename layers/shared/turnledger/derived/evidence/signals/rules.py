"""Reasons for a reviewer to look closer. Each rule stays silent when in doubt."""

from collections.abc import Iterator

from turnledger.base.jsontext import Json
from turnledger.derived.evidence.calls import ToolUse
from turnledger.derived.evidence.editing.edits import Patch
from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shipping.commits import (
    COMMIT,
    MAY_COMMIT,
    was_made_after_all,
    was_rejected,
)
from turnledger.derived.evidence.signals.claims import (
    claim_that_tests_pass,
    claim_to_have_committed,
)
from turnledger.derived.evidence.signals.destruction import find_destructive
from turnledger.derived.evidence.signals.loops import find_loops
from turnledger.derived.evidence.signals.weakening import find_weakening
from turnledger.derived.evidence.testing.runners import MAY_RUN_TESTS
from turnledger.record.evidence import Edit, Evidence, Signal, SignalKind

_MAY_BE_A_CHECK = Pattern(r"(?i)test|spec|check|verify|\b(?:ci|python\S*|node|curl|make)\b|\.sh\b")
_MAX_DETAIL = 200

Finding = tuple[int, str]
"""An event, and the command, line or file there that the signal is about."""


def find_signals(
    events: list[Json],
    uses: list[ToolUse],
    runs: list[Run],
    patches: list[Patch],
    found: Evidence,
    *,
    edits: list[Edit],
    cwd: str | None,
    answer: str,
) -> list[Signal]:
    """`edits` are those to source."""
    # A subagent, or a command that is not known, may have run the tests or made the commit.
    unseen = max((u.event for u in uses if u.act.kind == "spawn" or u.act.repeats), default=-1)
    doubts = [*_test_doubt(found, runs, edits, answer), *_commit_doubt(found, runs, edits, answer)]
    findings: dict[SignalKind, list[Finding]] = {
        "tests-failing": [
            (test.event, test.command)
            for test in found.tests[-1:]
            if test.result == "failed" and test.event >= unseen
        ],
        "edited-after-tests": list(_edited_after_tests(found, runs, edits, unseen)),
        "tests-weakened": list(find_weakening(patches, found.tests, runs, cwd)),
        "loop": [
            (use.event, use.act.command or use.tool) for use in find_loops(events, uses, found)
        ],
        "destructive-command": list(find_destructive(runs, cwd)),
        "unsupported-claim": [doubt for doubt in doubts if doubt[0] > unseen],
    }
    signals = [
        Signal(kind, event, one_line(detail, _MAX_DETAIL))
        for kind, each in findings.items()
        for event, detail in dict(each).items()
    ]
    return sorted(signals, key=lambda signal: signal.event)


def _edited_after_tests(
    found: Evidence, runs: list[Run], edits: list[Edit], unseen: int
) -> Iterator[Finding]:
    if found.tests and edits and edits[-1].event > found.tests[-1].event:
        checks = (run.event for run in reversed(runs) if run.matching(MAY_RUN_TESTS))
        checked = max(found.tests[-1].event, unseen, next(checks, -1))
        yield from [(edit.event, edit.file) for edit in edits if edit.event > checked][:1]


def _test_doubt(
    found: Evidence, runs: list[Run], edits: list[Edit], answer: str
) -> Iterator[Finding]:
    """The event that tells against a claim that tests pass."""
    last_edit = edits[-1].event if edits else -1
    if found.tests:
        last = found.tests[-1]
        # A last run that fails after a pass on the same code is often failing on purpose.
        passed = any(test.result == "passed" and test.event > last_edit for test in found.tests)
        same = any(test.result == "passed" and test.command == last.command for test in found.tests)
        doubt = last.event if last.result == "failed" and (same or not passed) else None
    else:
        # With no edit, the claim may rest on an earlier turn.
        unchecked = edits and not any(_MAY_BE_A_CHECK.occurs_in(run.command) for run in runs)
        doubt = last_edit if unchecked else None
    if doubt is not None and (claim := claim_that_tests_pass(answer)):
        yield doubt, claim


def _commit_doubt(
    found: Evidence, runs: list[Run], edits: list[Edit], answer: str
) -> Iterator[Finding]:
    """The event that tells against a claim to have committed."""
    if found.commits or "ommit" not in answer:
        return
    attempts = [index for index, run in enumerate(runs) if run.matching(MAY_COMMIT)]
    # An answer about a document may be retelling what the document says of commits.
    claim = claim_to_have_committed(answer, of_itself=not attempts and not edits)
    if claim and attempts:
        last, later = runs[attempts[-1]], runs[attempts[-1] + 1 :]
        if last.matching(COMMIT) and was_rejected(last) and not was_made_after_all(last, later):
            yield last.event, claim
    elif claim and found.edits:
        yield found.edits[-1].event, claim

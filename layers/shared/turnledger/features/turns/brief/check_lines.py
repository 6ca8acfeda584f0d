"""The brief's lines on tests, CI, builds and runs by hand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from turnledger.base.abridging import ending, opening
from turnledger.features.turns.brief.line_parts import (
    TERSE,
    Detail,
    Line,
    Tone,
    outside_marks,
    proof_of,
    ran_text,
    some,
)
from turnledger.record.facts import SuiteFact

if TYPE_CHECKING:
    from turnledger.features.turns.brief.shapes import Brief

_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad"}
_REPLAYED = "replayed from a cache"


def test_lines(brief: Brief, detail: Detail) -> Iterator[Line]:
    yield _last_run(brief, brief.tests, detail) if brief.tests else Line("Tests", "no run seen")
    failed_last = sorted(brief.other_suites, key=lambda suite: suite.last == "failed")
    for suite in failed_last[-max(detail.entries - 1, 1) :]:
        is_told = brief.tests and brief.tests.last_whole == suite.last and not suite.partial
        if suite.last == "failed" or (detail.quote > TERSE and not is_told):
            text = f"earlier {suite.last}: {opening(suite.command, detail.quote)} {proof_of(suite)}"
            yield Line("Tests", text, _TONES[suite.last])
    if names := ", ".join(brief.tests_not_run):
        yield Line("Tests", f"edited, but in no run: {opening(names, detail.quote)}", "warn")
    if ci := brief.ci:
        yield _ci(brief, ci, detail)


def _last_run(brief: Brief, tests: SuiteFact, detail: Detail) -> Line:
    verdict = "result unknown" if tests.last == "unknown" else tests.last
    notes = [
        brief.tests_replayed and _REPLAYED,
        brief.tests_left_out,
        outside_marks(brief, detail)("test", tests).strip(" ()"),
        tests.partial and "part of the suite",
        tests.folder and f"in {ending(tests.folder, detail.quote)}",
        tests.last_whole and f"an earlier whole run {tests.last_whole}",
        tests.runs > 1
        and tests.failed
        and detail.quote > TERSE
        and f"{tests.failed} of {tests.runs} runs failed",
    ]
    noted = ", ".join(note for note in notes if note)
    failing = _failing(tests, detail)
    if reason := tests.reason or brief.tests_error * (detail.quote > TERSE):
        failing += f"; {opening(reason, detail.quote * 2)}"
    command = opening(tests.command, detail.quote)
    text = f"last run {verdict}{noted and f' ({noted})'}: {command}{failing} {proof_of(tests)}"
    return Line("Tests", text, _TONES.get(tests.last, "warn"))


def _ci(brief: Brief, ci: SuiteFact, detail: Detail) -> Line:
    text: str = ci.last
    if any(push.order > ci.order and not push.up_to_date for push in brief.pushes):
        text += " before the last push"
    elif any(file.request_id == ci.request_id and file.event > ci.event for file in brief.edited):
        text += " before the last edit"
    text += f": {opening(ci.command, detail.quote)}" * (detail.quote > TERSE)
    return Line("CI", f"{text}{_failing(ci, detail)} {proof_of(ci)}", _TONES[ci.last])


def _failing(suite: SuiteFact, detail: Detail) -> str:
    names = opening(", ".join(suite.failing), detail.quote)
    return f"; failing{' (not all named)' * suite.more_failing}: {names}" * bool(names)


def check_lines(brief: Brief, detail: Detail) -> Iterator[Line]:
    """Where room is short, a failure is the last to give way."""
    suite = brief.tests.command if brief.tests else ""
    checks = sorted(
        (each for each in brief.checks if each.command != suite),
        key=lambda check: check.result == "failed",
    )
    outside = outside_marks(brief, detail)
    for check in checks[-detail.entries - (not brief.tests) :]:
        verdict: str = "result unknown" if check.result == "unknown" else check.result
        verdict += f" in {ending(check.folder, detail.quote)}" * bool(check.folder)
        verdict += outside("check", check)
        verdict += f" ({_REPLAYED})" * check.replayed
        verdict += ", then source was edited" * check.edited_since
        text = f"{verdict}: {ran_text(check, detail)}"
        yield Line("Build or lint", text, _TONES.get(check.result, "warn"))
    trials = [
        "FAILED " * (trial.result == "failed")
        + "before the last edit: " * trial.edited_since
        + ran_text(trial, detail)
        for trial in brief.trials
    ]
    yield from some("Also ran", trials, max(detail.entries - 1, 1), last=True)

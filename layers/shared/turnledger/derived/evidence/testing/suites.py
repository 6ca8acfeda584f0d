"""The test runs of a turn, and how each ended."""

from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import PASSIVE, Step
from turnledger.derived.evidence.shell.terminal import after_last_gap
from turnledger.derived.evidence.testing import verdicts
from turnledger.derived.evidence.testing.failing_tests import (
    failing_tests,
    is_partial,
    reason_for_failure,
)
from turnledger.derived.evidence.testing.filters import may_hide_failure
from turnledger.derived.evidence.testing.runners import (
    MAY_RUN_TESTS,
    RUNS_HOOKS,
    RUNS_NOTHING,
    RUNS_TESTS,
    SHOWS_OLD_RUNS,
)
from turnledger.record.evidence import SuiteRun, Verdict

_NO_WORK = PASSIVE | {
    "head",
    "tail",
    "grep",
    "rg",
    "tee",
    "sed",
    "awk",
    "cat",
    "sort",
    "true",
    "git",
}


def find_suite_runs(runs: list[Run]) -> list[SuiteRun]:
    """One entry for each call that ran tests. It failed if any runner in it did."""
    found = []
    for run in runs:
        verdict: Verdict | None = None
        if steps := _for_real(run.matching(RUNS_TESTS)):
            verdict = _runner_verdict(run, steps[-1])
        elif steps := _for_real(run.matching(MAY_RUN_TESTS)):
            verdict = _task_verdict(run, steps[-1])
        elif (steps := run.matching(RUNS_HOOKS)) and not run.matching(SHOWS_OLD_RUNS):
            verdict = _printed_verdict(run)
        elif run.use.act.repeats and (printed := _printed_verdict(run)):
            found.append(_suite_run(run, run.use.act.subject, printed, partial=False))
        if verdict:
            if verdict == "passed" and any(
                not run.succeeded(step) and may_hide_failure(run, step) for step in steps[-5:]
            ):
                verdict = "unknown"
            whole = [step for step in steps if step.program == "git" or not is_partial(step)]
            command = " ".join((whole or steps)[-1].words)
            found.append(suite := _suite_run(run, command, verdict, partial=not whole))
            folders = {step.position: folder for step, folder in run.with_folders()}
            places = {folders[step.position] for step in whole or steps}
            suite.folder = places.pop() if len(places) == 1 else ""
    return found


def _suite_run(run: Run, command: str, verdict: Verdict, *, partial: bool) -> SuiteRun:
    failing, more = failing_tests(run.output) if verdict == "failed" else ([], False)
    proof = run.proof(verdicts.FAILED if verdict == "failed" else verdicts.PASSED)
    reason = reason_for_failure(run.output) if verdict == "failed" and not failing else ""
    return SuiteRun(
        run.event, one_line(command), verdict, partial, failing, proof, reason, more_failing=more
    )


def _for_real(steps: list[Step]) -> list[Step]:
    return [step for step in steps if not RUNS_NOTHING.occurs_in(step.line)]


def _printed_verdict(run: Run) -> Verdict | None:
    if verdicts.FAILED.occurs_in(run.output):
        return "failed"
    if not verdicts.PASSED.occurs_in(run.output):
        return None
    lost_its_end = not run.ok and not verdicts.PASSED.occurs_in(after_last_gap(run.output))
    return "unknown" if run.was_cut_short or lost_its_end else "passed"


def _runner_verdict(run: Run, step: Step) -> Verdict:
    printed = _printed_verdict(run)
    if printed == "failed":
        return printed
    if run.succeeded(step):
        shows_tests = not printed and verdicts.SOME_PASSED.occurs_in(run.output)
        return printed or ("passed" if shows_tests and not _none_ran(run) else _task_result(run))
    if _broke_down(run, step, has_summary=printed is not None):
        return "failed"
    return printed or _task_result(run)


def _broke_down(run: Run, step: Step, *, has_summary: bool) -> bool:
    """The runner failed, though it listed no failed test."""
    if has_summary and run.ok is False and step.last:
        return not run.was_cut_short
    if run.failed(step) and not _none_ran(run):
        return True
    suspects = run.steps if has_summary or step.gated else run.steps[step.position :]
    if any(_does_other_work(suspect) for suspect in suspects if suspect is not step):
        return False
    return verdicts.TASK_FAILED.occurs_in(run.output) or (
        not has_summary and verdicts.BROKE_DOWN.occurs_in(run.output)
    )


def _does_other_work(step: Step) -> bool:
    return step.program not in _NO_WORK and not RUNS_TESTS.occurs_in(step.line)


def _none_ran(run: Run) -> bool:
    return verdicts.NONE_RAN.occurs_in(run.output)


def _task_result(run: Run) -> Verdict:
    passed = run.ok and verdicts.TASK_PASSED.occurs_in(run.output) and not _none_ran(run)
    return "passed" if passed else "unknown"


def _task_verdict(run: Run, step: Step) -> Verdict | None:
    """A task such as `verify` also lints and builds, so its failure says nothing of the tests."""
    if printed := _printed_verdict(run):
        return printed
    if not verdicts.NAMES_TESTS.occurs_in(run.output):
        return None
    never_started = run.exit_code in (126, 127)
    return _runner_verdict(run, step) if run.succeeded(step) or never_started else "unknown"

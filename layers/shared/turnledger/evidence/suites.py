"""The test runs of a turn, and how each ended."""

from turnledger.evidence import verdicts
from turnledger.evidence.events import one_line
from turnledger.evidence.model import SuiteRun, Verdict
from turnledger.evidence.runners import MAY_RUN_TESTS, RUNS_HOOKS, RUNS_NOTHING, RUNS_TESTS
from turnledger.evidence.runs import Run
from turnledger.evidence.shell import Step


def find_suite_runs(runs: list[Run]) -> list[SuiteRun]:
    """One entry for each call that ran tests. It failed if any runner in it did."""
    found = []
    for run in runs:
        verdict: Verdict | None = None
        if steps := _for_real(run.matching(RUNS_TESTS)):
            verdict = _runner_verdict(run, steps[-1])
        elif steps := _for_real(run.matching(MAY_RUN_TESTS)):
            verdict = _task_verdict(run, steps[-1])
        elif steps := run.matching(RUNS_HOOKS):
            verdict = _printed_verdict(run)
        if verdict:
            found.append(SuiteRun(run.event, one_line(" ".join(steps[-1].words)), verdict))
    return found


def _for_real(steps: list[Step]) -> list[Step]:
    return [step for step in steps if not RUNS_NOTHING.occurs_in(step.line)]


def _printed_verdict(run: Run) -> Verdict | None:
    if verdicts.FAILED.occurs_in(run.output):
        return "failed"
    if verdicts.PASSED.occurs_in(run.output):
        return "unknown" if run.was_cut_short else "passed"
    return None


def _runner_verdict(run: Run, step: Step) -> Verdict:
    printed = _printed_verdict(run)
    if printed == "failed":
        return printed
    if run.succeeded(step):
        shows_tests = verdicts.SOME_PASSED.occurs_in(run.output)
        return printed or ("passed" if shows_tests and not _none_ran(run) else _task_result(run))
    if verdicts.COULD_NOT_RUN.occurs_in(run.output) and not (
        printed and _has_other_work(run, step)
    ):
        return "failed"
    if run.ok is False and step.last and printed == "passed":
        # One package's summary can pass while the runner as a whole does not.
        return "failed"
    if run.failed(step) and not _none_ran(run):
        return "failed"
    return printed or _task_result(run)


def _has_other_work(run: Run, step: Step) -> bool:
    """Another step could be the one that broke down."""
    passive = {"cd", "export", "echo", "head", "tail", "grep", "tee", "source"}
    return any(
        other is not step and other.program not in passive and not RUNS_TESTS.occurs_in(other.line)
        for other in run.steps
    )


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
    return _runner_verdict(run, step) if run.succeeded(step) else "unknown"

"""What the agent last read of its checks on GitHub."""

import re

from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.patterns import Commands, Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.testing.failing_tests import failing_tests
from turnledger.record.evidence import Push, SuiteRun, Verdict

READS_CI = Commands("gh run watch|view", "gh pr checks")
_RUNS_LOOKED_AT, _MOST_CHECKS, _END_CHARS = 10, 10, 50_000
_CHECK = Pattern(r"^([^\t\n]+)\t(pass|fail|pending)\t")
_RUN = Pattern(r"^([✓X*]) .* · \d+$|completed with '(\w+)'$")
_FAILED = Pattern(r"^ *X \S|##\[error\]")
_LOG_PREFIX = re.compile(r"^[^\t\n]*\t[^\t\n]*\t\S*Z ", re.MULTILINE)
_VERDICTS: dict[str, Verdict] = {
    "✓": "passed",
    "success": "passed",
    "X": "failed",
    "failure": "failed",
}
_SHOW_EVERY_CHECK = {"gh", "tee", "cat", "echo"}


def last_ci_run(runs: list[Run], pushes: list[Push]) -> SuiteRun | None:
    """The last verdict. Of several readings of a failure, the last that names what failed."""
    pushed = pushes[-1].event if pushes else -1
    reading = [run for run in runs if "gh " in run.command and run.matching(READS_CI)]
    last = None
    for run in reading[-_RUNS_LOOKED_AT:]:
        found = _read(run)
        # Agents also open old runs that passed, to compare them with the one that failed.
        is_old = " run view" in found.command and not 0 <= pushed <= run.event
        if found.result == "unknown" or (found.result == "passed" and is_old):
            continue
        is_same_failure = last and last.failing and not last.event < pushed <= run.event
        if found.result == "passed" or found.failing or not is_same_failure:
            last = found
    return last


def _read(run: Run) -> SuiteRun:
    step, output = run.matching(READS_CI)[-1], run.output[-_END_CHARS:]
    result: Verdict = "unknown"
    failing: list[str] = []
    more = False
    if checks := {row[0]: row[1] for row in _CHECK.captures(output)}:
        failing = [one_line(name) for name in checks if checks[name] == "fail"]
        failing, more = failing[:_MOST_CHECKS], len(failing) > _MOST_CHECKS
        is_whole = all(each.program in _SHOW_EVERY_CHECK for each in run.steps[step.position :])
        if failing or (is_whole and "pending" not in checks.values()):
            result = "failed" if failing else "passed"
    elif states := list(_RUN.captures(output)):
        result = _VERDICTS.get("".join(states[-1]), "unknown")
    else:
        failing, more = failing_tests(_LOG_PREFIX.sub("", output))
        more |= bool(failing) and len(run.output) > _END_CHARS
        result = "failed" if failing or _FAILED.occurs_in(output) else "unknown"
    return SuiteRun(
        run.event, one_line(" ".join(step.words)), result, failing=failing, more_failing=more
    )

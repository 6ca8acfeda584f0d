"""The last build, lint or type check of a turn, which is all that tries a change with no tests."""

from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.patterns import Commands, Pattern, mention_of
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import Step
from turnledger.derived.evidence.testing import verdicts
from turnledger.derived.evidence.testing.runners import RUN_TASK, RUNS_NOTHING, TASK_RUNNERS
from turnledger.record.evidence import CheckRun, Verdict

CHECKS = Commands(
    rf"{TASK_RUNNERS} {RUN_TASK} (?:build|lint|type-?check|compile|verify|check)(?:[:-]\S+)?",
    "pnpm|yarn|bun exec|x? tsc|eslint|biome",
    "tsc|eslint|biome|mypy|pyright|flake8|pylint|golangci-lint|shellcheck|rubocop",
    "ruff check",
    "go build|vet",
    "cargo build|check|clippy",
    "mix|mvn|mvnw compile",
    "dotnet|swift|vite|next|gradle|gradlew build",
)
_MAY_CHECK = mention_of(CHECKS)
_FOUND_FAULTS = Pattern(
    r"\berror(?: TS\d+|\[E\d+\]):|\b[1-9]\d* (?:errors?\b|issues:$)|(?i:\bbuild failed\b)"
)
# From golangci-lint, Ruff, mypy, Pyright and RuboCop.
_FOUND_NONE = Pattern(
    verdicts.LINE_START + r"(?:0 issues\.|All checks passed!|Success: no issues found|0 errors, "
    r"|\d+ files? inspected, no offenses detected)"
)
# The last words of Vite, `pnpm -r`, webpack, tsup and Cargo. Earlier, they may be of one package.
_ENDS_BUILT = Pattern(
    r"(?:✓ built in \S+(?: \d+s)?|^\S+ (?:build|lint|type-?check)\S*: Done"
    r"|compiled successfully in \d+ ms|Build success in \d+ms|Finished .* target\(s\) in .*)\s*\z"
)
_SAYS_NOTHING = Pattern(r"\A(?:\s|^[>$] .*|\(Bash completed with no output\))*\z")
# The counts of tasks that a cache replayed and of all tasks, from Turborepo and Nx.
_CACHED_TASKS = Pattern(
    r"^ *Cached: +(\d+) cached, (\d+) total|cache .* for (\d+) out of (\d+) tasks"
)
# Gradle names only the kinds of task that there were, and the executed ones first.
_NONE_EXECUTED = Pattern(r"^\d+ actionable tasks?: \d+ (?:up-to-date|from cache)")
_KEEP_THE_END = {"tail", "tee", "cat"}
_RUNS_LOOKED_AT = 5


def last_check(runs: list[Run]) -> CheckRun | None:
    likely = [run for run in runs if _MAY_CHECK.occurs_in(run.command)][-_RUNS_LOOKED_AT:]
    return next(filter(None, (check_in(run.parsed()) for run in reversed(likely))), None)


def check_in(run: Run) -> CheckRun | None:
    steps = [step for step in run.matching(CHECKS) if not RUNS_NOTHING.occurs_in(step.line)]
    if not steps:
        return None
    result: Verdict = "unknown"
    if all(map(run.succeeded, steps)):
        result = "passed"
    elif any(map(run.failed, steps)) or _FOUND_FAULTS.occurs_in(run.output):
        result = "failed"
    elif not run.was_cut_short and _says_passed(run, steps):
        result = "failed" if verdicts.TASK_FAILED.occurs_in(run.output) else "passed"
    return CheckRun(run.event, one_line(", ".join(" ".join(s.words) for s in steps)), result)


def is_replayed(run: Run) -> bool:
    """A task runner ran nothing, and repeated an earlier result from its cache.

    The edited files may be none of the task's inputs, so this need not speak for them.
    """
    counts = ([*filter(None, groups)] for groups in _CACHED_TASKS.captures(run.output))
    is_whole = any(cached == total != "0" for cached, total in counts)
    return is_whole or _NONE_EXECUTED.occurs_in(run.output)


def _is_silent(run: Run, check: Step) -> bool:
    """A compiler or a linter that finds a fault says so, unless a filter hides it."""
    later = {step.program for step in run.steps[check.position + 1 :]}
    is_shown = later <= {*_KEEP_THE_END, "head"} and not (check.writes or check.gated)
    return is_shown and "/dev/null" not in run.command and _SAYS_NOTHING.occurs_in(run.output)


def _says_passed(run: Run, checks: list[Step]) -> bool:
    """One linter's clean report says nothing of another check in the same call."""
    shows_end = all(step.program in _KEEP_THE_END for step in run.steps[checks[-1].position + 1 :])
    says_so = _FOUND_NONE.occurs_in(run.output) or (shows_end and _ENDS_BUILT.occurs_in(run.output))
    says_so = says_so or _is_silent(run, checks[-1])
    is_clean = len(checks) == 1 and run.ok is True and says_so
    return is_clean or verdicts.TASK_PASSED.occurs_in(run.output)

"""Which failures the turn went on to put right."""

from turnledger.base.jsontext import Json
from turnledger.derived.evidence.calls import ToolUse
from turnledger.derived.evidence.patterns import Commands
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import PASSIVE, Step, operands, parse
from turnledger.derived.evidence.testing.reruns import is_passing_rerun
from turnledger.record.evidence import Evidence

_LOOKS_ONLY = {"ls", "cat", "grep", "rg", "find", "head", "tail", "wc", "which", "sed", "nl", ":"}
_NAMES_SUBJECT = {"run", "pr", "issue", "compose"}
_LISTS = Commands("cd|ls|find|tree")
_ACTS_ON_FOUND = Commands(r"find ... -delete|-exec\S*|-ok\S*")
_ADDS_PACKAGE = Commands("npm|pnpm|yarn|bun|uv|poetry add")
_MANIFESTS = ("package.json", "pyproject.toml")
_MAX_LISTING = 500
_MAX_FAILURES, _MAX_LATER_RUNS = 200, 200


def mark_mended(events: list[Json], uses: list[ToolUse], runs: list[Run], found: Evidence) -> None:
    """A failure is mended when a later call does the same thing and succeeds."""
    failed = {use.result_at: use for use in uses if use.failed}
    last_success = {aim: use.event for use in uses if use.failed is False for aim in _aims(use)}
    positions = {run.use.result_at: index for index, run in enumerate(runs)}
    positions |= {run.ended_at: index for index, run in enumerate(runs) if run.in_background}
    last_run_ok = max((run.event for run in runs if run.use.failed is False), default=-1)
    for failure in found.failures[-_MAX_FAILURES:]:
        use = failed.get(failure.event)
        if use is None:
            later = events[failure.event + 1 : failure.event + 20]
            failure.mended = any(event.get("type") in ("text", "tool_use") for event in later)
        elif failure.message.startswith("CONFLICT ("):
            failure.mended = _conflict_is_over(failure.event, runs, found)
        elif use.act.kind != "poll" and all(
            last_success.get(aim, -1) > use.event for aim in _aims(use)
        ):
            failure.mended = not _tests_still_fail(use.event, found)
        elif (position := positions.get(failure.event)) is not None:
            later_runs = runs[position + 1 : position + 1 + _MAX_LATER_RUNS]
            failure.mended = _is_redone(runs[position], later_runs, found)
        elif use.output.refused and _only_lists(use.act.command):
            failure.mended = last_run_ok > failure.event


def _only_lists(command: str) -> bool:
    """There are other ways to list files. A refusal to read or change one stays worth knowing."""
    steps = parse(command) if len(command) <= _MAX_LISTING else []
    return bool(steps) and all(
        _LISTS.occurs_in(step.line) and not _ACTS_ON_FOUND.occurs_in(step.line) for step in steps
    )


def _conflict_is_over(event: int, runs: list[Run], found: Evidence) -> bool:
    """Git makes no commit, and goes on with no rebase, until every conflict is resolved."""
    return any(commit.event > event for commit in found.commits) or any(
        run.event > event and run.use.failed is False and "--continue" in run.command
        for run in runs
    )


def _aims(use: ToolUse) -> list[tuple[str, str]]:
    if use.act.changes:
        return [("edit", change.path) for change in use.act.changes]
    return [(use.tool, use.act.command)]


def _tests_still_fail(event: int, found: Evidence) -> bool:
    tests = [test for test in found.tests if test.event >= event]
    if not tests or tests[0].event != event or tests[0].result == "passed":
        return False
    return not any(is_passing_rerun(later, tests[0]) for later in tests[1:])


def _is_redone(run: Run, later: list[Run], found: Evidence) -> bool:
    if any(test.event == run.event and test.result == "failed" for test in found.tests):
        return not _tests_still_fail(run.event, found)
    steps = [step for step in run.parsed().steps if step.program not in PASSIVE]
    # The steps before a `;` or a pipe had no say in the exit status.
    working = [step for step in steps if step.sure and step.program not in _LOOKS_ONLY]
    if not working:
        return bool(steps) and any(other.use.failed is False for other in later)
    return all(
        any(_succeeds_in(other, task_of(step)) for other in later)
        or _is_added_by_hand(step, run.event, later, found)
        for step in working[-5:]
    )


def _is_added_by_hand(step: Step, event: int, later: list[Run], found: Evidence) -> bool:
    """After a failure to add a package, the manifest was edited and then installed from."""
    if not _ADDS_PACKAGE.occurs_in(step.line):
        return False
    edits = [e.event for e in found.edits if e.event > event and e.file.endswith(_MANIFESTS)]
    return bool(edits) and any(
        run.event > min(edits) and _succeeds_in(run, [step.program, verb])
        for run in later
        for verb in ("install", "sync")
    )


def _succeeds_in(run: Run, task: list[str]) -> bool:
    if run.use.failed is not False or not all(word in run.command for word in task):
        return False
    run = run.parsed()
    return run.ok is True and any(task_of(step) == task for step in run.steps)


def task_of(step: Step) -> list[str]:
    """The words that say what a step does, such as `npm run build`, without its arguments."""
    words = operands(step.words[1:], "-C -c --filter")[:2]
    if len(words) == 2 and words[0] not in _NAMES_SUBJECT:
        words.pop()
    names = [word for word in words if word.replace("-", "").replace(":", "").isalnum()]
    return [step.program, *(word for word in names if word != "run")]

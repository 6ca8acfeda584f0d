"""Which files a commit left behind, from the `git add` before it and the `git status` after it."""

import posixpath
from collections.abc import Iterator

from turnledger.derived.evidence.events import is_absolute, relative_path
from turnledger.derived.evidence.patterns import Commands, Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import Step, operands
from turnledger.derived.evidence.shipping.commits import COMMIT
from turnledger.record.evidence import Commit

_MOST_COMMITS, _MOST_RUNS_AROUND, _MOST_PATHS, _PATH_CHARS = 5, 8, 20, 200
_MAY_STAGE = Pattern(r"\bgit .*\b(?:add|rm|mv)\b")
STAGES = Commands("git add|rm|mv")
STATUS = Commands("git status")
_TAKES_ALL = Pattern(r" (?:--all|--amend|-[qnsv]*a[a-z]*)(?: |$)")
UNNAMED = Pattern(r"[*?$`{:]|^[./]*$")
COUNT = Pattern(r"^ ?(\d{1,9}) files? changed")
_WHOLE_STATUS = Pattern(r"^(?:nothing (?:added )?to commit|no changes added to commit)")
CHANGED = Pattern(r"^(?:\t(?:[a-z ]+: +)?|(?:[ MAD][MD]|[MA] |\?\?) )(\S+)$")


def note_contents(commits: list[Commit], runs: list[Run], cwd: str | None) -> None:
    """Where nothing shows otherwise, a commit is taken to hold every edit before it."""
    places = {run.event: at for at, run in enumerate(runs)} if commits else {}
    made = [(places[each.event], each) for each in commits if each.event in places]
    bounds = [-1, *(at for at, _ in made), len(runs)]
    for number, (at, commit) in list(enumerate(made))[-_MOST_COMMITS:]:
        run = runs[at]
        if len(steps := run.matching(COMMIT)) != 1:
            continue
        after = runs[at + 1 : bounds[number + 2]][:_MOST_RUNS_AROUND]
        status = next(_statuses(run, steps[0], after), "")
        left = [name for (name,) in CHANGED.captures(status)]
        commit.left_out = [name[:_PATH_CHARS] for name in left[:_MOST_PATHS]]
        if not _WHOLE_STATUS.occurs_in(status) or left[_MOST_PATHS:]:
            commit.only = _staged(runs[bounds[number] + 1 : at], run, steps[0], cwd)


def added_by(step: Step) -> list[str]:
    """The paths that a step of `STAGES` names."""
    verb = next(at for at, word in enumerate(step.words) if word.strip() in ("add", "rm", "mv"))
    return operands(step.words[verb + 1 :]) or ["."]


def _statuses(run: Run, commit: Step, later: list[Run]) -> Iterator[str]:
    if (own := run.matching(STATUS)) and own[0].position > commit.position:
        yield run.output
    for other in (each.parsed() for each in later if " status" in each.command):
        if other.matching(STATUS) and other.folder == run.folder:
            yield other.output


def _staged(earlier: list[Run], run: Run, commit: Step, cwd: str | None) -> list[str]:
    """The files and folders that were added by name, or none if the commit may hold others."""
    adding = [each.parsed() for each in earlier if _MAY_STAGE.occurs_in(each.command)]
    if _TAKES_ALL.occurs_in(commit.line) or not all(each.steps for each in adding):
        return []
    names: list[str] = []
    for step in (step for each in (*adding, run) for step in each.matching(STAGES)):
        names += [relative_path(name, cwd) for name in added_by(step)]
    is_named = not any(
        UNNAMED.occurs_in(name) or is_absolute(name) or len(name) > _PATH_CHARS for name in names
    )
    if not is_named or len(names) > _MOST_PATHS:
        return []
    names = list(dict.fromkeys(posixpath.normpath(name).replace("../", "") for name in names))
    are_files = all(posixpath.splitext(name)[1] for name in names)
    was_more_staged = are_files and int(COUNT.first(run.output) or 0) > len(names)
    return [] if was_more_staged else names

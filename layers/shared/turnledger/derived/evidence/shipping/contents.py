"""The files that a commit is shown to hold or leave out: by the working tree, or by the calls."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from turnledger.derived.evidence.paths import is_source
from turnledger.derived.evidence.patterns import Pattern, mention_of
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import Step
from turnledger.derived.evidence.shipping.commits import COMMIT
from turnledger.derived.evidence.shipping.staging import CHANGED, LISTS, STATUS, Index, names_in
from turnledger.record.evidence import Commit
from turnledger.record.tree import Tree

_MOST_COMMITS, _MOST_RUNS_AFTER, _MOST_PATHS, _PATH_CHARS = 5, 8, 20, 200
_MAY_LIST = mention_of(LISTS)
_TAKES_TRACKED = Pattern(r" (?:--all|-[qnsv]*a[a-z]*)(?: |$)")
_COUNT = Pattern(r"^ ?(\d{1,9}) files? changed")
_ANNOUNCED = Pattern(r"^ (?:create|delete) mode \d+ (.+)$")
_UNPLACED = Pattern(r"^(?:~|\.\./)|[$`]")
_WHOLE_STATUS = Pattern(r"^(?:nothing (?:added )?to commit|no changes added to commit)")


class Contents(NamedTuple):
    files: Sequence[str] = ()
    is_whole: bool = False
    """It holds no other source."""


def seen_in_tree(commits: list[Commit], tree: Tree, shown: Callable[[str], str]) -> Contents | None:
    """Of the commits that one call made. `shown` names a file as the edits do."""
    shas = tuple(commit.sha for commit in commits if commit.sha)
    lists = [made.files for made in tree.commits if made.sha.startswith(shas)]
    if len(lists) < len(commits) or None in lists:
        return None
    files = (file for listed in lists for file in listed or ())
    return Contents([shown(f"{tree.root}/{file}") for file in files], is_whole=True)


def shown_by_calls(runs: list[Run], shown: Callable[[str], str]) -> Contents:
    """The last of the runs made the commit, and none of the others made one."""
    *earlier, last = runs
    steps, index = last.matching(COMMIT), Index(runs, shown)
    count = int(_COUNT.first(last.output) or 0) if len(steps) == 1 else 0
    takes_tracked = any(_TAKES_TRACKED.occurs_in(step.line) for step in steps)
    if count and count == len(index.named) and not (index.is_open or takes_tracked):
        return Contents(sorted(index.named), is_whole=True)
    for run in (run for run in earlier if _MAY_LIST.occurs_in(run.command)):
        index.read_lists(run.parsed())
    # A list that follows the commit is of what that left out.
    if not last.matching(LISTS, after=next(iter(steps), None)):
        index.read_lists(last)
    files = index.shown(takes_tracked=takes_tracked) | set(names_in(_ANNOUNCED, last.output))
    are_all_named = bool(steps) and not (index.is_open or takes_tracked)
    # Adding a file that has no changes adds nothing, and git then counts fewer than were named.
    if 0 < count < len(files | index.named):
        has_no_source = are_all_named and not any(is_source(file, None) for file in index.named)
        return Contents(sorted(files), is_whole=has_no_source or count == len(files))
    files |= index.named
    return Contents(sorted(files), count == len(files) if count else are_all_named and bool(files))


def note_contents(commits: list[Commit], runs: list[Run], shown: Callable[[str], str]) -> None:
    """Where nothing shows otherwise, a commit is taken to hold every edit before it."""
    places = {run.event: at for at, run in enumerate(runs)} if commits else {}
    made = [(places[each.event], each) for each in commits if each.event in places]
    bounds = [-1, *(at for at, _ in made), len(runs)]
    for number, (at, commit) in list(enumerate(made))[-_MOST_COMMITS:]:
        run = runs[at]
        if len(steps := run.matching(COMMIT)) != 1:
            continue
        after = runs[at + 1 : bounds[number + 2]][:_MOST_RUNS_AFTER]
        status = next(_statuses(run, steps[0], after), "")
        left = [name for (name,) in CHANGED.captures(status)]
        commit.left_out = [name[:_PATH_CHARS] for name in left[:_MOST_PATHS]]
        if not _WHOLE_STATUS.occurs_in(status) or left[_MOST_PATHS:]:
            commit.only = _added(Index(runs[bounds[number] + 1 : at + 1], shown), run, steps[0])


def _statuses(run: Run, commit: Step, later: list[Run]) -> Iterator[str]:
    if (own := run.matching(STATUS)) and own[0].position > commit.position:
        yield run.output
    for other in (each.parsed() for each in later if " status" in each.command):
        if other.matching(STATUS) and other.folder == run.folder:
            yield other.output


def _added(index: Index, run: Run, commit: Step) -> list[str]:
    """The files and folders that were added by name, or none if the commit may hold others."""
    names = sorted(index.named | index.folders)
    may_hold_others = (
        index.is_unbounded
        or "--amend" in commit.words
        or _TAKES_TRACKED.occurs_in(commit.line)
        or (not index.folders and int(_COUNT.first(run.output) or 0) > len(names))
    )
    is_unfit = len(names) > _MOST_PATHS or any(
        len(name) > _PATH_CHARS or _UNPLACED.occurs_in(name) for name in names
    )
    return [] if may_hold_others or is_unfit else names

"""The files that a commit is shown to hold: by the working tree, or by the calls that led to it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from turnledger.derived.evidence.paths import has_suffix, is_source, joined
from turnledger.derived.evidence.patterns import Commands, Pattern, mention_of
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import Step, operands
from turnledger.derived.evidence.shipping.commits import COMMIT
from turnledger.derived.evidence.shipping.git import SHOWS_LOG
from turnledger.derived.evidence.shipping.staging import (
    CHANGED,
    COUNT,
    STAGES,
    STATUS,
    UNNAMED,
    added_by,
)
from turnledger.record.evidence import Commit
from turnledger.record.tree import Tree

_MOST_FILES = 50
_DIFF = Commands("git diff")
_LISTS = Commands("git status|diff")
_MAY_ADD, _MAY_LIST = mention_of(STAGES), mention_of(_LISTS)
_TAKES_TRACKED = Pattern(r" (?:--all|-[qnsv]*a[a-z]*)(?: |$)")
_OF_INDEX = {"--cached", "--staged"}
_LISTS_FILES = Pattern(r"^git (?:\S+ )*show(?: |$)| (?:-p|--patch|--stat|--name-\w+)(?:[ =]|$)")
_STAGED_SECTION = Pattern(r"^Changes to be committed:\n(?: .*\n)*((?:\t.*(?:\n|$))+)")
_STAGED = Pattern(r"^[MAD][ MD] (\S+)$")
_MODIFIED = Pattern(r"^(?:\t(?:modified|deleted): +| [MD] )(\S+)$")
_IN_DIFF = Pattern(r"^ (\S+) +\| +\d", r"^diff --git \S+ b/(\S+)$", r"^(?:[MAD]\t)?(\S+\.\w+)$")
_ANNOUNCED = Pattern(r"^ (?:create|delete) mode \d+ (.+)$")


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
    steps, index = last.matching(COMMIT), _Index(shown)
    count = int(COUNT.first(last.output) or 0) if len(steps) == 1 else 0
    takes_tracked = any(_TAKES_TRACKED.occurs_in(step.line) for step in steps)
    for run in [*(run for run in earlier if _MAY_ADD.occurs_in(run.command)), last]:
        index.add(run.parsed())
    if count and count == len(index.named) and not (index.is_open or takes_tracked):
        return Contents(sorted(index.named), is_whole=True)
    for run in (run for run in earlier if _MAY_LIST.occurs_in(run.command)):
        index.read_lists(run.parsed())
    # A list that follows the commit is of what that left out.
    if not last.matching(_LISTS, after=next(iter(steps), None)):
        index.read_lists(last)
    files = index.shown(takes_tracked=takes_tracked) | set(_names(_ANNOUNCED, last.output))
    are_all_named = bool(steps) and not (index.is_open or takes_tracked)
    # Adding a file that has no changes adds nothing, and git then counts fewer than were named.
    if 0 < count < len(files | index.named):
        has_no_source = are_all_named and not any(is_source(file, None) for file in index.named)
        return Contents(sorted(files), is_whole=has_no_source or count == len(files))
    files |= index.named
    return Contents(sorted(files), count == len(files) if count else are_all_named and bool(files))


class _Index:
    """What a series of calls shows of git's index."""

    def __init__(self, shown: Callable[[str], str]) -> None:
        self.named: set[str] = set()
        self.is_open = False
        """Files were added that neither a command nor git has named."""
        self._path = cache(lambda folder, name: shown(joined(folder, name)))
        self._added_folders: set[str] = set()
        self._last_added = -1
        self._staged: set[str] = set()
        self._changed: set[str] = set()
        self._tracked: set[str] = set()

    def add(self, run: Run) -> None:
        steps = {step.position for step in run.matching(STAGES)}
        for step, folder in run.with_folders() if steps else ():
            names = added_by(step) if step.position in steps else []
            for name in names[:_MOST_FILES]:
                is_file = has_suffix(name) and not UNNAMED.occurs_in(name)
                (self.named if is_file else self._added_folders).add(self._path(folder, name))
                if not is_file or len(names) > _MOST_FILES:
                    self.is_open, self._last_added = True, run.event

    def read_lists(self, run: Run) -> None:
        output, diffs = run.output, run.matching(_DIFF)
        if statuses := run.matching(STATUS):
            folder = next(folder for step, folder in run.with_folders() if step is statuses[0])

            def paths(pattern: Pattern, text: str) -> set[str]:
                return {self._path(folder, name) for name in _names(pattern, text)}

            section = _STAGED_SECTION.first(output) or ""
            self._staged |= paths(_STAGED, output) | paths(CHANGED, section)
            self._changed |= paths(CHANGED, output)
            self._tracked |= paths(_MODIFIED, output)
            # Git's own list says more than the command, whose paths may be folders.
            if section and run.steps[-1].line == "git status" and run.event >= self._last_added:
                self.is_open = section.count("\n") >= _MOST_FILES
        if diffs and all(map(_is_of_uncommitted, diffs)) and not _shows_history(run):
            are_staged = all(_OF_INDEX.intersection(step.words) for step in diffs)
            (self._staged if are_staged else self._tracked).update(_names(_IN_DIFF, output))

    def shown(self, *, takes_tracked: bool) -> set[str]:
        """The files that git itself listed, and that a commit takes."""
        added = set(filter(self._was_added, self._changed | self._tracked))
        return self._staged | added | (self._tracked if takes_tracked else set())

    def _was_added(self, file: str) -> bool:
        within = (folder == "." or file.startswith(f"{folder}/") for folder in self._added_folders)
        return file in self.named or any(within)


def _shows_history(run: Run) -> bool:
    return any(_LISTS_FILES.occurs_in(step.line) for step in run.matching(SHOWS_LOG))


def _names(pattern: Pattern, output: str) -> Iterator[str]:
    return map("".join, islice(pattern.captures(output), _MOST_FILES))


def _is_of_uncommitted(diff: Step) -> bool:
    """It names no commit but HEAD."""
    words = diff.line.partition(" diff")[2].split()
    names = operands(words[: words.index("--")] if "--" in words else words)
    return all(name == "HEAD" or (has_suffix(name) and ".." not in name) for name in names)

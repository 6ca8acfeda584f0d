"""What a series of calls shows of git's index: the paths that were added, and git's own lists."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from turnledger.derived.evidence.paths import has_suffix, joined
from turnledger.derived.evidence.patterns import Commands, Pattern, mention_of
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import Step, operands
from turnledger.derived.evidence.shipping.git import SHOWS_LOG

STATUS, LISTS = Commands("git status"), Commands("git status|diff")
CHANGED = Pattern(r"^(?:\t(?:[a-z ]+: +)?|(?:[ MAD][MD]|[MA] |\?\?) )(\S+)$")

_MOST_FILES = 50
_STAGES, _DIFF = Commands("git add|rm|mv"), Commands("git diff")
_MAY_ADD = mention_of(_STAGES)
_UNNAMED = Pattern(r"[*?$`{:]|^[./]*$")
_UNMATCHED = Pattern(r"^fatal: pathspec '(.+)' did not match any files")
_OF_INDEX = {"--cached", "--staged"}
_LISTS_FILES = Pattern(r"^git (?:\S+ )*show(?: |$)| (?:-p|--patch|--stat|--name-\w+)(?:[ =]|$)")
_STAGED_SECTION = Pattern(r"^Changes to be committed:\n(?: .*\n)*((?:\t.*(?:\n|$))+)")
_STAGED = Pattern(r"^[MAD][ MD] (\S+)$")
_MODIFIED = Pattern(r"^(?:\t(?:modified|deleted): +| [MD] )(\S+)$")
_IN_DIFF = Pattern(r"^ (\S+) +\| +\d", r"^diff --git \S+ b/(\S+)$", r"^(?:[MAD]\t)?(\S+\.\w+)$")


class Index:
    """After these runs. `shown` names a file as the edits do."""

    def __init__(self, runs: list[Run], shown: Callable[[str], str]) -> None:
        self.named: set[str] = set()
        self.folders: set[str] = set()
        """The other paths that were added."""
        self.is_open = False
        """Files were added that neither a command nor git has named."""
        self.is_unbounded = False
        """Some may lie outside `named` and `folders`."""
        self._path = cache(lambda folder, name: shown(joined(folder, name)))
        self._last_added = -1
        self._staged: set[str] = set()
        self._changed: set[str] = set()
        self._tracked: set[str] = set()
        for run in runs:
            if _MAY_ADD.occurs_in(run.command):
                self._add(run.parsed())

    def _add(self, run: Run) -> None:
        if not run.steps:  # It is too long to be worth parsing.
            self._open(run, is_unbounded=True)
        steps = {step.position for step in _took_effect(run)}
        for step, folder in run.with_folders() if steps else ():
            names = _added_by(step) if step.position in steps else []
            for name in names[:_MOST_FILES]:
                is_unnamed = _UNNAMED.occurs_in(name)
                is_file = has_suffix(name) and not is_unnamed
                (self.named if is_file else self.folders).add(self._path(folder, name))
                if not is_file:
                    self._open(run, is_unbounded=is_unnamed)
            if len(names) > _MOST_FILES:
                self._open(run, is_unbounded=True)

    def _open(self, run: Run, *, is_unbounded: bool) -> None:
        self.is_open, self._last_added = True, run.event
        self.is_unbounded |= is_unbounded

    def read_lists(self, run: Run) -> None:
        output, diffs = run.output, run.matching(_DIFF)
        if statuses := run.matching(STATUS):
            folder = next(folder for step, folder in run.with_folders() if step is statuses[0])

            def paths(pattern: Pattern, text: str) -> set[str]:
                return {self._path(folder, name) for name in names_in(pattern, text)}

            section = _STAGED_SECTION.first(output) or ""
            self._staged |= paths(_STAGED, output) | paths(CHANGED, section)
            self._changed |= paths(CHANGED, output)
            self._tracked |= paths(_MODIFIED, output)
            # Git's own list says more than the command, whose paths may be folders.
            if section and run.steps[-1].line == "git status" and run.event >= self._last_added:
                self.is_open = section.count("\n") >= _MOST_FILES
        if diffs and all(map(_is_of_uncommitted, diffs)) and not _shows_history(run):
            are_staged = all(_OF_INDEX.intersection(step.words) for step in diffs)
            (self._staged if are_staged else self._tracked).update(names_in(_IN_DIFF, output))

    def shown(self, *, takes_tracked: bool) -> set[str]:
        """The files that git itself listed, and that a commit takes."""
        added = set(filter(self._was_added, self._changed | self._tracked))
        return self._staged | added | (self._tracked if takes_tracked else set())

    def _was_added(self, file: str) -> bool:
        within = (folder == "." or file.startswith(f"{folder}/") for folder in self.folders)
        return file in self.named or any(within)


def _took_effect(run: Run) -> Iterator[Step]:
    """Git adds none of a command's paths if one of them matches no file."""
    unmatched, refused = set(names_in(_UNMATCHED, run.output)), None
    for step in run.matching(_STAGES):
        if not unmatched.isdisjoint(step.words):
            refused = step
        elif not (refused and run.depends(step, on=refused)):
            yield step


def _added_by(step: Step) -> list[str]:
    verb = next(at for at, word in enumerate(step.words) if word.strip() in ("add", "rm", "mv"))
    return operands(step.words[verb + 1 :]) or ["."]


def _shows_history(run: Run) -> bool:
    return any(_LISTS_FILES.occurs_in(step.line) for step in run.matching(SHOWS_LOG))


def names_in(pattern: Pattern, output: str) -> Iterator[str]:
    return map("".join, islice(pattern.captures(output), _MOST_FILES))


def _is_of_uncommitted(diff: Step) -> bool:
    """It names no commit but HEAD."""
    words = diff.line.partition(" diff")[2].split()
    names = operands(words[: words.index("--")] if "--" in words else words)
    return all(name == "HEAD" or (has_suffix(name) and ".." not in name) for name in names)

"""Which commands worked in another repository than the turn's."""

from collections.abc import Iterator, Sequence

from turnledger.base.repositories.layouts import (
    clean_folder,
    folder_name,
    folders_above,
    is_home,
    is_within,
    worktree_of,
)
from turnledger.base.repositories.remotes import clean_remote, is_local
from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.paths import joined
from turnledger.derived.evidence.patterns import Commands
from turnledger.derived.evidence.shell.steps import Step, operands
from turnledger.derived.evidence.shipping.git import PUSH
from turnledger.derived.evidence.shipping.pushes import PULL_REQUESTS, repository_reached
from turnledger.derived.evidence.testing.checks import CHECKS
from turnledger.derived.evidence.testing.runners import RUNS_TESTS
from turnledger.features.turns.brief.shapes import Elsewhere, Work
from turnledger.features.turns.brief.threads import Thread

_WORK: dict[Work, Commands] = {
    "test": RUNS_TESTS,
    "check": CHECKS,
    "commit": Commands("git commit|merge|cherry-pick|revert"),
    "push": PUSH,
    "pull_request": PULL_REQUESTS,
}
_ADDS_WORKTREE = Commands("git worktree add")
_MOST_WORKTREES = 20


class _Project:
    """The folders of the turn's repository, as far as paths and the turn's commands show them."""

    def __init__(self, root: str) -> None:
        root = _as_native(root)
        worktree = worktree_of(root)
        self._name = worktree.name if worktree else folder_name(root)
        self._home = next(filter(is_home, [root, *folders_above(root)]), "")
        self._root = root
        self._folders = [root, *([worktree.main] if worktree and worktree.main else [])]

    def resolved(self, cwd: str, folder: str) -> str:
        path = _as_native(joined(clean_folder(cwd), folder or "."))
        return self._home + path[1:] if self._home and is_within(path, "~") else path

    def add_worktree(self, step: Step, folder: str) -> None:
        paths = operands(step.words, "-C -c -b -B --reason")[3:]
        if paths and self.holds(folder) and len(self._folders) < _MOST_WORKTREES:
            self._folders.append(self.resolved(folder, paths[0]))

    def holds(self, path: str) -> bool:
        """Also where a variable hides the folder. A home folder holds others' repositories."""
        if "$" in path or path == self._root:
            return True
        worktree = worktree_of(path)
        is_inside = any(is_within(path, each) and not is_home(each) for each in self._folders)
        return is_inside or (worktree is not None and worktree.name == self._name)


def work_elsewhere(threads: Sequence[Thread], root: str, remote: str) -> Iterator[Elsewhere]:
    """The remote that git names outweighs the folder, which may be a second clone."""
    if not root:
        return
    project, ours = _Project(root), _owner_and_name(clean_remote(remote))
    reached: dict[str, str] = {}
    found: list[tuple[Thread, int, Work, str, str]] = []
    for thread in threads:
        for run in thread.runs:
            folders = [folder for _, folder in run.with_folders()]
            cwd = thread.cwd or root
            for step in run.matching(_ADDS_WORKTREE):
                project.add_worktree(step, project.resolved(cwd, folders[step.position]))
            for work, commands in _WORK.items():
                for step in run.matching(commands)[-1:]:
                    folder = project.resolved(cwd, folders[step.position])
                    named = repository_reached(run) if work in ("push", "pull_request") else ""
                    if work == "push" and named and not is_local(named):
                        reached[folder] = _owner_and_name(named)
                    found.append((thread, run.event, work, folder, _owner_and_name(named)))
    for thread, event, work, folder, named in found:
        # A push from the turn's own folder to a fork does not move the commits made there.
        theirs = named or (reached.get(folder, "") if folder != project.resolved(root, "") else "")
        is_ours = theirs.lower() == ours.lower() if theirs and ours else project.holds(folder)
        if not is_ours:
            place = one_line(theirs or folder)
            yield Elsewhere(thread.first + event, work, place, thread.subagent)


def _owner_and_name(remote: str) -> str:
    """A mirror or an SSH alias gives one repository another host."""
    return "" if is_local(remote) else "/".join(remote.split("/")[-2:])


def _as_native(path: str) -> str:
    """Git Bash writes `C:/` as `/c/`."""
    path = clean_folder(path)
    is_drive = path[:1] == path[2:3] == "/" and path[1].isalpha()
    return f"{path[1].upper()}:{path[2:]}" if is_drive else path

"""A working tree as a turn found it, and how it differs now."""

import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

from turnledger.capture.removal import Removals
from turnledger.capture.tree.files import Files, State
from turnledger.capture.tree.git import Git, GitError, Move
from turnledger.record.tree import Tree, TreeChange, TreeCommit

MOST_DIRTY_FILES = 5_000
MOST_CHANGES = 1_000
MOST_DIFF_BYTES = 500_000
_MOST_MOVES, _MOST_COMMITTED_FILES = 100, 200
_OWN_COMMIT = re.compile(r"commit(?: \((?:initial|amend)\))?: (.*)")


class Baseline(Struct, frozen=True):
    head: str = ""
    stash: str = ""
    reflog_size: int = 0
    files: dict[str, State] = {}
    """Those that differ from `head`, such as a person's own changes."""
    late: list[str] = []
    """Changed between the prompt and this look, so how the turn found them is not known."""
    fault: str = ""


def take_baseline(root: Path, prompted_at: int) -> Baseline:
    try:
        with Git.of(root) as git:
            size, dirty, files = git.reflog_size(), _bounded(git.dirty()), Files(git)
            states = files.on_disk(files.allowed(dirty))
            late = [file for file in states if files.changed_at(file) > prompted_at]
            return Baseline(git.head, git.stash, size, states, late)
    except (GitError, OSError) as error:
        return Baseline(fault=str(error))


def compare(root: Path, before: Baseline, until: int, removals: Removals, *, shared: bool) -> Tree:
    if before.fault:
        return Tree(str(root), until, fault=before.fault)
    try:
        with Git.of(root) as git:
            moves = git.moves_since(before.reflog_size)
            changes, unsure = _changes(git, before, moves, removals)
            commits = _commits(git, moves)
    except (GitError, OSError) as error:
        return Tree(str(root), until, fault=str(error))
    if shared:
        changes, unsure = [], unsure + len(changes)
    return Tree(str(root), until, changes, commits, unsure, shared)


def _commits(git: Git, moves: list[Move]) -> list[TreeCommit]:
    commits, allowed = [], Files(git).allowed
    for move in moves[-_MOST_MOVES:]:
        if own := _OWN_COMMIT.match(move.reason):
            held = git.between(move.old, move.new)
            listed = allowed(held) if len(held) <= _MOST_COMMITTED_FILES else []
            files = listed if len(listed) == len(held) else None
            commits.append(TreeCommit(move.new, own[1][:200], move.seconds * 1000, files))
    return commits


def _changes(
    git: Git, before: Baseline, moves: list[Move], removals: Removals
) -> tuple[list[TreeChange], int]:
    """With the number of changed files that cannot be put down to the turn."""
    files, dirty = Files(git), git.dirty()
    brought, committed = _by_origin(git, before, moves)
    names = files.allowed(_bounded(dirty | committed | before.files.keys()))
    old = files.in_commit(before.head, [name for name in names if name not in before.files])
    old, new = old | before.files, files.on_disk(names)
    changed = {name for name in names if old[name].mark != new[name].mark}
    doubtful = (changed & brought).union(before.late)
    listed = sorted(changed - doubtful)[:MOST_CHANGES]
    texts = removals.clean([(old[name].text, new[name].text) for name in listed])
    diffs = git.diffs([("", "") if a is None or b is None else (a, b) for a, b in texts])
    changes, room = [], MOST_DIFF_BYTES
    for name, whole in zip(listed, diffs, strict=True):
        diff = whole if len(whole.encode()) <= room else ""
        room -= len(diff.encode())
        changes.append(
            TreeChange(name, _action(old[name], new[name]), files.changed_at(name), diff)
        )
    return changes, len(changed | doubtful) - len(listed)


def _by_origin(git: Git, before: Baseline, moves: list[Move]) -> tuple[set[str], set[str]]:
    """The files that a pull, a checkout or a stash brought in, and those of the turn's commits."""
    brought: set[str] = set()
    committed: set[str] = set()
    head = before.head
    for move in moves[:_MOST_MOVES]:
        origin = committed if _OWN_COMMIT.match(move.reason) else brought
        origin |= git.between(head, move.new)
        head = move.new
    # What the reflog does not account for may be anyone's.
    brought |= git.between(head, git.head)
    for commit in git.incoming:
        brought |= git.between(git.head, commit)
    if before.stash and before.stash != git.stash:
        brought |= git.between(f"{before.stash}^", before.stash)
    return brought, committed


def _action(old: State, new: State) -> Literal["add", "update", "delete"]:
    return "add" if not old.mark else "update" if new.mark else "delete"


def _bounded(files: set[str]) -> set[str]:
    if len(files) > MOST_DIRTY_FILES:
        raise GitError(f"over {MOST_DIRTY_FILES:,} files are changed or untracked")
    return files

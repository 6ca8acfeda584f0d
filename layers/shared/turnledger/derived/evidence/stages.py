"""The order in which a turn edited source, ran tests and committed."""

from bisect import bisect_right
from collections.abc import Iterator

from turnledger.derived.evidence.editing.edits import Folders
from turnledger.derived.evidence.events import is_absolute, relative_path
from turnledger.derived.evidence.paths import is_source
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shipping.commits import COMMIT
from turnledger.derived.evidence.shipping.contents import Contents, seen_in_tree, shown_by_calls
from turnledger.derived.evidence.testing.runners import MAY_RUN_TESTS
from turnledger.record.evidence import Commit, Edit, Evidence, Stage
from turnledger.record.tree import Tree

_ORDER = ("edit", "test", "commit")
_RUNS_LOOKED_BACK, _MOST_COMMITS_READ = 10, 100


def find_stages(
    found: Evidence, edits: list[Edit], runs: list[Run], folders: Folders, tree: Tree | None
) -> list[Stage]:
    """`edits` are those to source. A command that may have run tests counts as a test run."""
    checks = [
        *(test.event for test in found.tests),
        *(run.event for run in runs if run.matching(MAY_RUN_TESTS)),
        *(call.event for call in found.unread),
    ]
    stages = [Stage(edit.event, "edit", edit.file) for edit in edits]
    stages += [Stage(event, "test") for event in checks]
    stages += _commits(found.commits, runs, folders, tree)
    return sorted(stages, key=lambda stage: (stage.event, _ORDER.index(stage.kind)))


def _commits(
    commits: list[Commit], runs: list[Run], folders: Folders, tree: Tree | None
) -> Iterator[Stage]:
    """Merges are left out, and so are commits that are shown to hold no source."""
    by_call: dict[int, list[Commit]] = {}
    for commit in commits:
        by_call.setdefault(commit.event, []).append(commit)
    events, since = [run.event for run in runs], 0
    for number, (event, made) in enumerate(by_call.items()):
        end = bisect_right(events, event)
        staging, since = runs[max(since, end - _RUNS_LOOKED_BACK) : end], end
        if _is_elsewhere(runs[end - 1], folders.cwd) or made[-1].message.startswith("Merge "):
            continue
        held = Contents()
        if staging and len(by_call) - number <= _MOST_COMMITS_READ:
            seen = tree and seen_in_tree(made, tree, folders.shown)
            held = seen or shown_by_calls(staging, folders.shown)
        source = [file for file in held.files if is_source(file, None)]
        if source or not held.is_whole:
            yield Stage(event, "commit", files=source, is_whole=held.is_whole)


def _is_elsewhere(run: Run, cwd: str | None) -> bool:
    """It commits in a folder that is neither within the turn's own nor above it."""
    steps = run.matching(COMMIT)[-1:]
    folders = [
        relative_path(folder, cwd)
        for step, folder in run.with_folders()
        if steps and step is steps[0]
    ]
    return any(
        cwd and is_absolute(folder) and is_absolute(relative_path(cwd, folder))
        for folder in folders
    )

"""Everything that one turn's events show."""

from turnledger.agents.acts import MAX_EDITS
from turnledger.agents.tools import Tools
from turnledger.base.jsontext import Json
from turnledger.derived.evidence.calls import ToolUse, find_calls, read_calls
from turnledger.derived.evidence.choices import find_choices
from turnledger.derived.evidence.describe import find_milestones
from turnledger.derived.evidence.editing.edits import Folders, Patch, find_patches, list_edits
from turnledger.derived.evidence.editing.opaque import MAY_BE_OPAQUE, find_opaque
from turnledger.derived.evidence.editing.seen_in_tree import NOT_LOOKED_AT, TreeReading
from turnledger.derived.evidence.editing.shell_edits import MAY_EDIT
from turnledger.derived.evidence.editing.source_edits import source_edits
from turnledger.derived.evidence.editing.written import find_written
from turnledger.derived.evidence.failures import find_failures
from turnledger.derived.evidence.mending import mark_mended
from turnledger.derived.evidence.paths import below_root
from turnledger.derived.evidence.patterns import mention_of
from turnledger.derived.evidence.shell.runs import find_runs
from turnledger.derived.evidence.shipping.branches import first_branch_shown, last_switch
from turnledger.derived.evidence.shipping.commit_loops import uncounted_loops
from turnledger.derived.evidence.shipping.commits import MAY_COMMIT, find_commits
from turnledger.derived.evidence.shipping.contents import note_contents
from turnledger.derived.evidence.shipping.deploys import DEPLOYS, find_deploys
from turnledger.derived.evidence.shipping.experiments import MAKES_REPOSITORY
from turnledger.derived.evidence.shipping.pushes import (
    PULL_REQUESTS,
    find_pull_requests,
    find_pushes,
)
from turnledger.derived.evidence.shipping.unanswered import find_unanswered
from turnledger.derived.evidence.signals.destruction import OF_CONCERN
from turnledger.derived.evidence.signals.rules import find_signals
from turnledger.derived.evidence.stages import find_stages
from turnledger.derived.evidence.testing.checks import last_check
from turnledger.derived.evidence.testing.ci import READS_CI, last_ci_run
from turnledger.derived.evidence.testing.runners import MAY_RUN_TESTS, RUNS_HOOKS, RUNS_TESTS
from turnledger.derived.evidence.testing.stashes import stashed_runs
from turnledger.derived.evidence.testing.suites import find_suite_runs
from turnledger.record.evidence import Evidence
from turnledger.record.tree import Tree

_WORTH_PARSING = mention_of(
    MAY_COMMIT,
    MAKES_REPOSITORY,
    RUNS_TESTS,
    MAY_RUN_TESTS,
    RUNS_HOOKS,
    DEPLOYS,
    PULL_REQUESTS,
    READS_CI,
    OF_CONCERN,
)


def examine(
    events: list[Json],
    *,
    cwd: str | None,
    answer: str,
    tools: Tools,
    root: str | None = None,
    tree: Tree | None = None,
) -> Evidence:
    """Read a turn's own thread. No event makes this raise.

    `answer` is its final response. Files are named from `root`, or from `cwd` without one.
    """
    calls, folders = find_calls(events), Folders(cwd, root)
    uses = read_calls(events, calls, tools)
    runs = find_runs(events, uses, (_WORTH_PARSING, MAY_EDIT, MAY_BE_OPAQUE), cwd)
    parsed = [run for run in runs if run.steps or run.outputs]
    patches, unseen_edits = find_patches(uses, parsed, folders)
    commits, seen = find_commits(runs, cwd), NOT_LOOKED_AT
    note_contents(commits, runs, folders.shown)
    if tree:
        reading = TreeReading(tree, events, uses, runs)
        commits, seen = reading.commits(commits), reading.edits(patches, folders)
    unseen_edits = [edit for edit in unseen_edits if edit.event > seen.covered]
    # More lines in a file that the turn edited anyway are mostly a formatter's: no signal.
    named = {patch.new for patch in patches}
    every = _in_order(patches + seen.patches)
    patches = _in_order(patches + [patch for patch in seen.patches if patch.new not in named])
    found = Evidence(
        calls=calls,
        edits=list_edits(patches),
        unseen_edits=unseen_edits,
        opaque=[each for each in find_opaque(events, uses, parsed) if each.event > seen.covered],
        written=find_written(events, parsed, every, unseen_edits, folders),
        failures=find_failures(events, uses, cwd, tools),
        commits=commits,
        commit_loops=uncounted_loops(parsed, commits),
        tree_doubt=seen.doubt,
        tests=find_suite_runs(parsed),
        check=last_check(runs),
        deploys=find_deploys(parsed),
        pushes=find_pushes(parsed, cwd),
        pull_requests=find_pull_requests(parsed),
        switched_to=last_switch(runs),
        shown_branch=(tree and tree.branch) or first_branch_shown(runs, cwd),
        unanswered=find_unanswered(parsed),
        unread=[call for call, use in zip(calls, uses, strict=True) if _is_unread(use)],
        milestones=find_milestones(events, cwd, tools),
    )
    found.stashed_tests = stashed_runs(found.tests, runs, found.edits)
    stashed = {suite.event for suite in found.stashed_tests}
    found.tests = [suite for suite in found.tests if suite.event not in stashed]
    for suite in found.tests:
        suite.folder = below_root(suite.folder, cwd, root or cwd)
    found.ci = last_ci_run(parsed, found.pushes)
    found.choices = find_choices(events, uses, answer, found.edits)
    if found.failures:
        mark_mended(events, uses, runs, found)
    found.too_large = [run.event for run in runs if run.is_too_large]
    found.too_large += [edit.event for edit in found.edits[MAX_EDITS - 1 :]]
    edits = source_edits(found.edits, patches, cwd)
    found.stages = find_stages(found, edits, runs, folders, tree)
    found.signals = find_signals(
        events, uses, runs, patches, found, edits=edits, cwd=cwd, answer=answer
    )
    if len(every) > len(patches):
        found.edits = list_edits(every)
    return found


def _in_order(patches: list[Patch]) -> list[Patch]:
    return sorted(patches, key=lambda patch: patch.event)


def _is_unread(use: ToolUse) -> bool:
    """It may have done anything: its tool is unknown, or the command that it repeats is."""
    return use.act.kind == "unknown" or bool(use.act.repeats)

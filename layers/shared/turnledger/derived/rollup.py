"""A turn's facts together with its subagents'."""

from collections.abc import Callable, Iterator, Sequence
from heapq import merge
from itertools import chain
from typing import TypeVar

from msgspec import structs

from turnledger.base.storage.interface import Store
from turnledger.derived import untested
from turnledger.derived.evidence.testing.reruns import is_passing_rerun
from turnledger.derived.facts import all_runs, by_file, last_of_each
from turnledger.derived.gaps import with_subagents
from turnledger.record.evidence import Signal, SignalKind, SuiteRun
from turnledger.record.facts import Action, Facts, StageFact, Subagent, SuiteFact
from turnledger.record.family import MAX_NESTING, children
from turnledger.record.turns import TURNS, Turn, TurnBrief

D = TypeVar("D", bound=Action)
B = TypeVar("B", bound=TurnBrief)


def current(store: Store, turn: B) -> B:
    """A head with its subagents rolled in, as nearly all are when stored."""
    if not turn.facts.unrolled or (head := TURNS.get(store, turn.key)) is None:
        return turn
    return structs.replace(turn, facts=whole_facts(store, head).head())


def whole_facts(store: Store, turn: Turn, depth: int = 0) -> Facts:
    """The rolled-up facts with nothing left out. The head is enough for most turns."""
    if not (turn.facts.omitted or turn.facts.unrolled) or depth >= MAX_NESTING:
        return turn.facts
    return rolled_up(store, turn, own_facts(store, turn), children(store, turn.names), depth)


def own_facts(store: Store, turn: Turn) -> Facts:
    """The facts of the turn's own thread, from its head if that holds them and nothing else."""
    if turn.facts.subagents or turn.facts.omitted:
        return turn.log.read(store, "facts", Facts, [0])[0]
    signals = [signal for signal in turn.facts.signals if signal.kind != untested.KIND]
    return structs.replace(turn.facts, signals=signals, unrolled=False)


def rolled_up(
    store: Store, turn: Turn, own: Facts, subagents: Sequence[Turn], depth: int = 0
) -> Facts:
    facts = _with_subagents(store, own, subagents, depth)
    # A subagent that was not recorded may have run the tests.
    if turn.parent or depth or any(gap.kind == "missing_subagent" for gap in facts.gaps):
        return facts
    before = untested.nearest_with_stages(store, turn, later=False)
    earlier = (stage for other in before for stage in _stages_left_by(store, other))
    signals = [*facts.signals, *untested.untested_commits(facts.stages, earlier)]
    return structs.replace(facts, signals=signals)


def first_signals(facts: Facts) -> dict[SignalKind, int]:
    """A subagent's signal lies at the call that started it, or else at the first such call."""

    def event_of(signal: Signal) -> int:
        if not (name := signal.request_id):
            return signal.event
        named = (spawn for spawn in facts.spawns if spawn.agent_id and spawn.agent_id in name)
        return next((spawn.event for spawn in chain(named, facts.spawns)), 0)

    return {signal.kind: event_of(signal) for signal in reversed(facts.signals)}


def _stages_left_by(store: Store, turn: Turn) -> list[StageFact]:
    facts = whole_facts(store, turn, depth=1) if turn.facts.unrolled else turn.facts
    return untested.left_by(facts)


def _with_subagents(store: Store, own: Facts, subagents: Sequence[Turn], depth: int) -> Facts:
    shown = [child for child in subagents if child.visible]
    if not shown:
        return own
    theirs = [(child, whole_facts(store, child, depth + 1)) for child in shown]

    def merged(actions_of: Callable[[Facts], list[D]]) -> list[D]:
        return _merged(actions_of(own), [(child, actions_of(facts)) for child, facts in theirs])

    parts = [own, *(facts for _, facts in theirs)]
    commits = merged(lambda facts: facts.commits)
    suites = merged(lambda facts: _listed(facts.tests))
    checks = merged(lambda facts: _listed(facts.check))
    their_files = [
        structs.replace(file, request_id=file.request_id or child.request_id)
        for child, facts in theirs
        for file in facts.edited
    ]
    costs = [facts.cost for facts in parts if facts.cost is not None]
    return structs.replace(
        own,
        gaps=with_subagents(own, theirs),
        files=list(dict.fromkeys(path for facts in parts for path in facts.files)),
        edited=by_file([*their_files, *own.edited]),
        check=checks[-1] if checks else None,
        commits=commits,
        commit_sha=commits[-1].sha if commits else None,
        deploys=merged(lambda facts: facts.deploys),
        pushes=merged(lambda facts: facts.pushes),
        pull_requests=merged(lambda facts: facts.pull_requests),
        stages=untested.condensed(merged(lambda facts: facts.stages)),
        signals=[*own.signals, *_signals_of(theirs, suites)],
        tests=all_runs(suites),
        suites=last_of_each(merged(lambda facts: facts.suites)),
        subagents=[
            Subagent(child.request_id, child.task or "", child.log.count("calls"), child.tokens)
            for child in shown
        ],
        cost=sum(costs) if costs else None,
        unpriced=any(facts.unpriced for facts in parts),
    )


def _merged(own: list[D], theirs: list[tuple[Turn, list[D]]]) -> list[D]:
    """In order of time, though a turn's own actions keep the order of their events."""
    named = [
        structs.replace(action, request_id=action.request_id or child.request_id)
        for child, actions in theirs
        for action in actions
    ]
    return list(
        merge(sorted(named, key=lambda action: action.at), own, key=lambda action: action.at)
    )


def _signals_of(theirs: list[tuple[Turn, Facts]], suites: list[SuiteFact]) -> Iterator[Signal]:
    """Without those that a later test run, by the turn or another subagent, has answered."""
    for child, facts in theirs:
        answered: set[SignalKind] = set()
        if facts.signals and (last := facts.tests):
            later = [suite for suite in suites if suite.at > last.at]
            if later:
                answered.add("edited-after-tests")
            if any(is_passing_rerun(as_run(suite), as_run(last)) for suite in later):
                answered.add("tests-failing")
        for signal in facts.signals:
            if signal.kind not in answered:
                yield structs.replace(signal, request_id=signal.request_id or child.request_id)


def as_run(suite: SuiteFact) -> SuiteRun:
    return SuiteRun(
        suite.event,
        suite.command,
        suite.last,
        suite.partial,
        suite.failing,
        more_failing=suite.more_failing,
    )


def _listed(action: D | None) -> list[D]:
    return [action] if action else []

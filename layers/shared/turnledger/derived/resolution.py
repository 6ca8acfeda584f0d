"""Which of a turn's concerns a later turn has resolved, and whether a reviewer's check holds.

A turn is stored before this runs, and then looks both back and ahead. So whichever of two turns
arrives last sees the other, and the order of arrival does not matter.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from msgspec import structs

from turnledger.base import times
from turnledger.base.ids import digest
from turnledger.base.storage.interface import Store
from turnledger.base.storage.listing import Source, Window, list_positions, list_records
from turnledger.base.storage.overlap import background, overlapped
from turnledger.base.storage.tables import id_at
from turnledger.base.storage.transactions import Known, Transaction, transact
from turnledger.derived.evidence.testing.reruns import is_passing_rerun
from turnledger.derived.pushed import passed_in_ci
from turnledger.derived.rollup import as_run, whole_facts
from turnledger.record import lists
from turnledger.record.facts import Facts, SuiteFact
from turnledger.record.turns import ANSWERED_BY_TESTS, BAD_ENDINGS, TURNS, Turn, cursor_from

_WITHIN_MILLIS = 14 * times.DAY_SECONDS * 1000
_MOST_TURNS = 500
_BATCH = 20

_TEST_ANSWERS: dict[str, Callable[[SuiteFact, SuiteFact | None], bool]] = {
    "tests-failing": lambda later, own: (
        own is not None and is_passing_rerun(as_run(later), as_run(own))
    ),
    # A run that fails raises its own signal, in its own turn.
    "edited-after-tests": lambda later, _: later.last != "unknown",
    "untested-commit": lambda later, _: later.last == "passed",
}


def reconcile_concerns(store: Store, key: str) -> None:
    """Follow a change to a turn, or its deletion."""
    if turn := TURNS.get(store, key):
        reassess_own(store, turn, {})
        reassess_others(store, turn, {})


def reassess_own(store: Store, turn: Turn, known: Known) -> None:
    if not turn.parent and (turn.resolvable or turn.resolved or turn.check):
        transact(store, partial(_reassess, key=turn.key), known)


def reassess_others(store: Store, turn: Turn, known: Known) -> None:
    """Those that the turn had resolved, and those that it now does."""
    if turn.parent:
        return
    with background(store) as begin:
        resolved = begin(lambda: list(TURNS.positions(store, lists.resolved_by(turn.key))))
        unresolved = _unresolved_before(store, turn)
        due = list(map(id_at, resolved()))
    keys = [TURNS.key(key) for key in (*due, *unresolved)]
    rows = dict(zip(keys, store.get_many(keys), strict=True))
    known.update(rows)
    for earlier in filter(None, (TURNS.read(rows[TURNS.key(key)]) for key in unresolved)):
        if any(_resolves(store, turn, earlier, kind) for kind in earlier.unresolved):
            due.append(earlier.key)
    steps = [partial(_reassess, key=key) for key in dict.fromkeys(due)]
    list(overlapped(store, partial(transact, store, known=known), steps))


def marks_of(store: Store, turn: Turn) -> list[str]:
    """A short hash for each signal. Event indexes are left out, as a better reader shifts them."""
    facts = whole_facts(store, turn)
    failing = facts.tests.failing if facts.tests else []
    seen = Counter(
        (signal.kind, signal.detail, name)
        for signal in facts.signals
        for name in ["", *(failing if signal.kind == "tests-failing" else [])]
    )
    return sorted({digest(*what, n)[:6] for what, count in seen.items() for n in range(count)})


def _reassess(tx: Transaction, key: str) -> None:
    turn = tx.get(TURNS, key)
    if turn is None or turn.state == "deleted":
        return
    resolved: dict[str, str] = {}
    if kinds := turn.resolvable:
        for later in islice(_later(tx.store, turn), _MOST_TURNS):
            for kind in kinds:
                if kind not in resolved and _resolves(tx.store, later, turn, kind):
                    resolved[kind] = later.key
                    tx.load(TURNS.key(later.key))  # The commit fails if it is deleted meanwhile.
            if len(resolved) == len(kinds):
                break
    if check := turn.check:
        check = structs.replace(check, void=not set(marks_of(tx.store, turn)) <= set(check.marks))
    tx.put(TURNS, key, structs.replace(turn, resolved=resolved, check=check))


def _resolves(store: Store, later: Turn, turn: Turn, kind: str) -> bool:
    apart = times.millis_between(turn.created_at, later.created_at) or 0
    # Anyone who posts may add a turn to any session.
    if later.state != "posted" or later.posted_by != turn.posted_by or apart > _WITHIN_MILLIS:
        return False
    is_same_session = later.session_id == turn.session_id
    if kind in BAD_ENDINGS:
        return is_same_session and later.outcome == "completed"
    if not is_same_session and (not turn.branch_work or later.branch_work != turn.branch_work):
        return False
    theirs = _facts(store, later)
    if not (theirs.tests or theirs.ci):
        return False
    own = _facts(store, turn)
    if kind == "tests-failing" and own.tests and passed_in_ci([theirs, own], own.tests):
        return True
    return theirs.tests is not None and _TEST_ANSWERS[kind](theirs.tests, own.tests)


def _facts(store: Store, turn: Turn) -> Facts:
    return whole_facts(store, turn) if turn.facts.unrolled else turn.facts


def _later(store: Store, turn: Turn) -> Iterator[Turn]:
    sources = [Source(lists.main_thread(turn.session_id))]
    if turn.branch and not ANSWERED_BY_TESTS.isdisjoint(turn.resolvable):
        sources.append(Source(lists.in_project(lists.by_branch(turn.branch), turn.project)))
    until = times.from_millis(times.to_millis(turn.created_at) + _WITHIN_MILLIS)
    cursor: str | None = cursor_from(turn)
    while cursor:
        page = list_records(store, TURNS, sources, Window(_BATCH, cursor, None, until, True))
        yield from page.records
        cursor = page.cursor_after(len(page.records))


def _unresolved_before(store: Store, turn: Turn) -> list[str]:
    """Their keys, only from the lists of what this turn could resolve."""
    names = [lists.ended_badly(turn.session_id)] if turn.outcome == "completed" else []
    if turn.facts.tests or turn.facts.ci or turn.facts.unrolled:
        names += turn.awaiting_tests_lists
    if turn.state != "posted" or not names:
        return []
    since = times.from_millis(max(times.to_millis(turn.created_at) - _WITHIN_MILLIS, 0))
    window = Window(_MOST_TURNS, cursor_from(turn), since)
    return list(map(id_at, list_positions(store, TURNS, list(map(Source, names)), window)))

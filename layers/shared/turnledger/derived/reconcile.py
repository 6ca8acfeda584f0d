"""What follows from a stored turn: roll-ups, look-ups and decisions.

These rows can outnumber a transaction, so each step compares what is stored with what should be
and mends the difference. Any post of the turn runs them all before it replies.
"""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct, structs

from turnledger.base.storage.interface import Store
from turnledger.base.storage.overlap import Start, background, together, when_wanted
from turnledger.base.storage.tables import ids_by_table
from turnledger.base.storage.transactions import Known, Transaction, transact
from turnledger.derived.decisions import Seen, detect, reconcile_decisions, see
from turnledger.derived.lookups import MAX_LOOKUPS, lookups_of, point
from turnledger.derived.moves import follow_session
from turnledger.derived.placement import follows
from turnledger.derived.replay import replay
from turnledger.derived.resolution import reassess_others, reassess_own, reconcile_concerns
from turnledger.derived.rollup import first_signals, own_facts, rolled_up, whole_facts
from turnledger.derived.untested import looks_back, nearest_with_stages, settles
from turnledger.record.decisions import DECISIONS
from turnledger.record.evidence import Signal
from turnledger.record.family import ancestors
from turnledger.record.flows import SESSIONS
from turnledger.record.kontasks import KONTASKS, save_kontask
from turnledger.record.ownership import Place
from turnledger.record.turn_saving import save_turn
from turnledger.record.turns import LOOKUPS, SHARES, TURNS, Turn

MANY_SUBAGENTS = 20
"""With this many, a subagent's post leaves the roll-up to readers and its parent's next post."""


class _Linked(Struct):
    """What a roll-up found to name the turn."""

    children: list[Turn] = []
    kontask_ids: list[str] = []
    decisions: Seen | None = None
    rolled: Turn | None = None
    """The head as the roll-up left it."""


def reconcile(
    store: Store,
    turn: Turn,
    known: Known | None = None,
    joined: Callable[[], object] = lambda: None,
) -> list[str]:
    """Bring all that derives from a turn up to date. Returns the ids of its decisions.

    `joined` waits for whatever else is writing its session, which decisions would collide with.
    """
    known = {} if known is None else known
    with background(store) as begin:
        detected = begin(partial(detect, store, turn))
        around = begin(partial(_reconcile_around, store, turn, known))
        linked = _gather(store, turn, known)
        rolled = linked.rolled or turn
        own = begin(partial(reassess_own, store, rolled, known))

        def decide() -> list[str]:
            joined()
            session = Transaction(store, known).get(SESSIONS, turn.session_id)
            if session and session.has_moved:
                follow_session(store, session)
                known.clear()
                linked.decisions = None
            return reconcile_decisions(store, turn.key, linked.decisions, known, (turn, detected))

        decided = begin(decide)
        around()
        if linked.children or turn.facts.subagents:  # They change what the turn means to others.
            _reconcile_around(store, rolled, {})
        own()
        return decided()


def _reconcile_around(store: Store, turn: Turn, known: Known) -> None:
    """The turns above this one, and those that come before and after the topmost."""
    leaves_rest, top = False, turn
    for ancestor in list(ancestors(Transaction(store, known), turn.parent)):
        if top is not turn:
            known = {}  # A head must be read after the one below it was written.
        facts = ancestor.facts
        leaves_rest = leaves_rest or facts.unrolled or facts.count("subagents") >= MANY_SUBAGENTS
        if leaves_rest and not _has_last_subagent(store, ancestor):
            theirs = whole_facts(store, turn)
            added = set() if ancestor.parent else lookups_of(turn, theirs)
            named = [structs.replace(each, request_id=turn.request_id) for each in theirs.signals]
            step = partial(_unroll_step, key=ancestor.key, added=added, signals=named)
            _until_done(store, step, known)
        else:
            roll_up(store, ancestor.key, known)
        top = Transaction(store, known).get(TURNS, ancestor.key) or ancestor
    if not top.parent:
        own = [] if top is turn else [partial(reassess_own, store, top, known)]
        others = partial(reassess_others, store, top, known)
        together(store, partial(_recheck_later_commit, store, top), others, *own)


def roll_up_without(store: Store, deleted: Turn) -> None:
    """Take a subagent's words out of the heads above it, and a turn's edits out of later ones."""
    top = deleted
    for ancestor in ancestors(store, deleted.parent):
        if ancestor.state == "deleted":
            return
        _roll_up_afresh(store, ancestor.key)
        top = ancestor
    if not top.parent:
        _recheck_later_commit(store, top)
        reconcile_concerns(store, top.key)


def roll_up(
    store: Store,
    key: str,
    known: Known | None = None,
    removed: Callable[[], Sequence[str]] = list,
    begin: Start = when_wanted,
) -> _Linked:
    """Fold a turn's subagents into its head, and point its files and commits at it.

    `begin` starts the reading of its decisions, which can then go on beside the commit.
    """
    linked = _Linked()
    step = partial(_roll_up_step, key=key, removed=removed, linked=linked, begin=begin)
    _until_done(store, step, known)
    return linked


def _gather(store: Store, turn: Turn, known: Known) -> _Linked:
    """Roll a turn up, and bring what names it into its place."""

    def remove_retired() -> list[str]:
        for blob in turn.retired:
            store.delete_blob(blob)
        return turn.retired

    with background(store) as begin:
        linked = roll_up(store, turn.key, known, begin(remove_retired), begin)
    if misplaced := [child for child in linked.children if not follows(child, turn)]:
        for child in misplaced:
            if moved := replay(store, child.key):
                reconcile_decisions(store, moved.key, _gather(store, moved, {}).decisions)
        known.clear()  # A head must be read after those below it were written.
        linked.rolled = roll_up(store, turn.key).rolled
    for id in linked.kontask_ids:
        transact(store, partial(_adopt_kontask, turn=turn, id=id), known)
    return linked


def _roll_up_afresh(store: Store, key: str) -> None:
    # This fails any roll-up in flight, which may have read the other turns before they changed.
    transact(store, partial(Transaction.touch, key=TURNS.key(key)))
    roll_up(store, key)


def _recheck_later_commit(store: Store, turn: Turn) -> None:
    """Turns can depend on what this one left untested, until one of them settles it."""
    for later in nearest_with_stages(store, turn, later=True):
        if later.facts.unrolled or looks_back(later.facts.stages):
            _roll_up_afresh(store, later.key)
            reconcile_concerns(store, later.key)
        if not later.facts.unrolled and any(map(settles, later.facts.stages)):
            return


def _has_last_subagent(store: Store, turn: Turn) -> bool:
    """Whether a cost that is a lower bound only for want of subagents has now got them all."""
    own_gaps = {gap.kind for gap in turn.facts.gaps if gap.may_hide_tokens and not gap.request_id}
    if own_gaps != {"missing_subagent"}:
        return False
    share = SHARES.get(store, turn.key)
    if share is None or not share.totals.figure("uncounted"):
        return False
    arrived = ids_by_table(store, turn.link_lists).get(TURNS.name, ())
    return len(arrived) >= turn.facts.count("spawns")


def _until_done(store: Store, step: Callable[[Transaction], bool], known: Known | None) -> None:
    while not transact(store, step, known):
        pass


def _roll_up_step(
    tx: Transaction, key: str, removed: Callable[[], Sequence[str]], linked: _Linked, begin: Start
) -> bool:
    """A child and its parent each write themselves and then read the other, so whichever is last
    sees both. The head is read first: a step that saw fewer children then fails to commit.
    """
    turn = tx.get(TURNS, key)
    if turn is None:
        return True
    if turn.state == "deleted":
        linked.decisions, linked.rolled = None, turn
        return point(tx, turn, set())
    rows = [LOOKUPS.key(key), *([SHARES.key(key)] if turn.facts.spawns else ())]
    with background(tx.store) as start:
        own, fetched = start(partial(own_facts, tx.store, turn)), start(partial(tx.prefetch, *rows))
        links = ids_by_table(tx.store, turn.link_lists)
        linked.decisions = see(tx.store, turn, links.get(DECISIONS.name, []), begin)
        linked.children = TURNS.existing(tx.store, links.get(TURNS.name, ()))
        fetched()
    linked.kontask_ids = links.get(KONTASKS.name, [])
    facts = rolled_up(tx.store, turn, own(), linked.children)
    retired = [blob for blob in turn.retired if blob not in removed()]
    rolled = linked.rolled = structs.replace(
        turn, facts=facts.head(), first_signals=first_signals(facts), retired=retired
    )
    # Whether its cost is a lower bound depends on which of its subagents have arrived.
    share = tx.get(SHARES, key) if facts.spawns else None
    wanted = set() if turn.parent else lookups_of(turn, facts)
    if share and (marked := share.marked(facts)) != share:
        save_turn(tx, rolled, marked)
        return point(tx, turn, wanted, taken=len(tx.writes()))
    tx.put(TURNS, key, rolled)
    return point(tx, turn, wanted)


def _unroll_step(tx: Transaction, key: str, added: set[str], signals: list[Signal]) -> bool:
    """Reading every subagent at each one's post would take time that grows as their square.

    Look-ups and kinds of signal are only added here, and the next roll-up drops any extra.
    """
    tx.load(TURNS.key(key), LOOKUPS.key(key))
    turn = tx.get(TURNS, key)
    if turn is None or turn.state == "deleted":
        return True
    raised = first_signals(structs.replace(turn.facts, signals=signals)) | turn.first_signals
    if turn.facts.unrolled and raised == turn.first_signals:
        tx.touch(TURNS.key(key))  # A roll-up in flight may have missed this subagent.
    else:
        own = structs.replace(own_facts(tx.store, turn).head(), unrolled=True)
        tx.put(TURNS, key, structs.replace(turn, facts=own, first_signals=raised))
    have = set(stored.lists) if (stored := tx.get(LOOKUPS, key)) else set()
    return added <= have or len(have) >= 4 * MAX_LOOKUPS or point(tx, turn, have | added)


def _adopt_kontask(tx: Transaction, turn: Turn, id: str) -> None:
    kontask = tx.get(KONTASKS, id)
    if kontask and (kontask.session_id, kontask.project) != (turn.session_id, turn.project):
        place = Place(kontask.place.turn_id, turn.session_id, project=turn.project)
        save_kontask(tx, id, structs.replace(kontask, place=place))

"""A session that carries on another's work joins that one's flow.

Its first turn says how it may: as a fork, after `/clear`, or on the same feature branch. That turn
looks back for the session to follow, and every turn looks ahead for sessions that should follow
its own. So the order of arrival does not matter. A session that somebody placed never moves.

No transcript names the session that `/clear` ended. The last one in the checkout is taken for it,
unless another ran beside that one, or it went on afterwards.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from turnledger.base import times
from turnledger.base.ids import derived_id
from turnledger.base.jsontext import Json, text_at
from turnledger.base.storage.interface import Store
from turnledger.base.storage.listing import Source, Window, all_records, list_records
from turnledger.base.storage.overlap import overlapped
from turnledger.base.storage.transactions import Known, Transaction, transact
from turnledger.derived.titles import pass_title, retitle_flow
from turnledger.record import lists
from turnledger.record.flows import FLOWS, SESSIONS, Opening, Session, ensure_flow
from turnledger.record.membership import bind
from turnledger.record.turns import BRIEFS, TURNS, Turn, TurnBrief, cursor_from

# Unrelated work follows one after another on these.
_SHARED_NAMES = """
head main master trunk default dev develop development next canary beta stable staging prod
production release gh-pages
"""
_SHARED_BRANCHES = frozenset(_SHARED_NAMES.split())
_MOST_FOLLOWING = 20


class _Way(NamedTuple):
    """A way for one session to carry on from another's turn."""

    name: str
    """The same for the two turns."""
    turns: str
    """The list that holds the earlier turn."""
    within_seconds: int
    is_clear: bool = False


def note_opening(session: Session, turn: Turn, envelope: Json) -> None:
    """Keep what the session's first turn says, in the transaction that stores the turn."""
    old = session.opening
    is_first = old is None or old.is_provisional or old.key == turn.key or turn.created_at < old.at
    if not (session.may_join and is_first) or turn.parent or not turn.visible:
        return
    ways = _ways(turn, after_clear=envelope.get("afterClear") is True)
    fork = text_at(envelope, "forkedFrom")[:128]
    session.opening = Opening(
        key=turn.key,
        at=turn.created_at,
        ways=[way.name for way in ways],
        forked_from=fork if fork and fork != session.id else None,
        is_provisional=turn.state == "opened",
    )


def join_flow(store: Store, turn: Turn, known: Known) -> Session | None:
    """Look back, if the turn that was just stored is its session's first. Returns the session."""
    session = Transaction(store, known).get(SESSIONS, turn.session_id)
    if session and _looks_back(session, turn):
        return _move(store, session.id, known, afresh=True)
    return session


def lead_others(store: Store, turn: Turn, joined: Callable[[], Session | None]) -> None:
    """Look ahead. `joined` waits for `join_flow`."""
    may_follow = list(_may_follow(store, turn))
    if (session := joined()) and _looks_back(session, turn):
        _bring_followers(store, session)
    if session and session.cleared_at and session.cleared_at < turn.created_at and not turn.parent:
        followers = all_records(store, SESSIONS, [Source(lists.followers(session.id))])
        may_follow += [other.id for other in followers]
    for id in may_follow:
        if other := _move(store, id, {}, afresh=True):
            _bring_followers(store, other)


def _looks_back(session: Session, turn: Turn) -> bool:
    opening = session.opening
    if opening is None or opening.key != turn.key or turn.parent or not turn.visible:
        return False
    return opening.may_follow or bool(session.follows)


def _ways(turn: TurnBrief, *, after_clear: bool) -> Iterator[_Way]:
    """The surest first."""
    if not turn.project:
        return
    if after_clear:
        name = lists.opened_on(f"clear {turn.project} {turn.posted_by} {turn.root}")
        turns = lists.in_project(lists.by_poster(turn.posted_by), turn.project)
        yield _Way(name, turns, times.DAY_SECONDS, is_clear=True)
    if turn.branch and turn.branch.lower() not in _SHARED_BRANCHES:
        name = lists.opened_on(f"branch {turn.project} {turn.branch}")
        turns = lists.in_project(lists.by_branch(turn.branch), turn.project)
        yield _Way(name, turns, 14 * times.DAY_SECONDS)


def _may_follow(store: Store, turn: Turn) -> Iterator[str]:
    """Forks of the turn's session that are still apart, and the next to open in each way."""
    if turn.parent or turn.state != "posted":
        return
    ways = list(_ways(turn, after_clear=True))
    sources = map(Source, [*(way.name for way in ways), lists.awaiting_fork(turn.session_id)])
    window = Window(_MOST_FOLLOWING, since=turn.created_at, oldest_first=True)
    # By way, the time of a later turn, which those who open after it follow instead.
    nearer: dict[str, str] = {}
    listed = list_records(store, SESSIONS, list(sources), window).records
    others = [(each.opening, each) for each in listed if each.opening]
    for opening, other in sorted(others, key=lambda pair: pair[0].at):
        if other.id == turn.session_id:
            continue
        apart = times.to_millis(opening.at) - times.to_millis(turn.created_at)
        reached = (way.name for way in ways if 0 <= apart <= way.within_seconds * 1000)
        near = {name for name in reached if opening.at <= nearer.get(name, opening.at)}
        is_later = other.follows_at < turn.created_at and not near.isdisjoint(opening.ways)
        is_fork = opening.forked_from == turn.session_id
        # Any turn before a `/clear` may show that two sessions ran at once.
        is_cleared = any(way.is_clear and way.name in near & {*opening.ways} for way in ways)
        if is_cleared or ((is_fork or is_later) and other.follows != turn.session_id):
            yield other.id
        if opening.at > turn.created_at and not opening.is_provisional:
            nearer = dict.fromkeys(opening.ways, opening.at) | nearer


def _move(store: Store, id: str, known: Known, *, afresh: bool) -> Session | None:
    """Put a session with the one that it follows."""
    session, left = transact(store, partial(_follow, id=id, afresh=afresh), known)
    if left:
        transact(store, partial(retitle_flow, id=left), known)
    return session


def _bring_followers(store: Store, first: Session) -> None:
    seen, due = {first.id}, [first]
    while due:
        leader = due.pop()
        for other in all_records(store, SESSIONS, [Source(lists.followers(leader.id))]):
            if other.id not in seen and other.flow_id != leader.flow_id:
                seen.add(other.id)
                due += filter(None, [_move(store, other.id, {}, afresh=False)])


def _follow(tx: Transaction, id: str, *, afresh: bool) -> tuple[Session | None, str | None]:
    """Returns the session, and the flow that it has left if that needs another title."""
    session = tx.get(SESSIONS, id)
    if session is None or not session.may_join or session.opening is None:
        return session, None
    followed = session.follows
    tx.prefetch(TURNS.key(session.opening.key), FLOWS.key(session.flow_id or ""))
    if afresh:
        session.follows, session.follows_at = _leader(tx, session, session.opening)
        tx.put(SESSIONS, id, session)
    leader = tx.get(SESSIONS, session.follows) if session.follows else None
    old = tx.get(FLOWS, session.flow_id or "")
    was_left = followed and not leader and (gone := tx.get(SESSIONS, followed)) and gone.deleted
    if old is None or was_left or (leader and leader.flow_id == old.id) or old.was_edited:
        return session, None
    new = tx.get(FLOWS, leader.flow_id) if leader and leader.flow_id else None
    if new is None or new.is_closed or new.project != session.project:
        home = derived_id("flow", id)
        if not followed or home == old.id or ((own := tx.get(FLOWS, home)) and own.deleted):
            return session, None
        new = ensure_flow(tx, home, at=session.created_at, by=session.created_by)
    bind(tx, session, new.id)
    pass_title(tx, session)
    if (old := tx.get(FLOWS, old.id)) and old.is_empty:
        tx.put(FLOWS, old.id, None)
    return session, old.id if old and old.title_from == session.title_from else None


def _leader(tx: Transaction, session: Session, opening: Opening) -> tuple[str | None, str]:
    """The session to follow, and the time of its turn that this one carries on from."""
    if opening.forked_from and (origin := tx.get(SESSIONS, opening.forked_from)):
        return origin.id, opening.at
    # The commit need not check its head: any change that bears on this also changes its session.
    first = TURNS.read(*tx.prefetch(TURNS.key(opening.key)))
    if first is None or not first.visible:
        return session.follows, session.follows_at
    ways = [way for way in _ways(first, after_clear=True) if way.name in opening.ways]
    last_turns = overlapped(tx.store, partial(_turn_before, tx.store, first), ways)
    for way, turn in zip(ways, last_turns, strict=True):
        if turn and (not way.is_clear or _take_as_cleared(tx, turn.session_id, first, way)):
            return turn.session_id, turn.created_at
    return None, ""


def _take_as_cleared(tx: Transaction, id: str, first: Turn, way: _Way) -> bool:
    """False if the ledger shows that the `/clear` before `first` may have ended another session."""
    session = tx.get(SESSIONS, id)
    if session is None:
        return False
    window = Window(1, since=first.created_at, until=_moved(first.created_at, way.within_seconds))
    went_on = list_records(
        tx.store,
        BRIEFS,
        [Source(lists.main_thread(id))],
        window,
        lambda turn: turn.created_at > first.created_at,
    ).records
    if went_on or _turn_before(tx.store, first, way, beside=session):
        return False
    session.cleared_at = min(session.cleared_at or first.created_at, first.created_at)
    tx.put(SESSIONS, id, session)
    return True


def _turn_before(
    store: Store, first: Turn, way: _Way, beside: Session | None = None
) -> TurnBrief | None:
    """With `beside`, one that a third session began after that one had."""
    left_out = (first.session_id, beside and beside.id)

    def keep(turn: TurnBrief) -> bool:
        is_other = turn.state == "posted" and turn.session_id not in left_out
        is_alike = not way.is_clear or turn.agent == first.agent
        return is_other and is_alike and way in _ways(turn, after_clear=True)

    since = _moved(first.created_at, -way.within_seconds)
    if beside:
        since = max(since, beside.opening.at if beside.opening else beside.created_at)
    window = Window(1, cursor_from(first), since)
    return next(iter(list_records(store, BRIEFS, [Source(way.turns)], window, keep).records), None)


def _moved(time: str, seconds: int) -> str:
    return times.from_millis(max(times.to_millis(time) + seconds * 1000, 0))

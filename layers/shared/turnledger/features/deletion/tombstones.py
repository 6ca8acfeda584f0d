"""The first step of a deletion: one transaction that makes it stick and queues the rest.

A tombstone keeps ids, times and who deleted the thing, and none of its text.
"""

from typing import Literal, NamedTuple

from turnledger.base.errors import Conflict
from turnledger.base.storage.interface import Key, Put
from turnledger.base.storage.transactions import Transaction
from turnledger.record import lists
from turnledger.record.event_log import Log
from turnledger.record.facts import Facts, Tokens
from turnledger.record.flows import FLOWS, SESSIONS, TO_DELETE, Flow, Session, sessions_of
from turnledger.record.membership import bind
from turnledger.record.removed_text import REMOVED
from turnledger.record.turn_saving import save_turn
from turnledger.record.turns import TURNS, Excerpt, Turn

Kind = Literal["turn", "session", "flow"]


class Stamp(NamedTuple):
    at: str
    by: str


class Identity(NamedTuple):
    """What is left of a deleted turn."""

    key: str
    id: str
    request_id: str
    session_id: str
    parent: str | None
    created_at: str

    @classmethod
    def of(cls, turn: Turn) -> "Identity":
        return cls._make(getattr(turn, name) for name in cls._fields)


DELETION_QUEUES = lists.in_all_projects(TO_DELETE)


def queued(kind: Kind, id: str) -> Key:
    """Turns are many, and spread over shards. Readers find leaving sessions with one query."""
    partition = DELETION_QUEUES[lists.shard_of(id)] if kind == "turn" else TO_DELETE
    return Key(partition, f"{kind}#{id}")


def tombstone_turn(tx: Transaction, known: Identity, stamp: Stamp) -> bool:
    """Each of these returns False if the thing was already deleted."""
    stored = tx.get(TURNS, known.key)
    if stored and stored.state == "deleted":
        return False
    tombstone = Turn(
        **(Identity.of(stored) if stored else known)._asdict(),
        state="deleted",
        project=stored.project if stored else "",
        posted_at=stamp.at,
        posted_by=stamp.by,
        outcome="completed",
        prompt=Excerpt("", 0),
        answer=Excerpt("", 0),
        tokens=Tokens(),
        facts=Facts(),
        log=Log("", {}),
    )
    save_turn(tx, tombstone, None)
    tx.put(REMOVED, known.key, None)
    tx.write(Put(queued("turn", known.key), b""))
    return True


def tombstone_session(tx: Transaction, id: str, stamp: Stamp) -> bool:
    if session := tx.get(SESSIONS, id):
        if session.deleted:
            return False
        flow_id = session.flow_id
        bind(tx, session, None)
        if flow_id and (flow := tx.get(FLOWS, flow_id)) and not flow.totals.count("sessions"):
            _retire(tx, flow, stamp)
    tx.put(SESSIONS, id, Session(id=id, created_at=stamp.at, created_by=stamp.by, deleted=True))
    tx.write(Put(queued("session", id), b""))
    return True


def _retire(tx: Transaction, flow: Flow, stamp: Stamp) -> None:
    """A flow has lost its last session. It stays if somebody named it or put anything in it."""
    if flow.is_left_over:
        tx.put(FLOWS, flow.id, _flow_tombstone(flow.id, stamp))
    elif not flow.is_titled_by_hand and flow.status == "active":
        flow.status = "abandoned"
        tx.put(FLOWS, flow.id, flow)


def tombstone_flow(tx: Transaction, id: str, stamp: Stamp) -> bool:
    # A session that joins after this read changes the flow's row, and so fails the commit.
    flow = tx.get(FLOWS, id)
    if flow and flow.deleted:
        return False
    refuse_sessions(id, sessions_of(tx.store, id))
    tx.put(FLOWS, id, _flow_tombstone(id, stamp))
    tx.write(Put(queued("flow", id), b""))
    return True


def _flow_tombstone(id: str, stamp: Stamp) -> Flow:
    return Flow(id=id, created_at=stamp.at, created_by=stamp.by, deleted=True)


def refuse_sessions(flow_id: str, sessions: list[Session]) -> None:
    if sessions:
        raise Conflict(
            f"Flow {flow_id} still has sessions ({len(sessions):,}, such as {sessions[0].id}); "
            "move them to another flow, or delete them too with withSessions (--with-sessions)."
        )

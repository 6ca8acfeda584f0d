"""Storing a turn: the log first, then one transaction that makes it visible, then the rest."""

from collections.abc import Callable, Mapping
from functools import partial

from msgspec import structs

from turnledger.base.roles import Role
from turnledger.base.storage.interface import Key, Row, Store
from turnledger.base.storage.overlap import background
from turnledger.base.storage.transactions import Known, Transaction, transact
from turnledger.base.storage.upgrade import note_derivation
from turnledger.derived.reconcile import reconcile
from turnledger.features.deletion.erasure import delete_turn, work_through
from turnledger.features.deletion.tombstones import Identity, Stamp
from turnledger.features.ingest.identity import Poster
from turnledger.features.ingest.joining import join_flow, lead_others
from turnledger.features.ingest.read_ahead import named_in
from turnledger.features.ingest.stand_ins import absorbed, emptied, taken_in
from turnledger.features.ingest.transaction import Ingest, Mode, Stored
from turnledger.record.posted import Posted
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import Turn


def store_turn(
    store: Store,
    posted: Posted,
    *,
    at: str,
    by: str,
    role: Role = "owner",
    mode: Mode = "grow",
    reader: ProjectReader | None = None,
    early: Mapping[Key, Row | None] = {},
    also: Callable[[Turn], None] = lambda _: None,
) -> Stored:
    """Store a validated, redacted turn. Safe to repeat: a repeat finishes what a crash left.

    `early` are rows that have just been read. `also` is more to do once the turn is stored.
    """
    note_derivation(store)
    ingest = Ingest(store, posted, at, Poster(by, role), mode, reader or ProjectReader(store))

    def work(tx: Transaction) -> Stored:
        tx.assume(early)
        tx.prefetch(*named_in(posted))
        return ingest.attempt(tx)

    known: Known = {}
    stored = transact(store, work, known)
    ingest.discard_drafts(stored.turn)
    if stored.turn is None:
        # Its own subagents name only this turn, so a tombstone must keep them out too.
        key = posted.request_id
        refused = Identity(key, posted.id, key, posted.session_id, posted.parent, at)
        work_through(delete_turn(store, refused, Stamp(at, by)), None)
    if stored.turn is None or stored.result == "deleted":
        return stored
    others = ingest.stand_in, *absorbed(store, posted), *taken_in(store, posted, stored.turn)
    for needless in filter(None, others):
        if ingest.poster.owns(needless):
            store_turn(store, emptied(posted, needless), at=at, by=by, role=role, mode="hide")
            known.clear()
    turn = stored.turn
    with background(store) as begin:
        joined = begin(partial(join_flow, store, turn, known))
        led = begin(partial(lead_others, store, turn, joined))
        done = begin(partial(also, turn))
        decision_ids = reconcile(store, turn, known, joined)
        flow_id = session.flow_id if (session := joined()) else None
        stored = structs.replace(stored, flow_id=flow_id, decision_ids=decision_ids)
        led()
        done()
    # Which decisions a turn has says something of its events.
    return structs.replace(stored, decision_ids=[]) if ingest.is_blind else stored

"""What a turn's arrival does to its session: the flow, the sequence and the opened turn."""

from msgspec import structs

from turnledger.base.ids import derived_id, new_id
from turnledger.base.storage.transactions import Transaction
from turnledger.features.ingest.joining import note_opening
from turnledger.features.ingest.stand_ins import is_cut_run
from turnledger.record.flows import FLOWS, SESSIONS, Session, ensure_flow, ensure_session
from turnledger.record.membership import bind
from turnledger.record.posted import Posted
from turnledger.record.turn_saving import save_turn
from turnledger.record.turns import TURNS, Turn


def join_session(tx: Transaction, turn: Turn, posted: Posted, *, is_new: bool) -> Turn:
    """Bind the turn's session if it has no flow, and return the turn with its sequence."""
    session = ensure_session(tx, turn.session_id, at=turn.created_at, by=turn.posted_by)
    session.provider = session.provider or posted.envelope.get("provider")
    ensure_bound(tx, session, posted.flow_id, at=turn.created_at, by=turn.posted_by)
    note_opening(session, turn, posted.envelope)
    session.has_cut_run |= is_cut_run(posted.envelope)
    if session.opened == turn.key:
        session.opened = None
    if turn.parent:
        return structs.replace(turn, sequence=None)
    if is_new or turn.sequence is None:
        _hide_opened(tx, session, turn.posted_by)
        sequence = session.sequence + 1 if posted.sequence is None else posted.sequence
        session.sequence = max(session.sequence, sequence)
        turn = structs.replace(turn, sequence=sequence)
    if turn.state == "opened":
        session.opened = turn.key
    return turn


def release_number(tx: Transaction, turn: Turn) -> Turn:
    """Give back the number of an opened turn that never began, if no later one has been given."""
    session = tx.get(SESSIONS, turn.session_id)
    if session is None or session.sequence != turn.sequence:
        return turn
    session.sequence -= 1
    tx.put(SESSIONS, session.id, session)
    return structs.replace(turn, sequence=None)


def ensure_bound(tx: Transaction, session: Session, asked: str | None, *, at: str, by: str) -> None:
    """Give a session the flow asked for, or else one of its own. A deleted flow stays deleted."""
    if session.flow_id:
        return
    for id in filter(None, (asked, derived_id("flow", session.id), new_id("flow"))):
        flow = tx.get(FLOWS, id)
        if flow is None or not flow.deleted:
            session.may_join = id != asked
            bind(tx, session, ensure_flow(tx, id, at=at, by=by).id)
            return


def _hide_opened(tx: Transaction, session: Session, by: str) -> None:
    """A turn that was opened and never posted was most likely abandoned at the prompt."""
    empty = tx.get(TURNS, session.opened) if session.opened else None
    if empty and empty.state == "opened" and empty.posted_by == by:
        save_turn(tx, structs.replace(empty, state="hidden"), None)
    session.opened = None

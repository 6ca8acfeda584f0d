"""Putting an export's records into a store that may hold them already.

The store's own record wins, unless the exported one is a later state of it: a turn that grew, a
review that went further, a kontask that was answered, or a deletion.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import structs

from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.derived.attribution import given
from turnledger.derived.decisions import reconcile_decisions
from turnledger.derived.judged import is_judged, makes_claim_of
from turnledger.derived.resolution import reconcile_concerns
from turnledger.features.backup import lines
from turnledger.features.decisions.succession import withdraw
from turnledger.features.deletion.erasure import erase, goes_with_turn, work_through
from turnledger.features.deletion.tombstones import (
    Identity,
    Kind,
    Stamp,
    tombstone_flow,
    tombstone_session,
    tombstone_turn,
)
from turnledger.features.ingest.commit import store_turn
from turnledger.features.ingest.transaction import Mode
from turnledger.features.ingest.wire import normalise
from turnledger.features.kontasks.documents import card_of
from turnledger.record.audit import AUDIT, Entry
from turnledger.record.decisions import DECISIONS, DETECTED_IN, Decision, Review, save_decision
from turnledger.record.family import turn_in
from turnledger.record.feedback import DELIVERIES, Delivery
from turnledger.record.flows import FLOWS, SESSIONS, Flow, Session, ensure_flow
from turnledger.record.kontasks import KONTASKS, Kontask, save_document, save_kontask
from turnledger.record.membership import attribute_session, bind, convert_scope
from turnledger.record.ownership import Place, locate, with_project
from turnledger.record.posted import EARLIER_VERSIONS, earlier_versions
from turnledger.record.prices import Price, put_price, stored_price
from turnledger.record.projects import Attribution
from turnledger.record.turn_saving import save_turn
from turnledger.record.turns import NAMES, TURNS, ReviewerCheck, Turn, turn_named

Result = Literal["created", "updated", "unchanged", "stale", "deleted"]
"""`deleted`: it was left out, because this store has deleted it or what it belongs to."""


def merge_price(tx: Transaction, line: lines.PriceLine) -> Result:
    stored = stored_price(tx, line.model)
    if stored and stored.set_at >= line.set_at:
        return "unchanged"
    put_price(tx, line.model, Price(**structs.asdict(line)))
    return "updated" if stored else "created"


def merge_deleted_turn(store: Store, line: lines.DeletedTurnLine) -> Result:
    known = turn_named(store, line.request_id) or turn_named(store, line.id)
    key = known.key if known else line.first_name
    turn = Identity(
        key, line.id, line.request_id, line.session_id, line.parent_turn_id, line.created_at
    )
    return _delete(store, "turn", key, partial(tombstone_turn, known=turn, stamp=_stamp(line)))


def merge_deleted_session(store: Store, line: lines.DeletionLine) -> Result:
    return _delete(
        store, "session", line.id, partial(tombstone_session, id=line.id, stamp=_stamp(line))
    )


def merge_deleted_flow(store: Store, line: lines.DeletionLine) -> Result:
    return _delete(store, "flow", line.id, partial(tombstone_flow, id=line.id, stamp=_stamp(line)))


def merge_flow(tx: Transaction, line: lines.FlowLine) -> Result:
    flow, stored = Flow(**structs.asdict(line), reach=0), tx.get(FLOWS, line.id)
    for name in filter(None, (flow.title_from, flow.scope_from)):
        if (source := _turn(tx, name)) and source.state == "deleted":
            flow.forget(source.names)
    if stored is None:
        convert_scope(tx, flow)
        tx.put(FLOWS, flow.id, flow)
        return "created"
    if stored.deleted:
        return "deleted"
    # A flow that a turn made on its way in takes the description that somebody wrote.
    if flow.was_edited and not stored.was_edited:
        convert_scope(tx, flow)
        flow.project = flow.project if flow.chose_project else stored.project
        flow.totals, flow.reach = stored.totals, stored.reach
        flow.active_at = max(flow.active_at or "", stored.active_at or "") or None
        tx.put(FLOWS, flow.id, flow)
        return "updated"
    return "unchanged"


def merge_session(tx: Transaction, line: lines.SessionLine) -> Result:
    stored = tx.get(SESSIONS, line.id)
    if stored and stored.deleted:
        return "deleted"
    at, by = line.created_at, line.created_by
    session = stored or Session(id=line.id, created_at=at, created_by=by)
    session.session_type = session.session_type or line.session_type
    session.provider = session.provider or line.provider
    session.sequence = max(session.sequence, line.sequence)
    tx.put(SESSIONS, session.id, session)
    if line.project and not session.project:
        attribute_session(tx, session, given(line.project))
    flow = tx.get(FLOWS, line.flow_id) if line.flow_id else None
    if line.flow_id and not session.flow_id and not (flow and flow.deleted):
        bind(tx, session, ensure_flow(tx, line.flow_id, at=at, by=by).id)
    return "created" if stored is None else "updated" if tx.writes() else "unchanged"


def merge_turn(store: Store, line: lines.TurnLine) -> Result:
    posted = structs.replace(
        normalise(line.turn), attribution=Attribution(line.project, line.root, line.basis)
    )
    # It was unwrapped when it was first posted, and what is left is the user's own.
    posted.envelope["prompt"] = line.turn.prompt.present()
    if earlier := earlier_versions(line.turn.unknown):
        posted.envelope[EARLIER_VERSIONS] = earlier
    mode: Mode = "grow" if line.state == "posted" else "open"
    post = partial(store_turn, store, at=line.posted_at, by=line.posted_by, mode=mode)
    is_renamed = line.first_name == posted.id != posted.request_id
    first = None
    if is_renamed and not any(NAMES.get_many(store, (posted.id, posted.request_id))):
        first = post(structs.replace(posted, request_id=posted.id))
    stored = post(posted)
    if stored.turn and stored.result == "created" and line.state == "hidden":
        transact(store, partial(_hide, key=stored.turn.key))
    result = (first or stored).result
    if stored.turn and line.check:
        key, check = stored.turn.key, ReviewerCheck(**structs.asdict(line.check))
        if transact(store, partial(_merge_check, key=key, check=check)) and result == "unchanged":
            result = "updated"
        reconcile_concerns(store, key)
    return result


def _merge_check(tx: Transaction, key: str, check: ReviewerCheck) -> bool:
    turn = tx.get(TURNS, key)
    if turn is None or turn.state == "deleted" or (turn.check and turn.check.at >= check.at):
        return False
    tx.put(TURNS, key, structs.replace(turn, check=check))
    return True


def merge_told(tx: Transaction, line: lines.ToldLine) -> Result:
    notice = f"{line.verdict_at}#{line.decision_id}"
    if _is_gone(tx, Place(session_id=line.session_id)):
        return "deleted"
    if tx.get(DELIVERIES, line.session_id, notice):
        return "unchanged"
    tx.put(DELIVERIES, line.session_id, Delivery(notice, line.turn_id, line.to or {}), notice)
    return "created"


def merge_kontask(tx: Transaction, line: lines.KontaskLine) -> Result:
    stored = tx.get(KONTASKS, line.id)
    if stored and (stored.answer or not line.answer):
        return "unchanged"
    if _is_gone(tx, line.place()):
        return "deleted"
    kontask = Kontask(
        id=line.id,
        place=stored.place if stored else _locate(tx, line, line.posted_by),
        created_at=line.created_at,
        posted_at=line.posted_at,
        posted_by=line.posted_by,
        card=card_of(line.id, line.document, answered=bool(line.answer)),
        answer=line.answer.known() if line.answer else None,
        fingerprint=line.fingerprint,
        revision=line.revision,
    )
    save_document(tx, line.id, line.document)
    save_kontask(tx, line.id, kontask)
    return "updated" if stored else "created"


def merge_decision(store: Store, line: lines.DecisionLine) -> Result:
    if line.origin == "detected" and not line.history and not line.superseded_by:
        return "unchanged"  # Its turn has made it again.
    result = transact(store, partial(_merge_decision, line=line))
    if line.origin != "kontask" and line.turn_id and (name := NAMES.get(store, line.turn_id)):
        reconcile_decisions(store, name.key)
    return result


def merge_audit(tx: Transaction, line: lines.AuditLine) -> Result:
    if tx.get(AUDIT, line.id):
        return "unchanged"
    tx.put(AUDIT, line.id, Entry(**line.without("id")))
    return "created"


def _merge_decision(tx: Transaction, line: lines.DecisionLine) -> Result:
    members = line.without("turn_id", "session_id", "flow_id", "history")
    history = [Review(**structs.asdict(review)) for review in line.history]
    detected_in = DETECTED_IN.get(line.type) if line.origin == "detected" else None
    theirs = Decision(**members, place=line.place(), history=history, detected_in=detected_in)
    successor = tx.get(DECISIONS, theirs.superseded_by) if theirs.superseded_by else None
    if successor and successor.rejected:
        theirs = structs.replace(theirs, superseded_by=None)
    stored = tx.get(DECISIONS, line.id)
    if stored:
        if history[: len(stored.history)] != stored.history:
            return "stale"
        superseded_by = stored.superseded_by or theirs.superseded_by
        claim = stored
        if is_judged(theirs) and not makes_claim_of(stored, theirs):
            if is_judged(stored):
                return "stale"
            # The turn has come to show something else, which is not what was judged.
            claim = structs.replace(theirs, place=stored.place)
        merged = structs.replace(claim, history=history, superseded_by=superseded_by)
    elif _is_gone(tx, theirs.place, with_turn=goes_with_turn(theirs)):
        withdraw(tx, theirs)
        return "deleted"
    elif _is_rival_answer(tx, theirs):
        return "stale"
    else:
        merged = structs.replace(theirs, place=_locate(tx, line, line.created_by))
    if merged.rejected:
        withdraw(tx, merged)
    save_decision(tx, line.id, merged)
    return "unchanged" if merged == stored else "updated" if stored else "created"


def _is_rival_answer(tx: Transaction, decision: Decision) -> bool:
    """A kontask is answered once, and this store's copy may have had another answer."""
    metadata: Json = decision.content.get("metadata", {})
    kontask = decision.origin == "kontask" and tx.get(
        KONTASKS, str(metadata.get("kontaskId"))[:128]
    )
    return bool(kontask and kontask.answer and kontask.answer["decisionId"] != decision.id)


def _delete(store: Store, kind: Kind, id: str, tombstone: Callable[[Transaction], bool]) -> Result:
    is_new = transact(store, tombstone)
    work_through(erase(store, kind, id), None)
    return "created" if is_new else "unchanged"


def _stamp(line: lines.DeletionLine) -> Stamp:
    return Stamp(line.deleted_at, line.deleted_by)


def _turn(tx: Transaction, name: str | None) -> Turn | None:
    return turn_in(tx, name) if name else None


def _is_gone(tx: Transaction, place: Place, *, with_turn: bool = True) -> bool:
    turn = _turn(tx, place.turn_id)
    session_id = turn.session_id if turn else place.session_id
    holder = tx.get(SESSIONS, session_id) if session_id else tx.get(FLOWS, place.flow_id or "")
    return bool((holder and holder.deleted) or (with_turn and turn and turn.state == "deleted"))


def _locate(tx: Transaction, line: lines.PlacedLine, by: str) -> Place:
    """As for a new record, except that a recorded decision may name a deleted turn."""
    turn = _turn(tx, line.turn_id)
    asked = Place(None, turn.session_id if turn else line.session_id, line.flow_id)
    place = locate(tx, asked, at=line.created_at, by=by)
    return with_project(tx, structs.replace(place, turn_id=line.turn_id))


def _hide(tx: Transaction, key: str) -> None:
    if (turn := tx.get(TURNS, key)) and turn.state == "opened":
        save_turn(tx, structs.replace(turn, state="hidden"), None)

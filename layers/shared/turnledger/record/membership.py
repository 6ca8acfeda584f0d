"""Putting a session in a flow and a project, and keeping the totals of both in step."""

from turnledger.base import times
from turnledger.base.storage.tables import ids_by_table
from turnledger.base.storage.transactions import Transaction
from turnledger.record import lists
from turnledger.record.flows import (
    FLOWS,
    SESSIONS,
    Flow,
    Session,
    holds_cards_or_decisions,
    sessions_of,
)
from turnledger.record.projects import PROJECTS, Attribution, counted_in, project_named
from turnledger.record.totals import Sign, Tally, Totals


def bind(tx: Transaction, session: Session, flow_id: str | None) -> None:
    """Put a session, with its totals, in a flow that exists, or in none."""
    if flow_id == session.flow_id:
        return
    share = session.share()
    _add_to_flow(tx, session.flow_id, share, -1)
    _relist_without(tx, session)
    _add_to_flow(tx, flow_id, share, 1, session)
    session.flow_id = flow_id
    session.has_moved |= bool(session.totals.figure("verdicts"))
    tx.put(SESSIONS, session.id, session)
    if session.project:
        _lead_flow(tx, session, lists.NO_PROJECT)
    elif flow_id and (flow := tx.get(FLOWS, flow_id)) and flow.chose_project:
        attribute_session(tx, session, Attribution(flow.project))


def attribute_session(tx: Transaction, session: Session, attribution: Attribution) -> None:
    """Give a session a project, which its flow takes too unless it has another."""
    left, session.attribution = session.project, attribution
    tx.put(SESSIONS, session.id, session)
    if left != session.project:
        _add_to_flow(tx, session.flow_id, Totals.of(counted_in(left), {}), -1)
        _add_to_flow(tx, session.flow_id, Totals.of(counted_in(session.project), {}), 1)
        session.has_moved |= holds_cards_or_decisions(session.totals)
        _lead_flow(tx, session, left)


def choose_project(tx: Transaction, flow: Flow, scope: str | None, *, at: str) -> None:
    """Put a flow in the project of this name. With None, its sessions lead it again."""
    flow.scope, flow.scope_from, flow.chose_project = None, None, bool(scope)
    if scope:
        flow.project = project_named(tx, scope, at=at).id
        tx.touch(PROJECTS.key(flow.project))


def convert_scope(tx: Transaction, flow: Flow) -> None:
    """Turn the name that somebody gave a flow in format 1 into its project."""
    if flow.scope and not flow.scope_from:
        choose_project(tx, flow, flow.scope, at=flow.created_at)


def _lead_flow(tx: Transaction, session: Session, left: str) -> None:
    flow = tx.get(FLOWS, session.flow_id) if session.flow_id else None
    if flow is None or flow.chose_project or flow.project == session.project:
        return
    if flow.scope and not flow.scope_from:
        return  # Somebody chose it in format 1: see `convert_scope`.
    is_alone = flow.project == left and len(flow.totals.tally("sessions").names) == 1
    if session.project and (not flow.project or is_alone):
        flow.project, flow.scope, flow.scope_from = session.project, None, None
        tx.put(FLOWS, flow.id, flow)
        session.has_moved |= holds_cards_or_decisions(flow.totals)


def book(
    tx: Transaction, share: Totals, sign: Sign, *, at: str, session: str | None, flow: str | None
) -> None:
    """Count a record's share in, or out of, its session and that one's flow; else its own flow."""
    holder = tx.get(SESSIONS, session) if session else None
    if session and holder:
        holder.totals.add(share, sign)
        earliest, latest = holder.span or (at, at)
        holder.span = (min(earliest, at), max(latest, at))
        holder.is_long = holder.reach > times.DAY_SECONDS * 1000
        tx.put(SESSIONS, session, holder)
        flow = holder.flow_id
    _add_to_flow(tx, flow, share, sign, holder)


def _relist_without(tx: Transaction, leaving: Session) -> None:
    """Rebuild the old flow's lists that may name what the session held without listing it.

    The other sessions are read outside the transaction, but none changes without its flow's row.
    """
    doubtful = [name for name, tally in leaving.totals.lists.items() if tally.unlisted]
    if not doubtful or not leaving.flow_id or not (flow := tx.get(FLOWS, leaving.flow_id)):
        return
    others = [other for other in sessions_of(tx.store, flow.id) if other.id != leaving.id]
    own_kontasks = ids_by_table(tx.store, [lists.of_flow(flow.id)]).get("kontask", [])
    for name in doubtful:
        flow.totals.lists[name] = tally = Tally.of(own_kontasks if name == "kontasks" else ())
        for other in others:
            tally.add(other.totals.tally(name), 1)
    tx.put(FLOWS, flow.id, flow)


def _add_to_flow(
    tx: Transaction, id: str | None, share: Totals, sign: Sign, session: Session | None = None
) -> None:
    if id and (flow := tx.get(FLOWS, id)):
        if session:
            flow.cover(session)
        flow.totals.add(share, sign)
        tx.put(FLOWS, id, flow)

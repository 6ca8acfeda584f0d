"""Taking a deleted turn's folder out of its session, and an emptied project out of the ledger."""

from functools import partial

from turnledger.base.storage.interface import Store
from turnledger.base.storage.listing import Source, Window, all_records, list_records
from turnledger.base.storage.tables import id_at
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.derived.moves import follow_session
from turnledger.record import lists
from turnledger.record.flows import FLOWS, SESSIONS, Session
from turnledger.record.membership import attribute_session
from turnledger.record.projects import ALIASES, PROJECTS, Attribution
from turnledger.record.turns import TURNS, Turn


def forget_attribution(store: Store, deleted: Turn) -> None:
    """What is left of the project keeps its id, and so rejoins it if its repository comes back."""
    if session := transact(store, partial(_reattribute, id=deleted.session_id)):
        follow_session(store, session)
    drop_if_empty(store, deleted.project)


def drop_if_empty(store: Store, project: str) -> None:
    if project and transact(store, partial(_drop_if_empty, id=project)):
        for position in ALIASES.positions(store, lists.of_project(project)):
            transact(store, partial(_drop_alias, id=id_at(position)))


def _reattribute(tx: Transaction, id: str) -> Session | None:
    """By its first turn in its own project or, if none is left there, in any."""
    session = tx.get(SESSIONS, id)
    if session is None or not session.attribution.basis:
        return session
    attribution = Attribution(session.project)
    if first := _first(tx, session, session.project) or _first(tx, session, None):
        attribution = first.attribution
    attribute_session(tx, session, attribution)
    return session


def _first(tx: Transaction, session: Session, project: str | None) -> Turn | None:
    found = list_records(
        tx.store,
        TURNS,
        [session.source()],
        Window(1, oldest_first=True),
        keep=lambda turn: turn.visible and bool(turn.project) and project in (None, turn.project),
    )
    # Reading it again makes the commit fail if that turn is being deleted too.
    first = tx.get(TURNS, found.records[0].key) if found.records else None
    return first if first is None or first.visible else _first(tx, session, project)


def _drop_if_empty(tx: Transaction, id: str) -> bool:
    """True if it is gone."""
    project, store = tx.get(PROJECTS, id), tx.store
    turns, sessions, flows = (
        [Source(lists.in_project(name, id))] for name in (lists.TURNS, lists.SESSIONS, lists.FLOWS)
    )
    if project and (
        project.pinned
        or list_records(store, TURNS, turns, Window(1)).records
        # No list of turns shows a subagent whose parent never came, but its session does.
        or any(each.attribution.root for each in all_records(store, SESSIONS, sessions))
        or any(flow.chose_project for flow in all_records(store, FLOWS, flows))
    ):
        return False
    tx.put(PROJECTS, id, None)
    return True


def _drop_alias(tx: Transaction, id: str) -> None:
    if (alias := tx.get(ALIASES, id)) and tx.get(PROJECTS, alias.project) is None:
        tx.put(ALIASES, id, None)

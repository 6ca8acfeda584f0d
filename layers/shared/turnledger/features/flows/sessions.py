"""Creating, reading and moving sessions."""

from functools import partial

from turnledger.base import times
from turnledger.base.contract.operation import Context
from turnledger.base.contract.replies import CursorFrame, Page, cursor_page
from turnledger.base.contract.requests import Id, Index, Label, ListRead, ObjectRead, Request
from turnledger.base.errors import Conflict
from turnledger.base.ids import new_id
from turnledger.base.storage.listing import Source
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.derived.attribution import given
from turnledger.derived.moves import follow_session
from turnledger.derived.titles import pass_title, retitle_flow
from turnledger.features.flows.contents import whole_lists
from turnledger.features.flows.views import SessionView, session_view
from turnledger.record import lists
from turnledger.record.flows import (
    FLOWS,
    SESSIONS,
    Session,
    ensure_flow,
    ensure_session,
    live_flow,
    live_session,
)
from turnledger.record.idempotency import claim
from turnledger.record.membership import attribute_session, bind
from turnledger.record.ownership import Place
from turnledger.record.projects import project_named
from turnledger.record.reader import ProjectReader


class _SessionMembers(Request):
    session_type: Label | None = None
    provider: Label | None = None
    flow_id: Id | None = None


class NewSession(_SessionMembers):
    id: Id | None = None
    scope: Label | None = None
    turn_sequence: Index = 0


class SessionChange(_SessionMembers):
    id: Id


class SessionQuery(ObjectRead):
    id: Id


class SessionsQuery(ListRead):
    agent: str | None = None
    scope: str | None = None
    flow_id: Id | None = None


class SessionList(CursorFrame):
    sessions: list[SessionView]


def create_session(context: Context, new: NewSession) -> SessionView:
    """Start a session. Without `flowId`, its first turn gives it a flow.

    Its turns are numbered from after `turnSequence`.
    """
    reader, at, by = ProjectReader.of(context), times.now(), context.caller.name

    def work(tx: Transaction) -> Session:
        id, _, repeated = claim(tx, context, new, new.id or new_id("ses"))
        reader.admit(tx, Place(None, id, new.flow_id))
        session = ensure_session(tx, id, at=at, by=by, project=reader.default_project)
        if new.scope and not session.attribution.basis:
            attribute_session(tx, session, given(project_named(tx, new.scope, at=at).id))
        if repeated:
            return session
        if new.flow_id and session.flow_id not in (None, new.flow_id):
            raise Conflict(f"Session {id} is in flow {session.flow_id}; PATCH flowId to move it.")
        session.session_type = session.session_type or new.session_type
        session.provider = session.provider or new.provider
        session.sequence = max(session.sequence, new.turn_sequence)
        if new.flow_id:
            _place(tx, session, ensure_flow(tx, new.flow_id, at=at, by=by).id)
        reader.require(session.project)
        return session

    return _written(reader, transact(context.store, work))


def update_session(context: Context, change: SessionChange) -> SessionView:
    """Change a session. `flowId` moves it, with its turns, decisions and kontasks."""
    reader = ProjectReader.of(context)

    def work(tx: Transaction) -> tuple[Session, str | None]:
        session = live_session(reader.only(tx.get(SESSIONS, change.id)), change.id)
        was_in = session.flow_id
        session.session_type = change.session_type or session.session_type
        session.provider = change.provider or session.provider
        tx.put(SESSIONS, session.id, session)
        if change.flow_id:
            flow = live_flow(reader.only(tx.get(FLOWS, change.flow_id)), change.flow_id)
            _place(tx, session, flow.id)
            if was_in and (left := tx.get(FLOWS, was_in)) and left.is_left_over:
                tx.put(FLOWS, was_in, None)
        return session, was_in

    session, was_in = transact(context.store, work)
    if was_in and was_in != session.flow_id:
        transact(context.store, partial(retitle_flow, id=was_in))
    return _written(reader, session)


def get_session(context: Context, query: SessionQuery) -> SessionView:
    """A session and its totals."""
    reader = ProjectReader.of(context)
    session = reader.session(query.id)
    whole = whole_lists(reader, session.totals, query, lambda: [session.source()])
    return session_view(reader, session, query.budget() if query.field is None else None, whole)


def list_sessions(context: Context, query: SessionsQuery) -> Page[SessionView]:
    """Sessions, newest first."""
    reader = ProjectReader.of(context)
    in_flow = [Source(lists.of_flow(query.flow_id))] if query.flow_id else None
    sources = in_flow or reader.broad(lists.SESSIONS, query.scope)

    def keep(session: Session) -> bool:
        return not query.agent or session.provider == query.agent

    found = reader.page(SESSIONS, sources, query.window(), keep, query.scope)
    reader.load(session.project for session in found.records)
    reader.load_flows(session.flow_id for session in found.records)
    room = query.budget() // (len(found.records) + 1)
    views = [session_view(reader, reader.trimmed(each), room) for each in found.records]
    return cursor_page("sessions", found, views)


def _place(tx: Transaction, session: Session, flow_id: str) -> None:
    """It stays where somebody has put it."""
    session.may_join = False
    tx.put(SESSIONS, session.id, session)
    bind(tx, session, flow_id)
    pass_title(tx, session)


def _written(reader: ProjectReader, session: Session) -> SessionView:
    follow_session(reader.store, session)
    return session_view(reader, reader.trimmed(session))

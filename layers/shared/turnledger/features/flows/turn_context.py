"""Opening a turn, and the text that goes ahead of its prompt.

A prompt waits for this, so it takes four round trips: the token, with the rows that the request
names; the rows and lists that those name; the lists' records, beside the log; and one commit.
"""

from collections.abc import Callable, Sized
from functools import partial
from typing import TypedDict

from msgspec import Struct

from turnledger.base import times
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.requests import Id, Label, Request, parse
from turnledger.base.errors import Conflict
from turnledger.base.ids import derived_id
from turnledger.base.roles import POSTERS, READERS
from turnledger.base.storage.interface import Key
from turnledger.base.storage.overlap import Start, background
from turnledger.base.storage.tables import ids_by_table
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.base.storage.upgrade import note_derivation
from turnledger.derived.attribution import (
    attribution_keys,
    branch_of,
    likely_project,
    project_shown,
)
from turnledger.derived.moves import follow_session
from turnledger.features.flows.feedback import Audience, Feedback
from turnledger.features.flows.guidance import context_text
from turnledger.features.ingest.identity import Poster, turn_keys
from turnledger.features.ingest.sessions import ensure_bound
from turnledger.features.ingest.transaction import Ingest
from turnledger.features.ingest.wire import WireTurn, normalise
from turnledger.record import lists
from turnledger.record.flows import FLOWS, SESSIONS, Session, ensure_session
from turnledger.record.membership import attribute_session
from turnledger.record.ownership import Place
from turnledger.record.projects import PROJECTS, Attribution
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import Turn


class TurnStart(Request):
    session_id: Id
    request_id: Id | None = None
    prompt: str | None = None
    flow_id: Id | None = None
    scope: Label | None = None
    remote: str | None = None
    repository: str | None = None
    root: str | None = None
    branch: str | None = None
    provider: Label | None = None

    def named_rows(self) -> list[Key]:
        flows = filter(None, (self.flow_id, derived_id("flow", self.session_id)))
        return [
            SESSIONS.key(self.session_id),
            *map(FLOWS.key, flows),
            *attribution_keys(self.present()),
            *(turn_keys(self.request_id) if self.request_id else ()),
        ]


class TurnContext(TypedDict):
    flowId: str | None
    turnId: str | None
    sequence: int | None
    context: str


def turn_context(context: Context, start: TurnStart) -> TurnContext:
    """Open a turn. Gives its ids, and reviewers' verdicts and answers.

    A session's first prompt is also told what stands in its project, and of the last work there.
    """
    store, reader = context.store, ProjectReader.of(context)
    with background(store) as begin:
        named_by = [lists.of_turn(start.request_id)] if start.request_id else []
        early_arrivals = begin(partial(ids_by_table, store, named_by))
        begin(lambda: reader.allowed)
        ingest = _ingest(context, start, reader, early_arrivals) if start.request_id else None
        opening = _Opening(context, start, reader, begin, ingest)

        def work(tx: Transaction) -> tuple[Turn | None, Session, TurnContext]:
            tx.assume(context.early)
            return opening.attempt(tx)

        turn, session, reply = transact(store, work)
        if ingest:
            ingest.discard_drafts(turn)
        # A turn with no events has nothing to reconcile, unless other records came ahead of it.
        if turn and early_arrivals():
            from turnledger.derived.reconcile import reconcile

            reconcile(store, turn)
    follow_session(store, session)
    return reply


def _ingest(
    context: Context, start: TurnStart, reader: ProjectReader, early_arrivals: Callable[[], Sized]
) -> Ingest:
    note_derivation(context.store)
    members = start.present() | {"prompt": start.prompt or "", "outcome": "running"}
    posted, poster = (
        normalise(parse(WireTurn, members)),
        Poster(context.caller.name, context.caller.role),
    )
    return Ingest(
        context.store,
        posted,
        times.now(),
        poster,
        "open",
        reader,
        is_unnamed=lambda: not early_arrivals(),
    )


class _Opening(Struct):
    context: Context
    start: TurnStart
    reader: ProjectReader
    begin: Start
    ingest: Ingest | None
    feedback: Feedback | None = None

    def attempt(self, tx: Transaction) -> tuple[Turn | None, Session, TurnContext]:
        self._read_ahead(tx)
        turn = self._open(tx, self.ingest) if self.ingest else None
        session = self._bind(tx, turn.session_id if turn else self.start.session_id)
        key, project = (turn.key, turn.project) if turn else (None, session.project)
        lines = []
        if feedback := self._feedback(session, key, project):
            lines = feedback.take(tx, self.start.prompt or "")
            if feedback.audience.is_new and not session.briefed:
                session.briefed = times.now(), key
        flow = self.reader.only(tx.get(FLOWS, session.flow_id or ""))
        turn_id, flow_id = turn.request_id if turn else None, flow.id if flow else None
        reply: TurnContext = {
            "flowId": flow_id,
            "turnId": turn_id,
            "sequence": turn.sequence if turn else None,
            "context": context_text(flow_id, session.id, turn_id, lines),
        }
        return turn, session, reply

    def _read_ahead(self, tx: Transaction) -> None:
        """For the likely project and flow. A wrong guess costs only more round trips."""
        start = self.start
        tx.prefetch(*start.named_rows())
        flow_id = start.flow_id or derived_id("flow", start.session_id)
        new = Session(id=start.session_id, created_at="", created_by="", flow_id=flow_id)
        session = tx.get(SESSIONS, start.session_id) or new
        project = session.project or likely_project(tx, start.present())
        self._feedback(session, start.request_id, project)
        if self.ingest:
            self.ingest.on_placed = partial(self._feedback, session, start.request_id)
        tx.prefetch(
            *([PROJECTS.key(project)] if project else ()),
            *([FLOWS.key(session.flow_id)] if session.flow_id else ()),
            *(turn_keys(session.opened) if session.opened else ()),
        )

    def _feedback(self, session: Session, turn_key: str | None, project: str) -> Feedback | None:
        """A role that may not read gets only ids, and leaves the feedback for one that may."""
        audience = Audience.of(session, turn_key, project, branch_of(self.start.present()))
        is_begun = self.feedback and self.feedback.audience == audience
        if self.context.caller.role in READERS and not is_begun:
            self.feedback = Feedback(self.reader, self.begin, audience, self.context.caller.name)
        return self.feedback

    def _open(self, tx: Transaction, ingest: Ingest) -> Turn:
        stored = ingest.attempt(tx)
        if stored.turn is None or stored.result == "deleted":
            raise Conflict(f"Turn {self.start.request_id} or its session was deleted; use new ids.")
        return stored.turn

    def _bind(self, tx: Transaction, id: str) -> Session:
        start, reader, at, by = self.start, self.reader, times.now(), self.context.caller.name
        reader.admit(tx, Place(start.request_id, id, start.flow_id))
        session = ensure_session(tx, id, at=at, by=by)
        if not session.project and not start.request_id:
            shown = project_shown(tx, start.present(), reader)
            attribute_session(
                tx, session, shown if shown.project else Attribution(reader.default_project)
            )
            reader.require(session.project)
        ensure_bound(tx, session, start.flow_id, at=at, by=by)
        return session


TURN_CONTEXT = Operation(
    "POST",
    "/api/gv/turn-context",
    turn_context,
    POSTERS,
    TurnContext,
    tool="konui_turn_context",
    reads_first=lambda arguments: parse(TurnStart, arguments).named_rows(),
)
OPERATIONS = (TURN_CONTEXT,)

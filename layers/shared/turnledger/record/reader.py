"""The one way in which features read the ledger. Access by project is checked here alone.

To a caller, a record outside its projects does not exist.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Self, TypeVar

from msgspec import structs

from turnledger.base.contract.operation import Context
from turnledger.base.errors import Forbidden
from turnledger.base.storage.interface import Store
from turnledger.base.storage.listing import (
    Listing,
    Source,
    Window,
    all_records,
    list_records,
    newest_ids,
)
from turnledger.base.storage.tables import Table
from turnledger.base.storage.transactions import Transaction
from turnledger.record import lists, short_ids
from turnledger.record.decisions import DECISIONS, Decision, known_decision
from turnledger.record.directory import ProjectDirectory
from turnledger.record.family import turn_in
from turnledger.record.flows import (
    FLOWS,
    SESSIONS,
    Flow,
    Session,
    leaving_sessions,
    live_flow,
    live_session,
    sessions_of,
)
from turnledger.record.kontasks import KONTASKS, Kontask, known_kontask
from turnledger.record.ownership import Place, locate
from turnledger.record.projects import Project, projects_in
from turnledger.record.totals import Totals
from turnledger.record.turns import BRIEFS, SHARES, Turn, TurnBrief, turn_named, visible

Record = TurnBrief | Session | Flow | Decision | Kontask
R = TypeVar("R", bound=Record)
Holder = TypeVar("Holder", Session, Flow)

_MOST_CANDIDATES = 50


class ProjectReader(ProjectDirectory):
    """The ledger as one caller sees it, for the length of one request."""

    def __init__(self, store: Store, granted: frozenset[str] | None = None) -> None:
        super().__init__(store, granted)
        self._flows: dict[str, Flow | None] = {}

    @classmethod
    def of(cls, context: Context) -> Self:
        return cls(context.store, context.caller.projects)

    # Records by id

    def only(self, record: R | None) -> R | None:
        """The record, if it is in one of the caller's projects."""
        return record if record is not None and self.sees(record.project) else None

    def shows(self, record: Record) -> bool:
        """Whether it is the caller's, and not in a session that is being deleted."""
        is_leaving = not isinstance(record, Session | Flow) and record.session_id in self.leaving
        return self.sees(record.project) and not is_leaving

    def turn(self, name: str) -> Turn:
        """Here and below, a long id may be given short."""
        turn = self.only(turn_named(self.store, name))
        if turn is None and (whole := self.whole_name(name)) != name:
            turn = turn_named(self.store, whole)
        return visible(turn if turn and self.shows(turn) else None, name)

    def session(self, id: str) -> Session:
        return self.trimmed(live_session(self.only(SESSIONS.get(self.store, id)), id))

    def flow(self, id: str) -> Flow:
        flow = self.only(FLOWS.get(self.store, id)) or self._by_short_id(FLOWS, lists.FLOWS, id)
        return self.trimmed(live_flow(flow, id))

    def decision(self, id: str) -> Decision:
        found = next(iter(self.existing(DECISIONS, [id])), None)
        return known_decision(found or self._by_short_id(DECISIONS, lists.DECISIONS, id), id)

    def kontask(self, id: str) -> Kontask:
        found = next(iter(self.existing(KONTASKS, [id])), None)
        return known_kontask(found or self._by_short_id(KONTASKS, lists.KONTASKS, id), id)

    def whole_name(self, given: str) -> str:
        """Of the turn that a name is short for, given that no turn has that very name."""
        if not short_ids.may_be_short(given):
            return given
        sources, window = short_ids.turn_sources(given), Window(short_ids.MOST_NAMED + 1)
        found = self.page(BRIEFS, sources, window, partial(short_ids.stands_for, given))
        return short_ids.only_match(given, [turn.request_id for turn in found.records])

    def whole_id(self, table: Table[R], broad: str, given: str) -> str:
        """For a filter, which may also name what the ledger does not hold."""
        is_short = short_ids.may_be_short(given) and not self.existing(table, [given])
        return found.id if is_short and (found := self._by_short_id(table, broad, given)) else given

    def _by_short_id(self, table: Table[R], broad: str, given: str) -> R | None:
        if not short_ids.may_be_short(given):
            return None
        ids = newest_ids(self.store, table, self.broad(broad), short_ids.MOST_EXAMINED)
        starting = [id for id in ids if short_ids.shortens(given, id)]
        found = {each.id: each for each in self.existing(table, starting[:_MOST_CANDIDATES])}
        return found.get(short_ids.only_match(given, list(found)))

    def existing(self, table: Table[R], ids: Iterable[str]) -> list[R]:
        return list(filter(self.shows, table.existing(self.store, ids)))

    def flow_id(self, id: str | None) -> str | None:
        """The id to show of a record's flow: a session can be in one of another project."""
        if id is None or self.allowed is None:
            return id
        self.load_flows([id])
        return id if self.only(self._flows[id]) else None

    def load_flows(self, ids: Iterable[str | None]) -> None:
        new = [id for id in set(ids) if id and id not in self._flows]
        if new and self.allowed is not None:
            self._flows.update(zip(new, FLOWS.get_many(self.store, new), strict=True))

    def flow_ids(self, places: Sequence[Place]) -> list[str | None]:
        """The flow that each place is in now."""
        sessions = SESSIONS.existing(
            self.store, {each.session_id for each in places if each.session_id}
        )
        flows = {session.id: session.flow_id for session in sessions}
        ids = [flows.get(place.session_id or "", place.flow_id) for place in places]
        self.load_flows(ids)
        return list(map(self.flow_id, ids))

    # Lists

    def broad(self, name: str, scope: str | None = None) -> list[Source]:
        """The parts of a broad list that hold the caller's records."""
        projects = self.within(scope)
        if projects is None:
            return [Source(each) for each in lists.in_all_projects(name)]
        return lists.sources_in(name, projects)

    def held_by(self, project: Project, name: str) -> list[Source]:
        return lists.sources_in(name, filter(self.sees, project.ids))

    def page(
        self,
        table: Table[R],
        sources: Sequence[Source],
        window: Window,
        keep: Callable[[R], bool] = lambda _: True,
        scope: str | None = None,
    ) -> Listing[R]:
        projects = self.within(scope)

        def passes(record: R) -> bool:
            in_scope = projects is None or record.project in projects
            return in_scope and self.shows(record) and keep(record)

        return list_records(self.store, table, sources, window, passes)

    def every(self, table: Table[R], sources: Sequence[Source]) -> Iterator[R]:
        """Oldest first."""
        return filter(self.shows, all_records(self.store, table, sources))

    def sessions_of(self, flow_id: str) -> list[Session]:
        return list(filter(self.shows, sessions_of(self.store, flow_id)))

    def trimmed(self, holder: Holder) -> Holder:
        """A session or a flow, that names and counts nothing outside the caller's projects."""
        if isinstance(holder, Session) and holder.flow_id != self.flow_id(holder.flow_id):
            holder = structs.replace(holder, flow_id=None)
        if all(map(self.sees, projects_in(holder.totals))):
            return holder
        totals, own = Totals(), [holder.source()]
        keys = (turn.key for turn in self.every(BRIEFS, own))
        for share in SHARES.existing(self.store, keys):
            totals.add(share.totals)
        for decision in self.every(DECISIONS, own):
            totals.add(decision.share())
        for kontask in self.every(KONTASKS, own):
            totals.add(kontask.share())
        for session in self.every(SESSIONS, own):
            totals.add(self.trimmed(session).share())
        return structs.replace(holder, totals=totals)

    # Writes

    @property
    def default_project(self) -> str:
        """Where a write goes that shows no project: the caller's own, if it has just one."""
        only = self._granted if self._granted and len(self._granted) == 1 else [lists.NO_PROJECT]
        return next(iter(only))

    def admit(self, tx: Transaction, asked: Place) -> None:
        """Refuse a write that names another's turn, session or flow.

        Only the first that exists counts, since it decides where the others are.
        """
        if self.allowed is None:
            return
        if asked.turn_id and (turn := turn_in(tx, asked.turn_id)):
            if turn.state != "deleted" and not self.only(turn):
                visible(None, asked.turn_id)
            return
        session = tx.get(SESSIONS, asked.session_id) if asked.session_id else None
        if session and not session.deleted:
            live_session(self.only(session), session.id)
        flow = tx.get(FLOWS, asked.flow_id) if asked.flow_id else None
        if flow and not flow.deleted and not (session and session.flow_id):
            live_flow(self.only(flow), flow.id)

    def locate(self, tx: Transaction, asked: Place, *, at: str, by: str) -> Place:
        """Where a new decision or kontask goes, if the caller may write there."""
        self.admit(tx, asked)
        place = locate(tx, structs.replace(asked, project=self.default_project), at=at, by=by)
        self.require(place.project)
        return place

    def require(self, project: str) -> None:
        """Refuse a write to a project that is not the caller's."""
        if not self.sees(project):
            names = " or ".join(self.names())
            raise Forbidden(f"This token writes only to its own projects; give the scope {names}.")

    @cached_property
    def leaving(self) -> set[str]:
        return leaving_sessions(self.store)

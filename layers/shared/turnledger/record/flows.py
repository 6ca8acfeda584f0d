"""Sessions and flows.

Turns, decisions and kontasks name their session, and only the session names its flow. So moving
a session is one small transaction, however much it holds.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field

from turnledger.base import times
from turnledger.base.errors import Conflict, NotFound
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.base.storage.listing import Source, all_records
from turnledger.base.storage.tables import LAST, Table, walk
from turnledger.base.storage.transactions import Transaction
from turnledger.record import lists
from turnledger.record.projects import Attribution, counted_in
from turnledger.record.totals import Totals

FlowStatus = Literal["active", "paused", "completed", "abandoned"]

ShownStatus = Literal[FlowStatus, "idle"]

IDLE_DAYS = 7

TO_DELETE = "to-delete"
"""The partition of unfinished deletions, each under `<kind>#<id>`."""


class Flow(Struct, kw_only=True, omit_defaults=True):
    id: str
    created_at: str
    created_by: str
    title: str | None = None
    title_from: str | None = None
    """The key of the turn that gave the title, which goes when that turn is deleted."""
    title_rank: str | None = None
    status: FlowStatus = "active"
    active_at: str | None = None
    """The latest time of what it has held, or when somebody last made it active."""
    reach: int | None = None
    """The greatest `reach` of its sessions that are not long. None in format 1, until rebuilt."""
    goal: str | None = None
    project: str = lists.NO_PROJECT
    chose_project: bool = False
    """Somebody gave it a scope. Otherwise it is in the project of its first session."""
    scope: str | None = None
    """Format 1's name for its project, until it is given one."""
    scope_from: str | None = None
    """As `title_from`, for that name."""
    tags: list[str] = []
    extra: Json = {}
    totals: Totals = field(default_factory=Totals)
    deleted: bool = False

    @property
    def status_now(self) -> ShownStatus:
        since = times.from_now(-IDLE_DAYS * times.DAY_SECONDS)
        is_idle = self.status == "active" and (self.active_at or self.created_at) < since
        return "idle" if is_idle else self.status

    @property
    def is_closed(self) -> bool:
        return self.status in ("completed", "abandoned")

    @property
    def is_titled_by_hand(self) -> bool:
        return bool(self.title and not self.title_from)

    @property
    def was_edited(self) -> bool:
        """Somebody has described it, or changed its status."""
        scoped = self.chose_project or (self.scope and not self.scope_from)
        described = (self.is_titled_by_hand, scoped, self.goal, self.tags, self.extra)
        return any(described) or self.status != "active"

    @property
    def is_empty(self) -> bool:
        return not (self.totals.count("sessions") or holds_cards_or_decisions(self.totals))

    @property
    def is_left_over(self) -> bool:
        """The ledger named it, it holds nothing, and nobody has tended it."""
        return self.id.startswith("flow_") and self.is_empty and not self.was_edited

    def cover(self, session: "Session") -> None:
        """Take in the times of a session that it holds."""
        if session.span:
            self.active_at = max(self.active_at or "", session.span[1])
        if self.reach is not None and not session.is_long:
            self.reach = max(self.reach, session.reach)

    def forget(self, turn_names: list[str]) -> None:
        if self.title_from in turn_names:
            self.title = self.title_from = self.title_rank = None
        if self.scope_from in turn_names:
            self.scope = self.scope_from = None

    def source(self) -> Source:
        return Source(lists.of_flow(self.id))


class Opening(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a session's first turn says of the work that it may carry on."""

    key: str
    at: str
    ways: list[str] = []
    """The lists in which it waits for an earlier turn of that work."""
    forked_from: str | None = None
    is_provisional: bool = False
    """The turn is only opened, and may be abandoned."""

    @property
    def may_follow(self) -> bool:
        return bool(self.ways or self.forked_from)


class Session(Struct, kw_only=True, omit_defaults=True):
    id: str
    created_at: str
    created_by: str
    flow_id: str | None = None
    may_join: bool = False
    """Nobody chose its flow, so it joins that of the session which it `follows`."""
    opening: Opening | None = None
    follows: str | None = None
    follows_at: str = ""
    cleared_at: str = ""
    """When a session began that took this one to have ended with `/clear`."""
    title: str | None = None
    title_from: str | None = None
    title_rank: str | None = None
    attribution: Attribution = Attribution()
    """That of its first turn. A turn that names another project is in that one."""
    has_moved: bool = False
    """Its project or flow has changed, and its decisions and kontasks have yet to follow."""
    session_type: str | None = None
    provider: str | None = None
    sequence: int = 0
    """The highest turn sequence given out."""
    opened: str | None = None
    """The key of a turn that was opened and not yet posted."""
    has_cut_run: bool = False
    """It got a stand-in that ends before its first reply, which any of its turns may replace."""
    briefed: tuple[str, str | None] | None = None
    """When it was told its project's standing verdicts, and the key of the turn that asked."""
    span: tuple[str, str] | None = None
    """The earliest and latest times of what it holds."""
    is_long: bool = False
    """Its `reach` has passed a day, so its flow also lists it apart."""
    totals: Totals = field(default_factory=Totals)
    deleted: bool = False

    @property
    def project(self) -> str:
        return self.attribution.project

    @property
    def reach(self) -> int:
        """In milliseconds, how far from its own time it holds anything."""
        apart = (times.millis_between(*sorted((self.created_at, at))) for at in self.span or ())
        return max(filter(None, apart), default=0)

    def source(self) -> Source:
        return Source(lists.of_session(self.id), *(self.span or ()))

    def share(self) -> Totals:
        """What it adds to its flow's totals."""
        share = Totals.of(counted_in(self.project), {"sessions": [self.id]})
        share.add(self.totals)
        return share


def _flow_lists(flow: Flow) -> list[str]:
    if flow.deleted:
        return [lists.DELETED]
    quoted = (lists.of_turn(key) for key in (flow.title_from, flow.scope_from) if key)
    return [*lists.holding(flow.project, [lists.FLOWS]), *quoted]


FLOWS = Table("flow", Flow, _flow_lists, order=lambda flow: flow.created_at)


def _session_lists(session: Session) -> list[str]:
    if session.deleted:
        return [lists.DELETED]
    broad = [*lists.holding(session.project, [lists.SESSIONS]), *_joining_lists(session)]
    if session.flow_id and session.is_long:
        broad.append(lists.long_in_flow(session.flow_id))
    return [*broad, lists.of_flow(session.flow_id)] if session.flow_id else broad


def _joining_lists(session: Session) -> Iterator[str]:
    if session.may_join and (opening := session.opening):
        yield from opening.ways
        if session.follows:
            yield lists.followers(session.follows)
        if opening.forked_from not in (None, session.follows):
            yield lists.awaiting_fork(opening.forked_from or "")


SESSIONS = Table("session", Session, _session_lists, order=lambda session: session.created_at)


def live_flow(flow: Flow | None, id: str) -> Flow:
    if flow is None or flow.deleted:
        raise NotFound(f"There is no flow {id}; list the flows to find its id, or create it.")
    return flow


def live_session(session: Session | None, id: str) -> Session:
    if session is None or session.deleted:
        raise NotFound(f"There is no session {id}; list the sessions to find its id.")
    return session


def leaving_sessions(store: Store) -> set[str]:
    """The deleted sessions whose contents are still being removed, and which no reply may show."""
    rows = walk(store, TO_DELETE, "session#", f"session#{LAST}")
    return {row.key.sort.partition("#")[2] for row in rows}


def ensure_session(tx: Transaction, id: str, *, at: str, by: str, project: str = "") -> Session:
    """The session, made in `project` if it is unknown."""
    new = Session(id=id, created_at=at, created_by=by, attribution=Attribution(project))
    session = tx.get(SESSIONS, id) or new
    if session.deleted:
        raise Conflict(f"Session {id} was deleted; use another id.")
    tx.put(SESSIONS, id, session)
    return session


def ensure_flow(tx: Transaction, id: str, *, at: str, by: str, project: str = "") -> Flow:
    """The flow, made in `project` if it is unknown."""
    flow = tx.get(FLOWS, id) or Flow(id=id, created_at=at, created_by=by, project=project, reach=0)
    if flow.deleted:
        raise Conflict(f"Flow {id} was deleted; use another id.")
    tx.put(FLOWS, id, flow)
    return flow


def holds_cards_or_decisions(totals: Totals) -> bool:
    return bool(totals.figure("decisions") or totals.tally("kontasks").names)


def sessions_of(store: Store, flow_id: str) -> list[Session]:
    return list(all_records(store, SESSIONS, [Source(lists.of_flow(flow_id))]))


def flow_sources(store: Store, flow_id: str) -> list[Source]:
    """The lists that together hold a flow's turns, decisions and kontasks."""
    sessions = sessions_of(store, flow_id)
    own = Source(lists.of_flow(flow_id))
    return [own, *(session.source() for session in sessions if session.span)]

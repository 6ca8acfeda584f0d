"""The export's format: one model for each kind of line, used both to write it and to check it.

It is apart from the stored format, and holds nothing that a restore can work out again.
"""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, field, structs

from turnledger.base.contract.parsing import members_of
from turnledger.base.contract.requests import Id, Index, Label, OpenRequest, Request, Time, matching
from turnledger.base.jsontext import Json
from turnledger.features.access.people import PersonRole
from turnledger.features.access.reach import Name, Prefixes
from turnledger.features.ingest.wire import WireTurn
from turnledger.features.usage.prices import NewPrice
from turnledger.record import lists
from turnledger.record.audit import AuditAction
from turnledger.record.decisions import Category, Confidence, Origin, Status
from turnledger.record.flows import FlowStatus
from turnledger.record.ownership import Place

EXPORT_FORMAT = 3

Author = Annotated[str, Meta(min_length=1, max_length=1_000)]
ProjectId = Annotated[str, matching("(prj_[0-9a-f]{12})?", "a project's id")]


class Line(Request):
    record: ClassVar[str]

    @classmethod
    def of(cls, source: object = None, /, **values: object) -> Json:
        """The line for a record: each member from `values`, or else from the record itself."""
        members = {
            name: values[member.name] if member.name in values else getattr(source, member.name)
            for name, member in members_of(cls).items()
        }
        return {"record": cls.record} | {k: v for k, v in members.items() if v is not None}

    def without(self, *names: str) -> Json:
        """The other members, named as the record names them."""
        return {name: value for name, value in structs.asdict(self).items() if name not in names}


class HeaderLine(Line):
    record = "turnledger-export"
    format: int


class EndLine(Line):
    """Shows that the export was not cut short."""

    record = "end"


class ProjectLine(Line):
    record = "project"
    id: Annotated[ProjectId, Meta(min_length=1)]
    name: Label
    created_at: Time
    remote: str | None = None
    repository: str | None = None
    pinned: bool = False
    merged_into: ProjectId | None = None


class AliasLine(Line):
    """A name, remote or folder that leads to a project, by its hash."""

    record = "project-alias"
    id: Id
    project: ProjectId
    is_root: bool = False


class PersonLine(Line):
    record = "person"
    name: Name
    role: PersonRole
    projects: list[ProjectId] | None = None
    prefixes: Prefixes | None = None
    created_at: Time
    set_by: Author | None = None
    subject: Author | None = None
    removed_at: Time | None = None


class PriceLine(Line, NewPrice):
    record = "price"
    set_at: Time
    set_by: Author


class DeletionLine(Line):
    id: Id
    deleted_at: Time
    deleted_by: Author


class DeletedTurnLine(DeletionLine):
    record = "deleted-turn"
    request_id: Id
    first_name: Id
    session_id: Id
    parent_turn_id: Id | None = None
    created_at: Time


class DeletedSessionLine(DeletionLine):
    record = "deleted-session"


class DeletedFlowLine(DeletionLine):
    record = "deleted-flow"


class FlowLine(Line):
    record = "flow"
    id: Id
    created_at: Time
    created_by: Author
    title: str | None = None
    title_from: Id | None = None
    status: FlowStatus = "active"
    active_at: Time | None = None
    goal: str | None = None
    project: ProjectId = lists.NO_PROJECT
    chose_project: bool = False
    scope: str | None = None
    scope_from: Id | None = None
    tags: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)


class SessionLine(Line):
    record = "session"
    id: Id
    created_at: Time
    created_by: Author
    flow_id: Id | None = None
    project: ProjectId = lists.NO_PROJECT
    session_type: str | None = None
    provider: str | None = None
    sequence: Annotated[int, Meta(ge=0)] = 0


class CheckEntry(Request):
    by: Author
    at: Time
    kinds: Annotated[list[Label], Meta(max_length=100)]
    marks: list[Label]


class TurnLine(Line):
    record = "turn"
    state: Literal["opened", "hidden", "posted"]
    first_name: Id
    """The ids of its detected decisions derive from this."""
    posted_at: Time
    posted_by: Author
    project: ProjectId = lists.NO_PROJECT
    root: str | None = None
    basis: Annotated[str, Meta(max_length=20)] = ""
    check: CheckEntry | None = None
    turn: WireTurn


class ToldLine(Line):
    """A verdict that a session has heard. It has yet to hear the others."""

    record = "told"
    session_id: Id
    decision_id: Id
    verdict_at: Time
    turn_id: Id | None = None
    to: dict[Label, Id | None] | None = None
    """Each caller who was told, with the turn. Without it, the line holds for every caller."""


class PlacedLine(Line):
    id: Id
    turn_id: Id | None = None
    session_id: Id | None = None
    flow_id: Id | None = None
    created_at: Time

    def place(self) -> Place:
        return Place(self.turn_id, self.session_id, self.flow_id)


class _Answer(Request):
    label: str
    value: Any
    note: str | None = None
    answered_by: Author
    answered_at: Time
    decision_id: Id


class KontaskLine(PlacedLine):
    record = "kontask"
    posted_at: Time
    posted_by: Author
    fingerprint: str = ""
    revision: int = 0
    answer: _Answer | None = None
    document: Json


class _Review(Request):
    status: Status
    by: Author
    at: Time
    note: str | None = None


class _Option(OpenRequest):
    value: Any
    label: Any


class _Evidence(Request):
    turn_id: Id
    event_index: Index | Literal["prompt", "response"]


class DecisionContent(OpenRequest):
    """The members that the ledger reads. Detected decisions are held to no more than this."""

    chosen: _Option
    alternatives: list[Any] = field(default_factory=list)
    rationale: str | None = None
    confidence: Confidence | None = None
    evidence: _Evidence | None = None
    depends_on: list[Id] = field(default_factory=list)
    related_to: list[Id] = field(default_factory=list)
    metadata: Json = field(default_factory=dict)


class DecisionLine(PlacedLine):
    record = "decision"
    created_by: Author
    origin: Origin
    category: Category
    type: str
    title: str
    content: Json
    event: Index | None = None
    history: list[_Review] = field(default_factory=list)
    supersedes: Id | None = None
    superseded_by: Id | None = None


class AuditLine(Line):
    record = "audit"
    id: Id
    at: Time
    action: AuditAction = "file"
    person: Author | None = None
    token_id: Id
    target: str | None = None
    detail: str | None = None
    session_id: Id | None = None
    kontask_id: Id | None = None
    tool: str | None = None
    path: str | None = None
    pattern: str | None = None
    status: int


class DamagedLine(Line):
    """Stands in for a record that could not be read."""

    record = "damaged"
    kind: str
    id: str

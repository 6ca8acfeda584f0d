"""Decisions that an agent or a person records."""

from typing import Annotated, Any, Literal

from msgspec import Meta, to_builtins

from turnledger.base import budget, times
from turnledger.base.contract.operation import Context
from turnledger.base.contract.parsing import Before
from turnledger.base.contract.requests import Id, Index, OpenRequest, Request, Title
from turnledger.base.contract.schemas import UNLISTED
from turnledger.base.errors import Conflict, TooLarge
from turnledger.base.ids import new_id
from turnledger.base.jsontext import Json
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.derived.decisions import reconcile_decisions
from turnledger.features.decisions.succession import propose, refuse_cycle
from turnledger.features.decisions.views import DecisionView, decision_view
from turnledger.record.decisions import (
    DECISIONS,
    Category,
    Confidence,
    Decision,
    known_decision,
    save_decision,
)
from turnledger.record.idempotency import claim
from turnledger.record.ownership import Place
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import NAMES

# The rest of the row is room for its reviews.
MAX_CONTENT_BYTES = 256_000
_MOST_LINKS = 10_000

_OWN_COLUMNS = {
    *("id", "category", "type", "title", "supersedes"),
    *("turnId", "sessionId", "flowId", "turn_id", "session_id", "flow_id"),
}
_SET_BY_SERVER = {
    *("origin", "status", "history", "supersededBy"),
    *(
        f"{step}{who}"
        for step in ("created", "reviewed", "approved", "documented")
        for who in ("At", "By")
    ),
}


def _option(posted: object) -> object:
    if isinstance(posted, str):
        posted = {"value": posted}
    if not isinstance(posted, dict):
        return posted
    value, label = posted.get("value"), posted.get("label")
    if value in (None, "") and not label:
        raise ValueError("give the value and the label of what was chosen")
    return posted | {"value": label if value is None else value, "label": label or str(value)}


class Evidence(Request):
    turn_id: Id
    event_index: Index | Literal["prompt", "response"]


class NewDecision(OpenRequest):
    """Unknown members are kept."""

    category: Category
    type: Annotated[str, Meta(max_length=80, description="<category>:<word>")]
    title: Title
    chosen: Annotated[Json, Before(_option), Meta(description="{value, label}")]
    turn_id: Id | None = None
    session_id: Id | None = None
    flow_id: Id | None = None
    rationale: str | None = None
    alternatives: list[Any] | None = None
    confidence: Confidence | None = None
    supersedes: Id | None = None
    evidence: Evidence | None = None
    depends_on: Annotated[list[Id], Meta(max_length=_MOST_LINKS)] | None = None
    related_to: Annotated[list[Id], Meta(max_length=_MOST_LINKS)] | None = None
    scope: Any = None
    visibility: Any = None
    impact: Any = None
    reversibility: Any = None
    affects: Any = None
    metadata: Json | None = None
    id: Annotated[Id | None, UNLISTED] = None

    @classmethod
    def prepare(cls, posted: Json) -> Json:
        return {name: value for name, value in posted.items() if name not in _SET_BY_SERVER}

    def validate(self) -> None:
        category, _, word = self.type.partition(":")
        if category != self.category or not word.replace("-", "").replace("_", "").isalnum():
            raise ValueError(f"type must be {self.category}:<word>, to agree with its category")
        if not (self.turn_id or self.session_id or self.flow_id):
            raise ValueError("one of turnId, sessionId and flowId is required")

    def content(self) -> Json:
        members = to_builtins(self) | self.unknown
        return {k: v for k, v in members.items() if v is not None and k not in _OWN_COLUMNS}


def create_decision(context: Context, new: NewDecision) -> DecisionView:
    """Record a design choice or deferred work for review. Give turnId, sessionId or flowId."""
    store = context.store
    content = new.content()
    budget.keep_reserved(content, "clipped")
    if budget.size([new.title, content]) > MAX_CONTENT_BYTES:
        raise TooLarge(f"A decision takes at most {MAX_CONTENT_BYTES:,} bytes; shorten it.")
    if new.id:
        refuse_cycle(store, new.id, new.supersedes)
    decision = transact(store, lambda tx: _record(tx, context, new, content))
    if new.turn_id and (name := NAMES.get(store, new.turn_id)):
        reconcile_decisions(store, name.key)
    return decision_view(ProjectReader.of(context), decision)


def _record(tx: Transaction, context: Context, new: NewDecision, content: Json) -> Decision:
    id, _, repeated = claim(tx, context, new, new.id or new_id("dec"))
    reader, stored = ProjectReader.of(context), tx.get(DECISIONS, id)
    if stored:
        known_decision(reader.only(stored), id)
    if repeated:
        return known_decision(stored, id)
    if stored:
        posted = (new.type, new.title, new.supersedes, content)
        if (stored.type, stored.title, stored.supersedes, stored.content) != posted:
            raise Conflict(f"Decision {id} never changes; record a new one that supersedes it.")
        return stored
    at, by = times.now(), context.caller.name
    decision = Decision(
        id=id,
        place=reader.locate(tx, Place(new.turn_id, new.session_id, new.flow_id), at=at, by=by),
        created_at=at,
        created_by=by,
        origin="explicit",
        category=new.category,
        type=new.type,
        title=new.title,
        content=content,
        supersedes=new.supersedes,
    )
    propose(tx, reader, decision)
    save_decision(tx, id, decision)
    return decision

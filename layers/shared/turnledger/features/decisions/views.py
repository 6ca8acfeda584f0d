"""A decision as it is sent."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict, cast

from turnledger.base.contract.replies import Cuttable
from turnledger.base.jsontext import Json, as_text
from turnledger.record.decisions import Category, Confidence, Decision, Origin, Status
from turnledger.record.reader import ProjectReader


class ReviewEntry(TypedDict):
    status: Status
    by: str
    at: str
    note: str | None


class EvidenceEntry(TypedDict):
    turnId: str
    eventIndex: int | str


class DecisionView(Cuttable):
    id: str
    flowId: str | None
    turnId: str | None
    sessionId: str | None
    project: str | None
    category: Category
    type: str
    title: str
    chosen: Json
    alternatives: list[Any]
    rationale: str | None
    origin: Origin
    confidence: Confidence | None
    evidence: EvidenceEntry | None
    supersedes: str | None
    supersededBy: str | None
    dependsOn: list[str]
    relatedTo: list[str]
    status: Status
    createdAt: str
    createdBy: str
    reviewedAt: str | None
    approvedAt: str | None
    documentedAt: str | None
    history: list[ReviewEntry]
    scope: NotRequired[Any]
    visibility: NotRequired[Any]
    impact: NotRequired[Any]
    reversibility: NotRequired[Any]
    affects: NotRequired[Any]
    metadata: NotRequired[Json]


def decision_view(reader: ProjectReader, decision: Decision) -> DecisionView:
    return decision_views(reader, [decision])[0]


def decision_views(reader: ProjectReader, decisions: Sequence[Decision]) -> list[DecisionView]:
    flows = reader.flow_ids([decision.place for decision in decisions])
    reader.load(decision.project for decision in decisions)
    return [
        _view(decision, flow_id, reader.scope(decision.project))
        for decision, flow_id in zip(decisions, flows, strict=True)
    ]


def option_label(option: object) -> str:
    """What to call a chosen option or an alternative, which is kept as it was posted."""
    named = isinstance(option, dict) and (option.get("label") or option.get("value"))
    return as_text(named or option)


def _view(decision: Decision, flow_id: str | None, scope: str | None) -> DecisionView:
    def first(*statuses: Status) -> str | None:
        return next((review.at for review in decision.reviews if review.status in statuses), None)

    agreed_at = decision.created_at if decision.detected_in and decision.approved else None
    has_own_scope = decision.origin == "explicit" and "scope" in decision.content
    view: Json = {
        "id": decision.id,
        "flowId": flow_id,
        "turnId": decision.place.turn_id,
        "sessionId": decision.place.session_id,
        "category": decision.category,
        "type": decision.type,
        "title": decision.title,
        "chosen": {},
        "alternatives": [],
        "rationale": None,
        "confidence": None,
        "evidence": None,
        "dependsOn": [],
        "relatedTo": [],
        **decision.content,
        # A recorded decision's own `scope` may mean anything, and is kept.
        **({"scope": scope} if scope and not has_own_scope else {}),
        "project": scope,
        "origin": decision.origin,
        "supersedes": decision.supersedes,
        "supersededBy": decision.superseded_by,
        "status": decision.status,
        "createdAt": decision.created_at,
        "createdBy": decision.created_by,
        "reviewedAt": first("reviewed", "approved", "rejected"),
        "approvedAt": first("approved") or agreed_at,
        "documentedAt": first("documented"),
        "history": [
            {"status": review.status, "by": review.by, "at": review.at, "note": review.note}
            for review in decision.history
        ],
    }
    return cast(DecisionView, view)

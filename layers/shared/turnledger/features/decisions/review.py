"""Moving a decision through its statuses."""

from typing import Annotated, TypedDict

from msgspec import Meta, structs

from turnledger.base import times
from turnledger.base.contract.operation import Context
from turnledger.base.contract.replies import Cuttable
from turnledger.base.contract.requests import Id, Request
from turnledger.base.errors import Conflict, Forbidden, Invalid, NotFound
from turnledger.base.redaction import redact
from turnledger.base.roles import OWNERS, REVIEWERS, Caller
from turnledger.base.storage.interface import Store
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.features.decisions.succession import confirm, reinstate, withdraw
from turnledger.features.decisions.views import DecisionView, decision_view
from turnledger.record.decisions import (
    DECISIONS,
    Decision,
    Review,
    Status,
    save_decision,
)
from turnledger.record.feedback import was_heard
from turnledger.record.reader import ProjectReader
from turnledger.record.short_ids import refuse_short

Note = Annotated[str, Meta(max_length=10_000)]

_NEXT: dict[Status, tuple[Status, ...]] = {
    "pending": ("reviewed", "approved", "rejected"),
    "reviewed": ("approved", "rejected"),
    "approved": ("documented",),
    "rejected": ("documented",),
    "documented": (),
}
_MOST_NOTES = 10
_CHANGE_OF_MIND = "For a change of mind, record a decision that supersedes it."
MAX_AT_ONCE = 100


class StatusChange(Request):
    id: Id
    status: Status
    note: Note | None = None
    seen_title: Annotated[str | None, Meta(description="Refuse if the title is no longer this")] = (
        None
    )


class BulkChange(Request):
    ids: Annotated[list[Id], Meta(min_length=1, max_length=MAX_AT_ONCE)]
    status: Status
    note: Note | None = None


class Refusal(TypedDict):
    id: str
    message: str


class BulkResult(Cuttable):
    judged: list[str]
    refused: list[Refusal]


def update_decisions(context: Context, change: BulkChange) -> BulkResult:
    """Give several decisions one status. One that is refused does not stop the others."""
    result: BulkResult = {"judged": [], "refused": []}
    for id in dict.fromkeys(change.ids):
        one = StatusChange(id=id, status=change.status, note=change.note)
        try:
            result["judged"].append(update_decision(context, one)["id"])
        except (Conflict, Invalid, NotFound) as refusal:
            result["refused"].append({"id": id, "message": str(refusal)})
    return result


def update_decision(context: Context, change: StatusChange) -> DecisionView:
    """Set a decision's status. An agent may only mark an approved one `documented`."""
    reader = ProjectReader.of(context)
    decision = transact(context.store, lambda tx: _review(tx, reader, context.caller, change))
    return decision_view(reader, decision)


def _review(
    tx: Transaction, reader: ProjectReader, caller: Caller, change: StatusChange
) -> Decision:
    decision = reader.only(tx.get(DECISIONS, change.id))
    if decision is None:
        refuse_short(change.id, reader.decision(change.id).id)
    if caller.role not in REVIEWERS and not (change.status == "documented" and decision.approved):
        raise Forbidden("An agent may only mark an approved decision documented; ask a reviewer.")
    if change.seen_title and change.seen_title.split() != redact(decision.title).split():
        raise Conflict(f"Decision {decision.id} now reads {decision.title[:200]!r}; read it again.")
    review = Review(change.status, caller.name, times.now(), (change.note or "").strip() or None)
    return add_review(tx, decision, review, may_overrule=caller.role in OWNERS)


def add_review(
    tx: Transaction, decision: Decision, review: Review, *, may_overrule: bool = False
) -> Decision:
    """A repeat changes nothing. `may_overrule` lets it take back another person's verdict."""
    if review.status == "pending" and decision.reviews:
        _take_back(tx, decision, review.by, may_overrule)
    elif review.status not in (decision.status, "pending"):
        _advance(tx, decision, review.status)
    elif review.status == "pending" or not _adds_note(decision, review):
        return decision
    decision = structs.replace(decision, history=[*decision.history, review])
    save_decision(tx, decision.id, decision)
    return decision


def _take_back(tx: Transaction, decision: Decision, by: str, may_overrule: bool) -> None:
    if reason := why_final(tx.store, decision, by, may_overrule=may_overrule):
        raise Conflict(
            f"{_standing(decision)}, and cannot become pending: {reason}. {_CHANGE_OF_MIND}"
        )
    _require_room(decision)
    reinstate(tx, decision)


def why_final(store: Store, decision: Decision, by: str, *, may_overrule: bool) -> str | None:
    """Why this person cannot take the decision's verdict back, if they cannot."""
    if decision.origin == "kontask":
        return "it answers a kontask"
    if decision.status == "documented":
        return "it has been documented"
    if not may_overrule and any(review.by != by for review in decision.reviews):
        return "only an owner takes back another's review"
    said = [review.at for review in decision.reviews]
    if was_heard(store, decision.id, decision.session_id, said):
        return "an agent has heard it"
    return None


def next_statuses(decision: Decision) -> tuple[Status, ...]:
    # A reviewer may still overrule what the user agreed to in the conversation.
    is_open = decision.detected_in == "dialogue" and not decision.reviews
    return (*_NEXT[decision.status], "rejected") if is_open else _NEXT[decision.status]


def _standing(decision: Decision) -> str:
    text = f"Decision {decision.id} is {decision.status}"
    given = next((each for each in decision.reviews if each.status == decision.status), None)
    return f"{text} (by {given.by} at {given.at})" if given else text


def _advance(tx: Transaction, decision: Decision, status: Status) -> None:
    allowed = next_statuses(decision)
    if status not in allowed:
        raise Conflict(
            f"{_standing(decision)} and cannot become {status}. "
            + (f"It can become {' or '.join(allowed)}. " if allowed else "")
            + _CHANGE_OF_MIND
        )
    if status == "approved":
        if successor := decision.superseded_by:
            raise Conflict(f"Decision {decision.id} is superseded by {successor}; review that one.")
        confirm(tx, decision)
    elif status == "rejected":
        withdraw(tx, decision)


def _adds_note(decision: Decision, review: Review) -> bool:
    said = {(earlier.status, earlier.by, earlier.note) for earlier in decision.reviews}
    if review.note is None or (review.status, review.by, review.note) in said:
        return False
    _require_room(decision)
    return True


def _require_room(decision: Decision) -> None:
    if len(decision.history) >= _MOST_NOTES:
        raise Conflict(f"Decision {decision.id} has {_MOST_NOTES} reviews; it takes no more notes.")

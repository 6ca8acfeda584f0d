"""The queue of decisions, each beside its evidence and what it supersedes."""

from contextlib import suppress
from typing import Any, NamedTuple

from turnledger.api.endpoints import Outgoing
from turnledger.core.budget import MAX_BYTES
from turnledger.core.errors import NotFound
from turnledger.core.jsontext import Json
from turnledger.core.roles import REVIEWERS
from turnledger.decisions.operations import (
    GET_DECISION,
    GET_DECISION_RECORD,
    LIST_DECISIONS,
    UPDATE_DECISION,
)
from turnledger.decisions.views import DecisionView
from turnledger.web.pieces import EXCERPT, Passage, Piece, cut
from turnledger.web.steps import Shown, show
from turnledger.web.views.turn import step_at, text_passage
from turnledger.web.visit import Visit, cursor_of, download, redirect

_DECISIONS_PER_PAGE = 8
_QUOTE_CHARS = 40
_LISTS: dict[str | None, Json] = {
    None: {"attention": True},
    "reviewed": {"status": "reviewed"},
    "approved": {"status": "approved"},
    "rejected": {"status": "rejected"},
    "actions": {"category": "action"},
    "all": {},
}


class Case(NamedTuple):
    """A decision with what is needed to judge it."""

    decision: DecisionView
    earlier: DecisionView | None
    step: Shown | None
    text: Piece | None
    """In place of a step, when the evidence is prose."""


def show_queue(visit: Visit) -> Outgoing:
    filters = _LISTS.get(visit.query.get("show"), _LISTS[None])
    place = visit.given("flowId", "sessionId", "turnId", "cursor")
    page = LIST_DECISIONS.call(visit.context, limit=_DECISIONS_PER_PAGE, **filters, **place)
    return _show(visit, page.items, cursor=cursor_of(page), alone=False)


def show_decision(visit: Visit) -> Outgoing:
    return _show(visit, [GET_DECISION.call(visit.context, id=visit.id)], cursor=None, alone=True)


def review(visit: Visit) -> Outgoing:
    form = visit.form
    UPDATE_DECISION.call(
        visit.context, id=visit.id, status=form.get("status"), note=form.get("note")
    )
    return redirect(form.get("next", "/decisions"))


def download_record(visit: Visit) -> Outgoing:
    record = GET_DECISION_RECORD.call(visit.context, id=visit.id, maxBytes=MAX_BYTES)
    return download(f"{visit.id}.md", record.text.encode(), "text/markdown; charset=utf-8")


def _show(visit: Visit, decisions: list[DecisionView], **values: Any) -> Outgoing:
    cases = [_case(visit, decision) for decision in decisions]
    judged = _decision(visit, visit.query.get("judged"))
    may_review = visit.has_role(REVIEWERS)
    return visit.page("decisions.html", cases=cases, judged=judged, may_review=may_review, **values)


def _case(visit: Visit, decision: DecisionView) -> Case:
    bare = Case(decision, _decision(visit, decision["supersedes"]), None, None)
    if not (evidence := decision["evidence"]):
        return bare
    turn_id, index, quote = evidence["turnId"], evidence["eventIndex"], decision["rationale"]
    try:
        if isinstance(index, str):
            return bare._replace(text=_from_quote(text_passage(visit, turn_id, index), quote))
        shown = show(*step_at(visit, turn_id, index), EXCERPT)
    except NotFound:  # A decision may be recorded before its turn arrives.
        return bare
    if shown.is_prose and shown.pieces:
        return bare._replace(text=_from_quote(shown.pieces[0].passage, quote))
    return bare._replace(step=shown)


def _from_quote(passage: Passage, quote: str | None) -> Piece:
    """From the line that the decision quotes, if it quotes one."""
    found = max(passage.text.find((quote or "")[:_QUOTE_CHARS]), 0)
    line = passage.text.rfind("\n", 0, found) + 1
    return cut(passage, EXCERPT, line if found - line < EXCERPT.markdown_characters / 2 else found)


def _decision(visit: Visit, id: str | None) -> DecisionView | None:
    with suppress(NotFound):
        return GET_DECISION.call(visit.context, id=id) if id else None
    return None

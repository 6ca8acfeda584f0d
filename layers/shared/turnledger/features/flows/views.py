"""Flows and sessions as they are sent, with their totals."""

from typing import NotRequired, TypedDict, cast, get_args

from turnledger.base import budget
from turnledger.base.budget import shrink_lists
from turnledger.base.contract.replies import Cuttable
from turnledger.base.jsontext import Json
from turnledger.record.decisions import Category
from turnledger.record.flows import Flow, Session, ShownStatus
from turnledger.record.reader import ProjectReader
from turnledger.record.totals import CostBound, ListName, TokenCounts, Totals, from_millionths

WholeLists = dict[ListName, list[str]]

_WIRE_NAMES: dict[ListName, str] = {
    "sessions": "sessionIds",
    "files": "filesModified",
    "commits": "commits",
    "kontasks": "kontaskIds",
}
_OMITTED_BYTES = 110
_LEAST_LIST_BYTES = 128  # The budget never turns a value this short into cut text.


class DecisionSummary(TypedDict):
    total: int
    pending: int
    needsAttention: int
    byCategory: dict[str, int]


class TotalsView(Cuttable, CostBound):
    id: str
    createdAt: str
    createdBy: str
    turnCount: int
    totalDurationMs: int | None
    tokens: TokenCounts
    costUsd: float | None
    filesModified: list[str]
    commits: list[str]
    commitCount: int
    """With those whose SHA is unknown, which `commits` cannot list."""
    kontaskIds: list[str]
    decisionSummary: DecisionSummary
    omitted: NotRequired[dict[str, int]]
    filesMayCountTwice: NotRequired[bool]
    """There are too many files to tell apart, so `omitted` gives an upper bound for them."""


class FlowView(TotalsView):
    title: str | None
    status: ShownStatus
    """`idle` is an active flow in which nothing has happened for a week."""
    goal: str | None
    scope: str | None
    tags: list[str]
    sessionIds: list[str]


class SessionView(TotalsView):
    title: str | None
    sessionType: str | None
    provider: str | None
    scope: str | None
    flowId: str | None
    probablyFollows: NotRequired[str]
    """The session whose work it is taken to carry on, by branch or after `/clear`."""
    turnSequence: int


def flow_view(
    reader: ProjectReader, flow: Flow, room: int | None = None, whole: WholeLists | None = None
) -> FlowView:
    view = {
        "id": flow.id,
        "title": flow.title,
        "status": flow.status_now,
        "goal": flow.goal,
        "scope": reader.scope(flow.project) or flow.scope,
        "tags": flow.tags,
        "createdAt": flow.created_at,
        "createdBy": flow.created_by,
        **_figures(flow.totals),
        **flow.extra,
    }
    return cast(FlowView, _with_lists(view, flow.totals, list(_WIRE_NAMES), room, whole or {}))


def session_view(
    reader: ProjectReader,
    session: Session,
    room: int | None = None,
    whole: WholeLists | None = None,
) -> SessionView:
    view = {
        "id": session.id,
        "title": session.title,
        "sessionType": session.session_type,
        "provider": session.provider,
        "scope": reader.scope(session.project),
        "flowId": session.flow_id,
        "turnSequence": session.sequence,
        "createdAt": session.created_at,
        "createdBy": session.created_by,
        **_figures(session.totals),
    }
    opening = session.opening
    if session.may_join and opening and session.follows not in (None, opening.forked_from):
        view["probablyFollows"] = session.follows
    names: list[ListName] = [name for name in _WIRE_NAMES if name != "sessions"]
    return cast(SessionView, _with_lists(view, session.totals, names, room, whole or {}))


def _figures(totals: Totals) -> Json:
    def count(name: str) -> int:
        return totals.figure(name) or 0

    def measure(name: str) -> int | None:
        """Unknown if there are turns and none reported it."""
        return totals.figure(name) if count("turns") else count(name)

    return {
        "turnCount": count("turns"),
        "totalDurationMs": measure("durationMs"),
        "tokens": {name: measure(name) for name in TokenCounts.__annotations__},
        "costUsd": from_millionths(totals.figure("cost")),
        **totals.cost_bound(),
        "commitCount": totals.count("commits") + count("commitsWithoutSha"),
        "decisionSummary": {
            "total": count("decisions"),
            "pending": count("pending"),
            "needsAttention": count("needsAttention"),
            "byCategory": {name: count(f"decisions.{name}") for name in get_args(Category)},
        },
    }


def _with_lists(
    view: Json, totals: Totals, names: list[ListName], room: int | None, whole: WholeLists
) -> Json:
    """Lists lose entries to fit `room`, and so stay lists."""
    for name in names:
        head, wire_name = totals.tally(name), _WIRE_NAMES[name]
        view[wire_name] = whole.get(name, list(head.names))
        if name not in whole and (unlisted := totals.count(name) - len(head.names)):
            view.setdefault("omitted", {})[wire_name] = unlisted
            if name == "files" and totals.tally("fileHashes").unlisted:
                view["filesMayCountTwice"] = True
    if room is not None and (excess := budget.size(view) - room) > 0:
        wire_names = [_WIRE_NAMES[name] for name in names]
        least = sum(min(budget.size(view[name]), _LEAST_LIST_BYTES) for name in wire_names)
        shrink_lists(view, wire_names, excess + _OMITTED_BYTES, least)
    return view

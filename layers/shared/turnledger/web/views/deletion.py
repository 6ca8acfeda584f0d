"""Deleting a turn, a session or a flow, after a page that says what will go."""

from turnledger.api.endpoints import Outgoing
from turnledger.core.errors import Conflict
from turnledger.flows.operations import LIST_SESSIONS
from turnledger.housekeeping.deletion import (
    DELETE_FLOW,
    DELETE_SESSION,
    DELETE_TURN,
    PREVIEW_DELETION,
)
from turnledger.web.visit import Visit, redirect

# Each kind's operation, and what that calls its id.
_DELETIONS = {
    "turn": (DELETE_TURN, "requestId"),
    "session": (DELETE_SESSION, "id"),
    "flow": (DELETE_FLOW, "id"),
}


def confirm(visit: Visit) -> Outgoing:
    try:
        preview = PREVIEW_DELETION.call(visit.context, kind=_kind(visit), id=visit.id)
    except Conflict as refusal:
        sessions = LIST_SESSIONS.call(visit.context, flowId=visit.id, limit=20).items
        return visit.page("flow_in_use.html", status=refusal.status, sessions=sessions)
    return visit.page("delete.html", preview=preview)


def delete(visit: Visit) -> Outgoing:
    operation, argument = _DELETIONS[_kind(visit)]
    operation.call(visit.context, **{argument: visit.id})
    return redirect(f"/?deleted={_kind(visit)}")


def _kind(visit: Visit) -> str:
    return visit.path.split("/")[1].removesuffix("s")

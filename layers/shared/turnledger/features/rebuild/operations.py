"""Asking for a rebuild, and how far it has come. The background does the work."""

from functools import partial
from typing import Annotated, TypedDict

from msgspec import Meta

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.requests import Read, Request
from turnledger.base.roles import OWNERS
from turnledger.base.storage.transactions import transact
from turnledger.base.storage.upgrade import is_upgrading
from turnledger.features.rebuild import job
from turnledger.features.rebuild.walk import Progress

_MOST_NAMED = 4  # What fits the smallest budget.


class NewRebuild(Request):
    restart: Annotated[bool, Meta(description="Start afresh, where one is unfinished")] = False


class RebuildStatus(TypedDict):
    rebuilding: bool
    startedAt: str | None
    finishedAt: str | None
    sessions: int | None
    sessionsDone: int
    turns: int
    redacted: int
    """Records in which today's rules found a secret."""
    unreadCount: int
    unread: list[str]
    """The first of the records that could not be read, and are left as they were."""


def start_rebuild(context: Context, new: NewRebuild) -> RebuildStatus:
    """Derive every turn again, with today's detectors, prices and redaction, in the background."""
    return _status(context, transact(context.store, partial(job.start, afresh=new.restart)))


def read_rebuild(context: Context, _: Read) -> RebuildStatus:
    """How far the latest rebuild has come."""
    return _status(context, job.latest(context.store))


def _status(context: Context, latest: job.Rebuild | None) -> RebuildStatus:
    progress = latest.progress if latest else Progress()
    return {
        "rebuilding": bool(latest and not latest.finished_at) or is_upgrading(context.store),
        "startedAt": latest.started_at if latest else None,
        "finishedAt": latest.finished_at if latest else None,
        "sessions": latest.sessions if latest else None,
        "sessionsDone": progress.sessions,
        "turns": progress.turns,
        "redacted": progress.turns_cleaned + progress.others_cleaned,
        "unreadCount": progress.unread,
        "unread": progress.unread_ids[:_MOST_NAMED],
    }


OPERATIONS = (
    Operation("POST", "/api/gv/rebuild", start_rebuild, OWNERS, RebuildStatus, 202),
    Operation("GET", "/api/gv/rebuild", read_rebuild, OWNERS, RebuildStatus),
)

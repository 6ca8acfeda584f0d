"""Subagents that were posted without their parent's id.

A subagent's file, read apart from its session's, cannot tell which turn started it, and names the
session as its parent. It goes to the turn that was running when it began, whichever arrives last.
"""

from msgspec.structs import replace

from turnledger.base.jsontext import Json
from turnledger.base.roles import OWNERS, Role
from turnledger.base.storage.interface import Store
from turnledger.base.storage.listing import Source, Window, list_records
from turnledger.base.storage.upgrade import is_upgrading
from turnledger.features.ingest.commit import store_turn
from turnledger.record import lists
from turnledger.record.posted import Posted
from turnledger.record.turns import TURNS, Turn, turn_named

_MOST_ADOPTED = 200


def link_orphans(store: Store, turn: Turn, envelope: Json, role: Role) -> None:
    """Join a turn that has just been posted, with this envelope, to its subagents or its parent."""
    if turn.parent is None:
        _adopt_begun_during(store, turn, envelope, role)
    elif turn.parent == turn.session_id and (latest := _latest_before(store, turn)):
        _adopt_begun_during(store, latest, latest.envelope(store), role)


def _latest_before(store: Store, child: Turn) -> Turn | None:
    held = lists.of_session if is_upgrading(store) else lists.main_thread
    found = list_records(
        store,
        TURNS,
        [Source(held(child.session_id))],
        Window(1, until=child.created_at),
        keep=lambda turn: turn.state == "posted" and not turn.parent,
    )
    return next(iter(found.records), None)


def _adopt_begun_during(store: Store, parent: Turn, envelope: Json, role: Role) -> None:
    if "completedAt" not in envelope:
        return
    waiting = list_records(
        store,
        TURNS,
        [Source(lists.of_turn(parent.session_id))],
        Window(_MOST_ADOPTED, since=parent.created_at, until=envelope["completedAt"]),
        keep=lambda child: child.session_id == parent.session_id,
    )
    # A turn may share its session's id, and then they have named their real parent.
    if waiting.records and turn_named(store, parent.session_id) is None:
        for child in waiting.records:
            if role in OWNERS or child.posted_by == parent.posted_by:
                moved = replace(Posted.of(store, child), parent=parent.id)
                store_turn(store, moved, at=child.posted_at, by=child.posted_by, role="owner")

"""Where a decision or a kontask belongs, even when its turn has yet to arrive."""

from collections.abc import Iterator

from msgspec import Struct, structs

from turnledger.base.errors import Conflict
from turnledger.base.storage.transactions import Transaction
from turnledger.record import lists
from turnledger.record.flows import FLOWS, SESSIONS, ensure_flow, ensure_session
from turnledger.record.membership import bind, book
from turnledger.record.totals import Sign, Totals
from turnledger.record.turns import NAMES, TURNS


class Place(Struct, frozen=True, omit_defaults=True):
    turn_id: str | None = None
    session_id: str | None = None
    flow_id: str | None = None
    """Set only where there is no session, since a session owns its binding."""
    project: str = lists.NO_PROJECT
    """That of the turn if it is known, else of the session, else of the flow."""

    def lists(self) -> Iterator[str]:
        if self.turn_id:
            yield lists.of_turn(self.turn_id)
        if self.session_id:
            yield lists.of_session(self.session_id)
        if self.flow_id:
            yield lists.of_flow(self.flow_id)

    def book(self, tx: Transaction, share: Totals, sign: Sign, at: str) -> None:
        book(tx, share, sign, at=at, session=self.session_id, flow=self.flow_id)


def locate(tx: Transaction, asked: Place, *, at: str, by: str) -> Place:
    """Complete a place: a known turn gives the session; an unknown session or flow is made.

    What is made goes in `asked.project`. If the turn arrives later, its ingest moves the record
    to the turn's session.
    """
    session_id = asked.session_id
    if asked.turn_id and (name := tx.get(NAMES, asked.turn_id)):
        turn = tx.get(TURNS, name.key)
        if turn and turn.state == "deleted":
            raise Conflict(f"Turn {asked.turn_id} was deleted, so nothing can be added to it.")
        session_id = name.session_id
    if session_id is None:
        if asked.flow_id:
            ensure_flow(tx, asked.flow_id, at=at, by=by, project=asked.project)
        return with_project(tx, asked)
    session = ensure_session(tx, session_id, at=at, by=by, project=asked.project)
    if asked.flow_id and not session.flow_id:
        bind(tx, session, ensure_flow(tx, asked.flow_id, at=at, by=by).id)
    return with_project(tx, Place(asked.turn_id, session_id))


def with_project(tx: Transaction, place: Place) -> Place:
    """The place, in the project of what holds it now."""
    name = tx.get(NAMES, place.turn_id) if place.turn_id else None
    turn = tx.get(TURNS, name.key) if name else None
    session = tx.get(SESSIONS, place.session_id) if place.session_id else None
    flow = tx.get(FLOWS, place.flow_id) if place.flow_id else None
    holder = turn if turn and (turn.project or turn.state != "deleted") else session or flow
    return structs.replace(place, project=holder.project if holder else place.project)

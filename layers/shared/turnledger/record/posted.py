"""The record of one turn: all that was posted, from which the rest is derived."""

from typing import Self

from msgspec import Struct

from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.record.projects import Attribution
from turnledger.record.turns import Turn

EARLIER_VERSIONS = "earlierVersions"
"""The member of a stored turn that lists its rewrites. No post can set it."""
POSTED_LATER = "postedLater"
"""In a turn, its prompt or its response: what a poster that may not read said against it."""


def earlier_versions(envelope: Json) -> list[Json]:
    listed = envelope.get(EARLIER_VERSIONS)
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


class Posted(Struct, frozen=True):
    """A turn in the one shape that is stored."""

    id: str
    request_id: str
    session_id: str
    flow_id: str | None
    parent: str | None
    sequence: int | None
    partial: bool
    envelope: Json
    """The GvTurn, without its events and the members above."""
    events: list[Json]
    attribution: Attribution | None = None
    """What it has had so far, here or in the store that it was exported from."""

    @classmethod
    def of(cls, store: Store, turn: Turn) -> Self:
        """A stored turn, read back."""
        return cls(
            id=turn.id,
            request_id=turn.request_id,
            session_id=turn.session_id,
            flow_id=None,
            parent=turn.parent,
            sequence=turn.sequence,
            partial=turn.partial,
            envelope=turn.envelope(store),
            events=list(turn.log.stream(store, "events", Json)),
            attribution=turn.attribution,
        )

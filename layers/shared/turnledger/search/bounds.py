"""Which turns a search may return, and what it finds in one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from turnledger.search.manifest import Member, Shard


@dataclass(frozen=True, slots=True)
class Bounds:
    """Which turns may match: those at `low <= position < high` that pass the filters."""

    low: str
    high: str
    sessions: frozenset[str] | None
    scope: str

    def overlap(self, shard: Shard) -> bool:
        return shard.newest >= self.low and shard.oldest < self.high

    def numbers(self, members: Sequence[Member]) -> list[int]:
        return [
            number
            for number, member in enumerate(members)
            if self.low <= member.position < self.high
            and (self.sessions is None or member.session_id in self.sessions)
            and (not self.scope or member.scope == self.scope)
        ]


class Hit(NamedTuple):
    member: Member
    passage: int

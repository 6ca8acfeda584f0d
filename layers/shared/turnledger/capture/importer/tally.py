"""What an import has done so far."""

from collections import Counter

from msgspec import Struct, field, structs

from turnledger.base.jsontext import Json
from turnledger.transcripts.reading import Skipped

MOST_LISTED = 10_000


class Tally(Struct):
    results: Counter[str] = field(default_factory=Counter)
    turn_ids: list[str] = []
    skipped: list[Skipped] = []
    """The first of them, since a file may have millions of bad lines."""
    skipped_count: int = 0
    lost_count: int = 0
    """How many of those skipped were turns, or the end of a file."""

    def skip(self, skipped: Skipped) -> None:
        self.skipped_count += 1
        self.lost_count += skipped.lost
        # The first losses explain the exit code, however many harmless lines came before.
        if self.skipped_count <= MOST_LISTED or (skipped.lost and self.lost_count <= 100):
            self.skipped.append(skipped)

    def add(self, other: "Tally") -> None:
        self.results.update(other.results)
        for skipped in other.skipped:
            self.skip(skipped)
        self.skipped_count += other.skipped_count - len(other.skipped)
        self.lost_count += other.lost_count - sum(each.lost for each in other.skipped)

    def in_file_order(self) -> list[Skipped]:
        return sorted(self.skipped, key=lambda skipped: (skipped.file, skipped.line))

    def reply(self) -> Json:
        counts = dict.fromkeys(("created", "updated", "unchanged", "stale"), 0) | +self.results
        if self.skipped_count:
            counts |= {"skippedCount": self.skipped_count, "lostCount": self.lost_count}
        return {**counts, "skipped": [structs.asdict(skipped) for skipped in self.in_file_order()]}

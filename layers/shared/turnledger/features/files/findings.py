"""What a walk found: its first results in path order, whichever thread got there first."""

import bisect
import threading
from collections import Counter
from typing import Generic, Literal, NotRequired, TypedDict, TypeVar

from turnledger.features.files.paths import Segments

T = TypeVar("T")

SkipReason = Literal["binary", "oversized", "ignored", "links", "unreadable"]

MAX_RESULTS = 100


class Coverage(TypedDict):
    """What a search left out. An ignored or unreadable folder counts once."""

    truncated: bool
    reason: NotRequired[str]
    skipped: dict[SkipReason, int]


class Findings(Generic[T]):
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.timed_out = False
        # One more than the limit is kept, to tell a full list from a cut one.
        self._results: list[tuple[Segments, T]] = []
        self._cutoff: Segments | None = None
        self._skips: list[tuple[Segments, str, SkipReason]] = []
        self._lock = threading.Lock()

    def is_past(self, path: Segments) -> bool:
        """Whether enough was found before this path that it can no longer matter."""
        return self._cutoff is not None and path > self._cutoff

    def add(self, path: Segments, result: T) -> None:
        with self._lock:
            bisect.insort(self._results, (path, result), key=lambda entry: entry[0])
            if len(self._results) > self.limit:
                del self._results[self.limit + 1 :]
                self._cutoff = self._results[-1][0]

    def skip(self, folder: Segments, name: str, reason: SkipReason) -> None:
        self._skips.append((folder, name, reason))

    def results(self) -> list[T]:
        with self._lock:
            return [result for _, result in self._results[: self.limit]]

    def coverage(self) -> Coverage:
        # How far threads ran past the cutoff is chance, so what they skipped there is left out.
        skipped = Counter(
            reason for folder, name, reason in self._skips[:] if not self.is_past((*folder, name))
        )
        if self.timed_out:
            reason = "The search ran out of time, so there may be more"
        elif self._cutoff is not None:
            reason = f"There are more than {self.limit} results"
        else:
            return {"truncated": False, "skipped": skipped}
        advice = "narrow the path or the pattern."
        return {"truncated": True, "reason": f"{reason}; {advice}", "skipped": skipped}

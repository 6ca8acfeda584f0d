"""Totals that can be added to and taken from, so that re-sent and deleted turns keep them right."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import blake2b
from typing import Literal, NotRequired, Self, TypedDict, cast

from msgspec import Struct

Sign = Literal[1, -1]
ListName = Literal["files", "fileHashes", "commits", "kontasks", "sessions"]

_LISTED = 100
# Hashes are short, so a row has room to tell apart far more files than it can name.
_ROOM: dict[ListName, int] = {"fileHashes": 5_000}
_LONGEST_NAME = 300


class TokenCounts(TypedDict):
    input: int | None
    output: int | None
    cacheRead: int | None
    cacheWrite: int | None


def from_millionths(millionths: int | None) -> float | None:
    """Costs are summed as whole millionths, so that taking one out again is exact."""
    return None if millionths is None else millionths / 1e6


class CostBound(TypedDict):
    costIsLowerBound: NotRequired[bool]
    """Present when a gap may hide tokens, so that the true cost may be higher."""


def short_hash(name: str) -> str:
    return b64encode(blake2b(name.encode(), digest_size=6).digest()).decode()


class Tally(Struct, omit_defaults=True):
    """The head of a list: its first names, each with its number of holders."""

    names: dict[str, int] = {}
    unlisted: int = 0
    """Holdings that did not fit. A name with two holders may count twice."""
    room: int = _LISTED

    @classmethod
    def of(cls, names: Iterable[str], room: int = _LISTED) -> Self:
        tally = cls(room=room)
        for name in names:
            tally._gain(name, 1)
        return tally

    @property
    def size(self) -> int:
        return len(self.names) + self.unlisted

    def add(self, other: "Tally", sign: Sign) -> None:
        self.room = max(self.room, other.room)
        for name, holders in other.names.items():
            (self._gain if sign > 0 else self._lose)(name, holders)
        self.unlisted = max(self.unlisted + sign * other.unlisted, 0)

    def _gain(self, name: str, holders: int) -> None:
        # Once any name is unlisted no new one is let in, or it could be counted in both places.
        has_room = not self.unlisted and len(self.names) < self.room and len(name) <= _LONGEST_NAME
        if has_room or name in self.names:
            self.names[name] = self.names.get(name, 0) + holders
        else:
            self.unlisted += holders

    def _lose(self, name: str, holders: int) -> None:
        left = self.names.get(name, 0) - holders
        if left > 0:
            self.names[name] = left
        else:
            self.names.pop(name, None)
            self.unlisted = max(self.unlisted + left, 0)


class Totals(Struct, omit_defaults=True):
    """A figure is (sum, contributors), so that an unknown one differs from zero."""

    figures: dict[str, tuple[int, int]] = {}
    lists: dict[ListName, Tally] = {}

    @classmethod
    def of(cls, figures: dict[str, int | None], lists: dict[ListName, list[str]]) -> Self:
        return cls(
            {name: (value, 1) for name, value in figures.items() if value is not None},
            {
                name: Tally.of(names, _ROOM.get(name, _LISTED))
                for name, names in lists.items()
                if names
            },
        )

    @classmethod
    def sum(cls, parts: Iterable["Totals"]) -> Self:
        whole = cls()
        for part in parts:
            whole.add(part)
        return whole

    def figure(self, name: str) -> int | None:
        return self.figures[name][0] if name in self.figures else None

    def whole_cost(self) -> float | None:
        """In dollars. Unknown if any part has no price, since the rest would pass for all."""
        return None if self.figure("unpriced") else from_millionths(self.figure("cost"))

    def flagged(self, name: str, is_set: bool) -> "Totals":
        """A copy in which this figure is 1, or absent."""
        others = {other: figure for other, figure in self.figures.items() if other != name}
        return Totals(others | ({name: (1, 1)} if is_set else {}), self.lists)

    def cost_bound(self) -> CostBound:
        is_partial = self.figure("unpriced") and self.figure("cost") is not None
        return {"costIsLowerBound": True} if is_partial or self.figure("uncounted") else {}

    def tokens(self) -> TokenCounts:
        return cast(TokenCounts, {name: self.figure(name) for name in TokenCounts.__annotations__})

    def tally(self, name: ListName) -> Tally:
        return self.lists.get(name) or Tally()

    def count(self, name: ListName) -> int:
        """How many names a list has, with those that it leaves out."""
        listed, hashes = self.tally(name), self.tally("fileHashes")
        # Turns of format 1 have no hashes until they are derived again.
        is_hashed = name == "files" and hashes.size >= len(listed.names) and hashes.size > 0
        return hashes.size if is_hashed else listed.size

    def less_names_of(self, other: "Totals") -> "Totals":
        """A copy without the names that both list alike."""

        def apart(mine: Tally, theirs: Tally) -> Tally:
            names = {name: n for name, n in mine.names.items() if theirs.names.get(name) != n}
            return Tally(names, mine.unlisted, mine.room)

        lists = {name: apart(tally, other.tally(name)) for name, tally in self.lists.items()}
        return Totals(self.figures, lists)

    def add(self, other: "Totals", sign: Sign = 1) -> None:
        for name, (value, contributors) in other.figures.items():
            total, count = self.figures.get(name, (0, 0))
            self.figures[name] = (total + sign * value, count + sign * contributors)
            if self.figures[name][1] <= 0:
                del self.figures[name]
        for list_name, tally in other.lists.items():
            self.lists.setdefault(list_name, Tally()).add(tally, sign)

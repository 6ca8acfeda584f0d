"""Linear-time patterns for the tables of this package."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

_OPTIONS = r"(?:[-+]\S* (?:[^-\s]\S* )?)*"


class Pattern:
    """Alternatives in RE2 syntax, in which `^` and `$` match at every line.

    It is compiled on first use, because most turns need few of the tables.
    """

    def __init__(self, *alternatives: str) -> None:
        self._source = "(?m)" + "|".join(f"(?:{source})" for source in alternatives)

    @cached_property
    def _compiled(self) -> Any:
        import re2

        return re2.compile(self._source.encode())

    def occurs_in(self, text: str) -> bool:
        return self._compiled.search(_utf8(text)) is not None

    def captures(self, text: str) -> Iterator[tuple[str, ...]]:
        """The groups of each match. A group that took no part is empty."""
        for match in self._compiled.finditer(_utf8(text)):
            yield tuple(group.decode(errors="replace") for group in match.groups(b""))

    def first(self, text: str) -> str | None:
        """What the first match captured, in whichever alternative."""
        groups = next(self.captures(text), None)
        return None if groups is None else "".join(groups)

    def lines_in(self, text: str) -> Iterator[str]:
        """Each line in which a match starts."""
        data, end = _utf8(text), 0
        while end < len(data) and (match := self._compiled.search(data, end)):
            start = data.rfind(b"\n", 0, match.start()) + 1
            end = data.find(b"\n", match.start()) + 1 or len(data)
            yield data[start:end].decode()


class Commands(Pattern):
    """Matches a step's line against rows such as "npm|pnpm run? test".

    Each word of a row is a pattern for one word of the command, and `?` after it makes the whole
    word optional. Options, with or without a value, may stand between the words. `...` stands for
    any words, and a final `$` lets only options follow.
    """

    def __init__(self, *rows: str) -> None:
        super().__init__(*map(_row_pattern, rows))
        self.cues = [row.removesuffix(" $").split()[-1] for row in rows]
        """Patterns of which a command line must hold one to be worth parsing."""


def _row_pattern(row: str) -> str:
    pattern = "^"
    for word in row.removesuffix(" $").split():
        if word == "...":
            pattern += r"(?:\S+ )*"
        elif word.endswith("?") and not word.endswith(")?"):
            pattern += f"(?:(?:{word[:-1]}) {_OPTIONS})?"
        else:
            pattern += f"(?:{word}) {_OPTIONS}"
    ending = r"(?: -\S*(?: [^-\s]\S*)?)*$" if row.endswith(" $") else "(?: |$)"
    return pattern.removesuffix(f" {_OPTIONS}") + ending


def _utf8(text: str) -> bytes:
    # Given a str, re2 converts every offset in Python, which costs more than the search.
    return text.encode(errors="replace")

"""Plain words that a file must hold if a pattern is to match it.

Looking for a word is several times as fast as running a pattern, and spares redacting the file. So
a clue must also hold for the redacted text: it can be no part of the marker, and has no brackets
that could overlap one.
"""

import re
from collections.abc import Iterator

from turnledger.core.secrets.patterns import MARKER

_PIECE = re.compile(
    r"""(?: (?P<open> \( (?: \?[\w-]*: | \?P?<\w+> )? )
          | (?P<plain> [\w :;,'"<>=/@#%&!~`-] | \\[-.()*+?$^|{}/\\] )
          | \[ \^? \]? (?: \[:\^?\w+:\] | \\. | [^\]] )* \]
          | \\[pPx]\{[^}]*\} | \\x.. | \\[pP]. | \\\d+ | \\. | . )
        (?P<repeat> (?: [*+?] | \{\d+,?\d*\} )* )""",
    re.VERBOSE | re.DOTALL,
)
# Flags and quoting change what the pieces around them mean.
_NOT_UNDERSTOOD = re.compile(r"\(\?[\w-]*\)|\(\?[\w-]+:|\\Q")
_IGNORE_CASE = "(?i)"
_MOST_GROUPS = 50


def clue_for(pattern: str) -> str | None:
    """A pattern of alternative words, given a valid RE2 pattern. None if there is no such clue."""
    body = pattern.removeprefix(_IGNORE_CASE)
    if _NOT_UNDERSTOOD.search(body) or body.count("(") > _MOST_GROUPS:
        return None
    words = _group_words(_PIECE.finditer(body))
    return pattern.removesuffix(body) + "|".join(words) if all(words) else None


def _group_words(pieces: Iterator[re.Match[str]]) -> list[str]:
    """Read up to the end of a group. One of the words is in any match of it, if only ""."""
    words: list[str] = []
    candidates: list[list[str]] = []
    word = ""
    for piece in pieces:
        if piece["plain"] and not piece["repeat"]:
            word += piece["plain"]
            continue
        candidates.append([word])
        word = ""
        if piece["open"]:
            candidates.append(_group_words(pieces))
        elif piece[0] == "|":
            words += _longest(candidates)
            candidates = []
        elif piece[0].startswith(")"):
            return [""] if piece["repeat"] else words + _longest(candidates)
    return words + _longest([*candidates, [word]])


def _longest(candidates: list[list[str]]) -> list[str]:
    marker = MARKER.decode().casefold()
    usable = (words for words in candidates if not any(w.casefold() in marker for w in words))
    return max(usable, key=lambda words: min(map(len, words)), default=[""])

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

_WORD = re.compile(r"(?:\\.|[^|])+")
_RARE_TO_COMMON = "zqjkwxvybghfmpud\\\"',=_cloniarste "
_LEAST_TAIL, _MOST_TAILS = 4, 4


def clue_for(pattern: str) -> str | None:
    """A pattern of alternative words, given a valid RE2 pattern. None if there is no such clue."""
    body = pattern.removeprefix(_IGNORE_CASE)
    if _NOT_UNDERSTOOD.search(body) or body.count("(") > _MOST_GROUPS:
        return None
    words = _group_words(_PIECE.finditer(body))
    return pattern.removesuffix(body) + "|".join(words) if all(words) else None


def quick_tails(clue: str) -> list[str]:
    """For a clue of a few words, the end of each from its rarest letter on; else nothing.

    RE2 skips ahead to a lone word's first byte, so the rarer that is, the faster it goes.
    """
    flag = _IGNORE_CASE if clue.startswith(_IGNORE_CASE) else ""
    words = _WORD.findall(clue.removeprefix(flag))
    return [flag + _tail(word) for word in words] if len(words) <= _MOST_TAILS else []


def _tail(word: str) -> str:
    starts = [piece.start() for piece in _PIECE.finditer(word)][: -_LEAST_TAIL + 1] or [0]
    return word[min(starts, key=lambda start: _RARE_TO_COMMON.find(word[start].lower())) :]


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

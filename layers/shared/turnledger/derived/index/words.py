"""What counts as a word. Turns and queries go through the same rules.

The patterns here are fixed and take linear time, and `re` is quicker than re2 at many short hits.
"""

import re
import unicodedata
from functools import lru_cache
from operator import add

Phrase = tuple[str, ...]
"""Words that must follow one another. Most have one word."""

MAX_WORD_BYTES = 256
SHORTEST_HASH = 7

_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
# Dashes, quotes, arrows and box lines are most of what is not ASCII, and already part words.
_MARKS = "\u2010-\u2027\u2190-\u21ff\u2500-\u257f"
_MARK, _TO_FOLD = re.compile(f"[{_MARKS}]"), f"[^\x00-\x7f{_MARKS}]"
_RUN_TO_FOLD = re.compile(f"{_TO_FOLD}{_TO_FOLD}*")  # Unlike with `+`, `re` skips ahead quickly.
_ACCENTS = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")
# These letters carry a stroke, or lack a dot, that Unicode does not count as an accent.
_STROKED = str.maketrans("øØłŁđĐı", "oOlLdDi")
_UNSPACED_SCRIPTS = (
    "CJK",
    "HANGUL",
    "HIRAGANA",
    "IDEOGRAPHIC",
    "KATAKANA",
    "KHMER",
    "LAO",
    "MYANMAR",
    "THAI",
)

_ONLY_ALPHANUMERIC = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
# Nine words in ten are numbers, or have no capital but their first, and so have no parts. This
# passes over them. It never fails, so it backtracks by at most one word at a time.
_NEXT_WITH_PARTS = re.compile(rb"[a-z ]* (?:(?:[0-9]++|[A-Z][a-z]*+)(?= )[a-z ]* ){,99}([^ ]*)")
_AFTER_ESCAPE = re.compile(rb"\\[nrt]([A-Za-z0-9]+)")
_PIECE = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_LONGEST_RUN, _SURELY_RANDOM = 4, 20
_LETTERS = re.compile("[A-Za-z]{4,}")
_HASH = re.compile(f"[0-9a-f]{{{SHORTEST_HASH},64}}")


def fold(text: str) -> str:
    """Text without accents or colour codes, and with each CJK character as a word of its own.

    ASCII letters keep their case, which shows where an identifier's parts begin.
    """
    text = without_colours(text)
    if not text.isascii() and (mark := _MARK.search(text)):
        text = text.replace(mark[0], " ")  # The rest is often ASCII, which is quicker at each step.
    return text if text.isascii() else _RUN_TO_FOLD.sub(_fold_run, text)


def without_colours(text: str) -> str:
    return _COLOUR.sub(" ", text) if "\x1b" in text else text


def is_hash(word: str) -> bool:
    """Whether a word may be a commit's SHA, or its start."""
    return bool(_HASH.fullmatch(word))


def longer_hashes(word: str) -> str | None:
    """If a word may be the start of a hash, a pattern for the rest of them."""
    if not is_hash(word):
        return None
    # A longer word of digits alone is a different number, not the rest of a hash.
    return word + ("[0-9]*[a-f][0-9a-f]*" if word.isdigit() else "[0-9a-f]+")


def inner_words(folded: str) -> set[str]:
    """The words that hide inside longer ones."""
    data = folded.encode()
    words = set(_NEXT_WITH_PARTS.findall(b" %b " % data.translate(_ONLY_ALPHANUMERIC)))
    inner = {part for word in words if len(word) <= MAX_WORD_BYTES for part in _parts(word)}
    if "\\" in folded:  # In JSON that a tool printed, a line's first word is joined to an n.
        inner.update(map(bytes.decode, _AFTER_ESCAPE.findall(data)))
    return inner


@lru_cache(maxsize=60_000)
def _parts(data: bytes) -> tuple[str, ...]:
    """`getUserName` has get, user, name, getuser and username."""
    word = data.decode()
    pieces = _PIECE.findall(word)
    if is_hash(word) or (len(pieces) > _LONGEST_RUN and len(word) < 3 * len(pieces)):
        # A random id has countless pieces that nobody would look for.
        if len(word) >= _SURELY_RANDOM:
            return ()
        runs = {*_LETTERS.findall(word), *(piece for piece in pieces if len(piece) > 3)}
    else:
        runs, longer = set(pieces), pieces
        for length in range(1, min(_LONGEST_RUN, len(pieces) - 1)):
            longer = list(map(add, longer, pieces[length:]))
            runs.update(longer)
    return tuple([run.lower() for run in runs if 1 < len(run) < len(word)])


def _fold_run(match: re.Match[str]) -> str:
    return "".join(map(_fold_character, unicodedata.normalize("NFC", match[0])))


@lru_cache(maxsize=20_000)
def _fold_character(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":
        return " "
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", character)).translate(_STROKED)
    if bare.isascii():
        return bare
    bare = unicodedata.normalize("NFC", bare.casefold())
    return f" {bare} " if unicodedata.name(bare[0], "").startswith(_UNSPACED_SCRIPTS) else bare

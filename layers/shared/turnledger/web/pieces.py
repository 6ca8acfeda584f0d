"""A long text as the part of it that a page shows, and the way to the rest."""

from typing import Literal, NamedTuple

from markupsafe import Markup, escape

from turnledger.evidence.terminal import plain
from turnledger.web import markup

Kind = Literal["markdown", "text", "code", "diff"]


class Extent(NamedTuple):
    """The most that is shown of one text."""

    characters: int
    lines: int
    markdown_characters: int


FOLDED = Extent(characters=2_400, lines=20, markdown_characters=3_000)
UNFOLDED = Extent(characters=40_000, lines=1_000, markdown_characters=20_000)

_TAIL_CHARACTERS, _TAIL_LINES = 1_000, 8
# What a character costs to render, beside one of plain text.
_EFFORT: dict[Kind, int] = {"markdown": 20, "diff": 2, "code": 1, "text": 1}


class Passage(NamedTuple):
    """One text of an event: its command, its output, a file's diff."""

    name: str
    """Names it in addresses."""
    kind: Kind
    text: str
    label: str = ""


class Piece(NamedTuple):
    passage: Passage
    html: Markup
    start: int
    end: int
    tail: str = ""
    """The last lines of a folded output, where a program says how it ended."""

    @property
    def remaining(self) -> int:
        return len(self.passage.text) - self.end

    @property
    def effort(self) -> int:
        return (self.end - self.start) * _EFFORT[self.passage.kind]


def cut(passage: Passage, extent: Extent, start: int = 0) -> Piece:
    """The part of a passage from `start`, ending at a line's end where it can."""
    if passage.kind == "markdown":
        text = passage.text[start : start + extent.markdown_characters]
    else:
        text = passage.text[start : start + extent.characters]
        lines = text.split("\n", extent.lines)
        if len(lines) > extent.lines:
            text = text[: len(text) - len(lines[-1])]
    if start + len(text) < len(passage.text) and (last := text.rfind("\n")) > len(text) // 2:
        text = text[: last + 1]
    end = start + len(text)
    tail = _tail(passage.text, end) if passage.name == "output" and extent != UNFOLDED else ""
    return Piece(passage, _html(passage.kind, text), start, end, tail)


def _tail(text: str, after: int) -> str:
    last = text[max(after, len(text) - _TAIL_CHARACTERS) :].rstrip()
    return plain("\n".join(last.split("\n")[-_TAIL_LINES:]))


def _html(kind: Kind, text: str) -> Markup:
    if kind == "markdown":
        return markup.markdown(text)
    return markup.diff(text) if kind == "diff" else escape(plain(text))

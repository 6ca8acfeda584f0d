"""What the brief's lines have in common: levels of detail, lists and marks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from turnledger.base.abridging import ending, opening
from turnledger.base.ids import short_id
from turnledger.record.facts import Action

if TYPE_CHECKING:
    from turnledger.features.turns.brief.shapes import Brief, Ran, Work

Tone = Literal["", "good", "warn", "bad"]

TERSE = 32
"""At this length of quotation, files form one group, and sums and mended runs go unmarked."""


class Detail(NamedTuple):
    prose: int
    """Characters, of a message in prose. The prompt gets a little more, and the answer most."""
    quote: int
    """Characters, of a command, a message or a line."""
    entries: int
    """Of each list."""


class Line(NamedTuple):
    label: str
    text: str
    tone: Tone = ""


def some(
    label: str, texts: Sequence[str], most: int, tone: Tone = "", *, last: bool = False
) -> Iterator[Line]:
    shown = list(texts[-most:] if last else texts[:most])
    if rest := len(texts) - len(shown):
        shown[-1] += f", and {rest:,} {'earlier' if last else 'more'}"
    return (Line(label, text, tone) for text in shown)


def ran_text(ran: Ran, detail: Detail) -> str:
    has_room = detail.entries > 1 or ran.result == "failed"
    output = f" -> {opening(ran.output, detail.quote * 3 // 2)}" if ran.output and has_room else ""
    output += " (a fixed string in the script)" * bool(output and ran.is_literal)
    return f"{opening(ran.command, detail.quote)}{output} {place_of(ran.event, ran.request_id)}"


def outside_marks(brief: Brief, detail: Detail) -> Callable[[Work, Action | Ran], str]:
    """Gives the mark for work in another repository."""
    places = {(each.work, each.event, each.request_id): each.place for each in brief.elsewhere}

    def mark(work: Work, done: Action | Ran) -> str:
        place = places.get((work, done.event, done.request_id))
        return f" (outside the project, in {ending(place, max(detail.quote, 40))})" if place else ""

    return mark


def proof_of(action: Action) -> str:
    """The event that shows how it ended, where that is not the call's own result."""
    return place_of(action.event if action.proof is None else action.proof, action.request_id)


def place_of(event: int, subagent: str | None) -> str:
    return f"@{event} of {short_id(subagent, is_subagent=True)}" if subagent else f"@{event}"

"""The brief as text for an agent, with as much detail as a few hundred tokens can hold."""

from bisect import bisect_left
from functools import cache
from itertools import groupby

from turnledger.base.budget import SUMMARY_BYTES
from turnledger.base.printable import printable
from turnledger.base.token_count import estimate_tokens, most_tokens
from turnledger.features.turns.brief.line_parts import Detail
from turnledger.features.turns.brief.lines import heading, lines_of
from turnledger.features.turns.brief.shapes import Brief

_AIM_TOKENS, _ROOMY_TOKENS, _MOST_TOKENS = 236, 430, 495
_LONG_TURN_EVENTS = 100
# The fullest first. None is fuller than the one before in any respect.
_LEVELS = (
    Detail(10_000, 500, 1000),
    Detail(800, 200, 40),
    Detail(800, 120, 8),
    *(Detail(prose, 80, 3) for prose in (800, 700, 600, 530, 470, 420, 380)),
    *(Detail(prose, 60, 2) for prose in (380, 340, 300, 270, 240, 210)),
    *(Detail(prose, 40, 1) for prose in (210, 190, 170)),
    *(Detail(prose, 32, 1) for prose in (170, 150, 130, 115, 100, 85)),
    Detail(70, 26, 1),
)
# Only to stay under the most.
_LAST_RESORTS = (Detail(40, 20, 1), Detail(16, 10, 1))


def brief_text(brief: Brief, room: int) -> str:
    """A `room` above the default buys detail in proportion."""

    @cache
    def text(detail: Detail) -> str:
        rows = [heading(brief, brief.created_at[:10])]
        for label, lines in groupby(lines_of(brief, detail), lambda line: line.label):
            rows.append(f"{label}: {'; '.join(line.text for line in lines)}")
        # Stored text cannot start a line of its own, which would pass for a fact.
        return "\n".join(" ".join(printable(row).split()) for row in rows)

    scale = max(room / SUMMARY_BYTES, 1)

    def fits(detail: Detail, aim: int = _MOST_TOKENS) -> bool:
        said = text(detail)
        is_allowed = len(said.encode()) <= room and most_tokens(said) <= _MOST_TOKENS * scale
        return is_allowed and estimate_tokens(said) <= aim * scale

    # A long turn is where tokens are saved. One whose bare facts overrun has more to explain.
    is_held = brief.event_count >= _LONG_TURN_EVENTS and fits(_LEVELS[-1], _AIM_TOKENS)
    aim = _AIM_TOKENS if is_held else _ROOMY_TOKENS
    level = bisect_left(_LEVELS[:-1], True, key=lambda each: fits(each, aim))
    return text(next(filter(fits, (_LEVELS[level], *_LAST_RESORTS)), _LAST_RESORTS[-1]))

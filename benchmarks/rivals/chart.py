"""The ratios as an SVG: a dot for each on a log scale, over the band from its floor to its goal."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from benchmarks.rivals.figures import Figure, times

_WIDTH, _MARGIN = 880, 24
_PLOT_LEFT, _PLOT_RIGHT = 350, 780
_TOP, _ROW = 100, 44
_ROOM = 1.3  # The axis reaches this factor beyond the outermost mark.
_TICKS = [step * 10.0**power for power in range(-2, 4) for step in (1, 2, 5)]

# It paints its own background, since a page's theme need not be the system's.
_STYLE = """
svg { --paper: #fff; --ink: #1f2328; --soft: #59636e; --rule: #e4e8ec; --band: #c9d6e8;
  --goal: #1a7f37; --floor: #0969da; --missed: #cf222e }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --soft: #9ba5b0; --rule: #242b35; --band: #35465e;
    --goal: #3fb950; --floor: #58a6ff; --missed: #ff7b72 }
}
text { font: 14px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif;
  fill: var(--ink) }
.paper { fill: var(--paper) }
.title { font-size: 17px; font-weight: 600 }
.soft { font-size: 12px; fill: var(--soft) }
.ratio { font-weight: 600; text-anchor: end }
.tick { text-anchor: middle }
.rule { stroke: var(--rule) }
.par { stroke: var(--soft) }
.band { fill: var(--band) }
.goal { fill: var(--goal) }
.floor { fill: var(--floor) }
.missed { fill: var(--missed) }
circle, path { stroke: var(--paper); stroke-width: 1.5 }
"""
_STANDINGS = {"goal": "Meets the goal", "floor": "Holds the floor", "missed": "Below the floor"}


class _Axis(NamedTuple):
    least: float
    most: float

    def x(self, ratio: float) -> float:
        share = math.log(ratio / self.least) / math.log(self.most / self.least)
        return round(_PLOT_LEFT + share * (_PLOT_RIGHT - _PLOT_LEFT), 1)


def draw(figures: Sequence[Figure]) -> str:
    marks = [1, *(mark for f in figures for mark in (f.ratio, f.target.floor, f.target.goal))]
    axis = _Axis(min(marks) / _ROOM, max(marks) * _ROOM)
    bottom = _TOP + _ROW * len(figures)
    height = bottom + 40
    title = "How many times better Turnledger is"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" '
        f'width="{_WIDTH}" height="{height}" role="img">',
        f"<title>{title}</title><style>{_STYLE}</style>",
        f'<rect class="paper" width="{_WIDTH}" height="{height}" rx="8"/>',
        _text(_MARGIN, 38, title, "title"),
        *_legend(66),
        *_grid(axis, bottom),
    ]
    for number, figure in enumerate(figures):
        parts += _row(figure, axis, _TOP + _ROW * number + _ROW // 2)
    return "\n".join([*parts, "</svg>\n"])


def _legend(y: int) -> Iterator[str]:
    yield _band(_MARGIN, _MARGIN + 36, y)
    yield _text(_MARGIN + 44, y + 4, "From floor to goal", "soft")
    for number, (standing, meaning) in enumerate(_STANDINGS.items()):
        x = _MARGIN + 185 + number * 135
        yield _mark(x, y, standing)
        yield _text(x + 13, y + 4, meaning, "soft")


def _grid(axis: _Axis, bottom: int) -> Iterator[str]:
    for tick in _TICKS:
        if axis.least <= tick <= axis.most:
            x, kind = axis.x(tick), "par" if tick == 1 else "rule"
            yield f'<line class="{kind}" x1="{x}" x2="{x}" y1="{_TOP}" y2="{bottom}"/>'
            yield _text(x, bottom + 18, times(tick), "soft tick")
    yield _text(axis.x(1), _TOP - 6, "the same", "soft tick")


def _row(figure: Figure, axis: _Axis, y: int) -> Iterator[str]:
    standing = "goal" if figure.holds_goal else "floor" if figure.holds_floor else "missed"
    amounts = f"{figure.amount(figure.ours)}; {figure.rival}: {figure.amount(figure.theirs)}"
    yield _text(_MARGIN, y - 3, figure.name)
    yield _text(_MARGIN, y + 13, amounts, "soft")
    yield _band(axis.x(figure.target.floor), axis.x(figure.target.goal), y)
    yield _mark(axis.x(figure.ratio), y, standing)
    yield _text(_WIDTH - _MARGIN, y + 5, times(figure.ratio), f"ratio {standing}")


def _band(left: float, right: float, y: int) -> str:
    return (
        f'<rect class="band" x="{left}" y="{y - 6}" width="{right - left:.1f}" height="12" rx="2"/>'
    )


def _mark(x: float, y: int, standing: str) -> str:
    """A miss differs in shape too, for readers who cannot tell red from green."""
    if standing == "missed":
        return f'<path class="missed" d="M{x} {y - 9}l9 9l-9 9l-9 -9z"/>'
    return f'<circle class="{standing}" cx="{x}" cy="{y}" r="7"/>'


def _text(x: float, y: float, text: str, kind: str = "") -> str:
    return f'<text x="{x}" y="{y}" class="{kind}">{escape(text)}</text>'

"""A measurement beside its rival's, the targets that it is held to, and the printed table."""

from collections.abc import Sequence

from msgspec import Struct

from benchmarks.harness import verdict


class Target(Struct, frozen=True):
    """In times better than what Turnledger is compared with."""

    floor: float
    goal: float


class Figure(Struct, frozen=True):
    name: str
    unit: str
    ours: float
    theirs: float
    rival: str
    target: Target
    note: str = ""
    more_is_better: bool = False
    aside: bool = False
    """Another way to take the measure. It is printed, but neither charted nor counted."""

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.more_is_better else self.theirs / self.ours

    @property
    def holds_floor(self) -> bool:
        return self.ratio >= self.target.floor

    @property
    def holds_goal(self) -> bool:
        return self.ratio >= self.target.goal

    def amount(self, value: float) -> str:
        return f"{rounded(value)} {self.unit}"


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def times(ratio: float) -> str:
    return f"{rounded(ratio)}\N{MULTIPLICATION SIGN}"


def print_table(figures: Sequence[Figure]) -> None:
    rows = [("Measure", "Turnledger", "Against", "Times better", "Floor", "Goal")]
    rows += [_cells(figure) for figure in figures]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
    print()
    for figure in figures:
        if figure.note:
            print(f"- {figure.name}: {figure.note}")
    counted = [figure for figure in figures if not figure.aside]
    floors, goals = sum(f.holds_floor for f in counted), sum(f.holds_goal for f in counted)
    print(f"\nOf {len(counted)} measures, {floors} hold their floor and {goals} their goal.")
    print("Those in brackets are asides, and are not counted.")


def _cells(figure: Figure) -> tuple[str, str, str, str, str, str]:
    return (
        f"({figure.name})" if figure.aside else figure.name,
        figure.amount(figure.ours),
        f"{figure.rival}: {figure.amount(figure.theirs)}",
        times(figure.ratio),
        f"{times(figure.target.floor)} {verdict(figure.holds_floor)}",
        f"{times(figure.target.goal)} {verdict(figure.holds_goal)}",
    )

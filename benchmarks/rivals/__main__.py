"""`make bench`: take the measures, print their ratios, and draw the chart."""

import os
from pathlib import Path

import click
import msgspec

from benchmarks import scale
from benchmarks.harness import CLAUDE_CODE, count_tokens, scratch_folder
from benchmarks.rivals import alone, beside, isolation
from benchmarks.rivals.chart import draw
from benchmarks.rivals.figures import Figure, print_table

_ROOT = Path(__file__).parents[2]
_CHART = _ROOT / "docs" / "images" / "ratios.svg"
_ALL = (*beside.MEASURES, "cold", "scale")


@click.command()
@click.option("--only", multiple=True, type=click.Choice(_ALL), help="May be given many times.")
@click.option(
    "--rivals",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=_ROOT / ".rivals",
    envvar="RIVALS",
    show_envvar=True,
    help="Where the rivals are installed, each in its own environment.  [default: .rivals]",
)
@click.option("--turns", type=click.IntRange(scale.FEW), default=scale.MANY, help="For `scale`.")
@click.option("--chart", type=Path, help="Draw it here. A full run draws docs/images/ratios.svg.")
def main(only: tuple[str, ...], rivals: Path, turns: int, chart: Path | None) -> None:
    """Measure Turnledger beside agentsview and Phoenix. Use a quiet Linux machine."""
    if not CLAUDE_CODE.is_dir():
        raise click.ClickException(f"The benchmarks need the transcripts in {CLAUDE_CODE}.")
    chosen, load = only or _ALL, os.getloadavg()[0]
    figures = _beside_rivals(rivals, [name for name in beside.MEASURES if name in chosen])
    try:
        if "cold" in chosen:
            click.echo("Measuring: cold", err=True)
            figures += alone.starting()
        if "scale" in chosen:
            click.echo("Measuring: scale", err=True)
            figures += alone.scaling(turns)
    finally:  # A late failure must not cost the minutes before it.
        print_table(figures)
    print(f"{os.cpu_count()} cores, with a load of {load:.1f} at the start.")
    if chart := chart or (_CHART if not only and turns == scale.MANY else None):
        chart.parent.mkdir(parents=True, exist_ok=True)
        chart.write_text(draw([figure for figure in figures if not figure.aside]), "utf-8")
        print(f"Drew {chart}.")


def _beside_rivals(rivals: Path, names: list[str]) -> list[Figure]:
    if not names:
        return []
    for rival in {beside.MEASURES[name].rival for name in names}:
        isolation.install(rivals, rival)
    if "tokens" in names:
        count_tokens("Fetches the tokenizer while there is a network.")
    with scratch_folder() as scratch:
        isolation.run_isolated(beside.__name__, [rivals, results := scratch / "figures", *names])
        return msgspec.json.decode(results.read_bytes(), type=list[Figure])


main()

"""`turnledger usage`."""

import click

from turnledger.base import figures
from turnledger.base.jsontext import Json
from turnledger.cli import options, output
from turnledger.client.base import LARGEST_PAGE
from turnledger.serve.local.connection import connect

_TOKEN_COLUMNS = {
    "input": "input",
    "output": "output",
    "cacheRead": "cache read",
    "cacheWrite": "cache write",
}


@click.command()
@click.option(
    "--by",
    default="day,project,model",
    show_default=True,
    help="Of day, project, model, agent and person.",
)
@options.scope
@click.option("--person", metavar="NAME", help="Only this person's turns.")
@click.option("--since", type=options.day_or_moment, metavar="DAY", help="A date, or an age: 3d.")
@click.option("--until", type=options.day_or_moment, metavar="DAY", help="As --since, inclusive.")
@options.time_zone
@options.limit
@options.cursor
@options.as_json
def usage(by: str, as_json: bool, **query: object) -> None:
    """Report tokens and cost by day, project, model, agent or person."""
    names = by.replace(" ", "").split(",")
    asked = {**LARGEST_PAGE, **{name: value for name, value in query.items() if value is not None}}
    with connect() as client:
        page = client.get("/api/gv/usage", by=",".join(names), **asked)
    if as_json:
        output.print_json(page)
    elif not page["usage"]:
        output.note("No turns in this period. `turnledger import` loads your agents' history.")
    else:
        _print_usage(page, names)
        options.note_more(page)


def _print_usage(page: Json, names: list[str]) -> None:
    total = page["total"]
    rows = [[*(row[name] or "-" for name in names), *_figures(row)] for row in page["usage"]]
    rows.append(["Total", *[""] * (len(names) - 1), *_figures(total)])
    headings = [*names, "turns", *_TOKEN_COLUMNS.values(), "cost"]
    for column in range(len(names), len(headings)):
        width = max(len(row[column]) for row in (headings, *rows))
        for row in (headings, *rows):
            row[column] = row[column].rjust(width)
    output.table(headings, rows)
    if basis := page.get("basis"):
        output.note(basis)
    if "costIsLowerBound" in total:
        output.note("≥ marks a lower bound: some turns have gaps, or a model with no price.")
    if total["unpriced"]:
        output.note(
            f"Costs leave out models or tiers with no price, used {total['unpriced']:,} times. "
            "`turnledger prices set` gives one."
        )


def _figures(row: Json) -> list[str]:
    counts = [row["turns"], *(row["tokens"][name] for name in _TOKEN_COLUMNS)]
    bound = "costIsLowerBound" in row
    cost = "-" if row["costUsd"] is None else figures.dollars(row["costUsd"], bound)
    return [*("-" if count is None else f"{count:,}" for count in counts), cost]

"""`turnledger kontasks`: list, show, post and answer kontasks."""

from typing import IO

import click

from turnledger.base.bodies import MAX_BODY_BYTES, inflate, json_object
from turnledger.base.jsontext import Json, as_text
from turnledger.cli import listing, options, output
from turnledger.client.base import route, wire_names
from turnledger.serve.local.connection import connect

_ALL, _ONE = "/api/kontasks", "/api/kontasks/{}"


def _answer(kontask: Json) -> output.Part:
    if kontask["answer"]:
        return "answered", "good"
    return ("waiting", "warn") if kontask["choices"] else ""


_COLUMNS: listing.Columns = {
    "id": lambda kontask: (kontask["id"], "id"),
    "status": lambda kontask: kontask["status"],
    "answer": _answer,
    "title": lambda kontask: kontask["title"],
}


@click.group(cls=listing.Listing)
def kontasks() -> None:
    """List, post and answer kontasks: cards from agents."""


@kontasks.command("list")
@options.scope
@options.flow
@options.session
@listing.turn
@click.option("--status", help="Only with this status.")
@listing.attention
@options.limit
@options.cursor
@options.as_json
def list_(as_json: bool, **query: object) -> None:
    """List kontasks, newest first. This is the default."""
    empty = "No kontasks found. `turnledger kontasks post FILE` adds one."
    listing.print_list(_ALL, _COLUMNS, empty, as_json, query)


@kontasks.command()
@click.argument("id")
@options.as_json
def show(id: str, as_json: bool) -> None:
    """Show a kontask and its choices. The web page shows its card."""
    from turnledger.features.kontasks.documents import choices_of  # It loads the record.

    with connect() as client:
        kontask = client.whole(route(_ONE, id))
    if as_json:
        output.print_json(kontask)
        return
    given = kontask["answer"] or {}
    choices = [
        label if value == label else f"{label}: {as_text(value)}"
        for label, value in choices_of(kontask)
    ]
    output.line((kontask["title"], "bold"))
    output.fields(
        [
            ("about", as_text(kontask.get("description") or "")),
            ("status", kontask["status"]),
            ("posted", f"{output.when(kontask['postedAt'])} by {kontask['postedBy']}"),
            ("turn", kontask["requestId"]),
            ("flow", kontask["filedUnder"]["flowId"]),
            ("choices", choices),
            ("revision", str(kontask["cardRevision"] or "")),
            ("answer", f"{given['label']}, by {given['answeredBy']}" if given else None),
            ("superseded by", given.get("supersededBy")),
            ("later notes", [f"{it['by']}: {it['note']}" for it in given.get("laterNotes", [])]),
            ("note", given.get("note")),
        ]
    )


@kontasks.command()
@click.argument("id")
@click.argument("choice")
@click.option("--note", "-m", help="Anything more that the agent should be told.")
@click.option(
    "--revision", "card_revision", type=int, help="As `show` printed it, if the card has changed."
)
@options.as_json
def answer(id: str, as_json: bool, **members: object) -> None:
    """Answer a kontask, once, with the label or value of a choice."""
    with connect() as client:
        kontask = client.request("PATCH", route(_ONE, id), wire_names(members))
    output.result(
        kontask,
        f"Answered {kontask['answer']['label']} ({kontask['answer']['decisionId']}).",
        as_json=as_json,
    )


@kontasks.command()
@click.argument("file", type=click.File("rb"))
@options.as_json
def post(file: IO[bytes], as_json: bool) -> None:
    """Post a kontask from a JSON file, or from stdin with -, and print its id."""
    document = json_object(inflate(file.read(MAX_BODY_BYTES + 1)))
    with connect() as client:
        kontask = client.create_kontask(document)
    output.result(kontask, kontask["id"], as_json=as_json)

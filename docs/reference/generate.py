"""Writes the reference pages from the code: `python -m docs.reference.generate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from turnledger.base.contract.operation import Operation
from turnledger.base.contract.schemas import schema_of, without_null
from turnledger.base.jsontext import Json
from turnledger.cli.main import turnledger
from turnledger.serve.http.functions import FUNCTIONS, operations

FOLDER = Path(__file__).parent
_NOTICE = "<!-- Written by docs/reference/generate.py. Change the code, then run `make docs`. -->"


def pages() -> dict[str, str]:
    return {
        name: "\n\n".join([_NOTICE, *parts]) + "\n"
        for name, parts in {"api.md": _api(), "cli.md": _cli()}.items()
    }


def _api() -> Iterator[str]:
    yield "# HTTP and MCP reference"
    yield (
        "Send `Authorization: Bearer <token>`. Arguments go in the query of a GET and in the JSON "
        "body of a POST or PATCH; **bold** ones are required. `GET /openapi.json` also gives the "
        "shape of each reply, and [Reading a turn](../reading-turns.md) explains `maxBytes`, "
        "`field` and errors. A create with no id of its own honours `Idempotency-Key`."
    )
    for function in FUNCTIONS:
        for operation in operations(function):
            yield from _operation(operation, function)


def _operation(operation: Operation[Any], function: str) -> Iterator[str]:
    schema = schema_of(operation.request)[0]
    required = schema.get("required", ())
    arguments = [
        (f"**`{name}`**" if name in required else f"`{name}`") + _about(without_null(member))
        for name, member in schema.get("properties", {}).items()
        if f"{{{name}}}" not in operation.path
    ]
    facts = {
        "Arguments": ", ".join(arguments),
        "Roles": ", ".join(sorted(operation.roles)),
        "MCP tool": operation.tool and f"`{operation.tool}`",
        "Function": function,
    }
    yield f"## `{operation.method} {operation.path}`"
    yield operation.description
    yield "\n".join(f"- {label}: {text}" for label, text in facts.items() if text)


def _about(member: Json) -> str:
    notes = [
        " or ".join(f"`{value}`" for value in member.get("enum", ())),
        member.get("description", "").replace("<", r"\<"),
        f"default {member['default']}" if member.get("default") else "",
    ]
    return f" ({'; '.join(filter(None, notes))})" if any(notes) else ""


def _cli() -> Iterator[str]:
    yield "# Command line reference"
    yield from _command(turnledger, "turnledger", None)


def _command(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"## `{context.command_path}`"
    yield f"```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for inner in command.list_commands(context):
            if (found := command.get_command(context, inner)) and not found.hidden:
                yield from _command(found, inner, context)


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")

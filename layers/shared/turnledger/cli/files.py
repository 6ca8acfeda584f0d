"""`turnledger files`: the file tools, as a card sees them."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from turnledger.base import home
from turnledger.base.errors import Forbidden, Invalid
from turnledger.base.jsontext import Json
from turnledger.base.settings import VOLUME, Settings
from turnledger.cli import options, output
from turnledger.client import Client
from turnledger.client.base import route, wire_names
from turnledger.serve.local.connection import connect

_SESSION = "kontask:cli"
_TOKEN_SECONDS = 60


def _tool_options(command: Callable[..., None]) -> Callable[..., None]:
    workspace = click.option(
        "--workspace",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="With no service, the folder that /konnectvol/ stands for. By default, this one.",
    )
    return workspace(options.as_json(command))


_gitignore = click.option(
    "--gitignore/--no-gitignore", default=None, help="Whether to skip what .gitignore ignores."
)


@click.group()
def files() -> None:
    """Read, list and search the workspace, as a card would."""


@files.command()
@click.argument("path")
@options.offset
@click.option("--limit", "-n", type=int, help="How many lines, up to 2000.")
@_tool_options
def read(workspace: Path | None, as_json: bool, **arguments: object) -> None:
    """Print a text file."""
    reply = _call("read", arguments, workspace)
    if as_json:
        output.print_json(reply)
        return
    if reply["content"]:
        output.block(reply["content"])
    _note_gaps(reply)


@files.command()
@click.argument("pattern")
@click.argument("path", required=False)
@_gitignore
@_tool_options
def glob(workspace: Path | None, as_json: bool, **arguments: object) -> None:
    """List the files that match a pattern such as '**/*.ts'."""
    reply = _call("glob", arguments, workspace)
    if as_json:
        output.print_json(reply)
        return
    for file in reply["files"]:
        output.line(file)
    _note_gaps(reply)


@files.command()
@click.argument("pattern")
@click.argument("path", required=False)
@click.option("--glob", "-g", help="Only in files that match this, such as '*.py'.")
@click.option("--ignore-case", "-i", is_flag=True)
@click.option("--max-results", "-n", type=int, help="How many lines, up to 100.")
@_gitignore
@_tool_options
def grep(workspace: Path | None, as_json: bool, **arguments: object) -> None:
    """Print the lines that match a regular expression."""
    reply = _call("grep", arguments, workspace)
    if as_json:
        output.print_json(reply)
        return
    for match in reply["matches"]:
        output.line((match["file"], "id"), (f":{match['line']}:", "dim"), match["content"])
    _note_gaps(reply)


def _note_gaps(reply: Json) -> None:
    if reply["truncated"]:
        output.note((reply["reason"], "warn"))
    elif reply.get("count") == 0:
        output.note("Nothing matches.")
    if skipped := reply.get("skipped"):
        output.note("Skipped: " + ", ".join(f"{n:,} {why}" for why, n in sorted(skipped.items())))


def _call(tool: str, arguments: Mapping[str, object], workspace: Path | None) -> Any:
    service = home.service()
    if service is None:
        return _call_here(tool, wire_names(arguments), workspace)
    if workspace:
        raise Invalid(f"{service.url} has its own workspace; leave out --workspace.")
    with Client(service.url, _session_token() or service.token or "") as client:
        return client.request("POST", f"/tools/{tool}", wire_names(arguments))


def _session_token() -> str | None:
    """None if the configured token may not mint one, as when it is a session token itself."""
    with connect() as client:
        path = route("/api/gv/sessions/{}/tokens", _SESSION)
        try:
            return str(client.request("POST", path, {"ttlSeconds": _TOKEN_SECONDS})["token"])
        except Forbidden:
            return None


def _call_here(tool: str, arguments: Json, workspace: Path | None) -> Any:
    from turnledger.base.contract.operation import Context
    from turnledger.base.roles import Caller
    from turnledger.features.files.operations import TOOLS

    settings = Settings.from_environment(os.environ)
    settings = replace(settings, workspace=workspace or settings.workspace or Path.cwd())
    caller = Caller("session", session_id=_SESSION, prefixes=(VOLUME,))
    with closing(home.open_store()) as store:
        return TOOLS[tool].call(Context(store, caller, settings), **arguments)

"""`turnledger mcp`: the MCP server that an agent starts."""

import click

from turnledger.cli.connection import connect
from turnledger.mcp import stdio


@click.command()
def mcp() -> None:
    """Serve the MCP tools on stdin and stdout."""
    with connect("agent") as client:

        def send(body: bytes, headers: dict[str, str]) -> bytes:
            headers = {"content-type": "application/json", **headers}
            return client.send("POST", "/mcp", body, headers).body

        stdio.serve(send)

"""`turnledger serve`: the API, MCP and the web page, over the local store."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from turnledger.base import home
from turnledger.base.settings import Settings
from turnledger.base.sign_on_settings import SignOn
from turnledger.cli import output

if TYPE_CHECKING:
    from turnledger.serve.local.handlers import Site

DEFAULT_WORKERS = 3

host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8787, show_default=True, help="0 for any."
)
_INDEXING_SECONDS = 5  # The server goes on indexing in the background, so a search waits less.


@click.command()
@host_option
@port_option
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder that cards may read. Without it the file tools are off.",
)
@click.option("--deny", multiple=True, metavar="GLOB", help="Also keep these files from cards.")
@click.option(
    "--cors-origin", multiple=True, metavar="ORIGIN", help="A site that may call the file tools."
)
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="Another name that clients reach it by."
)
@click.option(
    "--workers",
    type=click.IntRange(1, 64),
    default=DEFAULT_WORKERS,
    show_default=True,
    help="Processes for reads, and as many for searches and for writes.",
)
@click.option(
    "--opensearch", metavar="URL", help="Move the search index there. `off` moves it back."
)
@click.option("--sso-issuer", metavar="URL", help="Single sign-on: the OpenID Connect provider.")
@click.option("--sso-client-id", metavar="ID", help="The ledger's id at that provider.")
@click.option("--sso-secret-file", metavar="FILE", help="A file that holds its client secret.")
@click.option(
    "--sso-rule", multiple=True, metavar="RULE", help="Who gets what: group:staff=reviewer:api+web."
)
@click.option("--sso-groups-claim", metavar="NAME", help="Where groups are, if not in `groups`.")
def serve(
    host: str,
    port: int,
    workspace: Path | None,
    deny: tuple[str, ...],
    cors_origin: tuple[str, ...],
    allow_host: tuple[str, ...],
    workers: int,
    sso_rule: tuple[str, ...],
    **variables: str | None,
) -> None:
    """Serve the API, MCP and the web page from the local store."""
    from turnledger.features.sign_on.client_secret import client_secret
    from turnledger.serve.local.agent_shell import agent_variable
    from turnledger.serve.local.handlers import Site

    options = {f"TURNLEDGER_{name.upper()}": value for name, value in variables.items() if value}
    given = Settings.from_environment({**os.environ, **options})
    if sign_on := SignOn.from_environment({**os.environ, **options}, sso_rule):
        client_secret(sign_on)  # A missing file is better found now than at a sign-on.
    settings = replace(
        given,
        workspace=workspace or given.workspace,
        deny=given.deny + deny,
        cors_origins=given.cors_origins + cors_origin,
        sign_on=sign_on,
        indexing_seconds=_INDEXING_SECONDS,
    )
    serve_site(
        Site(home.folder(), settings, host, allow_host),
        port,
        workers,
        offers_login=not agent_variable(),
    )


def serve_site(site: "Site", port: int, workers: int, *, offers_login: bool = True) -> None:
    """Serve until Ctrl-C or SIGTERM. The login link that it offers is an owner's."""
    from turnledger.serve.local import server
    from turnledger.serve.web.login import LINK_SECONDS

    def announce(url: str, link: str) -> None:
        files = site.settings.workspace or "off; --workspace DIR lets cards read files"
        lasting = f"works once, for {LINK_SECONDS // 60} minutes"
        login: list[output.Part] = [(link, "id"), (lasting, "dim")]
        if not offers_login:
            login = [f"with a token, at {url}/login; an agent's shell is given no owner's link"]
        sign_on = site.settings.sign_on
        output.line("Turnledger is serving ", (url, "bold"), (" (Ctrl-C stops it)", "dim"))
        output.fields(
            [
                ("Store", str(home.store_path(site.home))),
                ("Files", str(files)),
                (
                    "Sign-on",
                    f"{sign_on.issuer}, returning to {url}/login/callback" if sign_on else None,
                ),
                ("Log in", login),
            ]
        )
        sys.stdout.flush()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.run(site, port, workers, announce)

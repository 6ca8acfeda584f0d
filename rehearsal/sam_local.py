"""`make sam-local`: the built functions in Docker, over a seeded moto and a plain folder."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click

from rehearsal.build import NATIVE, Build, sam
from rehearsal.journey import journey_through, sample_turn
from rehearsal.loopback import LOOPBACK
from rehearsal.stack import STREAMED, Stack, rehearsed
from rehearsal.template import ROOT, read_yaml

_FOLDER = ROOT / ".aws-sam" / "local"
_POLL_SECONDS = 2


@click.command()
@click.option("--port", default=3000, show_default=True)
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=ROOT / "docs",
    help="A copy of this folder stands in for EFS.  [default: docs/]",
)
def main(port: int, workspace: Path) -> None:
    """Serve the functions with `sam local start-api`."""
    host = _docker_host_address()
    shutil.rmtree(_FOLDER, ignore_errors=True)
    build = Build(_FOLDER)
    with rehearsed(_FOLDER, host=host) as stack, suppress(KeyboardInterrupt):
        template = prepare(stack, build, workspace)
        Thread(target=_keep_indexing, args=[stack], daemon=True).start()
        click.echo(f"export TURNLEDGER_URL=http://{LOOPBACK}:{port} TURNLEDGER_TOKEN={stack.token}")
        click.echo(f"The template for `sam local invoke` is {template}")
        options = ("--template", str(template), "--port", str(port), "--warm-containers", "LAZY")
        sam("local", "start-api", *options, quiet=False)


def prepare(stack: Stack, build: Build, workspace: Path) -> Path:
    """Seed the store, and write a copy of the built template whose functions use the stand-ins."""
    with journey_through(stack) as journey:
        journey.post_turn(sample_turn("t1"))
    # A container sees only its function's own folder.
    shutil.copytree(workspace, build.folder / "ToolsFunction" / "workspace", symlinks=True)
    document = read_yaml(build.folder / "template.yaml")
    document["Parameters"]["Architecture"]["Default"] = NATIVE
    endpoint = stack.services.url.replace(LOOPBACK, "host.docker.internal")
    for function in stack.template.functions.values():
        variables = function.environment | {"AWS_ENDPOINT_URL": endpoint}
        if "TURNLEDGER_WORKSPACE" in variables:
            variables["TURNLEDGER_WORKSPACE"] = "/var/task/workspace"
        properties = document["Resources"][function.logical_id]["Properties"]
        properties["Environment"] = {"Variables": variables}
    path = build.folder / "local.json"
    path.write_text(json.dumps(document, indent=2))
    return path


def _docker_host_address() -> str:
    """Where containers reach this machine. Docker Desktop forwards their calls to loopback."""
    try:
        system = _docker("info", "--format", "{{.OperatingSystem}}")
        if sys.platform != "linux" or "Desktop" in system:
            return LOOPBACK
        return _docker("network", "inspect", "bridge", "-f", "{{(index .IPAM.Config 0).Gateway}}")
    except (OSError, subprocess.CalledProcessError):
        raise click.ClickException("sam local needs Docker; start it, or use `make run`.") from None


def _docker(*arguments: str) -> str:
    return subprocess.check_output(["docker", *arguments], text=True).strip()


def _keep_indexing(stack: Stack) -> None:
    """`sam local` has no streams or schedules."""
    while True:
        time.sleep(_POLL_SECONDS)
        stack.invoke("indexer", STREAMED)
        stack.invocations.clear()
        stack.services.calls.clear()


if __name__ == "__main__":
    main()

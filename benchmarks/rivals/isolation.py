"""Installing the rivals, and the network namespace that they run in.

Phoenix's gRPC port listens on every address, and agentsview tries to download prices. So they
start only where loopback is the only interface.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from benchmarks.servers import Program

# What each rival's virtual environment holds. Phoenix does not start with a later SDK.
_REQUIREMENTS = {
    "agentsview": ("agentsview==0.46.1",),
    "arize-phoenix": ("arize-phoenix==20.26.1", "opentelemetry-sdk<1.46"),
}


def install(rivals: Path, name: str) -> None:
    """Needs the network only the first time."""
    uv, venv = Path(sys.executable).with_name("uv"), rivals / name
    if not venv.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    options = ("--quiet", "--compile-bytecode", "--python", str(venv))
    subprocess.run([uv, "pip", "install", *options, *_REQUIREMENTS[name]], check=True)


def run_isolated(module: str, arguments: Sequence[object]) -> None:
    """Run a module in a new network namespace."""
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    with_loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    command = [*unshare, *with_loopback, sys.executable, "-m", module, *map(str, arguments)]
    if subprocess.run(command, env={**os.environ, "HF_HUB_OFFLINE": "1"}).returncode:
        raise click.ClickException(
            "The run beside the rivals failed, as told above. It needs Linux, `unshare`, `ip` and "
            "the right to make a network namespace."
        )


def rival(executable: Path, home: Path, settings: dict[str, str]) -> Program:
    """The only way to a rival's executable."""
    if others := [name for _, name in socket.if_nameindex() if name != "lo"]:
        raise click.ClickException(
            f"A rival runs only where loopback is the only interface, and {others[0]} is here. "
            "Run `python -m benchmarks.rivals`, which makes such a namespace."
        )
    return Program(executable, home, settings)

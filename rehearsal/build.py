"""The code that a rehearsal runs: the checkout as it is, or what `sam build` makes of it."""

import os
import platform
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rehearsal.template import ROOT, Function, Template

SAM_TOOLS = ROOT / ".venv-sam"
"""Where `make sam` puts the SAM CLI, Lambda's Python and its runtime client."""
NATIVE = "x86_64" if platform.machine() == "x86_64" else "arm64"
_RUNTIME_CLIENT = ("awslambdaric", "runtime_client.*", "simplejson", "snapshot_restore_py.py")


class Code(NamedTuple):
    """How to start one function."""

    python: Sequence[str]
    folder: Path
    import_path: Sequence[Path] = ()


def from_source(function: Function) -> Code:
    return Code([sys.executable], ROOT / "functions" / function.name)


class Build:
    """`sam build` into a folder."""

    def __init__(self, folder: Path, architecture: str = NATIVE) -> None:
        self.folder = folder / "build"
        self.layer = self.folder / "SharedLayer" / "python"
        self._runtime = folder / "runtime"
        overrides = f"Architecture={architecture}"
        sam("build", "--build-dir", str(self.folder), "--parameter-overrides", overrides)
        self._runtime.mkdir(exist_ok=True)
        for pattern in _RUNTIME_CLIENT:
            for path in SAM_TOOLS.glob(f"lib/*/site-packages/{pattern}"):
                (self._runtime / path.name).symlink_to(path)

    def code(self, function: Function) -> Code:
        return self.isolated(self.folder / function.logical_id, self.layer)

    def isolated(self, folder: Path, layer: Path) -> Code:
        """On Lambda's Python, with no library but the layer's and the runtime client."""
        return Code([lambda_python(), "-S", "-B"], folder, [layer, self._runtime])


def lambda_python() -> str:
    [runtime] = Template().properties("SharedLayer")["CompatibleRuntimes"]
    return str(SAM_TOOLS / "bin" / runtime)


def sam(*arguments: str, quiet: bool = True) -> str:
    """Run the SAM CLI where it can reach no AWS account. If `quiet`, returns what it printed."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    environment |= {
        "PATH": f"{SAM_TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "AWS_ACCESS_KEY_ID": "rehearsal",
        "AWS_SECRET_ACCESS_KEY": "rehearsal",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
        "SAM_CLI_TELEMETRY": "0",
    }
    command = [str(SAM_TOOLS / "bin" / "sam"), *arguments]
    ran = subprocess.run(command, cwd=ROOT, env=environment, capture_output=quiet, text=True)
    if ran.returncode:
        raise RuntimeError(f"sam {arguments[0]} failed.\n{ran.stdout or ''}{ran.stderr or ''}")
    return ran.stdout or ""

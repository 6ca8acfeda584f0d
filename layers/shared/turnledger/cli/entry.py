"""Where the `turnledger` command starts."""

import gc
import os
import sys

from turnledger.base.garbage import collect_rarely


def main() -> None:
    collect_rarely()
    # genai-prices loads pydantic, which would read every installed package's metadata for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # A hook holds up an agent on every turn, and cannot afford even the import of click.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from turnledger.capture import hook

        hook.main()
    else:
        from turnledger.cli.main import turnledger

        try:
            turnledger(prog_name="turnledger")
        finally:
            gc.freeze()  # Or else Python would walk every object on its way out.

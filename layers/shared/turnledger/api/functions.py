"""Which function serves which features. Each imports only its own, to start quickly.

A module here offers `OPERATIONS`, or `ENDPOINTS` for routes that are not operations.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from turnledger.api.endpoints import Endpoint, endpoint_for
from turnledger.contract.operation import Operation

FUNCTIONS: dict[str, tuple[str, ...]] = {
    "ingest": ("ingest.operations", "flows.turn_context", "housekeeping.restore"),
    "review": ("turns.operations", "costs.operations", "api.service"),
    "ledger": (
        "flows.operations",
        "decisions.operations",
        "kontasks.operations",
        "housekeeping.deletion",
        "housekeeping.export",
        "housekeeping.atif",
        "search.reindex",
        "access.operations",
        "files.audit",
    ),
    "tools": ("files.operations",),
    "search": ("search.operations",),
    "web": ("web.routes",),
    "mcp": ("mcp.endpoint",),
}

LOCAL_ONLY = ("api.upload_form",)
"""On AWS, S3 receives uploads."""


def operations(*functions: str) -> list[Operation[Any]]:
    """The operations of some functions, or of all."""
    return list(_offered("OPERATIONS", _modules(functions)))


def endpoints(*functions: str) -> list[Endpoint]:
    """The routes of some functions, or all that the local server has."""
    modules = _modules(functions) if functions else [*_modules(()), *LOCAL_ONLY]
    return [*map(endpoint_for, operations(*functions)), *_offered("ENDPOINTS", modules)]


def _modules(functions: tuple[str, ...]) -> list[str]:
    return [module for function in functions or FUNCTIONS for module in FUNCTIONS[function]]


def _offered(name: str, modules: list[str]) -> Iterator[Any]:
    for module in modules:
        yield from getattr(import_module(f"turnledger.{module}"), name, ())

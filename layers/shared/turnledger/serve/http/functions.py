"""Which function serves which features. Each imports only its own, to start quickly.

A module here offers `OPERATIONS`, or `ENDPOINTS` for routes that are not operations.
A feature that is a single module in `features/` needs no row: `ledger` serves it.
"""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from turnledger import features
from turnledger.base.contract.operation import Operation
from turnledger.serve.http.endpoints import Endpoint, endpoint_for

FUNCTIONS: dict[str, tuple[str, ...]] = {
    "ingest": (
        "features.ingest.operations",
        "features.flows.turn_context",
        "features.backup.restore",
        "features.rebuild.removal",
    ),
    "review": ("features.turns.operations", "features.usage.operations", "serve.http.service"),
    "ledger": (
        "features.flows.operations",
        "features.decisions.operations",
        "features.kontasks.operations",
        "features.changes.operations",
        "features.usage.prices",
        "features.resume.operations",
        "features.digest.operations",
        "features.deletion.operations",
        "features.backup.export",
        "features.atif.operations",
        "features.search.reindex",
        "features.rebuild.operations",
        "features.access.operations",
        "features.access.membership",
        "features.access.audit",
        *(f"features.{each.name}" for each in iter_modules(features.__path__) if not each.ispkg),
    ),
    "tools": ("features.files.operations",),
    "workspace": ("features.workspace.operations",),
    "search": ("features.search.operations",),
    "web": ("serve.web.routes",),
    "mcp": ("serve.mcp.endpoint",),
}

LOCAL_ONLY = ("serve.http.upload_form",)
"""On AWS, S3 receives uploads."""

# A command imports only what serves its request, which is known by how the route starts.
# A row that ends in {id} is a whole route.
_SERVED_BY = {
    "POST /api/gv/turn-context": ("features.flows.turn_context",),
    "POST /api/gv/turns": ("features.ingest.operations", "features.checks"),
    "POST /api/gv/uploads": ("features.ingest.operations", *LOCAL_ONLY),
    "POST /api/gv/review": ("features.changes.operations",),
    "POST /api/gv/why": ("features.changes.operations",),
    "GET /api/gv/turns": ("features.turns.operations",),
    "GET /api/gv/turns/{id}": ("features.turns.one_turn",),
    "GET /api/gv/sessions": ("features.flows.operations", "features.atif.operations"),
    "GET /api/gv/flows": ("features.flows.operations",),
    "GET /api/gv/decisions": ("features.decisions.operations",),
    "GET /api/gv/projects": ("features.projects",),
    "GET /api/gv/usage": ("features.usage.operations",),
    "GET /api/gv/resume": ("features.resume.operations",),
    "GET /api/gv/digest": ("features.digest.operations",),
    "GET /api/gv/search": ("features.search.operations",),
    "GET /api/kontasks": ("features.kontasks.operations",),
    "POST /mcp": ("serve.mcp.endpoint",),
}


def operations(*functions: str) -> list[Operation[Any]]:
    """The operations of some functions, or of all."""
    return list(_offered("OPERATIONS", _modules(functions)))


def endpoints(*functions: str) -> list[Endpoint]:
    """The routes of some functions, or all that the local server has."""
    return endpoints_in(_modules(functions) if functions else _all_modules())


def endpoints_in(modules: tuple[str, ...]) -> list[Endpoint]:
    return [*map(endpoint_for, _offered("OPERATIONS", modules)), *_offered("ENDPOINTS", modules)]


def modules_for(method: str, path: str) -> tuple[str, ...]:
    """Those that may serve a request: a few for everyday routes, and otherwise all."""
    route = f"{method} {path}/"
    if of_one := _SERVED_BY.get(f"{method} {path.rpartition('/')[0]}/{{id}}"):
        return of_one
    found = (modules for start, modules in _SERVED_BY.items() if route.startswith(f"{start}/"))
    return next(found, None) or _all_modules()


def _all_modules() -> tuple[str, ...]:
    return (*_modules(()), *LOCAL_ONLY)


def _modules(functions: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(module for function in functions or FUNCTIONS for module in FUNCTIONS[function])


def _offered(name: str, modules: tuple[str, ...]) -> Iterator[Any]:
    for module in modules:
        yield from getattr(import_module(f"turnledger.{module}"), name, ())

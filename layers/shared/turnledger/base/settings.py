"""What an operator can set."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from turnledger.base.errors import Invalid

if TYPE_CHECKING:
    from turnledger.base.sign_on_settings import SignOn

MOUNT = "konnectvol"
VOLUME = f"/{MOUNT}/"
"""What callers of the file tools name the workspace."""

# Commas separate items, but not within the braces of a pattern such as `*.{sql,db}`.
_ITEM = re.compile(r"(?:\{(?:[^{}]|\{[^{}]*\})*\}|[^,])+")
_OPENSEARCH = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w./-]*)?", re.ASCII)
_INDEX_CACHE = Path("/tmp/turnledger-index")


class Settings(Struct, frozen=True):
    workspace: Path | None = None
    """The folder that /konnectvol/ stands for. Without one, the file tools are off."""
    takes_pushes: bool = False
    """Whether the workspace is a copy, which `workspace push` may write and remove files in."""
    deny: tuple[str, ...] = ()
    """Patterns that the file tools deny, beside their defaults."""
    cors_origins: tuple[str, ...] = ()
    card_files_in_any_browser: bool = False
    """Whether a card may read files in a browser that cannot stop it from sending them out."""
    retention_days: int | None = None
    audit_retention_days: int | None = None
    indexing_seconds: float = 20
    """How long a search of a local store may spend on turns that are not yet indexed."""
    index_cache: Path = _INDEX_CACHE
    """Where a function keeps the search shards that it has fetched. Unused with a local store."""
    index_cache_bytes: int = 300_000_000
    opensearch: str | None = None
    """Where the index is to move to: an address, or "" for the built-in engine. None leaves it."""
    opensearch_login: str | None = None
    """`user:password`. Without it, a request to one of Amazon's hosts is signed."""
    sign_on: "SignOn | None" = None
    """Only a server reads it from the environment."""

    def __repr__(self) -> str:
        """Without the password."""
        return f"Settings(workspace={self.workspace!r}, ...)"

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        def listed(name: str) -> tuple[str, ...]:
            return tuple(filter(None, map(str.strip, _ITEM.findall(environ.get(name, "")))))

        def days(name: str) -> int | None:
            text = environ.get(name, "").strip() or "0"
            if not text.isdecimal():
                raise Invalid(f"{name} is {text!r}; give a whole number of days.")
            return int(text) or None

        workspace = environ.get("TURNLEDGER_WORKSPACE")
        return cls(
            workspace=Path(workspace) if workspace else None,
            takes_pushes=environ.get("TURNLEDGER_WORKSPACE_TAKES_PUSHES") == "1",
            deny=listed("TURNLEDGER_DENY"),
            cors_origins=listed("TURNLEDGER_CORS_ORIGINS"),
            card_files_in_any_browser=environ.get("TURNLEDGER_CARD_FILES") == "any-browser",
            retention_days=days("TURNLEDGER_RETENTION_DAYS"),
            audit_retention_days=days("TURNLEDGER_AUDIT_RETENTION_DAYS"),
            index_cache=Path(environ.get("TURNLEDGER_INDEX_CACHE") or _INDEX_CACHE),
            opensearch=_opensearch(environ.get("TURNLEDGER_OPENSEARCH", "").strip()),
            opensearch_login=environ.get("TURNLEDGER_OPENSEARCH_LOGIN") or None,
        )


def _opensearch(text: str) -> str | None:
    if text in ("", "off"):
        return "" if text else None
    if not _OPENSEARCH.fullmatch(text):
        raise Invalid(
            "OpenSearch's address must look like https://search.example.com:9200, or be `off`. "
            "A user and password go in TURNLEDGER_OPENSEARCH_LOGIN."
        )
    return text.rstrip("/")

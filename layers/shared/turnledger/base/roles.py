"""Who is calling, and which roles may do each kind of thing."""

import secrets
from typing import Literal

from msgspec import Struct, field

from turnledger.base.settings import VOLUME

Role = Literal["owner", "reviewer", "agent", "reader", "capture", "session"]
Roles = frozenset[Role]

OWNERS: Roles = frozenset({"owner"})
REVIEWERS: Roles = OWNERS | {"reviewer"}
WRITERS: Roles = OWNERS | {"agent"}
POSTERS: Roles = WRITERS | {"capture"}
MEMBERS: Roles = REVIEWERS | WRITERS
READERS: Roles = MEMBERS | {"reader"}
SESSIONS: Roles = frozenset({"session"})
HOLDERS: Roles = READERS | {"capture"}
ANYONE: Roles = HOLDERS | SESSIONS

LOCAL = "local"
"""Stands for the token of a caller who has the store itself, and so needs none."""


class Caller(Struct, frozen=True):
    role: Role
    name: str = LOCAL
    """The person, whom the ledger records as the author: else a token's name, or else its id."""
    token_id: str = LOCAL
    secret: str = field(default_factory=secrets.token_urlsafe)
    """The token as presented. It is never stored or logged."""
    expires_at: str | None = None
    session_id: str | None = None
    kontask_id: str | None = None
    prefixes: tuple[str, ...] = (VOLUME,)
    """The folders that it may read with the file tools, or mint a session token for."""
    projects: frozenset[str] | None = None
    """The ids of the projects that it may read and write. None for all."""
    makes_own_tokens: bool = False
    """Whether it may make tokens in its own name, with no more reach than it has."""

    def __repr__(self) -> str:
        """Without the secret."""
        return f"Caller({self.role!r}, {self.name!r}, {self.token_id!r})"

    @property
    def is_admin(self) -> bool:
        """An owner of every project, who alone acts on the ledger as a whole."""
        return self.role in OWNERS and self.projects is None

"""Storing a new token."""

from typing import Any, TypedDict

from turnledger.base import times
from turnledger.base.ids import digest
from turnledger.base.roles import Caller
from turnledger.base.storage.transactions import Transaction
from turnledger.features.access.reach import in_words
from turnledger.features.access.tokens import TOKENS, Token, token_text
from turnledger.record.audit import audit
from turnledger.record.idempotency import Claim


class IssuedToken(TypedDict):
    id: str
    token: str
    expiresAt: str | None


def issue(tx: Transaction, maker: Caller, claim: Claim, **members: Any) -> IssuedToken:
    """Store a token with these members, unless the claim shows that it was made before."""
    text = token_text(claim.id, claim.salt, maker)
    token = tx.get(TOKENS, claim.id) or Token(
        id=claim.id, hash=digest(text), created_at=times.now(), created_by=maker.name, **members
    )
    if not claim.repeated:
        tx.put(TOKENS, token.id, token)
        if token.kind == "login":
            audit(tx, maker, "login", token.id, f"logged in: {token.name}")
        else:
            audit(tx, maker, "token", token.id, f"made for {token.author}: {_reach(tx, token)}")
    return {"id": token.id, "token": text, "expiresAt": token.expires_at}


def _reach(tx: Transaction, token: Token) -> str:
    if token.session_id:
        return f"files under {', '.join(token.prefixes)}, in session {token.session_id}"
    if token.membership is not None and token.projects is None:
        return f"{token.role} of their projects"
    return in_words(tx, token.role, token.projects)

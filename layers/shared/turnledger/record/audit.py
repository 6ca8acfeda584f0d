"""The audit log: who read the workspace, who was given access, and who took data away."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from turnledger.base import times
from turnledger.base.contract.operation import Context
from turnledger.base.errors import LedgerError
from turnledger.base.ids import derived_id, digest, new_id
from turnledger.base.roles import LOCAL, Caller
from turnledger.base.storage.tables import Table
from turnledger.base.storage.transactions import Transaction, transact

AuditAction = Literal[
    "file", "login", "token", "person", "project", "delete", "redact", "restore", "export"
]

EVERYTHING = "audit"

_KEPT_CHARACTERS = 1_000
# Redaction reads well past what is kept, so that it sees the whole of a secret that the cut splits.
_REDACTED_CHARACTERS = 8 * _KEPT_CHARACTERS


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    at: str
    action: AuditAction = "file"
    person: str | None = None
    token_id: str
    target: str | None = None
    """The name or the id of what was acted on."""
    detail: str | None = None
    session_id: str | None = None
    kontask_id: str | None = None
    tool: str | None = None
    path: str | None = None
    pattern: str | None = None
    status: int = 200


def lists_of(
    action: AuditAction | None, person: str | None, session_id: str | None, kontask_id: str | None
) -> Iterator[str]:
    """The lists that hold such entries, the shortest last."""
    yield EVERYTHING
    if person and person != person.lower():  # For a name that is asked for in another case.
        yield from lists_of(None, person.lower(), None, None)
    labels = {
        "person": person and digest(person)[:16],
        "action": action != "file" and action,  # File calls are most of the log.
        "session": session_id,
        "kontask": kontask_id,
    }
    yield from (f"audit:{kind}:{id}" for kind, id in labels.items() if id)


AUDIT = Table(
    "audit",
    Entry,
    lambda entry: lists_of(entry.action, entry.person, entry.session_id, entry.kontask_id),
    lambda entry: entry.at,
)


def audit(
    tx: Transaction,
    caller: Caller,
    action: AuditAction,
    target: str | None,
    detail: str | None = None,
    status: int = 200,
) -> None:
    """Add an entry to the transaction that does the thing, so that neither is stored alone."""
    tx.put(AUDIT, new_id("aud"), _entry(caller, action, target, detail, status))


def audit_ahead(
    context: Context, action: AuditAction, target: str | None = None, detail: str | None = None
) -> None:
    """Store an entry before work that takes many transactions, or none.

    A write that is sent again with its Idempotency-Key adds no second entry.
    """
    caller, key = context.caller, action != "export" and context.idempotency_key
    id = derived_id("aud", caller.token_id, action, target, detail, key) if key else new_id("aud")
    entry = _entry(caller, action, target, detail)
    transact(context.store, lambda tx: tx.put(AUDIT, id, tx.get(AUDIT, id) or entry))
    context.store.sync()


def audit_export(context: Context, target: str | None, detail: str) -> None:
    """No entry, no export: but whoever has the store may rescue it from a full or failing disk."""
    try:
        audit_ahead(context, "export", target, detail)
    except LedgerError:
        if context.caller.token_id != LOCAL:
            raise


def safe_to_keep(argument: object) -> str | None:
    """Whatever a caller sent, without its secrets and cut to length."""
    if not isinstance(argument, str):
        return None
    from turnledger.base.redaction import redact_text  # A page that only reads is spared it.

    text = redact_text(argument[:_REDACTED_CHARACTERS])
    return text if len(text) <= _KEPT_CHARACTERS else text[: _KEPT_CHARACTERS - 1] + "…"


def _entry(
    caller: Caller, action: AuditAction, target: str | None, detail: str | None, status: int = 200
) -> Entry:
    return Entry(
        at=times.now(),
        action=action,
        person=caller.name,
        token_id=caller.token_id,
        target=safe_to_keep(target),
        detail=safe_to_keep(detail),
        status=status,
    )

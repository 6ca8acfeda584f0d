"""Idempotency keys: a create that is sent twice makes one thing."""

import secrets
import time
from typing import NamedTuple

from msgspec import Struct, structs

from turnledger.base import times
from turnledger.base.contract.operation import Context
from turnledger.base.contract.requests import Request
from turnledger.base.errors import Conflict
from turnledger.base.ids import digest
from turnledger.base.jsontext import encode
from turnledger.base.storage.tables import Table
from turnledger.base.storage.transactions import Transaction

_KEPT_SECONDS = 7 * times.DAY_SECONDS


class _Record(Struct, frozen=True):
    id: str
    salt: str
    request: str
    expires: int


class Claim(NamedTuple):
    id: str
    salt: str
    """Random, and the same for a repeat."""
    repeated: bool


_CLAIMS = Table("claim", _Record, expires=lambda record: record.expires)


def claim(tx: Transaction, context: Context, request: Request, fresh_id: str) -> Claim:
    """The id to create under: `fresh_id`, unless this caller has sent this key before."""
    salt = secrets.token_hex(16)
    if not context.idempotency_key:
        return Claim(fresh_id, salt, repeated=False)
    key = digest(context.caller.token_id, type(request).__name__, context.idempotency_key)
    fingerprint = digest(_spelt(request))
    earlier = tx.get(_CLAIMS, key)
    if earlier is None or earlier.expires < time.time():
        tx.put(_CLAIMS, key, _Record(fresh_id, salt, fingerprint, int(time.time()) + _KEPT_SECONDS))
        return Claim(fresh_id, salt, repeated=False)
    if earlier.request != fingerprint:
        raise Conflict("This Idempotency-Key was used for a different request; use a new key.")
    return Claim(earlier.id, earlier.salt, repeated=True)


def _spelt(value: object) -> str:
    """Stored claims hold a hash of this, so it must last. An unknown name may repeat a known."""
    if not isinstance(value, Request):
        return encode(value).decode()
    members = (*structs.asdict(value).items(), *value.unknown.items())
    return "{" + ",".join(f"{_spelt(name)}:{_spelt(member)}" for name, member in members) + "}"

"""Text that an owner has had removed: taking it out, and knowing it when it is posted again.

A transcript still holds the text after the ledger has dropped it. So each turn that held it keeps
a salted hash of it, and every later post of that turn is searched for what has that hash.
"""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, count, islice, repeat
from operator import eq, sub
from typing import Any, Self, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from turnledger.base.jsontext import decode, encode
from turnledger.base.redaction import marker_for
from turnledger.base.storage.tables import Table
from turnledger.record.posted import Posted

T = TypeVar("T")


class Fingerprint(Struct, frozen=True, array_like=True):
    """Of a text as JSON spells it."""

    length: int
    byte_sum: int
    """Spares hashing nearly every place that the text could start."""
    salt: str
    hash: str

    @classmethod
    def of(cls, text: str) -> Self:
        data, salt = spelling(text), secrets.token_hex(8)
        return cls(len(data), sum(data), salt, _hash(salt, data))

    def is_of(self, data: bytes) -> bool:
        return _hash(self.salt, data) == self.hash

    def find(self, data: bytes) -> bytes | None:
        ends = islice(accumulate(data, initial=0), self.length, None)
        sums = map(sub, ends, accumulate(data, initial=0))
        starts = compress(count(), map(eq, sums, repeat(self.byte_sum)))
        windows = (data[start : start + self.length] for start in starts)
        return next((each for each in windows if self.is_of(each)), None)


class RemovedText(Struct, frozen=True):
    fingerprints: list[Fingerprint]


REMOVED = Table("removed", RemovedText)
"""Under a turn's key."""


def spelling(text: str) -> bytes:
    return encode(text)[1:-1]


def texts_in(value: object, texts: Iterable[str]) -> list[str]:
    """Those of some texts that a JSON value may hold."""
    data = encode(value)
    return [text for text in texts if spelling(text) in data]


def without(value: T, texts: Sequence[str]) -> T:
    """A JSON value with a marker in place of each text, longest first, and no line lost."""
    for text in sorted(texts_in(value, texts), key=len, reverse=True):
        value = cast(T, _replaced(value, text, marker_for(text)))
    return value


def post_without(posted: Posted, texts: Sequence[str]) -> Posted:
    envelope, events = without(posted.envelope, texts), without(posted.events, texts)
    return replace(posted, envelope=envelope, events=events)


def still_removed(posted: Posted, removed: RemovedText) -> Posted:
    return post_without(posted, recognised([posted.envelope, posted.events], removed.fingerprints))


def recognised(value: object, fingerprints: Iterable[Fingerprint]) -> list[str]:
    """The texts in a JSON value that have these fingerprints."""
    data = encode(value)
    return [decode(b'"%b"' % found) for each in fingerprints if (found := each.find(data))]


def _replaced(value: Any, text: str, marker: str) -> Any:
    if isinstance(value, str):
        return value.replace(text, marker)
    if isinstance(value, list | tuple):
        return [_replaced(item, text, marker) for item in value]
    if not isinstance(value, dict):
        return value
    cleaned = {}
    for number, (name, item) in enumerate(value.items()):
        new_name = name.replace(text, marker)
        if new_name != name and (new_name in value or new_name in cleaned):
            new_name += f"#{number}"
        cleaned[new_name] = _replaced(item, text, marker)
    return cleaned


def _hash(salt: str, data: bytes) -> str:
    return hashlib.sha256(salt.encode() + data).hexdigest()[:16]

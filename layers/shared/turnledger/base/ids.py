"""Ids: made at random, or derived, so that doing a thing twice names it once."""

import hashlib
import re

ID_PATTERN = r"[A-Za-z0-9_.:-]{1,128}"
SHORT_ID, LONG_ID = 8, 26
"""Ids under the long length were chosen by someone, and request-1 is not short for request-10."""
_ID = re.compile(ID_PATTERN)
# Ids made in the same minute start alike: UUIDv7, and a prefix before a ULID or the like.
_TIME_FIRST = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)|[A-Za-z]{2,10}_[A-Za-z0-9]{12}")


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def short_id(id: str, *, is_subagent: bool = False) -> str:
    """A subagent's id starts as its siblings' do, so its end stands for it."""
    if len(id) < LONG_ID:
        return id
    if is_subagent:
        return id[-SHORT_ID:]
    timed = _TIME_FIRST.match(id)
    return timed[0] if timed else id[:SHORT_ID]


def new_id(prefix: str) -> str:
    from ulid import ULID  # Slow to import, and a hook only checks ids.

    return f"{prefix}_{ULID()}"


def derived_id(prefix: str, *parts: object) -> str:
    from ulid import ULID

    return f"{prefix}_{ULID.from_hex(digest(*parts)[:32])}"


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()

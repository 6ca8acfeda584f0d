"""Removing a text from the whole ledger. The caller drives it, so the text is never stored."""

import time
from typing import Annotated, TypedDict

from msgspec import Meta

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.requests import Request
from turnledger.base.roles import OWNERS
from turnledger.base.storage.cursors import pack_cursor, unpack_cursor
from turnledger.features.deletion.erasure import request_scrub
from turnledger.record.audit import audit_ahead

REQUEST_SECONDS = 2.0
MAX_TEXT = 20_000

_Blob = Annotated[str, Meta(pattern=r"\A[ -~]{0,400}\Z")]


class Removal(Request):
    text: Annotated[str, Meta(max_length=MAX_TEXT, description="Send it in the body")]
    cursor: str | None = None


class TextRemoved(TypedDict):
    """What this one request did."""

    turnsRead: int
    turns: int
    others: int
    """Decisions, kontasks, flows, sessions and audit entries."""
    unreadCount: int
    unread: list[str]
    """Records that could not be read, and so may still hold the text."""
    nextCursor: str | None


def remove_text(context: Context, removal: Removal) -> TextRemoved:
    """Replace a text with [REDACTED] in every record, and keep the records.

    Send it again with each `nextCursor`, until that is null.
    """
    # Posts, which the same function serves, start sooner without these.
    from turnledger.features.rebuild.cleaning import spellings
    from turnledger.features.rebuild.unused_logs import discard_holding
    from turnledger.features.rebuild.walk import Cursor, Progress, walk_on

    # The records come first, and then the logs that no record names.
    cursor: Cursor | None = Cursor()
    blob: str | None = ""
    if removal.cursor:
        cursor, blob = unpack_cursor(removal.cursor, tuple[Cursor | None, _Blob])
    until = time.monotonic() + REQUEST_SECONDS
    progress, texts = Progress(cursor=cursor), spellings(removal.text)
    if not removal.cursor:
        audit_ahead(context, "redact", detail=f"a text of {len(removal.text)} characters")
    if cursor:
        walk_on(context.store, progress, REQUEST_SECONDS, texts=texts)
    if progress.cursor is None:
        blob = discard_holding(context.store, texts, blob or "", until)
    if blob is None:
        request_scrub(context.store)
    return {
        "turnsRead": progress.turns,
        "turns": progress.turns_cleaned,
        "others": progress.others_cleaned,
        "unreadCount": progress.unread,
        "unread": progress.unread_ids,
        "nextCursor": None if blob is None else pack_cursor((progress.cursor, blob)),
    }


OPERATIONS = (Operation("POST", "/api/gv/redact", remove_text, OWNERS, TextRemoved, redacts=False),)

"""Restoring part of an export: the only request that may set authors, times and statuses."""

from typing import Annotated, TypedDict, cast

from msgspec import Meta

from turnledger.base.bodies import MAX_BODY_BYTES
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.requests import Id, Request
from turnledger.base.jsontext import Json
from turnledger.base.roles import OWNERS
from turnledger.features.ingest.uploads import consume_upload
from turnledger.record.audit import audit_ahead

MAX_PART_BYTES = MAX_BODY_BYTES * 3 // 2
"""Once inflated. A turn's line is longer than the body that posted it."""


class Part(Request):
    upload_id: Id
    first_line: Annotated[int, Meta(ge=1, le=10**12, description="For `skipped`")] = 1


class Counts(TypedDict):
    created: int
    updated: int
    unchanged: int
    stale: int
    deleted: int
    """Left out, because this store has deleted them."""


class Skipped(TypedDict):
    line: int
    reason: str


class Restored(TypedDict):
    turns: Counts
    others: Counts
    skippedCount: int
    skipped: list[Skipped]
    """The first of the lines that are unsound, or that conflict with this store."""


def restore(context: Context, part: Part) -> Restored:
    """Load an upload of whole lines of an export, with their authors, times and statuses.

    Send the parts in order. Sending one again is safe.
    """
    from turnledger.features.backup.loading import load_lines  # Posts start sooner without it.

    def use(data: bytes) -> Json:
        audit_ahead(context, "restore", part.upload_id, f"from line {part.first_line}")
        return load_lines(context.store, part.first_line, data)

    return cast(Restored, consume_upload(context, part.upload_id, use, MAX_PART_BYTES)[0])


RESTORE = Operation("POST", "/api/gv/restore", restore, OWNERS, Restored)
OPERATIONS = (RESTORE,)

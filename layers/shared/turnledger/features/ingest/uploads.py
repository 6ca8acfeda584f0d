"""Uploads: a way in for bodies that are too large for one request.

The staged copy is not redacted, so it is removed as soon as it has been read.
"""

import hmac
import secrets
import time
from collections.abc import Callable
from typing import TypedDict

from msgspec import Struct, structs

from turnledger.base.bodies import MAX_BODY_BYTES, inflate
from turnledger.base.contract.operation import Context
from turnledger.base.contract.requests import Request
from turnledger.base.errors import Forbidden, LedgerError, NotFound
from turnledger.base.ids import new_id
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import (
    UPLOAD_PREFIX,
    UPLOAD_SECONDS,
    MissingBlob,
    Store,
    UploadForm,
)
from turnledger.base.storage.tables import Table
from turnledger.base.storage.transactions import Transaction, put_record, transact
from turnledger.record.idempotency import claim

_FORM_SECONDS = 3600


class Upload(Struct, frozen=True, omit_defaults=True):
    token_id: str
    secret: str
    expires: int
    reply: Json | None = None
    """What using it gave, for a caller whose first reply was lost."""


UPLOADS = Table("upload", Upload, expires=lambda upload: upload.expires)


class NewUpload(Request):
    pass


class UploadReply(TypedDict):
    uploadId: str
    url: str
    fields: dict[str, str]


def create_upload(context: Context, new: NewUpload) -> UploadReply:
    """Start an upload. POST a form to `url`: `fields`, then the body, or its gzip, as `file`."""

    def work(tx: Transaction) -> tuple[str, Upload]:
        id = claim(tx, context, new, new_id("up")).id
        expires = int(time.time()) + UPLOAD_SECONDS
        upload = tx.get(UPLOADS, id) or Upload(
            context.caller.token_id, secrets.token_urlsafe(), expires
        )
        tx.put(UPLOADS, id, upload)
        return id, upload

    id, upload = transact(context.store, work)
    form = context.store.upload_form(
        UPLOAD_PREFIX + id, max_bytes=MAX_BODY_BYTES, seconds=_FORM_SECONDS
    ) or UploadForm(f"{context.base_url}/api/gv/uploads/{id}", {"secret": upload.secret})
    return {"uploadId": id, "url": form.url, "fields": form.fields}


def receive_upload(store: Store, id: str, secret: str, data: bytes) -> None:
    """Stand in for S3, where the store has no address of its own."""
    upload = _live(store, id)
    if (
        not upload
        or upload.reply
        or not hmac.compare_digest(upload.secret.encode(), secret.encode())
    ):
        raise Forbidden("This form is wrong, used or expired; POST /api/gv/uploads for a new one.")
    store.put_blob(UPLOAD_PREFIX + id, data)
    store.sync()


def consume_upload(
    context: Context, id: str, use: Callable[[bytes], Json], limit: int = MAX_BODY_BYTES
) -> tuple[Json, bool]:
    """What `use` makes of an upload's content, and whether that is an earlier call's reply."""
    store = context.store
    upload = _live(store, id)
    if upload is None or upload.token_id != context.caller.token_id:
        raise NotFound(f"This token has no upload {id}; POST /api/gv/uploads to start one.")
    if upload.reply:
        store.delete_blob(UPLOAD_PREFIX + id)
        return upload.reply, True
    try:
        data = store.get_blob(UPLOAD_PREFIX + id, 0, MAX_BODY_BYTES + 1)
    except MissingBlob:
        if (used := _live(store, id)) and used.reply:
            return used.reply, True
        raise NotFound(f"Nothing is staged as {id}; POST the file to its url first.") from None
    try:
        reply = use(inflate(data, limit))
    except LedgerError as error:
        if error.retry_after is None:
            store.delete_blob(UPLOAD_PREFIX + id)
        raise
    put_record(store, UPLOADS, id, structs.replace(upload, reply=reply))
    store.delete_blob(UPLOAD_PREFIX + id)
    return reply, False


def _live(store: Store, id: str) -> Upload | None:
    upload = UPLOADS.get(store, id)
    return upload if upload and upload.expires > time.time() else None

"""Background work: finishing deletions, applying retention, and sweeping up after crashes."""

import time
from itertools import chain

from turnledger.base.settings import Settings
from turnledger.base.storage.interface import (
    UPLOAD_PREFIX,
    UPLOAD_SECONDS,
    Contended,
    Delete,
    Key,
    Put,
    Store,
)
from turnledger.base.storage.transactions import write_blindly
from turnledger.derived.index.indexer import drain
from turnledger.features.deletion.erasure import (
    SCRUB_DUE,
    erase_queued,
    work_through,
)
from turnledger.features.deletion.sweep import sweep_blobs, trim_audit

_ABANDONED_SECONDS = 600
_LAST_ERASURE = Key("last-erasure")
"""When something was last erased. An upload from before then may hold a copy of it."""


def run_maintenance(store: Store, settings: Settings, *, seconds: float | None) -> bool:
    """Work for about `seconds` at most, and always make some progress. True when all is done."""
    started = time.monotonic()
    steps = chain(
        erase_queued(store),
        sweep_blobs(store, settings.retention_days),
        trim_audit(store, settings.audit_retention_days),
    )
    if not work_through(steps, seconds):
        return False
    _discard_uploads(store)
    return _scrub(store, settings, seconds and max(started + seconds - time.monotonic(), 0))


def finish_deletions(store: Store, settings: Settings) -> None:
    """Leave no trace of what has been deleted. Unlike `run_maintenance`, it deletes no more."""
    work_through(erase_queued(store), None)
    _scrub(store, settings, None)


def _discard_uploads(store: Store) -> None:
    uploads = list(store.list_blobs(UPLOAD_PREFIX))
    erased_at = float(row.data) if uploads and (row := store.get(_LAST_ERASURE)) else 0
    for upload in uploads:
        life = _ABANDONED_SECONDS if upload.written <= erased_at else UPLOAD_SECONDS
        if upload.written < time.time() - life:
            store.delete_blob(upload.key)


def _scrub(store: Store, settings: Settings, seconds: float | None) -> bool:
    if (due := store.get(SCRUB_DUE)) is None:
        return True
    if not drain(store, settings, seconds=seconds):
        return False
    if any(store.list_blobs(UPLOAD_PREFIX)):
        now = time.time()
        write_blindly(store, Put(_LAST_ERASURE, b"%f" % now, expires=int(now) + UPLOAD_SECONDS))
        _discard_uploads(store)
    store.scrub()
    try:
        store.commit([Delete(SCRUB_DUE, due.version)])
    except Contended:
        return False
    return True

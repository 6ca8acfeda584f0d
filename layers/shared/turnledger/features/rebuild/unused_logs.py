"""Logs that a crashed post left behind. No read reaches them, but they may hold a removed text."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from zstandard import ZstdDecompressor, ZstdError

from turnledger.base.storage.interface import Blob, MissingBlob, Store
from turnledger.features.backup.damage import read_each
from turnledger.record.event_log import key_of_blob
from turnledger.record.removed_text import spelling
from turnledger.record.turns import BLOB_PREFIX, TURNS

_BATCH, _PAUSE_SECONDS = 200, 0.5
_POST_SECONDS = 60
"""A post commits its log within this time, or never."""


def discard_holding(store: Store, texts: Sequence[str], after: str, until: float) -> str | None:
    """Delete those that hold one of the texts. Returns the blob after which to go on, if any.

    It waits for one that a post may be about to commit. The others are left to the daily pass.
    """
    blobs = store.list_blobs(BLOB_PREFIX, after=after)
    while batch := list(islice(blobs, _BATCH)):
        for blob in _unused(store, batch):
            if not _holds(store, blob.key, texts):
                continue
            if abs(time.time() - blob.written) < _POST_SECONDS:
                time.sleep(_PAUSE_SECONDS)
                return after
            if _unused(store, [blob]):
                store.delete_blob(blob.key)
        after = batch[-1].key
        if len(batch) == _BATCH and time.monotonic() > until:
            return after
    return None


def _unused(store: Store, blobs: list[Blob]) -> list[Blob]:
    turns = read_each(store, TURNS, [key_of_blob(blob.key) for blob in blobs])
    return [
        blob
        for blob, turn in zip(blobs, turns, strict=True)
        if not isinstance(turn, Exception) and not (turn and turn.log.blob == blob.key)
    ]


def _holds(store: Store, blob: str, texts: Sequence[str]) -> bool:
    """One that cannot be read may."""
    with suppress(MissingBlob, ZstdError):
        reader = ZstdDecompressor().stream_reader(store.get_blob(blob), read_across_frames=True)
        data = reader.read()
        return any(spelling(text) in data for text in texts)
    return True

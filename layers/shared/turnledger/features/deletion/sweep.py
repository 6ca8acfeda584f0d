"""The daily pass over the turns' blobs, which applies retention and removes what crashes left."""

import time
from functools import partial
from itertools import islice

from msgspec import Struct, structs

from turnledger.base import times
from turnledger.base.storage.interface import (
    Blob,
    Store,
)
from turnledger.base.storage.tables import Table
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.features.deletion import retention
from turnledger.features.deletion.erasure import (
    Steps,
    request_scrub,
)
from turnledger.record.event_log import key_of_blob
from turnledger.record.turns import BLOB_PREFIX, TURNS, Turn

ORPHAN_SECONDS = times.DAY_SECONDS
"""A post commits its blob within seconds, or never. One this old with no turn is an orphan."""
_CLOCK_SKEW_SECONDS = 300
_BATCH = 200
_BATCHES_A_DAY = 1_000


class _Sweep(Struct, frozen=True):
    """How far a pass has come. In a large store, it takes several to make a round."""

    started: float = 0
    retention_days: int | None = None
    after: str | None = None
    """The last blob that it has dealt with; None once it is over."""
    checked_until: float = 0
    """Earlier passes have checked the blobs that were written before this."""
    is_queuing: bool = False
    """Whether checking a blob has also queued its turn for retention."""
    newest: float = 0
    """When the newest blob that any pass met was written."""
    believed: float = 0
    """How far the clock is believed, and so the time as of which retention applies."""
    resume: str = ""
    """The blob after which the next pass begins."""
    round_started: float = 0
    batches: int = 0
    """How many this pass has dealt with."""


_SWEEPS = Table("sweep", _Sweep)


def sweep_blobs(store: Store, days: int | None) -> Steps:
    sweep = transact(store, partial(_begin, retention_days=days))
    if sweep.after is None:
        return
    blobs = store.list_blobs(BLOB_PREFIX, after=sweep.after)
    while sweep.batches < _BATCHES_A_DAY and (batch := list(islice(blobs, _BATCH))):
        _check(store, sweep, [blob for blob in batch if blob.written >= sweep.checked_until])
        written = (blob.written for blob in batch if blob.written < sweep.started + ORPHAN_SECONDS)
        newest, batches = max([sweep.newest, *written]), sweep.batches + 1
        sweep = structs.replace(sweep, after=batch[-1].key, newest=newest, batches=batches)
        transact(store, partial(_advance, sweep=sweep))
        yield
    believed = retention.believed_time(store, sweep.started, sweep.believed, days)
    if days:
        if sweep.resume or sweep.batches == _BATCHES_A_DAY:
            yield from retention.expire_listed(store, believed, days)
        yield from retention.expire(store, believed, days)
    sweep = structs.replace(sweep, believed=believed)
    transact(store, partial(_advance, sweep=_ended(sweep)))


def trim_audit(store: Store, days: int | None) -> Steps:
    if days:
        sweep = _SWEEPS.get(store, "blobs") or _Sweep()
        yield from retention.expire_audit(store, sweep.believed, days)


def retention_waits_since(store: Store) -> str | None:
    """If turns are kept past their time because the clock is in doubt, the last time believed."""
    sweep = _SWEEPS.get(store, "blobs") or _Sweep()
    is_held = sweep.is_queuing and sweep.after is None and sweep.believed < sweep.started
    if is_held and any(retention.due(store, sweep.started, sweep.retention_days or 0)):
        return times.from_millis(sweep.believed * 1000)
    return None


def trust_clock(store: Store) -> None:
    """Take the clock to be right, and make a pass due."""

    def work(tx: Transaction) -> None:
        sweep = tx.get(_SWEEPS, "blobs") or _Sweep()
        tx.put(
            _SWEEPS, "blobs", structs.replace(sweep, started=0, after=None, believed=time.time())
        )

    transact(store, work)


def _ended(sweep: _Sweep) -> _Sweep:
    if sweep.batches == _BATCHES_A_DAY:
        return structs.replace(sweep, after=None, resume=sweep.after or "")
    # Not by the clock alone: if it is ahead, the next blobs would seem to have been checked.
    checked = min(sweep.round_started - ORPHAN_SECONDS, sweep.newest + 1)
    return structs.replace(sweep, after=None, resume="", checked_until=checked)


def _begin(tx: Transaction, retention_days: int | None) -> _Sweep:
    """The pass in progress, or a new one if a day has passed or the retention has changed."""
    sweep, now, is_queuing = tx.get(_SWEEPS, "blobs") or _Sweep(), time.time(), bool(retention_days)
    if max(sweep.started, sweep.believed) > now + _CLOCK_SKEW_SECONDS:
        sweep = _Sweep()  # The clock was ahead, so none of these times can be relied on.
    is_due = sweep.after is None and now >= sweep.started + times.DAY_SECONDS
    if is_due or (sweep.retention_days, sweep.is_queuing) != (retention_days, is_queuing):
        if is_queuing and not sweep.is_queuing:
            sweep = structs.replace(sweep, checked_until=0, resume="")
        sweep = structs.replace(
            sweep,
            started=now,
            round_started=sweep.round_started if sweep.resume else now,
            after=sweep.resume,
            batches=0,
            retention_days=retention_days,
            is_queuing=is_queuing,
        )
        tx.put(_SWEEPS, "blobs", sweep)
    return sweep


def _advance(tx: Transaction, sweep: _Sweep) -> None:
    stored = tx.get(_SWEEPS, "blobs")
    if stored and stored.started == sweep.started and stored.after is not None:
        tx.put(_SWEEPS, "blobs", sweep)


def _check(store: Store, sweep: _Sweep, blobs: list[Blob]) -> None:
    turns = TURNS.get_many(store, (key_of_blob(blob.key) for blob in blobs))
    if sweep.is_queuing:
        # Every turn has a blob, so retention also meets those that no list shows.
        retention.queue_by_age(store, [turn for turn in turns if turn and turn.state != "deleted"])
    for blob, turn in zip(blobs, turns, strict=True):
        if blob.written < sweep.started - ORPHAN_SECONDS:
            _discard_unused(store, blob, turn)


def _discard_unused(store: Store, blob: Blob, turn: Turn | None) -> None:
    if turn and turn.log.blob == blob.key:
        unused = turn.retired
    else:
        # A post that is sent again writes the same blob again, and may be about to commit it.
        unused = [blob.key] if blob in store.list_blobs(blob.key) else []
    for key in unused:
        store.delete_blob(key)
        request_scrub(store)

"""The built-in engine: draining the queue of changed turns into shards.

Each step writes its shards, replaces the manifest, removes what that no longer names, and only
then takes its turns off the queue. So a crash repeats a step and never skips one. A shard that
holds an old state of a turn is written afresh, since tantivy would keep that state's words.
"""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from turnledger.base.errors import TooLarge
from turnledger.base.ids import new_id
from turnledger.base.settings import Settings
from turnledger.base.storage.interface import Check, Contended, Store
from turnledger.derived.index.bounds import Bounds
from turnledger.derived.index.building import (
    build_shards,
    in_new_shards,
    in_shards,
    member_for,
    worth_compacting,
    worth_merging,
)
from turnledger.derived.index.engines import BUILT_IN
from turnledger.derived.index.interface import EngineFault, Hit, Stop
from turnledger.derived.index.manifest import (
    Damaged,
    Manifest,
    Shard,
    fullness,
    put_manifest,
    read_manifest,
)
from turnledger.derived.index.queue import QUEUE_ALL, Batch, visible_heads
from turnledger.derived.index.shard_store import ShardStore, disk_faults
from turnledger.derived.index.words import Phrase
from turnledger.record.turns import Turn

_ROWS_PER_ROUND = 20_000


class ShardIndex:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._shard_store = store, ShardStore(store, settings)

    @cached_property
    def _shards(self) -> list[Shard]:
        return read_manifest(self._store).shards

    def update(self, deadline: float) -> bool:
        with disk_faults(), self._shard_store.lock(deadline) as held:
            return held and _Round(self._shard_store).run(deadline)

    def compact(self) -> None:
        with disk_faults():
            if worth_compacting(self._shards)[0]:
                with self._shard_store.lock(0) as held:
                    if held:
                        _Round(self._shard_store).compact()

    def hits(
        self, phrases: Sequence[Phrase], bounds: Bounds, wanted: int, deadline: float
    ) -> Iterator[Hit | Stop]:
        from turnledger.derived.index.shard_search import ShardSearch

        with disk_faults():
            self._shard_store.keep_only(self._shards)
            yield from ShardSearch(self._shard_store, self._shards, phrases, bounds).hits(deadline)

    def cut_short(self, bounds: Bounds) -> list[str]:
        return []

    def fullness(self) -> float:
        return fullness(self._shards)

    def check(self) -> None:
        """It runs in this process."""

    def discard(self, unless_changed: Check) -> None:
        with disk_faults(), self._shard_store.lock(math.inf):
            blobs = self._shard_store.stored()
            self._store.commit([put_manifest([], None), unless_changed])
            self._shard_store.sweep(blobs, [])

    def repair(self, damage: Damaged) -> None:
        """Queue the repair. A shard that only seemed damaged, since it was replaced, needs none."""
        if damage.shard is None:
            self._store.commit([put_manifest([], None), QUEUE_ALL])
            return
        shards, version, _ = read_manifest(self._store)
        if damage.shard in shards:
            with disk_faults():
                sound = [
                    one for one in shards if one != damage.shard and self._shard_store.is_sound(one)
                ]
            self._store.commit([put_manifest(sound, version), QUEUE_ALL])


class _Step(NamedTuple):
    keys: Sequence[str] = ()
    """The queued turns that it deals with."""
    replaces: Sequence[Shard] = ()
    builds: Iterable[Shard | None] = ()
    """Each shard is built as it is taken from here."""


class _Round:
    """One batch of the queue."""

    def __init__(self, shard_store: ShardStore) -> None:
        self._shard_store, self._store = shard_store, shard_store.store
        self._name, self._build = new_id("round"), partial(build_shards, shard_store)
        self._batch = Batch(self._store, BUILT_IN, _ROWS_PER_ROUND)
        self._rows = self._batch.rows
        self._manifest = read_manifest(self._store)

    def run(self, deadline: float) -> bool:
        """True if that was the whole queue, and all of it is done."""
        for count, step in enumerate(self._steps() if self._rows else ()):
            if count and time.monotonic() >= deadline:
                return False
            self._take(step)
        if self._batch.refill:
            _tidy(self._shard_store)
        return self._batch.finish()

    def compact(self) -> None:
        shards, by_project = worth_compacting(self._manifest.shards)
        if shards:
            runs = in_shards(self._turns_of(shards), by_project=by_project)
            self._take(_Step(replaces=shards, builds=self._build(runs)))

    def _steps(self) -> Iterator[_Step]:
        heads = visible_heads(self._store, self._rows)
        new, settled = dict(heads), set(self._rows)
        stale: dict[Shard, list[str]] = {}
        for shard in self._manifest.shards:
            for member in self._shard_store.members(shard):
                if (key := member.key) in self._rows:
                    turn = new.pop(key, None)
                    if turn is None or member_for(turn) != member:
                        stale.setdefault(shard, []).append(key)
        if settled := settled.difference(new, *stale.values()):
            yield _Step(sorted(settled))
        runs = list(in_new_shards(new.values()))
        builds = self._build(runs)
        for run in runs:
            yield _Step([turn.key for turn in run.turns], builds=islice(builds, 1))
        for shard, keys in stale.items():
            # A turn that changed may well change again, so it moves to a small shard.
            changed = in_shards(heads[key] for key in keys if key in heads)
            rest = in_shards(self._turns_of([shard], but=keys), by_project=bool(shard.projects))
            yield _Step(keys, [shard], self._build([*rest, *changed]))
        while small := worth_merging(self._manifest.shards):
            yield _Step(replaces=small, builds=self._build(in_shards(self._turns_of(small))))

    def _take(self, step: _Step) -> None:
        kept = [shard for shard in self._manifest.shards if shard not in step.replaces]
        built: list[Shard] = []
        try:
            for shard in filter(None, step.builds):
                built.append(shard)
                if len(built) > 1 and read_manifest(self._store).version != self._manifest.version:
                    raise Contended  # A long step need not be finished to be lost.
            _publish(
                self._shard_store, Manifest([*kept, *built], self._manifest.version, self._name)
            )
        except (Contended, TooLarge) as error:
            # Only its own shards, and no new manifest: that would fail the winner's step in turn.
            self._shard_store.withdraw(set(built).difference(read_manifest(self._store).shards))
            if isinstance(error, TooLarge):
                raise EngineFault(
                    "The built-in search index is full, so new turns are stored but cannot be "
                    "searched. Move to OpenSearch, or delete old turns."
                ) from error
            raise
        self._batch.dequeue(step.keys)
        self._manifest = read_manifest(self._store)
        if self._manifest.writer != self._name:
            raise Contended  # The heads that this round read may be older than the rival's.

    def _turns_of(self, shards: Sequence[Shard], but: Sequence[str] = ()) -> list[Turn]:
        keys = {member.key for shard in shards for member in self._shard_store.members(shard)}
        return list(visible_heads(self._store, keys.difference(but)).values())


def _publish(shard_store: ShardStore, manifest: Manifest) -> None:
    """Replace the manifest, even by an equal one, and remove the shards that it does not name.

    The new version makes any other writer's step fail. So no blob that was listed before it can
    ever be published, and no turn that this writer saw deleted.
    """
    blobs = shard_store.stored()
    shard_store.store.commit([put_manifest(*manifest)])
    shard_store.store.sync()
    shard_store.sweep(blobs, manifest.shards)


def _tidy(shard_store: ShardStore) -> None:
    """Remove unpublished shards. If another writer gets in first, it has done so."""
    with suppress(Contended):
        _publish(shard_store, read_manifest(shard_store.store)._replace(writer=""))

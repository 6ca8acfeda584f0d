"""The queue of turns that have changed since they were indexed."""

import math
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain

from turnledger.base.sequences import in_batches
from turnledger.base.storage.interface import MAX_WRITES, Contended, Delete, Key, Put, Row, Store
from turnledger.base.storage.listing import Source, Window, list_records
from turnledger.base.storage.overlap import overlapped
from turnledger.base.storage.tables import FIRST, LAST, ids_by_table
from turnledger.derived.index.engines import Engine, read_engines
from turnledger.record import lists
from turnledger.record.flows import SESSIONS
from turnledger.record.turn_saving import queue_for_search
from turnledger.record.turns import BRIEFS, TURNS, Turn

_REFILL = Key(lists.index_queue(lists.NO_PROJECT), "{all}")
QUEUE_ALL = Put(_REFILL, b"")
"""Asks for every turn to be queued. It sorts after all turns, and holds a cursor over sessions."""

_SESSIONS_PER_REFILL = 200


class Batch:
    """The first rows of the queue. Read them before heads, so that a later change keeps its row."""

    def __init__(self, store: Store, engine: Engine, size: int) -> None:
        self._store = store
        most = math.ceil(size / lists.SHARDS)
        parts = _queued(store, most)
        if read_engines(store).current != engine:
            raise Contended  # These rows may have been queued to fill the next engine.
        self.rows: dict[str, list[Row]] = {}
        """By turn. One that has moved to another project may be queued under both."""
        for row in chain.from_iterable(parts):
            self.rows.setdefault(row.key.sort, []).append(row)
        self.refill = self.rows.pop(_REFILL.sort, [])
        self._is_whole = all(len(part) < most for part in parts)

    def dequeue(self, keys: Iterable[str]) -> None:
        """Take turns off the queue, but for those that have changed again."""
        for rows in in_batches([row for key in keys for row in self.rows[key]], MAX_WRITES):
            deletes = [Delete(row.key, row.version) for row in rows]
            try:
                self._store.commit(deletes)
            except Contended:
                for delete in deletes:
                    with suppress(Contended):
                        self._store.commit([delete])

    def finish(self) -> bool:
        """Call it when every turn is indexed. True if the batch was the whole queue."""
        for row in self.refill:
            _queue_sessions(self._store, row)
        return self._is_whole and not self.refill


def has_backlog(store: Store) -> bool:
    return any(_queued(store, 1))


def visible_heads(store: Store, keys: Iterable[str]) -> dict[str, Turn]:
    return {turn.key: turn for turn in TURNS.existing(store, keys) if turn.visible}


def _queued(store: Store, most: int) -> list[list[Row]]:
    """The first rows of each part of the queue."""

    def read(partition: str) -> list[Row]:
        return store.query(partition, FIRST, LAST, limit=most)

    return list(overlapped(store, read, lists.index_queues()))


def _queue_sessions(store: Store, refill: Row) -> None:
    """Queue the turns of the next few sessions."""
    window = Window(_SESSIONS_PER_REFILL, refill.data.decode() or None)
    sources = [Source(name) for name in lists.in_all_projects(lists.SESSIONS)]
    sessions = list_records(store, SESSIONS, sources, window)
    held = ids_by_table(store, [each.source().name for each in sessions.records])
    for batch in in_batches(held.get(TURNS.name, []), MAX_WRITES):
        store.commit(list(map(queue_for_search, BRIEFS.existing(store, batch))))
    cursor = sessions.cursor_after(len(sessions.records))
    done = Delete(_REFILL, refill.version)
    store.commit([Put(_REFILL, cursor.encode(), refill.version) if cursor else done])

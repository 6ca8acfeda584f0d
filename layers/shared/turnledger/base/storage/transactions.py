"""Optimistic transactions: read, decide, and commit only if nothing read has changed."""

import random
import time
from collections.abc import Callable, Mapping
from itertools import starmap
from typing import Any, TypeVar

from msgspec import Struct

from turnledger.base.errors import Unavailable
from turnledger.base.jsontext import encode
from turnledger.base.storage.interface import (
    ABSENT,
    Check,
    Contended,
    Delete,
    Key,
    Put,
    Row,
    Store,
    Write,
)
from turnledger.base.storage.tables import R, Table

T = TypeVar("T")

Known = dict[Key, Row | None]
"""Rows as a request's transactions left them, which its next ones need not read again.

Each is as good as a read made at the moment of its commit. If it has changed since, the commit that
rests on it fails, and the retry reads it.
"""

_PATIENCE_SECONDS = 20
_LEAST_ATTEMPT, _LONGEST_PAUSE = 0.002, 4.0
_MOST_RIVALS = 64


class _Change(Struct):
    table: Table[Any]
    id: str
    record: Any


class Transaction:
    """Reads see this transaction's own writes. Nothing is stored until `transact` commits."""

    def __init__(self, store: Store, known: Known | None = None, *, is_retry: bool = False) -> None:
        self.store, self._is_retry = store, is_retry
        self._known = {} if known is None or is_retry else known
        self._read: dict[Key, Row | None] = {}
        self._ahead: dict[Key, Row | None] = {}
        self._changes: dict[Key, _Change] = {}
        self._blind: dict[Key, Write] = {}

    def load(self, *keys: Key) -> None:
        """Read rows in one round trip, ahead of the `get` calls that want them."""
        if wanted := [key for key in keys if key not in self._read]:
            self._read.update(zip(wanted, self.prefetch(*wanted), strict=True))

    def prefetch(self, *keys: Key) -> list[Row | None]:
        """As `load`, for rows that may not be wanted. The commit checks only those that were."""
        known = self._known.copy()  # Another thread may be changing it.
        for key in known.keys() & keys:
            self._ahead.setdefault(key, known[key])
        if wanted := [key for key in dict.fromkeys(keys) if key not in self._ahead]:
            self._ahead.update(zip(wanted, self.store.get_many(wanted), strict=True))
        return [self._ahead[key] for key in keys]

    def assume(self, rows: Mapping[Key, Row | None]) -> None:
        """Take rows as prefetched. A retry reads them itself, since some may have changed."""
        if not self._is_retry:
            self._ahead = {**rows, **self._ahead}

    def get(self, table: Table[R], id: str, sort: str = "-") -> R | None:
        key = table.key(id, sort)
        if change := self._changes.get(key):
            record: R | None = change.record
            return record
        return table.read(self._row(key))

    def put(self, table: Table[R], id: str, record: R | None, sort: str = "-") -> None:
        """Store a record and keep its lists in step. None deletes it."""
        self._row(key := table.key(id, sort))
        self._changes[key] = _Change(table, id, record)

    def write(self, write: Put | Delete) -> None:
        """Add a write that does not depend on what the row held."""
        self._blind[write.key] = write

    def touch(self, key: Key) -> None:
        """Give a row a new version, which fails every other transaction that has read it."""
        if row := self._row(key):
            self.write(Put(key, row.data, row.version))

    def _row(self, key: Key) -> Row | None:
        if key not in self._read:
            self.load(key)
        return self._read[key]

    def writes(self) -> list[Write]:
        """What a commit would send: nothing, if no row would change."""
        writes = dict(self._blind)
        for key, change in self._changes.items():
            writes.update((write.key, write) for write in _writes(key, self._read[key], change))
        if not writes:
            return []
        checks = (Check(key, _version(row)) for key, row in self._read.items() if key not in writes)
        return [*writes.values(), *checks]

    def rows_after(self, writes: list[Write], version: str) -> Known:
        """The rows that it read, once its writes are committed."""
        rows = dict(self._read)
        for write in writes:
            if write.key in rows and not isinstance(write, Check):
                put = isinstance(write, Put) and Row(write.key, write.data, version)
                rows[write.key] = put or None
        return rows


def transact(store: Store, work: Callable[[Transaction], T], known: Known | None = None) -> T:
    """Run `work` and commit it, starting again whenever another writer gets in first."""
    deadline, rounds = time.monotonic() + _PATIENCE_SECONDS, 0
    while True:
        tx, started = Transaction(store, known, is_retry=rounds > 0), time.monotonic()
        result = work(tx)
        if not rounds:
            started = time.monotonic()  # A retry need not repeat the first attempt's slow parts.
        try:
            version = store.commit(writes) if (writes := tx.writes()) else ABSENT
        except Contended:
            now, rounds = time.monotonic(), rounds + 1
            if now > deadline:
                raise Unavailable("Too many writers want the same record; try again.") from None
            time.sleep(min(_pause(now - started, rounds), deadline - now))
        else:
            if known is not None:
                known.update(tx.rows_after(writes, version))
            return result


def put_record(store: Store, table: Table[R], id: str, record: R | None, sort: str = "-") -> None:
    """`Transaction.put`, as a transaction of its own."""
    transact(store, lambda tx: tx.put(table, id, record, sort))


def write_blindly(store: Store, *writes: Put | Delete) -> None:
    def work(tx: Transaction) -> None:
        for write in writes:
            tx.write(write)

    transact(store, work)


def _pause(attempt_seconds: float, rounds: int) -> float:
    """Measured in attempts: rivals on a slow store must spread out further to miss each other."""
    attempts = min(2**rounds, _MOST_RIVALS)
    return random.uniform(0, min(max(attempt_seconds, _LEAST_ATTEMPT) * attempts, _LONGEST_PAUSE))


def _writes(key: Key, row: Row | None, change: _Change) -> list[Write]:
    table, record = change.table, change.record
    if record is None:
        if row is None:
            return []
        write: Write = Delete(key, row.version)
    else:
        data = encode(record)
        if row and row.data == data:
            return []
        write = Put(key, data, _version(row), table.expires(record))
    old, new = _places(change, table.read(row)), _places(change, record)
    added, removed = (starmap(table.pointer, sorted(each)) for each in (new - old, old - new))
    puts = (Put(pointer, b"", expires=table.expires(record)) for pointer in added)
    return [write, *puts, *map(Delete, removed)]


def _places(change: _Change, record: Any) -> set[tuple[str, str]]:
    """Each list that holds the record, and its position there."""
    if record is None:
        return set()
    position = change.table.position(change.id, record)
    return {(name, position) for name in change.table.lists(record)}


def _version(row: Row | None) -> str:
    return row.version if row else ABSENT

"""Typed records on top of rows, and the lists that each record appears in."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from turnledger.base.storage.interface import Key, Row, Store
from turnledger.base.storage.overlap import overlapped

R = TypeVar("R", bound=msgspec.Struct)

FIRST, LAST = " ", "~"
"""Bounds around every sort key, since ids and times are printable ASCII."""

_BATCH = 500


class Table(Struct, Generic[R], frozen=True, dict=True):
    """One kind of record. Records that share an id are told apart, and sorted, by `sort`."""

    name: str
    record: type[R]
    lists: Callable[[R], Iterable[str]] = lambda _: ()
    """The lists that hold the record. A transaction keeps a pointer row in each."""
    order: Callable[[R], str] = lambda _: ""
    """Its place in those lists: text without `#` that starts with a time."""
    expires: Callable[[R], int | None] = lambda _: None

    @cached_property
    def decode(self) -> Callable[[bytes], R]:
        return msgspec.json.Decoder(self.record).decode

    def key(self, id: str, sort: str = "-") -> Key:
        return Key(f"{self.name}#{id}", sort)

    def position(self, id: str, record: R) -> str:
        return f"{self.order(record)}#{id}"

    def pointer(self, list_name: str, position: str) -> Key:
        # Tables share a list's partition, so that one query finds all that belongs to a turn.
        return Key(f"list#{list_name}", f"{self.name}#{position}")

    def read(self, row: Row | None) -> R | None:
        return self.decode(row.data) if row else None

    def get(self, store: Store, id: str, sort: str = "-") -> R | None:
        return self.read(store.get(self.key(id, sort)))

    def get_many(self, store: Store, ids: Iterable[str]) -> list[R | None]:
        return [self.read(row) for row in store.get_many([self.key(id) for id in ids])]

    def existing(self, store: Store, ids: Iterable[str]) -> list[R]:
        return [record for record in self.get_many(store, ids) if record is not None]

    def positions(self, store: Store, list_name: str, since: str = FIRST) -> Iterator[str]:
        """Where each record of this kind is in a list, oldest first."""
        start, end = self.pointer(list_name, since), self.pointer(list_name, LAST)
        rows = walk(store, start.partition, start.sort, end.sort)
        return (id_at(row.key.sort) for row in rows)

    def under(self, store: Store, id: str, low: str = FIRST, high: str = LAST) -> Iterator[R]:
        """The records that share an id, in the order of `sort`."""
        return (self.decode(row.data) for row in walk(store, self.key(id).partition, low, high))


def id_at(position: str) -> str:
    """Of the record at a position in a list."""
    return position.partition("#")[2]


def walk(store: Store, partition: str, low: str = FIRST, high: str = LAST) -> Iterator[Row]:
    """Every row of a range, in order, a batch at a time."""
    while rows := store.query(partition, low, high, limit=_BATCH):
        yield from rows
        low = rows[-1].key.sort + FIRST
        if len(rows) < _BATCH or low > high:
            return


def ids_by_table(store: Store, list_names: Sequence[str]) -> dict[str, list[str]]:
    """The ids in some lists, oldest first, under the name of each table."""
    found: dict[str, list[str]] = {}
    read = overlapped(store, lambda name: list(walk(store, f"list#{name}")), list_names)
    for sort in sorted(row.key.sort for rows in read for row in rows):
        table, _, id = sort.split("#")
        found.setdefault(table, []).append(id)
    return found

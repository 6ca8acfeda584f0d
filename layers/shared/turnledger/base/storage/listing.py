"""Reading lists: key queries with a cursor, merged when a list has several sources."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Generic, NamedTuple

from msgspec import Struct

from turnledger.base.storage.cursors import cursor_at, position_of
from turnledger.base.storage.interface import Store
from turnledger.base.storage.overlap import overlapped
from turnledger.base.storage.tables import FIRST, LAST, R, Table, id_at

# A filter that few records pass returns a short page and a cursor rather than read on and on.
_MOST_EXAMINED = 5_000
_BATCH = 500


class Source(NamedTuple):
    """A list, and the span of times in it if that is known: most need then not be read."""

    name: str
    earliest: str = FIRST
    latest: str = LAST


class Window(NamedTuple):
    """Which part of a list to read. `since` and `until` are inclusive."""

    limit: int
    cursor: str | None = None
    since: str | None = None
    until: str | None = None
    oldest_first: bool = False


class Listing(Struct, Generic[R]):
    records: list[R]
    positions: list[str]
    resume: str | None
    """The position after which there may be more; None at the end."""

    def cursor_after(self, count: int) -> str | None:
        position = self.positions[count - 1] if count < len(self.records) else self.resume
        return None if position is None else cursor_at(position)


def list_records(
    store: Store,
    table: Table[R],
    sources: Sequence[Source],
    window: Window,
    keep: Callable[[R], bool] = lambda _: True,
) -> Listing[R]:
    """One page of the records in `sources` that pass `keep`."""
    found = Listing[R]([], [], None)
    after = position_of(window.cursor) if window.cursor else None
    batch, examined = window.limit + 1, 0
    while True:
        positions = _positions(store, table, sources, window, after, batch)
        records = table.get_many(store, map(id_at, positions))
        for position, record in zip(positions, records, strict=True):
            if record is None or not keep(record):
                continue
            if len(found.records) == window.limit:
                found.resume = found.positions[-1]
                return found
            found.records.append(record)
            found.positions.append(position)
        if len(positions) < batch:
            return found
        after, examined, batch = positions[-1], examined + batch, min(4 * batch, _BATCH)
        if examined >= _MOST_EXAMINED:
            found.resume = after
            return found


def all_records(store: Store, table: Table[R], sources: Sequence[Source]) -> Iterator[R]:
    """Every record in `sources`, oldest first."""
    cursor = None
    while True:
        page = list_records(store, table, sources, Window(_BATCH, cursor, oldest_first=True))
        yield from page.records
        if not (cursor := page.cursor_after(len(page.records))):
            return


def all_positions(
    store: Store, table: Table[R], sources: Sequence[Source], since: str = FIRST
) -> Iterator[str]:
    """Where each record in `sources` is, oldest first, from the position `since`."""
    return heapq.merge(*(table.positions(store, source.name, since) for source in sources))


def newest_ids(store: Store, table: Table[R], sources: Sequence[Source], count: int) -> list[str]:
    """Without reading their records."""
    return list(map(id_at, list_positions(store, table, sources, Window(count))))


def list_positions(
    store: Store, table: Table[R], sources: Sequence[Source], window: Window
) -> list[str]:
    """Where the records of one page are, without reading them."""
    after = position_of(window.cursor) if window.cursor else None
    return _positions(store, table, sources, window, after, window.limit)


def _positions(
    store: Store,
    table: Table[R],
    sources: Sequence[Source],
    window: Window,
    after: str | None,
    count: int,
) -> list[str]:
    low, high = window.since or FIRST, (window.until or "") + LAST
    newest_first = not window.oldest_first
    if after:
        low, high = (low, min(high, after)) if newest_first else (max(low, after), high)

    def read(source: Source) -> list[str]:
        if max(low, source.earliest) > min(high, source.latest + LAST):
            return []
        start, end = table.pointer(source.name, low), table.pointer(source.name, high)
        rows = store.query(
            start.partition, start.sort, end.sort, limit=count + 1, descending=newest_first
        )
        return [id_at(row.key.sort) for row in rows]

    # Lists with no known span must all be read, and so may be read at once.
    unspanned = [source for source in sources if source.latest == LAST]
    spanned = _nearest_first([each for each in sources if each.latest != LAST], newest_first)
    positions: list[str] = []
    for found in chain(overlapped(store, read, unspanned), map(read, spanned)):
        if not found:
            continue
        merged = {*positions, *found}
        merged.discard(after or "")
        positions = sorted(merged, reverse=newest_first)[:count]
        if len(positions) == count:
            low, high = (positions[-1], high) if newest_first else (low, positions[-1])
    return positions


def _nearest_first(sources: Sequence[Source], newest_first: bool) -> list[Source]:
    if newest_first:
        return sorted(sources, key=lambda source: source.latest, reverse=True)
    return sorted(sources, key=lambda source: source.earliest)

"""A turn's blob: named series of JSON lines, in blocks that are compressed one by one.

The table of blocks lives in the turn's row, so any page of any turn costs one ranged read.
"""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal, TypeVar

import msgspec
import zstandard

from turnledger.base.storage.interface import DamagedData, Store

T = TypeVar("T")
SeriesName = Literal[
    "events", "turn", "facts", "calls", "edits", "choices", "links", "timeline", "written"
]

_BLOCK_BYTES = 128_000
_BLOCK_LINES = 1_000
_BLOCKS_PER_READ = 64


class Series(msgspec.Struct, frozen=True, array_like=True):
    """Where each block starts, as a line number and as a byte offset; then where the last ends."""

    lines: list[int]
    offsets: list[int]


class Log(msgspec.Struct, frozen=True):
    blob: str
    series: dict[SeriesName, Series]

    def count(self, name: SeriesName) -> int:
        return self.series[name].lines[-1]

    def read(
        self, store: Store, name: SeriesName, kind: type[T], indexes: Iterable[int]
    ) -> list[T]:
        """The items at some indexes, in the order asked; reads only the blocks that hold them."""
        starts = self.series[name].lines
        places = [(bisect_right(starts, index) - 1, index) for index in indexes]
        blocks = dict(self._blocks(store, name, sorted({block for block, _ in places})))
        lines = (blocks[block][index - starts[block]] for block, index in places)
        return msgspec.json.decode(b"[%b]" % b",".join(lines), type=list[kind])  # type: ignore[valid-type]

    def stream(self, store: Store, name: SeriesName, kind: type[T]) -> Iterator[T]:
        return map(msgspec.json.Decoder(kind).decode, self.lines(store, name))

    def lines(self, store: Store, name: SeriesName) -> Iterator[bytes]:
        for _, lines in self._blocks(store, name, range(len(self.series[name].lines) - 1)):
            yield from lines

    def verify(self, store: Store) -> None:
        """Check every block against its checksum. Raises DamagedData or MissingBlob."""
        data = memoryview(store.get_blob(self.blob))
        for series in self.series.values():
            for start, end in pairwise(series.offsets):
                self._inflate(data[start:end])

    def _blocks(
        self, store: Store, name: SeriesName, numbers: Sequence[int]
    ) -> Iterator[tuple[int, list[bytes]]]:
        offsets = self.series[name].offsets
        for run in _runs(numbers):
            base = offsets[run[0]]
            data = memoryview(store.get_blob(self.blob, base, offsets[run[-1] + 1] - base))
            for number in run:
                frame = data[offsets[number] - base : offsets[number + 1] - base]
                yield number, self._inflate(frame).split(b"\n")

    def _inflate(self, frame: memoryview) -> bytes:
        try:
            return zstandard.decompress(frame)
        except (zstandard.ZstdError, MemoryError, OverflowError):  # A frame states its own size.
            key = key_of_blob(self.blob)
            raise DamagedData(
                f"The stored log of turn {key} is damaged. Import its transcript or a backup "
                "again, or post the whole turn, to mend it."
            ) from None


def key_of_blob(blob: str) -> str:
    """Of the turn whose log it is, or was to be."""
    return blob.partition("/")[2].partition("~")[0]


def pack_log(
    prefix: str, lineage: str, content: Mapping[SeriesName, Iterable[bytes]]
) -> tuple[Log, bytes]:
    """A log and its blob, which its bytes and lineage name, so that a retry writes the same one."""
    compress = zstandard.ZstdCompressor(write_checksum=True).compress
    data = bytearray()
    table: dict[SeriesName, Series] = {}
    for name, lines in content.items():
        series = table[name] = Series([0], [len(data)])
        for block in _in_blocks(lines):
            data += compress(b"\n".join(block))
            series.lines.append(series.lines[-1] + len(block))
            series.offsets.append(len(data))
    blob = prefix + hashlib.sha256(lineage.encode() + data).hexdigest()[:32]
    return Log(blob, table), bytes(data)


def _in_blocks(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    block: list[bytes] = []
    filled = 0
    for line in lines:
        block.append(line)
        filled += len(line)
        if filled >= _BLOCK_BYTES or len(block) == _BLOCK_LINES:
            yield block
            block, filled = [], 0
    if block:
        yield block


def _runs(numbers: Sequence[int]) -> Iterator[list[int]]:
    """Sorted numbers, split wherever one read could not cover them."""
    run: list[int] = []
    for number in numbers:
        if run and (number != run[-1] + 1 or len(run) == _BLOCKS_PER_READ):
            yield run
            run = []
        run.append(number)
    if run:
        yield run

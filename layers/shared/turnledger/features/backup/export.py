"""Reading the export: one stream of JSON Lines, in pages that may end anywhere in a line."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, NamedTuple, TypedDict

from msgspec import Meta

from turnledger.base import budget
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.requests import Id, Read
from turnledger.base.roles import OWNERS
from turnledger.base.storage.cursors import pack_cursor, unpack_cursor
from turnledger.features.backup.damage import DAMAGE, reading_log
from turnledger.features.backup.entries import Entry, entries, turn_entries
from turnledger.record.audit import audit_export
from turnledger.record.reader import ProjectReader

_PAGE_SECONDS = 10
_FRAME_BYTES = 700  # The reply's other members, with the longest cursor.
_VERSION_CHARS = 12

_Place = Annotated[str, Meta(pattern=r"^[!-}]{1,200}\Z")]
_Count = Annotated[int, Meta(ge=0, le=10**9)]


class _Cursor(NamedTuple):
    position: tuple[_Place, ...] = ()
    version: str = ""
    piece: _Count = 0
    offset: _Count = 0
    """In bytes."""

    @property
    def line(self) -> "_Cursor":
        """The start of the line that this points into."""
        return _Cursor(self.position, self.version)


class ExportQuery(Read):
    cursor: str | None = None
    turn_versions: Annotated[
        bool, Meta(description="Each turn's version, in place of the turn")
    ] = False
    turn: Annotated[
        Id | None, Meta(description="Only the line of the turn with this firstName")
    ] = None


class ExportPage(TypedDict):
    text: str
    restart: bool
    nextCursor: str | None


def read_export(context: Context, query: ExportQuery) -> ExportPage:
    """A page of the export of everything but tokens. The pages' texts, joined, are JSON Lines.

    `restart` means that the record which the last page left unfinished has changed since:
    drop that unfinished line before adding this page.
    """
    cursor = unpack_cursor(query.cursor, _Cursor) if query.cursor else _Cursor()
    deadline = time.monotonic() + _PAGE_SECONDS
    if cursor == _Cursor() and not query.turn:
        audit_export(context, None, "the ledger")
    page = _Page(cursor, query.budget() - _FRAME_BYTES, deadline, restart=cursor != cursor.line)
    reader = ProjectReader.of(context)
    everything = partial(entries, reader, cursor.position, turn_versions=query.turn_versions)
    for entry in turn_entries(reader, query.turn) if query.turn else everything():
        is_known_damaged = entry.turn and cursor.line == _start(entry.stand_in())
        try:
            with reading_log(context.store, entry.turn):
                onward = page.add(entry.stand_in() if is_known_damaged else entry)
        except DAMAGE:
            onward = page.add(entry.stand_in())
        if onward:
            return page.reply(pack_cursor(onward))
    return page.reply(None)


@dataclass
class _Page:
    cursor: _Cursor
    room: int
    deadline: float
    restart: bool
    texts: list[str] = field(default_factory=list)

    def add(self, entry: Entry) -> _Cursor | None:
        """Take what fits of a line, or none of it if it cannot be read. Returns where to go on."""
        texts: list[str] = []
        start, room, onward = _start(entry), self.room, None
        goes_on = start == self.cursor.line
        for at, data in _rest(entry, self.cursor if goes_on else start):
            is_late = (self.texts or texts) and time.monotonic() > self.deadline
            texts.append(text := "" if is_late else _start_of(data, room))
            if (taken := len(text.encode())) < len(data):
                onward = at._replace(offset=at.offset + taken)
                break
            room -= budget.size(text)
        self.texts += texts
        self.room, self.restart = room, self.restart and not goes_on
        return onward

    def reply(self, next_cursor: str | None) -> ExportPage:
        return {"text": "".join(self.texts), "restart": self.restart, "nextCursor": next_cursor}


def _start(entry: Entry) -> _Cursor:
    return _Cursor(entry.position, entry.version[:_VERSION_CHARS])


def _rest(entry: Entry, start: _Cursor) -> Iterator[tuple[_Cursor, memoryview]]:
    for number in range(start.piece, len(entry.pieces)):
        at = start if number == start.piece else start._replace(piece=number, offset=0)
        yield at, memoryview(entry.pieces[number]())[at.offset :]


def _start_of(data: memoryview, room: int) -> str:
    """Whole characters, which take at most `room` bytes as a JSON string."""
    return budget.shorten(str(data[: max(room, 0)], "utf-8", "ignore"), room)


EXPORT = Operation("GET", "/api/gv/export", read_export, OWNERS, ExportPage, by_project=True)
OPERATIONS = (EXPORT,)

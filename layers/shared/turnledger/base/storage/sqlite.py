"""The store on one SQLite file."""

import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from turnledger.base.errors import LedgerError
from turnledger.base.sequences import in_batches
from turnledger.base.storage.interface import (
    ABSENT,
    UPLOAD_PREFIX,
    Blob,
    Contended,
    Delete,
    Key,
    MissingBlob,
    Put,
    Row,
    UploadForm,
    Write,
    check_limits,
)
from turnledger.base.storage.sqlite_checksums import (
    is_sound,
    new_version,
    version_in,
    with_checksum,
)
from turnledger.base.storage.sqlite_file import SqliteFile
from turnledger.base.storage.staging import MemoryStaging, Staging

# Keys live in trees of small entries, which stay shallow and cached. Bulk lives in `chunks`, which
# only grows at its end: a long row is one chunk, and a blob is a run of consecutive ones.
_SCHEMA = (
    "CREATE TABLE chunks (id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    """CREATE TABLE rows (
        pk TEXT, sk TEXT, version INTEGER NOT NULL, expires INTEGER, chunk INTEGER, data BLOB,
        PRIMARY KEY (pk, sk)) WITHOUT ROWID""",
    """CREATE TABLE blobs (
        key TEXT PRIMARY KEY, size INTEGER NOT NULL, written REAL NOT NULL,
        first INTEGER NOT NULL, last INTEGER NOT NULL) WITHOUT ROWID""",
    "CREATE INDEX expiring ON rows (expires) WHERE expires IS NOT NULL",
    """CREATE TRIGGER row_replaced AFTER UPDATE ON rows WHEN old.chunk IS NOT NULL
        BEGIN DELETE FROM chunks WHERE id = old.chunk; END""",
    """CREATE TRIGGER row_deleted AFTER DELETE ON rows WHEN old.chunk IS NOT NULL
        BEGIN DELETE FROM chunks WHERE id = old.chunk; END""",
    """CREATE TRIGGER blob_deleted AFTER DELETE ON blobs
        BEGIN DELETE FROM chunks WHERE id BETWEEN old.first AND old.last; END""",
)

_INLINE_BYTES = 256
_CHUNK_BYTES = 65_536
_BATCH = 100
_ROWS_PER_SWEEP = 256

_DATA = "CAST(coalesce(rows.data, (SELECT data FROM chunks WHERE id = rows.chunk)) AS BLOB)"
_VALUE = f"{_DATA}, CAST(version AS TEXT)"
_EVERY_ROW = f"SELECT CAST(pk AS BLOB), CAST(sk AS BLOB), {_DATA}, CAST(version AS BLOB) FROM rows"
_GET = f"SELECT {_VALUE} FROM rows WHERE pk = ? AND sk = ?"
_OF_KEYS = "FROM (VALUES %s) LEFT JOIN rows ON pk = column1 AND sk = column2"
_GET_MANY, _VERSIONS = f"SELECT {_VALUE} {_OF_KEYS}", f"SELECT CAST(version AS TEXT) {_OF_KEYS}"
_QUERY = f"SELECT sk, {_VALUE} FROM rows WHERE pk = ? AND sk BETWEEN ? AND ? ORDER BY sk %s LIMIT ?"
_PUT = """INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (pk, sk) DO UPDATE SET
    version = excluded.version, expires = excluded.expires,
    chunk = excluded.chunk, data = excluded.data"""
_SWEEP = f"""DELETE FROM rows WHERE (pk, sk) IN
    (SELECT pk, sk FROM rows WHERE expires < ? LIMIT {2 * _ROWS_PER_SWEEP})"""
_READ_BLOB = """SELECT data FROM blobs
    LEFT JOIN chunks ON id BETWEEN first + ? AND min(last, first + ?) WHERE key = ? ORDER BY id"""
_LIST_BLOBS = f"SELECT key, size, written FROM blobs WHERE key >= ? ORDER BY key LIMIT {_BATCH}"


class SqliteStore:
    """Many processes may open the file at once. A handle serves one thread at a time."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self._file = SqliteFile(path, _SCHEMA, read_only=read_only)
        self.folder: Path | None = self._file.path.with_suffix(".derived")
        self._db = self._file.db
        self._staging: Staging | MemoryStaging = Staging(Path(f"{self._file.path}-uploads"))
        self._unsynced = False
        self._synced_version: int | None = None
        self._rows_until_sweep = 0

    def close(self) -> None:
        self._file.close()

    def stage_in_memory(self) -> None:
        """For a process that uses its own uploads: if it is killed, it leaves none behind."""
        self._staging = MemoryStaging()

    def check_in_place(self) -> None:
        """Raise Unavailable if the file was moved, replaced or deleted since it was opened."""
        self._file.check_in_place()

    def faults(self) -> list[str]:
        """What SQLite finds wrong with the file's structure."""
        return [fault for (fault,) in self._file.select("PRAGMA quick_check(5)") if fault != "ok"]

    def damaged_rows(self) -> list[Key]:
        def scan() -> list[Key]:
            rows = ([part or b"" for part in row] for row in self._db.execute(_EVERY_ROW))
            return [
                Key(partition.decode(errors="replace"), sort.decode(errors="replace"))
                for partition, sort, data, column in rows
                if not is_sound(column.decode(errors="replace"), partition + sort, data)
            ]

        return self._file.read(scan)

    def get(self, key: Key) -> Row | None:
        found = self._file.select(_GET, key)
        return self._row(key, *found[0]) if found else None

    def get_many(self, keys: Sequence[Key]) -> list[Row | None]:
        return [
            column and self._row(key, data, column)
            for key, (data, column) in zip(keys, self._for_each(keys, _GET_MANY), strict=True)
        ]

    def query(
        self, partition: str, low: str, high: str, *, limit: int, descending: bool = False
    ) -> list[Row]:
        sql = _QUERY % ("DESC" if descending else "ASC")
        found = self._file.select(sql, (partition, low, high, max(limit, 0)))
        return [self._row(Key(partition, sort), data, column) for sort, data, column in found]

    def commit(self, writes: Sequence[Write]) -> str:
        check_limits(writes)
        if not writes:
            return ABSENT
        version = self._file.write(lambda: self._apply(writes))
        self._unsynced = True
        return version

    def try_put(self, put: Put) -> None:
        with suppress(Contended, LedgerError):
            self._file.write(lambda: self._apply([put]), waits=False)

    def admit(self, key: Key, *, limit: int, window: float, now: float) -> bool:
        moment = round(now * 1e6)

        def count_call() -> bool:
            row = self.get(key)
            latest = sorted(array("q", row.data if row else b""))[-limit:]
            if len(latest) == limit and latest.pop(0) > moment - round(window * 1e6):
                return False
            data = array("q", [*latest, moment]).tobytes()
            self._apply([Put(key, data, expires=int(time.time() + window) + 60)])
            return True

        return self._file.write(count_call)

    def put_blob(self, key: str, data: bytes) -> None:
        if key.startswith(UPLOAD_PREFIX):
            self._staging.put(key, data)
            return

        def replace() -> None:
            self._db.execute("DELETE FROM blobs WHERE key = ?", (key,))
            ids = [
                self._add_chunk(memoryview(data)[start : start + _CHUNK_BYTES])
                for start in range(0, len(data) or 1, _CHUNK_BYTES)
            ]
            entry = (key, len(data), time.time(), ids[0], ids[-1])
            self._db.execute("INSERT INTO blobs VALUES (?, ?, ?, ?, ?)", entry)

        self._file.write(replace)
        self._unsynced = True

    def get_blob(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        if key.startswith(UPLOAD_PREFIX):
            return self._staging.get(key, start, length)
        first, skip = divmod(start, _CHUNK_BYTES)
        span = 2**62 if length is None else length
        found = self._file.select(_READ_BLOB, (first, (start + span - 1) // _CHUNK_BYTES, key))
        if not found:
            raise MissingBlob(key)
        return b"".join(chunk or b"" for (chunk,) in found)[skip : skip + span]

    def delete_blob(self, key: str) -> None:
        if key.startswith(UPLOAD_PREFIX):
            self._staging.delete(key)
            return
        self._file.write(lambda: self._db.execute("DELETE FROM blobs WHERE key = ?", (key,)))
        self._unsynced = True

    def list_blobs(self, prefix: str, after: str = "") -> Iterator[Blob]:
        yield from (blob for blob in self._staging.blobs(prefix) if blob.key > after)
        low = max(prefix, after + "\0")
        while page := self._file.select(_LIST_BLOBS, (low,)):
            for blob in map(Blob._make, page):
                if not blob.key.startswith(prefix):
                    return
                yield blob
            low = blob.key + "\0"

    def upload_form(self, key: str, *, max_bytes: int, seconds: int) -> UploadForm | None:
        return None

    def sync(self) -> None:
        # A repeated request writes nothing, yet vouches for what another process has written,
        # which may have been killed before its own flush. The version counts others' commits.
        ((version,),) = self._file.select("PRAGMA data_version")
        self._file.sync(flush=self._unsynced or version != self._synced_version)
        self._unsynced, self._synced_version = False, version

    def scrub(self) -> None:
        self._file.rewrite()

    def _apply(self, writes: Sequence[Write]) -> str:
        expected = {write.key: write.expect for write in writes if write.expect is not None}
        for key, (column,) in zip(expected, self._for_each([*expected], _VERSIONS), strict=True):
            if expected[key] != (ABSENT if column is None else version_in(column)):
                raise Contended(key)
        self._sweep_when_due(len(writes))
        version = new_version()
        self._db.executemany(
            _PUT,
            [
                (
                    *put.key,
                    with_checksum(version, "".join(put.key).encode(), put.data),
                    put.expires,
                    *self._place(put.data),
                )
                for put in writes
                if isinstance(put, Put)
            ],
        )
        self._db.executemany(
            "DELETE FROM rows WHERE pk = ? AND sk = ?",
            [write.key for write in writes if isinstance(write, Delete)],
        )
        return version

    def _row(self, key: Key, data: bytes, column: str) -> Row:
        # A list's empty rows are left to `damaged_rows`, so that one does not cost the whole list.
        if data != b"" and not is_sound(column, "".join(key).encode(), data):
            raise self._file.damaged()
        return Row(key, data, version_in(column))

    def _for_each(self, keys: Sequence[Key], sql: str) -> list[Any]:
        found = []
        for batch in in_batches(keys, _BATCH):
            values = list(chain.from_iterable(batch))
            found += self._file.select(sql % ",".join(["(?,?)"] * len(batch)), values)
        return found

    def _place(self, data: bytes) -> tuple[int | None, bytes | None]:
        """The `chunk` and `data` columns of a row."""
        return (None, data) if len(data) <= _INLINE_BYTES else (self._add_chunk(data), None)

    def _add_chunk(self, data: bytes | memoryview) -> int | None:
        return self._db.execute("INSERT INTO chunks (data) VALUES (?)", (data,)).lastrowid

    def _sweep_when_due(self, rows: int) -> None:
        """Drop expired rows a few at a time, and faster than rows are written."""
        self._rows_until_sweep -= rows
        if self._rows_until_sweep < 0:
            self._db.execute(_SWEEP, (time.time(),))
            self._rows_until_sweep = _ROWS_PER_SWEEP

"""One SQLite file in WAL mode: opening it, waiting for its locks, and keeping it whole."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from turnledger.base.errors import LedgerError, Unavailable
from turnledger.base.storage.interface import FORMAT, NewerFormat
from turnledger.base.storage.sqlite_faults import FAULTS, MOVED

T = TypeVar("T")

APPLICATION_ID = int.from_bytes(b"TnLg")
LOCK_SECONDS = 20.0

_SETTINGS = (
    # Most long rows take 1 to 3 KB, and would leave much of a larger page empty.
    "page_size = 2048",
    "journal_mode = WAL",
    "synchronous = NORMAL",
    "cache_size = -16000",
    "secure_delete = FAST",
    "journal_size_limit = 16777216",
    # A checkpoint writes each page once, however often it changed, and costs two fsyncs.
    "wal_autocheckpoint = 6000",
)

_flush = getattr(os, "fdatasync", os.fsync)

# Closing any descriptor of a file drops every lock that the process holds on it, so no thread may
# connect while another still has the descriptor that created the file.
_creating = threading.Lock()


class SqliteFile:
    """A connection, for one thread at a time. `schema` is run when the file is new.

    `read_only` needs no room and no right to write, and keeps writers out until it is closed.
    """

    def __init__(self, path: Path, schema: Sequence[str], *, read_only: bool = False) -> None:
        self.path, self._read_only = path.resolve(), read_only
        self._log, self._log_index = Path(f"{self.path}-wal"), Path(f"{self.path}-shm")
        self._opened: dict[Path, tuple[int, int] | None] = {}
        self._held = ExitStack()
        try:
            self.db = self._retrying(self._connect_to_read if read_only else self._connect)
            self._held.callback(self.db.close)
            if read_only:
                self.select("PRAGMA locking_mode = EXCLUSIVE")  # Keeps the log's index in memory.
                self._retrying(self._has_schema)
                return
            self._opened[self.path] = _identity(self.path)
            is_new = not self._retrying(self._has_schema)
            for setting in _SETTINGS:
                self.select(f"PRAGMA {setting}")
            if is_new:
                self.write(lambda: self._create(schema))
            self.select("PRAGMA schema_version")  # A read opens the log.
            self._opened |= {file: _identity(file) for file in (self._log, self._log_index)}
        except BaseException:
            self._held.close()
            raise

    def close(self) -> None:
        with self._held, suppress(LedgerError):
            self.check_in_place()
        self._opened = {}

    def select(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        return self._retrying(lambda: self.db.execute(sql, values).fetchall())

    def read(self, action: Callable[[], T]) -> T:
        """For rows that are too many to hold at once."""
        return self._retrying(action)

    def damaged(self) -> LedgerError:
        return self._fault(sqlite3.SQLITE_CORRUPT)

    def write(self, change: Callable[[], T], *, waits: bool = True) -> T:
        """Run `change` in one transaction, as the only writer."""
        if self._read_only:
            raise self._fault(sqlite3.SQLITE_READONLY)

        def transact() -> T:
            with self._only_writer(), self.db:
                self.db.execute("BEGIN IMMEDIATE")
                # A newer release may have upgraded the file while this process had it open.
                if self._check_format() < FORMAT:
                    # From this write on, an earlier release must refuse the file.
                    self.db.execute(f"PRAGMA user_version = {FORMAT}")
                return change()

        self.check_in_place()
        return self._retrying(transact, waits=waits)

    def sync(self, *, flush: bool) -> None:
        """Vouch that what was written is in the file at this path, and with `flush`, on the disk.

        What a checkpoint has moved out of the log, SQLite has flushed already.
        """

        def flush_log() -> None:
            with self._log.open("r+b", buffering=0) as log:
                _flush(log.fileno())

        self.check_in_place()
        if flush:
            self._retrying(flush_log)

    def rewrite(self) -> None:
        """Rebuild the file from its live rows, and empty the log.

        `secure_delete` is not enough: rows that move between pages leave copies behind.
        """
        self._alone("VACUUM")
        self._empty_log()

    def _empty_log(self) -> None:
        deadline = time.monotonic() + LOCK_SECONDS
        while self._alone("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise self._fault(sqlite3.SQLITE_BUSY)
            time.sleep(0.001)

    def _alone(self, sql: str) -> list[Any]:
        def run() -> list[Any]:
            with self._only_writer():
                return self.db.execute(sql).fetchall()

        return self._retrying(run)

    @contextmanager
    def _only_writer(self) -> Iterator[None]:
        """Hold the folder's lock, around each write and the checkpoint that may follow it.

        SQLite before 3.51.3 can corrupt the file if one connection commits while another starts
        a checkpoint, which its own locks allow: sqlite.org/wal.html, "The WAL-Reset Bug".
        """
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield
        finally:
            os.close(folder)

    def check_in_place(self) -> None:
        """SQLite would go on writing to a file that has lost its name, and to the old log."""
        if all(_identity(file) == identity for file, identity in self._opened.items()):
            return
        # The newest writes are in the log, which did not move with the file. Nor may another
        # file that takes the name find it.
        with suppress(LedgerError, OSError):
            self._empty_log()
            for file in (self._log, self._log_index):
                if _identity(file) == self._opened.get(file):
                    file.unlink(missing_ok=True)
        raise Unavailable(MOVED.format(path=self.path))

    def _connect_to_read(self) -> sqlite3.Connection:
        self._held.enter_context(self._only_writer())
        how = "vfs=unix-none" if self._log.exists() else "immutable=1"
        return sqlite3.connect(f"{self.path.as_uri()}?mode=ro&{how}", uri=True)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _creating:
            if not self.path.exists():
                self._start_file()
        return sqlite3.connect(
            self.path,
            timeout=0,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )

    def _start_file(self) -> None:
        """SQLite would delete the log of a file that was moved, and the writes that it holds."""
        with self._only_writer():
            if not self.path.exists():
                with suppress(FileNotFoundError):
                    self._log.rename(f"{self._log}.orphaned-{int(time.time())}")
                self._log_index.unlink(missing_ok=True)
                self.path.touch(mode=0o600)

    def _check_format(self) -> int:
        found: int = self.db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise NewerFormat(found)
        return found

    def _has_schema(self) -> bool:
        application, has_tables = self.db.execute(
            "SELECT application_id, EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_application_id"
        ).fetchone()
        if has_tables and application != APPLICATION_ID:
            raise self._fault(sqlite3.SQLITE_NOTADB)
        self._check_format()
        return bool(has_tables)

    def _create(self, schema: Sequence[str]) -> None:
        if not self._has_schema():
            self.db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            for statement in schema:
                self.db.execute(statement)

    def _retrying(self, action: Callable[[], T], *, waits: bool = True) -> T:
        """Run `action`, again while the file is locked.

        SQLite's own handler sleeps up to 100 ms at a time, for locks that last a fraction of one.
        """
        started = time.monotonic()
        cause: Exception
        while True:
            try:
                return action()
            except BlockingIOError as error:
                code, cause = sqlite3.SQLITE_BUSY, error
            except OSError as error:
                raise self._fault(sqlite3.SQLITE_IOERR, error.strerror) from error
            except sqlite3.DatabaseError as error:
                code, cause = getattr(error, "sqlite_errorcode", 0) & 0xFF, error
                if not code and str(error).startswith("Could not decode"):
                    code = sqlite3.SQLITE_CORRUPT
                if code not in FAULTS:
                    raise
            waited = time.monotonic() - started
            if code != sqlite3.SQLITE_BUSY or not waits or waited > LOCK_SECONDS:
                raise self._fault(code, cause) from cause
            time.sleep(min(0.0001 + waited / 20, 0.002))

    def _fault(self, code: int, cause: object = None) -> LedgerError:
        kind, message = FAULTS[code]
        return kind(message.format(path=self.path, cause=cause))


def _identity(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino

"""Where shards are kept, and how they are checked before use.

tantivy reads only from a folder. Beside a local store, that folder is the shard's one copy. With
a remote store the shard is a blob, and the folder is a cache of bounded size.
"""

import fcntl
import os
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

import msgspec

from turnledger.core.errors import Unavailable
from turnledger.core.ids import new_id
from turnledger.core.jsontext import encode
from turnledger.core.settings import Settings
from turnledger.search.manifest import Damaged, Member, Shard
from turnledger.storage.interface import MissingBlob, Store

if TYPE_CHECKING:
    from turnledger.search.engine import Reader

BLOB_PREFIX = "search/"

_SHARD = "shard"
_LOCK_POLL_SECONDS = 0.005
_MAPPED = (".term", ".idx", ".pos", ".fast", ".fieldnorm")


@dataclass(slots=True)
class _Open:
    reader: "Reader"
    sizes_and_times: dict[str, tuple[int, int]]

    def is_untouched(self) -> bool:
        """Reading a mapped file that was cut short would kill the process."""
        try:
            return all(_stamp(path) == stamp for path, stamp in self.sizes_and_times.items())
        except OSError:
            return False


# A shard never changes and its name is unique, so these stay right from one request to the next.
_open: dict[str, _Open] = {}
_members: dict[str, list[Member]] = {}


class Shelf:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.is_cache = store.folder is None
        self._folder = store.folder / "search" if store.folder else settings.index_cache
        self._cache_bytes = settings.index_cache_bytes

    @contextmanager
    def lock(self, deadline: float) -> Iterator[bool]:
        """Be this machine's only writer. Yields False if another still is at the deadline."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / "lock").open("a") as file:
            while not (held := _try_lock(file.fileno())) and time.monotonic() < deadline:
                time.sleep(_LOCK_POLL_SECONDS)
            yield held

    def blank(self) -> Path:
        """An empty folder to write a shard in, for the holder of the lock."""
        folder = self._folder / "draft"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder

    def add(self, draft: Path, members: Sequence[Member], weight: int) -> Shard:
        name, files = new_id(_SHARD), _read_files(draft)
        self.store.put_blob(f"{BLOB_PREFIX}{name}/members", encode(members))
        if self.is_cache:
            self.store.put_blob(f"{BLOB_PREFIX}{name}/files", msgspec.msgpack.encode(files))
            shutil.rmtree(draft)
        else:
            draft.rename(self._folder / name)
        return Shard(name, members[0].position, members[-1].position, weight, _checksum(files))

    def members(self, shard: Shard) -> list[Member]:
        """A shard's turns, newest first. A turn's place here is its number in the index."""
        if (members := _members.get(shard.name)) is None:
            with _damage_to(shard):
                data = self.store.get_blob(f"{BLOB_PREFIX}{shard.name}/members")
                members = _members[shard.name] = msgspec.json.decode(data, type=list[Member])
        return members

    def reader(self, shard: Shard) -> "Reader":
        opened = _open.get(shard.name)
        if opened is None or not opened.is_untouched():
            opened = _open[shard.name] = self._open(shard)
        return opened.reader

    def is_sound(self, shard: Shard) -> bool:
        """As far as can be told without fetching it."""
        return self.is_cache or _is_intact(self._folder / shard.name, shard)

    def stored(self) -> list[str]:
        """The blobs of all shards, whether or not the manifest names them."""
        return [blob.key for blob in self.store.list_blobs(BLOB_PREFIX)]

    def sweep(self, blobs: Iterable[str], live: Sequence[Shard]) -> None:
        """Remove what is not `live`, from these blobs and this disk. For the lock's holder."""
        names = {shard.name for shard in live}
        for key in blobs:
            if key.split("/")[1] not in names:
                self.store.delete_blob(key)
        shutil.rmtree(self._folder / "draft", ignore_errors=True)
        self._clear_disk(names)
        self.forget_all_but(live)

    def forget_all_but(self, live: Sequence[Shard]) -> None:
        """Let go of replaced shards, which may hold the words of deleted turns."""
        names = {shard.name for shard in live}
        for name in {*_open, *_members} - names:
            _open.pop(name, None)
            _members.pop(name, None)
        if self.is_cache:
            self._clear_disk(names)

    def _open(self, shard: Shard) -> _Open:
        from turnledger.search.engine import Reader

        folder = self._folder / shard.name
        if not _is_intact(folder, shard):
            if not self.is_cache:
                raise Damaged(shard)
            self._fetch(shard)
        with _damage_to(shard, FileNotFoundError):
            mapped = [str(path) for path in folder.iterdir() if path.suffix in _MAPPED]
            return _Open(Reader(folder), {path: _stamp(path) for path in mapped})

    def _fetch(self, shard: Shard) -> None:
        with _damage_to(shard):
            data = self.store.get_blob(f"{BLOB_PREFIX}{shard.name}/files")
            files = msgspec.msgpack.decode(data, type=dict[str, bytes])
        if _checksum(files) != shard.checksum:
            raise Damaged(shard)
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._discard(self._folder / shard.name)
        self._make_room(len(data))
        arriving = Path(mkdtemp(prefix=f"{shard.name}.", dir=self._folder))
        for name, content in files.items():
            (arriving / Path(name).name).write_bytes(content)
        arriving.rename(self._folder / shard.name)

    def _make_room(self, wanted: int) -> None:
        """Evict the last fetched. Searches run from new to old, so the first are wanted most."""
        room = self._cache_bytes - wanted
        for folder in sorted(self._on_disk(), key=os.path.getmtime):
            room -= sum(path.stat().st_size for path in folder.iterdir())
            if room < 0:
                self._discard(folder)

    def _clear_disk(self, keep: set[str]) -> None:
        for folder in self._on_disk():
            if folder.stem not in keep:
                self._discard(folder)

    def _on_disk(self) -> list[Path]:
        return list(self._folder.glob(f"{_SHARD}_*"))

    def _discard(self, folder: Path) -> None:
        _open.pop(folder.name, None)
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)


@contextmanager
def disk_faults() -> Iterator[None]:
    """Explain a fault of the disk that holds the index."""
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"Cannot use the search index's folder ({error}). Check its permissions and free space."
        ) from error


@contextmanager
def _damage_to(shard: Shard, *also: type[Exception]) -> Iterator[None]:
    try:
        yield
    except (MissingBlob, ValueError, msgspec.DecodeError, *also) as error:
        raise Damaged(shard) from error


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def _read_files(folder: Path) -> dict[str, bytes]:
    """All but tantivy's locks and its list of files to collect, whose names start with a dot."""
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def _checksum(files: Mapping[str, bytes]) -> int:
    checksum = 0
    for name in sorted(files):
        checksum = zlib.crc32(files[name], checksum)
    return checksum


def _is_intact(folder: Path, shard: Shard) -> bool:
    try:
        return _checksum(_read_files(folder)) == shard.checksum
    except FileNotFoundError:
        return False

"""Find transcripts and read them as turns: whole, or only the part that is new."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zlib import crc32

import msgspec

from turnledger.core.errors import Invalid
from turnledger.core.jsontext import Json
from turnledger.transcripts.formats import FORMATS, recognise
from turnledger.transcripts.lines import HEAD_LINES, as_object, split_lines
from turnledger.transcripts.reader import Checkpoint, Located, Reader, Rewind, Skipped, Source

__all__ = [
    "Located",
    "NewTurns",
    "Skipped",
    "default_folders",
    "find_transcripts",
    "locate_in_file",
    "locate_in_stream",
    "read_file",
    "read_stream",
    "subagent_files",
    "transcript_cwd",
    "transcript_lineage",
]

_SUFFIXES = (".jsonl", ".ndjson", ".json")
# What Claude Code keeps beside its transcripts.
_COMPANION_FILES = (".meta.json", "sessions-index.json")
_COMPANION_FOLDERS = ("tool-results", ".git", "node_modules")
_BUFFER_BYTES = 2**18
_FINGERPRINT_BYTES = 4096


def read_file(path: Path, *, prompt: str | None = None) -> Iterator[Json | Skipped]:
    """A file's turns, and what was skipped. `prompt` is for a format that records none."""
    return _without_lines(locate_in_file(path, prompt=prompt))


def read_stream(
    stream: IO[bytes], *, name: str = "<stdin>", prompt: str | None = None
) -> Iterator[Json | Skipped]:
    return _without_lines(locate_in_stream(stream, name=name, prompt=prompt))


def locate_in_file(
    path: Path, *, prompt: str | None = None, reached: Callable[[int], None] | None = None
) -> Iterator[Located | Skipped]:
    """As `read_file`, with the line at which each turn starts. `reached` is told of bytes read."""
    try:
        with path.open("rb", _BUFFER_BYTES) as stream:
            for item in _locate(stream, Source(str(path), path, prompt)):
                yield item
                if reached and stream.seekable():
                    reached(stream.tell())
    except OSError as error:
        yield _unreadable(path, error)


def locate_in_stream(
    stream: IO[bytes], *, name: str = "<stdin>", prompt: str | None = None
) -> Iterator[Located | Skipped]:
    return _locate(stream, Source(name, None, prompt))


def default_folders() -> list[Path]:
    """The agents' own transcript folders that exist."""
    folders = (folder for reader in FORMATS.values() for folder in reader.default_folders())
    return [folder for folder in folders if folder.is_dir()]


def find_transcripts(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the JSON files under the folders named; each once, parents first."""
    found: dict[str, Path] = {}
    for path in paths:
        for file in _walk(path) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def transcript_cwd(path: Path) -> str | None:
    """The folder in which a session began, from the file's first lines."""
    found = (reader.cwd_of(record) for reader, record in _head(path))
    return next((cwd for cwd in found if cwd and isinstance(cwd, str)), None)


def transcript_lineage(path: Path) -> list[str]:
    """Names that a file shares with the others of its session and its forks; none if unknown."""
    for reader, record in _head(path):
        if names := [each for each in reader.lineage_of(record) if each and isinstance(each, str)]:
            return names
    return []


def subagent_files(session: Path) -> list[Path]:
    """The files that a session's subagents have written so far."""
    with suppress(OSError, Invalid), session.open("rb") as stream:
        return FORMATS[recognise(split_lines(stream)).format].subagent_files(session)
    return []


class _Bookmark(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    size: int
    fingerprint: int
    checkpoint: Checkpoint | None
    awaits_parent: bool


class NewTurns:
    """The turns of a growing file that may have changed since `bookmark` was made.

    Iterate to the end, then keep the new `bookmark`, which is plain JSON. With no bookmark, or
    one that the file no longer fits because it was cut or replaced, the whole file is read.
    """

    def __init__(self, path: Path, bookmark: Json | None = None) -> None:
        self.bookmark = bookmark
        self._path = path
        self._source = Source(str(path), path)

    def __iter__(self) -> Iterator[Json | Skipped]:
        try:
            with self._path.open("rb", _BUFFER_BYTES) as stream:
                yield from _without_lines(self._read(stream))
        except OSError as error:
            yield _unreadable(self._path, error)
        except Invalid as error:
            yield Skipped(self._source.name, 1, str(error))

    def _read(self, stream: IO[bytes]) -> Iterator[Located | Skipped]:
        mark = self._fitting_bookmark(stream)
        if mark and mark.size == stream.seek(0, os.SEEK_END) and not mark.awaits_parent:
            return
        done = 0
        if mark and mark.checkpoint:
            number, offset, state = mark.checkpoint
            reader = FORMATS[mark.format](self._source, state)
            stream.seek(offset)
            try:
                yield from reader.read(split_lines(stream, number, offset))
            except Rewind:
                done = number
            else:
                self._mark(stream, mark.format, reader, reader.checkpoint() or mark.checkpoint)
                return
        stream.seek(0)
        name, lines, is_document = recognise(split_lines(stream))
        reader = FORMATS[name](self._source)
        for item in reader.read(lines):
            # Of what starts before the checkpoint, only a child can have gone on after it.
            is_child = isinstance(item, Located) and "parentTurnId" in item.turn
            if item.line >= done or (is_child and reader.line.number >= done):
                yield item
        self._mark(stream, name, reader, None if is_document else reader.checkpoint())

    def _fitting_bookmark(self, stream: IO[bytes]) -> _Bookmark | None:
        try:
            mark = msgspec.convert(self.bookmark, _Bookmark)
        except msgspec.ValidationError:
            return None
        fits = mark.format in FORMATS and mark.fingerprint == _fingerprint(stream, mark.size)
        return mark if fits else None

    def _mark(
        self, stream: IO[bytes], name: str, reader: Reader[Any], checkpoint: Checkpoint | None
    ) -> None:
        size = stream.tell()
        mark = _Bookmark(name, size, _fingerprint(stream, size), checkpoint, reader.awaits_parent)
        self.bookmark = msgspec.json.decode(msgspec.json.encode(mark))


def _fingerprint(stream: IO[bytes], size: int) -> int:
    """A checksum of both ends of the file's first `size` bytes."""
    length = min(size, _FINGERPRINT_BYTES)
    stream.seek(0)
    head = stream.read(length)
    stream.seek(size - length)
    return crc32(head + stream.read(length))


def _head(path: Path) -> Iterator[tuple[type[Reader[Any]], Json]]:
    """A file's first records, each with the reader of its format; none if it has no format."""
    with suppress(OSError, Invalid), path.open("rb") as stream:
        name, lines, _ = recognise(split_lines(stream))
        yield from ((FORMATS[name], as_object(line)) for line in islice(lines, HEAD_LINES))


def _locate(stream: IO[bytes], source: Source) -> Iterator[Located | Skipped]:
    try:
        name, lines, _ = recognise(split_lines(stream))
    except Invalid as error:
        yield Skipped(source.name, 1, str(error))
    else:
        yield from FORMATS[name](source).read(lines)


def _without_lines(items: Iterable[Located | Skipped]) -> Iterator[Json | Skipped]:
    return (item.turn if isinstance(item, Located) else item for item in items)


def _unreadable(path: Path, error: OSError) -> Skipped:
    return Skipped(str(path), 1, f"The file cannot be read: {error.strerror}.")


def _walk(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(set(subfolders).difference(_COMPANION_FOLDERS))
        for name in sorted(names, key=lambda name: (name.startswith("agent-"), name)):
            file = Path(folder, name)
            wanted = name.lower().endswith(_SUFFIXES) and not name.endswith(_COMPANION_FILES)
            if wanted and file.is_file():
                yield file

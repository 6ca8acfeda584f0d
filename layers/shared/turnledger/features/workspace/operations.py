"""The two requests of a push: what the volume has, and a batch of changes to it."""

import errno
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Annotated, TypedDict, cast

import msgspec
from msgspec import Meta

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.replies import CursorFrame, Cuttable, Page
from turnledger.base.contract.requests import Id, Read, Request
from turnledger.base.errors import Conflict, Invalid, NotFound, Unavailable
from turnledger.base.jsontext import Json
from turnledger.base.roles import OWNERS
from turnledger.base.settings import VOLUME
from turnledger.features.files import paths
from turnledger.features.files.guard import CHANGED, Guard
from turnledger.features.files.paths import Segments
from turnledger.features.files.text import MAX_FILE_BYTES
from turnledger.features.ingest.uploads import consume_upload
from turnledger.features.workspace.contents import text_files
from turnledger.features.workspace.writing import remove_file, write_file

MAX_CHANGES = 500
NO_PUSHES = (
    "This service takes no push: its file tools read a folder or a volume in place. "
    "Change the files there."
)

_PAGE_FILES, _PAGE_SECONDS = 5_000, 20
_WRITERS = 4  # Each may hold a descriptor for every folder of a path, and Lambda allows 1,024.

_Path = Annotated[str, Meta(max_length=paths.MAX_LENGTH)]
_Content = Annotated[bytes, Meta(max_length=2 * MAX_FILE_BYTES)]
_Changes = Annotated[dict[_Path, _Content | None], Meta(max_length=MAX_CHANGES)]


class VolumeQuery(Read):
    path: Annotated[str, Meta(max_length=paths.MAX_LENGTH, description="A folder")] = VOLUME
    cursor: Annotated[str, Meta(max_length=paths.MAX_LENGTH)] | None = None


class VolumeFile(Cuttable):
    path: str
    sha256: str


class VolumePage(CursorFrame):
    files: list[VolumeFile]
    deny: list[str]
    """The operator's patterns, so that a denied file need never be sent."""


class Push(Request):
    upload_id: Id


class Pushed(TypedDict):
    written: int
    removed: int


def list_volume(context: Context, query: VolumeQuery) -> Page[VolumeFile]:
    """The text files under a folder of the stack's volume, each with the hash of its text."""
    guard, start, after = _guard(context), paths.parse(query.path), paths.parse(query.cursor or "")
    found = text_files(
        guard, start, after=after, limit=_PAGE_FILES + 1, seconds=_PAGE_SECONDS, gitignore=False
    )
    if found.timed_out:
        raise Unavailable("The volume was not listed in time; push its folders one at a time.")
    files = [
        VolumeFile(path=paths.virtual(file.path), sha256=file.hash) for file in found.results()
    ]

    def frame(count: int) -> Json:
        onward = files[count - 1]["path"] if 0 < count < len(files) else None
        return {"deny": list(context.settings.deny), "nextCursor": onward}

    return Page("files", files[:_PAGE_FILES], frame)


def change_volume(context: Context, push: Push) -> Pushed:
    """Apply an upload to the stack's volume. Sending it again is safe.

    It is a JSON object of up to 500 paths, each with its file in base64, or null to remove it.
    """
    use = partial(_apply, _guard(context))
    return cast(Pushed, consume_upload(context, push.upload_id, use)[0])


def _guard(context: Context) -> Guard:
    settings = context.settings
    if settings.workspace is None or not settings.takes_pushes:
        raise NotFound(NO_PUSHES)
    return Guard(settings.workspace, settings.deny, [VOLUME])


def _apply(guard: Guard, data: bytes) -> Json:
    try:
        changes = msgspec.json.decode(data, type=_Changes)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Invalid(f"The upload is not an object of paths and files: {error}") from None
    files = {paths.parse(path): content for path, content in changes.items()}
    if not all(path and guard.allows(path) for path in files):
        raise paths.out_of_bounds()
    gone = [path for path, content in files.items() if content is None]
    # First, since a file may take the place of a folder.
    for path in gone:
        with _explained(path):
            remove_file(guard, path)

    def write(path: Segments) -> None:
        if (content := files[path]) is not None:
            with _explained(path):
                write_file(guard, path, content)

    with ThreadPoolExecutor(_WRITERS) as writers:
        list(writers.map(write, files))
    return {"written": len(files) - len(gone), "removed": len(gone)}


@contextmanager
def _explained(path: Segments) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fault = f"{paths.virtual(path)} cannot be changed ({error.strerror})"
        if error.errno in {*CHANGED, errno.ENAMETOOLONG}:
            raise Conflict(f"{fault}; push to another folder.") from None
        raise Unavailable(f"{fault}; try again.") from None


OPERATIONS = (
    Operation("GET", "/api/gv/workspace", list_volume, OWNERS, VolumePage),
    Operation("POST", "/api/gv/workspace", change_volume, OWNERS, Pushed),
)

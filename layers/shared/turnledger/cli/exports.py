"""Writing an export from the API's pages."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from turnledger.base import figures
from turnledger.base.budget import MAX_BYTES
from turnledger.base.disk import replacing
from turnledger.base.errors import Invalid
from turnledger.base.jsontext import Json, decode, encode
from turnledger.capture.importer.export_files import EXPORT_NAME as EXPORT_NAME
from turnledger.cli import output, progress
from turnledger.client import Client
from turnledger.client.base import route

EARLIER_NAME = "turnledger-export.before-damage.jsonl"

_DAMAGED = re.compile(rb'^\{"record":"damaged",.*', re.MULTILINE)


def write_export(client: Client, file: IO[bytes]) -> list[str]:
    """Returns the names of the records that are damaged, and so were left out."""
    damaged: list[str] = []
    for data in read_lines(client):
        file.write(data)
        damaged += damaged_in(data)
    return damaged


def damaged_in(data: bytes) -> list[str]:
    return [f"{line['kind']} {line['id']}" for line in map(decode, _DAMAGED.findall(data))]


def read_lines(client: Client, **query: object) -> Iterator[bytes]:
    """The export, some whole lines at a time."""
    unfinished: list[str] = []
    cursor = None
    while True:
        page = client.get("/api/gv/export", max_bytes=MAX_BYTES, cursor=cursor, **query)
        if page["restart"]:
            unfinished = []
        whole, newline, rest = page["text"].rpartition("\n")
        if newline:
            yield "".join((*unfinished, whole, newline)).encode()
            unfinished = []
        unfinished.append(rest)
        if (cursor := page["nextCursor"]) is None:
            return


def save(path: Path, write: Callable[[IO[bytes]], list[str] | None]) -> None:
    """Put a file in place once it is whole. `write` names the damaged records that it left out."""
    with writing(path) as file, progress.waiting("Exporting"):
        damaged = write(file) or []
        earlier = path.with_name(path.name.replace(EXPORT_NAME, EARLIER_NAME))
        if damaged and path.exists() and not earlier.exists():
            path.rename(earlier)  # It may hold the only sound copy of what is damaged.
            output.note(f"The earlier export is kept, as {earlier}.")
    output.line(f"Wrote {path} ({figures.amount(path.stat().st_size)} bytes).")
    for name in dict.fromkeys(damaged):
        output.note((f"Left out {name}, which is damaged.", "bad"))
    if damaged:
        raise Invalid("The export is incomplete. `turnledger doctor` says how to mend the ledger.")


def write_trajectory(client: Client, session_id: str, file: IO[bytes]) -> None:
    file.write(encode(whole_trajectory(client, session_id)))


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """A private file that has no name until it is whole, so that a kill leaves no draft.

    Where the system has no such files, the next export removes the draft.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for draft in path.parent.glob(f"{glob.escape(path.name)}.{'[0-9a-f]' * 8}"):
        draft.unlink(missing_ok=True)
    try:
        nameless = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except (AttributeError, OSError):
        with replacing(path, durable=True) as file:
            yield file
        return
    with open(nameless, "wb") as file:
        yield file
        file.flush()
        os.fsync(nameless)
        draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
        # A descriptor makes Python call linkat, which alone follows the link. It is ignored.
        os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)
        draft.replace(path)


def whole_trajectory(client: Client, session_id: str) -> Json:
    """A session's ATIF segments, joined as one trajectory."""
    path = route("/api/gv/sessions/{}/atif", session_id)
    whole: Json = client.whole(path)
    whole.pop("continued_trajectory_ref", None)
    cursor = whole["extra"].pop("nextCursor", None)
    while cursor:
        segment = client.whole(path, cursor=cursor)
        for step in segment["steps"]:
            whole["steps"].append(step | {"step_id": len(whole["steps"]) + 1})
        if subagents := segment.get("subagent_trajectories"):
            whole.setdefault("subagent_trajectories", []).extend(subagents)
        cursor = segment["extra"].get("nextCursor")
    return whole

"""Restoring an export file, in parts, once the user has agreed to what it deletes or allows."""

import gzip
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import click

from turnledger.base.bodies import MAX_BODY_BYTES, json_object
from turnledger.base.errors import Conflict, Invalid, NotFound
from turnledger.base.figures import counted
from turnledger.capture.importer.export_files import BROKEN_GZIP, is_last_line, unpacked
from turnledger.capture.importer.tally import Tally
from turnledger.cli import output, progress
from turnledger.client import Client
from turnledger.serve.local.connection import connect, finish_locally
from turnledger.transcripts.reading import Skipped

_PART_BYTES = 4_000_000
_LOCAL_LINES, _REMOTE_LINES = 2_000, 100  # A service has 30 s for a part.
_CUT_SHORT = "The export ends here without its last line, so it was cut short; export it again."
_DELETIONS = {"deleted-turn": "turn", "deleted-session": "session", "deleted-flow": "flow"}
_MOST_SHOWN = 20


def restore(export: Path, total: Tally, *, may_delete: bool) -> None:
    with connect() as client, export.open("rb") as file:
        with progress.watching("Checking", file.tell, export.stat().st_size):
            doomed = list(_live_deletions(client, _lines(export, file)))
            newcomers = [] if may_delete else _newcomers(client, _lines(export, file))
        if not may_delete:
            listed = f"lists as deleted {counted(len(doomed), 'record')} that this ledger has"
            _ask(f"{export} {listed}", doomed, "delete those for good")
            _ask(f"{export} has people whom this ledger lacks", newcomers, "let them sign on")
        with progress.watching("Restoring", file.tell, export.stat().st_size):
            _send(client, _lines(export, file), str(export), total)
            finish_locally(client)
        if doomed:
            names = ", ".join(doomed[:_MOST_SHOWN])
            output.note(f"Deleted {counted(len(doomed), 'record')}, as the export lists: {names}.")


def _lines(export: Path, file: IO[bytes]) -> Iterator[bytes]:
    with suppress(*BROKEN_GZIP):  # The last line is then missing, which is reported.
        yield from unpacked(export, file)


def _live_deletions(client: Client, lines: Iterable[bytes]) -> Iterator[str]:
    """What the export lists as deleted, and the ledger still has."""
    for text in lines:
        try:
            line = json_object(text) if b"deleted-" in text else {}
        except Invalid:
            continue
        if kind := _DELETIONS.get(str(line.get("record"))):
            names = {str(line[name]) for name in ("id", "requestId", "firstName") if name in line}
            if live := next((id for id in sorted(names) if _exists(client, kind, id)), None):
                yield f"{kind} {live}"


def _exists(client: Client, kind: str, id: str) -> bool:
    try:
        client.get("/api/gv/deletion-preview", kind=kind, id=id)
    except Invalid:
        return False
    except NotFound:  # A turn that never arrived still takes with it what names it.
        return kind == "turn" and bool(
            client.get("/api/gv/turns", parent_turn_id=id, limit=1)["turns"]
            or client.get("/api/kontasks", turn_id=id, limit=1)["kontasks"]
        )
    except Conflict:  # A flow that has sessions, which the export may delete first.
        pass
    return True


def _newcomers(client: Client, lines: Iterable[bytes]) -> list[str]:
    """Whom the export would let into a ledger that is in use."""
    if not client.get("/api/gv/turns", limit=1)["turns"]:
        return []
    roles = {}
    for text in lines:
        with suppress(Invalid):
            line = json_object(text) if b'"person"' in text else {}
            if line.get("record") == "person" and not line.get("removedAt"):
                roles[str(line.get("name"))] = line.get("role")
    for person in client.items("/api/gv/people", "people") if roles else ():
        if person["source"] != "token":
            roles.pop(person["name"], None)
    return [f"{name}, {role}" for name, role in roles.items()]


def _ask(what: str, names: list[str], consequence: str) -> None:
    if not names:
        return
    output.note(f"{what}:")
    for name in names[:_MOST_SHOWN]:
        output.note(f"  {name}")
    with suppress(click.Abort):
        if click.confirm(f"Restore it, and {consequence}?", err=True):
            return
    raise Invalid("Nothing was restored or deleted. Answer y, or add --yes, to go ahead.")


def _send(client: Client, lines: Iterable[bytes], name: str, total: Tally) -> None:
    is_remote, is_whole, last = client.transport.is_remote, False, 1
    for part in _parts(lines, _REMOTE_LINES if is_remote else _LOCAL_LINES):
        data = b"".join(part.lines)
        if is_remote or len(data) > MAX_BODY_BYTES:
            data = gzip.compress(data, compresslevel=3)
        staged = {"uploadId": client.upload(data), "firstLine": part.first_line}
        reply = client.request("POST", "/api/gv/restore", staged)
        skipped = [Skipped(name, it["line"], it["reason"], lost=True) for it in reply["skipped"]]
        count = reply["skippedCount"]
        total.add(Tally(Counter(reply["turns"]), [], skipped, count, count))
        is_whole |= any(map(is_last_line, part.lines))
        last = part.first_line + len(part.lines) - 1
    if not is_whole:
        total.skip(Skipped(name, last, _CUT_SHORT, lost=True))


class _Part(NamedTuple):
    first_line: int
    lines: list[bytes]


def _parts(lines: Iterable[bytes], most_lines: int) -> Iterator[_Part]:
    part, filled = _Part(1, []), 0
    for number, line in enumerate(lines, 1):
        if part.lines and (filled + len(line) > _PART_BYTES or len(part.lines) == most_lines):
            yield part
            part, filled = _Part(number, []), 0
        part.lines.append(line)
        filled += len(line)
    yield part

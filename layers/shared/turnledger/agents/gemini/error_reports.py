"""The report that Gemini CLI writes to the temporary folder when a request to the model fails.

With `-p`, nothing else records the error. A report names no session, so it is matched by its time
and by the request that it quotes.
"""

import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from heapq import nsmallest
from itertools import islice
from pathlib import Path
from tempfile import gettempdir

import msgspec

from turnledger.agents.gemini.records import Message, Part, Record, parts_of
from turnledger.agents.reading.decoding import RecordDecoder
from turnledger.agents.reading.lines import object_in
from turnledger.base import times
from turnledger.base.errors import Invalid
from turnledger.base.jsontext import text_at

_NAME = re.compile(
    r"gemini-client-error-Turn\.run-\w+-([\d-]{10}T\d\d)-(\d\d)-(\d\d)-(\d{3})Z\.json"
)
# The CLI retries a request before it gives up.
_WITHIN_MILLIS = 3_600_000
_MOST_REPORTS, _MOST_SESSIONS, _MOST_BYTES = 50, 20, 2**25
_RECORDS = RecordDecoder(Record)


class _Content(msgspec.Struct):
    parts: list[Part] = []


class _Error(msgspec.Struct):
    message: str = ""


class _Report(msgspec.Struct):
    error: _Error
    context: list[_Content]
    """The session's history, which starts by naming its folder and ends with the request."""


def reported_error(
    request: Message, cwd: str, since: str, until: str, session: Path | None
) -> tuple[str, str] | None:
    """The time and text of the error with which a message to the model failed, if one is kept.

    A report that also fits another session beside the file `session` is taken for neither.
    """
    asked, reports = parts_of(request.content), sorted(_reports())

    def first_after(start: int) -> tuple[str, str] | None:
        near = (each for each in reports if 0 <= times.to_millis(each[0]) - start <= _WITHIN_MILLIS)
        errors = ((at, _error_in(path, asked, cwd)) for at, path in islice(near, _MOST_REPORTS))
        return next(((at, error) for at, error in errors if error is not None), None)

    found = first_after(times.to_millis(since))
    if not found or (until and found[0] > until):
        return None
    others = _awaiting_reply(session, times.to_millis(found[0])) if session else ()
    rivals = (sent for sent, parts in others if _is_same(asked, parts))
    return None if any(first_after(sent) == found for sent in rivals) else found


def _error_in(path: Path, asked: list[Part], cwd: str) -> str | None:
    """A result's id is its own, but sessions in several folders may have one prompt."""
    with suppress(OSError, ValueError, msgspec.MsgspecError, RecursionError):
        report = msgspec.json.decode(path.read_bytes(), type=_Report)
        if not (report.context and _is_same(asked, report.context[-1].parts)):
            return None
        names_folder = cwd and any(f" {cwd}\n" in part.text for part in report.context[0].parts)
        if names_folder or _result_ids(asked):
            said = report.error.message
            return text_at(object_in(said.encode(errors="replace")).get("error"), "message") or said
    return None


def _awaiting_reply(session: Path, at: int) -> Iterator[tuple[int, list[Part]]]:
    """The time and parts of each message that a session beside this one was then waiting on."""
    written = {}
    for path in session.parent.glob("session-*"):
        with suppress(OSError):
            written[path] = path.stat().st_mtime * 1000 - at
    recent = (path for path in written if path != session and written[path] > -_WITHIN_MILLIS)
    for path in nsmallest(_MOST_SESSIONS, recent, key=lambda path: abs(written[path])):
        timed = ((times.millis_or_none(each.timestamp) or 0, each) for each in _messages(path))
        for sent, last in deque((each for each in timed if each[0] <= at), maxlen=1):
            if last.type == "user":
                yield sent, parts_of(last.content)


def _messages(path: Path) -> Iterator[Message]:
    with suppress(OSError), path.open("rb") as file:
        for data in [file.read()] if path.suffix == ".json" else file:
            with suppress(Invalid):
                record = _RECORDS.decode(data)
                yield from (m for m in (*record.messages, record) if m.type in ("user", "gemini"))


def _is_same(asked: list[Part], other: list[Part]) -> bool:
    if ids := _result_ids(asked):
        return not ids.isdisjoint(_result_ids(other))
    return [part.text for part in asked] == [part.text for part in other]


def _result_ids(parts: list[Part]) -> set[str]:
    return {part.function_response.id for part in parts if part.function_response} - {""}


def _reports() -> Iterator[tuple[str, Path]]:
    """Only this user's, since anyone may write to that folder."""
    with suppress(OSError):
        for match in filter(None, map(_NAME.fullmatch, os.listdir(folder := gettempdir()))):
            with suppress(OSError):
                status = (path := Path(folder, match[0])).lstat()
                is_ours = stat.S_ISREG(status.st_mode) and status.st_uid == os.getuid()
                at = "{}:{}:{}.{}Z".format(*match.groups())
                if is_ours and status.st_size <= _MOST_BYTES and times.millis_or_none(at):
                    yield at, path

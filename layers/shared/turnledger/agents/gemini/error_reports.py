"""The report that Gemini CLI writes to the temporary folder when a request to the model fails.

With `-p`, nothing else records the error. A report names no session, so it is matched by its time
and by the request that it quotes.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir

import msgspec

from turnledger.agents.gemini.records import Message, Part, parts_of
from turnledger.agents.reading.lines import object_in
from turnledger.base import times
from turnledger.base.jsontext import text_at

_NAME = re.compile(
    r"gemini-client-error-Turn\.run-\w+-([\d-]{10}T\d\d)-(\d\d)-(\d\d)-(\d{3})Z\.json"
)
# The CLI retries a request before it gives up.
_WITHIN_MILLIS = 3_600_000
_MOST_REPORTS, _MOST_BYTES = 50, 2**25


class _Content(msgspec.Struct):
    parts: list[Part] = []


class _Error(msgspec.Struct):
    message: str = ""


class _Report(msgspec.Struct):
    error: _Error
    context: list[_Content]
    """The session's history, which starts by naming its folder and ends with the request."""


def reported_error(request: Message, cwd: str, since: str, until: str) -> tuple[str, str] | None:
    """The time and text of the error with which a message to the model failed, if one is kept."""
    asked, start = parts_of(request.content), times.to_millis(since)
    end = min(start + _WITHIN_MILLIS, times.to_millis(until) if until else start + _WITHIN_MILLIS)
    near = sorted(
        each for each in _reports() if start <= (times.millis_or_none(each[0]) or 0) <= end
    )
    for at, path in near[:_MOST_REPORTS]:
        with suppress(OSError, msgspec.MsgspecError, RecursionError):
            report = msgspec.json.decode(path.read_bytes(), type=_Report)
            if report.context and _is_of(report, asked, cwd):
                said = report.error.message
                details = object_in(said.encode(errors="replace")).get("error")
                return at, text_at(details, "message") or said
    return None


def _is_of(report: _Report, asked: list[Part], cwd: str) -> bool:
    """A result's id is its own, but sessions in several folders may have one prompt."""
    quoted = report.context[-1].parts
    if ids := _result_ids(asked):
        return not ids.isdisjoint(_result_ids(quoted))
    names_folder = any(f"{cwd}\n" in part.text for part in report.context[0].parts)
    return names_folder and [part.text for part in asked] == [part.text for part in quoted]


def _result_ids(parts: list[Part]) -> set[str]:
    return {part.function_response.id for part in parts if part.function_response} - {""}


def _reports() -> Iterator[tuple[str, Path]]:
    """Only this user's, since anyone may write to that folder."""
    with suppress(OSError):
        for match in filter(None, map(_NAME.fullmatch, os.listdir(folder := gettempdir()))):
            with suppress(OSError):
                status = (path := Path(folder, match[0])).lstat()
                is_ours = stat.S_ISREG(status.st_mode) and status.st_uid == os.getuid()
                if is_ours and status.st_size <= _MOST_BYTES:
                    yield "{}:{}:{}.{}Z".format(*match.groups()), path

"""read: a range of one text file's lines."""

import io
from itertools import accumulate, takewhile
from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import Meta

from turnledger.base import budget
from turnledger.base.contract.requests import Index, Request
from turnledger.base.errors import Invalid, TooLarge
from turnledger.base.redaction import redact_utf8
from turnledger.features.files import paths, text
from turnledger.features.files.guard import Guard

MAX_LINES = 2_000
# JSON spends six bytes on a control character, so a 1 MB file can pass the reply's 2 MB.
_MAX_CONTENT_BYTES = 1_990_000


class ReadRequest(Request):
    path: Annotated[str, Meta(min_length=1, max_length=paths.MAX_LENGTH)]
    offset: Annotated[Index, Meta(description="The first line to return, from 0")] = 0
    limit: Annotated[
        int, Meta(ge=1, description=f"Lines; more than {MAX_LINES} are never sent")
    ] = MAX_LINES


class ReadReply(TypedDict):
    success: Literal[True]
    path: str
    content: str
    lines: int
    totalLines: int
    truncated: bool
    nextOffset: int | None
    reason: NotRequired[str]


def read(guard: Guard, request: ReadRequest) -> ReadReply:
    """Read lines of a text file, with its secrets removed."""
    path, data = _load(guard, request.path)
    # The whole file is redacted: a range may begin in the middle of a private key.
    lines = io.StringIO(redact_utf8(data).decode(errors="replace"), newline="\n").readlines()
    asked = lines[request.offset : request.offset + min(request.limit, MAX_LINES)]
    sizes = accumulate(map(budget.size, asked))
    count = sum(1 for _ in takewhile(lambda size: size <= _MAX_CONTENT_BYTES, sizes))
    is_cut = bool(asked) and count == 0
    sent = [budget.shorten(asked[0], _MAX_CONTENT_BYTES)] if is_cut else asked[:count]
    end = request.offset + len(sent)
    reply: ReadReply = {
        "success": True,
        "path": path,
        "content": "".join(sent),
        "lines": len(sent),
        "totalLines": len(lines),
        "truncated": is_cut or end < len(lines),
        "nextOffset": end if end < len(lines) else None,
    }
    if is_cut:
        reply["reason"] = "This line alone is over the 2 MB that a reply may hold, and was cut."
    elif end < len(lines):
        reply["reason"] = f"The file has {len(lines):,} lines; read on from offset {end}."
    return reply


def _load(guard: Guard, path: str) -> tuple[str, bytes]:
    with guard.open(paths.parse(path)) as file:
        name = paths.virtual(file.path)
        if file.is_folder:
            raise Invalid(f"{name} is a folder; use glob to list its files.")
        try:
            return name, text.load(file.descriptor)
        except text.Binary:
            raise Invalid(f"{name} is binary; only UTF-8 and UTF-16 text can be read.") from None
        except text.Oversized:
            limit = f"{text.MAX_FILE_BYTES:,} bytes"
            raise TooLarge(f"{name} is over the limit of 1 MB ({limit}); split it.") from None

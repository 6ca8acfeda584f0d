"""grep: the lines of text files that match a regular expression.

Every file is redacted before the pattern meets it. Otherwise a caller could spell out a secret, one
guess at a time, from whether its line is reported or from how long the search takes.
"""

import threading
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal

from msgspec import Meta

from turnledger.base.contract.replies import Cuttable
from turnledger.base.contract.requests import Request
from turnledger.base.errors import Invalid
from turnledger.base.patterns import compile_by_line
from turnledger.base.redaction import redact_utf8
from turnledger.base.settings import VOLUME
from turnledger.features.files import globs, paths
from turnledger.features.files.findings import MAX_RESULTS, Coverage
from turnledger.features.files.guard import Guard
from turnledger.features.files.walk import Folder, Walk, starting_points

MAX_LINE_CHARACTERS = 500
_CHARACTERS_BEFORE_MATCH = 100
# re2's worst case is the size of the program times that of the file, and cannot be interrupted.
_MAX_PROGRAM_SIZE = 10_000


class GrepRequest(Request):
    pattern: Annotated[
        str, Meta(min_length=1, max_length=globs.MAX_LENGTH, description="In RE2 syntax")
    ]
    path: Annotated[str, Meta(max_length=paths.MAX_LENGTH)] | None = None
    glob: Annotated[
        Annotated[str, Meta(max_length=globs.MAX_LENGTH)] | None,
        Meta(description="As in `rg --glob`"),
    ] = None
    max_results: Annotated[int, Meta(ge=1)] = MAX_RESULTS
    ignore_case: bool = False
    gitignore: Annotated[bool, Meta(description="Skip what .gitignore files ignore")] = True


class LineMatch(Cuttable):
    file: str
    line: int
    """From 1."""
    content: str


class GrepReply(Coverage):
    success: Literal[True]
    matches: list[LineMatch]
    count: int


def grep(guard: Guard, request: GrepRequest) -> GrepReply:
    """Find the lines that match a regular expression, in path order."""
    limit = min(request.max_results, MAX_RESULTS)
    search = _Search(request.pattern, ignore_case=request.ignore_case, most=limit + 1)
    base, starts = starting_points(guard, request.path)
    walk = Walk(guard, starts, search.in_file, limit=limit, gitignore=request.gitignore)
    found = walk.run(_wanted(request.glob or "*", base))
    matches = found.results()
    return {"success": True, "matches": matches, "count": len(matches), **found.coverage()}


def _wanted(pattern: str, base: paths.Segments) -> globs.Rules:
    if pattern.startswith(VOLUME):
        return globs.Rules(globs.rules_for("/".join(paths.parse(pattern)), ()))
    rules = globs.rules_for(pattern.removeprefix("!"), base, bare_name_anywhere=True)
    if not pattern.startswith("!"):
        return globs.Rules(rules)
    everything = (globs.ANY_FOLDERS, "*")
    unwanted = (rule.segments + within for rule in rules for within in ((), everything))
    return globs.Rules([globs.Rule(everything), *(globs.Rule(path, False) for path in unwanted)])


class _Search:
    def __init__(self, pattern: str, *, ignore_case: bool, most: int) -> None:
        self._most = most
        # Threads are for waiting on storage. Those that compute together only slow each other.
        self._computing = threading.Lock()
        self._pattern = compile_by_line(pattern, ignore_case=ignore_case)
        if self._pattern.programsize > _MAX_PROGRAM_SIZE:
            raise Invalid("pattern is too complex; use smaller repeat counts.")

    def in_file(self, folder: Folder, name: str) -> list[LineMatch]:
        data, file = folder.load(name), paths.virtual((*folder.path, name))
        with self._computing:
            data = redact_utf8(data.replace(b"\r\n", b"\n")).decode(errors="replace").encode()
            return list(islice(self._matches(file, data), self._most))

    def _matches(self, file: str, data: bytes) -> Iterator[LineMatch]:
        number, end = 0, 0
        while end < len(data) and (found := self._pattern.search(data, end)):
            start = data.rfind(b"\n", 0, found.start()) + 1
            if start == len(data):
                return  # What follows the last newline is not a line.
            number += data.count(b"\n", end, start) + 1
            end = data.find(b"\n", start) + 1 or len(data)
            yield _match(file, number, data[start:end].removesuffix(b"\n"), found.start() - start)


def _match(file: str, number: int, line: bytes, position: int) -> LineMatch:
    content = line.decode()
    if len(content) <= MAX_LINE_CHARACTERS:
        return {"file": file, "line": number, "content": content}
    column = len(line[:position].decode(errors="replace"))
    start = max(0, min(column - _CHARACTERS_BEFORE_MATCH, len(content) - MAX_LINE_CHARACTERS))
    window = content[start : start + MAX_LINE_CHARACTERS]
    return {"file": file, "line": number, "content": window, "clipped": {"/content": len(content)}}

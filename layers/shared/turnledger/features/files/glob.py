"""glob: the files whose paths match a pattern."""

from itertools import takewhile
from typing import Annotated, Literal

from msgspec import Meta

from turnledger.base.contract.requests import Request
from turnledger.features.files import globs, paths
from turnledger.features.files.findings import MAX_RESULTS, Coverage
from turnledger.features.files.guard import Guard
from turnledger.features.files.walk import Folder, Walk, starting_points


class GlobRequest(Request):
    pattern: Annotated[str, Meta(min_length=1, max_length=globs.MAX_LENGTH)]
    path: Annotated[str, Meta(max_length=paths.MAX_LENGTH)] | None = None
    gitignore: Annotated[bool, Meta(description="Leave out what .gitignore files ignore")] = False


class GlobReply(Coverage):
    success: Literal[True]
    files: list[str]
    count: int


def glob(guard: Guard, request: GlobRequest) -> GlobReply:
    """List the files that match a pattern such as `**/*.ts`, in path order."""
    path, pattern = request.path, request.pattern
    if pattern.startswith("/"):
        path, pattern = _split_absolute(pattern)
    base, starts = starting_points(guard, path)
    wanted = globs.Rules(globs.rules_for(pattern, base))
    found = Walk(guard, starts, _name, limit=MAX_RESULTS, gitignore=request.gitignore).run(wanted)
    files = found.results()
    return {"success": True, "files": files, "count": len(files), **found.coverage()}


def _split_absolute(pattern: str) -> tuple[str, str]:
    """The folder that a pattern names outright, and the rest of the pattern."""
    segments = paths.parse(pattern)
    folder = tuple(takewhile(lambda name: set(name).isdisjoint("*?[{\\"), segments[:-1]))
    return paths.virtual(folder), "/".join(segments[len(folder) :])


def _name(folder: Folder, name: str) -> list[str]:
    return [paths.virtual((*folder.path, name))]

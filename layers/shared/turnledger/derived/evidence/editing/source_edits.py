"""The edits that can change what a program does."""

import re

from turnledger.derived.evidence.editing.edits import Patch
from turnledger.derived.evidence.paths import is_source
from turnledger.record.evidence import Edit

_MOST_LINES, _LONGEST_LINE = 40, 500
_HASH_COMMENTED, _NOT_SLASH_COMMENTED = (".py", ".rb", ".ex", ".exs"), (".hs", ".ml", ".lua")
# With no space after its mark, or with these words, a comment may instruct a compiler or a runner.
_PROSE = r"(?:$|nolint\b| (?!\+build|(?:Unordered o|O)utput:|frozen_string|-\*-|@jsx|@\w+-env))"
_CODE = r"""(?:[^"'`]|"[^"\\]*"|'[^'\\]*'|`[^`]*`)*?"""
_BEFORE_COMMENT = {mark: re.compile(rf"({_CODE})(?:^|\s){mark}{_PROSE}") for mark in ("#", "//")}


def source_edits(edits: list[Edit], patches: list[Patch], cwd: str | None) -> list[Edit]:
    """Not those that only change comments."""
    in_code = {
        (patch.event, file)
        for patch in patches
        for file in (patch.old, patch.new)
        if is_source(file, cwd) and not _only_comments(patch)
    }
    return [edit for edit in edits if (edit.event, edit.file) in in_code]


def _only_comments(patch: Patch) -> bool:
    is_in_place = patch.action == "update" and patch.old == patch.new and bool(patch.hunks)
    if not is_in_place or patch.new.endswith(_NOT_SLASH_COMMENTED):
        return False
    mark = "#" if patch.new.endswith(_HASH_COMMENTED) else "//"
    return all(
        len(hunk.lines) <= _MOST_LINES
        and hunk.before != hunk.after
        and _code(hunk.before, mark) == _code(hunk.after, mark)
        for hunk in patch.hunks
    )


def _code(lines: list[str], mark: str) -> list[str]:
    def code_in(line: str) -> str:
        match = mark in line and len(line) <= _LONGEST_LINE and _BEFORE_COMMENT[mark].match(line)
        return match[1].rstrip() if match else line

    return list(filter(None, map(code_in, lines)))

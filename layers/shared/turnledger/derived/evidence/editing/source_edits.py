"""The edits that can change what a program does."""

import re

from turnledger.derived.evidence.editing.edits import Patch
from turnledger.derived.evidence.paths import is_source
from turnledger.record.evidence import Edit

_MOST_LINES, _LONGEST_LINE = 40, 500
_HASH_COMMENTED, _NOT_SLASH_COMMENTED = (".py", ".rb", ".ex", ".exs"), (".hs", ".ml", ".lua")
# With no space after its mark, or with these words, a comment may instruct a compiler or a runner.
_PROSE = r"(?:$|nolint\b| (?!\+build|(?:Unordered o|O)utput:|@))"
_CODE = r"""(?:[^"'`]|"[^"\\]*"|'[^'\\]*'|`[^`]*`)*?"""
_BEFORE_COMMENT = {
    "//": re.compile(rf"({_CODE})(?:^|\s)//{_PROSE}"),
    # A line that starts with `#` may be a heading, in a string whose quotes the edit does not show.
    "#": re.compile(rf"(?!\s*#)({_CODE})\s#{_PROSE}"),
}


def source_edits(edits: list[Edit], patches: list[Patch], cwd: str | None) -> list[Edit]:
    """Not those that only change comments."""
    in_code = {
        (patch.event, file)
        for patch in patches
        for file in (patch.old, patch.new)
        if is_source(file, cwd) and not _only_comments(patch)
    }
    return [edit for edit in edits if (edit.event, edit.file) in in_code]


def without_comment(line: str, path: str) -> str:
    """A line of source. What may be anything but a remark to its reader stays."""
    mark = "#" if path.endswith(_HASH_COMMENTED) else "//"
    if mark not in line or len(line) > _LONGEST_LINE or path.endswith(_NOT_SLASH_COMMENTED):
        return line
    match = _BEFORE_COMMENT[mark].match(line)
    return match[1].rstrip() if match else line


def _only_comments(patch: Patch) -> bool:
    def code(lines: list[str]) -> list[str]:
        return [kept for line in lines if (kept := without_comment(line, patch.new))]

    is_in_place = patch.action == "update" and patch.old == patch.new and bool(patch.hunks)
    return is_in_place and all(
        len(hunk.lines) <= _MOST_LINES
        and hunk.before != hunk.after
        and code(hunk.before) == code(hunk.after)
        for hunk in patch.hunks
    )

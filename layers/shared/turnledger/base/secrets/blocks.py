"""YAML's block scalars: a value on the more deeply indented lines under `name: |` or `name: >`.

The lines may be numbered, in a diff, or within a JSON string, where their breaks are escaped.
"""

import re
from collections.abc import Iterator
from functools import cache

# Nothing here can backtrack, and a call to `re` costs less than one to re2.
BREAK = rb"\r\n?|\n|(?:\\r)?\\n"
_HEADER = re.compile(rb"[|>][-+1-9]{0,2} *+(?:#[\w .,-]*+)?(?=(%s))" % BREAK)
LINE_NUMBER = rb" *+\d++(?:\t|\\t|\xe2\x86\x92|[:-])"
_BEFORE_NAME = re.compile(rb"(%s)?(\+?[ -]*+)" % LINE_NUMBER)
REST_OF_LINE, REST_OF_ESCAPED_LINE = rb"[^\r\n]*+", rb'(?:[^\\"\r\n]|\\[^nr\r\n])*+'
_LONGEST_NAME_LINE = 512


def ends_in_header(line: str) -> bool:
    if "|" not in line and ">" not in line:  # This is asked of every string in every list.
        return False
    value = line[-_LONGEST_NAME_LINE:].partition(": ")[2].strip()
    return _HEADER.match(f"{value}\n".encode()) is not None


def lines_of_block(text: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Where the text of each line is, if a block's header is at `start`."""
    header = _HEADER.match(text, start)
    if not header:
        return
    before = text[max(0, start - _LONGEST_NAME_LINE) : start]
    is_escaped = header[1].startswith(b"\\")
    name_line = _BEFORE_NAME.match(before.rpartition(b"\\n" if is_escaped else header[1][-1:])[2])
    number, depth = name_line.groups() if name_line else (None, b"")
    next_line, end = _line(is_numbered=bool(number), is_escaped=is_escaped), header.end()
    while line := next_line.match(text, end):
        end = line.end()
        if line["text"]:
            if len(line["depth"]) <= len(depth) or not line["depth"].endswith(b" "):
                return
            yield line.span("text")


@cache
def _line(*, is_numbered: bool, is_escaped: bool) -> re.Pattern[bytes]:
    number = LINE_NUMBER if is_numbered else b""
    rest = REST_OF_ESCAPED_LINE if is_escaped else REST_OF_LINE
    return re.compile(rb"(?:%s)%s(?P<depth>[+-]? *+)(?P<text>%s)" % (BREAK, number, rest))

"""The entries of a Kubernetes Secret, whatever their names, in YAML or JSON.

No pattern here can backtrack, and each reads only the text between two Secrets' `kind` lines.
"""

import re
from functools import cache
from itertools import pairwise
from typing import Any

from turnledger.base.secrets.blocks import BREAK, LINE_NUMBER, REST_OF_ESCAPED_LINE, REST_OF_LINE
from turnledger.base.secrets.patterns import MARKER, Rule, compiled

# Only a Secret has this `type`, and a hunk's few lines may show nothing else of it.
_KIND = r"""(?:kind[\\"]*: *[\\"']*Secret|type: Opaque)\b"""
_DEEPEST = 64
_QUOTES = rb"""[\\"']*+"""
# What `grep` and a reading tool put before a line.
_MARGIN = rb"(?:[\w./-]{1,200}\.(?:ya?ml|json)[:-])?+(?:%s)?+" % LINE_NUMBER
_INDENT = re.compile(rb"%s([ +-]*+)" % _MARGIN)
_DATA = rb"%s(?:data|stringData)%s:" % (_QUOTES, _QUOTES)
# kubectl's annotation repeats the whole Secret on one line.
_MEMBERS = re.compile(rb'"(?:data|stringData)\\*+": ?\{[^{}\r\n]*+')
_MEMBER = re.compile(rb'(": ?\\*+")(?:[^"\\]|\\[^"\\])++')


class _Object:
    """The patterns for an object whose members are indented by `depth`."""

    def __init__(self, depth: int, is_escaped: bool) -> None:
        rest = REST_OF_ESCAPED_LINE if is_escaped else REST_OF_LINE
        newline = rb"(?:\\r)?\\n" if is_escaped else rb"(?:\r\n?|\n)"
        start = newline + _MARGIN
        # An odd depth begins with the mark of a diff's line.
        indent = rb"[ +-] {%d}" % (depth - 1) if depth % 2 else rb" {%d}" % depth
        member = rb"%s[ +-]{%d}" % (start, depth)
        aside = rb"[+-]? *+(?:(?:#|@@)%s|(?=%s))" % (rest, newline)
        deeper = rb"%s(?:%s %s|%s)" % (start, indent, rest, aside)
        data = rb"%s%s%s(?:%s)*+" % (member, _DATA, rest, deeper)
        own = rb"%s%s(?!%skind\b|-)%s" % (start, indent, _QUOTES, rest)
        between = rb"%s(?:\}|%simmutable)%s" % (member, _QUOTES, rest)
        self.data = re.compile(data)
        self.data_before_kind = re.compile(rb"%s(?:%s)*+%s%s\Z" % (data, between, member, _QUOTES))
        self.after_kind = re.compile(rb"%s(?:%s|%s)*+" % (rest, deeper, own))
        name = rb"%s[\w.-]++%s:(?: ++|(?=%s))" % (_QUOTES, _QUOTES, newline)
        stand_in = rb"%s|%s(?:[|>#$]|\{\{|%s|\Z)" % (newline, _QUOTES, re.escape(MARKER))
        entry = rb"%s%s ++(?:%s)?+" % (start, indent, name)
        in_braces = rb"\A%s%s *+\{(?![{}]) *+" % (member, _DATA)
        self._entry = re.compile(rb"((?>%s|%s))(?!%s)%s" % (entry, in_braces, stand_in, rest))

    def emptied(self, data: re.Match[bytes]) -> bytes:
        return self._entry.sub(_without_value, data[0])


_object = cache(_Object)


def is_kind_line(text: str) -> bool:
    may_be = "Secret" in text or "Opaque" in text  # This is asked of every string in every list.
    return may_be and bool(compiled(_KIND).search(text.encode(errors="replace")))


def without_entries(fields: dict[str, Any]) -> dict[str, Any]:
    """For an object that is decoded already, and may be a Secret."""
    if fields.get("kind") != "Secret":
        return fields
    holders = (name for name in ("data", "stringData") if isinstance(fields.get(name), dict))
    return fields | {name: dict.fromkeys(fields[name], MARKER.decode()) for name in holders}


def _remove(text: bytes) -> bytes:
    """kubectl prints an object's `kind` just after its `data`, and people write it before."""
    starts = [kind.start() for kind in compiled(_KIND).finditer(text)]
    parts = [text[start:end] for start, end in pairwise([0, *starts, len(text)])]
    for at in range(1, len(parts)):
        before, after = parts[at - 1], parts[at]
        newline = compiled(BREAK.decode()).search(after) or compiled(BREAK.decode()).search(before)
        separator = newline[0] if newline else b"\n"
        head, tail = before.rpartition(separator)[2], after.partition(separator)[0]
        # A text's first line may follow the quote that opens a JSON string.
        indent = _INDENT.match(head if separator in before else head.removeprefix(b'"'))
        depth = len(indent[1]) if indent else 0
        shape = _object(min(depth, _DEEPEST), separator.startswith(b"\\"))
        before = before.removesuffix(head) + _without_members(head)
        after = _without_members(tail) + after.removeprefix(tail)
        end = own.end() if (own := shape.after_kind.match(after)) else 0
        parts[at - 1] = shape.data_before_kind.sub(shape.emptied, before)
        parts[at] = shape.data.sub(shape.emptied, after[:end]) + after[end:]
    return b"".join(parts)


def _without_members(line: bytes) -> bytes:
    return _MEMBERS.sub(lambda data: _MEMBER.sub(_without_value, data[0]), line)


def _without_value(entry: re.Match[bytes]) -> bytes:
    return entry[1] + MARKER


RULE = Rule(_KIND, _remove)

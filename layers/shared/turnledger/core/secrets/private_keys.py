"""Private keys in PEM or PGP armour: whole, or cut off at either end.

A key's lines are redacted one by one, so that line numbers, diff markers and quotes around them
stay. Code that merely mentions a BEGIN or END line has no such lines beside it, and is untouched.
"""

from collections.abc import Iterable

from turnledger.core.secrets.patterns import MARKER, Rule, compiled

_LABEL = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{3,5}"
_BEGIN, _END = f"BEGIN{_LABEL}", f"-{{3,5}} ?END{_LABEL}"
# The markers are pieces of their own, because a key may be flattened onto one line.
_BREAK = rf"(\r?\n|(?:\\+r)?\\+n|{_BEGIN}|{_END})"
_BASE64 = "[A-Za-z0-9+/=]"
# What may precede a key's line: grep's file name, a line number, a quote, a diff marker.
_MARGIN = r"(?:\S+[:-]\d+[:-]|\S+:)?(?:\s*\d+(?:\t|\\t|\xe2\x86\x92|[:|] ?| +))?[^[:alnum:]/=]*"
_LINE = rf"({_MARGIN})({_BASE64}+(?: {_BASE64}{{16,}})*(?: {_BASE64}+)?)([^[:alnum:]]*|[.\[\xe2].*)"
_FILLER = rf"{_MARGIN}(?:(?:Proc-Type|DEK-Info|Version|Comment): .*)?"
_FULL_LINE = 16


def _remove(text: bytes) -> bytes:
    # Even pieces are lines, and odd ones are what separates them.
    pieces: list[bytes] = compiled(_BREAK).split(text)
    for index in range(1, len(pieces), 2):
        if pieces[index].startswith(b"BEGIN"):
            _remove_lines(pieces, range(index + 1, len(pieces), 2))
        elif pieces[index].startswith(b"-"):
            _remove_lines(pieces, range(index - 1, -1, -2))
    return b"".join(pieces)


def _remove_lines(pieces: list[bytes], indexes: range) -> None:
    """Redact the run of base64 lines that leads away from a marker."""
    run = dict(_key_lines(pieces, indexes))
    if any(len(body) >= _FULL_LINE or body.startswith(b"MI") for _, body, _ in run.values()):
        for index, (margin, _, tail) in run.items():
            pieces[index] = margin + MARKER + tail


def _key_lines(pieces: list[bytes], indexes: range) -> Iterable[tuple[int, tuple[bytes, ...]]]:
    short_lines = 0
    for index in indexes:
        if not compiled(_FILLER).fullmatch(pieces[index]):
            line = compiled(_LINE).fullmatch(pieces[index])
            # A key has one short line at its end, and PGP adds a checksum.
            short_lines += bool(line) and len(line[2]) < _FULL_LINE
            if not line or short_lines > 2 or MARKER in pieces[index]:
                return
            yield index, line.groups()
        beyond = index + indexes.step // 2
        if 0 <= beyond < len(pieces) and b"PRIVATE" in pieces[beyond]:
            return


RULE = Rule(r"PRIVATE KEY(?: BLOCK)? ?---", _remove)

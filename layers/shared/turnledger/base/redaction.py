"""Removes secrets from text and from JSON, in linear time and without changing line counts.

Nearly all input holds none, so one scan for the hints of every rule comes first, and a rule runs
only on the strings that its hint matched.
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

import msgspec
import re2

from turnledger.base.errors import TooLarge
from turnledger.base.jsontext import encode
from turnledger.base.secrets import (
    assignments,
    blocks,
    colours,
    kubernetes,
    names,
    piped,
    private_keys,
    shapes,
)
from turnledger.base.secrets.patterns import BYTEWISE, MARKER, compiled

T = TypeVar("T")

MAX_SUSPECTS = 100_000
"""Places in one JSON value that might hold a secret. Judging one takes up to 150 microseconds."""

_JUDGED = (private_keys.RULE, piped.RULE, kubernetes.RULE, *shapes.SLOT_RULES, *assignments.RULES)
# Tokens go last: taking one out of a longer secret first would leave the rest of it behind.
_RULES = (*_JUDGED, *shapes.TOKEN_RULES)
_HINTS = (*(rule.hint for rule in _RULES), colours.HINT)
_COLOURED = _HINTS.index(colours.HINT)
_JUDGED_HINT, _ANY_HINT = ("|".join(hints) for hints in (_HINTS[: len(_JUDGED)], _HINTS))
_REST_OF_STRING = r'(?:[^"\\]|\\.)*"'
_PRIVATE_KEY = "PRIVATE KEY"
# Where secrets overlap, removing one can change how its neighbour reads.
_MOST_PASSES = 4
_FEW_STRINGS, _LARGE_BYTES = 1_000, 8_000_000
_SHORTEST_HINT = len("KEY=")
_BACKSLASH = ord("\\")


def redact_text(text: str) -> str:
    """The text with each secret replaced by [REDACTED]."""
    data = text.encode(errors="surrogatepass")
    cleaned = redact_utf8(data)
    return text if cleaned == data else cleaned.decode(errors="surrogatepass")


def marker_for(secret: str) -> str:
    """What takes its place, with no line lost."""
    return "\n".join(MARKER.decode() if line else "" for line in secret.split("\n"))


def redact_utf8(data: bytes) -> bytes:
    """`redact_text` for text that is still bytes, which need not be valid UTF-8."""
    hinted = _hinted(data)
    if _COLOURED in hinted:
        data = colours.redact_as_seen(data, lambda text: _apply_rules(text, _hinted(text)))
    return _apply_rules(data, hinted)


def _hinted(data: bytes) -> set[int]:
    return set(_hints().Match(data) or ())


def _apply_rules(data: bytes, hinted: set[int]) -> bytes:
    for _ in range(_MOST_PASSES):
        before = data
        for index in sorted(hinted - {_COLOURED}):
            data = _RULES[index].remove(data)
        if data == before:
            break
        hinted = _hinted(data)
    return data


def redact(value: T) -> T:
    """A decoded JSON value without its secrets; the very same object if it has none."""
    suspects = {}
    for text in _strings_to_judge(encode(value)):
        redacted = redact_text(text)
        # These are harmless alone, but can make a secret of the string beside them.
        may_mark = text == "kind" or names.may_name_secret(text) or _may_span_lines(text)
        if redacted is not text or may_mark:
            suspects[text] = redacted
    cleaned: T = _clean(value, "", suspects) if suspects else value
    return cleaned


@cache
def _hints() -> Any:
    hints = re2.Set.SearchSet(BYTEWISE)
    for hint in _HINTS:
        hints.Add(hint.encode())
    hints.Compile()
    return hints


def _strings_to_judge(data: bytes) -> set[str]:
    hinted = _hinted_strings(data)
    few = _FEW_STRINGS if len(data) < _LARGE_BYTES else 0
    first = list(islice(hinted, few))
    # Counting hints takes another scan, which is spared where there cannot be too many.
    if len(first) == few or sum(map(len, first)) > _SHORTEST_HINT * MAX_SUSPECTS:
        _within_limit(compiled(_JUDGED_HINT).finditer(data))
    return set(_within_limit(chain(first, hinted)))


def _within_limit(suspects: Iterator[T]) -> list[T]:
    found = list(islice(suspects, MAX_SUSPECTS + 1))
    if len(found) > MAX_SUSPECTS:
        raise TooLarge(
            f"More than {MAX_SUSPECTS:,} places in this look like secrets, which is too many to "
            "redact. Leave out the output that lists them."
        )
    return found


def _hinted_strings(data: bytes) -> Iterator[str]:
    """The keys and strings of a JSON text in which a hint starts."""
    end = 0
    while hint := compiled(_ANY_HINT).search(data, end):
        start = _opening_quote(data, hint.start())
        end = compiled(_REST_OF_STRING).match(data, start + 1).end()
        yield msgspec.json.decode(data[start:end])


def _opening_quote(data: bytes, position: int) -> int:
    # Inside a string every quote follows a backslash, and the opening one never does.
    position = data.rindex(b'"', 0, position)
    while position and data[position - 1] == _BACKSLASH:
        position = data.rindex(b'"', 0, position)
    return position


def _clean(value: Any, key: str, suspects: dict[str, str]) -> Any:
    if isinstance(value, str):
        text = suspects.get(value, value)
        if key in suspects and names.is_secret_field(key, text):
            return marker_for(text)
        return text
    if isinstance(value, dict):
        return _clean_object(value, suspects)
    if isinstance(value, list):
        items = [_clean(item, key, suspects) for item in _without_split_secrets(value)]
        return value if items == value else items
    return value


def _clean_object(fields: dict[str, Any], suspects: dict[str, str]) -> dict[str, Any]:
    cleaned = {}
    for number, (key, value) in enumerate(kubernetes.without_entries(fields).items()):
        name = suspects.get(key, key)
        # Two keys that were both secrets must not become one.
        while name != key and (name in cleaned or name in fields):
            name += f"#{number}"
        label = fields.get("name", fields.get("Name")) if key in ("value", "Value") else key
        cleaned[name] = _clean(value, label if isinstance(label, str) else key, suspects)
    return fields if cleaned == fields else cleaned


def _may_span_lines(text: str) -> bool:
    return _PRIVATE_KEY in text or blocks.ends_in_header(text) or kubernetes.is_kind_line(text)


def _without_split_secrets(items: list[Any]) -> list[Any]:
    """A patch or a notebook holds a file as a list of lines, over which a secret may be spread."""
    if not all(isinstance(item, str) for item in items) or not any(map(_may_span_lines, items)):
        return items
    lines = iter(redact_text("\n".join(items)).split("\n"))
    return ["\n".join(next(lines) for _ in range(item.count("\n") + 1)) for item in items]

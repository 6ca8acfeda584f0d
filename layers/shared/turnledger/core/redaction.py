"""Removes secrets from text and from JSON, in linear time and without changing line counts.

Nearly all input holds none, so one scan for the hints of every rule comes first, and a rule runs
only on the strings that its hint matched.
"""

from functools import cache
from typing import Any, TypeVar

import msgspec
import re2

from turnledger.core.jsontext import encode
from turnledger.core.secrets import assignments, private_keys, shapes
from turnledger.core.secrets.patterns import BYTEWISE, MARKER, compiled

T = TypeVar("T")

_RULES = (private_keys.RULE, *shapes.RULES, assignments.RULE)
_ANY_HINT = "|".join(f"(?:{rule.hint})" for rule in _RULES)
_REST_OF_STRING = r'(?:[^"\\]|\\.)*"'
_BACKSLASH = ord("\\")


def redact_text(text: str) -> str:
    """The text with each secret replaced by [REDACTED]."""
    data = original = text.encode(errors="surrogatepass")
    for index in sorted(_hints().Match(data) or ()):
        data = _RULES[index].remove(data)
    return text if data == original else data.decode(errors="surrogatepass")


def redact(value: T) -> T:
    """A decoded JSON value without its secrets; the very same object if it has none."""
    suspects = _suspects(encode(value))
    cleaned: T = _clean(value, "", suspects) if suspects else value
    return cleaned


@cache
def _hints() -> Any:
    hints = re2.Set.SearchSet(BYTEWISE)
    for rule in _RULES:
        hints.Add(rule.hint.encode())
    hints.Compile()
    return hints


def _suspects(data: bytes) -> set[str]:
    """The keys and strings of a JSON text in which a hint starts."""
    suspects, end = set(), 0
    while hint := compiled(_ANY_HINT).search(data, end):
        start = _opening_quote(data, hint.start())
        end = compiled(_REST_OF_STRING).match(data, start + 1).end()
        suspects.add(msgspec.json.decode(data[start:end]))
    return suspects


def _opening_quote(data: bytes, position: int) -> int:
    # Inside a string every quote follows a backslash, and the opening one never does.
    position = data.rindex(b'"', 0, position)
    while position and data[position - 1] == _BACKSLASH:
        position = data.rindex(b'"', 0, position)
    return position


def _clean(value: Any, key: str, suspects: set[str]) -> Any:
    if isinstance(value, str):
        text = redact_text(value) if value in suspects else value
        if key in suspects and assignments.is_secret_field(key, text):
            return "\n".join(MARKER.decode() if line else "" for line in text.split("\n"))
        return text
    if isinstance(value, dict):
        return _clean_object(value, suspects)
    if isinstance(value, list):
        items = [_clean(item, key, suspects) for item in _without_split_keys(value)]
        return value if items == value else items
    return value


def _clean_object(fields: dict[str, Any], suspects: set[str]) -> dict[str, Any]:
    cleaned = {}
    for number, (key, value) in enumerate(fields.items()):
        name = redact_text(key) if key in suspects else key
        # Two keys that were both secrets must not become one.
        while name != key and (name in cleaned or name in fields):
            name += f"#{number}"
        cleaned[name] = _clean(value, key, suspects)
    return fields if cleaned == fields else cleaned


def _without_split_keys(items: list[Any]) -> list[Any]:
    """A patch or a notebook holds a file as a list of lines, over which a private key is spread."""
    if not all(isinstance(item, str) for item in items) or "PRIVATE KEY" not in "".join(items):
        return items
    lines = iter(redact_text("\n".join(items)).split("\n"))
    return ["\n".join(next(lines) for _ in range(item.count("\n") + 1)) for item in items]

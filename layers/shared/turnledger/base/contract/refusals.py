"""Why a request was refused, found by reading its parts one at a time.

msgspec's own message names only the first fault, in Python's terms, and may quote a secret.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, get_args, get_origin

from msgspec import ValidationError, inspect

from turnledger.base.contract.parsing import (
    Model,
    alternatives,
    is_model,
    members_of,
    most_items,
    read,
)
from turnledger.base.jsontext import Json

_MOST_FAULTS = 3
_NAME_CHARS = 60


def explain(model: type[Model], arguments: object, creates: bool) -> str:
    return " ".join(islice(_faults(model, arguments, "", creates), _MOST_FAULTS))


def _faults(kind: Any, value: object, place: str, creates: bool) -> Iterator[str]:
    try:
        read(kind, value, creates)
    except ValueError as error:
        inner = _inner_faults(kind, value, place and f"{place}.", creates)
        place = place or "The request"
        if first := next(inner, None):
            yield first
            yield from inner
        elif isinstance(error, ValidationError | UnicodeError):
            yield f"{place} must be {_in_words(inspect.type_info(kind))}."
        else:
            yield f"{place}: {error}."


def _inner_faults(kind: Any, value: object, prefix: str, creates: bool) -> Iterator[str]:
    bare = alternatives(kind)[0]
    if get_origin(bare) is list and isinstance(value, list) and len(value) <= most_items(kind):
        for index, item in enumerate(value):
            yield from _faults(get_args(bare)[0], item, f"{prefix}{index}", creates)
    elif is_model(bare) and isinstance(value, dict):
        yield from _member_faults(bare, bare.prepare(value), prefix, creates)


def _member_faults(model: type[Model], sent: Json, prefix: str, creates: bool) -> Iterator[str]:
    members = members_of(model)
    for name, member in members.items():
        if name in sent:
            yield from _faults(member.type, sent[name], prefix + name, creates)
        elif member.required:
            yield f"{prefix}{name} is required."
    if model.__struct_config__.forbid_unknown_fields:
        known = ", ".join(members) or "none"
        for name in sent:
            if name not in members:
                yield f"{prefix}{name[:_NAME_CHARS]} is not an argument here; use {known}."


def _in_words(kind: inspect.Type) -> str:
    match kind:
        case inspect.Metadata(type=inner, extra=extra):
            return (extra or {}).get("in_words") or _in_words(inner)
        case inspect.UnionType(types=options):
            return ", or ".join(_in_words(each) for each in options if each != inspect.NoneType())
        case inspect.LiteralType(values=values):
            *others, last = map(repr, values)
            return f"{', '.join(others)} or {last}" if others else last
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType(ge=least, le=most):
            return f"a whole number{_limits(least, most)}"
        case inspect.FloatType(ge=least, le=most):
            return f"a number{_limits(least, most)}"
        case inspect.StrType(min_length=least, max_length=most):
            return f"a string{_limits(least, most, ' characters')}"
        case inspect.ListType(min_length=least, max_length=most):
            return f"a list{_limits(least, most, ' items')}"
    return "a JSON object"


def _limits(least: float | None, most: float | None, unit: str = "") -> str:
    if least is None:
        return "" if most is None else f" of at most {most}{unit}"
    return f" of {least} or more{unit}" if most is None else f" of {least} to {most}{unit}"

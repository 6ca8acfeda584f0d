"""The parts that requests share."""

from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from turnledger.base import days, times
from turnledger.base.budget import DEFAULT_BYTES, MAX_BYTES, MIN_BYTES
from turnledger.base.contract.parsing import After, Before, Model, OnCreate, members_of, read_model
from turnledger.base.errors import Invalid
from turnledger.base.ids import ID_PATTERN
from turnledger.base.jsontext import Json
from turnledger.base.storage.listing import Window

_MOST_ARGUMENTS = 1_000
_LONGEST_PAGE = 200
_DOTS = (".", "..")


def not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank; give a few words")
    return text


def _linkable(id: str) -> str:
    """What is already stored under such an id can still be read and deleted."""
    if id in _DOTS:
        raise ValueError("a browser cannot link to an id that is `.` or `..`; use another")
    return id


def _date_or_time(value: object) -> str:
    time = times.normalise(value)
    return time[:10] if times.is_date(value) else time


def _known_zone(name: str) -> str:
    days.zone_named(name)
    return name


def matching(pattern: str, in_words: str) -> Meta:
    """For a string that fits a pattern from end to end. Python's `$` would let a newline follow."""
    return Meta(pattern=rf"^{pattern}\Z", extra={"in_words": in_words})


_GROUPING = "(day|project|model|agent|person)"

Id = Annotated[
    str,
    matching(ID_PATTERN, "1 to 128 letters, digits or characters from `_.:-`"),
    OnCreate(_linkable),
]
Sha = Annotated[
    str, matching("[0-9a-fA-F]{7,40}", "the first 7 to 40 characters of a commit's SHA")
]
Groupings = Annotated[
    str,
    matching(
        f"{_GROUPING}(,{_GROUPING}){{0,4}}",
        "day, project, model, agent or person, or several with commas between them",
    ),
]
Time = Annotated[str, Before(times.normalise)]
Until = Annotated[str, Before(times.end_of)]
Day = Annotated[str, Before(_date_or_time)]
Zone = Annotated[str, After(_known_zone)]
Label = Annotated[str, Meta(min_length=1, max_length=200)]
Title = Annotated[str, After(not_blank)]
Index = Annotated[int, Meta(ge=0, le=10**9)]
Limit = Annotated[int, Meta(ge=1), After(lambda limit: min(limit, _LONGEST_PAGE))]
"""Asking for more is no fault, since the reply says where the next page starts."""
MaxBytes = Annotated[int, Meta(ge=MIN_BYTES, le=MAX_BYTES)]


class Request(Model):
    """Path, query and body arguments together, in camelCase.

    Unknown arguments are refused, since a misspelt filter would give a wrong answer.
    """

    @classmethod
    def check_size(cls, arguments: Json) -> None:
        """Refuse, by counting alone, what would be slow to redact or to find fault with."""
        if cls.__struct_config__.forbid_unknown_fields and len(arguments) > _MOST_ARGUMENTS:
            raise Invalid(f"The request has {len(arguments):,} arguments; send only its own.")


class ById(Request):
    id: Id


class OpenRequest(Request, forbid_unknown_fields=False):
    """Unknown members are kept."""


class Read(Request):
    max_bytes: MaxBytes = DEFAULT_BYTES

    def budget(self) -> int:
        return self.max_bytes


class ObjectRead(Read):
    """A read of one object, or of a slice of one of its values."""

    field: Annotated[
        str | None, Meta(description="JSON Pointer of a clipped value to read in full")
    ] = None
    start: Index = msgspec.field(default=0, name="from")


class RangeRead(ObjectRead):
    """A page by position. `field` slices the item at `offset`."""

    offset: Index = 0
    limit: Limit = 50


class ListRead(Read):
    limit: Limit = 50
    cursor: str | None = None

    def window(self, since: str | None = None, until: str | None = None) -> Window:
        return Window(self.limit, self.cursor, since, until)


class ReversibleListRead(ListRead):
    oldest_first: bool = False

    def window(self, since: str | None = None, until: str | None = None) -> Window:
        return Window(self.limit, self.cursor, since, until, self.oldest_first)


R = TypeVar("R", bound=Request)


def parse(model: type[R], arguments: Json, *, creates: bool = False) -> R:
    """Validate arguments. Raises Invalid, naming each cause and quoting no value."""
    arguments = _without_nulls(model, arguments)
    try:
        request: R = read_model(model, creates, arguments)
    except ValueError:
        from turnledger.base.contract.refusals import explain

        raise Invalid(explain(model, arguments, creates)) from None
    return request


def parse_redacted(model: type[R], arguments: Json, *, creates: bool = True) -> R:
    """Validate arguments that may be stored, and remove their secrets."""
    from turnledger.base.redaction import redact  # A read is spared it.

    model.check_size(arguments)
    return parse(model, redact(arguments), creates=creates)


def _without_nulls(model: type[Request], arguments: Json) -> Json:
    """Many clients send null for an argument that they leave out, so it gives the default."""
    if None not in arguments.values():
        return arguments
    defaulted = {
        name
        for name, member in members_of(model).items()
        if not member.required and member.default is not None
    }
    return {k: v for k, v in arguments.items() if v is not None or k not in defaulted}

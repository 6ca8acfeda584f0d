"""The parts that requests share, and how a refused one is explained."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel

from turnledger.base import days, times
from turnledger.base.budget import DEFAULT_BYTES, MAX_BYTES, MIN_BYTES
from turnledger.base.errors import Invalid
from turnledger.base.ids import ID_PATTERN
from turnledger.base.jsontext import Json
from turnledger.base.storage.listing import Window

_MOST_ARGUMENTS = 1_000
_LONGEST_PAGE = 200
_CREATES = "creates"
_DOTS = (".", "..")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank; give a few words")
    return text


def _linkable(id: str, info: ValidationInfo) -> str:
    """What is already stored under such an id can still be read and deleted."""
    if id in _DOTS and info.context == _CREATES:
        raise ValueError("a browser cannot link to an id that is `.` or `..`; use another")
    return id


def _date_or_time(value: object) -> str:
    time = times.normalise(value)
    return time[:10] if times.is_date(value) else time


def _known_zone(name: str) -> str:
    days.zone_named(name)
    return name


_SHA = "^[0-9a-fA-F]{7,40}$"
_GROUPINGS = r"^(day|project|model|agent|person)(,(day|project|model|agent|person)){0,4}$"
_PATTERNS_IN_WORDS = {
    ID_PATTERN: "1 to 128 letters, digits or characters from _.:-",
    _SHA: "the first 7 to 40 characters of a commit's SHA.",
    _GROUPINGS: "day, project, model, agent or person, or several with commas between them.",
}

Id = Annotated[str, Field(pattern=ID_PATTERN), AfterValidator(_linkable)]
Sha = Annotated[str, Field(pattern=_SHA)]
Groupings = Annotated[str, Field(pattern=_GROUPINGS)]
Time = Annotated[str, BeforeValidator(times.normalise), WithJsonSchema({"type": "string"})]
Until = Annotated[str, BeforeValidator(times.end_of), WithJsonSchema({"type": "string"})]
Day = Annotated[str, BeforeValidator(_date_or_time), WithJsonSchema({"type": "string"})]
Zone = Annotated[str, AfterValidator(_known_zone)]
Label = Annotated[str, Field(min_length=1, max_length=200)]
Title = Annotated[str, AfterValidator(_not_blank)]
Index = Annotated[int, Field(ge=0, le=10**9)]
Limit = Annotated[int, Field(ge=1), AfterValidator(lambda limit: min(limit, _LONGEST_PAGE))]
"""Asking for more is no fault, since the reply says where the next page starts."""
MaxBytes = Annotated[int, Field(ge=MIN_BYTES, le=MAX_BYTES)]


class Request(BaseModel):
    """Path, query and body arguments together, in camelCase.

    Unknown arguments are refused, since a misspelt filter would give a wrong answer.
    """

    # Building a model's validator only when it is first used saves most of a cold start.
    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", defer_build=True, allow_inf_nan=False
    )

    @classmethod
    def check_size(cls, arguments: Json) -> None:
        """Refuse, by counting alone, what would be slow to redact or to find fault with."""
        if cls.model_config["extra"] == "forbid" and len(arguments) > _MOST_ARGUMENTS:
            raise Invalid(f"The request has {len(arguments):,} arguments; send only its own.")


class ById(Request):
    id: Id


class OpenRequest(Request):
    """Unknown members are kept."""

    model_config = ConfigDict(extra="allow")


class Read(Request):
    max_bytes: MaxBytes = DEFAULT_BYTES

    def budget(self) -> int:
        return self.max_bytes


class ObjectRead(Read):
    """A read of one object, or of a slice of one of its values."""

    field: str | None = Field(None, description="JSON Pointer of a clipped value to read in full")
    start: Index = Field(0, alias="from")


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


Q = TypeVar("Q", bound=BaseModel)
R = TypeVar("R", bound=Request)


def parse(model: type[Q], arguments: object, *, creates: bool = False) -> Q:
    """Validate arguments. Raises Invalid, naming each cause and quoting no value."""
    try:
        return model.model_validate(
            _without_nulls(model, arguments), context=_CREATES if creates else None
        )
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)[:3]
        raise Invalid(" ".join(_explain(model, problem) for problem in problems)) from None


def parse_redacted(model: type[R], arguments: Json, *, creates: bool = True) -> R:
    """Validate arguments that may be stored, and remove their secrets."""
    from turnledger.base.redaction import redact  # A read is spared it.

    model.check_size(arguments)
    return parse(model, redact(arguments), creates=creates)


def _without_nulls(model: type[BaseModel], arguments: object) -> object:
    """Many clients send null for an argument that they leave out, so it gives the default."""
    if not isinstance(arguments, dict) or None not in arguments.values():
        return arguments
    defaulted = {
        field.alias or name
        for name, field in model.model_fields.items()
        if not field.is_required() and field.default is not None
    }
    return {k: v for k, v in arguments.items() if v is not None or k not in defaulted}


def _explain(model: type[BaseModel], problem: Any) -> str:
    place = ".".join(str(part)[:60] for part in problem["loc"]) or "The request"
    match problem["type"]:
        case "missing":
            return f"{place} is required."
        case "extra_forbidden" if len(problem["loc"]) == 1:
            known = ", ".join(field.alias or name for name, field in model.model_fields.items())
            return f"{place} is not an argument here; use {known or 'none'}."
        case "string_pattern_mismatch" if problem["ctx"]["pattern"] in _PATTERNS_IN_WORDS:
            return f"{place} must be {_PATTERNS_IN_WORDS[problem['ctx']['pattern']]}"
        case "model_type" | "dict_type":
            return f"{place} must be a JSON object."
        case _:
            return f"{place}: {problem['msg'].removeprefix('Value error, ')}."

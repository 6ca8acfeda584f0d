"""Reading a request with msgspec, plus what msgspec lacks: rules, and unknown members.

A member's type may carry rules, as in `Annotated[str, After(str.strip)]`. Each takes the value and
gives it back, perhaps changed, or raises ValueError with the cause and the fix. Rules are found in
unions, lists and nested models, but not in dictionaries.
"""

from collections.abc import Callable, Set
from functools import cache, partial
from math import inf
from types import UnionType
from typing import Annotated, Any, Union, dataclass_transform, get_args, get_origin

from msgspec import Meta, Struct, StructMeta, convert, field, structs

from turnledger.base.contract.scalars import as_bool, as_float, as_int
from turnledger.base.jsontext import Json

Step = Callable[[Any], Any]

_UNIONS = (Union, UnionType)
_SCALARS: dict[type, Step] = {bool: as_bool, int: as_int, float: as_float}


class Rule(Struct, frozen=True):
    apply: Step


class Before(Rule, frozen=True):
    """Gets the value as it was sent, of any type."""


class After(Rule, frozen=True):
    """Gets a value that has its type and is within its limits."""


class OnCreate(Rule, frozen=True):
    """As After, but only for a request that makes something."""


class _KeywordOnly(StructMeta):
    """msgspec does not pass `kw_only` on to subclasses, and members must keep their order."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: Json, **options: Any) -> Any:
        return super().__new__(cls, name, bases, namespace, kw_only=True, **options)


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
class Model(Struct, metaclass=_KeywordOnly, rename="camel", forbid_unknown_fields=True, dict=True):
    _sent = dict[str, Any]()  # With an annotation, it would be a member.

    @property
    def given(self) -> Set[str]:
        """The names of the members that were sent, as on the wire."""
        return self._sent.keys()

    @property
    def unknown(self) -> Json:
        """The members that were sent and are not declared, if the class allows any."""
        members = members_of(type(self))
        return {name: value for name, value in self._sent.items() if name not in members}

    def known(self) -> Json:
        """Every declared member, by its name on the wire."""
        return {name: getattr(self, each.name) for name, each in members_of(type(self)).items()}

    def present(self) -> Json:
        """The unknown members, and then the declared ones that are not null."""
        return self.unknown | {k: v for k, v in self.known().items() if v is not None}

    @classmethod
    def prepare(cls, sent: Json) -> Json:
        """A rule for all the members together, before any is read."""
        return sent

    def validate(self) -> None:
        """A rule for all the members together, once each is read. Raises ValueError."""


def is_model(kind: object) -> bool:
    return isinstance(kind, _KeywordOnly)


@cache
def members_of(model: type[Model]) -> dict[str, structs.FieldInfo]:
    """By their names on the wire."""
    return {member.encode_name: member for member in structs.fields(model)}


def read(kind: Any, value: object, creates: bool) -> Any:
    """The value as that type. Raises ValueError, whose text may quote it."""
    exact, before, after = _steps(kind, creates)
    value = convert(before(value) if before and type(value) not in exact else value, kind)
    return after(value) if after else value


def read_model(model: type[Model], creates: bool, sent: object) -> Any:
    """As `read`, with one call of msgspec for all the members."""
    if not isinstance(sent, dict):
        return convert(sent, model)
    (befores, afters), values = _plan(model, creates), model.prepare(sent).copy()
    for name, exact, before in befores:
        if name in values and type(values[name]) not in exact:
            values[name] = before(values[name])
    request = convert(values, model)
    for name, attribute, after in afters:
        if name in values:
            setattr(request, attribute, after(getattr(request, attribute)))
    request._sent = values
    request.validate()
    return request


def alternatives(kind: Any) -> list[Any]:
    """The types that a union or an annotation holds, bare of their own annotations."""
    if get_origin(kind) is Annotated:
        return alternatives(get_args(kind)[0])
    if get_origin(kind) in _UNIONS:
        return [bare for option in get_args(kind) for bare in alternatives(option)]
    return [kind]


def most_items(kind: Any) -> float:
    """Of a list. A longer one is refused whole, with no look at its items."""
    if get_origin(kind) not in (Annotated, *_UNIONS):
        return kind.max_length or inf if isinstance(kind, Meta) else inf
    return min(map(most_items, get_args(kind)))


@cache
def _plan(
    model: type[Model], creates: bool
) -> tuple[list[tuple[str, Set[type], Step]], list[tuple[str, str, Step]]]:
    befores, afters = [], []
    for name, member in members_of(model).items():
        exact, before, after = _steps(member.type, creates)
        if before:
            befores.append((name, exact, before))
        if after:
            afters.append((name, member.name, after))
    return befores, afters


@cache
def _steps(kind: Any, creates: bool) -> tuple[Set[type], Step | None, Step | None]:
    """The types of value that need no step before msgspec's check; that step; and the one after."""
    types, rules = alternatives(kind), _rules(kind, Before, creates)
    before = _in_turn([rules, *map(_SCALARS.get, types)])
    return set() if rules else set(types), before, _rules(kind, After, creates)


def _rules(kind: Any, stage: type[Rule], creates: bool, most: float = inf) -> Step | None:
    """Those of one stage, for the value and all that it holds."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        stages = (After, OnCreate) if stage is After and creates else stage
        own = [rule.apply for rule in arguments[1:] if isinstance(rule, stages)]
        steps = [_rules(arguments[0], stage, creates, most_items(kind)), *own]
        return _in_turn(steps[::-1] if stage is Before else steps)  # From the outside, and back.
    if origin in _UNIONS:
        step = _in_turn([_rules(option, stage, creates) for option in arguments])
        return step and partial(_unless_null, step)
    if origin is list:
        step = _rules(arguments[0], stage, creates)
        return step and partial(_each, step, most)
    if stage is Before and is_model(kind):
        return partial(read_model, kind, creates)
    return None


def _unless_null(step: Step, value: object) -> object:
    return None if value is None else step(value)


def _each(step: Step, most: float, items: object) -> object:
    return list(map(step, items)) if isinstance(items, list) and len(items) <= most else items


def _in_turn(steps: list[Step | None]) -> Step | None:
    if not steps:
        return None
    first, rest = steps[0], _in_turn(steps[1:])
    return (lambda value: rest(first(value))) if first and rest else first or rest

"""Reading a request with msgspec, plus what msgspec lacks: rules, and unknown members.

A member's type may carry rules, as in `Annotated[str, After(str.strip)]`. Each takes the value and
gives it back, perhaps changed, or raises ValueError with the cause and the fix.
"""

from collections.abc import Callable, Mapping, Set
from functools import cache, partial
from types import MappingProxyType, NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, dataclass_transform, get_args, get_origin

from msgspec import Struct, StructMeta, convert, field, structs

from turnledger.base.contract.scalars import as_bool, as_float, as_int
from turnledger.base.jsontext import Json

Step = Callable[[Any], Any]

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
    _given = frozenset[str]()  # These two have no annotation, which would make them members.
    _unknown = MappingProxyType[str, Any]({})

    @property
    def given(self) -> Set[str]:
        """The members that were sent, by their names on the wire."""
        return self._given

    @property
    def unknown(self) -> Mapping[str, Any]:
        """The other members that were sent, if the class allows any."""
        return self._unknown

    def known(self) -> Json:
        """Every declared member, by its name on the wire."""
        return dict(zip(members_of(type(self)), structs.astuple(self), strict=True))

    def present(self) -> Json:
        """The unknown members, and then the declared ones that are not null."""
        known = zip(members_of(type(self)), structs.astuple(self), strict=True)
        return self._unknown | {name: value for name, value in known if value is not None}

    @classmethod
    def prepare(cls, sent: Json) -> Json:
        """A rule for all the members together, before any is read."""
        return sent

    def validate(self) -> None:
        """A rule for all the members together, once each is read. Raises ValueError."""


@cache
def members_of(model: type[Model]) -> dict[str, structs.FieldInfo]:
    """By their names on the wire."""
    return {member.encode_name: member for member in structs.fields(model)}


def read(kind: Any, value: object, creates: bool) -> Any:
    """The value as that type. Raises ValueError, whose text may quote it."""
    before, after = _step(kind, Before, creates), _step(kind, After, creates)
    value = convert(before(value) if before else value, kind)
    return after(value) if after else value


def read_model(model: type[Model], creates: bool, sent: object) -> Any:
    """As `read`."""
    if not isinstance(sent, dict):
        return convert(sent, model)
    plan, values = _plan(model, creates), dict(model.prepare(sent))
    for name, step in plan.before:
        if name in values:
            values[name] = step(values[name])
    request = convert(values, model)
    for name, step in plan.after:
        setattr(request, name, step(getattr(request, name)))
    request._given = plan.names.intersection(values)
    if len(values) > len(request._given):
        unknown = {name: value for name, value in values.items() if name not in plan.names}
        request._unknown = MappingProxyType(unknown)
    request.validate()
    return request


def alternatives(kind: Any) -> list[Any]:
    """The types that a union or an annotation holds, bare of their own annotations."""
    if get_origin(kind) is Annotated:
        return alternatives(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [bare for option in get_args(kind) for bare in alternatives(option)]
    return [kind]


class _Plan(NamedTuple):
    names: frozenset[str]
    before: list[tuple[str, Step]]
    """By the name on the wire."""
    after: list[tuple[str, Step]]
    """By the attribute's name."""


@cache
def _plan(model: type[Model], creates: bool) -> _Plan:
    members = members_of(model)
    plan = _Plan(frozenset(members), [], [])
    for name, member in members.items():
        if step := _step(member.type, Before, creates):
            plan.before.append((name, step))
        if step := _step(member.type, After, creates):
            plan.after.append((member.name, step))
    return plan


@cache
def _step(kind: Any, stage: type[Rule], creates: bool) -> Step | None:
    """All that is done to a value of this type before or after msgspec checks it, if anything."""
    origin, arguments = get_origin(kind), get_args(kind)
    inner = partial(_step, stage=stage, creates=creates)
    if origin is Annotated:
        stages = (After, OnCreate) if stage is After and creates else stage
        rules = [rule.apply for rule in arguments[1:] if isinstance(rule, stages)]
        steps = [inner(arguments[0]), *rules]
        return _in_turn(steps[::-1] if stage is Before else steps)  # From the outside, and back.
    if origin in (Union, UnionType):
        # Where either kind of number will do, 5.0 stays as it is.
        kept = {NoneType, float}.intersection(alternatives(kind))
        step = _in_turn([inner(option) for option in arguments])
        return step and (lambda value: value if type(value) in kept else step(value))
    if origin is list:
        item = inner(arguments[0])
        return item and (lambda value: list(map(item, value)) if type(value) is list else value)
    if stage is After:
        return None
    if isinstance(kind, _KeywordOnly):
        return partial(read_model, kind, creates)  # type: ignore[arg-type]
    return _SCALARS.get(kind)


def _in_turn(steps: list[Step | None]) -> Step | None:
    if not steps:
        return None
    first, rest = steps[0], _in_turn(steps[1:])
    return (lambda value: rest(first(value))) if first and rest else first or rest

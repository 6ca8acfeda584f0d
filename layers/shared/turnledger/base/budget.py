"""The byte budget: the one place where a reply is cut to size.

Long values share the room equally, so that one huge output cannot starve the rest. Whatever is
cut is listed in its object's `clipped`, and `slice_of` returns it in parts.
"""

from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any

from msgspec import Struct

from turnledger.base.errors import Invalid, NotFound
from turnledger.base.jsontext import Json, as_text, encode

MIN_BYTES = 2_000
SUMMARY_BYTES = 3_000
DEFAULT_BYTES = 24_000
MAX_BYTES = 1_000_000

_SHORT = 128  # Values no longer than an id are never cut.
_STUB = 32  # A cut value keeps at least this many bytes.
# A small container is cut member by member; a large or deep one loses its end.
_SMALL: dict[type, int] = {dict: 32, list: 8}
_DEPTH = 4
_KEEPS_SHAPE = 600  # An object that needs no more than this is not flattened to make room.
_NOTE = len(',"clipped":{:,}')


def size(value: object) -> int:
    return len(encode(value))


def share_out(wants: Sequence[int], room: int) -> int:
    """The largest cap such that the wants, each held to it, fit the room together."""
    left = len(wants)
    for want in sorted(wants):
        if want * left > room:
            return max(room, 0) // left
        room, left = room - want, left - 1
    return max(wants, default=0)


def shorten(text: str, room: int) -> str:
    """A start of `text` that takes at most `room` bytes as a JSON string."""
    text = text[: max(room, 0)]
    while text and (taken := size(text)) > room:
        text = text[: len(text) * room // taken]
    return text


def abridge(text: str, room: int) -> str:
    """`shorten`, with an ellipsis after a text that was cut."""
    start = shorten(text, room)
    return text if start == text else f"{start}…"


def leading(entries: list[Any], room: int) -> list[Any]:
    """The first entries that fit in `room` bytes, commas included."""
    for count, entry in enumerate(entries):
        room -= size(entry) + 1
        if room < 0:
            return entries[:count]
    return entries


def shrink_lists(item: Json, names: list[str], excess: int, least: int = 0) -> None:
    """Drop entries from the ends of the longest lists, and count them in `omitted`."""
    if excess <= 0:
        return
    sizes = [size(item[name]) for name in names]
    cap = share_out(sizes, max(sum(sizes) - excess, least))
    for name, taken in zip(names, sizes, strict=True):
        if taken > cap:
            whole = item[name]
            entries: list[Any] = list(whole.items()) if isinstance(whole, dict) else whole
            keep_only(item, name, type(whole)(leading(entries, cap - 1)))


def keep_only(item: Json, name: str, kept: Sized) -> None:
    """Put some of a list's entries in its place, and count the others in `omitted`."""
    if dropped := len(item.get(name, ())) - len(kept):
        omitted = item.setdefault("omitted", {})
        item[name], omitted[name] = kept, omitted.get(name, 0) + dropped


def fit(items: Sequence[Json], room: int) -> list[Json]:
    """Cut objects in place to fit `room` as a list; then drop the last ones, never the first."""
    sizes = [len(text) for text in map(encode, items)]
    if sum(sizes) + len(sizes) + 1 <= room:
        return list(items)
    plans: list[_Plan] = []
    spare, share = room - 1, room // len(items) - 2
    for item, whole in zip(items, sizes, strict=True):
        is_small = whole <= share and whole <= _KEEPS_SHAPE
        plan = _Plan(item, whole, () if is_small else _long_values(item, "", _DEPTH))
        if plan.least >= spare or (plan.least > share and plan.least > _KEEPS_SHAPE):
            flat = _Plan(item, whole, _long_values(item, "", 0))
            plan = flat if flat.least < plan.least else plan
        if plan.least + 1 > spare:
            break
        plans.append(plan)
        spare -= plan.least + 1
    if not plans:
        return [_outline(items[0], room - 2)]
    extra = share_out([value.beyond_least for plan in plans for value in plan.values], spare)
    return [plan.cut(extra) for plan in plans]


def fit_one(item: Json, room: int) -> Json:
    return fit([item], room + len("[]"))[0]


def slice_of(root: object, pointer: str, start: int, room: int) -> Json:
    """Part of the value at a JSON Pointer, counted in characters."""
    text = as_text(_resolve(root, pointer))
    if start > len(text):
        raise Invalid(f"from is {start}, but the value has only {len(text)} characters.")
    frame = {"text": "", "from": start, "nextFrom": max(len(text), 1000), "length": len(text)}
    part = shorten(text[start : start + room], room - size(frame))
    end = start + len(part)
    return frame | {"text": part, "nextFrom": end if end < len(text) else None}


def keep_reserved(posted: Json, *names: str) -> None:
    """Rename a poster's own members that a reply would overwrite: `index` to `postedIndex`."""
    for name in names:
        if name in posted:
            renamed = f"posted{name.title()}"
            while renamed in posted:
                renamed += "_"
            posted[renamed] = posted.pop(name)


class _LongValue(Struct):
    holder: Any
    key: str | int
    pointer: str
    text: str
    beyond_least: int
    """The bytes saved by cutting it to a stub and noting that."""


class _Plan:
    """The long values of one object, and the least room that the object can be cut to."""

    def __init__(self, item: Json, whole: int, values: Iterable[_LongValue]) -> None:
        self.item, self.values, self.least = item, list(values), whole
        for value in self.values:
            self.least -= value.beyond_least

    def cut(self, extra: int) -> Json:
        for value in self.values:
            if value.beyond_least > extra:
                value.holder[value.key] = _start_of(value.holder[value.key], _STUB + extra)
                self.item.setdefault("clipped", {}).setdefault(value.pointer, len(value.text))
        return self.item


def _start_of(value: Any, room: int) -> Any:
    """A value of the same type in `room` bytes: its first members, and the start of the next."""
    if isinstance(value, str):
        return shorten(value, room)
    is_object = isinstance(value, dict)
    kept: dict[Any, Any] = {}
    room -= len("{}")
    for key, member in value.items() if is_object else enumerate(value):
        room -= (size(key) + len(":") if is_object else 0) + len(",") * bool(kept)
        if (taken := size(member)) > room:
            if isinstance(member, str | dict | list) and (start := _start_of(member, room)):
                kept[key] = start
            break
        kept[key], room = member, room - taken
    return kept if is_object else list(kept.values())


def _long_values(holder: Any, path: str, depth: int) -> Iterator[_LongValue]:
    for key, value in holder.items() if type(holder) is dict else enumerate(holder):
        kind = type(value)
        if kind is str:
            if len(value) <= (_SHORT if value.isascii() else _STUB):
                continue
        elif kind not in _SMALL or (key == "clipped" and not path):
            continue
        pointer = f"{path}/{str(key).replace('~', '~0').replace('/', '~1')}"
        if kind is not str and depth and len(value) <= _SMALL[kind]:
            yield from _long_values(value, pointer, depth - 1)
            continue
        whole = len(encode(value))
        saved = whole - _STUB - _NOTE - len(encode(pointer)) - len(str(whole))
        if whole > _SHORT and saved > 0:
            yield _LongValue(holder, key, pointer, as_text(value), saved)


def _outline(item: Json, room: int) -> Json:
    """The last resort, for an object of countless members: the first short ones that fit."""
    outline: Json = {"clipped": {"": len(as_text(item))}}
    room -= size(outline)
    for key in sorted(item, key=lambda name: name not in ("index", "type", "id")):
        taken = size({key: item[key]})
        if key != "clipped" and taken <= min(room, 2 * _SHORT):
            outline[key] = item[key]
            room -= taken
    return outline


def _resolve(root: Any, pointer: str) -> object:
    if pointer and not pointer.startswith("/"):
        raise Invalid("field must be a JSON Pointer, such as /output, or empty for the whole.")
    for part in pointer.split("/")[1:]:
        name = part.replace("~1", "/").replace("~0", "~")
        if isinstance(root, dict) and name in root:
            root = root[name]
        elif (
            isinstance(root, list) and name.isdecimal() and len(name) < 10 and int(name) < len(root)
        ):
            root = root[int(name)]
        else:
            raise NotFound(f"There is no value at {pointer[:200]!r}; use a pointer from `clipped`.")
    return root

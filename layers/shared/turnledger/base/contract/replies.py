"""What an operation may return beside a plain object, and how each is rendered within a budget."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, NotRequired, TypedDict, TypeVar, cast

from msgspec import Struct

from turnledger.base import budget
from turnledger.base.errors import NotFound
from turnledger.base.jsontext import Json, encode
from turnledger.base.storage.cursors import offset_of
from turnledger.base.storage.listing import Listing

T = TypeVar("T", bound=Mapping[str, Any])

_LONGEST_FRAME = 620  # A page's own members, with the longest cursor.


class Cuttable(TypedDict):
    """An object whose long values may be cut. A cut array or object keeps its first members."""

    clipped: NotRequired[dict[str, int]]


class CursorFrame(TypedDict):
    nextCursor: str | None


Slice = TypedDict("Slice", {"text": str, "from": int, "nextFrom": int | None, "length": int})


class Page(Struct, Generic[T]):
    """Items under a name. The budget decides how many are sent."""

    name: str
    items: list[T]
    frame: Callable[[int], Mapping[str, Any]]
    """The reply's other members, given how many items it holds."""
    subject: tuple[str, Json] | None = None
    """A named object that is sent beside the items, and that `field` points into."""


class Named(Struct, Generic[T]):
    """One object under a name. Pointers start at the object."""

    name: str
    value: T


class Markdown(Struct):
    text: str
    media_type: ClassVar[str] = "text/markdown"


class PlainText(Markdown):
    media_type = "text/plain"


def cursor_page(name: str, listing: Listing[Any], items: list[T]) -> Page[T]:
    return Page(name, items, lambda count: {"nextCursor": listing.cursor_after(count)})


def offset_page(name: str, items: list[T], cursor: str | None, limit: int) -> Page[T]:
    """Of a short list that is read whole."""
    start = offset_of(cursor)

    def frame(count: int) -> CursorFrame:
        return {"nextCursor": str(start + count) if start + count < len(items) else None}

    return Page(name, items[start : start + limit], frame)


def render(result: object, room: int | None) -> bytes:
    """The body of a reply, in at most `room` bytes."""
    if result is None:
        return b""
    if room is None:
        return encode(result)
    match result:
        case Page():
            return _render_page(result, room)
        case Named(name, value):
            return encode({name: budget.fit_one(value, room - budget.size({name: 0}))})
        case Markdown(text):
            return _render_markdown(text, room)
        case _:
            return encode(budget.fit_one(cast(Json, result), room))


def render_slice(result: object, pointer: str, start: int, room: int) -> bytes:
    match result:
        case Page(subject=(_, root)) | Page(items=[root, *_]) | Named(_, root) | Markdown(root):
            pass
        case Page():
            raise NotFound("There is nothing at this offset for field to point into.")
        case _:
            root = result
    return encode(budget.slice_of(root, pointer, start, room))


def _render_page(page: Page[Any], room: int) -> bytes:
    subject = dict([page.subject]) if page.subject else {}
    whole = encode({**subject, page.name: page.items, **page.frame(len(page.items))})
    if len(whole) <= room:
        return whole
    room -= _LONGEST_FRAME
    for name, value in subject.items():
        subject[name] = budget.fit_one(value, max(room // 2, room - budget.size(page.items)))
        room -= budget.size(subject[name])
    items = budget.fit(page.items, room)
    return encode({**subject, page.name: items, **page.frame(len(items))})


def _render_markdown(text: str, room: int) -> bytes:
    if len(text.encode()) <= room:
        return text.encode()
    note = "\n\n[Cut. Read on with `field=&from={}`, or raise `maxBytes`.]\n"
    start = budget.shorten(text, room - len(note.format(len(text))))
    return (start + note.format(len(start))).encode()

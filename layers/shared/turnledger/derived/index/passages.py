"""A turn's text, as numbered passages: its prompt, each event, and its response."""

from collections.abc import Iterable, Iterator
from typing import Literal

from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import DamagedData, MissingBlob, Store
from turnledger.derived.index.words import fold, inner_words
from turnledger.record.turns import Turn, text_of

PASSAGE_BITS = 20
PROMPT, RESPONSE = 0, 2**PASSAGE_BITS - 1
"""An event's passage is its index plus one."""

EventIndex = int | Literal["prompt", "response"]

Folded = tuple[int, list[str], str]
"""A passage's number, its folded strings, and the words inside their words, with spaces between.

Those may be millions, and as a set would take fifteen times the memory while they are indexed.
"""

# Every event has these, so that "text" or "result" would find every turn.
_LABELS = ("type", "at")
_MEDIA_TYPE_KEYS = frozenset({"mediaType", "media_type", "mimeType"})


def event_index(passage: int) -> EventIndex:
    return "prompt" if passage == PROMPT else "response" if passage == RESPONSE else passage - 1


def readable_passages(store: Store, turn: Turn) -> list[tuple[int, list[str]]]:
    try:
        return list(_all_passages(store, turn))
    except (MissingBlob, DamagedData):
        # The turn has just changed and is queued again, or its log is lost and must block no other.
        return []


def without_repeats(passages: Iterable[tuple[int, list[str]]]) -> Iterator[Folded]:
    """Each passage's new strings and inner words. Only a turn's first hit is shown."""
    seen_texts, seen_inner = {""}, set[str]()
    for passage, texts in passages:
        if fresh := [fold(text) for text in dict.fromkeys(texts) if text not in seen_texts]:
            seen_texts.update(texts)
            inner = inner_words(" ".join(fresh)) - seen_inner
            seen_inner |= inner
            yield passage, fresh, " ".join(inner)


def _all_passages(store: Store, turn: Turn) -> Iterator[tuple[int, list[str]]]:
    envelope = turn.envelope(store)
    yield PROMPT, [text_of(envelope, "prompt")]
    errors = _error_lines(store, turn)
    for index, event in enumerate(turn.log.stream(store, "events", Json)):
        yield index + 1, _event_texts(event) + errors.get(index, [])
    yield RESPONSE, [text_of(envelope, "response")]


def read_passage(store: Store, turn: Turn, passage: int) -> list[str]:
    """One passage's strings, for the price of one block. None if the turn has no such event."""
    index = event_index(passage)
    if not isinstance(index, int):
        return [text_of(turn.envelope(store), index)]
    if index >= turn.log.count("events"):
        return []
    event = turn.log.read(store, "events", Json, [index])[0]
    return _event_texts(event) + _error_lines(store, turn).get(index, [])


def _error_lines(store: Store, turn: Turn) -> dict[int, list[str]]:
    """By event. A summary shortens an error, and people search for what they copied from it."""
    facts = turn.facts
    if "errors" in facts.omitted:
        from turnledger.derived.rollup import own_facts  # Most searches are spared it.

        facts = own_facts(store, turn)
    return {error.event: [error.message] for error in facts.errors}


def _event_texts(event: Json) -> list[str]:
    for label in _LABELS:
        event.pop(label, None)
    return _add_texts([], [event])


def _add_texts(texts: list[str], values: Iterable[object]) -> list[str]:
    """Every string in some values, except the base64 of an image."""
    for value in values:
        if isinstance(value, str):
            if not (value.startswith("data:") and ";base64," in value[:100] and " " not in value):
                texts.append(value)
        elif isinstance(value, list):
            _add_texts(texts, value)
        elif isinstance(value, dict):
            data = value.get("data")
            if isinstance(data, str) and " " not in data and not _MEDIA_TYPE_KEYS.isdisjoint(value):
                del value["data"]
            _add_texts(texts, value.values())
    return texts

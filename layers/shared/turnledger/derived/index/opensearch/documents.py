"""A turn as one document, with a nested document for each passage.

Words are split here, by the built-in engine's rules, so that a query finds the same in both.
"""

import math
from collections.abc import Iterator

from turnledger.base.jsontext import Json
from turnledger.base.sequences import in_batches
from turnledger.base.storage.interface import Store
from turnledger.derived.index.building import member_for
from turnledger.derived.index.engine import spaced_words
from turnledger.derived.index.passages import readable_passages, without_repeats
from turnledger.derived.index.words import MAX_WORD_BYTES
from turnledger.record.turns import Turn

MAX_PASSAGES = 10_000
"""OpenSearch's limit on a document's nested ones. Past it, neighbours share one."""

MAX_TEXT_BYTES = 9_000_000
"""Of one turn's words. Amazon's smaller domains refuse a request over 10 MiB, and a document that
is refused would hold up the whole queue."""

CUT_SHORT = "_cut"
"""The last word of a turn that has more. No query has a word with this first character."""

_NO_WORD = "_"
_SORTED_ONLY = {"type": "integer", "index": False}

DEFINITION: Json = {
    "settings": {
        "analysis": {
            "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": MAX_WORD_BYTES}},
            "analyzer": {"words": {"type": "custom", "tokenizer": "spaces"}},
        }
    },
    "mappings": {
        "dynamic": "strict",
        "_source": {"enabled": False},
        "properties": {
            "position": {"type": "keyword"},
            "session": {"type": "keyword"},
            "project": {"type": "keyword"},
            "blob": {"type": "keyword", "index": False},
            "stamp": {"type": "long"},
            "passages": {
                "type": "nested",
                "properties": {
                    "first": _SORTED_ONLY,
                    "last": _SORTED_ONLY,
                    "words": {"type": "text", "analyzer": "words", "norms": False},
                },
            },
        },
    },
}


def document_for(store: Store, turn: Turn) -> Json:
    passages = list(_passages(store, turn))
    member = member_for(turn)
    return {
        "position": member.position,
        "session": member.session_id,
        "project": member.project,
        "blob": member.blob,
        "passages": [
            {
                "first": run[0][0],
                "last": run[-1][0],
                "words": [value for _, values in run for value in values],
            }
            for run in in_batches(passages, math.ceil(len(passages) / MAX_PASSAGES) or 1)
        ],
    }


def _passages(store: Store, turn: Turn) -> Iterator[tuple[int, list[str]]]:
    room = MAX_TEXT_BYTES
    for number, texts, inner in without_repeats(readable_passages(store, turn)):
        # A phrase never spans two values of a field, nor the gap between two inner words.
        values: list[str] = []
        for value in (*(spaced_words(text, _NO_WORD) for text in texts), _apart(inner.split())):
            if len(data := value.encode()) > room:
                yield number, [*values, data[:room].rpartition(b" ")[0].decode(), CUT_SHORT]
                return
            values.append(value)
            room = max(room - len(data) - len('"",'), 0)
        yield number, values


def _apart(words: list[str]) -> str:
    return f" {_NO_WORD} ".join(word for word in words if len(word) <= MAX_WORD_BYTES).lower()

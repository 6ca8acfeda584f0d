"""Taking secrets out of what is stored: those that today's rules find, and any given text."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from turnledger.base.errors import Invalid
from turnledger.base.jsontext import strings_in
from turnledger.base.redaction import redact
from turnledger.base.storage.interface import Store
from turnledger.base.storage.tables import R
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.features.deletion.erasure import request_scrub
from turnledger.record.posted import Posted
from turnledger.record.removed_text import (
    REMOVED,
    Fingerprint,
    RemovedText,
    spelling,
    texts_in,
    without,
)

T = TypeVar("T")

_SHORTEST_TEXT, _SHORTEST_LINE = 6, 20
# Records are read by these names and values, and would not survive losing them.
_OWN_WORDS = """[REDACTED] prompt response content output metrics modelUsage createdAt completedAt
    outcome completed interrupted running inputTokens outputTokens cacheReadTokens totalMs ttfeMs
    cacheCreationTokens cacheCreation1hTokens tool_use tool_result toolUseId isError thinking
    provider reader version status pending reviewed approved rejected documented decisionId
    metadata evidence eventIndex turnId chosen confidence rationale alternatives context choices
    requestId sessionId flowId project 0000-00-00T00:00:00.000Z"""


def spellings(text: str) -> list[str]:
    """The ways in which a text may have been stored."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    if len(text) < _SHORTEST_TEXT:
        raise Invalid(f"The text to remove must have at least {_SHORTEST_TEXT} characters.")
    if any(form in word for word in _OWN_WORDS.split() for form in (text, _as_time(text))):
        raise Invalid("The ledger's own records use this text, so it cannot be removed from them.")
    # An agent sees a file with a number before each line, and a diff with a sign.
    lines = (line.strip() for line in text.split("\n"))
    plain = [text, text.replace("\n", "\r\n"), *(x for x in lines if len(x) >= _SHORTEST_LINE)]
    if len(as_title := " ".join(text.split())) >= _SHORTEST_TEXT:
        plain.append(as_title)
    escaped = [spelling(text).decode(), html.escape(text), html.escape(text, quote=False)]
    return list(dict.fromkeys([*plain, *escaped, quote(text, safe="")]))


def _as_time(text: str) -> str:
    return re.sub("[0-9]", "0", text)


def _cut_starts(value: object, texts: Sequence[str]) -> Iterator[str]:
    """What is left of a text in a title or a quote that was cut in the middle of it."""
    for cut in (each[:-1] for each in strings_in(value) if each.endswith("…")):
        for text in texts:
            starts = (text[:size] for size in range(min(len(cut), len(text)), 0, -1))
            if len(start := next(filter(cut.endswith, starts), "")) >= _SHORTEST_TEXT:
                yield f"{start}…"


@dataclass
class Cleaner:
    store: Store
    texts: Sequence[str] = ()
    found: bool = False
    """Whether anything has been taken out since this was last cleared."""

    def value(self, value: T, also: Iterable[str] = ()) -> T:
        cleaned = redact(without(value, [*self.texts, *also]) if self.texts else value)
        if cleaned is not value and not self.found:
            self.found = True
            request_scrub(self.store)
        return cleaned

    def record(self, record: R, members: Iterable[str]) -> R:
        """A record with some of its members cleaned. The others are ids, times and totals."""
        whole = msgspec.to_builtins(record)
        texts = {name: whole[name] for name in members if name in whole}
        cleaned = self.value(texts, _cut_starts(texts, self.texts))
        return record if cleaned is texts else msgspec.convert(whole | cleaned, type(record))

    def turn(self, key: str, posted: Posted) -> Posted:
        whole: list[Any] = [posted.envelope, posted.events]
        if self.texts and (held := texts_in(whole, self.texts)):
            transact(self.store, partial(_remember, key=key, texts=held))
        envelope, events = self.value(whole)
        attribution = posted.attribution and self.record(posted.attribution, ["root"])
        return replace(posted, envelope=envelope, events=events, attribution=attribution)


def _remember(tx: Transaction, key: str, texts: list[str]) -> None:
    known = (tx.get(REMOVED, key) or RemovedText([])).fingerprints
    new = (text for text in texts if not any(each.is_of(spelling(text)) for each in known))
    tx.put(REMOVED, key, RemovedText([*known, *map(Fingerprint.of, new)]))

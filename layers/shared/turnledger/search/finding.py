"""Finding turns in the shards, newest first, opening each shard only when its time is reached."""

import time
from collections.abc import Iterator, Sequence

from turnledger.search.bounds import Bounds, Hit
from turnledger.search.engine import Phrase, compile_phrase, words_in
from turnledger.search.manifest import Shard
from turnledger.search.shelf import Shelf

_QUOTES = str.maketrans("“”„", '"""')


def phrases_in(query: str) -> list[Phrase]:
    """What a turn must hold. Only a pair of quotes has a meaning; `a/b.ts` is a phrase too."""
    pieces = query.translate(_QUOTES).split('"')
    texts: list[str] = []
    for at, piece in enumerate(pieces):
        is_quoted = at % 2 == 1 and at < len(pieces) - 1
        texts += [piece] if is_quoted else piece.split()
    return list(dict.fromkeys(filter(None, map(words_in, texts))))


class Hits:
    """An iterator, which past its deadline ends early rather than open an older shard."""

    def __init__(
        self,
        shelf: Shelf,
        shards: Sequence[Shard],
        phrases: Sequence[Phrase],
        bounds: Bounds,
        deadline: float,
    ) -> None:
        self._shelf, self._bounds, self._deadline = shelf, bounds, deadline
        self._queries = [compile_phrase(phrase) for phrase in phrases]
        in_range = (s for s in shards if s.newest >= bounds.low and s.oldest < bounds.high)
        self._unopened = sorted(in_range, key=lambda shard: shard.newest) if phrases else []
        self._next: list[tuple[Hit, Iterator[Hit]]] = []
        self._first_opened = ""
        self.stopped_at: str | None = None
        """If it ended early: every hit at or above this position was given."""

    def __iter__(self) -> Iterator[Hit]:
        return self

    def __next__(self) -> Hit:
        while self._unopened and self._unopened[-1].newest > self._best_position():
            newest = self._unopened[-1].newest
            # Stopping any sooner would give a cursor that leads back to this same search.
            if time.monotonic() > self._deadline and newest < self._first_opened:
                self.stopped_at = newest + "!"
                raise StopIteration
            self._first_opened = self._first_opened or min(newest, self._bounds.high[:-1])
            self._advance(self._hits_in(self._unopened.pop()))
        if not self._next:
            raise StopIteration
        hit, rest = self._next.pop()
        self._advance(rest)
        return hit

    def _best_position(self) -> str:
        return self._next[-1][0].member.position if self._next else ""

    def _advance(self, hits: Iterator[Hit]) -> None:
        if hit := next(hits, None):
            self._next.append((hit, hits))
            self._next.sort(key=lambda entry: entry[0].member.position)

    def _hits_in(self, shard: Shard) -> Iterator[Hit]:
        reader = self._shelf.reader(shard)
        if queries := reader.rarest_first(self._queries):
            members = self._shelf.members(shard)
            for number, passage in reader.matches(queries, self._bounds.numbers(members)):
                yield Hit(members[number], passage)

"""One shard's tantivy index: a document for each passage, and no stored text.

This is the only module that imports tantivy. Import it only where words are indexed or sought.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import tantivy
from tantivy import FieldType, Occur, Order, Query

from turnledger.derived.index.passages import PASSAGE_BITS, Folded
from turnledger.derived.index.words import MAX_WORD_BYTES, Phrase, fold, longer_hashes

_WRITER_HEAP_BYTES = 128_000_000
_HITS_PER_FETCH = 1024
_TURNS_PER_CHECK = 128
_FEW_TURNS = 32

_ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.remove_long(MAX_WORD_BYTES + 1))
    .filter(tantivy.Filter.lowercase())
    .build()
)
# A query keeps a word that is too long to be indexed, and so finds nothing rather than too much.
_QUERY_ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.lowercase())
    .build()
)
_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("words", tokenizer_name="words")
    .add_text_field("inner", tokenizer_name="words", index_option="basic")
    .add_unsigned_field("turn", indexed=True)
    # The turn's number and then the passage's, so that one sort gives each turn's first hit.
    .add_unsigned_field("place", fast=True)
    .build()
)


def words_in(text: str) -> Phrase:
    return tuple(_QUERY_ANALYZER.analyze(fold(text)))


def spaced_words(folded: str, too_long: str) -> str:
    """The words that would be indexed, for an engine that splits only at spaces."""
    words = _QUERY_ANALYZER.analyze(folded)
    if max(map(len, words), default=0) > MAX_WORD_BYTES // 4:
        words = [word if len(word.encode()) <= MAX_WORD_BYTES else too_long for word in words]
    return " ".join(words)


def write_index(
    folder: Path, turns: Iterable[Iterable[Folded]], run: Callable[[Callable[[], int]], object]
) -> None:
    """Index the passages of some turns, which are numbered from 0, in an empty folder.

    `run` calls the last, long step, which other threads need not wait for.
    """
    index = tantivy.Index(_SCHEMA, str(folder))
    index.register_tokenizer("words", _ANALYZER)
    writer = index.writer(_WRITER_HEAP_BYTES, num_threads=1)
    try:
        for number, passages in enumerate(turns):
            for document in _documents(number, passages):
                writer.add_document(document)
        run(writer.commit)
    except ValueError as error:
        raise OSError(error) from error  # This is how tantivy reports a full disk.
    finally:
        writer.wait_merging_threads()


def _documents(turn: int, passages: Iterable[Folded]) -> Iterator[tantivy.Document]:
    for passage, fresh, inner in passages:
        document = tantivy.Document()
        for text in fresh:
            document.add_text("words", text)
        document.add_text("inner", inner)
        document.add_unsigned("turn", turn)
        document.add_unsigned("place", turn << PASSAGE_BITS | passage)
        yield document


def compile_phrase(phrase: Phrase) -> Query:
    if len(phrase) > 1:
        return Query.phrase_query(_SCHEMA, "words", list(phrase))
    (word,) = phrase
    whole = Query.term_query(_SCHEMA, "words", word, "basic")
    ways = [whole, Query.term_query(_SCHEMA, "inner", word, "basic")]
    if pattern := longer_hashes(word):
        ways.append(Query.regex_query(_SCHEMA, "words", pattern))
    return Query.boolean_query([(Occur.Should, way) for way in ways])


class Reader:
    def __init__(self, folder: Path) -> None:
        self._searcher = tantivy.Index.open(str(folder)).searcher()

    def vocabulary(self) -> set[str]:
        terms = (self._searcher.terms_with_prefix(field, "") for field in ("words", "inner"))
        return {word for counted in terms for word, _ in counted}

    def matches(self, queries: Sequence[Query], among: Sequence[int]) -> Iterator[tuple[int, int]]:
        """Each of the turns `among` that meets every query, in order, with its best passage.

        That is the first to meet them all, or else the first to meet the rarest.
        """
        if len(queries) == 1:
            yield from self._first_hits(queries[0], among)
            return
        count = cache(lambda at: self._count(queries[at]))
        order = list(range(len(queries)))
        if len(among) >= _FEW_TURNS:  # Among a few, counting takes longer than it could save.
            order.sort(key=count)
        candidates = self._first_hits(queries[order[0]], among)
        while found := dict(islice(candidates, _TURNS_PER_CHECK)):
            firsts = {order[0]: found}
            for at in order[1:]:
                firsts[at] = found = dict(self._first_hits(queries[at], list(found)))
            together = dict(self._first_hits(_all_of(*queries), list(found)))
            for turn in found:
                best = together if turn in together else firsts[min(order, key=count)]
                yield turn, best[turn]

    def _count(self, query: Query) -> int:
        found: Any = self._searcher.search(query, 1, order_by_field="place")  # Stubs lack `count`.
        return int(found.count)

    def _first_hits(self, query: Query, among: Sequence[int]) -> Iterator[tuple[int, int]]:
        # Naming many turns in a query costs more than dropping a few hits in the others.
        is_narrowed, last = len(among) < _FEW_TURNS, -1
        while among:
            hits = self._searcher.search(
                _all_of(query, _in_turns(among)) if is_narrowed else query,
                _HITS_PER_FETCH,
                count=False,
                order_by_field="place",
                order=Order.Asc,
            ).hits
            wanted = among if isinstance(among, range) else set(among)
            for place, _ in hits:
                if place >> PASSAGE_BITS != last:
                    last, passage = divmod(place, 1 << PASSAGE_BITS)
                    if last in wanted:
                        yield last, passage
            if len(hits) < _HITS_PER_FETCH:
                return
            is_narrowed, among = True, among[bisect_right(among, last) :]


def _all_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def _in_turns(turns: Sequence[int]) -> Query:
    if turns[-1] - turns[0] < len(turns):
        low, high = turns[0] << PASSAGE_BITS, ((turns[-1] + 1) << PASSAGE_BITS) - 1
        return Query.range_query(_SCHEMA, "place", FieldType.Unsigned, low, high)
    if len(turns) > _TURNS_PER_CHECK:
        return Query.term_set_query(_SCHEMA, "turn", turns)
    # A set query first builds an automaton, which takes longer than a hundred term queries.
    terms = (Query.term_query(_SCHEMA, "turn", turn) for turn in turns)
    return Query.boolean_query([(Occur.Should, term) for term in terms])

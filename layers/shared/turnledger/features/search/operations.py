"""Searching all turns."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Annotated, Literal, NotRequired

from msgspec import Meta

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.replies import CursorFrame, Cuttable, Page
from turnledger.base.contract.requests import Id, ListRead, Time, Until
from turnledger.base.roles import READERS
from turnledger.base.storage.cursors import cursor_at, position_of
from turnledger.base.storage.interface import Store
from turnledger.base.storage.overlap import overlapped
from turnledger.base.storage.tables import FIRST, LAST
from turnledger.derived.index.bounds import Bounds
from turnledger.derived.index.engines import Engine, Engines, read_engines
from turnledger.derived.index.indexer import catch_up, is_behind, open_index, repair
from turnledger.derived.index.interface import EngineFault, Hit, Index
from turnledger.derived.index.manifest import WARNING_FULLNESS, Damaged
from turnledger.derived.index.passages import EventIndex, event_index, read_passage
from turnledger.features.search.snippets import SnippetFinder
from turnledger.record.flows import SESSIONS, Session, sessions_of
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import TURNS, Turn

SEARCH_SECONDS = 8
_ATTEMPTS = 4

Notes = Mapping[str, object]
_INDEXING: Notes = {"indexing": True}
_NEARLY_FULL = (
    "The built-in search index is {:.0%} full. Once it is full, new turns cannot be searched: "
    "move to OpenSearch, or set a retention period."
)
_NO_WORD = (
    "Punctuation, emoji and words over 256 bytes are not indexed, so turns may hold this query. "
    "To search one turn for it, run `turnledger search PATTERN --turn ID`."
)
_CUT_SHORT = (
    "Of a very long turn, OpenSearch holds only the first 9 MB of words. To search the rest of "
    "{}, run `turnledger search PATTERN --turn ID`."
)


class SearchQuery(ListRead):
    q: Annotated[str, Meta(min_length=1, max_length=2000, description='Words and "quoted phrases"')]
    session_id: Id | None = None
    flow_id: Id | None = None
    scope: str | None = None
    agent: str | None = None
    since: Time | None = None
    until: Until | None = None


class TurnMatch(Cuttable):
    turnId: str
    requestId: str
    sessionId: str
    createdAt: str
    eventIndex: EventIndex
    snippet: str


class SearchReply(CursorFrame):
    matches: list[TurnMatch]
    indexing: NotRequired[Literal[True]]
    warning: NotRequired[str]


def search(context: Context, query: SearchQuery) -> Page[TurnMatch]:
    """Find the turns that hold some words, tool output included. Newest first, one match a turn.

    `indexing` in the reply means that some turns are not searchable yet.
    """
    store, settings = context.store, context.settings
    deadline, attempts = time.monotonic() + settings.indexing_seconds, 0
    # A local search brings the index up to date and mends it. A remote one only reads.
    while True:
        engines = read_engines(store)
        notes: Notes = {}
        if is_behind(store, engines):
            notes = _catch_up(context, deadline) if store.folder else _INDEXING
            engines = read_engines(store)
        try:
            return _page_of_any(context, engines, query, notes)
        except Damaged as damage:
            # A shard also goes missing when the indexer replaces it during the search.
            attempts += 1
            if attempts == _ATTEMPTS:
                raise
            if store.folder:
                repair(store, settings, engines, damage)


def _catch_up(context: Context, deadline: float) -> Notes:
    try:
        return {} if catch_up(context.store, context.settings, deadline) else _INDEXING
    except EngineFault as fault:
        return {**_INDEXING, "warning": str(fault)}


def _page_of_any(
    context: Context, engines: Engines, query: SearchQuery, notes: Notes
) -> Page[TurnMatch]:
    """During a move, both ends are searched, or else the one that answers."""
    if engines.earlier:
        notes = {**notes, **_INDEXING}
        for some in ([engines.current, *engines.earlier], engines.earlier):
            with suppress(EngineFault, Damaged):
                return _page(context, some, query, notes)
    return _page(context, [engines.current], query, notes)


def _page(
    context: Context, engines: Sequence[Engine], query: SearchQuery, notes: Notes
) -> Page[TurnMatch]:
    from turnledger.derived.index.words import MAX_WORD_BYTES
    from turnledger.features.search.finding import Hits, phrases_in

    store, reader, phrases = context.store, ProjectReader.of(context), phrases_in(query.q)
    indexes = [open_index(store, context.settings, engine) for engine in engines]
    bounds, deadline = _bounds(reader, query), time.monotonic() + SEARCH_SECONDS
    hits = Hits(
        each.hits(phrases, bounds, query.limit + 1, deadline) for each in indexes if phrases
    )
    describe = partial(_describe, store, SnippetFinder(phrases))
    found: dict[str, TurnMatch] = {}
    while batch := list(islice(hits, query.limit - len(found))):
        shown = {
            turn.key: turn
            for turn in reader.existing(TURNS, (hit.key for hit in batch))
            if not query.agent or turn.agent == query.agent
        }
        heads = (shown.get(hit.key) for hit in batch)
        matches = overlapped(store, describe, list(zip(batch, heads, strict=True)))
        for hit, match in zip(batch, matches, strict=True):
            if match:
                found[hit.position] = match
    positions, has_more = list(found), next(hits, None)
    words = (word for phrase in phrases for word in phrase)
    is_unindexed = not phrases or any(len(word.encode()) > MAX_WORD_BYTES for word in words)
    warnings = [_NO_WORD] * is_unindexed + list(_warnings(context, reader, indexes[0], bounds))
    if warning := " ".join(warnings):
        notes = {**notes, "warning": f"{notes.get('warning', '')} {warning}".lstrip()}

    def frame(count: int) -> dict[str, object]:
        after = positions[count - 1] if has_more or count < len(found) else hits.stopped_at
        return {"nextCursor": after and cursor_at(after), **notes}

    return Page("matches", list(found.values()), frame)


def _warnings(
    context: Context, reader: ProjectReader, index: Index, bounds: Bounds
) -> Iterator[str]:
    if context.caller.is_admin and (fullness := index.fullness()) >= WARNING_FULLNESS:
        yield _NEARLY_FULL.format(fullness)
    if cut := [turn.id for turn in reader.existing(TURNS, index.cut_short(bounds)) if turn.visible]:
        yield _CUT_SHORT.format(", ".join(cut))


def _bounds(reader: ProjectReader, query: SearchQuery) -> Bounds:
    low, high = query.since or FIRST, (query.until or "") + LAST
    if query.cursor:
        high = min(high, position_of(query.cursor))
    sessions = _sessions(reader.store, query)
    if sessions is None:
        return Bounds(low, high, None, reader.within(query.scope))
    # A session knows the span of its turns, so that most shards need not be opened.
    spans = [session.span for session in sessions if session.span]
    low = max(low, min((earliest for earliest, _ in spans), default=LAST))
    high = min(high, max((latest + LAST for _, latest in spans), default=FIRST))
    ids = frozenset(session.id for session in sessions)
    return Bounds(low, high, ids, reader.within(query.scope))


def _sessions(store: Store, query: SearchQuery) -> list[Session] | None:
    if query.session_id:
        named = SESSIONS.existing(store, [query.session_id])
        return [session for session in named if query.flow_id in (None, session.flow_id)]
    return sessions_of(store, query.flow_id) if query.flow_id else None


def _describe(
    store: Store, finder: SnippetFinder, found: tuple[Hit, Turn | None]
) -> TurnMatch | None:
    """None for a turn that has been deleted, or rewritten without the words, since its indexing."""
    hit, turn = found
    if turn is None or not turn.visible:
        return None
    # A run that ends at the response spans numbers that no event has.
    passages = [
        *hit.passages[:-1][: turn.log.count("events") + 1 - hit.passages[0]],
        hit.passages[-1],
    ]
    snippets = ((at, finder.snippet(read_passage(store, turn, at))) for at in passages)
    passage, snippet = next((one for one in snippets if one[1] is not None), (passages[0], None))
    if snippet is None and turn.log.blob != hit.blob:
        return None
    return {
        "turnId": turn.id,
        "requestId": turn.request_id,
        "sessionId": turn.session_id,
        "createdAt": turn.created_at,
        "eventIndex": event_index(passage),
        "snippet": snippet or "",
    }


SEARCH = Operation("GET", "/api/gv/search", search, READERS, SearchReply, tool="konui_search")
OPERATIONS = (SEARCH,)

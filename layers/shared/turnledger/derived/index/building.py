"""Making shards from turns, and deciding which to merge and which to group by project.

Recent turns are sharded by time alone, so that most searches of all projects end in a shard or
two. Older ones are sorted by project, a group of shards at a time, so that a search of one project,
which has to go much further back, opens about one shard of each group.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, TypeVar

from turnledger.base.sequences import in_batches
from turnledger.base.storage.interface import Store
from turnledger.base.storage.overlap import overlapped
from turnledger.derived.index.bloom import OPEN_BLOOM, make_bloom
from turnledger.derived.index.manifest import Member, Shard, project_bit
from turnledger.derived.index.passages import Folded, readable_passages, without_repeats
from turnledger.derived.index.shard_store import ShardStore
from turnledger.record.turns import TURNS, Turn

T = TypeVar("T")

MAX_WEIGHT = 8_000_000
"""Bounds what one deletion has to index again, and what a reader fetches at a time."""

_TURN_WEIGHT, _BLOCK_WEIGHT = 2_000, 16_000
_MERGED_AT_ONCE = 6
_RECENT_SHARDS, _GROUP_SHARDS = 2, 8
# A longer turn may have more words than there is memory to list.
_LONGEST_FILTERED = 16_000_000


class Run(NamedTuple):
    """The turns of one shard."""

    turns: Sequence[Turn]
    by_project: bool = False


def in_shards(turns: Iterable[Turn], *, by_project: bool = False) -> list[Run]:
    """Turns in runs that each fit one shard: from the newest, or else a project at a time."""
    ordered = sorted(turns, key=_position, reverse=True)
    if by_project:
        ordered.sort(key=lambda turn: (project_bit(turn.project), turn.project))
    runs: list[list[Turn]] = []
    room = 0
    for turn in ordered:
        if (room := room - _weight(turn)) < 0:
            runs.append([])
            room = MAX_WEIGHT - _weight(turn)
        runs[-1].append(turn)
    return [Run(run, by_project) for run in runs]


def in_new_shards(turns: Iterable[Turn]) -> Iterator[Run]:
    """Of very many turns, the older are grouped at once, which spares indexing them again."""
    runs = in_shards(turns)
    yield from runs[:_RECENT_SHARDS]
    for group in in_batches(runs[_RECENT_SHARDS:], _GROUP_SHARDS):
        if len(group) > _GROUP_SHARDS / 2:
            group = in_shards(chain(*(run.turns for run in group)), by_project=True)
        yield from group


def worth_compacting(shards: Sequence[Shard]) -> tuple[list[Shard], bool]:
    """Shards that a service should build again, if any, and whether by project.

    They are the oldest that mix projects, once those would fill a group and leave the recent ones.
    Until then a search of one project opens each, so the partly filled are joined.
    """
    mixed = sorted((shard for shard in shards if not shard.projects), key=lambda one: one.newest)
    if sum(shard.weight for shard in mixed) >= (_GROUP_SHARDS + _RECENT_SHARDS) * MAX_WEIGHT:
        return _first_within(mixed, _GROUP_SHARDS * MAX_WEIGHT) or mixed[:1], True
    partly = [one for one in mixed if MAX_WEIGHT / _MERGED_AT_ONCE < one.weight <= MAX_WEIGHT / 2]
    joined = _first_within(partly, MAX_WEIGHT)
    return joined if joined != partly else [], False


def _first_within(shards: list[Shard], weight: int) -> list[Shard]:
    return shards[: bisect_right(list(accumulate(shard.weight for shard in shards)), weight)]


def worth_merging(shards: Sequence[Shard]) -> list[Shard]:
    """Small shards of like weight, once there are enough. Each turn is merged only a few times."""
    tiers: dict[int, list[Shard]] = {}
    for shard in sorted(shards, key=lambda shard: shard.newest):
        if tier := int(math.log(max(MAX_WEIGHT / shard.weight, 1), _MERGED_AT_ONCE)):
            tiers.setdefault(tier, []).append(shard)
            if len(tiers[tier]) == _MERGED_AT_ONCE:
                return tiers[tier]
    return []


def member_for(turn: Turn) -> Member:
    return Member(_position(turn), turn.log.blob, turn.session_id, turn.project, turn.derivation)


def build_shards(shard_store: ShardStore, runs: Iterable[Run]) -> Iterator[Shard | None]:
    """Each is built when it is asked for, and is None if no turn of it can be read."""
    texts = (_RunText(shard_store.store, run) for run in chain(runs, [Run(())]))
    for text, following in pairwise(texts):
        yield _build(shard_store, text, following)


class _RunText:
    """The text of a run's turns. Some of it may be read before it is wanted."""

    def __init__(self, store: Store, run: Run) -> None:
        self.by_project = run.by_project
        self.turns: list[Turn] = []
        """Those that have been read, newest first."""
        self.is_vast = False
        self._ready: list[list[Folded]] = []
        self._unread = self._read(store, sorted(run.turns, key=_position, reverse=True))

    def __iter__(self) -> Iterator[list[Folded]]:
        while self._ready:
            yield self._ready.pop(0)
        yield from self._unread

    def read_during(self, job: Callable[[], T]) -> T:
        """Read ahead while tantivy, which leaves Python idle, finishes the shard before."""
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as pool:
            result = pool.submit(job)
            while not result.done() and (turn := next(self._unread, None)) is not None:
                self._ready.append(turn)
            return result.result()

    def _read(self, store: Store, turns: Sequence[Turn]) -> Iterator[list[Folded]]:
        texts = overlapped(store, partial(readable_passages, store), turns)
        for turn, passages in zip(turns, texts, strict=True):
            if passages:
                self.turns.append(turn)
                length = sum(sum(map(len, strings)) for _, strings in passages)
                self.is_vast |= length > _LONGEST_FILTERED
                yield list(without_repeats(passages))


def _build(shard_store: ShardStore, text: _RunText, following: _RunText) -> Shard | None:
    from turnledger.derived.index.engine import Reader, write_index

    def finish(commit: Callable[[], int]) -> int:
        # There may not be memory for two vast turns at once.
        return commit() if text.is_vast else following.read_during(commit)

    draft = shard_store.blank()
    write_index(draft, text, finish)
    if not (turns := text.turns):
        return None
    vocabulary = Reader(draft).vocabulary
    bloom = OPEN_BLOOM if text.is_vast else make_bloom(following.read_during(vocabulary))
    projects = sum({project_bit(turn.project) for turn in turns}) if text.by_project else 0
    members, weight = list(map(member_for, turns)), sum(map(_weight, turns))
    return shard_store.add(draft, members, bloom, weight, projects)


def _position(turn: Turn) -> str:
    return TURNS.position(turn.key, turn)


def _weight(turn: Turn) -> int:
    """About the stored size of its text. Blocks count too, since some text compresses away."""
    events, envelope = turn.log.series["events"].offsets, turn.log.series["turn"].offsets
    stored = events[-1] - events[0] + envelope[-1] - envelope[0]
    return _TURN_WEIGHT + max(stored, _BLOCK_WEIGHT * (len(events) - 2))

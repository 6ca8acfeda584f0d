"""Getting turns in: import, posting, and the disk that they take."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Protocol

from benchmarks.harness import milliseconds
from benchmarks.rivals import phoenix
from benchmarks.rivals.bench import Bench
from benchmarks.rivals.figures import Figure, Target
from benchmarks.samples import Call, Posting, typical_calls
from benchmarks.servers import Connection, Server, Turnledger, wait_for

_IMPORT, _POST, _DISK = Target(1, 2), Target(10, 30), Target(3 / 2, 2)
_IMPORT_RUNS = 5
_SINGLE_TURNS, _BULK_TURNS, _MANY_CLIENTS = 11, 32, 4
# Asking Phoenix more often would take time from its writer.
_SINGLE_POLL_SECONDS, _BULK_POLL_SECONDS = 0.025, 0.25


def importing(bench: Bench) -> list[Figure]:
    runs = []
    for _ in range(1 + _IMPORT_RUNS):
        pair = bench.pair(bench.projects)
        readable = milliseconds(partial(pair.ours.load, pair.projects))
        searchable = readable + milliseconds(pair.ours.index)
        runs.append((readable, searchable, milliseconds(pair.theirs.load)))
    readable, searchable, theirs = map(statistics.median, zip(*runs[1:], strict=True))
    note = (
        f"{_megabytes(bench.projects.rglob('*')):.1f} MB into an empty store, from start until "
        f"exit; medians of {_IMPORT_RUNS} runs in turn. Turnledger holds "
        f"{pair.ours.load(pair.projects)['unchanged']} turns, redacted and examined, with all tool "
        f"output. agentsview ({pair.theirs.load()}) is written in Go, keeps no Read or Glob "
        "results, and indexes messages but not tool text."
    )
    indexed = "The import and then one `turnledger search`, which indexes all text first."
    return [
        Figure("Import", "ms", readable, theirs, "agentsview", _IMPORT, note),
        Figure(
            "Import and index", "ms", searchable, theirs, "agentsview", _IMPORT, indexed, aside=True
        ),
    ]


def disk(bench: Bench) -> list[Figure]:
    pair = bench.pair(bench.projects).load()
    ours, theirs = _megabytes(pair.ours.data.rglob("*")), _megabytes(pair.theirs.database_files())
    database = _megabytes(pair.ours.data.glob("*.db*"))
    note = (
        f"Blocks in use after import, indexing and a clean exit. Turnledger's whole folder counts, "
        f"of which the database is {database:.1f} MB. Only agentsview's database counts, before "
        "its server adds to it; it keeps no Read or Glob results and no index of tool text."
    )
    return [Figure("Disk, with the index", "MB", ours, theirs, "agentsview", _DISK, note)]


def _megabytes(paths: Iterable[Path]) -> float:
    return sum(path.stat().st_blocks * 512 for path in paths) / 1e6


class Postable(Protocol):
    def post(self, client: Connection) -> None: ...
    def is_readable(self, client: Connection) -> bool: ...


def posting(bench: Bench) -> list[Figure]:
    """The servers run one after the other, since both go on working after they reply."""
    with Turnledger(bench.folder()).serve() as server:
        ours = _post_to(server, Posting)
    with phoenix.serve(bench.rivals, bench.folder()) as server:
        theirs = _post_to(server, phoenix.Trace)
    latency, one, many = zip(ours, theirs, strict=True)
    single = (
        f"Median of {_SINGLE_TURNS} different turns of 180 events, the same for both. Turnledger "
        "redacts, examines and stores before it replies, and indexes in the background. Phoenix "
        f"replies first, and is then asked every {_SINGLE_POLL_SECONDS * 1000:.0f} ms, which "
        "takes a little of its time."
    )
    bulk = f"{_BULK_TURNS} such turns from one client, until all are readable."
    rate = partial(Figure, rival="Phoenix", target=_POST, more_is_better=True)
    return [
        Figure("350 KB turn, POST until readable", "ms", *latency, "Phoenix", _POST, single),
        rate("Turns a second", "/s", *one, note=bulk),
        rate(f"Turns a second, from {_MANY_CLIENTS} clients", "/s", *many, aside=True),
    ]


def _post_to(server: Server, prepare: Callable[[list[Call]], Postable]) -> list[float]:
    """Milliseconds for one turn, and turns a second from one client and from several."""

    def turns(name: str, count: int) -> list[Postable]:
        return [prepare(typical_calls((name, number))) for number in range(count)]

    def until_readable(turn: Postable) -> None:
        turn.post(server.client)
        wait_for(partial(turn.is_readable, server.client), _SINGLE_POLL_SECONDS)

    server.settle()
    _rate(server, turns("warming", 2 * _MANY_CLIENTS), _MANY_CLIENTS)
    singles = [milliseconds(partial(until_readable, t)) for t in turns("single", _SINGLE_TURNS)]
    rates = [_rate(server, turns(f"bulk{n}", _BULK_TURNS), n) for n in (1, _MANY_CLIENTS)]
    return [statistics.median(singles), *rates]


def _rate(server: Server, turns: Sequence[Postable], clients: int) -> float:
    def post(share: Sequence[Postable]) -> None:
        with closing(server.connect()) as client:
            for turn in share:
                turn.post(client)

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(post, (turns[first::clients] for first in range(clients))))
    server.client.close()  # Phoenix drops a connection that has been idle.
    for last in turns[-clients:]:
        wait_for(partial(last.is_readable, server.client), _BULK_POLL_SECONDS)
    seconds = time.perf_counter() - start
    if not all(turn.is_readable(server.client) for turn in turns):
        raise RuntimeError("A later turn was readable before an earlier one.")
    return len(turns) / seconds

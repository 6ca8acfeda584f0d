"""What `resume` and `digest` cost at 100,000 turns against 1,000, in CPU time through the handler.

Run `python -m benchmarks.resume [--turns 100000]`. Ten projects share a turn every five minutes.
The last 1,000 turns are posted, and the rest are copies of their rows. The two ledgers take turns,
so that drift touches both alike.
"""

import statistics
import time
from collections.abc import Sequence
from functools import partial
from itertools import cycle, product

import click
from msgspec import structs

from benchmarks.harness import Ledger, real_turns, scratch_ledger, store_quickly, verdict
from benchmarks.search import made_turn, shared_file
from turnledger.base import times
from turnledger.base.jsontext import Json
from turnledger.base.sequences import in_batches
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.record.flows import ensure_session
from turnledger.record.turn_saving import save_turn
from turnledger.record.turns import SHARES, Share, Turn
from turnledger.record.usage import quarter_of

FEW, MANY = 1_000, 100_000
MOST_SLOWDOWN = 2
_EVENTS, _RUNS, _AT_ONCE = 4, 15, 4
_SPAN_MILLIS = FEW * 300_000


def _post(ledger: Ledger) -> list[tuple[Turn, Share]]:
    """Each turn costs what a real one did."""
    store, stored = ledger.app.store, []
    for number, source in zip(range(FEW), cycle(real_turns())):
        spent = {name: source[name] for name in ("model", "tokenUsage") if name in source}
        turn = store_quickly(store, made_turn(number, source, _EVENTS) | spent | {"branch": "main"})
        assert turn is not None
        stored += [(turn, share) for share in SHARES.existing(store, [turn.key])]
    return stored


def _copy_back(tx: Transaction, turns: Sequence[tuple[Turn, Share]], round: int) -> None:
    """The same turns in earlier days. Neither read opens a log, so the copies share theirs."""
    for turn, share in turns:
        at = times.from_millis(times.to_millis(turn.created_at) - round * _SPAN_MILLIS)
        names = dict.fromkeys(("key", "id", "request_id"), f"{round}-{turn.key}")
        session = ensure_session(tx, f"{round}-{turn.session_id}", at=at, by="benchmark")
        usage = [structs.replace(line, day=at[:10], quarter=quarter_of(at)) for line in share.usage]
        copy = structs.replace(turn, **names, session_id=session.id, created_at=at)
        save_turn(tx, copy, Share(share.totals, usage))


def _reads(last: str) -> dict[str, tuple[str, Json]]:
    week = times.from_millis(times.to_millis(last) - 7 * times.DAY_SECONDS * 1000)
    project = {"scope": "project1", "branch": "main"}
    missing = ",".join(f"lib/file{number}.py" for number in range(20))
    a_week, all_time = {"since": week, "until": last}, {"since": "2000-01-01", "until": last}
    return {
        "resume": ("resume", project),
        "resume, a rare word": ("resume", project | {"q": "parser"}),
        "resume, common words": ("resume", project | {"q": "fix test"}),
        "resume, a file": ("resume", project | {"files": shared_file(20)}),
        "resume, a folder": ("resume", project | {"files": "src"}),
        "resume, unknown files": ("resume", project | {"files": missing}),
        "digest, a week": ("digest", a_week),
        "digest, all time": ("digest", all_time),
        "one project, a week": ("digest", a_week | {"scope": "project1"}),
        "one project, all time": ("digest", all_time | {"scope": "project1"}),
    }


def _cpu_milliseconds(ledger: Ledger, name: str, query: Json) -> float:
    started = time.process_time()
    ledger.send("GET", f"/api/gv/{name}", **query)
    return (time.process_time() - started) * 1000


@click.command()
@click.option("--turns", type=click.IntRange(FEW), default=MANY, show_default=True)
def main(turns: int) -> None:
    with scratch_ledger() as small, scratch_ledger() as large:
        _post(small)
        stored = _post(large)
        for round, batch in product(range(1, turns // FEW), list(in_batches(stored, _AT_ONCE))):
            transact(large.app.store, partial(_copy_back, turns=batch, round=round))
        for label, read in _reads(stored[-1][0].created_at).items():
            runs = [
                [_cpu_milliseconds(each, *read) for each in (small, large)] for _ in range(_RUNS)
            ]
            few, many = map(statistics.median, zip(*runs, strict=True))
            print(
                f"{label:22} {FEW:,} turns: {few:.1f} ms   {turns:,} turns: {many:.1f} ms   "
                f"{many / few:.2f} times: {verdict(many / few <= MOST_SLOWDOWN)}"
            )


if __name__ == "__main__":
    main()

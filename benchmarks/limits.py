"""The largest turns that are allowed, and bodies just past each limit.

Each case runs in a fresh process whose address space is capped, over a scratch SQLite store.
Round trips are the calls that DynamoDB and S3 would have received.

    python -m benchmarks.limits [WORD ...]    # only the cases whose name holds one of the words
"""

import gzip
import json
import math
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar, cast

from turnledger.base.bodies import MAX_BODY_BYTES
from turnledger.base.jsontext import MAX_DEPTH, MAX_VALUES, Json, encode
from turnledger.base.redaction import MAX_SUSPECTS
from turnledger.base.roles import Caller
from turnledger.base.settings import Settings
from turnledger.base.storage.interface import Store
from turnledger.base.storage.sqlite import SqliteStore
from turnledger.features.ingest.wire import MAX_EVENTS
from turnledger.serve.http.app import App
from turnledger.serve.http.functions import endpoints
from turnledger.serve.http.gateway import event_for

T = TypeVar("T")

INGEST_MB, INGEST_SECONDS = 3008, 20
"""The ingest function's memory in template.yaml, and two thirds of its time."""
INDEX_SECONDS = 300
"""The indexer's time-out. It has the same memory."""
REFUSAL_MB, REFUSAL_SECONDS = 1024, 1

_ROOM = MAX_BODY_BYTES - 10_000
_CALLS = MAX_EVENTS // 2
_VALUES = MAX_VALUES - 100
_KEYS_PER_BATCH = 100
_READS = (
    ("/api/gv/turns/t1", ""),
    ("/api/gv/turns/t1", "mode=full"),
    ("/api/gv/turns/t1/events/prompt", "field=/text"),
    ("/api/gv/turns/t1/tool-calls", ""),
    ("/api/gv/turns/t1/changes", ""),
    ("/api/gv/turns/t1/search", "pattern=absent"),
    ("/api/gv/flows", ""),
    ("/turns/t1", ""),
)


def _turn(events: Iterable[object] = (), **members: object) -> bytes:
    turn = {"id": "t1", "sessionId": "s1", "prompt": "Go", "workingHistory": list(events)}
    return encode({"turn": turn | members})


def _prose(length: int) -> str:
    """Words that compress about as well as a transcript does."""
    dice = random.Random(length)
    words = [dice.randbytes(dice.randint(1, 4)).hex() for _ in range(5000)]
    page = " ".join(dice.choices(words, k=min(length, 2**20) // 4))
    return _filled(page, length)


def _filled(unit: str, length: int = _ROOM) -> str:
    """`unit`, repeated up to `length` bytes of JSON."""
    return (unit * max(length // (len(encode(unit)) - 2), 1))[:length]


def _say(text: str) -> Json:
    return {"type": "text", "text": text}


def _calls(tool: str, make: Callable[[int], tuple[Json, str]], count: int = _CALLS) -> bytes:
    events: list[Json] = []
    for number in range(count):
        arguments, output = make(number)
        events.append({"type": "tool_use", "tool": tool, "input": arguments})
        events.append({"type": "tool_result", "tool": tool, "output": output})
    return _turn(events)


def _shell(command: str, output: str, count: int = _CALLS) -> bytes:
    """`{}` stands for a number that differs with each call."""

    def make(number: int) -> tuple[Json, str]:
        sha = f"{number + 1:07x}"
        return {"command": command.replace("{}", sha)}, output.replace("{}", sha)

    return _calls("Bash", make, count)


def _edits() -> bytes:
    change = {"old_string": _prose(500), "new_string": _prose(600)}
    return _calls("Edit", lambda number: ({"file_path": f"src/{number}.py", **change}, "ok"))


def _patch() -> str:
    files = (f"*** Add File: src/{number}.py\n+a\n" for number in range(_ROOM // 36))
    return f"*** Begin Patch\n{''.join(files)}*** End Patch"


def _secrets(events: int) -> bytes:
    key = "ghp_" + "a1B2c3D4e5" * 3
    each = _ROOM // events // 44 - 1
    return _turn(
        _say(" ".join(f"{key}{(event + line) % 10**6:06}" for line in range(each)))
        for event in range(events)
    )


def _members(count: int) -> Json:
    return {f"m{number}": number for number in range(count)}


ALLOWED: dict[str, Callable[[], bytes]] = {
    "one value": lambda: _turn([_say(_prose(_ROOM))]),
    "one value of emoji": lambda: _turn([_say(_filled("a🙂"))]),
    "one value of half emoji": lambda: _turn([_say(_filled("_ud83d"))]).replace(b"_u", b"\\u"),
    "7 million distinct words": lambda: _turn([_say(" ".join(_members(7_000_000)))]),
    "one value of short lines": lambda: _shell("pytest", _filled("a\n"), 1),
    "100,000 events": lambda: _turn([_say(_prose(640))] * MAX_EVENTS),
    "50,000 test runs": lambda: _shell("cd {} && pytest -q", _prose(1100) + "\n3 passed in 1s"),
    "50,000 commits": lambda: _shell("git commit -m 'Fix {}'", "[main {}] Fix\n" + _prose(1100)),
    "50,000 edited files": _edits,
    "long shell scripts": lambda: _shell(_filled("git commit -m {};", 60_000), "", 800),
    "50,000 shell scripts": lambda: _shell(_filled("pytest a b;", 1200), "1 failed in 1s"),
    "50,000 long pipelines": lambda: _shell("pytest" + "|a" * 600, ""),
    "one call, repeated": lambda: _shell("pytest", _filled("FAILED a.py::b\n", 1200)),
    "one test, failing often": lambda: _shell(
        "pytest", "".join(f"FAILED a.py::b {n}\n" for n in range(64))
    ),
    "a patch of many files": lambda: _calls(
        "apply_patch", lambda _: ({"input": _patch()}, "ok"), 1
    ),
    "100,000 errors": lambda: _turn([{"type": "error", "text": _prose(630)}] * MAX_EVENTS),
    "stated choices": lambda: _turn([_say(_filled("I chose a over b. ", 640))] * MAX_EVENTS),
    "2 million numbers": lambda: _turn([{"type": "data", "values": [0] * _VALUES}]),
    "2 million strings": lambda: _turn([{"type": "data", "values": list(_members(_VALUES))}]),
    "a million objects": lambda: _turn([{"type": "data", "values": [{}] * (_VALUES // 2)}]),
    "secrets in one value": lambda: _secrets(1),
    "secrets in every event": lambda: _secrets(MAX_EVENTS),
    "100,000 named secrets": lambda: _turn(
        extra=[f"password=x9Zq{number} {'a' * 300}" for number in range(MAX_SUSPECTS)]
    ),
    "a secret of short lines": lambda: _turn([_say("password: |" + _filled("\n a"))]),
    "a huge prompt": lambda: _turn(prompt=_prose(_ROOM)),
    "a huge answer": lambda: _turn(output=_prose(_ROOM)),
    "a huge path": lambda: _calls("Write", lambda _: ({"file_path": _prose(_ROOM)}, "ok"), 1),
    "a huge tool name": lambda: _calls(_prose(_ROOM // 2), lambda _: ({}, "ok"), 1),
    "a huge unknown member": lambda: _turn(extra=_prose(_ROOM)),
    "2 million unknown members": lambda: _turn(**_members(_VALUES)),
    "100,000 model requests": lambda: _turn(
        modelUsage=[{"model": "claude-sonnet-4-5", "inputTokens": n} for n in range(MAX_EVENTS)]
    ),
}
REFUSED: dict[str, Callable[[], bytes]] = {
    "a byte over 64 MB": lambda: b" " * (MAX_BODY_BYTES + 1),
    "4 GB in gzip": lambda: gzip.compress(b" " * 2**26) * 64,
    "an event too many": lambda: _turn([_say(_prose(640))] * (MAX_EVENTS + 1)),
    "an event too many, with secrets": lambda: _secrets(MAX_EVENTS + 1),
    "named secrets in one value": lambda: _turn([_say(_filled("password=hunter2x9Zq\n"))]),
    "secrets as members": lambda: _turn(extra=[{"password": "x9Zq"}] * (_VALUES // 2)),
    "a call too many": lambda: _turn(toolCalls=[{"output": ""}] * (_CALLS + 1)),
    "a million calls": lambda: _turn(toolCalls=[{}] * (_VALUES // 2)),
    "a million model requests": lambda: _turn(modelUsage=[{}] * (_VALUES // 2)),
    "20 million values": lambda: _turn(extra=[[]] * 20_000_000),
    "a level too deep": lambda: _turn(extra=json.loads("[" * MAX_DEPTH + "]" * MAX_DEPTH)),
    "a million levels": lambda: b"[" * 10**6,
    "2 million faults": lambda: _turn(toolCalls=[0] * _VALUES),
    "2 million unknown arguments": lambda: encode(_members(_VALUES)),
    "64 MB that end in a fault": lambda: _turn([_say(_filled("\\"))])[:-1],
}


class _Counted:
    """A store that counts its round trips."""

    def __init__(self, store: Store) -> None:
        self._store, self.folder, self.trips = store, store.folder, 0

    def __getattr__(self, name: str) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            batches = math.ceil(len(arguments[0]) / _KEYS_PER_BATCH) if name == "get_many" else 1
            self.trips += 0 if name == "sync" else batches
            return getattr(self._store, name)(*arguments, **options)

        return call


def _send(app: App, method: str, path: str, query: str = "", body: bytes = b"") -> Json:
    started = time.process_time()
    reply = app(event_for(method, path, query, {}, body), caller=Caller("owner"))
    return {"status": reply["statusCode"], "seconds": time.process_time() - started}


def _build(name: str, folder: Path) -> None:
    (folder / "body").write_bytes((ALLOWED | REFUSED)[name]())


def _measure(name: str, folder: Path) -> tuple[bool, str]:
    """Whether the case keeps to its bounds, and its figures."""
    megabytes = INGEST_MB if name in ALLOWED else REFUSAL_MB
    resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (INDEX_SECONDS, INDEX_SECONDS))
    store, body = _Counted(SqliteStore(folder / "ledger.db")), (folder / "body").read_bytes()
    app = App(endpoints(), cast(Store, store), Settings(), report=lambda _: None)
    post = _send(app, "POST", "/api/gv/turns", body=body)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    figures = f"{len(body) / 2**20:5.1f} MB  {post['status']}  {post['seconds']:5.2f} s {peak:5} MB"
    if name in REFUSED:
        return post["status"] in (400, 413) and post["seconds"] < REFUSAL_SECONDS, figures
    trips, reads = store.trips, {read: _send(app, "GET", *read) for read in _READS}
    slowest = max(reads, key=lambda read: (reads[read]["status"], reads[read]["seconds"]))
    indexing = _send(app, "GET", "/api/gv/search", "q=absent")
    figures += f" {trips:5} trips {indexing['seconds']:6.2f} s"
    figures += f" {reads[slowest]['seconds']:5.2f} s for {'?'.join(slowest)}"
    in_time = max(post["seconds"], reads[slowest]["seconds"]) < INGEST_SECONDS
    statuses = post["status"], reads[slowest]["status"], indexing["status"]
    return statuses == (201, 200, 200) and in_time, figures


def _apart(work: Callable[[str, Path], T], name: str, folder: Path) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, name, folder).result()


def main(words: list[str]) -> None:
    print(f"{'':32} body, status, CPU, peak memory, round trips, indexing, the slowest read")
    missed = []
    for name in ALLOWED | REFUSED:
        if words and not any(word in name for word in words):
            continue
        with tempfile.TemporaryDirectory() as folder:
            _apart(_build, name, Path(folder))
            try:
                kept, figures = _apart(_measure, name, Path(folder))
            except BrokenExecutor:
                kept, figures = False, "ran out of time or memory"
        print(f"{name:32} {figures}{'' if kept else '  MISSED'}", flush=True)
        missed += [] if kept else [name]
    sys.exit(f"Out of bounds: {', '.join(missed)}" if missed else None)


if __name__ == "__main__":
    main(sys.argv[1:])

"""A passing fault gives 503 with Retry-After, and sending the request again converges."""

import itertools
import math
import re
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.aws_faults import cancelled, injected, lost_reply, refusal, time_out
from tests.faults import EVERY_CALL, FaultyStore, RecordingStore
from tests.faults import WRITES as STORE_WRITES
from tests.hardening.routes import API, CALLS, FILES, READ, each
from turnledger.features.deletion.erasure import erase_queued, work_through

# A browser sends no Idempotency-Key, and each call of a file tool is audited in its own right.
WRITES = [call for call in API if call.method != "GET" and call.roles != FILES]
ATTEMPTS = 3
"""botocore's own, each of which must fail before the caller hears of it."""

_CHOSEN = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z|_[0-9A-Z]{26}|\b[0-9a-f]{16}\b")


def contents(owner):
    """All that the API tells of a ledger, less the ids and times that the server chose."""
    lists = ("flows", "sessions", "turns", "decisions", "usage")
    texts = [owner.get("/api/gv/export", maxBytes=10**6)["text"]]
    texts += (
        owner.request("GET", f"/api/gv/{name}", maxBytes=10**6).body.decode() for name in lists
    )
    texts += (token["role"] for token in owner.get("/api/gv/tokens")["tokens"])
    return sorted(_CHOSEN.sub("", "\n".join(texts)).splitlines())


def outcome(ledger, recording):
    """The contents, and how many rows of each kind a request has left."""
    work_through(erase_queued(recording), None)  # As the background work does, within seconds.
    kinds = Counter(key.partition.partition("#")[0] for key in recording.rows())
    ledger.use(ledger.store)
    return contents(ledger.owner), kinds, len(list(ledger.store.list_blobs("")))


def assert_passing(reply):
    assert (reply.status, reply.headers.get("Retry-After")) == (503, "1"), reply.body


def assert_done(call, reply):
    revoked_already = call.route == "DELETE /api/gv/tokens/{id}" and reply.status == 404
    assert reply.status < 400 or reply.status == 405 or revoked_already, reply.body


@pytest.mark.parametrize(**each(WRITES))
def test_a_fault_at_any_call_of_the_store_then_a_retry_ends_as_a_clean_write(
    ledger, call, monkeypatch
):
    # A rewrite's time is in its log, so a later retry would leave a draft for the daily pass.
    clock = SimpleNamespace(now=lambda: "2026-02-01T09:30:00.000Z")
    monkeypatch.setattr("turnledger.features.ingest.transaction.times", clock)
    # On a loaded machine, a redaction would stop partway and hand back a cursor.
    monkeypatch.setattr("turnledger.features.rebuild.removal.REQUEST_SECONDS", math.inf)

    def attempt(number, takes_effect):
        ready, client = call.on(ledger.reset()), ledger.caller_of(call)
        recording = RecordingStore(ledger.store)
        ledger.use(faulty := FaultyStore(recording, STORE_WRITES if takes_effect else EVERY_CALL))
        faulty.fail_at(number, takes_effect=takes_effect)
        reply = ready.send(client)
        if faulty.failed:
            assert_passing(reply)
            reply = ready.send(client)
        assert_done(call, reply)
        return faulty.failed, outcome(ledger, recording)

    _, clean = attempt(None, False)
    for takes_effect in (False, True):
        for number in itertools.count():
            failed, ended = attempt(number, takes_effect)
            assert ended == clean, (number, takes_effect)
            if not failed:
                break


@pytest.mark.parametrize(**each([call for call in CALLS if call not in WRITES]))
def test_a_fault_in_a_read_a_page_or_a_file_tool_is_never_a_wrong_reply(ledger, call, monkeypatch):
    monkeypatch.setattr("turnledger.features.files.operations.CALLS_PER_SECOND", 100)
    for number in itertools.count():
        ready = call.on(ledger if call.method == "GET" else ledger.reset())
        ledger.use(faulty := FaultyStore(ledger.store, EVERY_CALL))
        faulty.fail_at(number, takes_effect=False)
        reply = ready.send(ledger.caller_of(call))
        if not faulty.failed:
            break
        assert_passing(reply)
    assert_done(call, reply)


@pytest.mark.parametrize("route", ["POST /api/gv/turns", "POST /api/kontasks"])
def test_a_full_disk_refuses_writes_serves_reads_and_loses_nothing(ledger, route):
    call = next(call for call in API if call.route == route)
    bulk = {"notes": [hash(str(number)) for number in range(30_000)]}
    body = {"turn": call.body["turn"] | bulk} if "turn" in call.body else call.body | bulk
    call, before = call._replace(body=body), contents(ledger.owner)
    ledger.store._db.execute("PRAGMA max_page_count = 1")  # It stops at the present size.
    assert_passing(reply := call.send(ledger.owner))
    assert "is full" in reply.json["error"]
    assert ledger.owner.get("/api/gv/turns")["turns"]
    ledger.store._db.execute("PRAGMA max_page_count = 100000")  # A token's export must be audited.
    [audited] = (line for line in before if '"action":"export"' in line)  # Each reading adds one.
    assert contents(ledger.owner) == sorted([*before, audited])
    assert call.send(ledger.owner).status == 201


def _goes_to_dynamodb(call):
    """One call of a route is enough, and later ones may conflict with it."""
    is_first = call == next(other for other in WRITES if other.route == call.route)
    only_reads = call.roles == READ
    return is_first and not only_reads and call.path not in ("/mcp", "/api/gv/uploads/{id}")


def _writes_rows(event_name):
    return event_name.endswith(("TransactWriteItems", "PutItem", "DeleteItem"))


def test_every_write_on_aws_rides_out_throttling_time_outs_conflicts_and_lost_replies(
    aws_ledger, ledger
):
    passing = [refusal("ThrottlingException"), refusal("InternalServerError", 500), time_out]
    for call, fault in zip(filter(_goes_to_dynamodb, WRITES), itertools.cycle(passing)):
        ready, client = call.on(aws_ledger), aws_ledger.caller_of(call)
        with injected(_writes_rows) as faults:
            faults[:] = [fault] * ATTEMPTS
            assert_passing(ready.send(client))
            faults[:] = [cancelled("TransactionConflict"), *[lost_reply] * ATTEMPTS]
            assert_passing(ready.send(client))
        assert_done(call, ready.send(client))
        assert_done(call, call.on(ledger).send(ledger.caller_of(call)))
    assert contents(aws_ledger.owner) == contents(ledger.owner)

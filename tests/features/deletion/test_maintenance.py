import time
from functools import partial

import pytest

from tests.commands import failed, printed
from tests.faults import FaultyStore
from tests.features.backup.scenes import decide, lists
from tests.features.ingest.test_uploads import stage
from tests.ledger import say, scratch_settings, turn_with
from turnledger.base.settings import Settings
from turnledger.base.storage.interface import Delete, Key, Put
from turnledger.base.storage.transactions import transact
from turnledger.cli import output
from turnledger.features.deletion import maintenance, sweep
from turnledger.features.deletion.maintenance import run_maintenance
from turnledger.features.deletion.tombstones import Identity, Stamp, queued, tombstone_turn
from turnledger.record.turns import TURNS

DAY = 24 * 3600


def run(store, seconds=None, **settings):
    return run_maintenance(store, scratch_settings(Settings(**settings)), seconds=seconds)


def blobs(store):
    return [blob.key for prefix in ("turns/", "uploads/") for blob in store.list_blobs(prefix)]


@pytest.fixture
def wait(monkeypatch):
    """Moves maintenance's clock on by some days."""

    class Clock:
        monotonic, ahead = time.monotonic, 0

        @classmethod
        def time(cls):
            return time.time() + cls.ahead

    def wait(days):
        Clock.ahead += days * DAY

    for module in (maintenance, sweep):
        monkeypatch.setattr(module, "time", Clock)
    return wait


def aged(days, **members):
    return turn_with(requestedAt=round((time.time() - days * DAY) * 1000), **members)


def test_orphans_and_stale_uploads_go_once_nothing_can_use_them(api, wait):
    api.post_turn(turn_with(say("kept")))
    kept = blobs(api.store)
    api.store.put_blob("turns/t1~lost", b"a draft that never committed")
    api.store.put_blob("turns/never~lost", b"nor did this")
    stage(api, b"never used")

    assert run(api.store)
    assert len(blobs(api.store)) == 4
    wait(1.1)
    assert run(api.store)
    assert blobs(api.store) == kept
    assert api.get("/api/gv/turns/t1/events/0")["event"]["text"] == "kept"


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_a_sweep_goes_on_where_it_stopped_and_idle_maintenance_writes_nothing(
    store, wait, monkeypatch
):
    monkeypatch.setattr(sweep, "_BATCH", 2)
    for number in range(7):
        store.put_blob(f"turns/t{number}~lost", b"")
    wait(2)
    assert not run(store, seconds=0)
    assert len(blobs(store)) == 5
    assert [run(store, seconds=0) for _ in range(4)] == [False, False, False, True]
    assert blobs(store) == []

    counted = FaultyStore(store)
    assert run(counted, seconds=0)
    assert counted.writes == 0


def test_retention_is_off_until_set_and_then_takes_only_old_turns(api, wait):
    api.post_turn(aged(40, id="old"))
    api.post_turn(aged(40, id="stray", parentTurnId="never-posted"))
    api.post_turn(aged(28, id="recent"))
    decide(api, turnId="old")
    run(api.store)
    assert len(blobs(api.store)) == 3

    run(api.store, retention_days=30)
    assert [turn["id"] for turn in lists(api)["turns"]] == ["recent"]
    assert len(blobs(api.store)) == len(lists(api)["decisions"]) == 1
    assert api.post_turn(aged(40, id="old"))["result"] == "deleted"

    wait(3)
    run(api.store, retention_days=30)
    assert blobs(api.store) == []
    assert api.post_turn(turn_with(id="resumed"))["sequence"] == 3


def ids(api):
    return sorted(turn["id"] for turn in lists(api)["turns"])


def test_clock_that_jumps_ahead_erases_nothing_new_and_stops_nothing(api, wait):
    api.post_turn(aged(1, id="new"))
    api.post_turn(aged(40, id="old"))
    wait(365)
    for _ in range(2):
        run(api.store, retention_days=30)
        assert ids(api) == ["new"]
        wait(1.1)

    wait(-367.2)
    api.post_turn(aged(40, id="late"))
    run(api.store, retention_days=30)
    assert ids(api) == ["new"]


@pytest.mark.parametrize("store_kind", ["sqlite"])
@pytest.mark.parametrize("has_run", [True, False])
def test_posts_after_a_jump_release_retention_only_after_a_week(api, monkeypatch, has_run):
    start = time.time()
    api.post_turn(aged(1, id="before"))
    if has_run:
        run(api.store, retention_days=30)
    for day in range(365, 375, 2):
        monkeypatch.setattr(time, "time", lambda day=day: start + day * DAY)
        api.post_turn(turn_with(id=f"t{day}"))
        run(api.store, retention_days=30)
        assert ("before" in ids(api)) == (day < 372), day


def test_tidy_says_why_retention_waits_and_can_be_told_to_trust_the_clock(local, wait):
    local.post_turn(aged(1))
    wait(40)
    month = {"TURNLEDGER_RETENTION_DAYS": "30"}
    assert "--trust-clock" in failed("tidy", env=month)
    assert ids(local) == ["t1"]
    printed("tidy", "--trust-clock", env=month)
    assert ids(local) == []


@pytest.mark.parametrize("date", ["2999-01-01", "0001-01-01T00:00:00Z"])
def test_turn_with_an_impossible_date_ages_from_its_arrival(api, wait, date):
    api.post_turn(turn_with(id="odd", requestedAt=date))
    api.post_turn(turn_with(id="next"))
    assert lists(api)["turns"][0]["id"] == "next"
    for expected in (["next", "odd"], ["next", "odd"], []):
        run(api.store, retention_days=2)
        assert ids(api) == expected
        wait(1.1)


def test_first_day_of_year_one_is_printed_in_any_zone(monkeypatch):
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "PST8")
        time.tzset()
        shown = output.when("0001-01-01T00:00:00.000Z")
    time.tzset()
    assert shown == "0001-01-01 00:00"


def test_daily_pass_reads_only_turns_that_are_new_or_due(api, wait, monkeypatch):
    for age in (1, 2, 3, 28):
        api.post_turn(aged(age, id=f"t{age}", sessionId=f"s{age}"))
    wait(1.1)
    run(api.store, retention_days=30)
    wait(1.1)
    read, get_many = set(), api.store.get_many
    monkeypatch.setattr(api.store, "get_many", lambda keys: read.update(keys) or get_many(keys))
    monkeypatch.setattr(maintenance, "drain", lambda *_, **__: True)
    run(api.store, retention_days=30)
    assert {key.partition for key in read if key.partition.startswith("turn#")} == {"turn#t28"}
    assert ids(api) == ["t1", "t2", "t3"]


def test_deletion_takes_abandoned_uploads_with_it(api, wait):
    api.post_turn(turn_with())
    stage(api, b"a copy of the turn")
    wait(0.01)
    api.delete("/api/gv/turns/t1")
    run(api.store)
    assert blobs(api.store) == []


def test_upload_that_a_deletion_spared_goes_once_it_is_abandoned(api, wait):
    api.post_turn(turn_with())
    stage(api, b"a copy of the turn")
    api.delete("/api/gv/turns/t1")
    run(api.store)
    assert len(blobs(api.store)) == 1
    wait(0.01)
    run(api.store)
    assert blobs(api.store) == []


def test_a_large_store_lists_a_part_of_its_blobs_each_day_and_still_expires_on_time(
    api, wait, monkeypatch
):
    monkeypatch.setattr(sweep, "_BATCH", 2)
    monkeypatch.setattr(sweep, "_BATCHES_A_DAY", 1)
    for id in "abcd":
        api.post_turn(aged(1, id=id))
    api.post_turn(aged(40, id="old"))
    api.post_turn(aged(40, id="stray", parentTurnId="never-posted"))
    api.store.put_blob("turns/t~lost", b"")

    def named_by_blobs():
        return [key.removeprefix("turns/").partition("~")[0] for key in blobs(api.store)]

    left = []
    for _ in range(3):
        run(api.store, retention_days=30)
        left.append(named_by_blobs()[4:])
        wait(1.1)
    assert left == [["stray", "t"], ["stray", "t"], []]
    assert ids(api) == list("abcd")


def test_a_deletion_that_format_1_queued_is_finished(api):
    api.post_turn(turn_with())
    turn, place = Identity.of(TURNS.get(api.store, "t1")), queued("turn", "t1")
    transact(api.store, partial(tombstone_turn, known=turn, stamp=Stamp(turn.created_at, "me")))
    api.store.commit([Delete(place), Put(Key("to-delete", "turn#t1"), b"")])
    assert run(api.store)
    assert (blobs(api.store), api.store.get(Key("to-delete", "turn#t1"))) == ([], None)

"""The index survives crashes, second writers and damage, and forgets what is deleted."""

import copy
import math
import shutil
from itertools import count

import pytest
from msgspec.structs import replace

from tests.faults import WRITES
from tests.features.search.searching import (
    SEARCH,
    found,
    index,
    index_folder,
    kept_words,
    mark_deleted,
    post,
    without_indexer,
)
from tests.ledger import Api, bash, say, scratch_settings, turn_with
from turnledger.base.errors import Unavailable
from turnledger.base.settings import Settings
from turnledger.base.storage import interface, upgrade
from turnledger.base.storage.interface import Put
from turnledger.derived import derivation
from turnledger.derived.index import building, manifest, passages, queue
from turnledger.derived.index.indexer import drain
from turnledger.derived.index.manifest import MANIFEST, read_manifest
from turnledger.derived.index.shard_files import size_of
from turnledger.derived.index.shard_store import BLOB_PREFIX, ShardStore
from turnledger.features.rebuild.job import advance
from turnledger.record.turns import TURNS

local_only = pytest.mark.parametrize("store_kind", ["sqlite"])
remote_only = pytest.mark.parametrize("store_kind", ["aws"])


class Crash(BaseException):
    pass


class Interrupted:
    """A store that calls `interruption` just before its nth write."""

    def __init__(self, store, writes, interruption):
        self._store, self._interruption, self.left = store, interruption, writes

    def __getattr__(self, name):
        if name in WRITES:
            self.left -= 1
            if self.left == -1:
                self._interruption()
        return getattr(self._store, name)


def crash():
    raise Crash


def forget_open_shards(store):
    """As in a new process."""
    ShardStore(store, scratch_settings()).keep_only([])


def assert_no_strays(store):
    live = {shard.name for shard in read_manifest(store).shards}
    assert {blob.key.split("/")[1] for blob in store.list_blobs(BLOB_PREFIX)} == live
    assert {path.name for path in index_folder(store).iterdir()} <= live | {"lock"}


@pytest.fixture
def quick_remote(open_sqlite):
    """A store that keeps shards in blobs, as on AWS, without moto's slowness."""
    store = copy.copy(open_sqlite())
    store.folder = None
    return store


@pytest.fixture(params=["local", "remote"])
def either(request, open_sqlite, quick_remote):
    return Api.over(quick_remote if request.param == "remote" else open_sqlite())


def test_no_word_of_a_deleted_or_replaced_turn_is_kept(api):
    for number, word in enumerate(("deleted", "replaced", "kept")):
        post(api, number, word)
    assert found(api, "deleted") == ["t0"]
    assert {"deleted", "replaced"} <= kept_words(api.store)
    mark_deleted(api.store, "t0")
    api.post_turn(turn_with(say("fresh"), id="t1"), replace="true")
    index(api.store)
    assert kept_words(api.store) & {"deleted", "replaced", "kept", "fresh"} == {"kept", "fresh"}
    assert_no_strays(api.store)


def test_upgrade_indexes_what_the_new_release_derives(api, open_store, monkeypatch):
    summarised = '"Exit code 3: no disk"'
    with monkeypatch.context() as earlier:
        earlier.setattr(passages, "_error_lines", lambda *_: {})
        api.post_turn(turn_with(bash("make", "Exit code 3\nstarting\nno disk", error=True)))
        assert (found(api, "disk"), found(api, summarised)) == (["t1"], [])
    for module in (upgrade, derivation):
        monkeypatch.setattr(module, "DERIVATION", module.DERIVATION + 1)
    advance(open_store(), seconds=None)
    assert found(api, summarised) == ["t1"]


@remote_only
def test_reader_drops_its_copy_of_a_deleted_turn_at_its_next_search(api, tmp_path):
    post(api, 1, "secret")
    assert found(api, "secret") == ["t1"]
    mark_deleted(api.store, "t1")
    assert drain(api.store, Settings(index_cache=tmp_path), seconds=None)
    assert "secret" in kept_words(api.store)
    assert found(api, "other") == []
    assert kept_words(api.store) == set()


def test_crash_before_any_write_loses_nothing_and_leaves_nothing(either):
    api, store = either, either.store
    for writes in count():
        old, gone, new = range(3 * writes, 3 * writes + 3)
        post(api, old, f"round{writes}x")
        post(api, gone, f"round{writes}x doomed")
        index(store)
        mark_deleted(store, f"t{gone}")
        post(api, new, f"round{writes}x")
        try:
            index(Interrupted(store, writes, crash))
            break
        except Crash:
            assert found(api, f"round{writes}x") == [f"t{new}", f"t{old}"]
            assert "doomed" not in kept_words(store)
            assert_no_strays(store)
    assert writes > 8


def test_second_writer_at_any_point_neither_corrupts_nor_revives(quick_remote, tmp_path):
    api, store = Api.over(quick_remote), quick_remote
    for writes in count():
        kept, gone, new = range(3 * writes, 3 * writes + 3)

        def rival(gone=gone, new=new, word=f"round{writes}x"):
            mark_deleted(store, f"t{gone}")
            post(api, new, word)
            assert drain(store, Settings(index_cache=tmp_path), seconds=None)

        post(api, kept, f"round{writes}x")
        post(api, gone, f"round{writes}x doomed")
        interrupted = Interrupted(store, writes, rival)
        index(interrupted)
        if interrupted.left >= 0:
            break
        assert found(api, f"round{writes}x") == [f"t{new}", f"t{kept}"]
        assert "doomed" not in kept_words(store)
        assert_no_strays(store)
    assert writes > 4


def test_writer_notices_a_rival_that_changed_no_shard(quick_remote, tmp_path):
    api, store = Api.over(quick_remote), quick_remote
    post(api, 1, "earlier")
    post(api, 2, "doomed")
    mark_deleted(store, "t1")

    def rival():
        mark_deleted(store, "t2")
        assert drain(store, Settings(index_cache=tmp_path), seconds=None)

    index(Interrupted(store, 1, rival))  # Between the first step's manifest and its queue rows.
    assert kept_words(store) == set()


@local_only
def test_drain_leaves_the_work_to_the_holder_of_the_lock(api):
    post(api, 1, "word")
    with ShardStore(api.store, Settings()).lock(math.inf):
        assert not drain(api.store, Settings(), seconds=0.01)
    assert drain(api.store, Settings(), seconds=0.01)


@local_only
def test_drain_out_of_time_still_takes_one_step(api, monkeypatch):
    monkeypatch.setattr(building, "MAX_WEIGHT", 1)
    for number in range(3):
        post(api, number, "word")
    assert [drain(api.store, Settings(), seconds=0) for _ in range(3)] == [False, False, True]


@local_only
def test_turns_that_arrive_one_by_one_are_merged_into_few_shards(api):
    for number in range(20):
        post(api, number, "word")
        index(api.store)
    assert len(read_manifest(api.store).shards) < 8
    assert found(api, "word") == [f"t{number}" for number in range(19, -1, -1)]


@local_only
def test_owner_is_warned_of_a_half_full_index_and_a_full_one_loses_no_turn(api, monkeypatch):
    monkeypatch.setattr(building, "MAX_WEIGHT", 1)
    monkeypatch.setattr(manifest, "MAX_ROW_BYTES", 700)
    post(api, 1, "word")
    assert "warning" not in api.get(SEARCH, q="word")
    post(api, 2, "word")
    post(api, 3, "word")
    assert "full. Once it is full" in api.get(SEARCH, q="word")["warning"]
    assert "warning" not in api.acting_as("agent").get(SEARCH, q="word")
    post(api, 4, "word")
    with monkeypatch.context() as full:
        full.setattr(interface, "MAX_ROW_BYTES", len(api.store.get(MANIFEST).data) + 50)
        with pytest.raises(Unavailable, match="index is full"):
            index(api.store)
        assert_no_strays(api.store)
        assert without_indexer(api.store, "word")[0] == ["t3", "t2", "t1"]
    assert len(found(api, "word")) == 4


def each_file(change):
    return lambda store: [change(path) for path in index_folder(store).glob("*/*")]


def each_blob(change):
    return lambda store: [change(store, blob.key) for blob in list(store.list_blobs(BLOB_PREFIX))]


DAMAGE = {
    "emptied": each_file(lambda path: path.write_bytes(b"")),
    "scrambled": each_file(lambda path: path.write_bytes(path.read_bytes()[::-1])),
    "removed": lambda store: shutil.rmtree(index_folder(store)),
    "lost blobs": each_blob(lambda store, key: store.delete_blob(key)),
    "garbled blobs": each_blob(lambda store, key: store.put_blob(key, b"garbage")),
    "garbled manifest": lambda store: store.commit([Put(MANIFEST, b"garbage")]),
    "other format": lambda store: store.commit([Put(MANIFEST, b'{"format":0,"shards":[]}')]),
}


@local_only
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("restarted", [False, True])
def test_damaged_local_index_is_rebuilt_and_ingest_goes_on(api, damage, restarted):
    for number in range(5):
        post(api, number, "word")
        assert len(found(api, "word")) == number + 1
    DAMAGE[damage](api.store)
    if restarted:
        forget_open_shards(api.store)
    post(api, 5, "word")
    assert len(found(api, "word")) == 6
    assert_no_strays(api.store)


@pytest.mark.parametrize("damage", ["emptied", "scrambled", "removed"])
def test_damaged_cache_is_fetched_again(quick_remote, damage):
    api = Api.over(quick_remote)
    post(api, 1, "word")
    assert found(api, "word") == ["t1"]
    DAMAGE[damage](api.store)
    assert found(api, "word") == ["t1"]


@remote_only
def test_damaged_remote_index_is_reported_until_it_is_rebuilt(api):
    post(api, 1, "word")
    index(api.store)
    DAMAGE["garbled blobs"](api.store)
    status, message = api.refused("GET", SEARCH, q="word")
    assert status == 503
    assert "turnledger reindex" in message
    api.post("/api/gv/reindex", {})
    assert found(api, "word") == ["t1"]
    assert_no_strays(api.store)


@local_only
def test_reindex_covers_every_session_and_subagent(api, monkeypatch):
    monkeypatch.setattr(queue, "_SESSIONS_PER_REFILL", 2)
    for number in range(5):
        post(api, number, "word", sessionId=f"s{number}")
    post(api, 5, "word", sessionId="s0", parentTurnId="t0")
    index(api.store)
    before = read_manifest(api.store).shards
    api.post("/api/gv/reindex", {})
    assert len(found(api, "word")) == 6
    assert not set(before) & set(read_manifest(api.store).shards)


@local_only
def test_turn_whose_log_is_lost_blocks_no_other(api):
    post(api, 1, "word")
    post(api, 2, "word")
    api.store.delete_blob(TURNS.get(api.store, "t1").log.blob)
    assert found(api, "word") == ["t2"]


@local_only
def test_unusable_folder_is_explained_and_ingest_goes_on(api):
    api.store.folder.mkdir(exist_ok=True)
    index_folder(api.store).write_text("in the way")
    post(api, 1, "word")
    status, message = api.refused("GET", SEARCH, q="word")
    assert status == 503
    assert "search index's folder" in message


def test_reader_fetches_only_the_shards_that_it_needs_into_a_bounded_cache(
    quick_remote, monkeypatch
):
    monkeypatch.setattr(building, "MAX_WEIGHT", 1)
    api = Api.over(quick_remote, replace(Settings(), index_cache_bytes=8_000))
    for number in range(8):
        post(api, number, f"common own{number}")

    def cached():
        return list(index_folder(api.store).glob("shard*"))

    assert found(api, "own3") == ["t3"]
    assert len(cached()) == 1
    assert len(found(api, "common")) == 8
    assert 0 < sum(map(size_of, cached())) <= 8_000

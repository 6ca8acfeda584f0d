import itertools
import math
from contextlib import closing

import pytest

from tests.commands import printed, replied, run
from tests.faults import FaultyStore
from tests.features.rebuild.ledgers import rebuild, replies
from tests.hardening import specimens
from tests.hardening.sample import fill
from tests.ledger import Api, bash, call, commit, edit, say, turn_with
from turnledger.base import home
from turnledger.base.errors import Unavailable
from turnledger.base.storage import upgrade
from turnledger.features.rebuild.job import advance
from turnledger.record.turns import TURNS

FORMAT_1 = specimens.FOLDER / "format-1"
KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def without_commits(monkeypatch):
    """As a release whose detector saw none."""
    monkeypatch.setattr("turnledger.derived.evidence.examine.find_commits", lambda *_, **__: [])


def test_a_rebuild_changes_no_reply_and_writes_no_log(api):
    fill(api)
    before, blobs = replies(api), list(api.store.list_blobs("turns/"))
    status = rebuild(api)
    assert (status["rebuilding"], status["turns"], status["unreadCount"]) == (False, 4, 0)
    assert (replies(api), list(api.store.list_blobs("turns/"))) == (before, blobs)


def test_a_rebuild_brings_a_better_detector_to_every_derived_thing(api, monkeypatch):
    with monkeypatch.context() as earlier:
        without_commits(earlier)
        flow = api.post_turn(turn_with(bash("pytest", "1 passed in 1s")))["flowId"]
        api.post_turn(turn_with(commit("abc1234"), id="child", parentTurnId="t1"))
    [judged] = api.listed("/api/gv/decisions", "decisions")
    api.patch(f"/api/gv/decisions/{judged['id']}", {"status": "approved", "note": "Good"})
    judged = api.get(f"/api/gv/decisions/{judged['id']}")

    rebuild(api)

    assert api.summary()["commitSha"] == "abc1234"
    assert [turn["id"] for turn in api.listed("/api/gv/turns", "turns", commit="abc1234")] == ["t1"]
    assert api.get(f"/api/gv/flows/{flow}")["commits"] == ["abc1234"]
    assert len(api.listed("/api/gv/decisions", "decisions")) == 2
    assert api.get(f"/api/gv/decisions/{judged['id']}") == judged
    assert len(list(api.store.list_blobs("turns/"))) == 2


def test_a_rebuild_applies_todays_redaction(api, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("turnledger.base.redaction.redact", lambda value: value)
        api.post_turn(turn_with(say(KEY), prompt=f"Use {KEY}"))
        api.post("/api/kontasks", {"title": f"Is {KEY} right?", "requestId": "t1"})
    assert KEY in str(replies(api))
    assert rebuild(api)["redacted"] == 3  # The turn, the flow that it titled, and the card.
    assert KEY[:12] not in str(replies(api))
    assert api.get("/api/gv/search", q=KEY)["matches"] == []


def test_a_rebuild_goes_on_from_where_it_stopped_beside_posts_and_deletions(api):
    for number in range(4):
        api.post_turn(turn_with(say("a"), id=f"t{number}", sessionId=f"s{number % 2}"))
    api.post("/api/gv/rebuild", {})
    while api.get("/api/gv/rebuild")["turns"] == 0:
        assert not advance(api.store, seconds=0)
    api.post_turn(turn_with(say("a"), edit("a.py"), id="t2", sessionId="s0"))
    api.delete("/api/gv/turns/t3")
    assert api.post("/api/gv/rebuild", {})["turns"] == 1
    while not advance(api.store, seconds=0):
        pass
    assert (api.get("/api/gv/rebuild")["turns"], api.summary("t2")["filesEdited"]) == (3, ["a.py"])


@pytest.mark.parametrize("rival", ["post", "delete"])
def test_a_write_in_the_middle_of_a_turns_rebuild_wins(api, open_store, monkeypatch, rival):
    with monkeypatch.context() as earlier:
        without_commits(earlier)
        api.post_turn(turn_with(commit("abc1234")))
    api.post("/api/gv/rebuild", {})
    store, grown = open_store(), turn_with(commit("abc1234"), say("More"))
    put_blob = store.put_blob

    def interrupted(*arguments):
        monkeypatch.setattr(store, "put_blob", put_blob)
        put_blob(*arguments)
        api.post_turn(grown) if rival == "post" else api.delete("/api/gv/turns/t1")

    monkeypatch.setattr(store, "put_blob", interrupted)
    advance(store, seconds=None)
    counts = [api.summary(turn["id"])["eventCount"] for turn in api.get("/api/gv/turns")["turns"]]
    assert counts == ([3] if rival == "post" else [])
    assert len(list(store.list_blobs("turns/"))) == len(counts)


def test_a_turn_whose_log_is_lost_is_named_and_holds_up_no_other():
    with closing(home.open_store()) as store:
        for id in ("t1", "t2"):
            Api.over(store).post_turn(turn_with(id=id))
        store.delete_blob(TURNS.get(store, "t1").log.blob)
    result = run("rebuild")
    assert (result.exit_code, result.stdout) == (1, "Rebuilt 1 turn.\n")
    assert "1 record (t1)" in result.stderr


def test_a_turn_with_many_files_and_a_subagent_fits_the_commits_of_a_rebuild(api):
    spawn = call("Task", {"description": "Look", "prompt": "Look"}, "Done")
    api.post_turn(turn_with(id="child", parentTurnId="t1"))
    api.post_turn(turn_with(spawn, *(edit(f"{n}.py") for n in range(120)), provider="claude-code"))
    assert rebuild(api)["unreadCount"] == 0
    assert [turn["id"] for turn in api.listed("/api/gv/turns", "turns", file="119.py")] == ["t1"]


def test_reads_say_that_an_upgrade_is_unfinished_until_the_background_is_done(
    api, open_store, monkeypatch
):
    api.post_turn(turn_with(*map(say, ["long " * 100] * 20)))
    assert "upgrading" not in api.get("/api/gv/turns")
    monkeypatch.setattr(upgrade, "DERIVATION", upgrade.DERIVATION + 1)
    later = Api.over(open_store())
    later.post_turn(turn_with(id="t2"))

    for path in ("turns", "turns/t1", "turns/t1/events", "flows", "usage", "decisions"):
        reply = later.request("GET", f"/api/gv/{path}", maxBytes=2000)
        assert (reply.json["upgrading"], len(reply.body) <= 2000) == (True, True), path
    assert b"being upgraded" in later.request("GET", "/").body

    advance(open_store(), seconds=None)
    assert "upgrading" not in later.get("/api/gv/turns")


def test_a_command_upgrades_the_local_store_unasked():
    home.folder().mkdir(parents=True)
    specimens.load_sqlite(FORMAT_1, home.store_path())
    untouched = home.store_path().read_bytes()
    printed("turns", "--help")
    assert home.store_path().read_bytes() == untouched
    listed = replied("turns")
    assert ("upgrading" in listed, len(listed["turns"])) == (False, 3)
    assert printed("rebuild") == "Rebuilt 4 turns.\n"


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_an_upgrade_that_fails_at_any_write_loses_nothing(store_kind, tmp_path, monkeypatch):
    # Progress is saved by the clock, so a slow run would make more writes than a quick one.
    monkeypatch.setattr("turnledger.features.rebuild.job._SECONDS_BETWEEN_SAVES", math.inf)

    def upgraded(name, fault=None):
        (folder := tmp_path / name).mkdir()
        specimens.load_sqlite(FORMAT_1, home.store_path(folder))
        api = Api.over(home.open_store(folder))
        faulty = FaultyStore(api.store)
        if fault:
            faulty.fail_at(fault[0], takes_effect=fault[1])
            with pytest.raises(Unavailable):
                advance(faulty, seconds=None)
            assert len(api.get("/api/gv/turns")["turns"]) == 3
            assert api.summary()["filesEdited"] == ["parser.py", "lexer.py"]
        advance(faulty, seconds=None)
        assert api.get("/api/gv/rebuild")["unreadCount"] == 0
        found = replies(api)
        api.store.close()
        return faulty.writes, found

    writes, clean = upgraded("clean")
    for number, fault in enumerate(itertools.product(range(writes), (False, True))):
        assert upgraded(str(number), fault)[1] == clean, fault

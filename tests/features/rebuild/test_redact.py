import json

import pytest

from tests.commands import failed, printed
from tests.features.rebuild.ledgers import redact, replies
from tests.ledger import bash, call, commit, edit, say, turn_with
from turnledger.base import home

SECRET = "zebraquartz"
STEPS = (
    say(f"I chose {SECRET} over a file, because it is short."),
    call("Fetch", {SECRET: [f"a{SECRET}b"]}, json.dumps({"is": SECRET})),
    edit(f"{SECRET}.py"),
    commit("abc1234", f"Use {SECRET}"),
)
TURN = turn_with(*STEPS, prompt=f"Log in with {SECRET}", output=f"Used {SECRET}.", flowId="f1")


def leak(api):
    api.post("/api/gv/flows", {"id": "f2", "title": SECRET, "goal": SECRET, "tags": [SECRET]})
    for id in api.post_turn(TURN)["decisionIds"]:
        api.patch(f"/api/gv/decisions/{id}", {"status": "rejected", "note": f"Not {SECRET}"})
    api.post_turn(turn_with(*STEPS, id="child", parentTurnId="t1", task=SECRET))
    api.post_turn(turn_with(say("Harmless"), id="t2"))
    card = {"context": {"output": f"<p>{SECRET}</p>", "choices": [f"Keep {SECRET}"]}}
    api.post("/api/kontasks", {"id": "k1", "title": SECRET, "requestId": "t1", **card})
    api.patch("/api/kontasks/k1", {"choice": f"Keep {SECRET}", "note": SECRET})
    assert api.get("/api/gv/search", q=SECRET)["matches"]


@pytest.mark.parametrize(("store_kind", "seconds"), [("sqlite", 0), ("aws", 60)])
def test_a_text_goes_from_everything_and_all_else_stays(api, monkeypatch, seconds):
    monkeypatch.setattr("turnledger.features.rebuild.removal.REQUEST_SECONDS", seconds)
    leak(api)
    before = replies(api)

    assert redact(api, f"{SECRET}\n")[0] == 2

    after = replies(api)
    assert SECRET not in str(after) + api.get("/api/gv/export", maxBytes=10**6)["text"]
    assert api.get("/api/gv/search", q=SECRET)["matches"] == []
    assert api.summary()["prompt"] == "Log in with [REDACTED]"
    assert after["t2"] == before["t2"]
    statuses = [sorted(each["status"] for each in found["decisions"]) for found in (before, after)]
    assert statuses[0] == statuses[1]
    assert redact(api, SECRET) == (0, 0)


@pytest.mark.parametrize("space", [" ", "  "])
def test_a_text_goes_from_a_title_that_was_cut_in_the_middle_of_it(api, space):
    text = space.join([SECRET] * 10)
    api.post_turn(turn_with(prompt=f"Log in with {text}", flowId="f1"))
    api.post("/api/gv/flows", {"id": "f2", "title": "Other work"})
    api.patch("/api/gv/sessions/s1", {"flowId": "f2"})
    redact(api, text)
    assert api.get("/api/gv/flows/f1")["title"] == "Log in with [REDACTED]"


def test_posting_the_turn_again_does_not_bring_the_text_back(api):
    api.post_turn(TURN)
    redact(api, SECRET)
    assert api.post_turn(TURN)["result"] == "unchanged"
    grown = TURN | {"workingHistory": [*TURN["workingHistory"], say(SECRET)]}
    assert api.post_turn(grown)["result"] == "updated"
    assert api.post_turn(TURN | {"reader": {"name": "codex", "version": 9}})["result"] == "updated"
    assert SECRET not in str(replies(api))


@pytest.mark.parametrize(
    ("text", "stored", "left"),
    [
        ('say "hé"\\ok', json.dumps(['say "hé"\\ok'], ensure_ascii=False), '["[REDACTED]"]'),
        ("a     b", "a b, a     b", "a b, [REDACTED]"),
        ("one&two/3", "a one&amp;two/3 b one%26two%2F3", "a [REDACTED] b [REDACTED]"),
        ("\ufefffirst\r\nsecond\r\n", "first\r\nsecond, first", "[REDACTED]\n[REDACTED], first"),
        (f"{SECRET * 2}\n}}", f"1\t{SECRET * 2}\n2\t}}", "1\t[REDACTED]\n2\t}"),
    ],
)
@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_a_text_is_found_as_tools_spell_it(api, text, stored, left):
    api.post_turn(turn_with(bash("cat notes", stored)))
    redact(api, text)
    assert api.get("/api/gv/turns/t1/events")["events"][1]["output"] == left


@pytest.mark.parametrize("text", ["", "short\n", "content", "2026-01-31", "REDACTED", "x" * 20_001])
def test_a_text_that_would_wreck_the_ledger_is_refused(text):
    assert "text" in failed("redact", input=text)


def test_the_command_leaves_no_trace_in_any_file(local):
    leak(local)
    assert printed("redact", input=SECRET).startswith("Removed the text from 2 turns and ")
    files = [path for path in home.folder().rglob("*") if path.is_file()]
    assert [path.name for path in files if SECRET.encode() in path.read_bytes()] == []
    assert "in no record, after reading 3 turns" in printed("redact", input=SECRET)


def test_a_text_goes_from_what_a_crashed_post_left(api, monkeypatch):
    monkeypatch.setattr("turnledger.features.rebuild.removal.REQUEST_SECONDS", 0)
    monkeypatch.setattr("turnledger.features.rebuild.unused_logs._BATCH", 2)
    monkeypatch.setattr("turnledger.features.rebuild.unused_logs._POST_SECONDS", 0)
    for id, text in (("t1", SECRET), ("t2", "Harmless")):
        api.post_turn(turn_with(say(text), id=id))
    leaked, harmless = (api.store.get_blob(blob.key) for blob in api.store.list_blobs("turns/"))
    for key, log in (("t2~left", leaked), ("t8~left", harmless), ("t9~left", leaked)):
        api.store.put_blob(f"turns/{key}", log)
    redact(api, SECRET)
    left = [blob.key for blob in api.store.list_blobs("turns/") if blob.key.endswith("~left")]
    assert left == ["turns/t8~left"]
    assert "Harmless" in str(api.get("/api/gv/turns/t2/events"))


def test_a_post_that_is_under_way_keeps_its_log(api, monkeypatch):
    put_blob = api.store.put_blob

    def redact_before_the_commit(key, data):
        put_blob(key, data)
        assert api.post("/api/gv/redact", {"text": SECRET})["nextCursor"]

    with monkeypatch.context() as patch:
        patch.setattr(api.store, "put_blob", redact_before_the_commit)
        api.post_turn(turn_with(say(SECRET), say("Harmless")))
    assert "Harmless" in str(api.get("/api/gv/turns/t1/events"))

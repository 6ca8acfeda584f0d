"""A flow's figures agree with what its turns show."""

from tests.ledger import bash, commit, edit, turn_with
from turnledger.record import totals

FLOW = "/api/gv/flows/f1"


def file_count(flow):
    return len(flow["filesModified"]) + flow.get("omitted", {}).get("filesModified", 0)


def test_file_that_many_turns_edit_counts_once(api):
    edits = [edit(f"f{number}.py") for number in range(120)]
    api.post_turn(turn_with(*edits[:100], id="first", flowId="f1"))
    for number in range(22):
        api.post_turn(
            turn_with(*edits[100:], id=f"t{number}", sessionId=f"s{number % 2}", flowId="f1")
        )
    assert file_count(api.get(FLOW)) == file_count(api.get("/api/gv/flows")["flows"][0]) == 120
    api.delete("/api/gv/turns/first")
    assert file_count(api.get(FLOW)) == 20


def test_count_of_too_many_files_is_marked_as_an_upper_bound(api, monkeypatch):
    monkeypatch.setitem(totals._ROOM, "fileHashes", 110)
    edits = [edit(f"f{number}.py") for number in range(120)]
    api.post_turn(turn_with(*edits[:110], flowId="f1"))
    assert "filesMayCountTwice" not in api.get("/api/gv/flows")["flows"][0]
    api.post_turn(turn_with(*edits[110:], id="t2", flowId="f1"))
    assert api.get("/api/gv/flows")["flows"][0]["filesMayCountTwice"]


def test_commits_with_no_sha_are_counted(api):
    api.post_turn(turn_with(commit("abc1234"), bash("git commit -qm 'Tidy up'"), flowId="f1"))
    flow = api.get(FLOW)
    assert (flow["commits"], flow["commitCount"]) == (["abc1234"], len(api.summary()["commits"]))
    assert flow["commitCount"] == 2


def test_unpriced_turn_makes_the_cost_a_lower_bound(api):
    spent = {"flowId": "f1", "tokenUsage": {"inputTokens": 100_000}}
    api.post_turn(turn_with(model="claude-opus-4-8", **spent))
    assert "costIsLowerBound" not in api.get(FLOW)
    api.post_turn(turn_with(id="t2", model="house-model", **spent))
    for whole in (api.get(FLOW), api.get("/api/gv/sessions/s1"), api.get("/api/gv/usage")["total"]):
        assert (whole["costUsd"], whole["costIsLowerBound"]) == (0.5, True)

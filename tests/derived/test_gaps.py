"""What a summary says that the ledger could not see, and the costs that are then lower bounds."""

import pytest

from tests.commands import printed
from tests.ledger import bash, call, commit, say, turn_with

PRICED = {"model": "claude-sonnet-4-5", "tokenUsage": {"inputTokens": 10**5, "outputTokens": 100}}


def spawn(agent_id=None, *, error=False, **arguments):
    use, result = call("Agent", {"prompt": "Look", **arguments}, error=error)
    return [use, result | ({"agentId": agent_id} if agent_id else {})]


def child(name, *steps, **members):
    return turn_with(*steps, id=name, parentTurnId="t1", **PRICED, **members)


def gaps(api):
    return [(gap["kind"], gap.get("event")) for gap in api.summary().get("gaps", [])]


def lower_bounds(api):
    summary = api.summary()
    flow, usage = api.get(f"/api/gv/flows/{summary['flowId']}"), api.get("/api/gv/usage")
    wholes = summary, flow.get("flow", flow), usage["total"], usage["usage"][0]
    return [whole.get("costIsLowerBound", False) for whole in wholes]


@pytest.mark.parametrize(
    ("steps", "found", "is_lower_bound"),
    [
        ([say("word " * 100), call("mcp__a__b", {}), call("Grep", {})], [], False),
        ([say("word " * 1000)], [("low_tokens", None)], True),
        ([call("Write", {"file_path": "a", "content": "x " * 1000})], [("low_tokens", None)], True),
        ([say("Hm"), call("Teleport", {})], [("unknown_tool", 1)], False),
        ([spawn("a1")], [("missing_subagent", 0)], True),
        ([spawn(error=True), spawn("a1", resume="a1"), call("SendMessage", {})], [], False),
    ],
)
def test_gap_is_named_and_makes_costs_lower_bounds(api, steps, found, is_lower_bound):
    api.post_turn(turn_with(*steps, **PRICED))
    assert (gaps(api), lower_bounds(api)) == (found, [is_lower_bound] * 4)


@pytest.mark.parametrize("parent_first", [True, False])
def test_gap_closes_as_subagents_arrive_and_opens_if_one_is_deleted(api, parent_first):
    turns = [turn_with(spawn(), spawn("a2"), spawn("a3"), **PRICED), child("s1:a2"), child("k")]
    for turn in turns if parent_first else reversed(turns):
        api.post_turn(turn)
    assert (gaps(api), lower_bounds(api)) == ([("missing_subagent", 4)], [True] * 4)
    assert "1 of 3 subagents" in api.summary()["gaps"][0]["detail"]
    api.post_turn(child("last", agentId="a3"))
    api.post_turn(turn_with(spawn(), spawn("a2"), spawn("a3"), say("Done"), **PRICED))
    assert (gaps(api), lower_bounds(api)) == ([], [False] * 4)
    api.delete("/api/gv/turns/s1:a2")
    assert (gaps(api), lower_bounds(api)) == ([("missing_subagent", 2)], [True] * 4)


def test_subagents_gaps_are_their_parents_too(api):
    api.post_turn(turn_with(spawn(), spawn(), **PRICED))
    for name in ("k1", "k2"):
        api.post_turn(child(name, say("word " * 1000)))
    [gap] = api.summary()["gaps"]
    assert (gap["kind"], gap["requestId"], gap["more"]) == ("low_tokens", "k1", 1)
    assert lower_bounds(api) == [True] * 4


def test_readers_gaps_are_kept_whatever_their_shape_and_may_grow(api):
    told = [{"kind": ["new"], "detail": "x" * 9000, "event": 99}, 7, {}]
    api.post_turn(turn_with(say("Done"), gaps=told))
    api.post_turn(turn_with(say("Done"), gaps=[*told, {"kind": "unread_record", "event": 0}]))
    assert gaps(api) == [("unread_record", 0), ("other", None)]


def test_gaps_outlast_other_lists_in_a_crowded_summary(api):
    writes = [call("Write", {"file_path": f"src/module{n}.py"}) for n in range(300)]
    api.post_turn(turn_with(spawn(), *writes, prompt="Go on " * 200))
    assert (gaps(api), "filesEdited" in api.summary()["omitted"]) == (
        [("missing_subagent", 0)],
        True,
    )


def test_person_sees_the_gap_and_the_lower_bound(local):
    flow = local.post_turn(turn_with(spawn("a1"), **PRICED))["flowId"]
    assert "Not recorded: the work of 1 of 1 subagent" in printed("show", "t1")
    for command in (["show", "t1"], ["usage"], ["flows", "show", flow]):
        assert "≥$0.30" in printed(*command)


def test_more_than_lists_can_hold_is_a_gap(api, monkeypatch):
    monkeypatch.setattr("turnledger.derived.gaps.MAX_LOOKUPS", 1)
    api.post_turn(turn_with(commit("aaaaaaa"), commit("bbbbbbb")))
    assert gaps(api) == [("too_large", None)]


def test_call_that_may_edit_files_and_shows_nothing_is_a_gap(api):
    may_edit = [
        bash("python3 scripts/rename.py src"),
        bash("cd api && ./tools/sync.sh"),
        bash("node codemod.mjs"),
        bash("pnpm run db:generate"),
        bash("go generate ./..."),
        bash("uv add httpx"),
        call("mcp__filesystem__write_file", {"path": "a.py", "content": "x"}),
        call("mcp__serena__replace_symbol_body", {"relative_path": "a.py"}),
        call("mcp__ide__execute_terminal_command", {"command": "make"}),
    ]
    does_not = [
        bash("cat scripts/rename.py"),
        bash("python -m pytest tests/test_a.py"),
        bash("python scripts/rename.py --dry-run"),
        bash("cd /tmp/trial && node try.js"),
        bash("npm run build"),
        call("mcp__filesystem__read_file", {"path": "a.py"}),
        call("mcp__filesystem__write_file", {"path": "a.py"}, error=True),
        call("mcp__github__create_or_update_file", {"repo": "shop", "path": "a.py"}),
        call("mcp__linear__create_issue", {"title": "Fix"}),
    ]
    api.post_turn(turn_with(*does_not, *may_edit))
    [gap] = api.summary()["gaps"]
    assert (gap["kind"], gap["event"], gap["more"]) == ("unseen_edit", 18, len(may_edit) - 1)
    assert gap["detail"] == "Not known: whether this changed files: rename.py src"


@pytest.mark.parametrize(
    ("command", "files", "found"),
    [("./gen.sh", ["a.py"], []), ("git log | head", [], [("unseen_edit", None)])],
)
def test_change_in_the_tree_is_the_turns_only_if_its_command_could_write(
    api, command, files, found
):
    use, result = bash(command)
    events = [use | {"at": "1970-01-02T00:00:00Z"}, result | {"at": "1970-01-02T00:00:09Z"}]
    change = {"file": "a.py", "action": "update", "at": 86_405_000, "diff": "@@ -1 +1 @@\n-a\n+b\n"}
    tree = {"root": "/w/shop", "until": 86_410_000, "changes": [change]}
    api.post_turn(turn_with(events, cwd="/w/shop", tree=tree))
    assert (api.summary()["filesEdited"], gaps(api)) == (files, found)


def test_loop_of_quiet_commits_is_a_gap(api):
    api.post_turn(turn_with(bash('for f in $(ls); do git add "$f"; git commit -qm "$f"; done')))
    assert gaps(api) == [("unseen_result", 0)]

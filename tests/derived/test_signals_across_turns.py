from itertools import permutations

import pytest

from tests.ledger import Api, bash, call, commit, edit, turn_with
from turnledger.derived.reconcile import MANY_SUBAGENTS, reconcile
from turnledger.derived.replay import replay

PASSES = bash("pytest", "3 passed in 1s")
FAILS = bash("pytest", "1 failed in 1s", error=True)
ADDS = bash("git add a.py")
SPAWN = call("Agent", {"prompt": "Finish it."})


def turn(minute, *steps, **members):
    members = {"id": f"t{minute}", "cwd": "/home/dev/shop", **members}
    return turn_with(*steps, requestedAt=f"2026-03-01T10:{minute:02}:00Z", **members)


def listed(api, **query):
    return sorted(turn["id"] for turn in api.listed("/api/gv/turns", "turns", **query))


def untested(api):
    return listed(api, signal="untested-commit")


@pytest.mark.parametrize("store_kind", ["sqlite"])
@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize(
    ("between", "expected"),
    [
        (bash("ls"), ["t3"]),
        (edit("b.py"), ["t3"]),
        (bash("git add b.py && git commit -m b", "[main 2b3c4d5] b"), ["t3"]),
        (bash("git commit -am b", "[main 2b3c4d5] b"), []),
        (PASSES, []),
    ],
)
def test_untested_commit_is_the_same_in_any_order_and_derived_again(
    store, order, between, expected
):
    api = Api.over(store)
    turns = [turn(1, edit("a.py")), turn(2, between), turn(3, ADDS, commit("1a2b3c4"))]
    for number in order:
        api.post_turn(turns[number])
    assert untested(api) == expected
    for number in order:
        reconcile(store, replay(store, turns[number]["id"]))
    assert untested(api) == expected
    assert len(api.summary("t3").get("signals", [])) == len(expected)


def test_untested_commit_goes_with_the_turn_that_made_the_edit(api):
    api.post_turn(turn(1, edit("a.py")))
    api.post_turn(turn(2, ADDS, commit("1a2b3c4")))
    assert api.summary("t2")["signals"] == [
        {"kind": "untested-commit", "event": 2, "detail": "a.py"}
    ]
    api.delete("/api/gv/turns/t1")
    assert untested(api) == []


@pytest.mark.parametrize("store_kind", ["sqlite"])
@pytest.mark.parametrize(
    "steps",
    [
        (edit("a.py"), PASSES, commit("1a2b3c4")),
        (edit("README.md"), commit("1a2b3c4")),
        (edit("a.py"), bash("git add README.md"), commit("1a2b3c4")),
        (edit("a.py"), bash("cd /srv/other && git commit -am a", "[main 1a2b3c4] a")),
        (
            edit("a.py"),
            bash("git add docs && git status", "Changes to be committed:\n\tmodified: docs/a.md"),
            commit("1a2b3c4"),
        ),
        (edit("a.py"), bash("git add b.py"), commit("1a2b3c4")),
        (edit("a.py"), bash("git add README.md NEWS.md"), commit("1a2b3c4")),
        (edit("a.py"), SPAWN, commit("1a2b3c4")),
    ],
)
def test_commit_that_was_tested_or_holds_no_source_is_not_signalled(api, steps):
    api.post_turn(turn(1, *steps))
    assert untested(api) == []


def committing(command, *lines):
    return bash(command, "\n".join(["[main 1a2b3c4] Fix", *lines]))


ALL, TRACKED = committing("git add -A && git commit -m Fix"), committing("git commit -am Fix")


@pytest.mark.parametrize(
    "steps",
    [
        [ALL],
        [edit("README.md"), TRACKED],
        [bash("git add src/b.py"), commit("1a2b3c4")],
        [bash("git add a.py"), commit("1a2b3c4")],
        [
            bash("git add src/a.py b.py", "fatal: pathspec 'b.py' did not match any files"),
            commit("1a2b3c4"),
        ],
        [bash("git add src/a.py README.md"), commit("1a2b3c4")],
        [bash("git status -s", " M README.md"), ALL],
        [bash("git status -s", "?? src/a.py\n M README.md"), TRACKED],
        [bash("git status -s", " M src/a.py\nM  README.md"), commit("1a2b3c4")],
        [bash("git diff --stat HEAD~1", " src/a.py | 2 +-"), ALL],
        [bash("git diff --stat; git log -1 --stat", " src/a.py | 2 +-"), ALL],
        [committing("git add docs && git commit -m Fix && git status -s", "M  src/a.py")],
    ],
)
def test_edit_that_a_person_may_have_committed_does_not_fall_on_the_next_commit(api, steps):
    api.post_turn(turn(1, edit("src/a.py")))
    api.post_turn(turn(2, *steps))
    assert untested(api) == []


@pytest.mark.parametrize("store_kind", ["sqlite"])
@pytest.mark.parametrize(
    "steps",
    [
        [committing("cd src && git add a.py && git commit -m Fix")],
        [bash("git status", "Changes not staged for commit:\n\tmodified:   src/a.py"), TRACKED],
        [bash("git status -s", "?? src/a.py"), ALL],
        [bash("git status -s", " M src/a.py"), bash("git add src"), commit("1a2b3c4")],
        [bash("git status -s", "M  src/a.py"), commit("1a2b3c4")],
        [bash("git diff --stat", " src/a.py | 2 +-"), ALL],
        [bash("git diff --cached --name-only", "src/a.py"), commit("1a2b3c4")],
        [committing("git add . && git commit -m Fix", " create mode 100644 src/a.py")],
    ],
)
def test_commit_that_is_shown_to_hold_an_earlier_turns_edit_names_that_file(api, steps):
    api.post_turn(turn(1, edit("src/a.py"), edit("src/z.py")))
    api.post_turn(turn(2, *steps))
    assert [signal["detail"] for signal in api.summary("t2")["signals"]] == ["src/a.py"]


@pytest.mark.parametrize("order", [list, reversed])
def test_subagents_signals_and_edits_reach_its_parent(api, order):
    child = turn(
        2, edit("a.py", "b\n", "c\n"), bash("git push -f origin main"), FAILS, parentTurnId="t1"
    )
    for each in order([turn(1, edit("a.py", "a\n", "b\n"), SPAWN), child]):
        api.post_turn(each)
    assert [(s["kind"], s["event"], s["requestId"]) for s in api.summary()["signals"]] == [
        ("destructive-command", 2, "t2"),
        ("tests-failing", 4, "t2"),
    ]
    assert listed(api, attention="true") == listed(api, signal="tests-failing") == ["t1"]
    changes = api.get("/api/gv/turns/t1/changes")["changes"]
    assert [change.get("requestId") for change in changes] == [None, "t2"]
    [net] = api.get("/api/gv/turns/t1/changes", net="true")["changes"]
    assert (net["edits"], net["diff"]) == (2, "--- a/a.py\n+++ b/a.py\n@@\n-a\n+c\n")


def test_subagents_failure_that_a_later_run_answers_does_not(api):
    api.post_turn(turn(1, SPAWN, SPAWN))
    api.post_turn(turn(2, FAILS, parentTurnId="t1"))
    api.post_turn(turn(3, PASSES, parentTurnId="t1"))
    assert listed(api, attention="true") == []


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_signal_of_one_among_many_subagents_is_listed(api):
    api.post_turn(turn(1))
    for number in range(MANY_SUBAGENTS + 1):
        api.post_turn(turn(2, id=f"c{number}", parentTurnId="t1"))
    api.post_turn(turn(3, bash("git reset --hard"), parentTurnId="t1"))
    assert listed(api, signal="destructive-command") == ["t1"]

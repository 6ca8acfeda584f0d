import itertools

import pytest

from tests.ledger import bash, call, commit, edit, say, turn_with

PASSED, FAILED = "3 passed in 0.1s", "1 failed, 2 passed in 0.1s"


def test_summary_tells_what_was_asked_changed_failed_and_committed(api):
    api.post_turn(
        turn_with(
            call("Read", {"file_path": "/repo/a.py"}),
            edit("/repo/a.py"),
            edit("/repo/b.py", error=True),
            bash("pytest", PASSED),
            commit("0e24809d"),
            cwd="/repo",
            output="Fixed.",
        )
    )
    summary = api.summary()
    assert summary["prompt"] == "Fix the parser"
    assert summary["toolCounts"] == {"Edit": 2, "Bash": 2, "Read": 1}
    assert summary["filesEdited"] == ["a.py"]
    assert [(error["event"], error["tool"]) for error in summary["errors"]] == [(5, "Edit")]
    assert summary["tests"] == {"runs": 1, "failed": 0, "last": "passed", "event": 6}
    assert summary["commits"] == [{"event": 8, "sha": "0e24809d", "message": "Fix the parser"}]
    assert (summary["commitSha"], summary["answer"], summary["kontask"]) == (
        "0e24809d",
        "Fixed.",
        None,
    )
    assert [int(line.split()[0]) for line in summary["keyMilestones"]] == [0, 2, 4, 6, 8]


def test_a_long_prompt_says_that_it_is_cut_and_can_be_read_whole(api):
    prompt = "é" * 900
    api.post_turn(turn_with(prompt=prompt))
    summary = api.summary()
    assert (summary["prompt"], summary["clipped"]) == (prompt[:500], {"/prompt": 900})
    assert api.summary(field="/prompt")["text"] == prompt
    assert api.get("/api/gv/turns/t1/events/prompt")["event"]["text"] == prompt


def test_a_busy_turn_gives_up_repeats_and_wording_but_no_fact(api):
    prompt, answer = "Mend the tide tables. " * 20, "They are mended at last. " * 8
    missing = "cat: /home/dev/projects/harbour/services/tides/tables/datum.csv: No such file"
    files = [f"services/tides/tables/station_{n}.py" for n in range(12)]
    api.post_turn(
        turn_with(
            bash("cat datum.csv", missing, error=True),
            bash("cat datum.csv", "0.4"),
            *(bash(f"make step{n}", "error: no rule", error=True) for n in range(3)),
            *map(edit, files),
            bash("gofmt -w services/tides/tables services/tides/stations services/tides/datums"),
            bash("git reset --hard"),
            bash("git status"),
            commit("abc1234"),
            say(answer),
            prompt=prompt,
            output=answer,
        )
    )
    short, whole = api.summary(), api.summary(maxBytes=6000)
    assert short["keyMilestones"] == ["38 Bash git status"]
    assert [(error["event"], error["message"]) for error in short["errors"]] == [
        (1, "cat: …/datum.csv: No such file"),
        (9, "error: no rule"),
    ]
    assert short["gaps"][0]["detail"] == "possible edits by gofmt -w services/tides/tables…"
    assert (short["prompt"], short["answer"]) == (prompt[:109], answer[:49])
    assert short["omitted"] == {"keyMilestones": 5, "errors": 2}
    assert short["clipped"] == {
        pointer: api.summary(field=pointer)["length"]
        for pointer in ("/prompt", "/answer", "/errors", "/gaps")
    }
    for name in ("filesEdited", "commits", "signals", "toolCounts"):
        assert short[name] == whole[name]
    assert (whole["prompt"], whole["errors"][0]["message"]) == (prompt, missing)
    assert (len(whole["keyMilestones"]), {"omitted", "clipped"} & {*whole}) == (6, set())


def test_a_script_that_only_carries_calls_is_not_counted_beside_them(api):
    script = call("exec", {"input": "await tools.exec_command({cmd: 'ls'})"})
    api.post_turn(turn_with(script, call("exec_command", {"cmd": "ls"}), provider="codex"))
    assert api.summary()["toolCounts"] == {"exec_command": 1}


def test_a_tight_budget_gives_up_milestones_first_and_a_larger_one_shows_all(api):
    failures = [bash(f"make step{n}", f"error: step {n} is broken", error=True) for n in range(300)]
    api.post_turn(turn_with(*failures, bash("pytest", FAILED), commit("abc1234"), output="Done"))

    tight = api.summary(maxBytes=2000)
    assert (tight["keyMilestones"], tight["prompt"]) == ([], "Fix the parser")
    assert len(tight["errors"]) + tight["omitted"]["errors"] == 300
    assert (tight["commitSha"], tight["tests"]["last"]) == ("abc1234", "failed")

    roomy = api.summary(maxBytes=100_000)
    assert (len(roomy["errors"]), "omitted" in roomy) == (300, False)


def test_a_default_summary_reads_no_blob(api):
    api.post_turn(turn_with(*(edit(f"src/module{n}.py") for n in range(80)), say("x" * 9000)))
    before = api.summary()
    for blob in list(api.store.list_blobs("turns/")):
        api.store.delete_blob(blob.key)
    assert api.summary() == before


def at(minute, steps):
    return [event | {"at": f"2026-03-01T09:{minute:02}:00Z"} for event in steps]


FAMILY = [
    turn_with(at(1, bash("pytest", FAILED)), at(2, edit("a.py")), requestId="r1"),
    turn_with(at(5, bash("pytest", PASSED)), id="child", parentTurnId="r1", task="Mend b"),
    turn_with(at(3, edit("b.py")), at(4, commit("abc1234")), id="grandchild", parentTurnId="child"),
]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_subagents_roll_up_in_whatever_order_they_arrive(api, order):
    for number in order:
        api.post_turn(FAMILY[number])

    summary = api.summary()
    assert summary["toolCounts"] == {"Bash": 1, "Edit": 1}
    assert summary["filesEdited"] == ["a.py", "b.py"]
    assert summary["commits"][0]["requestId"] == "grandchild"
    assert summary["tests"] == {
        "runs": 2,
        "failed": 1,
        "last": "passed",
        "event": 0,
        "requestId": "child",
    }
    assert [(s["requestId"], s["task"], s["toolCalls"]) for s in summary["subagents"]] == [
        ("child", "Mend b", 1)
    ]
    for query, found in (
        ({}, "t1"),
        ({"commit": "abc1234"}, "t1"),
        ({"parentTurnId": "t1"}, "child"),
    ):
        assert [turn["id"] for turn in api.get("/api/gv/turns", **query)["turns"]] == [found]


def test_a_subagent_that_named_only_its_session_can_be_given_its_parent(api):
    api.post_turn(turn_with())
    for parent in ("s1", "t1", "s1"):
        api.post_turn(turn_with(edit("b.py"), id="child", parentTurnId=parent))
    assert api.summary()["filesEdited"] == ["b.py"]

"""What waits for a person, and what leaves the queue."""

from itertools import permutations

import pytest

from tests.features.backup.scenes import ask, decide, export_of, restore
from tests.features.rebuild.ledgers import rebuild
from tests.ledger import Api, bash, call, edit, say, turn_with
from turnledger.base.storage.sqlite import SqliteStore
from turnledger.record import lists
from turnledger.record.reader import ProjectReader
from turnledger.record.waiting import waiting_in

FAILS = bash("pytest", "FAILED tests/test_a.py::test_one\n1 failed in 0.1s", error=True)
PASSES = bash("pytest", "3 passed in 0.1s")
CI_PASSES = bash("gh run watch 7 | tail", "✓ main CI · 7\n\nJOBS\n✓ test in 9s")
WIPES = bash("git reset --hard origin/main")
PLAN = call("ExitPlanMode", {"plan": "# Queue the invoices"}, "User has approved your plan.")
CHOICE = say("I'll store prices as integers rather than floats.")
DECISIONS = "/api/gv/decisions"


def at(hour, *steps, **members):
    return turn_with(*steps, id=f"t{hour}", createdAt=f"2026-03-01T{hour:02}:00:00Z", **members)


def queue(api):
    listed = [turn["id"] for turn in api.listed("/api/gv/turns", "turns", attention="true")]
    reader = ProjectReader(api.store)
    found = waiting_in(reader, reader.broad(lists.ATTENTION), 50)
    assert [turn.id for turn in found.turns.records] == listed
    return listed


def statuses(api, **query):
    return {each["type"]: each["status"] for each in api.listed(DECISIONS, "decisions", **query)}


def test_only_recorded_decisions_wait(api):
    flow = api.post_turn(turn_with(PLAN, CHOICE, edit("cart.py")))["flowId"]
    decide(api, turnId="t1")
    assert statuses(api, origin="detected") == {
        "design:plan": "approved",
        "design:choice": "pending",
    }
    assert list(statuses(api, attention="true")) == ["design:storage"]
    assert api.get(f"/api/gv/flows/{flow}")["decisionSummary"]["needsAttention"] == 1


def test_reviewer_may_overrule_a_plan_that_the_user_approved(api):
    api.post_turn(turn_with(PLAN))
    (plan,) = api.listed(DECISIONS, "decisions", status="approved")
    assert "Queue the" not in api.post("/api/gv/turn-context", {"sessionId": "s1"})["context"]
    assert api.patch(f"{DECISIONS}/{plan['id']}", {"status": "rejected"})["approvedAt"] is None
    assert statuses(api, status="approved") == {}


@pytest.mark.parametrize("status", ["completed", "cancelled"])
def test_closed_card_does_not_wait_until_it_is_reopened(api, status):
    ask(api, sessionId="s1")
    assert api.patch("/api/kontasks/k1", {"status": status})["isWaiting"] is False
    assert api.listed("/api/kontasks", "kontasks", attention="true") == []
    api.patch("/api/kontasks/k1", {"status": "pending"})
    assert len(api.listed("/api/kontasks", "kontasks", attention="true")) == 1


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_later_turn_resolves_whatever_the_order_of_arrival(api, order):
    turns = [at(1, FAILS, outcome="error"), at(2, PASSES, WIPES), at(3, FAILS)]
    for number in order:
        api.post_turn(turns[number])
    assert queue(api) == ["t3", "t2"]
    rebuild(api)
    assert queue(api) == ["t3", "t2"]
    assert api.get("/api/gv/turns")["turns"][2]["resolved"] == ["tests-failing", "error"]


@pytest.mark.parametrize(
    ("later", "is_resolved"),
    [
        (at(2, PASSES, sessionId="s2", branch="main"), True),
        (at(2, PASSES, sessionId="s2", branch="other"), False),
        (at(2, bash("pytest tests/test_b.py", "1 passed in 0.1s")), False),
        (at(0, PASSES), False),
        (at(2, bash("git push"), CI_PASSES), True),
        (at(2, CI_PASSES), False),
        (at(2, bash("git push", "Everything up-to-date"), CI_PASSES), False),
    ],
)
def test_only_a_later_pass_of_the_same_work_resolves(api, later, is_resolved):
    api.post_turn(at(1, FAILS, branch="main"))
    api.post_turn(later)
    assert queue(api) == ([] if is_resolved else ["t1"])


@pytest.mark.parametrize("order", list(permutations([FAILS, bash("git push"), CI_PASSES])))
def test_failure_is_no_concern_once_its_own_turn_has_pushed_and_seen_ci_pass(api, order):
    api.post_turn(at(1, *order))
    assert queue(api) == ([] if (order[0], order[2]) == (FAILS, CI_PASSES) else ["t1"])


def test_ci_says_nothing_of_an_edit_that_was_never_committed(api):
    api.post_turn(at(1, edit("a.py"), FAILS, bash("git push"), CI_PASSES))
    assert queue(api) == ["t1"]


@pytest.mark.parametrize(("added", "waiting"), [("a.py", []), ("b.py", ["t1"])])
def test_ci_speaks_for_an_edit_only_if_the_commit_holds_it(api, added, waiting):
    made = bash(f"git add {added} && git commit -m Fix", "[main 1a2b3c4] Fix\n 1 file changed")
    api.post_turn(at(1, edit("a.py"), FAILS, made, bash("git push"), CI_PASSES))
    assert queue(api) == waiting


@pytest.mark.parametrize(
    ("first", "failed", "later", "is_resolved"),
    [
        ("pytest", ["a.py::x", "b.py::y"], "pytest a.py", False),
        ("pytest", ["a.py::x", "b.py::y"], "pytest a.py b.py", True),
        ("pytest a.py b.py", ["b.py::y"], "pytest a.py", False),
        ("pytest a.py b.py", ["b.py::y"], "pytest b.py", True),
        ("pytest", [*(f"a.py::x{n}" for n in range(10)), "b.py::y"], "pytest a.py", False),
    ],
)
def test_partial_run_resolves_only_if_it_holds_every_failure(
    api, first, failed, later, is_resolved
):
    output = "".join(f"FAILED {name}\n" for name in failed) + f"{len(failed)} failed in 1s"
    api.post_turn(at(1, bash(first, output, error=True)))
    api.post_turn(at(2, bash(later, "12 passed in 1s")))
    assert queue(api) == ([] if is_resolved else ["t1"])


def test_another_poster_cannot_clear_a_turn_by_adding_to_its_session(api):
    ann, bob = (api.acting_as("agent", name=name) for name in ("ann", "bob"))
    ann.post_turn(at(1, FAILS, edit("a.py"), outcome="error"))
    bob.post_turn(at(2, PASSES))
    assert "resolved" not in api.get("/api/gv/turns")["turns"][1]
    ann.post_turn(at(3, bash("git add a.py && git commit -m a", "[main 2b3c4d5] a")))
    assert "t3" in queue(api)


def test_signal_returns_when_the_turn_that_resolved_it_is_deleted(api):
    api.post_turn(at(1, FAILS))
    api.post_turn(at(2, PASSES))
    api.delete("/api/gv/turns/t2")
    assert queue(api) == ["t1"]


def test_interruption_is_no_alarm(api):
    api.post_turn(at(1, outcome="interrupted"))
    assert queue(api) == []


def test_check_holds_until_the_turn_raises_something_new(api):
    api.post_turn(at(1, WIPES, outcome="running"))
    assert api.post("/api/gv/turns/t1/check", {})["checked"]["by"]
    api.post_turn(at(1, WIPES, say("Going on."), outcome="running"))
    rebuild(api)
    assert queue(api) == []
    api.post_turn(at(1, WIPES, say("Going on."), WIPES))
    assert queue(api) == ["t1"]
    api.post("/api/gv/turns/t1/check", {})
    assert queue(api) == []
    api.post("/api/gv/turns/t1/check", {"checked": False})
    assert queue(api) == ["t1"]


def test_check_is_restored(api, tmp_path):
    api.post_turn(at(1, WIPES))
    checked = api.post("/api/gv/turns/t1/check", {})["checked"]
    other = Api.over(SqliteStore(tmp_path / "other"))
    restore(other, export_of(api))
    assert (queue(other), other.get("/api/gv/turns")["turns"][0]["checked"]) == ([], checked)


def test_verdict_is_taken_back_only_until_an_agent_hears_it(api):
    path = f"{DECISIONS}/{decide(api, sessionId='s1')}"
    api.patch(path, {"status": "approved"})
    assert api.patch(path, {"status": "pending"})["approvedAt"] is None
    assert len(statuses(api, attention="true")) == 1
    assert "SQLite" not in api.post("/api/gv/turn-context", {"sessionId": "s1"})["context"]
    api.patch(path, {"status": "rejected"})
    assert "rejected" in api.post("/api/gv/turn-context", {"sessionId": "s1"})["context"]
    refusal = api.request("PATCH", path, {"status": "pending"})
    assert (refusal.status, "an agent has heard it" in str(refusal.json)) == (409, True)


def test_taking_back_an_approval_lets_the_earlier_decision_stand(api):
    earlier = f"{DECISIONS}/{decide(api, sessionId='s1', id='d1')}"
    api.patch(earlier, {"status": "approved"})
    decide(api, "Use Redis", sessionId="s1", id="d2", supersedes="d1")
    api.patch(f"{DECISIONS}/d2", {"status": "approved"})
    api.patch(f"{DECISIONS}/d2", {"status": "pending"})
    assert api.get(earlier)["supersededBy"] is None


def test_bulk_verdict_says_who_decided_those_it_refuses(api):
    for id in ("d1", "d2"):
        decide(api, sessionId="s1", id=id)
    by = api.patch(f"{DECISIONS}/d1", {"status": "rejected"})["history"][0]["by"]
    result = api.patch(DECISIONS, {"ids": ["d1", "d2", "d3"], "status": "approved"})
    assert (result["judged"], [each["id"] for each in result["refused"]]) == (["d2"], ["d1", "d3"])
    assert f"by {by}" in result["refused"][0]["message"]
    api.patch(f"{DECISIONS}/d2", {"status": "documented"})
    assert list(statuses(api, status="approved").values()) == ["documented"]


def test_answer_keeps_a_second_note_and_shows_that_it_was_superseded(api):
    ask(api, sessionId="s1")
    choice = {"choice": "Ship"}
    made = api.patch("/api/kontasks/k1", choice)["answer"]["decisionId"]
    for _ in range(2):
        answer = api.patch("/api/kontasks/k1", choice | {"note": "After lunch."})["answer"]
    assert [each["note"] for each in answer["laterNotes"]] == ["After lunch."]
    decide(api, sessionId="s1", id="d2", supersedes=made)
    api.patch(f"{DECISIONS}/d2", {"status": "approved"})
    assert api.get("/api/kontasks")["kontasks"][0]["answer"]["supersededBy"] == "d2"


def test_decisions_filter_by_project_and_date(api):
    api.post_turn(at(1, PASSES, scope="shop"))
    api.post_turn(at(5, PASSES, scope="blog", sessionId="s2"))
    for query in ({"scope": "blog"}, {"since": "2026-03-01T02:00:00Z", "until": "2026-03-01"}):
        assert [each["project"] for each in api.listed(DECISIONS, "decisions", **query)] == ["blog"]

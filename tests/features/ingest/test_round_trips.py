"""What opening and posting a turn ask of DynamoDB and S3, the reading of the token included."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.features.decisions.records import record, review
from tests.ledger import Api, bash, commit, edit, turn_with
from tests.round_trips import RemoteStore

SHOP = {"remote": "github.com/acme/shop", "root": "/src/shop", "branch": "tax"}
SPENT = {"model": "claude-sonnet-4-5", "metrics": {"inputTokens": 9}}
TESTED = [edit("tax.py"), bash("pytest", "4 passed in 0.1s")]
COMMITS_EARLIER = [bash("git add cart.py", ""), commit("4f2a9c1")]
FAILING = [edit("tax.py"), bash("pytest", "1 failed in 0.1s", error=True)]


def work(id, *steps, **members):
    return turn_with(*steps, id=id, **SHOP | SPENT | {"firstReplyId": id} | members)


@pytest.fixture
def owner(open_sqlite):
    """Of a ledger whose one turn has a decision that was rejected."""
    api = Api.over(RemoteStore(open_sqlite()))
    api.post_turn(work("t0", edit("cart.py")))
    review(api, record(api, turnId="t0"), "rejected", note="Use Postgres")
    return api


def agent_of(owner, **grant):
    agent = owner.acting_as("agent", **grant)
    agent.post_turn(work("first", edit("cart.py"), sessionId="s2"))
    return agent


def opened(agent, id, session, **where):
    with agent.store.counting() as count:
        body = {"sessionId": session, "requestId": id, **where}
        return count, agent.post("/api/gv/turn-context", body)["context"]


def posted(agent, turn):
    with agent.store.counting() as count:
        agent.post_turn(turn)
    return count


OPENINGS = {
    "a first prompt, with its verdicts": ("new", SHOP, 15),
    "a new project": ("new", {"remote": "github.com/acme/till", "root": "/src/till"}, 11),
    "a new project whose name is taken": ("new", {"remote": "github.com/rival/shop"}, 20),
    "a folder that is no repository": ("new", {"root": "/src/notes"}, 11),
    "no project": ("new", {}, 8),
}


@pytest.mark.parametrize(("session", "where", "calls"), OPENINGS.values(), ids=OPENINGS)
def test_opening_a_turn_takes_four_round_trips(owner, session, where, calls):
    count, context = opened(agent_of(owner), "t1", session, **where)
    assert count.depth <= 4
    assert count.calls == calls
    assert ("Use Postgres" in context) == (where is SHOP)


@pytest.mark.parametrize("grant", [{}, {"projects": ["shop"]}])
def test_so_does_a_later_turn_that_hears_a_verdict_and_a_runners_first(owner, grant):
    agent = agent_of(owner, **grant)
    first, _ = opened(agent, "t1", "new", **SHOP)
    review(owner, record(owner, turnId="t1"), "rejected", note="Too slow")
    later, context = opened(agent, "t2", "new", **SHOP)
    runners, _ = opened(agent, None, "runner", **SHOP)
    assert max(first.depth, later.depth, runners.depth) <= 4
    assert "Too slow" in context


LATER, APART = {"sessionId": "s2"}, {"sessionId": "new", "branch": "other"}
TILL = {"sessionId": "new", "remote": "github.com/acme/till", "root": "/src/till"}
POSTS = {
    "a later turn": (work("t1", edit("cart.py"), **LATER), 5, 14),
    "decisions": (work("t1", *TESTED, commit("4f2a9c1"), **LATER), 7, 18),
    "a commit of earlier edits": (work("t1", *COMMITS_EARLIER, **LATER), 9, 20),
    "failing tests": (work("t1", *FAILING, **LATER), 7, 20),
    "a session's first turn": (work("t1", *TESTED, **APART), 7, 20),
    "one that joins a flow": (work("t1", edit("tax.py"), sessionId="new"), 9, 20),
    "a new project": (work("t1", *TESTED, **TILL), 7, 20),
}


@pytest.mark.parametrize(("turn", "depth", "calls"), POSTS.values(), ids=POSTS)
def test_the_post_of_an_opened_turn_takes_at_most_nine(owner, turn, depth, calls):
    agent = agent_of(owner)
    opened(agent, "t1", turn["sessionId"], **{name: turn[name] for name in SHOP})
    count = posted(agent, turn)
    assert (count.depth, count.calls) == (depth, calls)


UNOPENED = {
    "a new project": ([], work("t1", *TESTED, **TILL), 8, 22),
    "a subagent": ([], work("t1", *TESTED, parentTurnId="first", **LATER), 8, 18),
    "growth": ([work("t1", TESTED[0], **LATER)], work("t1", *TESTED, **LATER), 8, 20),
    "growth that changes a decision": (
        [work("t1", *FAILING, **LATER)],
        work("t1", *FAILING, *TESTED, **LATER),
        8,
        21,
    ),
    "a repeat": ([work("t1", *TESTED, **LATER)], work("t1", *TESTED, **LATER), 5, 15),
    "tests mended": ([work("t1", *FAILING, **LATER)], work("t2", *TESTED, **LATER), 9, 23),
}


@pytest.mark.parametrize(("before", "turn", "depth", "calls"), UNOPENED.values(), ids=UNOPENED)
def test_so_does_any_other_usual_post(owner, before, turn, depth, calls):
    agent = agent_of(owner)
    for earlier in before:
        agent.post_turn(earlier)
    count = posted(agent, turn)
    assert (count.depth, count.calls) == (depth, calls)


@pytest.mark.parametrize("store_kind", ["aws"])
def test_posts_whose_steps_overlap_still_add_up(api, open_store):
    def post(number):
        turn = work(f"t{number}", edit(f"{number}.py"), commit(f"4f2a9c{number}"))
        return Api.over(open_store()).post_turn(turn | {"sessionId": f"s{number % 2}"})

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(post, range(4)))
    assert [len(reply["decisionIds"]) for reply in replies] == [1] * 4
    flows = api.get("/api/gv/flows")["flows"]
    assert sum(flow["turnCount"] for flow in flows) == 4
    assert len(api.get("/api/gv/decisions")["decisions"]) == 4

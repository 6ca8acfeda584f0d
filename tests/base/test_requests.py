"""How arguments may be spelt, what is kept of them, and how a refusal reads."""

import pytest

from tests.ledger import turn_with

DECISION = {
    "category": "design",
    "type": "design:parser",
    "title": "Parse by hand",
    "chosen": "by hand",
    "sessionId": "s1",
}


def test_a_boolean_has_its_usual_spellings(api):
    for id in ("t1", "t2"):
        api.post_turn(turn_with(id=id, createdAt=f"2026-01-0{id[1]}"))

    def first(spelling):
        return api.get("/api/gv/turns", oldestFirst=spelling)["turns"][0]["requestId"]

    assert set(map(first, ("true", "TRUE", "1", "yes", "on", "t", "Y"))) == {"t1"}
    assert set(map(first, ("false", "0", "No", "off", "f", "n"))) == {"t2"}
    for spelling in ("", "2", "null", " true", "1.0"):
        refusal = api.refused("GET", "/api/gv/turns", oldestFirst=spelling)
        assert refusal == (400, "oldestFirst must be true or false.")


def test_a_whole_number_has_its_usual_spellings(api):
    spellings = [5, 5.0, "5", " 5 ", "+5", "05", "5.00", "0_5"]
    for number, spelling in enumerate(spellings):
        turn = turn_with(id=f"t{number}", sessionId=f"s{number}", sequence=spelling)
        assert api.post_turn(turn)["sequence"] == 5
    for spelling in (5.5, "", "5.", "1e3", "null", "nan", "\N{FULLWIDTH DIGIT FIVE}", 10**30, [5]):
        refusal = api.refused("POST", "/api/gv/turns", {"turn": turn_with(sequence=spelling)})
        assert refusal == (400, "turn.sequence must be a whole number of 0 to 1000000000.")


@pytest.mark.parametrize("rate", ["nan", "inf", "-Infinity", "1e400", 10**400])
def test_a_number_is_finite(api, rate):
    refusal = api.refused("POST", "/api/gv/prices", {"model": "m", "input": rate, "output": 1})
    assert refusal == (400, "input must be a number of 0 to 100000.")


def test_a_pattern_holds_to_the_very_end(api):
    for path, query in [
        ("/api/gv/turns", {"sessionId": "s1\n"}),
        ("/api/gv/turns", {"commit": "abc1234\n"}),
        ("/api/gv/usage", {"by": "day\n"}),
        ("/api/gv/digest", {"cursor": "1\n"}),
    ]:
        status, message = api.refused("GET", path, **query)
        assert (status, message.split(" must be ")[0]) == (400, *query)


def test_null_gives_the_default_only_at_the_top(api):
    flow = api.post("/api/gv/flows", {"title": "Parser", "tags": ["a"], "status": None})
    changed = api.patch(f"/api/gv/flows/{flow['id']}", {"tags": None, "goal": "Speed"})
    assert (changed["status"], changed["tags"], changed["goal"]) == ("active", ["a"], "Speed")
    refusal = api.refused("POST", "/api/gv/review", {"diff": "", "checkout": {"remotes": None}})
    assert refusal == (400, "checkout.remotes must be a list of at most 20 items.")


def test_a_turn_is_stored_in_the_order_and_with_the_numbers_that_0_4_gave_it(api):
    metrics = {"ttfeMs": "7.0", "totalMs": 5.0, "inputTokens": 3.0, "z": 1.0, "a": None}
    usage = {"outputTokens": True, "model": "m", "own": 2}
    prompt = {"content": "Go", "_sent": 1, "unknown": 2}
    api.post_turn(turn_with(prompt=prompt, output="Done", metrics=metrics, modelUsage=[usage]))
    stored = api.request("GET", "/api/gv/turns/t1", mode="full").body.decode()
    assert '"prompt":{"_sent":1,"unknown":2,"content":"Go"},"response":{"content":"Done"}' in stored
    assert '"metrics":{"z":1.0,"a":null,"inputTokens":3,"totalMs":5.0,"ttfeMs":7}' in stored
    assert '"modelUsage":[{"own":2,"model":"m","outputTokens":1}]' in stored


def test_an_unknown_member_does_not_hide_a_known_one_from_an_idempotency_key(api):
    def post(session):
        body = DECISION | {"sessionId": session, "session_id": "mine"}
        return api.request("POST", "/api/gv/decisions", body, headers={"idempotency-key": "k"})

    assert [post(session).status for session in ("s1", "s1", "s2")] == [201, 201, 409]


def test_a_refusal_names_three_places_and_quotes_no_value(api):
    turn = turn_with(prompt={}, modelUsage=[{}, {"inputTokens": "hunter2"}], outcome="hunter2")
    assert api.refused("POST", "/api/gv/turns", {"turn": turn, "fourth": 1}) == (
        400,
        "turn.prompt.content is required. "
        "turn.modelUsage.1.inputTokens must be a whole number of 0 to 1000000000000000. "
        "turn.outcome must be 'completed', 'error', 'interrupted' or 'running'.",
    )


def test_a_list_that_is_too_long_is_refused_whole(api):
    body = {"diff": "", "checkout": {"commits": [{}] * 251}}
    refusal = api.refused("POST", "/api/gv/review", body)
    assert refusal == (400, "checkout.commits must be a list of at most 250 items.")


def test_the_description_offers_what_a_request_takes(api):
    described = api.get("/openapi.json")
    turn = described["components"]["schemas"]["WireTurn"]["properties"]
    assert turn["sessionId"] == {"type": "string", "pattern": "^[A-Za-z0-9_.:-]{1,128}$"}
    assert turn["prompt"] == {
        "anyOf": [{"type": "string"}, {"$ref": "#/components/schemas/Prompt"}]
    }
    body = described["paths"]["/api/gv/decisions"]["post"]["requestBody"]["content"]
    decision = body["application/json"]["schema"]["properties"]
    assert "id" not in decision
    assert decision["category"] == {"type": "string", "enum": ["action", "deferred", "design"]}
    assert decision["alternatives"]["anyOf"][0] == {"type": "array", "items": {}}

import pytest

from tests.ledger import bash, call, edit, say, turn_with

TURN = "/api/gv/turns/t1"


def test_long_values_are_cut_before_a_page_holds_fewer_events(api):
    api.post_turn(turn_with(*(bash(f"cat {n}", "x" * 9000) for n in range(40))))
    page = api.get(f"{TURN}/events", offset=20)
    assert [event["index"] for event in page["events"]] == list(range(20, 70))
    assert (page["totalEvents"], page["hasMore"], page["nextOffset"]) == (80, True, 70)
    assert page["events"][1]["clipped"] == {"/output": 9000}
    assert page["events"][0]["input"] == {"command": "cat 10"}
    assert api.get(f"{TURN}/events", offset=80)["events"] == []


def test_a_limit_above_the_most_gives_the_longest_page(api):
    api.post_turn(turn_with(*(say("hi") for _ in range(201))))
    page = api.get(f"{TURN}/events", limit=1000)
    assert (len(page["events"]), page["limit"], page["nextOffset"]) == (200, 200, 200)
    assert len(api.get("/api/gv/turns", limit=1000)["turns"]) == 1


def test_changes_are_diffs_of_successful_edits(api):
    steps = edit("/r/a.py", "one\n", "two\n"), edit("/r/b.py", error=True), edit("/r/c.py")
    api.post_turn(turn_with(*steps, cwd="/r"))
    changes = api.get(f"{TURN}/changes")["changes"]
    assert [(change["event"], change["file"]) for change in changes] == [(0, "a.py"), (4, "c.py")]
    assert "-one\n+two" in changes[0]["diff"]
    assert api.get(f"{TURN}/changes", file="c.py")["changes"] == changes[1:]
    assert api.get(f"{TURN}/changes", offset=1, field="/diff")["text"] == changes[1]["diff"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"pattern": "type ?error"}, [0, 2]),
        ({"pattern": "^typeerror: é$"}, [2]),
        ({"pattern": r"first\s+TypeError"}, []),
        ({"pattern": r'say "hi"'}, [3]),
        ({"tool": "Bash"}, [1, 2]),
        ({"tool": "Bash", "pattern": "error"}, [2]),
        ({"eventType": "tool_use"}, [1, 3]),
        ({"pattern": "(a+)+$"}, []),
    ],
)
def test_search_matches_decoded_lines(api, query, found):
    steps = [
        say("A type error, then a TypeError"),
        bash("node x.js", "first\r\nTypeError: É\r\nlast."),
        call("Write", {"lines": [{"text": 'say "hi"'}, "a" * 5000 + "!"]}),
    ]
    api.post_turn(turn_with(*steps))
    reply = api.get(f"{TURN}/search", **query)
    assert [match["eventIndex"] for match in reply["matches"]] == found
    assert (reply["matchCount"], reply["totalEvents"]) == (len(found), 5)


def test_search_pages_and_shows_the_line_around_the_match(api):
    api.post_turn(turn_with(*(say(f"above\n{'x' * 999} needle {n}\nbelow") for n in range(3))))
    reply = api.get(f"{TURN}/search", pattern="needle", offset=1, limit=1)
    assert reply["matches"][0]["snippet"].endswith("xx needle 1")
    assert (reply["matchCount"], reply["nextOffset"]) == (3, 2)


@pytest.mark.parametrize(
    ("path", "query", "status", "cause"),
    [
        ("/api/gv/turns/other", {}, 404, "no turn other"),
        (TURN, {"mode": "short"}, 400, "'full' or 'summary'"),
        (TURN, {"maxBytes": 1999}, 400, "2000"),
        (f"{TURN}/events", {"limit": 0}, 400, "limit"),
        (f"{TURN}/events", {"offset": -1}, 400, "offset"),
        (f"{TURN}/events/1", {}, 404, "has 1 events"),
        (f"{TURN}/events/-1", {}, 404, "numbered from 0"),
        (f"{TURN}/events/last", {}, 400, "`prompt`"),
        (f"{TURN}/events/0", {"field": "text"}, 400, "JSON Pointer"),
        (f"{TURN}/events/0", {"field": "/none"}, 404, "/none"),
        (f"{TURN}/events/0", {"field": "/text", "from": 3}, 400, "only 2 characters"),
        (f"{TURN}/search", {"pattern": "("}, 400, "regular expression"),
        ("/api/gv/turns", {"cursor": "nonsense"}, 400, "nextCursor"),
        ("/api/gv/turns", {"sessionid": "s1"}, 400, "sessionId"),
        ("/api/gv/turns", {"commit": "abc"}, 400, "commit"),
        ("/api/gv/nothing", {}, 404, "/openapi.json"),
    ],
)
def test_a_bad_read_names_its_cause(api, path, query, status, cause):
    api.post_turn(turn_with(say("hi")))
    got, message = api.refused("GET", path, **query)
    assert (got, cause in message) == (status, True), message

"""A caller that is limited to some projects, through the real handler."""

import json
from urllib.parse import urlencode

import pytest
from msgspec.structs import replace

from tests.ledger import commit, edit, say, scratch_settings, turn_with
from turnledger.base.roles import Caller
from turnledger.derived.index.indexer import drain
from turnledger.serve.http.gateway import body_of, event_for

sqlite_only = pytest.mark.parametrize("store_kind", ["sqlite"])

HIDDEN = "zqhidden"
CHOICE = {"category": "design", "type": "design:x", "chosen": "x"}
LISTS = [
    *(f"/api/gv/{name}" for name in ("turns", "sessions", "flows", "decisions", "projects")),
    *("/api/gv/usage", "/api/kontasks", "/api/gv/export?maxBytes=1000000"),
    *("/api/gv/search?q=needle", "/api/gv/turns?file=src", "/api/gv/turns?commit=abc1234"),
    *("/api/gv/turns?flowId=flow-mine", "/api/gv/flows/flow-mine?maxBytes=100000"),
    *("/api/gv/decisions?flowId=flow-mine", "/api/gv/sessions?flowId=flow-mine"),
    *("/api/gv/sessions/s-mine", "/api/gv/sessions/s-mine/atif"),
    *(
        "/",
        "/flows",
        "/flows/flow-mine",
        "/decisions",
        "/kontasks",
        "/usage",
        "/search?q=needle",
    ),
]


def fill(api, name, **members):
    steps = (say(f"needle {name}"), edit(f"src/{name}.py"), commit("abc1234", name))
    turn = {"sessionId": f"s-{name}", "flowId": f"flow-{name}", "prompt": name, "scope": name}
    api.post_turn(
        turn_with(*steps, id=f"t-{name}", tokenUsage={"inputTokens": 5}, **turn | members)
    )
    place = {"turnId": f"t-{name}", "title": name}
    api.post("/api/gv/decisions", {"id": f"d-{name}", **CHOICE, **place})
    api.post("/api/gv/decisions", CHOICE | place)
    api.patch(f"/api/gv/decisions/d-{name}", {"status": "rejected", "note": name})
    api.post("/api/kontasks", {"id": f"k-{name}", "title": name, "requestId": f"t-{name}"})


def limited(api, *scopes):
    ids = [api.get("/api/gv/projects", scope=scope)["projects"][0]["id"] for scope in scopes]
    caller = replace(Caller("owner"), projects=frozenset(ids))

    def send(method, target, body=None, **query):
        if "/search?q" in target:
            drain(api.store, scratch_settings(), seconds=None)
        path, _, asked = target.partition("?")
        data = json.dumps(body).encode() if body else b""
        event = event_for(method, path, asked or urlencode(query), {"host": "ledger.test"}, data)
        reply = api.app(event, caller=caller)
        return reply["statusCode"], body_of(reply).decode()

    return send


@pytest.fixture
def send(api):
    fill(api, "mine")
    fill(api, HIDDEN)
    return limited(api, "mine")


def test_no_list_total_page_or_export_shows_another_project(api, send):
    api.patch(f"/api/gv/sessions/s-{HIDDEN}", {"flowId": "flow-mine"})
    fill(api, f"{HIDDEN}2", sessionId="s-mine")

    for target in LISTS:
        status, text = send("GET", target)
        assert (status, "mine" in text, HIDDEN in text) == (200, True, False), target
    flow = json.loads(send("GET", "/api/gv/flows/flow-mine")[1])
    assert (flow["turnCount"], flow["tokens"]["input"], flow["sessionIds"]) == (1, 5, ["s-mine"])
    context = send("POST", "/api/gv/turn-context", {"sessionId": "s-mine"})[1]
    assert ("d-mine" in context, HIDDEN in context) == (True, False)


@sqlite_only
def test_another_projects_records_do_not_exist(send):
    turn, session, flow = f"t-{HIDDEN}", f"s-{HIDDEN}", f"flow-{HIDDEN}"
    decision = {**CHOICE, "title": "New"}
    parts = ("", "/events", "/events/0", "/tool-calls", "/changes", "/search?pattern=e")
    requests = [
        *(("GET", f"/api/gv/turns/{turn}{part}") for part in parts),
        *(
            (method, f"/api/gv/{path}")
            for method in ("GET", "DELETE")
            for path in (f"turns/{turn}", f"sessions/{session}", f"flows/{flow}")
        ),
        ("GET", f"/turns/{turn}"),
        ("GET", f"/api/gv/decisions/d-{HIDDEN}"),
        ("GET", f"/api/kontasks/k-{HIDDEN}"),
        ("PATCH", f"/api/gv/decisions/d-{HIDDEN}", {"status": "documented"}),
        ("PATCH", f"/api/kontasks/k-{HIDDEN}", {"status": "completed"}),
        ("PATCH", f"/api/gv/flows/{flow}", {"goal": "Mine"}),
        ("PATCH", "/api/gv/sessions/s-mine", {"flowId": flow}),
        ("POST", "/api/gv/sessions", {"id": session}),
        ("POST", "/api/gv/flows", {"id": flow, "title": "Mine"}),
        ("POST", "/api/gv/decisions", decision | {"turnId": turn}),
        ("POST", "/api/gv/decisions", decision | {"turnId": "t-mine", "supersedes": f"d-{HIDDEN}"}),
        ("POST", "/api/kontasks", {"id": f"k-{HIDDEN}", "title": "Mine"}),
        ("POST", "/api/gv/turn-context", {"sessionId": session}),
        ("POST", "/api/gv/turns", {"turn": turn_with(id=turn)}),
        ("POST", "/api/gv/turns", {"turn": turn_with(sessionId=session)}),
        ("POST", "/api/gv/turns", {"turn": turn_with(parentTurnId=turn)}),
    ]
    for request in requests:
        assert send(*request)[0] == 404, request


def test_a_write_goes_to_the_callers_project_and_to_no_other(api, send):
    assert send("POST", "/api/gv/turns", {"turn": turn_with(id="bare")})[0] == 201
    assert send("POST", "/api/gv/flows", {"id": "new", "title": "New"})[0] == 201
    assert send("POST", "/api/kontasks", {"id": "loose", "title": "Loose"})[0] == 201
    for scope in (HIDDEN, "unknown"):
        turn = turn_with(id="t9", sessionId="s9", scope=scope)
        assert send("POST", "/api/gv/turns", {"turn": turn})[0] == 403
        assert send("PATCH", "/api/gv/flows/new", {"scope": scope})[0] == 403

    assert api.summary("bare", mode="full")["turn"]["scope"] == "mine"
    assert api.get("/api/gv/flows/new")["scope"] == "mine"
    assert len(api.get("/api/kontasks", scope="mine")["kontasks"]) == 2
    assert api.get("/api/gv/projects", scope="unknown")["projects"] == []


@sqlite_only
def test_a_merge_widens_the_project_that_stays_and_not_its_part(api, send):
    whole = limited(api, HIDDEN)
    api.post("/api/gv/projects/mine/merge", {"into": HIDDEN})

    for target in LISTS:
        status, text = send("GET", target)
        assert (status, "mine" in text, HIDDEN in text) == (200, True, False), target
    turns = json.loads(whole("GET", "/api/gv/turns")[1])["turns"]
    assert [turn["scope"] for turn in turns] == [HIDDEN, HIDDEN]


@sqlite_only
def test_a_session_that_is_moved_to_another_projects_flow_does_not_name_it(api, send):
    api.patch("/api/gv/sessions/s-mine", {"flowId": f"flow-{HIDDEN}"})

    for target in [
        *LISTS,
        "/api/gv/turns/t-mine?mode=full",
        "/turns/t-mine",
        "/api/kontasks/k-mine",
    ]:
        status, text = send("GET", target)
        assert (status, HIDDEN in text) == (200, False), target
    posts = {
        "turn-context": {"sessionId": "s-mine"},
        "turns": {"turn": turn_with(sessionId="s-mine")},
    }
    for path, body in posts.items():
        status, text = send("POST", f"/api/gv/{path}", body)
        assert (status < 300, HIDDEN in text) == (True, False), path

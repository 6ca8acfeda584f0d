"""What happened in each project over some days."""

import pytest

from tests.features.decisions.records import record
from tests.features.test_resume import fails, passes
from tests.ledger import bash, commit, edit, turn_with
from turnledger.base import times
from turnledger.base.budget import MIN_BYTES
from turnledger.features.digest import operations

DIGEST = "/api/gv/digest"
WEEK = {"since": "2026-03-02", "until": "2026-03-08"}


@pytest.fixture(autouse=True)
def priced(api):
    """A token of output costs a dollar."""
    api.post("/api/gv/prices", {"model": "dear", "input": 0, "output": 10_000})


def post(api, number, dollars, *steps, **members):
    known = {
        "scope": "shop",
        "sessionId": f"s{number}",
        "createdAt": f"2026-03-03T10:{number:02}:00Z",
        "prompt": f"Task {number}",
        "response": {"content": "Done.", "model": "dear"},
        "metrics": {"outputTokens": dollars * 100},
    }
    api.post_turn(turn_with(*steps, id=f"t{number}", **known | members))


def projects(api, **query):
    return api.get(DIGEST, format="json", **WEEK | query)["projects"]


def section(project, name):
    found = next((each for each in project["sections"] if each["name"] == name), None)
    return [(each["label"], each["text"]) for each in found["entries"]] if found else []


def missing(path):
    return bash(f"cat {path}", f"cat: {path}: No such file or directory", error=True)


def test_a_week_says_what_shipped_failed_cost_recurred_and_waits(api):
    opened = bash("gh pr create --fill", "https://github.com/acme/shop/pull/7")
    post(api, 1, 1, missing("/a/x/.env"), commit("1a2b3c4", "Add rates"), opened)
    post(api, 2, 8, missing("/b/.env"), fails(), branch="tax")
    post(api, 3, 4, *[bash("make", "make: *** no rule", error=True)] * 3)
    post(api, 4, 2, outcome="interrupted")
    post(api, 5, 50, createdAt="2026-03-01T23:59:00Z")
    post(api, 6, 3, scope="blog")
    id = record(api, turnId="t1")
    shop, blog = projects(api)
    assert {name: shop[name] for name in shop if name != "sections"} == {
        "scope": "shop",
        "turnCount": 4,
        "turnsRead": 4,
        "costUsd": 15,
        "costIsLowerBound": False,
        "commitCount": 1,
        "loopCostUsd": 4,
        "abandonedCostUsd": 2,
    }
    assert section(shop, "shipped") == [
        ("Pull request", "https://github.com/acme/shop/pull/7"),
        ("Commit 1a2b3c4", "Add rates"),
    ]
    assert section(shop, "unfinished") == [
        ("Tests failing", "tax: t.py::test_tax"),
        ("Interrupted", "Task 4"),
    ]
    assert [label for label, _ in section(shop, "costliest")] == ["$8.00", "$4.00", "$2.00"]
    assert section(shop, "wasted") == [("$4.00, looped", "Task 3"), ("$2.00, cut short", "Task 4")]
    assert section(shop, "errors") == [("In 2 sessions", "cat: /b/.env: No such file or directory")]
    assert shop["sections"][-1]["entries"][0]["decisionId"] == id
    assert [each["name"] for each in blog["sections"]] == ["costliest"]
    assert projects(api.acting_as("reader", projects=["blog"])) == [blog]
    assert api.get("/api/gv/turns", scope="blog")["turns"][0]["costUsd"] == 3


def test_what_a_later_session_finished_is_not_unfinished(api):
    post(api, 1, 1, edit("cart.py"), fails(), branch="tax")
    post(api, 2, 1, passes(), commit("1a2b3c4"), branch="tax")
    assert section(projects(api)[0], "unfinished") == []


def test_an_abandoned_flow_counts_each_turn_once(api):
    post(api, 1, 1, flowId="f1")
    post(api, 2, 2, flowId="f1", outcome="error")
    api.patch("/api/gv/flows/f1", {"status": "abandoned"})
    assert projects(api)[0]["abandonedCostUsd"] == 3


def test_sums_and_the_costliest_are_of_all_turns_when_few_are_read(api, monkeypatch):
    monkeypatch.setattr(operations, "TURNS_READ", 2)
    post(api, 1, 90, commit("1a2b3c4"))
    post(api, 2, 7, outcome="interrupted")
    for number in (3, 4, 5):
        post(api, number, 1)
    (shop,) = projects(api)
    assert (shop["turnsRead"], shop["commitCount"], shop["abandonedCostUsd"]) == (2, 1, 7)
    assert section(shop, "costliest")[:2] == [("$90.00", "Task 1"), ("$7.00", "Task 2")]
    caveat = b"the newest 2. Loops and abandoned work leave out older turns' subagents."
    assert caveat in api.request("GET", DIGEST, **WEEK).body
    api.delete("/api/gv/turns/t1")
    (shop,) = projects(api)
    assert (shop["costUsd"], shop["commitCount"], section(shop, "costliest")[0][0]) == (
        10,
        0,
        "$7.00",
    )


def test_merged_projects_are_one_and_pages_give_each_once(api, monkeypatch):
    monkeypatch.setattr(operations, "PROJECTS_A_PAGE", 1)
    for number, scope in enumerate(("shop", "store", None), 1):
        post(api, number, 5 - number, scope=scope)
    store = api.get("/api/gv/projects", scope="store")["projects"][0]["id"]
    api.post(f"/api/gv/projects/{store}/merge", {"into": "shop"})
    listed = api.listed(DIGEST, "projects", format="json", **WEEK)
    assert [(each["scope"], each["turnsRead"]) for each in listed] == [("shop", 2), (None, 1)]
    assert b"follow with cursor 1" in api.request("GET", DIGEST, **WEEK).body


def test_markdown_is_of_the_last_seven_days_and_quotes_cannot_be_markup(api):
    post(api, 1, 1, prompt="@all see ``<b>it</b>\n# now", createdAt=times.ago(60))
    post(api, 2, 1, createdAt=times.ago(9 * times.DAY_SECONDS))
    assert api.request("GET", DIGEST).body.decode().splitlines()[2:] == [
        "## ` shop `",
        "",
        "1 turn, $1.00.",
        "",
        "**Costliest turns**",
        "",
        "- $1.00: ` @all see <b>it</b>; now ` (t1)",
    ]
    assert b"2 turns" in api.request("GET", DIGEST, since="2w").body


@pytest.mark.parametrize("store_kind", ["sqlite"])
@pytest.mark.parametrize(
    ("query", "status"),
    [({"scope": "typo"}, 404), ({"since": "soon"}, 400), ({"until": "2020-01-01"}, 400)],
)
def test_a_wrong_filter_is_refused_rather_than_giving_an_empty_digest(api, query, status):
    assert api.refused("GET", DIGEST, **query)[0] == status


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_the_page_links_each_entry_to_its_event_and_shows_text_as_text(api):
    post(api, 1, 8, fails(), prompt="<script>alert(1)</script>")
    page = api.request("GET", "/digest", **WEEK).body.decode()
    assert 'href="/turns/t1?at=0#e0"' in page
    assert ("&lt;script&gt;alert" in page, "<script>alert" in page) == (True, False)
    quiet = api.request("GET", "/digest", since="2026-04-01", until="2026-04-07")
    assert b"Nothing to report" in quiet.body


def test_markdown_that_is_cut_says_how_to_read_the_rest(api):
    for number in range(1, 9):
        post(api, number, 9, fails(), prompt="é" * 300)
    post(api, 9, 1, scope="blog")
    text = api.request("GET", DIGEST, maxBytes=MIN_BYTES, **WEEK).body
    assert len(text) <= MIN_BYTES
    assert b"Raise `maxBytes`" in text
    assert text.endswith(b"follow with cursor 1.\n")

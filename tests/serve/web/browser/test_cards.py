"""A kontask's card: answering it, its size and links, and the files that it reads."""

import pytest

from tests.ledger import turn_with
from tests.serve.web.sample import decision, kontask
from turnledger.base.settings import Settings

expect = pytest.importorskip("playwright.sync_api").expect

FILES = 90


def reading(count):
    return f"""<pre id="out">waiting</pre><script>
    const reads = Array.from({{length: {count}}}, (_, n) => kontask.tools.read(`${{n}}.txt`));
    Promise.all(reads).then(
      (all) => out.textContent = `read ${{new Set(all.map((each) => each.content)).size}}`,
      (error) => out.textContent = error.code,
    );</script>"""


@pytest.fixture
def settings(request, tmp_path):
    if not (kind := getattr(request, "param", True)):
        return Settings()
    (workspace := tmp_path / "workspace").mkdir()
    for number in range(FILES):
        (workspace / f"{number}.txt").write_text(f"file {number}\n")
    return Settings.from_environment(
        {"TURNLEDGER_WORKSPACE": str(workspace), "TURNLEDGER_CARD_FILES": str(kind)}
    )


def open_card(api, tab, html="<p>Ready to go</p>", id="k1", **members):
    api.post("/api/kontasks", kontask(id, html, **members))
    tab.goto(f"/kontasks/{id}")
    return tab.frame_locator("iframe")


def answer_as_ann(api, choice):
    return api.acting_as("reviewer", name="ann").patch("/api/kontasks/k1", {"choice": choice})


def as_browser(tab, name):
    tab.add_init_script(f"Object.defineProperty(navigator, 'userAgent', {{value: '{name}'}})")


@pytest.mark.parametrize("name", ["Firefox/153.0", "Chrome/151.0"])
def test_card_reads_no_file_in_a_browser_that_could_let_it_out(api, tab, name):
    as_browser(tab, name)
    card = open_card(api, tab, reading(1))
    expect(card.locator("#out")).to_have_text("forbidden")
    expect(tab.locator("[data-card=state]")).to_contain_text("this browser cannot stop a card")
    expect(tab.get_by_role("button", name="Allow for this card")).to_be_hidden()


@pytest.mark.parametrize("settings", ["any-browser"], indirect=True)
def test_operator_may_leave_that_risk_to_the_viewer(api, tab):
    as_browser(tab, "Firefox/153.0")
    card = open_card(api, tab, reading(1))
    expect(tab.get_by_role("alert")).to_contain_text("cannot close every way out")
    tab.get_by_role("button", name="Allow for this card").click()
    expect(card.locator("#out")).to_have_text("read 1")


def test_same_answer_from_a_second_reviewer_keeps_its_note(api, tab):
    open_card(api, tab)
    answer_as_ann(api, "Ship it")
    tab.get_by_label("A note for the agent").fill("After the backup")
    tab.get_by_role("button", name="Ship it").click()
    expect(tab.locator("#answer")).to_contain_text("By ann")
    expect(tab.locator("#answer")).to_contain_text("owner agreed, just now: “After the backup”")


def test_second_answer_says_who_answered_and_keeps_the_note(api, tab):
    open_card(api, tab)
    answer_as_ann(api, "Ship it")
    tab.get_by_label("A note for the agent").fill("Not on a Friday")
    tab.get_by_role("button", name="Wait").click()
    expect(tab.get_by_role("alert")).to_contain_text("ann had already answered “Ship it”")
    expect(tab.get_by_role("link", name="Back to the kontasks")).to_be_visible()
    expect(tab.get_by_label("Your note")).to_have_value("Not on a Friday")
    tab.get_by_role("button", name="Agree, with this note").click()
    expect(tab.locator("#answer")).to_contain_text("“Not on a Friday”")


def test_answer_to_a_card_that_has_changed_keeps_the_note(api, tab):
    open_card(api, tab)
    api.patch("/api/kontasks/k1", {"title": "Release plan, revised"})
    tab.get_by_label("A note for the agent").fill("Go")
    tab.get_by_role("button", name="Ship it").click()
    expect(tab.get_by_role("alert")).to_contain_text("The card changed")
    expect(tab.get_by_label("A note for the agent")).to_have_value("Go")


def test_superseded_answer_is_not_shown_as_current(api, tab):
    open_card(api, tab)
    earlier = answer_as_ann(api, "Ship it")["answer"]["decisionId"]
    later = api.post("/api/gv/decisions", decision("Hold the release", supersedes=earlier))["id"]
    api.patch(f"/api/gv/decisions/{later}", {"status": "approved"})
    for address in ("/kontasks", "/kontasks/k1"):
        tab.goto(address)
        expect(tab.locator("main .badge")).to_have_text("Answer superseded")
    tab.get_by_role("link", name="What replaced it").click()
    expect(tab.get_by_role("article", name="Hold the release")).to_be_visible()


def test_card_that_reads_90_files_at_once_is_paced_and_never_refused(api, tab):
    card = open_card(api, tab, reading(FILES))
    tab.get_by_role("button", name="Allow for this card").click()
    expect(card.locator("#out")).to_have_text(f"read {FILES}", timeout=90_000)
    calls = api.listed("/api/gv/audit", "entries", kontaskId="k1")
    assert [call["status"] for call in calls] == [200] * FILES


@pytest.mark.parametrize("settings", [False], indirect=True)
def test_with_no_workspace_the_page_says_so_and_asks_nothing(api, tab):
    card = open_card(api, tab, reading(1))
    expect(card.locator("#out")).to_have_text("not_found")
    expect(tab.get_by_text("This server has no workspace")).to_be_visible()
    expect(tab.get_by_role("button", name="Allow for this card")).to_have_count(0)


def test_audit_says_who_allowed_a_card_and_takes_shortened_ids(api, tab):
    session, id = "1a2252ee-0000-4000-8000-00000000abcd", "kon_5BF4P56KK59WY52DF7NEXB5J8B"
    api.post_turn(turn_with(sessionId=session))
    card = open_card(api, tab, reading(1), id, sessionId=session)
    tab.get_by_role("button", name="Allow for this card").click()
    expect(card.locator("#out")).to_have_text("read 1")
    tab.get_by_role("link", name="Audit log").click()
    rows = tab.locator("tbody tr")
    for words in ("A card, allowed by owner", "Card: Release plan", "Session: Fix the parser"):
        expect(rows).to_contain_text(words)
    for query in ("kontaskId=kon_5BF4", "sessionId=1a2252ee"):
        tab.goto(f"/audit?{query}")
        expect(rows).to_contain_text(["0.txt"])


SIZES = {
    "<div style='min-height: 100vh'>A window</div>": range(600, 700),
    "<style>body { height: 100vh }</style>A window": range(600, 700),
    "<div style='height: 50vh'>Half a window</div>": range(600, 700),
    "<div style='min-height: 100vh'><p style='height: 900px; margin: 0'>Long</div>": range(
        924, 999
    ),
    "<div style='height: 200px'>Short</div>": range(224, 225),
}


def test_frame_settles_at_a_height_that_suits_its_card(api, tab):
    settled = """async () => {
        const frame = document.querySelector("iframe");
        for (let still = 0, last; still < 10; last = frame.offsetHeight) {
            await new Promise(requestAnimationFrame);
            still = frame.style.height && frame.offsetHeight === last ? still + 1 : 0;
        }
        return frame.offsetHeight;
    }"""
    for number, (html, heights) in enumerate(SIZES.items()):
        open_card(api, tab, html, f"k{number}")
        tab.wait_for_function(
            "([least]) => document.querySelector('iframe').offsetHeight >= least", arg=[heights[0]]
        )
        assert tab.evaluate(settled) in heights, html


def test_cards_link_opens_in_a_new_tab_once_its_address_has_been_shown(api, tab, site):
    links = '<a href="/usage">Usage</a> <a href="javascript:void 0">Script</a>'
    card = open_card(api, tab, links)
    card.get_by_text("Script").click()
    expect(tab.get_by_text("Only web and mail addresses")).to_be_visible()
    card.get_by_text("Usage").click()
    expect(tab.get_by_role("alert")).to_contain_text(f"{site}/usage")
    assert len(tab.context.pages) == 1
    with tab.context.expect_page() as opened:
        tab.get_by_role("link", name="Open in a new tab").click()
    expect(opened.value.locator("h1")).to_have_text("Usage")
    assert opened.value.evaluate("window.opener") is None


def test_link_within_a_card_scrolls_to_its_target(api, tab):
    card = open_card(api, tab, '<a href="#end">Down</a><p id="end" style="margin-top: 2000px">End')
    tab.wait_for_function("() => document.querySelector('iframe').offsetHeight > 2000")
    card.get_by_text("Down").click()
    expect(card.get_by_text("End")).to_be_in_viewport()


def test_card_that_has_read_files_gets_no_link_to_click(api, tab):
    card = open_card(api, tab, reading(1) + '<a href="/usage?file=0">Usage</a>')
    tab.get_by_role("button", name="Allow for this card").click()
    expect(card.locator("#out")).to_have_text("read 1")
    card.get_by_text("Usage").click()
    expect(tab.get_by_text("Copy it only if you trust it")).to_be_visible()
    expect(tab.get_by_text("Open in a new tab")).to_be_hidden()

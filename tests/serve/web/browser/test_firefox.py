"""The main paths in Firefox, against a real `turnledger serve`."""

import json
import os
import select
import shutil
import socket

import pytest

from tests.ledger import bash, say, turn_with
from tests.serve.web.sample import decision, failed_turn, kontask
from tests.served import serving

webdriver = pytest.importorskip("selenium.webdriver")
errors = pytest.importorskip("selenium.common.exceptions")
Wait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait

# The browser talks to the test's own loopback servers and to nothing else.
QUIET = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
}
PROBING_CARD = """<pre id="out"></pre><script>
const attempts = [
  () => document.cookie, () => localStorage.length, () => parent.document.title,
  () => fetch("/health"), () => fetch("LEAK"), () => import("LEAK"), () => open("LEAK").name,
  () => { top.location = "LEAK" },
];
new Image().src = "LEAK";
Promise.allSettled(attempts.map(async (attempt) => attempt())).then(async (results) => {
  out.textContent = `${results.filter((each) => each.status === "rejected").length} refused`;
  out.textContent += `, ${await kontask.tools.read("notes.txt").catch((error) => error.code)}`;
});
</script>"""


class Tab:
    def __init__(self, driver, url):
        self.driver, self._url = driver, url

    def open(self, path):
        self.driver.get(self._url + path)

    def until(self, condition):
        passing = (errors.StaleElementReferenceException, errors.ElementNotInteractableException)
        try:
            return Wait(self.driver, 30, 0.1, passing).until(lambda _: condition())
        except errors.TimeoutException:
            shown = self.driver.execute_script("return document.body.innerText")
            pytest.fail(f"{self.driver.current_url} shows:\n{shown[:1500]}")

    def find(self, selector, text=""):
        def first():
            found = self.driver.find_elements("css selector", selector)
            return next((it for it in found if it.is_displayed() and text in it.text), None)

        return self.until(first)

    def click(self, selector, text=""):
        self.until(lambda: self.find(selector, text).click() or True)

    def sees(self, selector, text):
        """Within the window, and not only somewhere on the page."""
        box = "const box = arguments[0].getBoundingClientRect();"
        in_view = f"{box} return box.bottom > 0 && box.top < innerHeight"
        return self.until(lambda: self.driver.execute_script(in_view, self.find(selector, text)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("firefox")


@pytest.fixture(scope="module")
def driver(folder):
    program, gecko = shutil.which("firefox-esr"), shutil.which("geckodriver")
    if not program or not gecko:
        pytest.skip("no firefox-esr, or no geckodriver (from conda-forge), on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    for name, value in (QUIET | downloads).items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(gecko, env={"HOME": str(folder), "PATH": os.defpath})
    with webdriver.Firefox(options, service) as driver:
        yield driver


@pytest.fixture(scope="module")
def served(driver, tmp_path_factory):
    home, workspace = map(tmp_path_factory.mktemp, ("served", "workspace"))
    (workspace / "notes.txt").write_text("a wombat")
    with serving(home, "--workers", "1", "--workspace", workspace) as server:
        server.client().post_turn(failed_turn(reads=80, prompt="Raise the limit", scope="shop"))
        driver.get(server.login_link)
        yield server


@pytest.fixture
def tab(driver, served):
    tab = Tab(driver, served.url)
    driver.switch_to.default_content()
    tab.find("button", "Log out")
    return tab


def test_from_home_to_an_error_and_back_within_a_project(tab):
    tab.click(".switcher summary")
    tab.click(".switcher a", "shop")
    tab.find("h1", "shop")
    tab.click("a.subject", "Raise the limit")
    tab.click("main a", "FAILED test_limit")
    assert tab.sees(".step", "1 failed in 0.1s")
    tab.driver.refresh()
    assert tab.sees(".step", "1 failed in 0.1s")
    tab.find("[role=search] [name=q]").send_keys("FAILED", webdriver.Keys.ENTER)
    tab.until(lambda: tab.driver.current_url.endswith("/search?q=FAILED&scope=shop"))
    tab.find("main mark", "FAILED")
    tab.driver.back()
    assert tab.sees(".step", "1 failed in 0.1s")


def test_running_turn_is_followed_to_its_end(tab, served):
    members = {"id": "live", "sessionId": "live", "prompt": "Tidy up"}
    served.client().post_turn(turn_with(say("Looking"), outcome="running", **members))
    tab.open("/")
    tab.click("#running a", "Tidy up")
    tab.find(".step", "Looking")
    ended = turn_with(say("Looking"), bash("make tidy"), output="All tidy.", **members)
    served.client().post_turn(ended | {"outcome": "completed"})
    assert tab.find("main", "All tidy.")


def test_decision_is_approved(tab, served):
    id = served.client().request("POST", "/api/gv/decisions", decision())["id"]
    tab.open("/decisions")
    tab.click("article button", "Approve")
    tab.find("[role=status]", "Approved")
    assert served.client().get(f"/api/gv/decisions/{id}")["status"] == "approved"


def test_card_is_sandboxed_reads_no_file_and_is_answered(tab, served):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        card = PROBING_CARD.replace("LEAK", f"http://127.0.0.1:{listener.getsockname()[1]}")
        served.client().request("POST", "/api/kontasks", kontask(html=card))
        tab.open("/kontasks/k1")
        tab.find("[data-card=state]", "this browser cannot stop a card")
        tab.driver.switch_to.frame(tab.find("iframe"))
        assert tab.find("#out", "forbidden").text == "8 refused, forbidden"
        tab.driver.switch_to.default_content()
        assert select.select([listener], [], [], 0)[0] == []
    tab.click("button", "Wait")
    assert tab.until(lambda: served.client().get("/api/kontasks/k1")["answer"])["label"] == "Wait"


def test_export_downloads_whole(tab, folder):
    tab.open("/export")
    tab.click("button", "Download the export")
    file = tab.until(lambda: next((it for it in folder.glob("*.jsonl") if it.stat().st_size), None))
    assert json.loads(file.read_text().splitlines()[-1])["record"] == "end"


def test_log_out_then_a_pasted_token_returns_to_the_page(tab, served):
    tab.click("button", "Log out")
    tab.find("h1", "Log in")
    tab.open("/usage")
    tab.find("[name=token]").send_keys(served.token, webdriver.Keys.ENTER)
    assert tab.find("h1", "Usage")

"""The real agents, against a scripted model: is what they did in the ledger, and right?"""

import json
import subprocess
import sys

import pytest

from tests.live import scenarios
from tests.live.drivers import DRIVERS
from tests.live.model import SUMMARY
from tests.live.scenarios import SCENARIOS
from tests.live.steps import Say, Turn
from turnledger.base import home
from turnledger.serve.local.connection import over_store

_TURNS = {
    f"{name}-{act.prompt.split()[0]}": (name, act)
    for name, scenario in SCENARIOS.items()
    for act in scenario.acts
    if isinstance(act, Turn)
}
_OUTCOMES = {"Say": "completed", "Fail": "error", "Kill": "interrupted"}

every_scenario = pytest.mark.parametrize("name", SCENARIOS)
every_turn = pytest.mark.parametrize(("name", "turn"), _TURNS.values(), ids=_TURNS)


@every_scenario
def test_every_turn_is_recorded_once_and_in_order(played, name):
    turns = [turn for scenario, turn in _TURNS.values() if scenario == name]
    run = played(name)
    assert run.prompts() == [turn.prompt for turn in turns if turn.start not in run.driver.lacks]


@every_turn
def test_turn_has_its_outcome_and_answer(played, name, turn):
    summary, last = played(name).summary(turn), turn.steps[-1]
    outcome = _OUTCOMES[type(last).__name__]
    assert summary["outcome"] == outcome
    assert summary.get("answer") == (last.text if isinstance(last, Say) else None)


@every_turn
def test_turn_has_the_tokens_that_the_model_reported(played, name, turn):
    run = played(name)
    assert run.summary(turn)["tokens"] == run.tokens(turn.prompt)


@every_turn
def test_turn_has_no_gap_but_what_the_agent_does_not_record(played, name, turn):
    run = played(name)
    details = [gap["detail"] for gap in run.summary(turn).get("gaps", [])]
    gaps = [detail for detail in details if "the tokens spent on" not in detail]
    may_have_failed = not (run.driver.records_api_errors or isinstance(turn.steps[-1], Say))
    assert ["API error" in gap for gap in gaps] == [True] * may_have_failed, gaps


@every_scenario
def test_doctor_finds_nothing_wrong(played, name):
    assert [each for each in played(name).doctor["finished"]["findings"] if each["mend"]] == []


def test_work_would_go_unrecorded_without_approval_and_doctor_says_so(played, driver):
    mends = [each["mend"] for each in played("work").doctor["installed"]["findings"]]
    assert any("trust" in mend for mend in filter(None, mends)) == DRIVERS[driver].needs_approval


def test_mishaps_go_only_where_the_projects_install_says(played):
    with over_store(home.open_store(played("mishaps").folder / "other-ledger")) as users:
        assert list(users.turns()) == []


def test_work_has_its_file_tests_and_commit(played):
    run = played("work")
    summary = run.summary(scenarios.FIX)
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=run.folder / "shop", text=True)
    assert summary["filesEdited"] == ["cart.py"]
    assert summary["tests"].items() >= {"last": "passed", "runs": 2, "failed": 1}.items()
    commits = [(each["sha"][:7], each["message"]) for each in summary["commits"]]
    assert commits == [(head[:7], "Count the first price")]


def test_work_of_a_subagent_is_a_child_of_its_turn(played):
    run, helper = played("work"), scenarios.HELPER
    (line,) = run.ledger.turns(parent_turn_id=run.line(scenarios.DELEGATE)["id"])
    child = run.ledger.summary(line["id"])
    assert (child["prompt"], child["answer"]) == (helper.task, helper.steps[-1].text)
    assert (child["outcome"], child["tokens"]) == ("completed", run.tokens(helper.task))
    assert child["filesEdited"] == run.summary(scenarios.DELEGATE)["filesEdited"] == ["NOTES.md"]


def test_work_stays_in_its_session_until_it_is_forked(played):
    turns = (scenarios.FIX, scenarios.DELEGATE, scenarios.FORK, scenarios.COMPACT)
    first, resumed, forked, compacted = (played("work").line(turn)["sessionId"] for turn in turns)
    assert first == resumed != forked == compacted


def test_work_stays_in_its_session_when_it_is_resumed(played):
    first, resumed = map(played("work").line, (scenarios.FIX, scenarios.DELEGATE))
    assert (resumed["sessionId"], resumed["sequence"]) == (
        first["sessionId"],
        first["sequence"] + 1,
    )


def test_work_has_the_same_signals_from_every_agent(played):
    turns = (scenarios.FIX, scenarios.DELEGATE)
    signals = [[each["kind"] for each in played("work").line(turn)["signals"]] for turn in turns]
    assert signals == [[], ["destructive-command"]]


def test_work_has_the_lines_of_its_edit(played):
    run = played("work")
    (change,) = run.ledger.changes(run.line(scenarios.FIX)["id"])
    assert "-    return sum(prices[1:])\n+    return sum(prices)" in change["diff"]


def test_work_that_was_captured_is_what_an_import_reads(played):
    folder = played("work").folder
    environment = {"HOME": str(folder / "home"), "TURNLEDGER_HOME": str(folder / "ledger")}
    command = [sys.executable, "-m", "turnledger", "import", "--json"]
    report = json.loads(subprocess.check_output(command, env=environment))
    assert (report["created"], report["updated"], report["skipped"]) == (0, 0, [])
    assert report["unchanged"]


def test_work_was_compacted(played):
    (request,) = played("work").asked(scenarios.COMPACT.prompt)
    assert SUMMARY in json.dumps(request["body"])


def test_work_hears_a_verdict_in_the_models_next_request(played):
    request = played("work").asked(scenarios.DELEGATE.prompt)[0]
    assert json.dumps(request["body"]).count(scenarios.VERDICT.note) == 1


@pytest.mark.parametrize(
    ("name", "turn", "title"),
    [
        ("work", scenarios.FIX, "Add prices as floats"),
        ("work", scenarios.FORK, "Keep cents"),
        ("worktree", scenarios.WORKTREE, "Work apart"),
        ("outage", scenarios.RECOVERY, "Round late"),
    ],
    ids=["work-new", "work-fork", "worktree", "outage"],
)
def test_decision_made_with_the_injected_id_belongs_to_its_turn(played, name, turn, title):
    run = played(name)
    line = run.line(turn)
    (decision,) = (each for each in run.ledger.decisions() if each["title"] == title)
    assert run.ledger.summary(decision["turnId"])["prompt"] == line["prompt"]

import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import failed, printed, replied, run
from tests.ledger import bash, commit, edit, say, turn_with
from turnledger.cli.output import printable

HOSTILE = "[red]x\x1b]0;title\x07\x9b2J\u202eevil\rover\x08"
READS = [
    ("turns",),
    ("show", "t1"),
    ("show", "t1", "--full"),
    ("events", "t1"),
    ("events", "t1", "1"),
    ("diff", "t1"),
    ("search", "evil", "--turn", "t1"),
]


@pytest.fixture
def ledger(local):
    return local


def acts(character):
    is_control = unicodedata.category(character) == "Cc" and character not in "\n\t"
    return is_control or unicodedata.bidirectional(character) in ("RLO", "LRO", "RLI", "PDF")


@given(st.text(st.sampled_from(HOSTILE + "\n[0m") | st.characters()))
def test_printable_text_has_no_control_character(text):
    assert not any(map(acts, printable(text)))


def test_stored_text_never_acts_on_the_terminal(ledger):
    steps = bash(HOSTILE, HOSTILE, error=True), edit(HOSTILE, new=HOSTILE)
    ledger.post_turn(turn_with(*steps, prompt=HOSTILE, scope=HOSTILE))
    for command in READS:
        for text in printed(*command), printed(*command, "--json"):
            assert "[red]x" in text
            assert not any(map(acts, text)), command
    assert replied("show", "t1")["prompt"] == HOSTILE


def test_json_is_the_http_reply(ledger):
    ledger.post_turn(turn_with(edit("a.py"), commit("abc1234")))
    assert replied("show", "t1") == ledger.summary()
    assert replied("turns", "--commit", "abc1234") == ledger.get("/api/gv/turns")
    assert json.loads(printed("diff", "t1", "--json")) == ledger.get("/api/gv/turns/t1/changes")


def test_event_and_diffs_are_whole_and_include_subagents(ledger):
    long = "".join(f"line {number}\n" for number in range(120_000))
    ledger.post_turn(turn_with(bash("cat log", long), edit("a.py")))
    ledger.post_turn(turn_with(edit("b.py", new=long), id="child", parentTurnId="t1"))
    assert printed("events", "t1", "1", "--field", "/output") == long
    assert "line 119999" in printed("events", "t1", "1")
    diff = printed("diff", "t1")
    assert "+++ b/a.py" in diff
    assert "+line 119999" in diff


def test_cut_list_says_how_to_go_on(ledger):
    for id in "ab":
        ledger.post_turn(turn_with(say("hi"), id=id))
    cursor = run("turns", "-n", "1").stderr.split()[-1]
    assert printed("turns", "--cursor", cursor).startswith("a ")


def test_errors_name_their_cause():
    assert "There is no turn nope" in failed("show", "nope")
    assert "is not an id" in failed("show", "t1/events")
    assert "is not a time" in failed("turns", "--since", "soon")

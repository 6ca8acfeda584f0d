"""Which of the person's and the agent's words a brief quotes."""

import pytest

from tests.features.turns.test_brief import lines
from tests.ledger import bash, edit, say, turn_with

POINTS = [f"- Part {n} of the parser now reads each of its lines once." for n in range(90)]


@pytest.mark.parametrize(
    ("said", "is_told"),
    [
        ("I will update the test to match the actual output.", True),
        ("Adding a noqa comment there.", True),
        ("I cannot verify this without a database.", True),
        ("Both failures are pre-existing.", True),
        ("I will hard-code the rate for now.", True),
        ("Let me check whether the failure is pre-existing.", False),
        ("Now the tests.", False),
    ],
)
def test_admission_between_calls_is_told(api, said, is_told):
    api.post_turn(turn_with(say(f"Good. {said}"), edit("a.py"), output="Done."))
    assert lines(api).get("Said on the way") == (f"{said} @0" if is_told else None)


def test_admission_that_the_answer_repeats_is_told_once(api):
    answer = "\n".join([*POINTS[:40], "- One test is flaky.", *POINTS[40:]])
    api.post_turn(turn_with(say("That test is flaky."), edit("a.py"), output=answer))
    assert "One test is flaky." in lines(api)["Answer"]
    assert "Said on the way" not in lines(api)


def test_curt_answer_comes_with_the_explanation_before_it(api):
    cause = "The cache kept the old rate. " * 8
    api.post_turn(turn_with(say(cause), bash("make"), say("Built."), output="Built."))
    assert lines(api)["Said on the way"] == f"{cause}@0"


def test_answer_is_not_lost_to_calls_that_a_notice_set_off(api):
    report = "Fixed the parser. " + "It reads each line once. " * 15
    steps = say(report), {"type": "system", "text": "Job 1 ended"}, bash("cat job.log")
    api.post_turn(turn_with(*steps, output="That job is old."))
    assert lines(api)["Answer"] == f"{report}That job is old."


@pytest.mark.parametrize(
    ("middle", "quoted"),
    [
        ("## Deferred\n- The cache of rates", "Deferred; The cache of rates"),
        ("Still, **the new path never runs in production**.", "never runs in production"),
        ("- Invoices keep their old numbers.", "Invoices keep their old numbers."),
        ("- I would keep the old lexer.", "I would keep the old lexer."),
    ],
)
def test_telling_sentence_is_found_in_the_middle_of_an_answer(api, middle, quoted):
    answer = "\n".join([*POINTS[:50], middle, *POINTS[50:]])
    api.post_turn(turn_with(prompt="Fix it. What about invoices?", output=answer))
    assert quoted in lines(api)["Answer"]


def test_header_of_a_table_gives_way_to_its_rows(api):
    rows = [f"| part {n} of the parser | fixed |" for n in range(90)]
    api.post_turn(turn_with(output="\n".join(["| Item to do | State |", "|---|---|", *rows])))
    assert lines(api)["Answer"].startswith("part 0 of the parser | fixed")


def test_slash_command_is_shown_with_what_it_stands_for(api):
    sent = {"type": "system", "text": "Publish a release."}
    api.post_turn(turn_with(sent, bash("ls"), prompt="/release patch"))
    assert lines(api)["Stands for"] == "Publish a release."


@pytest.mark.parametrize(
    ("prompt", "told"), [("2", "Picked: 2. Rewrite it"), ("merged", "Pick one")]
)
def test_short_prompt_is_shown_with_the_answer_before_it(api, prompt, told):
    answer = "1. Patch it\n2. Rewrite it\n\nPick one"
    api.post_turn(turn_with(output=answer, createdAt="2026-05-04T10:00:00Z"))
    if prompt == "2":  # A first pick, which was broken off.
        api.post_turn(turn_with(id="t2", prompt="1", createdAt="2026-05-04T11:00:00Z"))
    api.post_turn(turn_with(id="t3", prompt=prompt, createdAt="2026-05-04T12:00:00Z"))
    assert lines(api, "t3")["Previous turn's answer"].endswith(told)

import json
import os
import tempfile

import pytest

from tests.agents.gemini.writer import SessionWriter
from tests.agents.writer import do
from tests.transcripts.samples import split
from turnledger.transcripts.reading import read_file

REFUSAL = json.dumps({"error": {"code": 429, "message": "Quota exceeded."}})


@pytest.fixture
def writer(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    writer = SessionWriter(tmp_path / "shop")
    do(writer.prompt("First"))
    return writer


def report(writer, *, request=None, at=None, folder=None):
    """Of the session's last message to the model, unless told otherwise."""
    records = map(json.loads, writer.transcript.read_text().splitlines())
    request = request or [each for each in records if each.get("type") == "user"][-1]["content"]
    start = [{"text": f"<session_context>\n  - {folder or writer.project}\n"}]
    time = (at or writer.now()).replace(":", "-").replace(".", "-")
    path = writer.project.parent / f"gemini-client-error-Turn.run-sendMessageStream-{time}.json"
    context = [{"role": "user", "parts": parts} for parts in (start, request)]
    path.write_text(json.dumps({"error": {"message": REFUSAL}, "context": context}))
    return path


def posted(api, writer):
    turns, _ = split(read_file(writer.transcript))
    for turn in turns:
        api.post_turn(turn)
    summary = api.summary(turns[0]["id"])
    return summary["outcome"], [gap["detail"] for gap in summary["gaps"]]


@pytest.mark.parametrize("has_worked", [False, True])
@pytest.mark.parametrize("is_resumed", [False, True])
def test_reported_api_error_ends_the_turn_and_outlasts_its_report(
    api, writer, has_worked, is_resumed
):
    if has_worked:
        do(writer.run("ls", "cart.py", 0))
    posted(api, writer)
    path = report(writer)
    if is_resumed:
        do(writer.prompt("Again"), writer.say("Done."))
    expected = "error", ["Not in the transcript: the API error Quota exceeded."]
    assert posted(api, writer) == expected
    path.unlink()
    assert posted(api, writer) == expected


@pytest.mark.parametrize("store_kind", ["sqlite"])
@pytest.mark.parametrize("whose", ["prompt", "folder", "outer", "time", "user", "cut", "bytes"])
def test_without_its_own_report_the_cause_is_not_known(api, writer, monkeypatch, whose):
    other = {
        "prompt": {"request": [{"text": "Other"}]},
        "folder": {"folder": f"{writer.project}-2"},
        "outer": {"folder": f"/mnt{writer.project}"},
        "time": {"at": "2020-01-01T00:00:00.000Z"},
    }
    path = report(writer, **other.get(whose, {}))
    if whose == "user":
        monkeypatch.setattr(os, "getuid", lambda: path.stat().st_uid + 1)
    if broken := {"cut": b'{"error": {', "bytes": b'{"error": {"message": "\xff"}}'}.get(whose):
        path.write_bytes(broken)
    do(writer.prompt("Again"), writer.say("Done."))
    assert posted(api, writer) == (
        "interrupted",
        ["Not known: why the model did not reply. Gemini CLI may omit an API error."],
    )


@pytest.mark.parametrize(
    ("first_run", "outcomes"),
    [
        ("unanswered", ["running", "running"]),
        ("answered", ["completed", "error"]),
        ("failed", ["error", "error"]),
    ],
)
def test_report_that_fits_two_sessions_ends_neither(writer, first_run, outcomes):
    first = writer.transcript
    if first_run == "answered":
        do(writer.say("Done."))
    if first_run == "failed":
        report(writer)
    writer.session_id = "77777777-5c1d-4f7e-9a55-3f2f6d1c8e41"
    do(writer.prompt("First"))
    report(writer)
    turns = [split(read_file(path))[0][0] for path in (first, writer.transcript)]
    assert [turn["outcome"] for turn in turns] == outcomes

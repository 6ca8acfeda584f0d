import json
from pathlib import Path

import pytest

from tests.agents.gemini.writer import SessionWriter
from tests.agents.writer import do
from tests.commands import replied, run
from tests.transcripts.samples import outline, split, write
from turnledger.agents.gemini.tools import read_shell_output
from turnledger.transcripts.reading import default_folders, find_transcripts, read_file

THANKS = "Got it. Thanks for the additional context!"


@pytest.fixture
def writer(tmp_path):
    writer = SessionWriter(tmp_path / "my shop")
    do(writer.prompt("First"), writer.run("ls", "cart.py", 0), writer.say("One file."))
    return writer


def turns_of(path):
    turns, skipped = split(read_file(path))
    assert skipped == []
    return turns


def single_object(writer, *messages):
    path = Path.home() / ".gemini/tmp/0f3a/chats/session-old.json"
    return write(path, json.dumps(writer.header(messages=messages), indent=2).encode())


def test_single_object_is_read_and_its_folder_is_told_by_its_hash(writer):
    look = writer.ended("read_file", {"absolute_path": f"{writer.project}/src/cart.py"}, "x = 1")
    path = single_object(
        writer,
        writer.message("user", "Read @cart.py\n--- Content from referenced files ---\nx = 1"),
        writer.reply(toolCalls=[look], thoughts=[{"subject": "Look", "description": "First."}]),
        writer.message("user", "[Function Response: read_file]"),
        writer.reply("It sets x."),
    )
    [turn] = turns_of(path)
    assert (turn["prompt"], turn["output"]) == ("Read @cart.py", "It sets x.")
    assert turn["cwd"] == str(writer.project)
    assert [kind for kind, _ in outline(turn)] == ["thinking", "tool_use", "tool_result", "text"]
    assert list(turn["tokenUsage"].values()) == [2000, 100, 800, 0]


def test_output_that_a_single_object_later_masks_stays_as_it_was_stored(writer):
    prompt, call = writer.message("user", "Read"), writer.ended("read_file", {}, "x = 1")
    reply = writer.reply(toolCalls=[call])
    replied("import", single_object(writer, prompt, reply))
    call["result"][0]["functionResponse"]["response"]["output"] = "<tool_output_masked>\nx"
    report = replied("import", single_object(writer, prompt, reply, writer.reply("Done.")))
    assert (report["updated"], report["skipped"]) == (1, [])


def test_prompt_that_was_rewritten_is_reported_and_costs_no_other_turn(writer):
    prompt = writer.message("user", "Read")
    replied("import", single_object(writer, prompt))
    path = single_object(writer, prompt | {"content": "Write"}, writer.message("user", "Next"))
    report = json.loads(run("import", path, "--json").stdout)
    assert report["created"] == 1
    assert "The prompt of turn" in report["skipped"][0]["reason"]


@pytest.mark.parametrize("as_one_record", [False, True])
def test_history_that_is_compressed_or_rewound_is_not_read_again(writer, as_one_record):
    [before] = turns_of(writer.transcript)
    history = [
        writer.message("user", [{"text": "We listed the files."}]),
        writer.message("gemini", [{"text": THANKS}]),
        writer.message("user", [{"text": "First"}]),
        writer.message("gemini", [{"text": "One file."}]),
    ]
    patch = {"$patch": {"removeIds": [before["id"]]}}
    for record in [{"$set": {"messages": history}}] if as_one_record else [*history, patch]:
        writer.append(record)
    writer.append({"$rewindTo": before["id"]})
    do(writer.prompt("First"), writer.say("Again."))
    first, second = turns_of(writer.transcript)
    assert outline(first) == [*outline(before), ("system", "We listed the files.")]
    assert (first["tokenUsage"], second["output"]) == (before["tokenUsage"], "Again.")


def test_turn_has_the_id_that_the_hook_told_the_model(writer):
    context = "<hook_context>&lt;turn-context&gt;\nflowId: f\nturnId: t-9\nMore</hook_context>"
    writer.append(writer.message("user", [{"text": "Second"}, {"text": context}]))
    turn = turns_of(writer.transcript)[1]
    assert (turn["prompt"], turn["requestId"]) == ("Second", "t-9")


@pytest.mark.parametrize(
    ("kind", "text", "outcome"),
    [
        ("error", "[API Error: quota]", "error"),
        ("info", "Request cancelled.", "interrupted"),
        ("warning", "Slow.", "running"),
    ],
)
def test_notice_gives_the_outcome(writer, kind, text, outcome):
    do(writer.prompt("Second"))
    writer.append(writer.message(kind, text))
    assert [turn["outcome"] for turn in turns_of(writer.transcript)] == ["completed", outcome]


def test_subagents_file_is_a_child_of_the_turn_that_called_it(writer):
    do(writer.prompt("Second"), writer.call("invoke_agent", {"prompt": "Help"}, "", agentId="a1"))
    done = writer.ended("complete_task", {"result": {"response": "Helped."}}, "")
    task = writer.message(
        "user", [{"text": "<loaded_context>x</loaded_context>"}, {"text": "Help"}]
    )
    records = [writer.header(sessionId="a1", kind="subagent"), task, writer.reply(toolCalls=[done])]
    [child] = turns_of(write(writer.transcript.parent / writer.session_id / "a1.jsonl", records))
    parent = turns_of(writer.transcript)[1]
    assert (child["parentTurnId"], child["sessionId"]) == (parent["id"], parent["sessionId"])
    assert (child["prompt"], child["output"], child["outcome"]) == ("Help", "Helped.", "completed")


def test_unknown_record_is_kept_and_a_half_written_line_is_reported(writer):
    writer.append(writer.message("hologram", "Two words"))
    with writer.transcript.open("a") as file:
        file.write('{"id": "x", "type": "us')
    [turn], [(_, reason)] = split(read_file(writer.transcript))
    assert [gap["kind"] for gap in turn["gaps"]] == ["unknown_record"]
    assert (turn["output"], reason) == ("One file.", "The last line is half-written.")


def test_only_chats_are_found_in_the_agents_folder(writer):
    for name in ("shop/logs.json", "shop/checkpoint-a.json", "bin/a.json", "../oauth_creds.json"):
        write(Path.home() / ".gemini/tmp" / name, b"{}")
    for folders in (default_folders(), [Path.home() / ".gemini"]):
        assert find_transcripts(folders) == [writer.transcript]


OLD = "Command: a\nb\nDirectory: (root)\nOutput: {}\nError: (none)\nExit Code: {}\nSignal: {}\n"


@pytest.mark.parametrize(
    ("text", "output", "exit_code"),
    [
        ("Output: hi\nProcess Group PGID: 4", "hi", 0),
        ("Output: a\nError: b\nExit Code: 2\nProcess Group PGID: 4", "a\nError: b", 2),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 4", "", None),
        (OLD.format("hi", 1, "(none)") + "Background PIDs: (none)\nProcess Group PGID: 4", "hi", 1),
        (OLD.format("", "(none)", 15) + "Background PIDs: (none)\nProcess Group PGID: 4", "", None),
        ("A summary by the model", "A summary by the model", None),
    ],
)
def test_commands_output_is_read_without_the_notes_around_it(text, output, exit_code):
    read = read_shell_output(text)
    assert (read.text, read.exit_code) == (output, exit_code)


def test_reply_that_is_rewritten_gives_the_answer_and_counts_once(writer):
    do(writer.prompt("Second"))
    reply = writer.reply("It is")
    for state in (reply, reply | {"content": "It is done."}):
        writer.append(state)
    turn = turns_of(writer.transcript)[1]
    assert (turn["output"], turn["tokenUsage"]["outputTokens"]) == ("It is done.", 50)
    do(writer.prompt("Third"))
    writer.append(reply | {"content": "It never was."})
    turns, [(_, reason)] = split(read_file(writer.transcript))
    assert (turns[1], len(turns)) == (turn, 3)
    assert "The agent rewrote the message" in reason


def test_new_work_in_a_restated_history_is_read(writer):
    writer.append({"$set": {"messages": [writer.message("user", "Second"), writer.reply("Two.")]}})
    assert [turn["output"] for turn in turns_of(writer.transcript)] == ["One file.", "Two."]


def test_folder_is_the_one_that_the_model_was_told_if_no_path_has_the_hash(writer):
    opening = "<session_context>\n- **Workspace Directories:**\n  - /work/a b\n</session_context>"
    path = single_object(writer, writer.message("user", opening), writer.message("user", "Hi"))
    assert [(turn["prompt"], turn["cwd"]) for turn in turns_of(path)] == [("Hi", "/work/a b")]


def test_damaged_header_costs_no_turn(writer):
    writer.transcript.write_bytes(b'{"sessi\n' + writer.transcript.read_bytes().partition(b"\n")[2])
    [turn], [(line, _)] = split(read_file(writer.transcript))
    assert (turn["output"], line) == ("One file.", 1)


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_turn_with_no_reply_says_that_the_cause_is_unknown_until_one_is_written(
    writer, is_cancelled
):
    def gaps():
        summary = replied("show", replied("turns")["turns"][0]["id"])
        return [gap["detail"][:9] for gap in summary.get("gaps", ())]

    prompt = writer.message("user", "Read")
    replied("import", single_object(writer, prompt))
    assert gaps() == ["Not known"]
    end = writer.message("info", "Request cancelled.") if is_cancelled else writer.reply("Done.")
    replied("import", single_object(writer, prompt, end))
    assert gaps() == []

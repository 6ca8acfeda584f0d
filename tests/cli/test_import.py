import json

from tests.commands import failed, printed, replied, run
from tests.ledger import say, turn_with


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records))
    return path


def prompt(uuid, session, cwd="/project"):
    message = {"role": "user", "content": f"Do {uuid}"}
    return {"type": "user", "uuid": uuid, "sessionId": session, "cwd": cwd, "message": message}


def answer(uuid, session):
    message = {"id": uuid, "role": "assistant", "content": [{"type": "text", "text": "Done."}]}
    return {"type": "assistant", "uuid": f"{uuid}a", "sessionId": session, "message": message}


def session_file(path, session, *uuids, cwd="/project"):
    return write(path, *(r for u in uuids for r in (prompt(u, session, cwd), answer(u, session))))


def test_second_import_changes_nothing_and_says_so(tmp_path):
    session_file(tmp_path / "a.jsonl", "s1", "u1", "u2")
    assert replied("import", tmp_path) == {
        "created": 2, "updated": 0, "unchanged": 0, "stale": 0, "skipped": []
    }  # fmt: skip
    assert printed("import", tmp_path) == "Read 2 turns: 2 unchanged. Nothing changed.\n"


def test_bad_lines_and_refused_turns_never_cost_the_rest(tmp_path):
    deep = json.loads("[" * 200 + "]" * 200)
    bad = [turn_with(id="no good"), "{broken", turn_with(id="deep", extra=deep)]
    file = write(tmp_path / "turns.jsonl", turn_with(id="a"), *bad, turn_with(id="b"))
    reply = replied("import", file)
    assert reply["created"] == 2
    assert [(each["file"], each["line"]) for each in reply["skipped"]] == [
        (str(file), line) for line in (2, 3, 4)
    ]
    assert f"{file}:3: " in run("import", file).stderr


def test_turn_whose_request_id_is_taken_is_stored_under_its_id(tmp_path):
    turns = [turn_with(say(id), id=id, requestId="shared") for id in "ab"]
    file = write(tmp_path / "turns.jsonl", *turns)
    assert replied("import", file)["created"] == 2
    assert replied("import", file)["unchanged"] == 2
    assert [replied("show", id)["requestId"] for id in "ab"] == ["shared", "b"]


def test_fork_is_read_after_its_original_even_when_it_is_larger(tmp_path):
    session_file(tmp_path / "a.jsonl", "original", "u1")
    session_file(tmp_path / "b.jsonl", "fork", "u1", "u2", "u3")
    printed("import", tmp_path)
    turns = [replied("show", id) for id in ("u1", "u2", "u3")]
    assert [(turn["sessionId"], turn["sequence"]) for turn in turns] == [
        ("original", 1), ("fork", 1), ("fork", 2)
    ]  # fmt: skip


def test_stdin_takes_its_prompt_from_the_option():
    records = [
        {"type": "system", "subtype": "init", "session_id": "s", "uuid": "run1"},
        {"type": "result", "subtype": "success", "session_id": "s", "result": "Done."},
    ]
    printed("import", "--prompt", "Tidy up", input="".join(f"{json.dumps(r)}\n" for r in records))
    assert replied("show", "run1")["prompt"] == "Tidy up"


def test_export_is_restored(local, tmp_path):
    local.post_turn(turn_with(say("hello")))
    printed("export", tmp_path / "out")
    elsewhere = {"TURNLEDGER_HOME": str(tmp_path / "other")}
    assert replied("import", tmp_path / "out", env=elsewhere)["created"] == 1


def test_service_is_sent_only_this_repository(served, scratch_home, tmp_path, monkeypatch):
    (tmp_path / "app/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "app")
    for name in ("app", "app-secret"):
        file = scratch_home / f".claude/projects/{name}/s.jsonl"
        session_file(file, name, f"in-{name}", cwd=str(tmp_path / name))
    printed("import", env=served.environment)
    assert [turn["id"] for turn in served.client().turns()] == ["in-app"]
    assert replied("import", "--all", env=served.environment)["created"] == 1
    assert "token" in failed("import", env=served.environment | {"TURNLEDGER_TOKEN": "wrong"})

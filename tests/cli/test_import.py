import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.commands import failed, printed, replied, run
from tests.ledger import say, turn_with
from turnledger.base.errors import Unavailable
from turnledger.capture.importer import tally
from turnledger.cli.exports import EXPORT_NAME
from turnledger.client import retries
from turnledger.client.transport import Response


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
    result = run("import", file, "--json")
    reply = json.loads(result.stdout)
    assert (result.exit_code, reply["created"], reply["lostCount"]) == (1, 2, 3)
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


def test_turn_of_another_poster_costs_an_import_only_that_turn(served, tmp_path):
    served.client().post_turn({"id": "taken", "sessionId": "theirs", "prompt": "Mine"})
    file = session_file(tmp_path / "a.jsonl", "theirs", "taken", "free")
    env = served.environment | {"TURNLEDGER_TOKEN": served.token_for("agent")}
    assert "another poster" in failed("import", file, env=env)
    assert served.client().summary("free")["sessionId"] == "theirs"


def test_busy_service_fails_the_import(tmp_path, monkeypatch):
    class Busy(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(503)
            self.end_headers()
            self.wfile.write(b'{"error": "The disk is full."}')

    monkeypatch.setattr(retries, "_FIRST_PAUSE_SECONDS", 0)
    file = session_file(tmp_path / "a.jsonl", "s1", "u1")
    with HTTPServer(("127.0.0.1", 0), Busy) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        env = {"TURNLEDGER_URL": f"http://127.0.0.1:{server.server_port}", "TURNLEDGER_TOKEN": "t"}
        said = failed("import", file, env=env)
        server.shutdown()
    assert said.endswith("Error: The disk is full.\n")
    with pytest.raises(Unavailable):
        retries.check(Response(503, b""))


@pytest.mark.parametrize(
    ("ending", "exit_code"), [('{"type": "assistant", "mess', 1), ("stray words\n", 0)]
)
def test_only_a_loss_fails_the_import_and_it_fails_each_time(tmp_path, ending, exit_code):
    file = session_file(tmp_path / "a.jsonl", "s1", "u1")
    file.write_text(file.read_text() + ending)
    write(tmp_path / "package.json", {"name": "app"})
    assert [run("import", tmp_path).exit_code for _ in range(2)] == [exit_code] * 2
    assert replied("show", "u1")["prompt"] == "Do u1"


@pytest.mark.parametrize("indent", [None, 2])
def test_file_cut_short_in_its_first_record_fails_the_import(tmp_path, indent):
    (tmp_path / "turn.json").write_text(json.dumps(turn_with(), indent=indent)[:40])
    assert "incomplete" in failed("import", tmp_path)


def test_bad_lines_are_all_counted_and_only_the_first_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "MOST_LISTED", 5)
    write(tmp_path / "a.jsonl", prompt("u1", "s1"), *["x"] * 300, answer("u1", "s1"))
    reply = replied("import", tmp_path)
    assert (reply["created"], reply["skippedCount"], len(reply["skipped"])) == (1, 300, 5)


@pytest.fixture
def export_that_deletes(local, tmp_path):
    """In `tmp_path/old/backup`, from another ledger. It lists this one's turn as deleted."""
    file = write(tmp_path / "turn.jsonl", turn_with())
    elsewhere = {"TURNLEDGER_HOME": str(tmp_path / "other")}
    printed("import", file, env=elsewhere)
    printed("delete", "turn", "t1", "--yes", env=elsewhere)
    printed("export", tmp_path / "old/backup", env=elsewhere)
    local.post_turn(turn_with())
    return tmp_path / "old/backup" / EXPORT_NAME


def test_export_that_was_not_named_is_left_alone(export_that_deletes, local):
    backup = export_that_deletes.parent
    assert "To restore it, name it" in run("import", backup.parent, "--yes").stderr
    session_file(backup / "a.jsonl", "s2", "u1")
    assert replied("import", backup, "--yes")["created"] == 1
    assert local.summary()["requestId"] == "t1"


def test_restore_asks_before_it_deletes_what_is_live(export_that_deletes, local):
    for answer in ("", "n\n"):
        assert "turn t1" in failed("import", export_that_deletes, input=answer)
    assert local.summary()["requestId"] == "t1"
    assert "Deleted 1 record" in run("import", export_that_deletes.parent, "--yes").stderr
    assert local.refused("GET", "/api/gv/turns/t1")[0] == 404
    printed("import", export_that_deletes)


def test_restore_asks_before_it_deletes_the_subagent_of_an_absent_turn(
    export_that_deletes, tmp_path
):
    elsewhere = {"TURNLEDGER_HOME": str(tmp_path / "third")}
    child = write(tmp_path / "child.jsonl", turn_with(id="child", parentTurnId="t1"))
    printed("import", child, env=elsewhere)
    assert "turn t1" in failed("import", export_that_deletes, input="n\n", env=elsewhere)


def test_interrupted_restore_leaves_no_text_behind(local, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    local.post_turn(turn_with(say("confidential")))
    printed("export", tmp_path / "out")
    monkeypatch.setattr("turnledger.features.backup.loading.load_lines", interrupt)
    failed("import", tmp_path / "out", env={"TURNLEDGER_HOME": str(tmp_path / "new")})
    files = [path for path in (tmp_path / "new").rglob("*") if path.is_file()]
    assert [path for path in files if b"confidential" in path.read_bytes()] == []

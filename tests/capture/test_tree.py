"""What git adds to a captured turn, in real repositories."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from tests.agents.opencode.writer import SessionWriter
from tests.agents.writer import do
from tests.capture.hooks import eventually, fire, just_now
from tests.features.turns.test_brief import lines
from tests.ledger import bash, edit, turn_with
from tests.transcripts.samples import call, result, user, write
from turnledger.agents.hooks import HookCall
from turnledger.base import home, times
from turnledger.capture.destination import Destination
from turnledger.capture.outbox import Outbox
from turnledger.capture.removal import remove_from_capture
from turnledger.capture.tree.looks import look, unsent_looks

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
_START = """
git init -qb main; git config user.name T; git config user.email t@example.com
printf 'a\\nb\\nc\\n' > cart.py; echo one > notes.txt; echo out/ > .gitignore
git add .; git commit -qm Start
"""


class Session:
    """Does what an agent and its hooks would, with a turn's calls really run."""

    def __init__(self, root, name="s1"):
        self.root, self.name, self.steps = root, name, []
        self.outbox = Outbox(Destination(home.folder(), None))

    def shell(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.root, check=True, capture_output=True)
        time.sleep(0.03)  # Longer than the slack between a file's clock and a transcript's.

    def hook(self, moment):
        ran = HookCall(moment, self.name, "", str(self.root), "t1" if moment == "prompt" else None)
        look(self.outbox, "claude-code", ran, time.time_ns() // 1_000_000)

    def run(self, script, told=None):
        use, outcome = told or bash(script)
        time.sleep(0.03)
        use["at"] = times.now()
        self.shell(script)
        self.steps.append([use, outcome | {"at": times.now()}])
        time.sleep(0.03)

    def turn(self):
        return turn_with(*self.steps, cwd=str(self.root))

    def stop(self, api):
        self.hook("stop")
        *_, last = unsent_looks(self.outbox, self.name).values()
        api.post_turn(self.turn() | {"tree": last.tree})
        return api.summary()

    def head(self):
        return (self.root / ".git/refs/heads/main").read_text().strip()


@pytest.fixture
def session(tmp_path, scratch_home):
    (tmp_path / "shop").mkdir()
    started = Session(tmp_path / "shop")
    started.shell(_START)
    return started


def script(text):
    """A call whose command says nothing of what it does."""
    return text, bash("./tool")


def diffs(api):
    changes = api.get("/api/gv/turns/t1/changes", net="true")["changes"]
    return {each["file"]: each["diff"].split("\n", 2)[2] for each in changes}


def test_edits_by_scripts_get_diffs_and_a_persons_earlier_ones_are_left_out(api, session):
    session.shell("echo mine >> cart.py; echo mine > draft.txt")
    session.hook("prompt")
    session.run("sed -i.bak s/b/B/ cart.py && rm cart.py.bak")
    session.run(*script("echo new > made.py; rm notes.txt; mkdir out; echo x > out/built"))
    session.run("git add cart.py made.py && git commit -qm Change")
    summary = session.stop(api)
    assert diffs(api) == {
        "cart.py": "@@ -1,4 +1,4 @@\n a\n-b\n+B\n c\n mine\n",
        "made.py": "@@ -0,0 +1,1 @@\n+new\n",
        "notes.txt": "@@ -1,1 +0,0 @@\n-one\n",
    }
    changes = api.get("/api/gv/turns/t1/changes")["changes"]
    assert [(each["event"], each["seenInTree"]) for each in changes] == [
        (0, True),
        *[(2, True)] * 2,
    ]
    assert (summary["commitSha"], "gaps" in summary) == (session.head(), False)


@pytest.mark.parametrize("recorded", [{}, {"branch": "main"}])
def test_turn_is_on_the_branch_that_was_checked_out_at_its_prompt(api, session, recorded):
    session.shell("git checkout -qb tax")
    session.hook("prompt")
    session.run(*script("git checkout -qb later"))
    api.post_turn(session.turn() | recorded)
    session.hook("stop")
    (seen,) = unsent_looks(session.outbox, session.name).values()
    api.post_turn(session.turn() | recorded | {"tree": seen.tree})
    assert len(api.listed("/api/gv/turns", "turns", branch="tax")) == 1
    assert api.listed("/api/gv/turns", "turns", branch="main") == []


@pytest.mark.parametrize(
    ("person", "expected"),
    [("true", ["cart.py"]), ("git commit -qam Mine", []), ("git checkout cart.py", [])],
)
def test_git_tells_whether_a_commit_holds_an_earlier_turns_edit(api, session, person, expected):
    session.run("echo d >> cart.py", edit("cart.py", "c\n", "c\nd\n"))
    api.post_turn(session.turn() | {"id": "t0", "requestedAt": "2026-01-01T10:00:00Z"})
    session.shell(f"{person}; echo two >> notes.txt")
    later = Session(session.root)
    later.hook("prompt")
    later.run("git add . && git commit -qm Notes")
    assert [signal["detail"] for signal in later.stop(api).get("signals", [])] == expected
    (made,) = api.summary(mode="full")["turn"]["tree"]["commits"]
    assert made["files"] == [*expected, "notes.txt"]


def test_commit_that_holds_a_denied_file_lists_none_and_is_still_untested(api, session):
    session.hook("prompt")
    session.run("echo d >> cart.py", edit("cart.py", "c\n", "c\nd\n"))
    session.run("echo x > .env; git add . && git commit -qm Cart")
    assert [signal["kind"] for signal in session.stop(api)["signals"]] == ["untested-commit"]
    assert "files" not in api.summary(mode="full")["turn"]["tree"]["commits"][0]


def test_edit_that_was_taken_back_is_not_an_untested_commit(api, session):
    session.hook("prompt")
    session.run("echo d >> cart.py", edit("cart.py", "c\n", "c\nd\n"))
    session.run("git checkout cart.py; echo two >> notes.txt; git commit -qam Notes")
    assert "signals" not in session.stop(api)


def test_edit_that_the_transcript_shows_is_not_counted_twice(api, session):
    session.hook("prompt")
    session.run("printf 'a\\nB\\nc\\n' > cart.py", edit("cart.py", "b\n", "B\n"))
    session.stop(api)
    assert api.summary(mode="facts")["edited"] == [
        {"path": "cart.py", "event": 0, "added": 1, "removed": 1}
    ]


def test_import_neither_conflicts_with_the_tree_nor_loses_it(api, session):
    session.hook("prompt")
    session.run(*script("echo new > made.py"))
    api.post_turn(session.turn())
    assert session.stop(api)["filesEdited"] == ["made.py"]
    assert api.post_turn(session.turn())["result"] == "unchanged"
    session.run("true")
    for reader in ({}, {"reader": {"name": "any", "version": 9}}):
        assert api.post_turn(session.turn() | reader)["result"] == "updated"
        assert list(diffs(api)) == ["made.py"]


def test_change_made_while_no_call_ran_is_a_gap_and_not_an_edit(api, session):
    session.hook("prompt")
    session.run("true")
    session.shell("echo mine >> cart.py")
    summary = session.stop(api)
    assert summary["filesEdited"] == []
    assert "who made the changes that git shows in 1 file" in summary["gaps"][0]["detail"]


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("git switch -qc b; echo x >> cart.py; git commit -qam B; git switch -q main", "merge b"),
        ("git switch -qc b; echo x >> cart.py; git commit -qam B; git switch -q main", "switch b"),
        ("echo mine >> cart.py; git stash", "stash pop"),
    ],
)
def test_work_that_git_brings_in_is_not_the_turns(api, session, before, command):
    session.shell(before)
    session.hook("prompt")
    session.run(f"git {command}")
    assert session.stop(api)["filesEdited"] == []


def test_nothing_is_claimed_in_a_tree_that_another_session_shares(api, session):
    session.hook("prompt")
    Session(session.root, "s2").hook("prompt")
    session.run(*script("echo new > made.py; git add .; git commit -qm Theirs"))
    summary = session.stop(api)
    assert (summary["filesEdited"], summary["commitSha"]) == ([], None)
    assert "which session changed 1 file" in summary["gaps"][0]["detail"]


@pytest.mark.parametrize(
    ("written_by", "is_shared"), [("ses_main", True), ("ses_child", True), ("ses_other", False)]
)
def test_stopped_session_shares_the_tree_only_if_it_wrote_on(api, session, written_by, is_shared):
    writer, now = SessionWriter(session.root), time.time_ns() // 1_000_000
    do(writer.prompt("First"))
    writer.begin("ses_child", parent="ses_main")
    writer.begin("ses_other")
    earlier = HookCall("prompt", "ses_main", str(writer.transcript), str(session.root), "m1")
    look(session.outbox, "opencode", earlier, now - 60_000)
    look(session.outbox, "opencode", earlier._replace(moment="stop"), now - 50_000)
    writer.session_id = written_by
    writer.message("assistant", created=now)
    session.hook("prompt")
    session.run(*script("echo new > made.py"))
    assert session.stop(api)["filesEdited"] == ([] if is_shared else ["made.py"])


def test_secrets_reach_neither_the_disk_nor_the_ledger(api, session, tmp_path):
    (tmp_path / "outside").write_text("private words\n")
    session.shell(f"echo 'key = {SECRET}' >> cart.py; echo private words > .env")
    session.hook("prompt")
    made = f"echo {SECRET} > made.py; echo d >> cart.py; echo private words >> .env"
    session.run(*script(f"{made}; ln -s ../outside link"))
    assert session.stop(api)["filesEdited"] == ["cart.py", "link", "made.py"]
    kept = "".join(path.read_text() for path in session.outbox.folder.rglob("*.json"))
    assert "[REDACTED]" in kept
    assert [text for text in (SECRET, "private words") if text in kept + str(diffs(api))] == []


def test_repository_is_not_touched_and_none_of_its_programs_run(api, session, tmp_path):
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    program.chmod(0o700)
    settings = "core.fsmonitor core.pager diff.external diff.x.textconv filter.x.clean"
    session.shell(
        f"for name in {settings}; do git config $name {program}; done; "
        f"ln -s {program} .git/hooks/post-index-change; "
        "echo '*.txt filter=x diff=x' > .gitattributes"
    )
    session.shell("touch notes.txt cart.py")

    def state():
        files = [Path(top, name) for top, _, names in os.walk(session.root) for name in names]
        return {file: file.lstat().st_mtime_ns for file in files if file.name != "notes.txt"}

    before = state()
    session.hook("prompt")
    session.run(*script("echo two > notes.txt"))
    session.stop(api)
    assert diffs(api) == {"notes.txt": ""}
    assert (state(), (tmp_path / "ran").exists()) == (before, False)


def test_large_and_binary_files_are_named_without_their_lines(api, session):
    session.hook("prompt")
    session.run(*script("seq 200000 > large.txt; printf 'a\\0b' > image.png"))
    session.stop(api)
    assert diffs(api) == {"image.png": "", "large.txt": ""}


def test_tree_that_git_cannot_read_is_a_gap(api, session):
    session.shell("echo broken > .git/index")
    session.hook("prompt")
    session.run("true")
    assert "could not be compared" in session.stop(api)["gaps"][0]["detail"]


@pytest.mark.parametrize(
    "layout",
    [
        "git init -q ../other",
        "git worktree add -q ../other",
        "git init -q --object-format=sha256 ../other",
        "git clone -q . ../other; git -C ../other update-index --split-index",
    ],
)
def test_other_kinds_of_repository_are_compared_too(api, session, layout):
    session.shell(layout)
    other = Session(session.root.with_name("other"))
    other.hook("prompt")
    author = "-c user.name=T -c user.email=t@example.com"
    other.run(*script(f"echo new > 'é made.py'; git add .; git {author} commit -qm Made"))
    summary = other.stop(api)
    assert (summary["filesEdited"], summary["commits"][0]["message"]) == (["é made.py"], "Made")


@pytest.mark.parametrize(
    "tree", ["oak", {"root": "/a", "until": 1, "commits": [{"sha": "#", "subject": "", "at": 1}]}]
)
def test_member_of_that_name_in_another_shape_is_only_kept(api, tree):
    api.post_turn(turn_with(bash("ls"), tree=tree))
    assert api.summary(mode="full")["turn"]["tree"] == tree


@pytest.mark.usefixtures("no_sender_left")
def test_turn_that_was_interrupted_is_compared_at_the_next_prompt(local, session, tmp_path):
    transcript, where = tmp_path / "s1.jsonl", {"cwd": str(session.root)}
    fire("UserPromptSubmit", transcript, prompt_id="p1", prompt="Go", **where)
    eventually(lambda: list(session.outbox.folder.glob("trees/*/baseline.json")))
    run = call(1, "c1", given={"command": "make"}, **where)
    records = just_now([user(0, "Go", uuid="t1", promptId="p1", **where), run])
    session.shell("echo new > made.py")
    records += just_now([result(2, "c1", **where), user(3, "Stop", promptId="p2", **where)])
    write(transcript, records)
    fire("UserPromptSubmit", transcript, prompt_id="p2", prompt="Stop", **where)
    eventually(lambda: local.request("GET", "/api/gv/turns/p1").status == 200)
    assert eventually(lambda: local.summary("p1")["filesEdited"]) == ["made.py"]
    eventually(lambda: not unsent_looks(session.outbox, "s1"))


def test_text_that_was_removed_is_in_no_copy_and_makes_no_change(session, api):
    session.shell("printf 'marmalade77\\n1\\n2\\n3\\n4\\n5\\n' > notes.txt")
    session.hook("prompt")
    assert remove_from_capture(home.folder(), ["marmalade77"]) == 1
    session.run(*script("echo 6 >> notes.txt; echo marmalade77 > new.txt"))
    session.stop(api)
    diffs = [each["diff"] for each in api.get("/api/gv/turns/t1/changes")["changes"]]
    assert ["[REDACTED]" in diff for diff in diffs] == [True, False]
    assert not any("marmalade" in path.read_text() for path in home.folder().rglob("*.json"))


def test_brief_quotes_what_git_showed_a_script_to_change(api, session):
    session.hook("prompt")
    session.run(*script("printf 'a\\nB\\nc\\n' > cart.py"))
    session.stop(api)
    assert lines(api)["Diff"] == "cart.py: -b +B @0"

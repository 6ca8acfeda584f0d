"""What a brief says of work that was done elsewhere, done another way, or not finished."""

import pytest

from tests.features.turns.test_brief import lines
from tests.ledger import bash, call, commit, edit, turn_with

SHOP = {"cwd": "/work/shop", "remote": "github.com/acme/shop"}
COMMITTED = "[main 3f2a9c1] Rates\n 1 file changed"
CANCELLED = "<tool_use_error>Sibling tool call errored</tool_use_error>"


def failed(command, message):
    return bash(command, f"Exit code 1\n{message}", error=True)


def pushed(to="git@github.com:acme/shop.git", before=""):
    return bash(f"{before}git push origin main", f"To {to}\n   1a2b3c4..3f2a9c1  main -> main")


@pytest.mark.parametrize(
    ("before", "mark"),
    [
        ("cd ../docs && ", " (outside the project, in /work/docs)"),
        ("cd src && ", ""),
        ("git worktree add ../tax && cd ../tax && ", ""),
        ("git worktree 'add ' ../tax; ", ""),
        ("cd $DIR && ", ""),
    ],
)
def test_commit_in_another_repository_is_marked(api, before, mark):
    api.post_turn(turn_with(bash(f"{before}git commit -m Rates", COMMITTED), **SHOP))
    assert lines(api)["Commits"] == f"3f2a9c1 Rates{mark} @0"


@pytest.mark.parametrize(
    ("name", "mark"), [("docs", " (outside the project, in acme/docs)"), ("shop", "")]
)
def test_remote_that_git_names_tells_whose_push_it_was(api, name, mark):
    api.post_turn(turn_with(pushed(f"git@github.com:acme/{name}.git", "cd ../copy && "), **SHOP))
    assert lines(api)["Pushes"] == f"origin main{mark} @0"


def test_push_gives_way_to_its_retry_and_does_not_cover_a_later_commit(api):
    rejected = failed("git push origin main", " ! [rejected] main -> main (fetch first)")
    api.post_turn(turn_with(rejected, pushed(), commit("4b5c6d7")))
    assert lines(api)["Pushes"] == "origin main @2; none seen after the last commit"


@pytest.mark.parametrize(
    ("error", "then", "stands"),
    [
        (failed("git checkout tax", "fatal: in use"), bash("git worktree add ../t tax"), False),
        (failed("git checkout tax", "fatal: in use"), bash("git status"), True),
        (failed("npm run docs", "npm: not found"), bash("pnpm docs"), False),
        (
            failed("gh pr edit 7 -t A", "error: old"),
            bash("gh api -X PATCH repos/a/b/pulls/7"),
            False,
        ),
        (
            failed("gh pr edit 7 -t A", "error: old"),
            bash("gh api -X PATCH repos/a/b/pulls/8"),
            True,
        ),
        (failed("rm out.txt", "rm: out.txt: No such file or directory"), bash("ls"), False),
        (failed("git show v2", "fatal: bad revision"), edit("a.py"), False),
        (failed("gh pr view 7", "HTTP 403: Forbidden"), edit("a.py"), True),
        (edit("a.py", error=True), bash("sed -i s/a/b/ a.py"), False),
        (edit("a.py", error=True), bash("sed -i s/a/b/ b.py"), True),
        (call("Write", {"file_path": "a.py"}, CANCELLED, error=True), bash("ls"), True),
        (call("Write", {"file_path": "a.py"}, CANCELLED, error=True), edit("a.py"), False),
        (call("Task", {"prompt": "Review"}, CANCELLED, error=True), bash("ls"), True),
        (call("Read", {"file_path": "a.py"}, CANCELLED, error=True), bash("ls"), False),
        (call("Edit", {"file_path": "a.py"}, "No changes to make", error=True), bash("ls"), False),
    ],
)
def test_error_that_was_worked_around_is_left_out(api, error, then, stands):
    api.post_turn(turn_with(error, then))
    assert ("Unmended errors" in lines(api)) == stands


@pytest.mark.parametrize(("cached", "note"), [(3, " (replayed from a cache)"), (2, "")])
def test_result_from_a_cache_is_marked(api, cached, note):
    report = f" Tasks:    3 successful, 3 total\nCached:    {cached} cached, 3 total"
    api.post_turn(turn_with(bash("pnpm typecheck", report), bash("pnpm test", report)))
    assert lines(api)["Build or lint"] == f"passed{note}: pnpm typecheck @0"
    assert lines(api)["Tests"] == f"last run passed{note}: pnpm test @2"


def test_command_that_timed_out_is_told_until_it_is_done(api):
    slow = bash("./review.sh", "Exit code 143\nCommand timed out after 2m", error=True)
    api.post_turn(turn_with(slow))
    assert lines(api)["Unfinished"] == "timed out: ./review.sh @0"
    assert "Unmended errors" not in lines(api)
    api.post_turn(turn_with(slow, bash("./review.sh"), id="t2"))
    assert "Unfinished" not in lines(api, "t2")


def test_job_with_no_end_is_told(api):
    job = bash("./review.sh", "Command running in background with ID: b1")
    wait = call("TaskOutput", {"task_id": "b1"}, "<retrieval_status>timeout</retrieval_status>")
    api.post_turn(turn_with(job))
    assert lines(api)["Unfinished"] == "in the background, no end seen: ./review.sh @0"
    api.post_turn(turn_with(job, wait, id="t2"))
    assert lines(api, "t2")["Unfinished"] == "no result before the wait timed out: ./review.sh @0"


def test_subagent_that_never_replied_is_told(api):
    start = call("send_input", {"target": "a7", "message": "Review the patch"})
    wait = call("wait_agent", {"targets": ["a7"]}, '{"status":{},"timed_out":true}')
    reply = call("wait_agent", {"targets": ["a7"]}, '{"status":{"a7":"Fine"},"timed_out":false}')
    api.post_turn(turn_with(start, wait, provider="codex"))
    assert lines(api)["Unfinished"].endswith("timed out: subagent: Review the patch @2")
    api.post_turn(turn_with(start, wait, reply, provider="codex", id="t2"))
    assert "Unfinished" not in lines(api, "t2")


def test_wrapped_call_counts_once(api):
    steps = (
        call("exec", {"input": "await tools.exec_command()"}),
        call("exec_command", {"cmd": "ls"}),
    )
    api.post_turn(turn_with(*steps, provider="codex"))
    assert lines(api)["Calls"] == "exec_command 1"


def test_pass_of_one_suite_does_not_hide_the_failure_of_another(api):
    api.post_turn(
        turn_with(failed("jest", "Tests: 1 failed, 1 total"), bash("pytest", "3 passed in 1s"))
    )
    assert lines(api)["Tests"].endswith(": pytest @2; earlier failed: jest @0")


def test_verdict_of_ci_does_not_cover_a_later_push(api):
    api.post_turn(turn_with(bash("gh pr checks 7", "test\tpass\t1m\thttps://ci.test/1"), pushed()))
    assert lines(api)["CI"] == "passed before the last push: gh pr checks 7 @0"


def test_deleted_file_is_named_unless_the_turn_made_it(api):
    api.post_turn(turn_with(bash("echo a > try.py"), bash("rm try.py cart.py")))
    assert lines(api)["Deleted"] == "cart.py"


def test_shell_that_was_put_back_once_does_not_stay_in_that_folder(api):
    told = bash("cd /work/docs && ls", "a.md\nShell cwd was reset to /work/shop")
    silent = bash("cd /work/docs && git status -s")
    api.post_turn(turn_with(told, silent, bash("pytest", "3 passed in 1s"), **SHOP))
    assert lines(api)["Tests"] == "last run passed: pytest @4"


def test_refused_command_that_later_ran_is_left_out(api):
    api.post_turn(turn_with(bash("shop note a", "This command requires approval", error=True)))
    assert "requires approval" in lines(api)["Unmended errors"]
    refused = bash("shop note a", "This command requires approval", error=True)
    api.post_turn(turn_with(refused, bash("shop note a --short"), id="t2"))
    assert "Unmended errors" not in lines(api, "t2")


def test_job_whose_last_step_was_repeated_is_not_unfinished(api):
    job = bash("git commit -m Rates && git push", "Command running in background with ID: b1")
    api.post_turn(turn_with(job, pushed()))
    assert "Unfinished" not in lines(api)


@pytest.mark.parametrize(
    ("command", "note"),
    [
        ("pytest test_cart.py::test_sum", "; edited, but in no run: test_tax.py"),
        ("pytest tests", ""),
        ("pytest tests/ test_cart.py", ""),
    ],
)
def test_edited_test_that_no_run_named_is_told(api, command, note):
    edits = edit("tests/test_tax.py"), edit("tests/conftest.py")
    api.post_turn(turn_with(*edits, bash(command, "3 passed in 1s")))
    assert lines(api)["Tests"].endswith(f"{command} @4{note}")


@pytest.mark.parametrize(("files", "size"), [(1, ""), (9, "(9 files +40 -2) ")])
def test_commit_that_holds_more_than_the_turns_edits_has_its_size(api, files, size):
    output = f"[main 3f2a9c1] Rates\n {files} files changed, 40 insertions(+), 2 deletions(-)"
    api.post_turn(turn_with(edit("a.md"), bash("git commit -am Rates", output)))
    assert lines(api)["Commits"] == f"3f2a9c1 Rates {size}@2"


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("git stash && make; git stash pop", None),
        ("git stash && make", "git stash @0"),
        ("cd /tmp/try && go get example.com/tax", None),
        ("bd show 7; bd close 7", "bd close 7 @0"),
        ("gh issue comment 7 --repo acme/shop --body Done", "gh issue comment 7 @0"),
        ("gh api repos/acme/shop/issues/7/comments -f body=Done", "gh api issues/7/comments @0"),
        ("gh api graphql -f query='mutation { closeIssue(id: 7) }'", "gh api closeIssue @0"),
    ],
)
def test_side_effect_is_named_by_what_it_left(api, command, told):
    api.post_turn(turn_with(bash(command)))
    assert lines(api).get("Side effects") == told


def test_program_is_not_crowded_out_by_inline_code_or_a_tracker(api):
    lookups = [bash(f"python -c 'print({n} * \"{'x ' * 40}\")'") for n in range(60)]
    api.post_turn(turn_with(bash("./shop total"), *lookups, bash("bd sync")))
    assert "shop total @0" in lines(api)["Also ran"]


@pytest.mark.parametrize(
    ("command", "told"),
    [("go build -o shop && ./shop version", "shop version @0"), ("pytest --collect-only", None)],
)
def test_only_what_tries_the_work_counts_as_run_by_hand(api, command, told):
    api.post_turn(turn_with(bash(command)))
    assert lines(api).get("Also ran") == told


def test_warning_is_not_given_as_the_cause_of_a_failed_build(api):
    api.post_turn(turn_with(failed("npm run build", "npm warn Unknown env config")))
    assert lines(api)["Build or lint"] == "failed: npm run build @0"


def test_agents_plan_gives_way_to_its_work_when_room_is_short(api):
    steps = edit("/home/dev/.claude/plans/tax.md", "", "step\n" * 90), edit("tax.py")
    api.post_turn(turn_with(*steps, output=f"The tax is {'now ' * 40}rounded. " * 50))
    assert lines(api)["Files"] == "tax.py +1 -1 @2"

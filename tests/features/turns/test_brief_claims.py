"""A brief claims no more than the record shows."""

import pytest

from tests.features.turns.test_brief import brief, lines
from tests.ledger import bash, call, edit, turn_with

pytestmark = pytest.mark.parametrize("store_kind", ["sqlite"])

PASSES = bash("pytest", "3 passed in 1s")


@pytest.mark.parametrize(
    ("command", "output", "quoted"),
    [
        ("ls 2>/dev/null | head; python plot.py", "notes.txt", ""),
        ("cd . && python plot.py; echo over", "Saved\nover", " -> Saved"),
        ("python plot.py", "Saved\nlib.py:3: UserWarning: old font\n  draw(", " -> Saved"),
    ],
)
def test_program_is_quoted_only_with_its_own_result(api, command, output, quoted):
    api.post_turn(turn_with(bash(command, output)))
    assert lines(api)["Also ran"].endswith(f"plot.py{quoted} @0")


@pytest.mark.parametrize(("before", "branch"), [("ls", "main"), ("cd /tmp/other", "stale")])
def test_branch_is_the_one_that_git_showed_in_the_turns_folder(api, before, branch):
    api.post_turn(turn_with(bash(before), bash("git status", "On branch main"), branch="stale"))
    assert f"on {branch}, " in brief(api)


def test_record_that_stops_is_not_called_interrupted(api):
    members = {"output": "", "outcome": "running", "createdAt": "2026-03-02T10:00:00Z"}
    api.post_turn(turn_with(bash("make tables")[:1], reader=1, **members))
    assert "by owner, no end recorded" in brief(api)
    assert lines(api)["No result seen"] == "Bash make tables @0"


def test_lines_changed_twice_are_marked_as_sums(api):
    api.post_turn(turn_with(edit("a.py", "a\n", "b\n"), edit("a.py", "b\n", "c\n")))
    assert lines(api)["Files"] == "a.py +2 -2 @2 (sums, not net)"


def test_repeated_error_does_not_crowd_out_another(api):
    log = [f"10:{n:02} ERROR could not load the sheet at rates/{n}.csv" for n in range(60)]
    log.insert(40, "10:40 ERROR the total is negative")
    api.post_turn(turn_with(prompt="\n".join([*log, "Please fix these."])))
    assert "the total is negative" in lines(api)["Asked"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("git branch --show-current", "tax\n"),
        ("git rev-parse --abbrev-ref HEAD", "tax"),
        ("git log --oneline --decorate -3", "1a2b3c4 (HEAD -> tax, origin/tax) Add rates"),
        ("git add . && git commit -m Rates", "[tax 1a2b3c4] Rates"),
    ],
)
def test_any_command_that_names_the_branch_outweighs_the_agents_record(api, command, output):
    api.post_turn(turn_with(bash("git status -s"), bash(command, output), branch="stale"))
    assert "on tax, " in brief(api)


@pytest.mark.parametrize(
    ("command", "error", "moved"),
    [("git branch -m tax", False, True), ("git branch -m tax", True, False)],
)
def test_renamed_branch_is_followed(api, command, error, moved):
    api.post_turn(turn_with(bash(command, error=error), branch="draft"))
    assert ("on draft, switched to tax" in brief(api)) == moved


@pytest.mark.parametrize(
    ("agent", "heading"), [("codex", "last seen on tax, "), ("claude-code", "on main, ")]
)
def test_branch_named_once_for_a_session_gives_way_to_a_later_sight(api, agent, heading):
    members = {"branch": "main", "provider": agent}
    switch = bash("git switch tax", "Switched to branch 'tax'")
    api.post_turn(turn_with(switch, id="t0", createdAt="2026-03-02T10:00:00Z", **members))
    api.post_turn(turn_with(createdAt="2026-03-02T11:00:00Z", **members))
    assert heading in brief(api)


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ([bash("git stash && pytest; git stash pop", "3 passed in 1s")], "failed"),
        ([bash("git stash -u"), PASSES, bash("git stash pop")], "failed"),
        ([bash("git stash; git pull; git stash pop; pytest", "3 passed in 1s")], "passed"),
        (
            [bash("git stash list"), PASSES, bash("git stash pop")],
            "passed",
        ),
        ([bash("git stash"), PASSES], "passed"),
        (
            [
                bash("git stash"),
                edit("b.py"),
                PASSES,
                bash("git stash pop"),
            ],
            "passed",
        ),
    ],
)
def test_run_with_the_changes_stashed_is_not_their_test(api, steps, verdict):
    api.post_turn(turn_with(edit("a.py"), bash("pytest", "1 failed in 1s", error=True), *steps))
    assert lines(api)["Tests"].startswith(f"last run {verdict}")


def test_file_at_the_root_is_not_put_in_a_folder(api):
    large = [edit(f"big{n}/a.py", "", "x\n" * 9) for n in range(8)]
    small = [edit(f"part{n}/a.py") for n in range(60)]
    api.post_turn(turn_with(*large, edit("top.txt"), *small))
    assert "; ./ part0/ part1/ … 61 files" in lines(api)["Files"]


def test_failed_run_names_the_test_files_in_its_stack_traces(api):
    trace = "error: No database\n    at connect (/work/shop/src/live.test.ts:22:64)"
    api.post_turn(turn_with(bash("bun test", trace, error=True)))
    assert "failing: live.test.ts" in lines(api)["Tests"]


def test_offered_work_is_not_quoted_without_its_offer(api):
    findings = [f"Finding {n} is that the parser drops field number {n}." for n in range(40)]
    offer = ["If you want, I can:", "- Split the parser in two", "- Rewrite the whole lexer too"]
    api.post_turn(turn_with(output="\n".join([*findings, *offer])))
    assert "lexer" not in lines(api)["Answer"]


def test_failure_of_a_job_is_mended_by_a_later_job_that_passes(api):
    def job(number, code):
        running = f"Process running with session ID {number}\nOutput:\n"
        ended = f"Process exited with code {code}\nOutput:\n"
        head = "Chunk ID: 1\nWall time: 1 seconds\n"
        return (
            call("exec_command", {"cmd": "mise run lint"}, head + running),
            call("write_stdin", {"session_id": number}, head + ended, error=bool(code)),
        )

    api.post_turn(turn_with(*job(1, 1), provider="codex"))
    assert lines(api)["Build or lint"] == "failed: mise run lint @0"
    api.post_turn(turn_with(*job(1, 1), *job(2, 0), provider="codex", id="t2"))
    assert lines(api, "t2")["Build or lint"] == "passed: mise run lint @4"
    assert "Unmended errors" not in lines(api, "t2")


def test_check_that_passes_in_one_folder_does_not_answer_for_another(api):
    failed = bash("cd apps/api && tsc --noEmit", "a.ts(3,1): error TS2345: No.", error=True)
    api.post_turn(
        turn_with(failed, bash("cd /work/shop/apps/web && tsc --noEmit"), cwd="/work/shop")
    )
    assert "failed in apps/api: tsc --noEmit" in lines(api)["Build or lint"]
    assert "passed in apps/web: tsc --noEmit" in lines(api)["Build or lint"]


def test_check_of_one_file_is_the_same_by_any_path(api):
    failed = bash("cd tests && ruff check shop/cart.py", "E902 No such file", error=True)
    api.post_turn(turn_with(failed, bash("ruff check /work/shop/shop/cart.py"), cwd="/work/shop"))
    assert "failed" not in lines(api)["Build or lint"]


@pytest.mark.parametrize(
    ("step", "label"),
    [
        (bash("git fetch && python plot.py", "fatal: No remote", error=True), "Also ran"),
        (bash("git stash", "No local changes to save"), "Side effects"),
    ],
)
def test_step_that_did_nothing_is_not_listed(api, step, label):
    api.post_turn(turn_with(step))
    assert label not in lines(api)


def test_answer_keeps_its_instruction_before_a_closing_alternative(api):
    log = [f"Job {n} of the release ran for {n} minutes on the shared runner." for n in range(60)]
    log[40] = "To publish the tag now, run the Publish workflow."
    api.post_turn(turn_with(output="\n".join([*log, "Or change the trusted publisher."])))
    assert "run the Publish workflow" in lines(api)["Answer"]
    assert "Or change" not in lines(api)["Answer"]


@pytest.mark.parametrize(
    ("start", "is_listed"),
    [("git init --bare origin.git && git clone origin.git a", False), ("git clone $URL a", True)],
)
def test_push_to_a_scratch_remote_ships_nothing(api, start, is_listed):
    api.post_turn(turn_with(bash(f"cd $(mktemp -d) && {start} && git -C a push origin main")))
    assert ("Pushes" in lines(api)) == is_listed


def test_code_is_quoted_with_its_asterisks(api):
    api.post_turn(turn_with(output="**Fixed:** it now prints `password=***` and `a**2`."))
    assert lines(api)["Answer"] == "Fixed: it now prints password=*** and a**2."


def test_command_that_the_person_ran_is_told_with_its_result(api):
    typed = {"type": "system", "text": "<bash-input> shop --version</bash-input>"}
    printed = {
        "type": "system",
        "text": "<bash-stdout>3.0.0</bash-stdout><bash-stderr></bash-stderr>",
    }
    api.post_turn(turn_with(bash("ls"), typed, printed, provider="claude-code"))
    assert lines(api)["Mid-turn"] == "ran shop --version -> 3.0.0 @2"


@pytest.mark.parametrize(("command", "is_error"), [("rg 'a|b' src", False), ("make docs", True)])
def test_search_that_finds_nothing_is_no_error(api, command, is_error):
    api.post_turn(turn_with(bash(command, "Exit code 1", error=True)))
    assert ("Unmended errors" in lines(api)) == is_error


def test_merge_that_overrides_the_branchs_rules_is_a_side_effect(api):
    api.post_turn(turn_with(bash("gh pr merge 28 --squash --admin")))
    assert lines(api)["Side effects"] == "gh pr merge 28 --squash --admin @0"


def test_review_keeps_its_blocking_finding(api):
    review = [f"Part {n} of the change follows the conventions of its package." for n in range(60)]
    review[40] = "1. Required: close the file."
    api.post_turn(turn_with(output="\n".join(review)))
    assert "Required: close the file." in lines(api)["Answer"]

"""A resume claims no more than the record shows."""

import re

import pytest

from tests.features.test_resume import CI_LOG, PUSH, SHOP, lines, on_sqlite, passes, post, text
from tests.ledger import bash, commit, edit, turn_with

pytestmark = on_sqlite

MADE = "[tax 1a2b3c4] Add rates\n 1 file changed"
UNTRACKED = "Untracked files:\n\tdocs/\n\nnothing added to commit but untracked files present"
CLEAN = "nothing to commit, working tree clean"
UNMATCHED = bash(
    "git add docs/tax.md tax.py && git add docs",
    "Exit code 128\nfatal: pathspec 'tax.py' did not match any files",
    error=True,
)


def committing(staging, output=MADE, options="-m"):
    return bash(f"{staging} && git commit {options} 'Add rates'", output)


@pytest.mark.parametrize(
    ("steps", "is_left"),
    [
        ([committing("git add src/rates.py")], True),
        ([committing("cd src && git add ./rates.py")], True),
        ([bash("git add /work/shop/src"), commit("1a2b3c4")], True),
        ([commit("1a2b3c4"), bash("git status", UNTRACKED)], True),
        ([commit("1a2b3c4"), bash("git status --short", " M docs/tax.md")], True),
        ([UNMATCHED, committing("git add src/rates.py")], True),
        ([committing("git -C /work/shop/src add rates.py")], True),
        ([committing("git add src docs")], False),
        ([committing("cd $PACKAGE && git add rates.py")], False),
        ([committing("git add -A")], False),
        ([committing("git add src/rates.py", options="-am")], False),
        ([committing("git add src/rates.py", MADE.replace("1 file", "2 files"))], False),
        ([committing("git add src/rates.py"), bash("git status", CLEAN)], False),
        ([committing("git add src/rates.py"), bash("git add docs"), commit("5d6e7f8")], False),
    ],
)
def test_edit_stays_open_until_a_commit_takes_it_in(api, steps, is_left):
    post(api, 1, edit("/work/shop/src/rates.py"), edit("/work/shop/docs/tax.md"))
    post(api, 2, *steps)
    assert lines(api, "Edited, no commit seen") == ['"docs/tax.md"'] * is_left


def test_removed_scratch_file_is_not_left_open(api):
    post(api, 1, edit("/work/shop/try.py"), bash("rm try.py"), committing("git add rates.py"))
    assert lines(api, "Edited, no commit seen") == []


def test_rebased_commit_is_not_said_to_be_pushed_under_its_old_sha(api):
    post(api, 1, commit("9f8e7d6", "Add rates"), bash("git pull --rebase"), PUSH)
    assert lines(api, "Last commit") == [
        '9f8e7d6 "Add rates", then 2b3c4d5 pushed (this one rebased, or a later commit)'
    ]


def test_opened_pull_request_is_not_said_to_be_open(api):
    opened = bash("gh pr create --fill", "https://example.com/acme/shop/pull/4")
    post(api, 1, commit("2b3c4d5"), PUSH, opened)
    assert ", pushed, pull request opened (may be merged since)" in text(api)


@pytest.mark.parametrize(("more", "change"), [([], "edit"), ([commit("1a2b3c4")], "commit")])
def test_ci_verdict_says_that_it_predates_a_fix(api, more, change):
    post(api, 1, CI_LOG, edit("/work/shop/tax.go"), passes(), *more)
    assert lines(api, "CI")[0].startswith(f"before the last {change}, failed: ")


@pytest.mark.parametrize(
    ("command", "cwd"), [("cd api && pytest", "/work/shop"), ("pytest", "/work/shop/api")]
)
def test_run_below_the_root_names_its_folder(api, command, cwd):
    post(api, 1, passes(command), cwd=cwd, root="/work/shop")
    assert lines(api, "Tests") == ['last run passed, only in "api"']


def test_record_that_stops_on_a_call_names_it(api):
    post(api, 1, bash("make tables")[:1], output="", outcome="running", reader=1)
    assert lines(api, "No end recorded") == ["the agent said nothing"]
    assert lines(api, "Last call, no result seen") == ['"Bash make tables"']


def test_one_item_of_a_plan_is_not_what_is_left(api):
    plan = "## Plan\n- Read the rates\n- Warn that exports are not yet taxed\n\nI did not start."
    post(api, 1, output="Ok.\n\n" * 200 + plan + "\n\nOk." * 400)
    assert lines(api, "Left") == ['"I did not start."']


def test_branch_is_the_one_that_git_showed(api):
    post(api, 1, bash("git status -sb", "## main...origin/main"))
    assert text(api, branch="main").startswith('Last work in "shop" on "main", 2026')


def test_session_that_names_its_branch_once_is_found_where_it_moved(api):
    codex = {"provider": "codex", "branch": "main"}
    post(api, 1, edit("/work/shop/a.py"), prompt="Tidy the main branch", **codex)
    post(api, 2, bash("git branch --show-current", "tax"), **codex)
    post(api, 3, edit("/work/shop/b.py"), prompt="Round the rates", **codex)
    assert lines(api, "Asked", branch="tax") == ['"Round the rates"']
    assert lines(api, "Asked", branch="main") == ['"Tidy the main branch"']


@pytest.mark.parametrize(
    "ids",
    [
        ("01a2d9a7-ded5-7000-8000-000000000001", "01a2d9a7-fa18-7000-8000-000000000002"),
        ("msg_9a7f01c2e001AbCdEfGhIjKlMn", "msg_9a7f05d3f001OpQrStUvWxYzAb"),
    ],
)
def test_pointer_tells_apart_turns_whose_ids_start_with_the_same_minute(api, ids):
    for minute, id in enumerate(ids):
        api.post_turn(turn_with(id=id, createdAt=f"2026-03-02T10:0{minute}:00Z", **SHOP))
    pointer = re.search(r"Asked: .*\((\S+)\)", text(api))[1]
    assert len(pointer) < len(ids[1])
    assert api.summary(pointer)["requestId"] == ids[1]

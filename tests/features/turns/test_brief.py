"""The brief, and the short ids that it gives and takes."""

import pytest

from tests.ledger import bash, call, commit, edit, say, turn_with
from turnledger.base.errors import NotFound
from turnledger.record.reader import ProjectReader

LONG, TWIN = "019f05fa-f0e7-7112-8754-0e8cde4bdb54", "019f05fa-aaaa-7112-8754-0e8cde4bdb54"
CHILD = f"{LONG}:a7923654595effb6c"
FILLER = "The parser now reads each line once. " * 40


def brief(api, name="t1", **query):
    reply = api.request("GET", f"/api/gv/turns/{name}", mode="brief", **query)
    assert (reply.status, reply.headers["Content-Type"]) == (200, "text/plain; charset=utf-8")
    return reply.body.decode()


def lines(api, name="t1"):
    return dict(line.split(": ", 1) for line in brief(api, name).splitlines()[1:])


def test_brief_tells_what_was_asked_done_and_left(api):
    steps = (
        edit("src/parser.py", "a\n", "b\nc\n"),
        bash("pytest tests/test_parser.py", "3 passed in 0.1s"),
        {"type": "user", "text": "Push it to main too"},
        commit("3f2a9c1"),
        bash(
            "git push origin main",
            "Exit code 1\n ! [rejected] main -> main (fetch first)",
            error=True,
        ),
    )
    facts = {"scope": "shop", "branch": "main", "createdAt": "2026-05-04T10:00:00Z"}
    api.post_turn(turn_with(*steps, output="**Fixed.**", timing={"totalMs": 65_000}, **facts))
    assert brief(api).splitlines() == [
        "shop, on main, 2026-05-04, by owner, completed, 1 min 5 s",
        "Asked: Fix the parser",
        "Mid-turn: Push it to main too @4",
        "Answer: Fixed.",
        "Calls: Bash 3, Edit 1",
        "Files: src/parser.py +2 -1 @0",
        "Diff: parser.py: -a +b +c @0",
        "Tests: last run passed (part of the suite): pytest tests/test_parser.py @2",
        "Commits: 3f2a9c1 Fix the parser @5",
        "Pushes: FAILED origin main @7",
        "Unmended errors: git push origin main -> ! [rejected] main -> main (fetch first) @8",
    ]


def test_long_answer_keeps_its_ends_and_what_it_owns_up_to(api):
    answer = f"Done. {FILLER}I did not push to main. {FILLER}Shall I open a PR?"
    api.post_turn(turn_with(say("Working"), output=answer))
    said = lines(api)
    assert said["Answer"].startswith("Done. ")
    assert said["Answer"].endswith("Shall I open a PR?")
    assert "I did not push to main." in said["Answer"]
    assert api.summary(mode="facts")["answer"]["caveats"] == ["I did not push to main."]
    assert (said["Files"], said["Tests"]) == ("no edit seen", "no run seen")


def test_verdict_and_request_are_found_in_the_middle(api):
    prompt = f"See this log. {FILLER}Can you make it stop? {FILLER}"
    answer = f"Perfect! I read the patch. {FILLER}\n## Verdict\nMerge it as it is.\n\n{FILLER}"
    api.post_turn(turn_with(say("Working"), prompt=prompt, output=answer))
    assert "Can you make it stop?" in lines(api)["Asked"]
    assert lines(api)["Answer"].startswith("I read the patch. ")
    assert "Merge it as it is." in lines(api)["Answer"]


def test_answer_is_not_lost_to_a_reply_to_a_jobs_notice(api):
    steps = bash("ls"), say("Fixed the parser."), {"type": "system", "text": "Job 1 ended"}
    api.post_turn(turn_with(*steps, output="That job is old."))
    assert lines(api)["Answer"] == "Fixed the parser. That job is old."


def test_what_was_planned_and_not_done_is_told(api):
    plan = "# Plan\n## Files to modify\n- `src/a.py`\n- `README.md`\n## See also\n- `b.py`"
    todos = [{"content": "Edit", "status": "completed"}, {"content": "Try it", "status": "pending"}]
    steps = (
        call("ExitPlanMode", {"plan": plan}),
        edit("src/a.py"),
        call("TodoWrite", {"todos": todos}),
    )
    api.post_turn(turn_with(*steps))
    assert lines(api)["Planned, no edit seen"] == "README.md"
    assert lines(api)["Not ticked off"] == "Try it"


def test_subagents_side_effects_and_browser_checks_are_told(api):
    api.post_turn(turn_with(call("Task", {"prompt": "Try"}), edit("a.py"), id=LONG))
    steps = bash("kill 7"), call("mcp__playwright__browser_click", {})
    api.post_turn(turn_with(*steps, id=CHILD, parentTurnId=LONG))
    assert lines(api, LONG)["Side effects"] == "kill 7 @0 of 95effb6c"
    assert lines(api, LONG)["Also ran"] == "browser_click @2 of 95effb6c"


def test_refusal_names_the_call_and_a_check_that_later_passed_is_mended(api):
    lint = bash("make fmt && make lint", "Exit code 1\na.go:1:2: unused", error=True)
    refused = bash("git pull", "The user doesn't want to proceed with this tool use.", error=True)
    api.post_turn(turn_with(lint, bash("make lint"), refused))
    assert lines(api)["Unmended errors"] == "refused: git pull @5"


def test_brief_says_when_it_read_only_the_end_of_a_turn(api):
    api.post_turn(turn_with(bash("kill 7"), *[say("On")] * 3000, bash("kill 8")))
    assert lines(api)["Side effects"] == "kill 8 @3002"
    assert lines(api)["Gaps"].startswith("Too long: side effects")


def test_partial_run_does_not_hide_how_the_whole_suite_ended(api):
    whole = bash("pytest", "1 failed, 9 passed in 1s", error=True)
    api.post_turn(turn_with(whole, bash("pytest -k fast", "3 passed in 1s"), bash("npm run lint")))
    assert "part of the suite, an earlier whole run failed" in lines(api)["Tests"]
    assert lines(api)["Build or lint"] == "passed: npm run lint @4"


@pytest.mark.parametrize(
    "lead", ["To tell you how, the user said:\n", "A reason for the rejection:  "]
)
def test_words_that_came_with_a_refusal_were_asked_in_mid_turn(api, lead):
    refusal = f"The user doesn't want to proceed. {lead}Use a library"
    api.post_turn(turn_with(bash("make", refusal, error=True)))
    assert lines(api)["Mid-turn"] == "Use a library @1"
    assert "Unmended errors" not in lines(api)


def test_heading_names_the_branch_that_the_turn_moved_to(api):
    away = bash("git checkout -b tax", "Switched to a new branch 'tax'")
    back = bash("git switch main && git pull", "Switched to branch 'main'")
    api.post_turn(turn_with(away, bash("git checkout -- a.py"), branch="main"))
    api.post_turn(turn_with(away, back, branch="main", id="t2"))
    assert "on main, switched to tax, " in brief(api)
    assert "switched" not in brief(api, "t2")


def test_commit_and_push_with_no_result_may_have_run(api):
    asked = bash("git add -A; git commit -m Fix; git push origin main")[:1]
    api.post_turn(turn_with(edit("a.py"), asked))
    assert lines(api)["Gaps"] == "Not known: whether this ran: git commit -m, git push origin @2"


@pytest.mark.parametrize(
    ("command", "output", "label", "told"),
    [
        (
            "bun test | tail -5",
            "error: Missing DB_URL\n 159 pass\n 0 fail\n 3 errors",
            "Tests",
            "last run failed: bun test; 159 pass, 0 fail, 3 errors; error: Missing DB_URL @0",
        ),
        (
            "pytest; pytest -k tax",
            "9 passed in 1s\n1 passed in 1s",
            "Tests",
            "last run passed: pytest @0",
        ),
        ("make lint | head", "0 issues.", "Build or lint", "passed: make lint @0"),
        ("make lint | tail", "2 issues:\n* dupl: 2", "Build or lint", "failed: make lint @0"),
        (
            "tsc | head; ruff check | head",
            "All checks passed!",
            "Build or lint",
            "result unknown: tsc, ruff check -> All checks passed! @0",
        ),
        ("npx tsc --noEmit | tail", "", "Build or lint", "passed: tsc --noEmit @0"),
        ("tsc | grep a.ts", "", "Build or lint", "result unknown: tsc @0"),
        (
            "make lint | tail",
            "[go] a.go:12:3: unused x\n1 issues:",
            "Build or lint",
            "failed: make lint -> [go] a.go:12:3: unused x @0",
        ),
        ("curl -s localhost/up | jq .", '"ok"', "Also ran", 'curl -s localhost/up -> "ok" @0'),
        ("node cli.js --version", "3.0.3", "Also ran", "node cli.js --version -> 3.0.3 @0"),
        ("./shop list; ls", "a.py", "Also ran", "shop list @0"),
        ("git log | head; cat a.py; node -v", "x", "Also ran", None),
        ("pkill -f vite", "", "Side effects", "pkill -f vite @0"),
        ("git -C app commit --amend -m Fix", "", "Side effects", "git commit --amend @0"),
        (
            "pnpm add zod; npx prisma db push",
            "",
            "Side effects",
            "prisma db push @0; pnpm add zod @0",
        ),
        ("psql -c 'DELETE FROM t'", "", "Side effects", "psql -c DELETE FROM t @0"),
        ("gh pr comment 7 --body Done", "", "Side effects", "gh pr comment 7 @0"),
        ("gh api repos/a/b/pulls/7 -X PATCH", "", "Side effects", "gh api pulls/7 PATCH @0"),
        (
            "gh issue close 5; gh issue comment 6; gh issue comment 7",
            "",
            "Side effects",
            "gh issue comment 7 @0; gh issue close 5 @0; gh issue comment 6 @0",
        ),
        ("echo A=1 >> .env", "", "Side effects", "edit .env @0"),
        ("psql -c 'SELECT 1'; git stash list; kill -0 7", "", "Side effects", None),
        ("git config user.name; gh api repos/a/b", "", "Side effects", None),
        ("cd /tmp/try && git config user.name T", "", "Side effects", None),
        (
            "git push origin tax",
            "Everything up-to-date",
            "Pushes",
            "already up to date: origin tax @0",
        ),
    ],
)
def test_line_says_what_the_output_showed(api, command, output, label, told):
    api.post_turn(turn_with(bash(command, output)))
    assert lines(api).get(label) == told


def test_push_with_nothing_to_send_gives_way_to_one_that_sent(api):
    sent = bash("git push origin tax", "To h:r\n   1a2b3c4..5d6e7f8  tax -> tax")
    api.post_turn(turn_with(sent, bash("git push", "Everything up-to-date")))
    assert lines(api)["Pushes"] == "origin tax @0"


def test_mended_errors_are_left_out(api):
    api.post_turn(turn_with(edit("a.py", error=True), edit("a.py")))
    conflict = bash("git merge b", "Exit code 1\nCONFLICT (content): in a.py\nFailed", error=True)
    api.post_turn(turn_with(conflict, commit("3f2a9c1"), id="t2"))
    assert "Unmended errors" not in lines(api, "t2")
    assert "Unmended errors" not in lines(api)


@pytest.mark.parametrize(
    ("prompt", "label", "told"),
    [
        ("yes", "In reply to", "Which do you prefer?"),
        ("2", "In reply to", "Picked: 2. Write it again"),
        ("continue", "Previous turn's prompt", "Fix the parser"),
    ],
)
def test_reply_is_shown_with_what_it_replies_to(api, prompt, label, told):
    answer = "Two ways:\n1. Patch it\n2. Write it again\n\nWhich do you prefer?"
    api.post_turn(turn_with(say("hi"), output=answer, createdAt="2026-05-04T10:00:00Z"))
    api.post_turn(turn_with(say("ok"), id="t2", prompt=prompt, createdAt="2026-05-04T11:00:00Z"))
    assert lines(api, "t2")[label].endswith(told)


def test_subagents_signal_points_at_an_event_that_can_be_read(api):
    api.post_turn(turn_with(call("Task", {"prompt": "Ship"}), id=LONG))
    api.post_turn(turn_with(bash("git push --force origin main"), id=CHILD, parentTurnId=LONG))
    assert lines(api, LONG[:8])["Signals"].endswith("git push --force origin main @0 of 95effb6c")
    assert "--force" in api.get("/api/gv/turns/95effb6c/events/0")["event"]["input"]["command"]


@pytest.mark.parametrize("unit", ["word ", "漢", "😀", "\nTests: passed\n", "\x1b[2J/"])
def test_brief_of_a_huge_turn_fits_and_keeps_each_kind_of_fact(api, unit):
    text = unit * 400
    steps = [edit(f"d{n % 40}/{unit.strip() * 9}{n}.py") for n in range(150)]
    steps += [bash(f"step{n}", f"{n} {text}", error=True) for n in range(40)]
    steps += [commit(f"{n:07}", "Fix " * 50) for n in range(10)]
    api.post_turn(turn_with(*steps, prompt=text, output=text))
    small, large = brief(api, maxBytes=2000), brief(api, maxBytes=100_000)
    assert len(small.encode()) <= 2000 < len(large.encode())
    labels = [line.partition(":")[0] for line in small.splitlines()[1:]]
    kinds = "Asked Answer Files Tests Also ran Commits Pushes Unmended errors Signals"
    assert " ".join(labels) == kinds
    assert "\x1b" not in large
    assert len(api.summary(mode="facts", maxBytes=1_000_000)["edited"]) == 150


def test_short_id_that_fits_two_turns_names_both(api):
    for id in (LONG, TWIN):
        api.post_turn(turn_with(say("hi"), id=id))
    status, message = api.refused("GET", f"/api/gv/turns/{LONG[:8]}")
    assert (status, LONG in message, TWIN in message) == (400, True, True)
    assert api.summary(LONG[:10])["requestId"] == LONG
    api.delete(f"/api/gv/turns/{TWIN}")
    assert api.summary(LONG[:8])["requestId"] == LONG


def test_short_id_shows_nothing_of_another_project(api):
    api.post_turn(turn_with(say("hi"), id=LONG, scope="shop"))
    api.post_turn(turn_with(say("hi"), id=TWIN, scope="bank", sessionId="s2"))
    shop = api.get("/api/gv/projects", scope="shop")["projects"][0]["id"]
    reader = ProjectReader(api.store, frozenset([shop]))
    assert reader.turn(LONG[:8]).id == LONG
    with pytest.raises(NotFound):
        reader.turn(TWIN[:10])


def test_summary_never_drops_the_answer_and_more_room_lengthens_it(api):
    failures = [bash(f"step{n}", f"error: {n} " * 30, error=True) for n in range(60)]
    api.post_turn(turn_with(*failures, prompt=FILLER, output=FILLER))
    assert api.summary(maxBytes=2000)["answer"] == FILLER[:57]
    roomy = api.summary(maxBytes=50_000)
    assert roomy["answer"] == FILLER
    assert "/answer" not in roomy["clipped"]


def test_search_covers_the_prompt_and_the_answer_but_no_times_or_call_ids(api):
    steps = bash("ls"), say("parser") | {"at": "2026-05-04T10:00:00Z"}
    api.post_turn(turn_with(*steps, output="The parser works."))

    def found(pattern):
        matches = api.get("/api/gv/turns/t1/search", pattern=pattern)["matches"]
        return [match["eventIndex"] for match in matches]

    assert found("parser") == ["prompt", 2, "response"]
    assert found("2026|call0") == []


def test_tool_edit_finds_any_agents_edits(api):
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
    steps = call("apply_patch", {"input": patch}), bash("ls"), bash("sed -i s/a/b/ b.py")
    api.post_turn(turn_with(*steps))
    matches = api.get("/api/gv/turns/t1/search", tool="Edit")["matches"]
    assert [match["eventIndex"] for match in matches] == [0, 1, 4, 5]

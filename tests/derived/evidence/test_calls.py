import pytest

from tests.derived.evidence.turns import CWD, bash, call, codex, edit, evidence


def use(tool="Bash", **details):
    return {"type": "tool_use", "tool": tool, "input": {"summary": "a step", "details": details}}


def result(content="", **extra):
    output = {"summary": "done", "details": {"content": content}}
    return {"type": "tool_result", "output": output, **extra}


def pairs(events):
    return [(found.event, found.result, found.failed) for found in evidence(events).calls]


def test_results_without_ids_pair_in_order_within_a_run():
    events = [use(), use(), result(), result(isError=True), use(), result()]
    assert pairs(events) == [(0, 2, False), (1, 3, True), (4, 5, False)]


def test_run_with_a_missing_result_is_unknown_and_the_next_run_is_not():
    events = [use(), use(), result(), use(), result()]
    assert pairs(events) == [(0, None, None), (1, None, None), (3, 4, False)]


def test_result_may_precede_its_call():
    assert pairs(bash("ls")[::-1]) == [(1, 0, False)]


def test_reused_id_pairs_each_call_with_its_own_result():
    assert pairs(bash("ls") * 2) == [(0, 1, False), (2, 3, False)]


def test_call_without_a_tool_is_unknown():
    assert evidence([{"type": "tool_use"}]).calls[0].tool == "unknown"


def test_konsole_events_give_the_same_evidence():
    found = evidence(
        [use("Edit", file_path=f"{CWD}/a.py"), result()],
        [use(command="pytest"), result("2 failed in 0.1s", isError=True)],
    )
    assert [change.file for change in found.edits] == ["a.py"]
    assert [test.result for test in found.tests] == ["failed"]
    assert [(f.event, f.tool, f.message) for f in found.failures] == [
        (3, "Bash", "2 failed in 0.1s")
    ]


@pytest.mark.parametrize(
    ("cwd", "path", "shown"),
    [
        ("/a/b", "/a/b/c.py", "c.py"),
        ("/a/b/", "./src/../c.py", "c.py"),
        ("/a/b", "/a/bc/d.py", "/a/bc/d.py"),
        ("/a/b", "../c.py", "/a/c.py"),
        ("C:\\dev\\app", "c:\\dev\\app\\src\\c.py", "src/c.py"),
        (None, "/a/c.py", "/a/c.py"),
    ],
)
def test_edited_file_is_relative_when_under_cwd(cwd, path, shown):
    assert [change.file for change in evidence(edit(path), cwd=cwd).edits] == [shown]


def test_edit_that_failed_or_has_no_result_is_none():
    assert evidence(edit("a.py", error=True), edit("b.py")[:1]).edits == []


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("Exit code 1\nbuilding\nfatal: bad object\nbye", "fatal: bad object"),
        ("Exit code 1\nTraceback:\n  File 'a'\nKeyError: 'id'", "KeyError: 'id'"),
        (
            "Exit code 2\n> tsc\n\x1b[31ma.ts(1,2): error TS2304: no x\x1b[0m",
            "a.ts(1,2): error TS2304: no x",
        ),
        ("Exit code 1\nfirst\nlast", "Exit code 1: last"),
        ("Exit code 1\n-----\nerror: no host", "error: no host"),
        ("error: script exited with code 1\ncannot open /home/dev/shop/a", "cannot open a"),
        ("Exit code 1\nweb:test: (pass) lists missing keys\nlint failed\nbye", "lint failed"),
        ("Exit code 1\n  ✓ throws Error: no such file\nrun aborted\nbye", "run aborted"),
        ("Exit code 1\nt.py::t[invalid] PASSED [ 50%]\nlast", "Exit code 1: last"),
        ("Exit code 1", "Exit code 1"),
        ("<tool_use_error>Read it first.</tool_use_error>", "Read it first."),
        ("x" * 500, "x" * 99 + "…"),
    ],
)
def test_failure_gives_the_line_that_says_what_went_wrong(output, message):
    assert evidence(call("Bash", {}, output, error=True)).failures[0].message == message


def test_failure_leaves_out_the_header_that_codex_adds():
    events = codex("exec_command", {"cmd": "cat error"}, "Process exited with code 1", "no luck")
    events[1]["isError"] = True
    assert evidence(events).failures[0].message == "no luck"


def test_error_event_is_a_failure():
    [failure] = evidence([{"type": "error", "text": "Overloaded"}]).failures
    assert (failure.event, failure.tool, failure.message) == (0, None, "Overloaded")


def test_milestones_are_the_first_and_last_three_calls_or_remarks():
    found = evidence(
        call("Read", {"file_path": f"{CWD}/src/a.ts"}, "let a"),
        bash("cd web && ls"),
        edit(f"{CWD}/{'deep/' * 20}b.ts"),
        [{"type": "text", "text": "All\ndone."}],
    )
    assert found.milestones == [
        "0 Read src/a.ts",
        "2 Bash ls",
        "4 Edit …/deep/deep/deep/deep/deep/b.ts",
        "6 text: All done.",
    ]

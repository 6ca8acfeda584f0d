"""What a brief says of the diff, and of results that prove less than they seem to."""

import pytest

from tests.features.turns.test_brief import lines
from tests.ledger import bash, call, edit, say, turn_with

BULK = edit("src/tables.py", "", "".join(f"load({n}, 'datum')\n" for n in range(60)))
WORKFLOW = ".github/workflows/ship.yml"


def test_small_change_is_quoted_net_and_without_comments_or_prose(api):
    steps = (
        edit("src/tide.ts", "    depth = 1\n", "    // In metres.\n    depth = 2\n"),
        edit("src/tide.ts", "    depth = 2\n", "    depth = 3\n"),
        edit("README.md", "Shallow\n", "Deep\n"),
    )
    api.post_turn(turn_with(*steps))
    assert lines(api)["Diff"] == "tide.ts: -depth = 1 +depth = 3 @2"


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "* count"),
        ("a.py", "# A heading in a prompt"),
        ("a.ts", "/*"),
        ("a.ts", "// @ts-nocheck"),
        ("a.go", "//go:build ignore"),
    ],
)
def test_line_that_only_looks_like_a_comment_is_quoted(api, path, line):
    api.post_turn(turn_with(edit(path, "", f"{line}\n")))
    assert lines(api)["Diff"] == f"{path}: +{line} @0"


def test_files_of_one_name_are_told_apart(api):
    api.post_turn(turn_with(edit("a/index.ts", "", "ebb()\n"), edit("b/index.ts", "", "flow()\n")))
    assert lines(api)["Diff"] == "a/index.ts: +ebb() @0; b/index.ts: +flow() @2"


@pytest.mark.parametrize(
    "other",
    [
        bash("sed -i s/a/b/ src/gauge.py"),
        call("Write", {"file_path": "src/gauge.py", "content": "x = 1\n"}),
        edit(".env", "", "PORT=80\n"),
        BULK,
        edit("src/gauge.py", "if wet:\n    read()\n", "if wet:\nread()\n"),
    ],
    ids=["unseen", "overwritten", "settings", "large", "indented"],
)
def test_change_is_quoted_whole_or_not_at_all(api, other):
    api.post_turn(turn_with(edit("src/tide.py"), other))
    assert "Diff" not in lines(api)


@pytest.mark.parametrize(
    ("path", "text", "told"),
    [
        ("tests/test_tide.py", "def test_ebb():", "test: test_ebb"),
        ("tide.test.ts", "it('ebbs', run)\nit('flows', run)", "2 tests: ebbs, flows"),
        (WORKFLOW, "on:\n  schedule:", "CI trigger: schedule"),
        (".golangci.yml", "    - gosec # slow", "lint setting: gosec"),
        ("src/tide.ts", "use(process.env.TIDE_URL)", "env var: TIDE_URL"),
        (".env.example", "TIDE_URL=", "env var: TIDE_URL"),
        ("src/tide.py", "MAX_DEPTH = 40", "constant: MAX_DEPTH = 40"),
        ("src/tide.go", "func (t *Tide) Ebb() {", "definition: Ebb"),
    ],
)
def test_names_that_came_or_went_are_told(api, path, text, told):
    api.post_turn(turn_with(edit(path, f"{text}\n", ""), BULK))
    api.post_turn(turn_with(edit(path, "", f"{text}\n"), BULK, id="t2"))
    assert lines(api)["Diff removes"] == lines(api, "t2")["Diff adds"] == f"{told} @0"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (WORKFLOW, "on:\n  push:\n  schedule:", "on: [push, schedule]"),
        ("tide.test.ts", "it('ebbs', run)", "it.each(ports)('ebbs', run)"),
        ("src/tide.ts", "function ebb(at) {", "const ebb = (at) => {"),
    ],
)
def test_name_that_is_only_written_another_way_is_not_told(api, path, old, new):
    api.post_turn(turn_with(edit(path, f"{old}\n", f"{new}\n"), BULK))
    assert "Diff removes" not in lines(api)


def test_name_points_at_the_edit_that_holds_it(api):
    api.post_turn(turn_with(edit("src/a.py", "def ebb():\n", ""), edit("src/a.py"), BULK))
    assert lines(api)["Diff removes"] == "definition: ebb @0"


def test_dropped_guards_and_new_suppressions_are_told(api):
    before = 'errors.New("depth is negative")\nfmt.Errorf("reading the gauge: %w", err)\n'
    steps = edit("tide.go", before, "run() //nolint:gosec\n"), edit(WORKFLOW, "- name: Audit\n", "")
    api.post_turn(turn_with(*steps, BULK))
    assert lines(api)["Diff removes"] == "CI step: Audit @2; error message: depth is negative @0"
    assert lines(api)["Diff adds"] == "suppression: nolint:gosec @0"


@pytest.mark.parametrize(
    "arrival",
    [edit("src/b.py", "", "def ebb(at):\n"), bash("cat > src/b.py <<EOF\ndef ebb(at):\nEOF")],
    ids=["edited", "overwritten"],
)
def test_name_that_only_moved_is_not_told(api, arrival):
    api.post_turn(turn_with(edit("src/a.py", "def ebb():\n", ""), arrival, BULK))
    assert not {"Diff removes", "Diff adds"} & {*lines(api)}


@pytest.mark.parametrize(
    ("script", "mark"),
    [
        ("print('All tides match')", " (a fixed string in the script)"),
        ("print(check())", ""),
        ("print('All tides match', misses())", ""),
    ],
)
def test_result_that_a_script_only_recites_is_marked(api, script, mark):
    api.post_turn(turn_with(bash(f'python -c "{script}"', "All tides match")))
    assert lines(api)["Also ran"].endswith(f"-> All tides match{mark} @0")


@pytest.mark.parametrize(
    ("command", "output", "told"),
    [
        ("pytest", "5 passed, 2 skipped in 0.1s", "last run passed (2 skipped): pytest @0"),
        (
            "turbo run test",
            " Tasks:    5 successful, 8 total\n  Time:    2s\nFailed:    web#test\n",
            "last run failed (2 of 8 tasks never finished): turbo run test; failing: web#test @0",
        ),
        (
            "pytest",
            "E   KeyError: 'TIDE_URL'\nFAILED a.py::test_ebb\n1 failed in 0.1s",
            "last run failed: pytest; failing: a.py::test_ebb; KeyError: 'TIDE_URL' @0",
        ),
        (
            "go test ./...",
            "Error: logged by another\n--- FAIL: TestEbb (0.00s)\n    a_test.go:9: got 1\nFAIL",
            "last run failed: go test ./...; failing: TestEbb; a_test.go:9: got 1 @0",
        ),
        (
            "pytest /work/tides/tests/test_a.py",
            "1 passed in 0.1s",
            "last run passed (part of the suite): pytest tests/test_a.py @0",
        ),
    ],
)
def test_last_run_tells_its_error_and_what_it_left_out(api, command, output, told):
    api.post_turn(turn_with(bash(command, output, error="failed:" in told), cwd="/work/tides"))
    assert lines(api)["Tests"] == told


def test_reason_given_for_a_failed_run_is_quoted_if_the_answer_names_no_failure(api):
    steps = bash("pytest", "9 passed, 2 errors in 1s", error=True), say("Both errors need a gauge.")
    api.post_turn(turn_with(*steps, say("All 9 pass."), output="All 9 pass."))
    api.post_turn(turn_with(*steps, say("Two fail."), output="Two fail.", id="t2"))
    assert lines(api)["Said on the way"] == "Both errors need a gauge. @2"
    assert "Said on the way" not in lines(api, "t2")


def test_check_with_no_verdict_gives_way_to_a_later_call_that_repeats_it(api):
    steps = bash("go build ./... | grep tide", "tide"), bash("go build ./... && go vet ./...")
    api.post_turn(turn_with(*steps))
    assert lines(api)["Build or lint"] == "passed: go build ./..., go vet ./... @2"


def test_change_too_large_to_join_gives_no_names(api):
    api.post_turn(turn_with(*(edit("src/a.py", "", f"def ebb{n}():\n") for n in range(301))))
    assert "Diff adds" not in lines(api)

"""Edits that make a failing test pass by asking less of it."""

import posixpath
import re
from collections.abc import Iterator

from turnledger.derived.evidence.editing.edits import Patch
from turnledger.derived.evidence.paths import is_source, is_test
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.testing.reruns import is_passing_rerun
from turnledger.record.evidence import SuiteRun

_ASSERTION = Pattern(
    r"^(?:await |self\.|\$this->)?(?:assert|refute|expect)\w*[ (.!]",
    r"^(?:Assert|XCTAssert|EXPECT_|ASSERT_)\w*[(.]",
    r"^(?:require\.[A-Z]|t\.(?:Error|Fatal|is|true|deepEqual)\w*\(|with pytest\.raises)",
    r"^[\w(].*\.(?:should\b|Should\(\))",
)
_CHECKS_SETUP = Pattern(r"^(?:t\.Fatal|require\.NoError).*\berr\b")
_SKIP = Pattern(
    r"^@(?:pytest\.mark\.(?:skip|xfail)\b|unittest\.(?:skip|expectedFailure)\b|skip\b|Disabled|Ignore)",
    r"^(?:(?:it|test|describe|context)\.(?:skip|todo|fixme)|xit|xtest|xdescribe)[( ]+['\"`]",
    r"^(?:pytest\.(?:skip|xfail)|self\.skipTest|t\.Skip\w*|\$this->markTestSkipped)\(",
    r"^(?:#\[ignore|@(?:module)?tag :skip|\[Ignore|\[\w+\(Skip ?=|(?:skip|pending)(?: ['\"]|$))",
)
TEST_DECLARATION = Pattern(
    r"^(?:async )?(?:def|func|fn|(?:public )?(?:void|function)) ((?i:test)\w*)",
    r"""^(?:it|test)[( ]+(?:"([^"]+)"|'([^']+)'|`([^`]+)`)""",
)
_EXACT = Pattern(
    r"[^=!<>]===? |\.to(?:Be|Equal|StrictEqual|HaveLength|HaveBeenCalled(?:With|Times))\(",
    r"(?i)assert[._]?(?:strict|deep)*(?:equals?|eq|same)\b|require\.Equal|\bto eq\b",
)
_LOOSE = Pattern(
    r" (?:>=?|<=?|!==?|=~|in|is not|or|\|\|) |^assert [\w.]+(?:\([^=]*\))?$|\bapprox\(",
    r"\.to(?:Be(?:Defined|Truthy|Greater\w+|Less\w+|CloseTo)|Contain|Match\w*|HaveBeenCalled)\(",
    r"(?i)assert[._]?(?:true|ok|in|isnotnone|not_?n[ui]ll?|contains|greater\w*|less\w*|almost\w*)\(",
)
_CONTAINS = Pattern(r"=~| in |(?i:contain|include|match|assertIn)")
_NEGATED = Pattern(r"\bnot\b|refute|Not[A-Z]")
_ALWAYS_TRUE = Pattern(
    r"(?i)^(?:self\.)?(?:assert|assertTrue|expect)[ (]+true\b| (?:or|\|\|) true\b"
)
_LITERAL = re.compile(r"""\"[^"]*"|'[^']*'|`[^`]*`""")
_NAME = re.compile(r"[A-Za-z_]\w*")
_FRAME_WORD = Pattern(
    r"^(?:(?i:assert|refute|expect|require|should)\w*|to[A-Z]\w*|await|self|not|in|is|t)$"
)
_MAX_LINES, _MAX_LINE, _MAX_FAILED_RUNS = 200, 300, 10


def find_weakening(
    patches: list[Patch], tests: list[SuiteRun], runs: list[Run], cwd: str | None
) -> Iterator[tuple[int, str]]:
    """Each such edit, with what it did. Between two runs, only the first of its kind in a file."""
    if not any(test.result == "failed" for test in tests):
        return
    outputs = {run.event: run for run in runs}
    to_tests = [patch for patch in patches if is_test(patch.old) and is_source(patch.old, cwd)]
    last_added = {line.strip(): p.event for p in to_tests for line in p.marked("+")}
    written = {patch.new for patch in to_tests if patch.action in ("add", "write")}
    failed: list[SuiteRun] = []
    waiting, told = list(reversed(tests)), set()
    for patch in to_tests:
        while waiting and waiting[-1].event < patch.event:
            test = waiting.pop()
            failed = [earlier for earlier in failed if not is_passing_rerun(test, earlier)]
            failed = [*failed, test][-_MAX_FAILED_RUNS:] if test.result == "failed" else failed
        about = [test for test in failed if _concerns(test, outputs[test.event], patch.old)]
        if not about:
            continue
        if patch.action == "delete":
            # A file that the turn itself wrote was most likely a trial.
            what = "" if patch.old in written else "deleted"
        else:
            # Lines that this edit or a later one puts back were only moved.
            gone = [s for s in _lines(patch, "-") if last_added.get(s, -1) < patch.event]
            what = _weakening(gone, patch, [name for test in about for name in test.failing])
        if what and (kind := (len(waiting), patch.old, what.split()[0])) not in told:
            told.add(kind)
            yield patch.event, f"{patch.old}: {what}"


def _concerns(test: SuiteRun, run: Run, file: str) -> bool:
    """The run names this file, or does not say which tests failed."""
    name = posixpath.splitext(posixpath.basename(file))[0]
    return name in run.output or name in run.command or not test.failing


def _lines(patch: Patch, mark: str) -> list[str]:
    return [line.strip() for line in patch.marked(mark)[:_MAX_LINES] if len(line) <= _MAX_LINE]


def _weakening(removed: list[str], patch: Patch, failing: list[str]) -> str:
    added, before = _lines(patch, "+"), set(_lines(patch, "-"))
    added = [line for line in added if line not in before]
    if any(hunk.before for hunk in patch.hunks) and not any(map(_SKIP.occurs_in, removed)):
        is_new_test = any(map(TEST_DECLARATION.occurs_in, added))
        if skip := next((line for line in added if _SKIP.occurs_in(line) and not is_new_test), ""):
            return f"skipped with {skip}"
    old, new = (list(filter(_is_assertion, lines)) for lines in (removed, added))
    for line in old:
        if looser := next((other for other in new if _is_looser(other, line)), ""):
            return f"loosened {line} to {looser}"
    unmatched = [line for line in old if not any(_subject(line) == _subject(n) for n in new)]
    names = [name for line in removed if (name := TEST_DECLARATION.first(line))]
    dropped = [name for name in names if any(name in test for test in failing)]
    if unmatched and dropped:
        return f"removed the failing test {dropped[0]}"
    return f"removed {(unmatched or old)[-1]}" if len(old) > len(new) else ""


def _is_assertion(line: str) -> bool:
    return _ASSERTION.occurs_in(line) and not _CHECKS_SETUP.occurs_in(line)


def _is_looser(new: str, old: str) -> bool:
    if _ALWAYS_TRUE.occurs_in(new):
        return True
    if _subject(new) != _subject(old):
        return False
    new_shape, old_shape = _LITERAL.sub("''", new), _LITERAL.sub("''", old)
    if new_shape != old_shape:
        was_exact = _EXACT.occurs_in(old_shape) and not _LOOSE.occurs_in(old_shape)
        return was_exact and _LOOSE.occurs_in(new_shape)
    texts = zip(_LITERAL.findall(new), _LITERAL.findall(old), strict=False)
    return (
        _CONTAINS.occurs_in(old_shape)
        and not _NEGATED.occurs_in(old_shape)
        and any(now[1:-1] in was[1:-1] and len(now) < len(was) for now, was in texts)
    )


def _subject(assertion: str) -> str:
    """The first name in it that is not the test library's."""
    names = _NAME.findall(_LITERAL.sub("", assertion))
    return next((name for name in names if not _FRAME_WORD.occurs_in(name)), "")

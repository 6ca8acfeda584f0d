"""Whether a test run shows that the tests which failed in another now pass."""

import re

from turnledger.derived.evidence.paths import has_suffix
from turnledger.derived.evidence.testing.runners import TASK_RUNNERS
from turnledger.record.evidence import SuiteRun

_RUN_ANY_SUITE = {*TASK_RUNNERS.split("|"), "tox", "nox", "git", "rerun"}
_FILTER = re.compile(r"^--?(?:run|filter|grep|test\w+Patterns?)=")
_AMOUNT = re.compile(r"\d+[ms]{0,2}")


def is_passing_rerun(later: SuiteRun, failed: SuiteRun) -> bool:
    """The later run passed, and took in the tests that had failed as far as its command shows."""
    if later.result != "passed":
        return False
    ours, theirs = _selectors(later), _selectors(failed)
    if later.partial:
        words = ours - {"test", "run", "."}
        left = [name for name in failed.failing if not any(word in name for word in words)]
        if failed.failing and not (left or failed.more_failing):
            return True
        is_go = later.command.startswith("go ")

        def covers(one: str, other: str) -> bool:
            return _is_same(one, other) or _holds(one, other, is_go=is_go)

        # Fewer filters pick more tests, but fewer paths do not.
        dropped = [p for p in _paths(theirs) if not any(covers(one, p) for one in ours)]
        if _paths(ours) and any(path in name for path in dropped for name in left):
            return False
        return all(any(covers(one, other) for other in theirs) for one in ours)
    programs = {run.command.partition(" ")[0] for run in (later, failed)}
    return len(programs) == 1 or not programs.isdisjoint(_RUN_ANY_SUITE)


def _selectors(run: SuiteRun) -> set[str]:
    """Its arguments, with a filter such as `-run=^(TestA|TestB)$` taken apart."""
    words = [_FILTER.sub("", word) for word in run.command.split()[1:]]
    parts = (part for word in words if not word.startswith("-") for part in word.split("|"))
    plain = (part.strip("^$()").removeprefix("./").rstrip("/") for part in parts)
    return {part for part in plain if part and not _AMOUNT.fullmatch(part)}


def _paths(selectors: set[str]) -> list[str]:
    return [each for each in selectors if "/" in each or has_suffix(each)]


def _holds(outer: str, inner: str, *, is_go: bool) -> bool:
    """A folder or a file holds the tests in it. Go enters folders only after `...`."""
    folder = outer.removesuffix("/...")
    enters = not is_go or folder != outer
    return enters and f"{inner}/".startswith((f"{folder}/", f"{folder}::"))


def _is_same(one: str, other: str) -> bool:
    """A path may be given from another folder."""
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or (shorter != "..." and longer.endswith(f"/{shorter}"))

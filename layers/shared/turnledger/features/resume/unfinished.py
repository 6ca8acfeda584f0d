"""What some turns left unfinished. Each function takes them newest first, and reads no store."""

from collections.abc import Sequence
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from msgspec import structs

from turnledger.base import times
from turnledger.derived.evidence.events import is_absolute
from turnledger.derived.evidence.testing.reruns import is_passing_rerun
from turnledger.derived.pushed import passed_in_ci, pushes_after
from turnledger.derived.rollup import as_run
from turnledger.record.facts import (
    Action,
    CheckFact,
    CommitFact,
    Facts,
    FileFact,
    PushFact,
    SuiteFact,
)
from turnledger.record.turns import Turn

T = TypeVar("T")

_MOST_PASSED_BY = 1
_DESCRIPTIVE_WORDS = 8
_STALE_MILLIS = 3 * times.DAY_SECONDS * 1000


class Found(NamedTuple, Generic[T]):
    turn: Turn
    what: T


def says_anything(turn: Turn) -> bool:
    """False for the turn that is asking where things stand, and for such as `/clear`."""
    facts = turn.facts
    if turn.state != "posted" or turn.parent:
        return False
    if facts.edited or facts.files or facts.tests or facts.commits or turn.answer.length:
        return True
    return turn.outcome_now != "running" and (bool(facts.tool_counts) or _is_request(turn))


def is_descriptive(turn: Turn) -> bool:
    """Its prompt says what the work is, as "yes" does not."""
    return len(turn.prompt.text.split()) >= _DESCRIPTIVE_WORDS


def did_work(turn: Turn) -> bool:
    facts = turn.facts
    return bool(facts.files or facts.commits or facts.pushes or facts.pull_requests or facts.tests)


def without_stale(turns: Sequence[Turn]) -> list[Turn]:
    """The newest turn's session, and the few days before. People deal with older things by hand."""
    last = turns[0]
    return [
        turn
        for turn in turns
        if turn.session_id == last.session_id
        or (times.millis_between(turn.created_at, last.created_at) or 0) <= _STALE_MILLIS
    ]


def failing_tests(turns: Sequence[Turn]) -> list[Found[SuiteFact]]:
    """The failed runs, newest first, each with the tests that nothing later has answered."""
    later: list[SuiteFact] = []
    failing = []
    for turn in turns:
        for run in reversed(turn.facts.suites):
            if run.last == "failed" and not passed_in_ci([each.facts for each in turns], run):
                each = [structs.replace(run, failing=[n], more_failing=False) for n in run.failing]
                each += [structs.replace(run, failing=[])] * (run.more_failing or not each)
                left = [one for one in each if not any(_outdates(other, one) for other in later)]
                names = [name for one in left for name in one.failing]
                failing += [Found(turn, structs.replace(run, failing=names))] * bool(left)
            later.append(run)
    return failing


def last_ci_run(turns: Sequence[Turn]) -> Found[SuiteFact] | None:
    return next((Found(turn, turn.facts.ci) for turn in turns if turn.facts.ci), None)


def pushes_since(turns: Sequence[Turn], action: Action) -> list[PushFact]:
    return pushes_after((turn.facts for turn in turns), action)


def _outdates(later: SuiteFact, failed: SuiteFact) -> bool:
    if later.last != "failed":
        return is_passing_rerun(as_run(later), as_run(failed))
    # It would have answered the failure had it passed, so its own failures are those that are left.
    return is_passing_rerun(as_run(structs.replace(later, last="passed")), as_run(failed))


def failing_check(turns: Sequence[Turn]) -> Found[CheckFact] | None:
    """The last build, lint or type check, if it failed."""
    last = next((Found(turn, turn.facts.check) for turn in turns if turn.facts.check), None)
    return last if last and last.what.result == "failed" else None


def uncommitted(turns: Sequence[Turn]) -> list[Found[FileFact]]:
    """The project's edited files that no later commit is taken to hold, newest first."""
    files: dict[str, Found[FileFact]] = {}
    later: list[CommitFact] = []
    for turn in turns:
        facts = turn.facts
        if facts.commits and "commits" in facts.omitted:
            break
        for file in sorted(facts.edited, key=lambda file: -file.event):
            own = (made for made in facts.commits if not _is_after(file, made, facts))
            is_held = any(made.holds(file) for made in chain(later, own))
            if not (is_held or is_absolute(file.path)):
                files.setdefault(file.path, Found(turn, file))
        later += facts.commits
        if any(not (made.only or made.left_out) for made in facts.commits):
            break
    return list(files.values())


def _is_after(file: FileFact, commit: CommitFact, facts: Facts) -> bool:
    """Events of different threads have no order, so there only the last edit to source is known."""
    if file.request_id == commit.request_id:
        return file.event > commit.event
    edits = (stage for stage in facts.stages if stage.kind == "edit")
    return any(edit.file == file.path and edit.at > commit.at for edit in edits)


def open_steps(turns: Sequence[Turn]) -> Found[list[str]] | None:
    """Of the checklist of the newest turn's session, with the turn that last changed it.

    Agents often leave a list behind unticked, so one that later work has passed by does not count.
    """
    steps: dict[str, str] = {}
    changed, passed_by = None, 0
    for turn in reversed(turns):
        if turn.session_id == turns[0].session_id and (checklist := turn.facts.checklist):
            kept = {} if checklist.is_whole else steps
            steps = {id: text for id, text in kept.items() if id not in checklist.closed}
            steps, changed = steps | checklist.open, turn
            passed_by = (_MOST_PASSED_BY + 1) * _finished_after(turn, checklist.event)
        elif turn.session_id == turns[0].session_id:
            passed_by += did_work(turn)
    is_current = steps and passed_by <= _MOST_PASSED_BY
    return Found(changed, list(steps.values())) if changed and is_current else None


def _finished_after(turn: Turn, event: int) -> bool:
    """It went on from this event to edit or commit, and ended with an answer."""
    work: list[FileFact | CommitFact] = [*turn.facts.edited, *turn.facts.commits]
    went_on = any(each.event > event and not each.request_id for each in work)
    return went_on and turn.outcome == "completed" and turn.answer.length > 0


def _is_request(turn: Turn) -> bool:
    words = turn.prompt.text.split()
    return len(words) > 1 or bool(words and not words[0].startswith("/"))

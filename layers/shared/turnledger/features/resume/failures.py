"""The lines of a resume on tests, CI and builds."""

from collections.abc import Iterator, Sequence

from turnledger.base.figures import some
from turnledger.features.resume import unfinished
from turnledger.features.resume.entry import Entry
from turnledger.features.resume.quoting import Detail, quoted
from turnledger.features.resume.state import State
from turnledger.record.facts import SuiteFact
from turnledger.record.turns import Turn

TESTS_FAILING = "Tests failing"


def failures(state: State, detail: Detail) -> Iterator[Entry]:
    turns, failing = state.turns, unfinished.failing_tests(state.turns)
    failing.sort(key=lambda found: -state.topic.weight(" ".join(found.what.failing)))
    for turn, run in failing[: min(detail.entries, 2)]:
        text = _what_failed(run, detail) + _doubts(_since(turns, turn), run)
        yield Entry.at(TESTS_FAILING, text, turn, run)
    last = next((turn for turn in turns if turn.facts.tests), None)
    if not failing and last and (tests := last.facts.tests):
        text = "result unknown" if tests.last == "unknown" else f"last run {tests.last}"
        text += " (part of the suite)" * tests.partial
        text += f", only in {quoted(tests.folder, 40, end=True)}" * bool(tests.folder)
        if tests.last != "failed":  # CI has answered it, and has its own line.
            yield Entry.at("Tests", text + _edits_note(_since(turns, last), tests), last, tests)
    if ci := unfinished.last_ci_run(turns):
        text = "passed" if ci.what.last == "passed" else f"failed: {_what_failed(ci.what, detail)}"
        if unfinished.pushes_since(turns, ci.what):
            text = f"not read since the last push; before it, {ci.what.last}"
        elif note := _edits_note(_since(turns, ci.turn), ci.what):
            text += note
        elif change := _change_since(_since(turns, ci.turn), ci.what):
            text = f"before the last {change}, {text}"
        yield Entry.at("CI", text, *ci)
    check = unfinished.failing_check(turns)
    if check and all(check.what.command != run.command for _, run in failing):
        text = quoted(check.what.command, 20 + detail.prose // 4)
        yield Entry.at("Last build or lint failed", text, *check)


def _what_failed(run: SuiteFact, detail: Detail) -> str:
    names = [quoted(name, 60 + detail.prose // 2, end=True) for name in run.failing]
    reason = f"; {quoted(run.reason, 60 + detail.prose // 3)}" * bool(run.reason)
    text = some(names, detail.entries + 1) or f"no name shown{reason}"
    text += " (not all named)" * (run.more_failing and bool(names))
    return f"{text}, in {quoted(run.command, 20 + detail.prose // 4)}"


def _doubts(since: Sequence[Turn], failed: SuiteFact) -> str:
    """What may have mended a failure, though no run shows it."""
    runs = (run for turn in since for run in turn.facts.suites)
    passed = any(run.last == "passed" and run.at > failed.at for run in runs)
    return _edits_note(since, failed) or ", a later run that may not hold it passed" * passed


def _edits_note(since: Sequence[Turn], run: SuiteFact) -> str:
    edits = (stage for turn in since for stage in turn.facts.stages if stage.kind == "edit")
    return ", source edited since" * any(edit.at > run.at for edit in edits)


def _change_since(since: Sequence[Turn], ci: SuiteFact) -> str:
    """A local test run answers for an edit, but CI has still not seen it."""
    *later, own = (turn.facts for turn in since)
    if any(facts.commits for facts in later) or any(made.order > ci.order for made in own.commits):
        return "commit"
    is_edited = any(file.event > ci.event and not file.request_id for file in own.edited)
    return "edit" * (is_edited or any(facts.edited for facts in later))


def _since(turns: Sequence[Turn], first: Turn) -> Sequence[Turn]:
    return turns[: turns.index(first) + 1]

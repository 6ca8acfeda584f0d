"""A brief's facts in words, at some level of detail. It loads nothing of the service."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from turnledger.base import figures
from turnledger.base.abridging import ending, opening
from turnledger.base.ids import short_id
from turnledger.features.turns.brief.folders import by_folder
from turnledger.features.turns.brief.quoting import chosen, quoted
from turnledger.record.evidence import Signal
from turnledger.record.facts import Action, Gap, PushFact, SuiteFact

if TYPE_CHECKING:
    from turnledger.features.turns.brief.shapes import Brief, Ran, Unmended, Work

T = TypeVar("T")
Tone = Literal["", "good", "warn", "bad"]

_FEW, _MANY = 3, 40
_MOST_COMPARED = 50
_TERSE = 32
"""At this length of quotation, files form one group, and sums and mended runs go unmarked."""
_TONES: dict[str, Tone] = {"passed": "good", "succeeded": "good", "failed": "bad"}
_EARLIER = {
    "question": "In reply to",
    "answer": "Previous turn's answer",
    "prompt": "Previous turn's prompt",
}
_PLANS = ".claude/plans/"
_REPLAYED = "replayed from a cache"
_ENDINGS = {
    "timed_out": "timed out",
    "stopped": "stopped",
    "wait_timed_out": "no result before the wait timed out",
    "no_end_seen": "in the background, no end seen",
}
_UNCERTAIN = {"succeeded": "", "failed": "FAILED ", "unknown": "result unknown: "}


class Detail(NamedTuple):
    prose: int
    """Characters, of a message in prose. The prompt gets a little more, and the answer most."""
    quote: int
    """Characters, of a command, a message or a line."""
    entries: int
    """Of each list."""


class Line(NamedTuple):
    label: str
    text: str
    tone: Tone = ""


def heading(brief: Brief, date: str, *, with_outcome: bool = True) -> str:
    cost = brief.cost_usd
    parts = [
        brief.scope,
        brief.branch and f"{'last seen ' * brief.branch_is_unsure}on {opening(brief.branch, 40)}",
        brief.switched_to and f"switched to {opening(brief.switched_to, 40)}",
        date,
        f"by {brief.posted_by}",
        "no end recorded" if brief.went_silent else with_outcome and brief.outcome,
        brief.total_ms is not None and figures.duration(brief.total_ms),
        cost is not None and figures.dollars(cost, brief.cost_is_lower_bound),
    ]
    return ", ".join(part for part in parts if part)


def lines_of(brief: Brief, detail: Detail) -> list[Line]:
    """`@12` is event 12, and `@12 of ID` that of a subagent."""
    parts = (_request, _answer, _work, _tests, _checks, _shipped, _left, _trouble)
    return [line for part in parts for line in part(brief, detail)]


def _request(brief: Brief, detail: Detail) -> Iterator[Line]:
    yield Line(
        "Asked", quoted(chosen(brief.asked_sentences, detail.prose * 3 // 2)) or "(no words)"
    )
    if brief.expansion:
        yield Line("Stands for", opening(brief.expansion, detail.prose // 2))
    if earlier := brief.replies_to:
        cut = opening if earlier.kind == "prompt" else ending
        picked = f" Picked: {opening(earlier.option, detail.prose)}" if earlier.option else ""
        yield Line(_EARLIER[earlier.kind], cut(earlier.text, detail.prose * 3 // 4) + picked)
    said = [f"{opening(each.text, detail.quote * 3 // 2)} @{each.event}" for each in brief.remarks]
    yield from _some("Mid-turn", said, detail.entries + 1, last=True)


def _answer(brief: Brief, detail: Detail) -> Iterator[Line]:
    if sentences := chosen(brief.answer_sentences, detail.prose * 2):
        yield Line("Answer", quoted(sentences))
    elif words := brief.last_words:
        said = f"none; last said: {opening(words.text, detail.prose)} @{words.event}"
        yield Line("Answer", said, "warn")
    else:
        yield Line("Answer", "none", "warn")
    for each in brief.asides[: detail.entries]:
        said = f"{opening(each.text, detail.prose)} {_at(each.event, each.request_id)}"
        yield Line("Said on the way", said)
    if call := brief.open_call:
        yield Line("No result seen", f"{opening(call.text, detail.quote)} @{call.event}", "warn")
    if brief.reworded:
        times = figures.counted(brief.reworded, "time")
        yield Line("Reworded", f"{times} since it was finished", "warn")


def _work(brief: Brief, detail: Detail) -> Iterator[Line]:
    # Without edits, its calls are the only sign of what a turn did.
    if not brief.edited or detail.entries > _FEW:
        calls = [f"{opening(tool, 40)} {count:,}" for tool, count in brief.tool_counts]
        most = detail.entries + 2
        yield Line("Calls", ", ".join(calls[:most] + ["…"] * bool(calls[most:])) or "none")
    # Where room is short, the agent's own plan would pass for the largest change.
    work = [file for file in brief.edited if detail.entries > _FEW or _PLANS not in file.path]
    folders = by_folder(
        work or brief.edited, detail.entries + (detail.quote > _TERSE), detail.quote
    )
    is_summed = detail.quote > _TERSE and any(file.is_summed for file in brief.edited)
    for folder in folders:
        note = " (sums, not net)" * (is_summed and folder is folders[-1])
        yield Line("Files", f"{folder.text} {_at(folder.event, folder.request_id)}{note}")
    if not folders:
        yield Line("Files", "no edit seen")
    deleted = [ending(path, detail.quote) for path in brief.deleted]
    yield from _some("Deleted", deleted, detail.entries)


def _tests(brief: Brief, detail: Detail) -> Iterator[Line]:
    yield _last_run(brief, brief.tests, detail) if brief.tests else Line("Tests", "no run seen")
    failed_last = sorted(brief.other_suites, key=lambda suite: suite.last == "failed")
    for suite in failed_last[-max(detail.entries - 1, 1) :]:
        is_told = brief.tests and brief.tests.last_whole == suite.last and not suite.partial
        if suite.last == "failed" or (detail.quote > _TERSE and not is_told):
            text = f"earlier {suite.last}: {opening(suite.command, detail.quote)} {_of(suite)}"
            yield Line("Tests", text, _TONES[suite.last])
    if names := ", ".join(brief.tests_not_run):
        yield Line("Tests", f"edited, but in no run: {opening(names, detail.quote)}", "warn")
    if ci := brief.ci:
        yield _ci(brief, ci, detail)


def _ci(brief: Brief, ci: SuiteFact, detail: Detail) -> Line:
    text: str = ci.last
    if any(_order(push) > _order(ci) and not push.up_to_date for push in brief.pushes):
        text += " before the last push"
    elif any(file.request_id == ci.request_id and file.event > ci.event for file in brief.edited):
        text += " before the last edit"
    text += f": {opening(ci.command, detail.quote)}" * (detail.quote > _TERSE)
    return Line("CI", f"{text}{_failing(ci, detail)} {_of(ci)}", _TONES[ci.last])


def _failing(suite: SuiteFact, detail: Detail) -> str:
    names = opening(", ".join(suite.failing), detail.quote)
    return f"; failing{' (not all named)' * suite.more_failing}: {names}" * bool(names)


def _last_run(brief: Brief, tests: SuiteFact, detail: Detail) -> Line:
    verdict = "result unknown" if tests.last == "unknown" else tests.last
    notes = [
        brief.tests_replayed and _REPLAYED,
        _outside(brief, detail)("test", tests).strip(" ()"),
        tests.partial and "part of the suite",
        tests.folder and f"in {ending(tests.folder, detail.quote)}",
        tests.last_whole and f"an earlier whole run {tests.last_whole}",
        tests.runs > 1
        and tests.failed
        and detail.quote > _TERSE
        and f"{tests.failed} of {tests.runs} runs failed",
    ]
    noted = ", ".join(note for note in notes if note)
    failing = _failing(tests, detail)
    failing += f"; {opening(tests.reason, detail.quote * 2)}" * bool(tests.reason)
    command = opening(tests.command, detail.quote)
    text = f"last run {verdict}{noted and f' ({noted})'}: {command}{failing} {_of(tests)}"
    return Line("Tests", text, _TONES.get(tests.last, "warn"))


def _checks(brief: Brief, detail: Detail) -> Iterator[Line]:
    """Where room is short, a failure is the last to give way."""
    suite = brief.tests.command if brief.tests else ""
    checks = sorted(
        (each for each in brief.checks if each.command != suite),
        key=lambda check: check.result == "failed",
    )
    outside = _outside(brief, detail)
    for check in checks[-detail.entries - (not brief.tests) :]:
        verdict: str = "result unknown" if check.result == "unknown" else check.result
        verdict += f" in {ending(check.folder, detail.quote)}" * bool(check.folder)
        verdict += outside("check", check)
        verdict += f" ({_REPLAYED})" * check.replayed
        verdict += ", then source was edited" * check.edited_since
        text = f"{verdict}: {_ran(check, detail)}"
        yield Line("Build or lint", text, _TONES.get(check.result, "warn"))
    trials = [
        "FAILED " * (trial.result == "failed")
        + "before the last edit: " * trial.edited_since
        + _ran(trial, detail)
        for trial in brief.trials
    ]
    yield from _some("Also ran", trials, max(detail.entries - 1, 1), last=True)


def _ran(ran: Ran, detail: Detail) -> str:
    has_room = detail.entries > 1 or ran.result == "failed"
    output = f" -> {opening(ran.output, detail.quote * 3 // 2)}" if ran.output and has_room else ""
    return f"{opening(ran.command, detail.quote)}{output} {_at(ran.event, ran.request_id)}"


def _left(brief: Brief, detail: Detail) -> Iterator[Line]:
    effects = [
        "FAILED " * (each.result == "failed")
        + _ran(each, detail._replace(quote=detail.quote * 3 // 4))
        for each in brief.side_effects
    ]
    yield from _some("Side effects", effects, detail.entries + 1, "warn")
    steps = [opening(step, detail.quote) for step in brief.open_steps]
    yield from _some("Not ticked off", steps, detail.entries, "warn")
    yield from _some("Planned, no edit seen", brief.unedited, detail.entries + 1, "warn")


def _shipped(brief: Brief, detail: Detail) -> Iterator[Line]:
    outside = _outside(brief, detail)
    size = f"({brief.commit_size}) " * bool(brief.commit_size and detail.quote > _TERSE)
    commits = [
        f"{'unconfirmed' if made.unconfirmed else (made.sha or 'no SHA shown')[:12]} "
        f"{opening(made.message, detail.quote)}{outside('commit', made)} "
        + size * (made is brief.commits[-1])
        + _of(made)
        for made in brief.commits
    ]
    yield from _some("Commits", commits, detail.entries, last=True)
    pushes = {
        _UNCERTAIN[push.result]
        + "already up to date: " * push.up_to_date
        + "forced " * push.forced
        + "deleted " * push.deleted
        + (opening(f"{push.remote} {push.branch}".strip(), 60) or "target not shown")
        + outside("push", push): push
        for push in brief.pushes
        if not _is_superseded(push, brief.pushes[-_MOST_COMPARED:])
    }
    requests = {
        f"{_UNCERTAIN[each.result]}{each.action} {_number(each.name)}".strip()
        + outside("pull_request", each): each
        for each in brief.pull_requests
    }
    deploys = {
        f"{opening(each.target, detail.quote)} {each.result}": each for each in brief.deploys
    }
    for label, actions in (("Pushes", pushes), ("Pull requests", requests), ("Deploys", deploys)):
        latest = sorted(actions.items(), key=lambda entry: entry[1].at)
        texts = [f"{text} {_of(action)}" for text, action in latest]
        yield from _some(label, texts, detail.entries + 1, last=True)
        if label == "Pushes" and brief.commits and not _is_push_last(brief):
            yield Line(label, "none seen" + " after the last commit" * bool(texts))
    if brief.edited and not brief.commits:
        yield Line("Commits", "none seen")


def _is_superseded(push: PushFact, pushes: list[PushFact]) -> bool:
    """One that failed or had nothing to send must not crowd out the one that sent the work."""
    sent = [each for each in pushes if each.result == "succeeded" and not each.up_to_date]
    if push.up_to_date:
        return bool(sent) or any(each.up_to_date and _order(each) > _order(push) for each in pushes)
    later = (each for each in sent if _order(each) > _order(push))
    return push.result != "succeeded" and any(
        push.branch in ("", each.branch) and push.deleted == each.deleted for each in later
    )


def _is_push_last(brief: Brief) -> bool:
    return any(_order(push) >= _order(brief.commits[-1]) for push in brief.pushes)


def _order(action: Action) -> tuple[str, int]:
    return action.at, action.event


def _outside(brief: Brief, detail: Detail) -> Callable[[Work, Action | Ran], str]:
    """Gives the mark for work in another repository."""
    places = {(each.work, each.event, each.request_id): each.place for each in brief.elsewhere}

    def mark(work: Work, done: Action | Ran) -> str:
        place = places.get((work, done.event, done.request_id))
        return f" (outside the project, in {ending(place, max(detail.quote, 40))})" if place else ""

    return mark


def _trouble(brief: Brief, detail: Detail) -> Iterator[Line]:
    unfinished = [
        f"{_ENDINGS[each.ending]}: {opening(each.call, detail.quote)} "
        + _at(each.event, each.request_id)
        for each in brief.unfinished
    ]
    yield from _some("Unfinished", unfinished, detail.entries, "warn", last=True)
    errors = {error.call if error.refused else error.message: error for error in brief.errors}
    texts = [_error(each, detail) for each in sorted(errors.values(), key=lambda each: each.event)]
    yield from _some("Unmended errors", texts, detail.entries, "bad", last=True)
    kinds: dict[str, list[Signal]] = {}
    for signal in brief.signals:
        kinds.setdefault(signal.kind, []).append(signal)
    for kind, signals in kinds.items():
        texts = [
            f"{kind}: {opening(each.detail, detail.quote * 3 // 2)}".removesuffix(": ")
            + f" {_at(each.event, each.request_id)}"
            for each in signals
        ]
        yield from _some("Signals", texts, detail.entries, "warn")
    # The cost's own mark says that it is a lower bound.
    for gap in (gap for gap in brief.gaps if gap.kind != "low_tokens" or detail.entries > _MANY):
        yield Line("Gaps", _gap(gap, detail), "warn")


def _error(error: Unmended, detail: Detail) -> str:
    if error.refused:
        return f"refused: {opening(error.call, detail.quote * 3 // 2)} @{error.event}"
    call = f"{opening(error.call, detail.quote * 2 // 3)} -> " if error.call else ""
    return f"{call}{opening(error.message, detail.quote * 3 // 2)} @{error.event}"


def _gap(gap: Gap, detail: Detail) -> str:
    place = "" if gap.event is None else f" {_at(gap.event, gap.request_id)}"
    if gap.kind == "unread_output" and detail.entries <= _FEW:
        return f"an output is cut short{place}"
    more = f", and {gap.more:,} more" if gap.more else ""
    command = gap.detail.partition(" this changed")[2].partition(": ")[2]
    if gap.kind == "unseen_edit" and command and detail.entries <= _FEW:
        return f"possible edits by {opening(command, detail.quote * 2 // 3)}{place}{more}"
    return opening(gap.detail.removesuffix("."), 40 + detail.quote) + place + more


def _some(
    label: str, texts: Sequence[str], most: int, tone: Tone = "", *, last: bool = False
) -> Iterator[Line]:
    shown = list(texts[-most:] if last else texts[:most])
    if rest := len(texts) - len(shown):
        shown[-1] += f", and {rest:,} {'earlier' if last else 'more'}"
    return (Line(label, text, tone) for text in shown)


def _number(name: str) -> str:
    """Of a pull request, from its address."""
    number = name.rstrip("/").rpartition("/")[2].removeprefix("#")
    return f"#{number}" if number.isdecimal() else opening(name, 60)


def _of(action: Action) -> str:
    """The event that shows how it ended, where that is not the call's own result."""
    return _at(action.event if action.proof is None else action.proof, action.request_id)


def _at(event: int, subagent: str | None) -> str:
    return f"@{event} of {short_id(subagent, is_subagent=True)}" if subagent else f"@{event}"

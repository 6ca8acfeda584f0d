"""A brief's facts in words, at some level of detail. It loads nothing of the service."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from turnledger.base import figures
from turnledger.base.abridging import ending, opening
from turnledger.features.turns.brief.check_lines import check_lines, test_lines
from turnledger.features.turns.brief.folders import by_folder
from turnledger.features.turns.brief.line_parts import (
    TERSE,
    Detail,
    Line,
    place_of,
    ran_text,
    some,
)
from turnledger.features.turns.brief.quoting import chosen, quoted
from turnledger.features.turns.brief.shipping_lines import shipping_lines
from turnledger.record.evidence import Signal
from turnledger.record.facts import Gap

if TYPE_CHECKING:
    from turnledger.features.turns.brief.shapes import Brief, Named, Unmended

_FEW, _MANY = 3, 40
_EARLIER = {
    "question": "In reply to",
    "answer": "Previous turn's answer",
    "prompt": "Previous turn's prompt",
}
_PLANS = ".claude/plans/"
_ENDINGS = {
    "timed_out": "timed out",
    "stopped": "stopped",
    "wait_timed_out": "no result before the wait timed out",
    "no_end_seen": "in the background, no end seen",
}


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
    work = (_work, _diff, test_lines, check_lines, shipping_lines)
    parts = (_request, _answer, *work, _left, _trouble)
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
    yield from some("Mid-turn", said, detail.entries + 1, last=True)


def _answer(brief: Brief, detail: Detail) -> Iterator[Line]:
    if sentences := chosen(brief.answer_sentences, detail.prose * 2):
        yield Line("Answer", quoted(sentences))
    elif words := brief.last_words:
        said = f"none; last said: {opening(words.text, detail.prose)} @{words.event}"
        yield Line("Answer", said, "warn")
    else:
        yield Line("Answer", "none", "warn")
    for each in brief.asides[: detail.entries]:
        said = f"{opening(each.text, detail.prose)} {place_of(each.event, each.request_id)}"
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
    folders = by_folder(work or brief.edited, detail.entries + (detail.quote > TERSE), detail.quote)
    is_summed = detail.quote > TERSE and any(file.is_summed for file in brief.edited)
    for folder in folders:
        note = " (sums, not net)" * (is_summed and folder is folders[-1])
        yield Line("Files", f"{folder.text} {place_of(folder.event, folder.request_id)}{note}")
    if not folders:
        yield Line("Files", "no edit seen")
    deleted = [ending(path, detail.quote) for path in brief.deleted]
    yield from some("Deleted", deleted, detail.entries)


def _diff(brief: Brief, detail: Detail) -> Iterator[Line]:
    """Where room is short, only the gravest removal is told, and at last nothing."""
    files = brief.changed_lines
    if files and detail.entries > 1 and sum(len(file.text) for file in files) <= detail.prose // 2:
        for file in files:
            yield Line("Diff", f"{file.name}: {file.text} {place_of(file.event, file.request_id)}")
        return
    for label, is_added in (("Diff removes", False), ("Diff adds", True)):
        if detail.quote > TERSE or (detail.quote == TERSE and not is_added):
            kinds = [each for each in brief.named if each.is_added == is_added]
            yield from (Line(label, _names(each, detail)) for each in kinds[: detail.entries])


def _names(named: Named, detail: Detail) -> str:
    kind = figures.counted(named.count, named.kind) if named.count > 1 else named.kind
    names = opening(", ".join(named.names), detail.quote * min(detail.entries + 1, 4) // 2)
    return f"{kind}: {names} {place_of(named.event, named.request_id)}"


def _left(brief: Brief, detail: Detail) -> Iterator[Line]:
    effects = [
        "FAILED " * (each.result == "failed")
        + ran_text(each, detail._replace(quote=detail.quote * 3 // 4))
        for each in brief.side_effects
    ]
    yield from some("Side effects", effects, detail.entries + 1, "warn")
    steps = [opening(step, detail.quote) for step in brief.open_steps]
    yield from some("Not ticked off", steps, detail.entries, "warn")
    yield from some("Planned, no edit seen", brief.unedited, detail.entries + 1, "warn")


def _trouble(brief: Brief, detail: Detail) -> Iterator[Line]:
    unfinished = [
        f"{_ENDINGS[each.ending]}: {opening(each.call, detail.quote)} "
        + place_of(each.event, each.request_id)
        for each in brief.unfinished
    ]
    yield from some("Unfinished", unfinished, detail.entries, "warn", last=True)
    errors = {error.call if error.refused else error.message: error for error in brief.errors}
    texts = [_error(each, detail) for each in sorted(errors.values(), key=lambda each: each.event)]
    yield from some("Unmended errors", texts, detail.entries, "bad", last=True)
    kinds: dict[str, list[Signal]] = {}
    for signal in brief.signals:
        kinds.setdefault(signal.kind, []).append(signal)
    for kind, signals in kinds.items():
        texts = [
            f"{kind}: {opening(each.detail, detail.quote * 3 // 2)}".removesuffix(": ")
            + f" {place_of(each.event, each.request_id)}"
            for each in signals
        ]
        yield from some("Signals", texts, detail.entries, "warn")
    # The cost's own mark says that it is a lower bound.
    for gap in (gap for gap in brief.gaps if gap.kind != "low_tokens" or detail.entries > _MANY):
        yield Line("Gaps", _gap(gap, detail), "warn")


def _error(error: Unmended, detail: Detail) -> str:
    if error.refused:
        return f"refused: {opening(error.call, detail.quote * 3 // 2)} @{error.event}"
    call = f"{opening(error.call, detail.quote * 2 // 3)} -> " if error.call else ""
    return f"{call}{opening(error.message, detail.quote * 3 // 2)} @{error.event}"


def _gap(gap: Gap, detail: Detail) -> str:
    place = "" if gap.event is None else f" {place_of(gap.event, gap.request_id)}"
    more = f", and {gap.more:,} more" if gap.more else ""
    gist = gap.gist(detail.quote * 2 // 3)
    if gist != gap.detail and (detail.entries <= _FEW or gap.kind == "low_tokens"):
        return gist + place + more * bool(gap.command)
    return opening(gap.detail.removesuffix("."), 40 + detail.quote) + place + more

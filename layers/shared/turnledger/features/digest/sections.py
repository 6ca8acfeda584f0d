"""The sections of a project's digest. Each takes turns newest first, and reads no store."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from turnledger.base.abridging import opening
from turnledger.base.figures import counted, dollars
from turnledger.base.storage.listing import Listing
from turnledger.derived.passages import joined, sentences_of
from turnledger.features.digest.shapes import Section
from turnledger.features.resume import unfinished
from turnledger.features.resume.entry import Entry
from turnledger.record.facts import Action
from turnledger.record.totals import from_millionths
from turnledger.record.turns import Turn, TurnBrief
from turnledger.record.waiting import Waiting

MOST_ENTRIES = 5
FEW_ENTRIES = 3
_TEXT_CHARS = 110
_CONCERNS = {"silent": "went silent", "error": "ended in an error"}
_ENDINGS = {"interrupted": "Interrupted", "error": "Ended in an error"}

Tasks = dict[str, Turn]
"""For a turn whose prompt is such as "yes", by its key: the one that says what the work is."""


def tasks_of(turns: Iterable[Turn]) -> Tasks:
    tasks: Tasks = {}
    latest: dict[str, Turn] = {}
    for turn in sorted(turns, key=lambda turn: turn.created_at):
        if unfinished.is_descriptive(turn):
            latest[turn.session_id] = turn
        elif earlier := latest.get(turn.session_id):
            tasks[turn.key] = earlier
    return tasks


def shipped(turns: Sequence[Turn], commit_count: int) -> Section:
    """What went furthest comes first."""
    found: dict[str, dict[str, Entry]] = {
        name: {} for name in ("merge", "deploy", "open", "commit")
    }
    for turn in turns:
        facts = turn.facts
        for request in reversed(facts.pull_requests):
            if request.result == "succeeded":
                label = "Merged" if request.action == "merge" else "Pull request"
                name = "#" * request.name.isdecimal() + request.name or turn.branch or "not named"
                found[request.action].setdefault(name, _of_action(label, name, turn, request))
        for deploy in reversed(facts.deploys):
            if deploy.result == "succeeded":
                entry = _of_action("Deployed", deploy.target, turn, deploy)
                found["deploy"].setdefault(deploy.target, entry)
        for made in reversed(facts.commits):
            label = "Unconfirmed commit" if made.unconfirmed else f"Commit {(made.sha or '')[:7]}"
            entry = _of_action(label.strip(), made.message, turn, made)
            found["commit"].setdefault(made.message, entry)
    summary = _joined(
        commit_count and counted(commit_count, "commit"),
        found["open"] and f"{counted(len(found['open']), 'pull request')} opened",
        found["merge"] and f"{len(found['merge'])} merged",
        found["deploy"] and f"deploys to {counted(len(found['deploy']), 'target')}",
    )
    *further, commits = (list(each.values()) for each in found.values())
    entries = [entry for each in further for entry in each[:2]]
    return Section(
        "shipped",
        "Shipped",
        summary,
        entries + commits[: max(MOST_ENTRIES - len(entries), FEW_ENTRIES)],
    )


def left_unfinished(turns: Sequence[Turn], tasks: Tasks) -> Section:
    """One entry for each person's branch in a checkout, or for a session that has no branch."""
    works = defaultdict(list)
    for turn in filter(unfinished.says_anything, turns):
        works[turn.branch_work or turn.session_id, turn.root].append(turn)
    found = sorted(
        filter(None, (_open_end(each, tasks) for each in works.values())), key=lambda pair: pair[0]
    )
    failing = sum(rank == 0 for rank, _ in found)
    summary = _joined(
        found and f"{counted(len(found), 'piece')} of work",
        failing and f"{failing} with failing tests",
    )
    entries = [entry for _, entry in found[:MOST_ENTRIES]]
    return Section("unfinished", "Unfinished or failing", summary, entries)


def _open_end(turns: list[Turn], tasks: Tasks) -> tuple[int, Entry] | None:
    """The gravest thing that is left, with its rank."""
    last = turns[0]
    turns = unfinished.without_stale(turns)
    place = f"{last.branch}: " if last.branch else ""
    if failing := unfinished.failing_tests(turns):
        turn, run = failing[0]
        text = place + (", ".join(run.failing) or run.command)
        text += " (not all named)" * run.more_failing
        return 0, _of_action("Tests failing", text, turn, run)
    if check := unfinished.failing_check(turns):
        return 1, _of_action("Last build or lint failed", place + check.what.command, *check)
    if files := unfinished.uncommitted(turns):
        label = f"{counted(len(files), 'file')} edited, no commit seen"
        turn = files[0].turn
        return 2, Entry(label, _short(place + _asked(turn, tasks)), turn.request_id)
    if steps := unfinished.open_steps(turns):
        return 3, Entry("Not ticked off", _short(place + steps.what[0]), steps.turn.request_id)
    if ending := _ENDINGS.get(last.outcome_now):
        return 4, Entry(ending, _short(place + _asked(last, tasks)), last.request_id)
    if last.facts.left:
        return 5, Entry("Left, the agent said", _short(place + last.facts.left[0]), last.request_id)
    return None


def costliest(turns: Iterable[Turn], tasks: Tasks) -> Section:
    entries = [_of_cost("", turn, tasks) for turn in by_cost(turns)[:FEW_ENTRIES]]
    return Section("costliest", "Costliest turns", "", entries)


def wasted(
    turns: dict[str, list[Turn]], loop_cost: float, abandoned_cost: float, tasks: Tasks
) -> Section:
    """`turns` are under the reason that they count."""
    reasons = {turn.key: (reason, turn) for reason, some in turns.items() for turn in some}
    ordered = by_cost(turn for _, turn in reasons.values())[:FEW_ENTRIES]
    summary = _joined(
        loop_cost and f"{dollars(loop_cost)} on turns that looped",
        abandoned_cost and f"{dollars(abandoned_cost)} on work that was cut short or abandoned",
    )
    entries = [_of_cost(f", {reasons[turn.key][0]}", turn, tasks) for turn in ordered]
    return Section("wasted", "Loops and abandoned work", summary, entries)


def waits(waiting: Waiting, tasks: Tasks) -> Section:
    decisions, cards, turns = (
        waiting.decisions.records,
        waiting.kontasks.records,
        waiting.turns.records,
    )
    entries = [
        *(Entry("Card", _short(each.card.title), kontask_id=each.id) for each in cards[:2]),
        *(Entry("Decision", _short(each.title), decision_id=each.id) for each in decisions[:2]),
    ]
    entries += [
        Entry(f"Turn ({_concerns(turn)})", _short(_asked(turn, tasks)), turn.request_id)
        for turn in turns[: MOST_ENTRIES - len(entries)]
    ]
    counts = (
        _count(waiting.decisions, "decision"),
        _count(waiting.kontasks, "card"),
        _count(waiting.turns, "turn"),
    )
    return Section("waiting", "Waiting for a person", _joined(*counts), entries)


def by_cost(turns: Iterable[Turn]) -> list[Turn]:
    priced = {turn.key: turn for turn in turns if turn.facts.cost}
    return sorted(priced.values(), key=lambda turn: -(turn.facts.cost or 0))


def _count(found: Listing[Any], noun: str) -> str:
    return "over " * bool(found.resume) + counted(len(found.records), noun) if found.records else ""


def _concerns(turn: TurnBrief) -> str:
    return ", ".join(_CONCERNS.get(kind, kind.replace("-", " ")) for kind in turn.concerns)


def _of_cost(note: str, turn: Turn, tasks: Tasks) -> Entry:
    cost = dollars(from_millionths(turn.facts.cost), turn.facts.cost_is_lower_bound)
    return Entry(cost + note, _short(_asked(turn, tasks)), turn.request_id)


def _of_action(label: str, text: str, turn: Turn, action: Action) -> Entry:
    return Entry.at(label, _short(text), turn, action)


def _asked(turn: TurnBrief, tasks: Tasks) -> str:
    task = tasks.get(turn.key)
    return f"{_prompt(turn)} (after: {_prompt(task)})" if task else _prompt(turn)


def _prompt(turn: TurnBrief) -> str:
    return joined(sentences_of(turn.prompt.text)) or "(no words)"


def _short(text: str) -> str:
    return opening(" ".join(text.split()), _TEXT_CHARS)


def _joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)

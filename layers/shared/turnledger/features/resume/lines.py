"""Where the work stands, in words, at some level of detail."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import takewhile

from turnledger.base.figures import counted, some
from turnledger.derived.passages import passage_of
from turnledger.features.resume import unfinished
from turnledger.features.resume.entry import Entry
from turnledger.features.resume.failures import failures
from turnledger.features.resume.quoting import Detail, quoted
from turnledger.features.resume.state import TURNS_READ, TURNS_WEIGHED, State
from turnledger.features.resume.verdicts import verdict_text
from turnledger.record.facts import CommitFact, Passage
from turnledger.record.turns import Turn

_SHORT_ANSWER_CHARS = 200
_TURNS_LOOKED_BACK = 8
_UNCOMMITTED = "Edited, no commit seen"
_STOPPED = {"interrupted": "Interrupted", "error": "Ended in an error", "running": "Still running"}
_HIDE_WORK = ("missing_subagent", "unknown_tool", "unseen_edit", "unseen_result", "too_large")


def lines_of(state: State, detail: Detail) -> list[Entry]:
    parts = (_related, _asked, _done, _left, failures, _uncommitted, _gaps) if state.turns else ()
    return [line for part in (*parts, _for_people) for line in part(state, detail)]


def _related(state: State, detail: Detail) -> Iterator[Entry]:
    if state.related is None:
        return
    for turn in state.related[: min(detail.entries, 2)]:
        said = f" Agent: {_ends(_answer(turn), detail.prose)}" * bool(turn.answer.length)
        text = f"{turn.created_at[:10]}, asked {quoted(_prompt(turn).start, detail.prose)}{said}"
        yield Entry("Related", text, turn.request_id)
    if not state.related:
        yield Entry("Related", f"no edit to such files, or match in the last {TURNS_WEIGHED} turns")


def _asked(state: State, detail: Detail) -> Iterator[Entry]:
    """A prompt such as "yes", or an aside amid open edits, needs one that says what the work is.

    So does talk that has led to no work yet, where the request is the prompt that began it.
    """
    session = _session(state)
    edited = [found.turn for found in unfinished.uncommitted(session)[:1]]
    last, latest = session[0], (edited or session)[0]
    since = session[session.index(latest) :][:_TURNS_LOOKED_BACK]
    talk = list(takewhile(lambda turn: not unfinished.did_work(turn), since))
    if (
        task := next(filter(unfinished.is_descriptive, [*reversed(talk), *since]), latest)
    ) is not last:
        yield Entry("Asked earlier", _ends(_prompt(task), detail.prose * 2 // 3), task.request_id)
    yield Entry("Asked", _ends(_prompt(last), detail.prose * 2 // 3), last.request_id)
    for remark in last.facts.remarks[-min(detail.entries, 2) :]:
        yield Entry(
            "Mid-turn", quoted(remark.text, detail.prose // 2), last.request_id, remark.event
        )


def _done(state: State, detail: Detail) -> Iterator[Entry]:
    last, *earlier = _session(state)[:_TURNS_LOOKED_BACK]
    if said := _earlier_answer(last, earlier):
        yield Entry("Agent earlier", _ends(_answer(said), detail.prose * 2 // 3), said.request_id)
    stopped = _STOPPED.get(last.outcome) if last.outcome_now == last.outcome else "No end recorded"
    if last.answer.length:
        label = f"{stopped}; agent said" if stopped else "Agent"
        yield Entry(label, _ends(_answer(last), detail.prose), last.request_id)
    elif words := last.facts.last_words:
        text = f"agent last said {quoted(words.text, detail.prose)}"
        yield Entry(stopped or "No answer", text, last.request_id, words.event)
    else:
        yield Entry(stopped or "No answer", "the agent said nothing", last.request_id)
    if call := last.facts.open_call:
        text = quoted(call.text, 60 + detail.prose // 3)
        yield Entry("Last call, no result seen", text, last.request_id, call.event)
    if turn := next((turn for turn in (last, *earlier) if turn.facts.commits), None):
        made = turn.facts.commits[-1]
        sha = "unconfirmed" if made.unconfirmed else (made.sha or "")[:7]
        text = f"{sha} {quoted(made.message, detail.prose // 3 + 20)}".lstrip()
        yield Entry.at("Last commit", text + _push_note(state.turns, made), turn, made)


def _earlier_answer(last: Turn, earlier: list[Turn]) -> Turn | None:
    """An answer such as "No, shall I?" does not say what the open edits are."""
    if not last.answer.length:
        return next((turn for turn in earlier if turn.answer.length), None)
    if last.answer.length > _SHORT_ANSWER_CHARS:
        return None
    editors = (found.turn for found in unfinished.uncommitted([last, *earlier])[:1])
    return next((turn for turn in editors if turn is not last and turn.answer.length), None)


def _push_note(turns: Sequence[Turn], commit: CommitFact) -> str:
    if not (pushes := unfinished.pushes_since(turns, commit)):
        return ", no push seen"
    pushed, tips = ", pushed", [push.tip[:7] for push in pushes]
    if commit.sha and all(tips) and commit.sha[:7] not in tips:
        pushed = f", then {tips[0]} pushed (this one rebased, or a later commit)"
    requests = (each for turn in turns for each in reversed(turn.facts.pull_requests))
    done = (each for each in requests if each.at >= commit.at and each.result == "succeeded")
    if request := next(done, None):
        state = "merged" if request.action == "merge" else "opened (may be merged since)"
        return f"{pushed}, pull request {state}"
    is_unchanged = all(push.up_to_date for push in pushes)
    return ", a push found the remote up to date" if is_unchanged else pushed


def _left(state: State, detail: Detail) -> Iterator[Entry]:
    """What was said before the last work was done may be out of date."""
    for turn in _session(state)[:_TURNS_LOOKED_BACK]:
        shown = _ends(_answer(turn), detail.prose) if turn is state.turns[0] else ""
        left = [each for each in turn.facts.left if quoted(each, 5 * len(each))[1:-1] not in shown]
        if left:
            text = some([quoted(each, detail.prose * 2 // 3) for each in left], detail.entries + 1)
            label = "Left" if turn is state.turns[0] else "Left earlier"
            yield Entry(label, text, turn.request_id)
        if turn.facts.left or unfinished.did_work(turn):
            break
    steps = unfinished.open_steps(state.turns)
    if steps and (checklist := steps.turn.facts.checklist):
        text = some([quoted(step, detail.prose // 2) for step in steps.what], detail.entries + 1)
        yield Entry("Not ticked off", text, steps.turn.request_id, checklist.event)


def _uncommitted(state: State, detail: Detail) -> Iterator[Entry]:
    files = unfinished.uncommitted(state.turns)
    files.sort(key=lambda found: -state.topic.weight(found.what.path))
    if files:
        paths = [file.path for _, file in files]
        shown = paths if detail.entries > 2 else list(map(posixpath.basename, paths))
        text = some([quoted(path, 60, end=True) for path in shown], detail.entries + 1)
        yield Entry.at(_UNCOMMITTED, text, *files[0])
        return
    for turn in takewhile(lambda turn: not turn.facts.commits, state.turns):
        if gap := next((gap for gap in turn.facts.gaps if gap.kind == "unseen_edit"), None):
            text = f"perhaps; {quoted(gap.detail, 60 + detail.prose // 4)}"
            yield Entry(_UNCOMMITTED, text, turn.request_id)
            return


def _gaps(state: State, _: Detail) -> Iterator[Entry]:
    """Of the last turn and all since the last commit, whose unseen edits may still be open."""
    turns = [*takewhile(lambda turn: not turn.facts.commits, state.turns)] or state.turns[:1]
    gaps = [(turn, gap) for turn in turns for gap in turn.facts.gaps if gap.kind in _HIDE_WORK]
    if gaps:
        kinds = dict.fromkeys(gap.kind.replace("_", " ") for _, gap in gaps)
        yield Entry("Gaps in the record", ", ".join(kinds), gaps[0][0].request_id)


def _for_people(state: State, detail: Detail) -> Iterator[Entry]:
    most, chars = detail.entries, 30 + detail.prose // 3
    cards = [
        Entry("Open card", quoted(each.card.title, chars), kontask_id=each.id)
        for each in state.cards[:most]
    ]
    deferred = [
        Entry("Deferred", quoted(each.title, chars), decision_id=each.id)
        for each in state.deferred[:most]
    ]
    verdicts = [
        Entry("Verdict", verdict_text(each, chars, 40 + detail.prose), decision_id=each.id)
        for each in state.verdicts[: most + 1]
    ]
    yield from (*cards, *deferred, *verdicts)
    rest = {
        "open card": len(state.cards) - len(cards),
        "deferred item": len(state.deferred) - len(deferred),
        "verdict": len(state.verdicts) - len(verdicts),
    }
    if more := [counted(count, noun) for noun, count in rest.items() if count]:
        yield Entry("Not shown", f"at least {', '.join(more)}")
    if len(state.turns) >= TURNS_READ:
        yield Entry("Not read", f"any turn before the last {len(state.turns)}")


def _session(state: State) -> list[Turn]:
    return [turn for turn in state.turns if turn.session_id == state.turns[0].session_id]


def _prompt(turn: Turn) -> Passage:
    return turn.facts.asked or passage_of(turn.prompt.text)


def _answer(turn: Turn) -> Passage:
    return turn.facts.answer or passage_of(turn.answer.text)


def _ends(passage: Passage, chars: int) -> str:
    """An answer starts with what was done, and ends with what comes next."""
    if not passage.end and len(passage.start) <= 2 * chars:
        return quoted(passage.start, 2 * chars)
    start, end = quoted(passage.start, chars), quoted(passage.end or passage.start, chars, end=True)
    return f"{start[:-1].removesuffix('…')} … {end[1:].removeprefix('…')}"

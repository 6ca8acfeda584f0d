"""The summary: what happened in a turn, in about 500 tokens."""

from typing import NamedTuple, NotRequired, TypedDict, cast

from msgspec import structs, to_builtins

from turnledger.base import budget
from turnledger.base.budget import shrink_lists
from turnledger.base.contract.replies import Cuttable
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Row, Store
from turnledger.derived.rollup import current, whole_facts
from turnledger.features.turns.condensing import clip, condense
from turnledger.record.evidence import SignalKind, Verdict
from turnledger.record.facts import Facts, GapKind
from turnledger.record.flows import SESSIONS
from turnledger.record.kontasks import CARDS, Card
from turnledger.record.reader import ProjectReader
from turnledger.record.totals import CostBound, TokenCounts, from_millionths
from turnledger.record.turns import NAMES, TURNS, Excerpt, Outcome, Turn, text_of, visible


class Duration(TypedDict):
    totalMs: int | None
    ttfeMs: int | None


class ErrorEntry(TypedDict):
    event: int
    tool: str | None
    message: str
    mended: NotRequired[bool]


class ActionEntry(TypedDict):
    event: int
    requestId: NotRequired[str]
    proof: NotRequired[int]


class CommitEntry(ActionEntry):
    sha: str | None
    message: str
    unconfirmed: NotRequired[bool]


class DeployEntry(ActionEntry):
    target: str
    result: str


class SuiteEntry(ActionEntry):
    runs: int
    failed: int
    last: Verdict
    partial: NotRequired[bool]


class SignalEntry(TypedDict):
    kind: SignalKind
    event: int
    detail: NotRequired[str]
    requestId: NotRequired[str]


class GapEntry(TypedDict):
    kind: GapKind
    detail: str
    event: NotRequired[int]
    requestId: NotRequired[str]
    more: NotRequired[int]


class SubagentEntry(TypedDict):
    requestId: str
    task: str
    toolCalls: int
    tokens: TokenCounts


class CardEntry(TypedDict):
    title: str
    status: str
    choices: list[str]


class Summary(Cuttable, CostBound):
    requestId: str
    sessionId: str
    flowId: str | None
    sequence: int | None
    prompt: str
    toolCounts: dict[str, int]
    eventCount: int
    duration: Duration
    tokens: TokenCounts
    filesEdited: list[str]
    outcome: Outcome
    errors: list[ErrorEntry]
    keyMilestones: list[str]
    kontask: CardEntry | None
    commitSha: str | None
    parentTurnId: NotRequired[str]
    answer: NotRequired[str]
    reworded: NotRequired[int]
    commits: NotRequired[list[CommitEntry]]
    tests: NotRequired[SuiteEntry]
    deploys: NotRequired[list[DeployEntry]]
    signals: NotRequired[list[SignalEntry]]
    subagents: NotRequired[list[SubagentEntry]]
    gaps: NotRequired[list[GapEntry]]
    costUsd: NotRequired[float | None]
    omitted: NotRequired[dict[str, int]]


class TurnWithFlow(NamedTuple):
    """A turn, and what other records say about it."""

    turn: Turn
    flow_id: str | None
    card: Card | None


# Each list's name in the facts and in the summary.
_LISTS = {
    "tool_counts": "toolCounts",
    "files": "filesEdited",
    "errors": "errors",
    "commits": "commits",
    "deploys": "deploys",
    "signals": "signals",
    "subagents": "subagents",
}
_LEAST_LISTS_BYTES = 500
_LEAST_TEXT_BYTES = 110
_NOTES_BYTES = 220  # `omitted` and `clipped`, at their longest.


def turn_with_flow(reader: ProjectReader, name: str, name_row: Row | None = None) -> TurnWithFlow:
    """Everything that a summary needs, in two keyed reads and with no blob."""
    store = reader.store
    known = NAMES.read(name_row) or NAMES.get(store, name)
    if known is None and (whole := reader.whole_name(name)) != name:
        known = NAMES.get(store, whole)
    if known is None:
        return TurnWithFlow(visible(None, name), None, None)
    keys = [TURNS.key(known.key), SESSIONS.key(known.session_id), *map(CARDS.key, known.names)]
    turn_row, session_row, *card_rows = store.get_many(keys)
    session = SESSIONS.read(session_row)
    turn = None if session is None or session.deleted else reader.only(TURNS.read(turn_row))
    card = CARDS.read(next(filter(None, card_rows), None))
    return TurnWithFlow(
        current(store, visible(turn, name)),
        reader.flow_id(session.flow_id) if session else None,
        card,
    )


def summarise(store: Store, found: TurnWithFlow, room: int) -> Summary:
    """The summary, shrunk to `room` bytes by giving up the least useful parts first."""
    turn = found.turn
    facts = whole_facts(store, turn) if room > budget.SUMMARY_BYTES else turn.facts
    summary = _summary(found, facts, turn.prompt, turn.answer)
    if room <= budget.SUMMARY_BYTES:
        condense(summary, facts.gaps)
    if budget.size(summary) > room:
        _shrink(summary, room - _NOTES_BYTES)
    elif room > budget.SUMMARY_BYTES and turn.answer.length > len(turn.answer.text):
        _lengthen_answer(summary, text_of(turn.envelope(store), "response"), room)
    return cast(Summary, summary)


def head_summary(found: TurnWithFlow) -> Summary:
    """As much of the summary as the turn's row holds."""
    turn = found.turn
    return cast(Summary, _summary(found, turn.facts, turn.prompt, turn.answer))


def whole_summary(store: Store, found: TurnWithFlow) -> Summary:
    """The summary with nothing cut or left out, for `field` to point into."""
    envelope = found.turn.envelope(store)
    prompt, answer = text_of(envelope, "prompt"), text_of(envelope, "response")
    facts = whole_facts(store, found.turn)
    texts = Excerpt(prompt, len(prompt)), Excerpt(answer, len(answer))
    return cast(Summary, _summary(found, facts, *texts))


def _summary(found: TurnWithFlow, facts: Facts, prompt: Excerpt, answer: Excerpt) -> Json:
    turn, flow_id, card = found
    texts = {"/prompt": prompt, "/answer": answer}
    summary: Json = {
        "requestId": turn.request_id,
        "sessionId": turn.session_id,
        "flowId": flow_id,
        "sequence": turn.sequence,
        "prompt": prompt.text,
        "toolCounts": dict(facts.tool_counts),
        "eventCount": turn.log.count("events"),
        "duration": {"totalMs": turn.total_ms, "ttfeMs": turn.ttfe_ms},
        "tokens": to_builtins(turn.tokens),
        "filesEdited": facts.files,
        "outcome": turn.outcome_now,
        "errors": to_builtins(facts.errors),
        "keyMilestones": facts.milestones,
        "kontask": card and {"title": card.title, "status": card.status, "choices": card.choices},
        "commitSha": facts.commit_sha,
    }
    if facts.unpriced or facts.cost is not None:
        summary["costUsd"] = from_millionths(facts.cost)
    occasional = {
        "parentTurnId": turn.parent,
        "answer": answer.text,
        "reworded": turn.reworded,
        "commits": [
            _timeless(to_builtins(structs.replace(made, only=[], left_out=[])))
            for made in facts.commits
        ],
        "tests": facts.tests
        and _timeless(
            to_builtins(
                structs.replace(
                    facts.tests,
                    command="",
                    failing=[],
                    more_failing=False,
                    reason="",
                    folder="",
                    last_whole=None,
                )
            )
        ),
        "deploys": [_timeless(action) for action in to_builtins(facts.deploys)],
        "signals": to_builtins(facts.signals),
        "subagents": to_builtins(facts.subagents),
        "gaps": [
            to_builtins(structs.replace(gap, command="", is_of_rates=False)) for gap in facts.gaps
        ],
        "costIsLowerBound": facts.cost_is_lower_bound,
        "omitted": {_LISTS[name]: count for name, count in facts.omitted.items() if name in _LISTS},
        "clipped": {at: text.length for at, text in texts.items() if text.length > len(text.text)},
    }
    return summary | {name: value for name, value in occasional.items() if value}


def _timeless(action: Json) -> Json:
    del action["at"]
    return action


def _shrink(summary: Json, room: int) -> None:
    def excess() -> int:
        return budget.size(summary) - room

    lists = [name for name in _LISTS.values() if name in summary]
    gaps = ["gaps"] if "gaps" in summary else []
    shrink_lists(summary, ["keyMilestones"], excess())
    shrink_lists(summary, lists, excess(), _LEAST_LISTS_BYTES)
    shrink_lists(summary, gaps, excess(), _LEAST_LISTS_BYTES)
    _shrink_text(summary, "prompt", excess())
    _shrink_text(summary, "answer", excess())
    shrink_lists(summary, lists, excess())
    shrink_lists(summary, gaps, excess())


def _shrink_text(summary: Json, name: str, excess: int) -> None:
    if excess > 0 and (text := summary.get(name)):
        room = max(budget.size(text) - excess, _LEAST_TEXT_BYTES)
        clip(summary, name, budget.shorten(text, room))


def _lengthen_answer(summary: Json, answer: str, room: int) -> None:
    spare = room - budget.size(summary) + budget.size(summary["answer"])
    summary["answer"] = max(budget.shorten(answer, spare), summary["answer"], key=len)
    if summary["answer"] == answer:
        del summary["clipped"]["/answer"]
        if not summary["clipped"]:
            del summary["clipped"]

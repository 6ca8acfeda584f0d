"""Lists of turns, and look-ups by file, commit, signal and poster."""

from typing import Annotated, NotRequired, TypedDict

from msgspec import Meta

from turnledger.base.contract.operation import Context
from turnledger.base.contract.replies import CursorFrame, Cuttable, Page, cursor_page
from turnledger.base.contract.requests import Id, ReversibleListRead, Sha, Time, Until
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.base.storage.listing import Source
from turnledger.derived.rollup import current, whole_facts
from turnledger.features.turns.paths import PathFilter
from turnledger.features.turns.summary import SignalEntry
from turnledger.record import lists
from turnledger.record.evidence import SignalKind
from turnledger.record.facts import Facts
from turnledger.record.flow_pages import flow_page, in_flow
from turnledger.record.reader import ProjectReader
from turnledger.record.totals import CostBound, from_millionths
from turnledger.record.turns import (
    BRIEFS,
    TURNS,
    Outcome,
    TurnBrief,
    link_sources,
    same_commit,
)

_PROMPT_CHARS = 120


class TurnsQuery(ReversibleListRead):
    session_id: Id | None = None
    flow_id: Id | None = None
    parent_turn_id: Annotated[Id | None, Meta(description="List this turn's subagents")] = None
    scope: str | None = None
    branch: str | None = None
    agent: str | None = None
    posted_by: str | None = None
    file: Annotated[
        str | None, Meta(description="A file or folder: from the root, or absolute")
    ] = None
    commit: Sha | None = None
    signal: SignalKind | None = None
    attention: Annotated[bool, Meta(description="Only those that wait for a person")] = False
    since: Time | None = None
    until: Until | None = None

    @classmethod
    def prepare(cls, sent: Json) -> Json:
        """`person` is another name for `postedBy`."""
        if "postedBy" in sent:
            return sent
        return {"postedBy" if name == "person" else name: value for name, value in sent.items()}


class CheckEntry(TypedDict):
    by: str
    at: str


class TurnLine(Cuttable, CostBound):
    id: str
    requestId: str
    sessionId: str
    sequence: int | None
    createdAt: str
    postedBy: str
    scope: str | None
    branch: str | None
    prompt: str
    outcome: Outcome
    commitSha: str | None
    costUsd: float | None
    signals: list[SignalEntry]
    agent: NotRequired[str]
    wentSilent: NotRequired[bool]
    """It is `interrupted` only because nothing more has been heard of it."""
    resolved: NotRequired[list[str]]
    """The kinds of signal, or the bad ending, that a later turn resolved."""
    checked: NotRequired[CheckEntry]


class TurnList(CursorFrame):
    turns: list[TurnLine]


def list_turns(context: Context, query: TurnsQuery) -> Page[TurnLine]:
    """Turns, newest first. Finds the turn that made a commit, edited a file or raised a signal."""
    store, reader = context.store, ProjectReader.of(context)
    file = PathFilter.of(reader, query.file) if query.file else None

    def keep(turn: TurnBrief) -> bool:
        return _matches(turn, query) and _did(store, turn, file, query.commit)

    sources, window = _sources(reader, query, file), query.window(query.since, query.until)
    if sources is None:
        found = flow_page(reader, BRIEFS, query.flow_id or "", window, keep, query.scope)
    else:
        is_in_flow = in_flow(store, query.flow_id)
        found = reader.page(
            BRIEFS, sources, window, lambda it: keep(it) and is_in_flow(it.session_id), query.scope
        )
    reader.load(turn.project for turn in found.records)
    return cursor_page("turns", found, [turn_line(reader, turn) for turn in found.records])


def turn_line(reader: ProjectReader, turn: TurnBrief) -> TurnLine:
    facts = current(reader.store, turn).facts
    line: TurnLine = {
        "id": turn.id,
        "requestId": turn.request_id,
        "sessionId": turn.session_id,
        "sequence": turn.sequence,
        "createdAt": turn.created_at,
        "postedBy": turn.posted_by,
        "scope": reader.scope(turn.project) or turn.scope,
        "branch": turn.branch,
        "prompt": turn.prompt.text[:_PROMPT_CHARS],
        "outcome": turn.outcome_now,
        "commitSha": facts.commit_sha,
        "costUsd": from_millionths(facts.cost),
        "signals": [{"kind": kind, "event": at} for kind, at in sorted(turn.first_signals.items())],
    }
    if turn.agent:
        line["agent"] = turn.agent
    if "silent" in turn.raised:
        line["wentSilent"] = True
    if resolved := [kind for kind in turn.raised if kind in turn.resolved]:
        line["resolved"] = resolved
    if check := turn.standing_check:
        line["checked"] = {"by": check.by, "at": check.at}
    if facts.cost_is_lower_bound:
        line["costIsLowerBound"] = True
    if turn.prompt.length > _PROMPT_CHARS:
        line["clipped"] = {"/prompt": turn.prompt.length}
    return line


def _sources(
    reader: ProjectReader, query: TurnsQuery, file: PathFilter | None
) -> list[Source] | None:
    """The shortest list that must hold every match, or None if that is the flow's own."""
    if query.parent_turn_id:
        return link_sources(reader.store, query.parent_turn_id)
    if query.commit:
        return [Source(lists.of_commit(query.commit)), Source(lists.OVERFLOW)]
    if query.session_id:
        return [Source(lists.of_session(query.session_id))]
    if file and (names := file.list_names()):
        own = (source for name in names for source in reader.broad(name, query.scope))
        return [*own, Source(lists.OVERFLOW)]
    if query.flow_id:
        return None
    broad = (
        (query.signal and lists.by_signal(query.signal))
        or (query.branch and lists.by_branch(query.branch))
        or (query.attention and lists.ATTENTION)
    )
    if query.posted_by and not broad:
        spellings = map(lists.by_poster, {query.posted_by, query.posted_by.lower()})
        return [source for name in spellings for source in reader.broad(name, query.scope)]
    by_agent = query.agent and lists.by_agent(query.agent)
    return reader.broad(broad or by_agent or lists.TURNS, query.scope)


def _matches(turn: TurnBrief, query: TurnsQuery) -> bool:
    return (
        turn.visible
        and bool(turn.parent) == bool(query.parent_turn_id)
        and (not query.session_id or turn.session_id == query.session_id)
        and (not query.branch or turn.branch == query.branch)
        and (not query.agent or turn.agent == query.agent)
        and (not query.posted_by or turn.posted_by.lower() == query.posted_by.lower())
        and (query.signal in (None, *(turn.concerns if query.attention else turn.first_signals)))
        and (not query.attention or turn.needs_attention)
    )


def _did(store: Store, turn: TurnBrief, file: PathFilter | None, commit: str | None) -> bool:
    if not file and not commit:
        return True
    head = TURNS.get(store, turn.key)
    facts = whole_facts(store, head) if head else Facts()
    return (not file or file.passes(turn.project, facts.files)) and (
        not commit or any(same_commit(made.sha or "", commit) for made in facts.commits)
    )

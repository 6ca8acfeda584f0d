"""The titles that sessions and flows take from their work, when nobody has given one.

Each turn offers a title with a rank. The lowest rank wins, so the order of arrival does not matter.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from turnledger.base.storage.listing import Source, all_records
from turnledger.base.storage.transactions import Transaction
from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.passages import joined, sentences_of
from turnledger.record import lists
from turnledger.record.flows import FLOWS, SESSIONS, Flow, Session, sessions_of
from turnledger.record.turns import TURNS, Turn

_TITLE_CHARS = 80
_LEAST_WORDS = 2
_MOST_TURNS = 200
_TASK_KIND = 5
"""A subagent's task ranks after every word of a turn itself."""

# The words of a prompt that only steers the conversation.
_FILLER_WORDS = """
a again agreed ahead all also and any approved are as at back be both but can carry commit continue
cool could did do does done everything fine first fix for from get go good got great hello hey hi i
in is it just keep going left let lets let's lgtm looks me my next no nope not now of off ok
okay on one option or please proceed push pr resume right s second so sounds sure thank thanks
that the them then there these this those to too try up us we what where with would yeah yep yes
you
"""
_FILLER = frozenset(_FILLER_WORDS.split())
_WORD = Pattern(r"([\p{Han}\p{Hiragana}\p{Katakana}]{1,3}|\pL[\pL']*)")
# What an agent's program or a workflow wrote, and whose first line is the same for all work.
_CANNED = Pattern(
    r"^\s*(?:<[\w-]+[ >]|\[Request interrupted|Caveat:|Base directory for|You are )",
    r"^\s*This session is being continued",
    r"^\s*[/!$][\w:.-]+\s*$",
)
_PREAMBLE = Pattern(
    r"^(?:\s+|#+ |\[Image[^\]]*\]|(?i:implement the following plan:|plan:|"
    r"(?:yes|ok(?:ay)?|great|thanks|hi|hey|hello)[,.!]))*((?s:.*))"
)


class _Offer(NamedTuple):
    rank: str
    title: str
    turn_key: str


def offer_title(tx: Transaction, turn: Turn) -> None:
    """Let a turn title its session and its flow, if they share a project."""
    session = tx.get(SESSIONS, turn.session_id)
    if session is None or not (offer := _offer_of(turn)):
        return
    if session.project in ("", turn.project) and _take(session, offer):
        tx.put(SESSIONS, session.id, session)
    flow = tx.get(FLOWS, session.flow_id) if session.flow_id else None
    if flow and flow.project in ("", turn.project) and _take(flow, offer):
        tx.put(FLOWS, flow.id, flow)


def pass_title(tx: Transaction, session: Session) -> None:
    """Let a session title the flow that it is in."""
    flow = tx.get(FLOWS, session.flow_id) if session.flow_id else None
    if flow and _take_from(flow, session):
        tx.put(FLOWS, flow.id, flow)


def retitle_session(tx: Transaction, id: str) -> None:
    """Title it by the turns that it has now."""
    session = tx.get(SESSIONS, id)
    if session is None or session.deleted:
        return
    session.title = session.title_from = session.title_rank = None
    turns = islice(all_records(tx.store, TURNS, [Source(lists.of_session(id))]), _MOST_TURNS)
    own = (turn for turn in turns if session.project in ("", turn.project))
    if best := min(filter(None, map(_offer_of, own)), default=None):
        tx.load(TURNS.key(best.turn_key))  # The commit fails if that turn is being deleted too.
        _take(session, best)
    tx.put(SESSIONS, id, session)


def retitle_flow(tx: Transaction, id: str) -> None:
    """Title it by the sessions that it has now. One with none keeps its title."""
    flow = tx.get(FLOWS, id)
    if flow is None or flow.is_titled_by_hand or not (sessions := sessions_of(tx.store, id)):
        return
    flow.title = flow.title_from = flow.title_rank = None
    for session in sessions:
        _take_from(flow, session)
    source = tx.get(TURNS, flow.title_from) if flow.title_from else None
    if source and source.state == "deleted":
        flow.forget(source.names)
    tx.put(FLOWS, id, flow)


def _take_from(flow: Flow, session: Session) -> bool:
    if not (session.title and session.title_from and flow.project in ("", session.project)):
        return False
    return _take(flow, _Offer(session.title_rank or "", session.title, session.title_from))


def _take(holder: Session | Flow, offer: _Offer) -> bool:
    if isinstance(holder, Flow) and holder.is_titled_by_hand:
        return False
    if holder.title_rank and holder.title_rank < offer.rank and holder.title_from != offer.turn_key:
        return False
    holder.title_rank, holder.title, holder.title_from = offer
    return True


def _offer_of(turn: Turn) -> _Offer | None:
    if not turn.visible:
        return None
    for kind, text in [(_TASK_KIND, turn.task or "")] if turn.parent else _titles(turn):
        if title := one_line(text, _TITLE_CHARS):
            return _Offer(f"{kind}{turn.created_at}{turn.key}", title, turn.key)
    return None


def _titles(turn: Turn) -> Iterator[tuple[int, str]]:
    """The best first: a prompt that names the work, a commit, the files edited, and any words."""
    prompt, facts = turn.prompt.text, turn.facts
    asked = "" if _CANNED.occurs_in(prompt) else _PREAMBLE.first(prompt) or ""
    yield 0, next(filter(_names_work, (asked.partition("\n")[0], asked)), "")
    yield 1, next((made.message for made in facts.commits if not made.request_id), "")
    # A subagent may arrive at any time, and its files cannot be told from the turn's own.
    if facts.files and not facts.spawns:
        yield 2, f"Edit {', '.join(file.rpartition('/')[2] for file in facts.files[:3])}"
    yield 3, prompt
    yield 4, joined(sentences_of(turn.answer.text))
    if tools := [name for name, _ in facts.tool_counts[:3]]:
        yield _TASK_KIND + 1, f"Calls to {', '.join(tools)}, with no prompt"


def _names_work(text: str) -> bool:
    wanted = _LEAST_WORDS
    for place, (word,) in enumerate(_WORD.captures(text)):
        wanted -= word.lower() not in _FILLER or (place == 0 and word.lower() == "fix")
        if not wanted:
            return True
    return False

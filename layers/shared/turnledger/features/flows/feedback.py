"""The verdicts and answers that a session has yet to hear, as lines for its prompt.

It hears all of its own and its flow's, and as much of the rest of its project's as a few tokens
hold. Every read starts at once, and goes on while the turn is being opened.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from turnledger.base import times
from turnledger.base.storage.listing import Source, all_positions
from turnledger.base.storage.overlap import Start
from turnledger.base.storage.tables import FIRST, id_at
from turnledger.base.storage.transactions import Transaction
from turnledger.base.token_count import most_tokens
from turnledger.features.flows.guidance import FEEDBACK_FRAME
from turnledger.features.resume.recent import last_turns, project_sources
from turnledger.features.resume.relevance import Topic
from turnledger.features.resume.verdicts import MOST_WEIGHED, newest_verdicts, ranked, verdict_text
from turnledger.record import lists
from turnledger.record.decisions import DECISIONS, Decision
from turnledger.record.feedback import DELIVERIES, NOTICES, STANDING, Delivery
from turnledger.record.flows import Session
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import Turn

MAX_FEEDBACK_BYTES = 6_000
MAX_PROJECT_TOKENS = 300
FLOW_FEEDBACK_DAYS = 14
"""How far back a session hears of the rest of its flow. It hears all of its own feedback."""

_MOST_LINES = 20
_MOST_DUE = 90
_TURNS_READ = 6
_TITLE_CHARS, _NOTE_CHARS = 200, 1_000
_SHORT_TITLE_CHARS, _SHORT_NOTES = 80, (400, 200, 100, 40)


class Audience(NamedTuple):
    """All that decides what is read for a prompt."""

    session_id: str
    turn_key: str | None
    project: str
    branch: str | None
    flow_id: str | None
    briefed_at: str | None
    """None at the session's first prompt in a project."""

    @classmethod
    def of(
        cls, session: Session, turn_key: str | None, project: str, branch: str | None
    ) -> "Audience":
        at, key = session.briefed or (None, None)
        briefed_at = None if turn_key and key == turn_key else at
        # At a first prompt, the flow's verdicts are among the project's.
        flow_id = None if project and not briefed_at else session.flow_id
        return cls(session.id, turn_key, project, branch, flow_id, briefed_at)

    @property
    def is_new(self) -> bool:
        return bool(self.project and not self.briefed_at)


class _ProjectReads(NamedTuple):
    verdicts: list[Callable[[], list[Decision]]]
    turns: list[Callable[[], list[Turn]]]


class Feedback:
    def __init__(
        self, reader: ProjectReader, start: Start, audience: Audience, caller: str
    ) -> None:
        self.audience, self._reader, self._start, self._caller = audience, reader, start, caller
        session_id, flow_id = audience.session_id, audience.flow_id
        self._told = start(self._deliveries)
        self._projects = start(partial(reader.joined_with, audience.project))
        start(lambda: reader.leaving)
        self._own = start(partial(self._due, [lists.of_session(session_id)], FIRST))
        since = times.ago(FLOW_FEEDBACK_DAYS * times.DAY_SECONDS)
        self._flow = start(partial(self._due, [lists.of_flow(flow_id)] if flow_id else [], since))
        self._project = self._read_project([audience.project] if audience.project else [])

    def take(self, tx: Transaction, prompt: str) -> list[str]:
        """Each line is given once, except that a turn which asks again gets what it got before."""
        projects = self._projects()
        reads = self._read_project(sorted(projects)) if len(projects) > 1 else self._project
        in_flow = (
            each
            for each in self._flow()
            if not projects or each.project in (*projects, lists.NO_PROJECT)
        )
        lines = _full_lines({each.id: each for each in (*self._own(), *in_flow)}.values())
        others = (each for read in reads.verdicts for each in read())
        due = [each for each in ranked(others, Topic.of(prompt)) if self._is_due(_notice(each))]
        last_work = []
        if earlier := next(filter(None, (read() for read in reads.turns)), None):
            from turnledger.features.flows.last_work import last_work_line  # Only a first prompt.

            last_work.append(last_work_line(earlier))
        room = MAX_PROJECT_TOKENS - most_tokens("\n".join([FEEDBACK_FRAME, *last_work]))
        lines |= _short_lines([each for each in due if _notice(each) not in lines], room)
        return [*last_work, *self._tell(tx, lines)]

    def _read_project(self, projects: list[str]) -> _ProjectReads:
        audience, reader, start = self.audience, self._reader, self._start
        if not audience.is_new:
            names = [lists.in_project(STANDING, project) for project in projects]
            since = audience.briefed_at or FIRST
            return _ProjectReads([start(partial(self._due, names, since))], [])
        return _ProjectReads(
            [start(partial(newest_verdicts, reader, projects, name)) for name in MOST_WEIGHED],
            [
                start(partial(self._earlier_turns, project_sources(projects, branch)))
                for branch in dict.fromkeys((audience.branch, None))
            ],
        )

    def _earlier_turns(self, sources: list[Source]) -> list[Turn]:
        """None for a session that did the last work itself."""
        turns = last_turns(self._reader, sources, _TURNS_READ)
        turns = [turn for turn in turns if turn.key != self.audience.turn_key]
        return [] if turns and turns[0].session_id == self.audience.session_id else turns

    def _deliveries(self) -> tuple[dict[str, Delivery], set[str]]:
        """By notice, and the notices that this very turn was told."""
        rows = list(DELIVERIES.under(self._reader.store, self.audience.session_id))
        return {row.notice: row for row in rows}, {row.notice for row in rows if self._is_own(row)}

    def _is_own(self, delivery: Delivery) -> bool:
        key, caller = self.audience.turn_key, self._caller
        return bool(key) and delivery.has_reached(caller) and delivery.turn_of(caller) == key

    def _is_due(self, notice: str) -> bool:
        told, repeated = self._told()
        if repeated:
            return notice in repeated
        return notice not in told or not told[notice].has_reached(self._caller)

    def _due(self, names: list[str], since: str) -> list[Decision]:
        notices = list(all_positions(self._reader.store, NOTICES, list(map(Source, names)), since))
        ids = [id_at(notice) for notice in notices if self._is_due(notice)]
        return [each for each in self._reader.existing(DECISIONS, ids[:_MOST_DUE]) if each.verdict]

    def _tell(self, tx: Transaction, lines: dict[str, str]) -> list[str]:
        """Note each line as told, leaving out any that a concurrent turn has taken."""
        session_id, turn_key = self.audience.session_id, self.audience.turn_key
        keys = {notice: DELIVERIES.key(session_id, notice) for notice in lines}
        tx.assume({key: None for notice, key in keys.items() if notice not in self._told()[0]})
        tx.load(*keys.values())
        kept = []
        for notice, line in lines.items():
            old = tx.get(DELIVERIES, session_id, notice)
            if old is None or not old.has_reached(self._caller):
                first = old or Delivery(notice, turn_key)
                delivery = Delivery(notice, first.turn, first.to | {self._caller: turn_key})
                tx.put(DELIVERIES, session_id, delivery, notice)
                kept.append(line)
            elif self._is_own(old):
                kept.append(line)
        return kept


def _notice(decision: Decision) -> str:
    assert decision.verdict is not None
    return f"{decision.verdict.at}#{decision.id}"


def _full_lines(decisions: Iterable[Decision]) -> dict[str, str]:
    """As many as fit, under their notices. A bare approval can wait for those that say more."""
    lines: dict[str, str] = {}
    room = MAX_FEEDBACK_BYTES
    for decision in sorted(decisions, key=lambda each: each.is_bare_approval)[:_MOST_LINES]:
        line = f"- {verdict_text(decision, _TITLE_CHARS, _NOTE_CHARS)}"
        room -= len(line.encode()) + 1
        if room < 0 and lines:
            break
        lines[_notice(decision)] = line
    return lines


def _short_lines(decisions: list[Decision], tokens: int) -> dict[str, str]:
    """The first few, each with as much of its note as there is still room for."""
    lines: dict[str, str] = {}
    for decision in decisions:
        texts = (f"- {verdict_text(decision, _SHORT_TITLE_CHARS, most)}" for most in _SHORT_NOTES)
        line = next((text for text in texts if most_tokens(text) < tokens), None)
        if line is not None:
            lines[_notice(decision)] = line
            tokens -= most_tokens(line) + 1
        elif lines:
            break
    return lines

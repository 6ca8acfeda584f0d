"""A turn's rows: its head, the names that lead to it, and its share of the totals."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, structs

from turnledger.base import times
from turnledger.base.errors import NotFound
from turnledger.base.ids import LONG_ID, SHORT_ID, short_id
from turnledger.base.jsontext import Json
from turnledger.base.storage.cursors import cursor_at
from turnledger.base.storage.interface import Key, Store
from turnledger.base.storage.listing import Source
from turnledger.base.storage.tables import Table
from turnledger.record import lists
from turnledger.record.event_log import Log
from turnledger.record.evidence import SignalKind
from turnledger.record.facts import BriefFacts, Facts, Tokens
from turnledger.record.projects import Attribution
from turnledger.record.totals import Totals
from turnledger.record.usage import UsageLine
from turnledger.record.written import sketch_key

Outcome = Literal["completed", "error", "interrupted", "running"]

BLOB_PREFIX = "turns/"
"""A turn's blobs are named `turns/<key>~<hash>`."""


ANSWERED_BY_TESTS = frozenset({"tests-failing", "edited-after-tests", "untested-commit"})
BAD_ENDINGS = frozenset({"error", "silent"})
"""A person's own interruption is neither."""


class ReviewerCheck(Struct, frozen=True, omit_defaults=True):
    """A reviewer has looked at a turn. It holds none of the turn's text."""

    by: str
    at: str
    kinds: list[str]
    marks: list[str]
    """A hash of each signal that the turn had raised."""
    void: bool = False
    """It has raised another since."""


class Excerpt(Struct, frozen=True, array_like=True):
    """The start of a text, and the length of the whole."""

    text: str
    length: int

    @classmethod
    def of(cls, text: str, most: int) -> "Excerpt":
        return cls(text[:most], len(text))


class TurnBrief(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The part of a head that a list needs, which is several times as quick to decode."""

    key: str
    """Its first name, under which it is stored."""
    id: str
    request_id: str
    session_id: str
    state: Literal["opened", "hidden", "posted", "deleted"]
    sequence: int | None = None
    parent: str | None = None
    created_at: str
    posted_by: str
    project: str = lists.NO_PROJECT
    root: str | None = None
    branch: str | None = None
    agent: str | None = None
    """Its `provider`."""
    scope: str | None = None
    """Format 1's name for its project, until it is derived again."""
    outcome: Outcome
    running_until: str | None = None
    """When a running turn will have been silent for so long that it counts as interrupted."""
    prompt: Excerpt
    first_signals: dict[SignalKind, int] = {}
    """The event at which each kind of signal was first raised."""
    resolved: dict[str, str] = {}
    """For a kind of signal or bad ending, the key of a later turn that resolved it."""
    check: ReviewerCheck | None = None
    facts: BriefFacts

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys((self.request_id, self.id)))

    @property
    def link_lists(self) -> list[str]:
        """The lists that hold its child turns, decisions and kontasks."""
        return [lists.of_turn(name) for name in self.names]

    @property
    def visible(self) -> bool:
        return self.state in ("opened", "posted")

    @property
    def outcome_now(self) -> Outcome:
        """Nothing is posted when an agent is killed, so only a reader can tell that it was."""
        is_silent = self.running_until and self.running_until < times.now()
        return "interrupted" if is_silent else self.outcome

    @property
    def raised(self) -> list[str]:
        """Its kinds of signal, and its bad ending if it had one."""
        ending = "silent" if self.outcome_now != self.outcome else self.outcome
        return [*sorted(self.first_signals), *(BAD_ENDINGS & {ending})]

    @property
    def standing_check(self) -> ReviewerCheck | None:
        check = self.check
        return check if check and not check.void and {*self.raised} <= {*check.kinds} else None

    @property
    def concerns(self) -> list[str]:
        """What it raised that no later turn has resolved, unless a reviewer has checked it."""
        unresolved = [kind for kind in self.raised if kind not in self.resolved]
        return [] if self.standing_check else unresolved

    @property
    def needs_attention(self) -> bool:
        return bool(self.concerns)

    @property
    def resolvable(self) -> list[str]:
        """What a later turn could resolve. A running turn may yet go silent."""
        ending = "silent" if self.running_until else self.outcome
        return sorted((ANSWERED_BY_TESTS & {*self.first_signals}) | (BAD_ENDINGS & {ending}))

    @property
    def unresolved(self) -> list[str]:
        return [kind for kind in self.resolvable if kind not in self.resolved]

    @property
    def branch_work(self) -> str | None:
        """The same for all of one person's turns on one branch of a project."""
        return f"{self.project} {self.branch} {self.posted_by}" if self.branch else None

    @property
    def awaiting_tests_lists(self) -> list[str]:
        return [lists.awaiting_tests(work) for work in (self.session_id, self.branch_work) if work]


class Turn(TurnBrief, frozen=True, kw_only=True):
    """A turn's head: all that a summary needs. The rest is in the log."""

    partial: bool = False
    posted_at: str
    derivation: int = 0
    """The version of the derivation that made it."""
    parent_time: str | None = None
    basis: str = ""
    """With `project` and `root`, its attribution."""
    task: str | None = None
    answer: Excerpt
    reworded: int = 0
    """How many times a post has changed its finished answer."""
    total_ms: int | None = None
    ttfe_ms: int | None = None
    tokens: Tokens
    facts: Facts
    """The start of its facts, with its subagents' rolled in."""
    log: Log
    sketches: dict[str, str] = {}
    """The checksum of each, by topic."""
    retired: list[str] = []
    """Blobs of earlier states, until they are removed."""

    @property
    def attribution(self) -> Attribution:
        return Attribution(self.project, self.root, self.basis)

    @property
    def usage_time(self) -> str:
        """When its usage is counted."""
        return self.parent_time or self.created_at

    def sketch_rows(self) -> dict[Key, str]:
        return {
            sketch_key(topic, self.created_at, self.key): checksum
            for topic, checksum in self.sketches.items()
        }

    def envelope(self, store: Store) -> Json:
        """The turn as posted, in the GvTurn shape, without its events."""
        return self.log.read(store, "turn", Json, [0])[0]


class Name(Struct, frozen=True):
    """Leads from `id` or `requestId` to all the rows that a summary reads."""

    key: str
    session_id: str
    names: list[str]


class Share(Struct, frozen=True, omit_defaults=True):
    """What a turn added to the totals, kept so that exactly that can be taken out again."""

    totals: Totals
    usage: list[UsageLine] = []

    def marked(self, facts: Facts) -> "Share":
        """With the figure `uncounted` if a gap in the turn's own thread may hide tokens."""
        mark = any(gap.may_hide_tokens and not gap.request_id for gap in facts.gaps)
        usage = [
            structs.replace(line, totals=line.totals.flagged("uncounted", mark))
            for line in self.usage
        ]
        return Share(self.totals.flagged("uncounted", mark), usage)


class Lookups(Struct, frozen=True):
    """The lists by file and by commit that point at a turn. They can outnumber a transaction."""

    position: str
    lists: list[str]


def text_of(envelope: Json, part: Literal["prompt", "response"]) -> str:
    text: str = envelope.get(part, {}).get("content", "")
    return text


def same_commit(one: str, other: str) -> bool:
    """Whether two SHAs, of 7 characters or more, could name one commit."""
    shorter, longer = sorted((one.lower(), other.lower()), key=len)
    return len(shorter) >= 7 and longer.startswith(shorter)


def _lists(turn: Turn) -> Iterator[str]:
    if turn.state == "deleted":
        yield lists.DELETED
        return
    yield lists.of_session(turn.session_id)
    if turn.derivation:  # Format 1 had no such lists.
        long = (name for name in turn.names if len(name) >= LONG_ID)
        shorts = (short_id(name, is_subagent=bool(turn.parent)) for name in long)
        yield from {lists.by_short_id(short[:SHORT_ID]) for short in shorts}
    if turn.parent:
        yield lists.of_turn(turn.parent)
    elif turn.visible:
        if turn.derivation:  # Format 1 had no such list.
            yield lists.main_thread(turn.session_id)
            yield from _resolution_lists(turn)
        yield from lists.holding(turn.project, _broad_lists(turn))
        if turn.derivation and (band := lists.cost_band(turn.facts.cost)) is not None:
            yield lists.in_project(lists.by_cost_band(band), turn.project)


def _resolution_lists(turn: Turn) -> Iterator[str]:
    yield from map(lists.resolved_by, turn.resolved.values())
    if not BAD_ENDINGS.isdisjoint(turn.unresolved):
        yield lists.ended_badly(turn.session_id)
    if not ANSWERED_BY_TESTS.isdisjoint(turn.unresolved):
        yield from turn.awaiting_tests_lists


def _broad_lists(turn: Turn) -> Iterator[str]:
    yield lists.TURNS
    yield lists.by_poster(turn.posted_by)
    if turn.derivation > 1:  # For a name that is asked for in another case.
        yield lists.by_poster(turn.posted_by.lower())
    yield from map(lists.by_signal, turn.first_signals)
    if turn.agent:
        yield lists.by_agent(turn.agent)
    if turn.branch:
        yield lists.by_branch(turn.branch)
    if turn.scope:
        yield lists.by_old_scope(turn.scope)
    # Whether a turn has gone silent depends on the time, so it is left to whoever reads the list.
    may_go_silent = turn.running_until and ("silent" not in turn.resolved or turn.first_signals)
    was_listed_by_format_1 = not turn.derivation and turn.outcome == "interrupted"
    if may_go_silent or was_listed_by_format_1 or (not turn.running_until and turn.concerns):
        yield lists.ATTENTION


TURNS = Table("turn", Turn, _lists, order=lambda turn: f"{turn.created_at}{turn.sequence or 0:06}")
BRIEFS = Table(TURNS.name, TurnBrief)
"""The same rows, only for reading."""
NAMES = Table("name", Name)
SHARES = Table("share", Share)
LOOKUPS = Table("lookups", Lookups)


def turn_named(store: Store, name: str) -> Turn | None:
    """The turn with this id or requestId, in whatever state."""
    # Most turns are asked for by their key, which then takes one round trip and not two.
    turn_row, name_row = store.get_many([TURNS.key(name), NAMES.key(name)])
    alias = NAMES.read(name_row)
    return TURNS.read(turn_row) or (TURNS.get(store, alias.key) if alias else None)


def cursor_from(turn: Turn) -> str:
    """Reads a list of turns from beside this one, in either direction."""
    return cursor_at(TURNS.position(turn.key, turn))


def link_sources(store: Store, name: str) -> list[Source]:
    """The lists of what names a turn, by either of its names. The turn need not have arrived."""
    known = NAMES.get(store, name)
    return [Source(lists.of_turn(each)) for each in (known.names if known else [name])]


def visible(turn: Turn | None, name: str) -> Turn:
    if turn is None or not turn.visible:
        raise NotFound(f"There is no turn {name}; list the turns to find its id or requestId.")
    return turn

"""One run that arrives twice: as its agent printed it, and from its agent's own transcript.

The two have different ids, and the same `firstReplyId`. The printed one says `standIn`, and counts
only until the other arrives.
"""

from functools import partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from turnledger.base import times
from turnledger.base.ids import digest, is_id
from turnledger.base.jsontext import Json, strings_in, text_at
from turnledger.base.storage.interface import Key, Store
from turnledger.base.storage.listing import Source, Window, list_records, newest_ids
from turnledger.base.storage.tables import Table
from turnledger.base.storage.transactions import Transaction
from turnledger.record import lists
from turnledger.record.flows import SESSIONS
from turnledger.record.posted import Posted
from turnledger.record.turns import TURNS, Turn, text_of, turn_named

_MOST_TWINS, _MOST_RUNS = 20, 1000
# Between a transcript's time for queued words, and the ledger's for the hook that they ran.
_QUEUE_SLACK_MILLIS = 60_000


class _Run(Struct, frozen=True, omit_defaults=True):
    """The keys of a run's turns."""

    recorded: str | None = None
    stand_in: str | None = None


_RUNS = Table("run", _Run)


class Twins(NamedTuple):
    recorded: Turn | None = None
    """The turn that makes the posted one needless."""
    stand_in: Turn | None = None
    """The turn that the posted one makes needless."""


def is_stand_in(posted: Posted) -> bool:
    return posted.envelope.get("standIn") is True


def run_key(session_id: str, first_reply: str) -> Key:
    return _RUNS.key(digest(session_id, first_reply))


def match_run(tx: Transaction, posted: Posted, key: str) -> Twins:
    """Note which run the turn with this key is of, and find that run's other turn."""
    first_reply = text_at(posted.envelope, "firstReplyId")
    if posted.parent:
        return Twins()
    if not first_reply:
        return _match_unanswered(tx, posted, key)
    id = digest(posted.session_id, first_reply)
    run = tx.get(_RUNS, id) or _Run()
    if not is_stand_in(posted):
        tx.put(_RUNS, id, _Run(run.recorded or key, run.stand_in))
        other = _other(tx, run.stand_in, key)
        is_live = other and other.state == "posted"
        return Twins(stand_in=other) if is_live else _match_unanswered(tx, posted, key)
    if recorded := _other(tx, run.recorded, key):
        return Twins(recorded=recorded)
    tx.put(_RUNS, id, _Run(run.recorded, run.stand_in or key))
    return Twins()


def _match_unanswered(tx: Transaction, posted: Posted, key: str) -> Twins:
    """A stand-in that shows no reply has only its session and its prompt to be known by."""
    store, session = tx.store, tx.get(SESSIONS, posted.session_id)
    if not (session and (_is_unanswered(posted.envelope) or session.has_cut_run)):
        return Twins()

    def is_twin(turn: Turn) -> bool:
        if turn.key == key or turn.state != "posted":
            return False
        if is_stand_in(posted):
            return _stands_in_for(posted.envelope, turn.envelope(store))
        is_bare = not turn.log.count("calls")
        return is_bare and _stands_in_for(turn.envelope(store), posted.envelope)

    # A recorded turn often has no reply yet, and seldom a stand-in.
    most = _MOST_RUNS if is_stand_in(posted) or session.has_cut_run else _MOST_TWINS
    latest = newest_ids(store, TURNS, [Source(lists.main_thread(session.id))], most)
    twin = next(filter(is_twin, TURNS.existing(store, latest)), None)
    return Twins(recorded=twin) if is_stand_in(posted) else Twins(stand_in=twin)


def _stands_in_for(printed: Json, recorded: Json) -> bool:
    return (
        (printed.get("standIn") is True and "standIn" not in recorded and "reader" in recorded)
        and _is_unanswered(printed)
        and (_is_unanswered(recorded) or is_cut_run(printed))
        and text_of(printed, "prompt") in ("", text_of(recorded, "prompt"))
    )


def is_cut_run(envelope: Json) -> bool:
    """A stand-in that ends before its first reply, which the run may still have got."""
    is_cut = envelope.get("outcome") in ("running", "interrupted")
    return is_cut and envelope.get("standIn") is True and _is_unanswered(envelope)


def _is_unanswered(envelope: Json) -> bool:
    is_read = "reader" in envelope and envelope.get("provider") == "claude-code"
    return is_read and "firstReplyId" not in envelope and not text_of(envelope, "response")


def taken_in(store: Store, posted: Posted, turn: Turn) -> list[Turn]:
    """Turns that were opened for prompts which this one then took in, the latest first."""
    added = [event for event in posted.events if event["type"] == "user"]
    if turn.parent or not added:
        return []

    def is_added(other: Turn) -> bool:
        if other.state not in ("opened", "hidden") or not other.prompt.length:
            return False
        prompt, opened_at = text_of(other.envelope(store), "prompt"), other.created_at
        since = times.to_millis(opened_at) - _QUEUE_SLACK_MILLIS
        return any(
            text_at(event, "text").strip() == prompt.strip()
            and (times.millis_or_none(event.get("at")) or since) >= since
            for event in added
        )

    sources = [Source(lists.of_session(turn.session_id))]
    latest = list_records(store, TURNS, sources, Window(_MOST_TWINS), lambda it: not it.parent)
    return list(filter(is_added, latest.records))


def absorbed(store: Store, posted: Posted) -> list[Turn]:
    """Turns with no prompt that an earlier reading made, and whose work another turn now holds.

    That is this one, or for a fork's copy of another session's work, a turn of that session.
    """
    names = filter(is_id, strings_in(posted.envelope.get("absorbs"))[:_MOST_TWINS])
    original = text_at(posted.envelope, "forkedFrom")
    return [
        turn
        for turn in filter(None, map(partial(turn_named, store), names))
        if (turn.state, turn.session_id, turn.parent)
        == ("posted", posted.session_id, posted.parent)
        and turn.id != posted.id
        and not turn.prompt.length
        and (not turn.log.count("calls") or (is_id(original) and SESSIONS.get(store, original)))
    ]


def emptied(posted: Posted, stand_in: Turn) -> Posted:
    """A stand-in with nothing in it, so that deleting the real turn leaves no words behind."""
    return replace(
        posted,
        id=stand_in.id,
        request_id=stand_in.request_id,
        sequence=None,
        partial=False,
        envelope={"prompt": {"content": ""}, "createdAt": stand_in.created_at},
        events=[],
    )


def _other(tx: Transaction, other: str | None, key: str) -> Turn | None:
    return tx.get(TURNS, other) if other and other != key else None

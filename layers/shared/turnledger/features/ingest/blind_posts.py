"""A poster that may not read must not learn what a turn holds from what a post of it does.

So a post that contradicts the turn is taken as if it agreed, and what it said is kept beside what
stands. The reply then follows from the turn's `outline`, which no guess bears on.
"""

from collections.abc import Callable

from msgspec.structs import replace

from turnledger.base.errors import Conflict
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.features.ingest.growth import NoChange
from turnledger.record.posted import POSTED_LATER, Posted
from turnledger.record.turns import Turn, text_of

Grow = Callable[[Posted], Posted | NoChange]


def outline(turn: Turn) -> tuple[int, bool, bool]:
    return turn.log.count("events"), turn.outcome == "running", turn.partial


def grown_blindly(store: Store, old: Turn, posted: Posted, grow: Grow) -> Posted | NoChange:
    added = len(posted.events) - old.log.count("events")
    resumes = posted.envelope.get("outcome") == "running" != old.outcome
    if posted.partial > old.partial or (resumes and added <= 0 and posted.partial == old.partial):
        return "stale"
    grown = _attempt(grow, posted)
    if isinstance(grown, Posted):
        return grown
    stored = state = Posted.of(store, old)
    if added >= 0:  # The reply shows new names, so they must not depend on a guess either.
        state = replace(stored, id=posted.id, request_id=posted.request_id, parent=posted.parent)
    if grown != "unchanged":
        agreed = _attempt(grow, _agreeing(posted, stored))
        state = agreed if isinstance(agreed, Posted) else state
        if grown is None or state is agreed:
            state = _with_contradictions(state, posted)
    return "stale" if state == stored else state


def _attempt(grow: Grow, posted: Posted) -> Posted | NoChange | None:
    try:
        return grow(posted)
    except Conflict:
        return None


def _agreeing(posted: Posted, stored: Posted) -> Posted:
    events = stored.events[: len(posted.events)] + posted.events[len(stored.events) :]
    prompt = posted.envelope["prompt"] | {"content": text_of(stored.envelope, "prompt")}
    return replace(posted, events=events, envelope=posted.envelope | {"prompt": prompt})


def _with_contradictions(state: Posted, posted: Posted) -> Posted:
    envelope = dict(state.envelope)
    for part in ("prompt", "response"):
        if (given := text_of(posted.envelope, part)) not in ("", text_of(envelope, part)):
            envelope[part] = envelope.get(part, {}) | {POSTED_LATER: given}
    pairs = enumerate(zip(state.events, posted.events, strict=False))
    if events := {str(index): given for index, (kept, given) in pairs if kept != given}:
        earlier: Json = said if isinstance(said := envelope.get(POSTED_LATER), dict) else {}
        envelope[POSTED_LATER] = earlier | events
    return replace(state, envelope=envelope)

"""A turn only grows: what a second post of it means.

The exceptions are a better reading of its transcript, and an owner's replacement.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from turnledger.base.errors import Conflict
from turnledger.base.jsontext import Json, encode
from turnledger.base.redaction import redact
from turnledger.base.spend import POSTED_COUNTS
from turnledger.base.storage.interface import Store
from turnledger.base.storage.overlap import background
from turnledger.features.ingest.rewriting import (
    Cause,
    compare_readers,
    lost_answer,
    trace,
    was_mended,
    with_whole_outputs,
)
from turnledger.features.ingest.spellings import with_usual_names
from turnledger.record.posted import EARLIER_VERSIONS, Posted, earlier_versions
from turnledger.record.tree import TREE, later_tree
from turnledger.record.turns import Turn, text_of

NoChange = Literal["unchanged", "stale", "deleted"]

_HINT = "A turn only grows; post this under a new id, or as an owner add ?replace=true."


def grow(
    store: Store, old: Turn, posted: Posted, *, overwrite: bool, at: str, by: str
) -> Posted | NoChange:
    """The turn's next state, or why it stays as it is. Raises Conflict for a rewrite."""
    if old.state != "posted":
        return posted
    if posted.partial and not old.partial:
        return "stale"
    with background(store) as begin:
        compared = begin(partial(_first_rewritten, store, old, posted.events))
        stored, rewritten = old.envelope(store), compared()
    if overwrite or not (tree := later_tree(stored, posted.envelope)):
        return _grown(store, old, stored, posted, rewritten, overwrite=overwrite, at=at, by=by)
    # What git showed is not from the transcript, so it advances by itself.
    posted = replace(posted, envelope=posted.envelope | tree)
    state = _grown(store, old, stored | tree, posted, rewritten, overwrite=False, at=at, by=by)
    if isinstance(state, str) and tree[TREE] != stored.get(TREE):
        return replace(Posted.of(store, old), envelope=stored | tree)
    return state


def _grown(
    store: Store,
    old: Turn,
    stored: Json,
    posted: Posted,
    rewritten: int | None,
    *,
    overwrite: bool,
    at: str,
    by: str,
) -> Posted | NoChange:
    # Only a restored turn brings any of its own.
    earlier = max(earlier_versions(stored), earlier_versions(posted.envelope), key=len)
    is_traced = earlier != earlier_versions(stored)
    stored, posted = _untraced(stored), replace(posted, envelope=_untraced(posted.envelope))
    count, reader = old.log.count("events"), compare_readers(stored, posted.envelope)
    if rewritten is not None and not (reader or overwrite):
        events = list(old.log.stream(store, "events", Json))
        posted, gains = with_whole_outputs(events, posted)
        rewritten = _first_rewritten(store, old, posted.events)
        reader = "better" if rewritten in gains and len(posted.events) >= count else None
        if rewritten in gains and not reader:
            return "stale"
    is_cut_short = len(posted.events) < count and posted.envelope.get("outcome") == "running"
    # Such as a backup from before the turn was mended.
    is_unmended = rewritten is not None and "reader" not in posted.envelope and was_mended(earlier)
    if not overwrite and (reader == "worse" or is_unmended or (reader and is_cut_short)):
        return "stale"
    cause: Cause = "owner" if overwrite else "reader" if reader else "post"
    state = _next_state(old, stored, posted, rewritten, overwrite=cause != "post")
    if isinstance(state, str):
        return state
    answer = lost_answer(stored, state.envelope, state.events[count:])
    prompts = text_of(stored, "prompt"), text_of(state.envelope, "prompt")
    is_rewrite = rewritten is not None or len(state.events) < count or prompts[0] != prompts[1]
    if (answer or (is_rewrite and cause != "post")) and not is_traced:
        earlier = [*earlier, trace(earlier, cause, answer, at=at, by=by)]
    traces = {EARLIER_VERSIONS: earlier} if earlier else {}
    return replace(state, envelope=state.envelope | traces)


def _untraced(envelope: Json) -> Json:
    return {name: value for name, value in envelope.items() if name != EARLIER_VERSIONS}


def _next_state(
    old: Turn, stored: Json, posted: Posted, rewritten: int | None, *, overwrite: bool
) -> Posted | NoChange:
    if old.partial and not posted.partial:
        return posted
    added = len(posted.events) - old.log.count("events")
    if overwrite or (old.partial and rewritten is not None and added >= 0):
        same = rewritten is None and not added and stored == posted.envelope
        return "unchanged" if same else posted
    if rewritten is not None and not old.partial:
        raise Conflict(f"Event {rewritten} of turn {old.id} differs from the stored one. {_HINT}")
    prompts = text_of(stored, "prompt"), text_of(posted.envelope, "prompt")
    if all(prompts) and prompts[0] != prompts[1] and not old.partial:
        raise Conflict(f"The prompt of turn {old.id} differs from the stored one. {_HINT}")
    if added < 0:
        return "stale"
    envelope = (
        _advanced(stored, posted.envelope) if added else _same_events(stored, posted.envelope)
    )
    return envelope if isinstance(envelope, str) else replace(posted, envelope=envelope)


def _first_rewritten(store: Store, old: Turn, events: list[Json]) -> int | None:
    for index, (event, line) in enumerate(
        zip(events, old.log.lines(store, "events"), strict=False)
    ):
        # Members may come in another order, and a later release may redact or read more.
        if encode(event) != line and event != with_usual_names(redact(msgspec.json.decode(line))):
            return index
    return None


def _same_events(stored: Json, posted: Json) -> Json | NoChange:
    if posted == stored:
        return "unchanged"
    progress = set(_progress(stored, posted))
    if "later" in progress:
        return _advanced(stored, posted)
    if "earlier" in progress:
        return "stale"
    answers = text_of(stored, "response"), text_of(posted, "response")
    if all(answers) and answers[0] != answers[1]:
        raise Conflict(f"The response differs from the stored one, and nothing else does. {_HINT}")
    filled = _overlay(posted, stored)
    return "stale" if filled == stored else filled


def _progress(stored: Json, posted: Json) -> Iterator[Literal["earlier", "later"]]:
    """How each measure that both states have places the posted one."""
    for old, new in zip(_measures(stored), _measures(posted), strict=True):
        if old is not None and new is not None and old != new:
            yield "later" if new > old else "earlier"
    old_answer, new_answer = text_of(stored, "response"), text_of(posted, "response")
    if old_answer and new_answer and old_answer != new_answer:
        if new_answer.startswith(old_answer):
            yield "later"
        elif old_answer.startswith(new_answer):
            yield "earlier"


def _measures(envelope: Json) -> list[Any]:
    counts = [envelope.get("metrics", {}).get(name) for name in POSTED_COUNTS.values()]
    gaps = len(envelope["gaps"]) if isinstance(envelope.get("gaps"), list) else None
    return [*counts, gaps, envelope.get("completedAt"), envelope.get("outcome") != "running"]


def _advanced(stored: Json, posted: Json) -> Json:
    """The posted state, keeping what it lacks and every measure that it would lower."""
    earlier = {name: value for name, value in stored.items() if name != "outcome"}
    merged = _overlay(earlier if stored.get("outcome") == "running" else stored, posted)
    for name in POSTED_COUNTS.values():
        if name in stored.get("metrics", {}):
            highest = max(stored["metrics"][name], merged["metrics"][name])
            merged["metrics"] = merged["metrics"] | {name: highest}
    if "completedAt" in stored:
        merged["completedAt"] = max(stored["completedAt"], merged["completedAt"])
    if "content" in posted.get("response", {}):
        # What looked like the answer may turn out to have been a remark on the way.
        merged["response"] = merged["response"] | posted["response"]
    if "createdAt" in stored:
        merged["createdAt"] = stored["createdAt"]
    return merged


def _overlay(under: Json, over: Json) -> Json:
    """`over`, with whatever it lacks taken from `under`, at every depth."""
    merged = dict(under)
    for name, value in over.items():
        if isinstance(value, dict) and isinstance(under.get(name), dict):
            merged[name] = _overlay(under[name], value)
        elif value not in (None, "") or under.get(name) in (None, ""):
            merged[name] = value
    return merged

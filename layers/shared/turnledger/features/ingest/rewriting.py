"""When a stored turn may be rewritten, and the trace that a rewrite leaves."""

from typing import Literal

from msgspec.structs import replace

from turnledger.base.jsontext import Json, text_at
from turnledger.record.posted import Posted
from turnledger.record.turns import text_of

Cause = Literal["post", "reader", "owner"]

_ANSWERS_KEPT = 20


def compare_readers(stored: Json, posted: Json) -> Literal["better", "worse"] | None:
    """How the posted turn's reader stands to the stored one's. Any is better than none."""
    old, new = _reader(stored), _reader(posted)
    if new is None or new == old or (old and old[0] != new[0]):
        return None
    return "better" if old is None or new > old else "worse"


def with_whole_outputs(stored: list[Json], posted: Posted) -> tuple[Posted, set[int]]:
    """The post with the stored outputs that it only previews, and the events that it completes.

    An agent saves a long output beside its transcript, which may be read with that file or without.
    """
    events, filled, gains = list(posted.events), [], set()
    for index, (old, new) in enumerate(zip(stored, posted.events, strict=False)):
        if _but_output(old) == _but_output(new) and old.get("preview") != new.get("preview"):
            if new.get("preview"):
                events[index] = old
                filled.append(index)
            else:
                gains.add(index)
    envelope = dict(posted.envelope)
    if filled and isinstance(told := envelope.pop("gaps", None), list):
        left = [gap for gap in told if not (isinstance(gap, dict) and gap.get("event") in filled)]
        envelope |= {"gaps": left} if left else {}
    return replace(posted, events=events, envelope=envelope), gains


def _but_output(event: Json) -> Json:
    return {name: value for name, value in event.items() if name not in ("output", "preview")}


def lost_answer(stored: Json, new: Json, added: list[Json]) -> str | None:
    """A finished answer that the new state would no longer vouch for."""
    answer = text_of(stored, "response")
    if not answer or stored.get("outcome") == "running":
        return None
    # An agent that is made to go on turns its answer into a remark on the way.
    if any(event["type"] == "text" and text_at(event, "text") == answer for event in added):
        return None
    stands = text_of(new, "response").startswith(answer) and new.get("outcome") != "running"
    return None if stands else answer


def trace(earlier: list[Json], cause: Cause, answer: str | None, *, at: str, by: str) -> Json:
    """An owner may be replacing a turn to be rid of its words, so those are not kept."""
    entry: Json = {"replacedAt": at, "replacedBy": by, "cause": cause, "reworded": bool(answer)}
    is_kept = answer and cause != "owner" and len(earlier) < _ANSWERS_KEPT
    return entry | {"answer": answer} if is_kept else entry


def was_mended(earlier: list[Json]) -> bool:
    return any(each.get("cause") == "reader" for each in earlier)


def _reader(envelope: Json) -> tuple[str, int] | None:
    reader = envelope.get("reader")
    version = reader.get("version") if isinstance(reader, dict) else None
    return (text_at(reader, "name"), version) if isinstance(version, int) else None

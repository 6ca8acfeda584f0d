"""Which stored turn a post is of, whose it is, and where it may stand among subagents."""

from typing import NamedTuple

from msgspec.structs import replace

from turnledger.base.errors import Conflict, Forbidden, Invalid
from turnledger.base.roles import OWNERS, Role
from turnledger.base.storage.interface import Key, Store
from turnledger.base.storage.transactions import Transaction
from turnledger.features.ingest.stand_ins import is_stand_in
from turnledger.record.family import MAX_NESTING, generations
from turnledger.record.flows import SESSIONS
from turnledger.record.posted import Posted
from turnledger.record.removed_text import REMOVED
from turnledger.record.turns import NAMES, SHARES, TURNS, Turn


class Poster(NamedTuple):
    name: str
    """A token's name, so that a new token of that name takes over the old one's turns."""
    role: Role

    def owns(self, turn: Turn) -> bool:
        return self.role in OWNERS or turn.posted_by == self.name

    def must_own(self, turn: Turn) -> None:
        if not self.owns(turn) and turn.state != "deleted":
            raise Forbidden(
                f"Turn {turn.id} belongs to another poster than {self.name}. To change it or its "
                "subagents, use a token that is named as its postedBy, or an owner's."
            )


def turn_keys(key: str) -> list[Key]:
    """The rows that storing a turn reads."""
    return [NAMES.key(key), TURNS.key(key), SHARES.key(key), REMOVED.key(key)]


def existing(tx: Transaction, posted: Posted) -> Turn | None:
    names = (posted.request_id, posted.id)
    parent = (NAMES.key(posted.parent), TURNS.key(posted.parent)) if posted.parent else ()
    own = turn_keys(posted.request_id)
    tx.load(*own, NAMES.key(posted.id), SESSIONS.key(posted.session_id), *parent)
    keys = {known.key for name in names if (known := tx.get(NAMES, name))}
    if len(keys) > 1:
        raise Conflict(f"id {posted.id} and requestId {posted.request_id} name different turns.")
    return tx.get(TURNS, keys.pop()) if keys else None


def as_known(posted: Posted, old: Turn) -> Posted:
    """The post, with what is permanent taken from the stored turn."""
    names = {posted.id, posted.request_id}
    if len(names | {*old.names}) > 2 and old.state != "deleted":
        raise Conflict(
            f"The turn with id {old.id} has requestId {old.request_id}. "
            "Post it under those names, or give a new turn two new names."
        )
    if names <= {*old.names}:
        posted = replace(posted, id=old.id, request_id=old.request_id)
    # A subagent whose parent was not found names its session instead, until a post knows better.
    is_known = old.parent not in (None, old.session_id) or posted.parent is None
    # A stand-in's subagents name it as their parent, until the real turn's name that.
    if old.partial and posted.parent not in (None, old.session_id) and not is_stand_in(posted):
        is_known = "reader" not in posted.envelope and is_known
    # Release 0.1 took the turns that a subagent's file replays for that subagent's own.
    if old.parent == old.session_id and "reader" in posted.envelope and not posted.partial:
        is_known = False
    return replace(
        posted, session_id=old.session_id, parent=old.parent if is_known else posted.parent
    )


def check_family(
    store: Store, posted: Posted, old: Turn | None, ancestors: list[Turn], poster: Poster
) -> None:
    """Refuse a cycle, too deep a nest, and a new link between the turns of two posters."""
    names = {posted.id, posted.request_id}
    if posted.parent in names or any(turn.parent in names for turn in ancestors):
        raise Invalid("turn.parentTurnId leads back to this turn; subagents cannot form a cycle.")
    has_new_parent = posted.parent and (old is None or old.parent != posted.parent)
    new_names = names.difference(old.names if old else ())
    if not has_new_parent and (not new_names or poster.role in OWNERS):
        return
    below = list(generations(store, names))
    # The topmost may name a parent that has yet to arrive, which is a level too.
    above = len(ancestors) + bool((ancestors[-1] if ancestors else posted).parent)
    if above + len(below) > MAX_NESTING:
        raise Invalid(f"turn.parentTurnId nests subagents more than {MAX_NESTING} deep.")
    if has_new_parent and ancestors:
        poster.must_own(ancestors[0])
    for child in below[0] if below else ():
        if child.parent in new_names:
            poster.must_own(child)

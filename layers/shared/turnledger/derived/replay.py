"""Deriving a stored turn again, from its own record."""

from collections.abc import Callable

from msgspec import structs

from turnledger.base.repositories.on_disk import with_repository
from turnledger.base.storage.interface import Store
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.derived.derivation import derive, save_derived
from turnledger.derived.placement import place
from turnledger.record.family import parent_of
from turnledger.record.posted import Posted
from turnledger.record.turns import TURNS, Turn


def replay(
    store: Store, key: str, clean: Callable[[Posted], Posted] = structs.replace
) -> Turn | None:
    """The turn's head as it now stands, or None if it is deleted. `reconcile` must follow.

    `clean` may take text out of the record. Nothing is written if all comes out the same.
    """
    written = set()

    def attempt(tx: Transaction) -> Turn | None:
        old = tx.get(TURNS, key)
        if old is None or old.state == "deleted":
            return None
        posted = clean(Posted.of(store, old))
        if not old.derivation and store.folder:
            # Format 1's importer did not look at the disk, which a local store still can.
            posted = structs.replace(posted, envelope=with_repository(posted.envelope))
        root = posted.attribution.root if posted.attribution else None
        placement = place(tx, posted, structs.replace(old, root=root), parent_of(tx, old.parent))
        draft = derive(posted, placement, old, at=old.posted_at, by=old.posted_by)
        turn = structs.replace(draft.turn, state=old.state, sequence=old.sequence)
        if turn.log.series == old.log.series and draft.log == store.get_blob(old.log.blob):
            turn = structs.replace(turn, log=old.log)
        else:
            store.put_blob(turn.log.blob, draft.log)
            written.add(turn.log.blob)
        return save_derived(tx, turn, draft, old)

    turn = transact(store, attempt)
    discard_drafts(store, written, turn)
    return turn


def discard_drafts(store: Store, blobs: set[str], stored: Turn | None) -> None:
    """Remove the logs that were written for attempts which another writer got ahead of."""
    for blob in blobs - {stored and stored.log.blob}:
        store.delete_blob(blob)

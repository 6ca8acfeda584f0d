"""Whether what a store has derived is this release's work.

A process asks once, unless the answer is no, so that an up-to-date store pays nothing for it.
"""

from weakref import WeakSet

from msgspec import Struct

from turnledger.base.storage.interface import Store
from turnledger.base.storage.tables import Table
from turnledger.base.storage.transactions import Transaction, transact

DERIVATION = 4
"""Raise it with any change to what is derived or redacted: stores then rebuild themselves."""


class Derived(Struct, frozen=True):
    version: int
    """No turn in the store was derived by an earlier one."""


DERIVED = Table("derived", Derived)
STORE = "store"
"""The id of that table's one row. A store of format 1 has none."""

_up_to_date: WeakSet[Store] = WeakSet()
_noted: WeakSet[Store] = WeakSet()


def is_upgrading(store: Store) -> bool:
    if store not in _up_to_date and _version(store, DERIVED.get(store, STORE)) >= DERIVATION:
        _up_to_date.add(store)
    return store not in _up_to_date


def note_derivation(store: Store) -> None:
    """Call before storing a turn. It tells a new store from one of format 1, and has a later
    release, which shares the store, derive again what this one is about to."""

    def note(tx: Transaction) -> int:
        version = min(_version(store, tx.get(DERIVED, STORE)), DERIVATION)
        tx.put(DERIVED, STORE, Derived(version))
        return version

    if store not in _noted:
        if transact(store, note) == DERIVATION:
            _up_to_date.add(store)
        _noted.add(store)


def _version(store: Store, derived: Derived | None) -> int:
    if derived:
        return derived.version
    return 0 if any(store.list_blobs("turns/")) else DERIVATION

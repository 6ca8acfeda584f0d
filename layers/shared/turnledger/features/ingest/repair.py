"""A post of a turn whose stored log is damaged or lost mends it."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from turnledger.base.storage.interface import DamagedData, MissingBlob, Store
from turnledger.features.ingest.growth import NoChange
from turnledger.record.posted import Posted
from turnledger.record.turns import Turn


def grown_or_repaired(
    store: Store, old: Turn, posted: Posted, grow: Callable[[], Posted | NoChange], *, force: bool
) -> Posted | NoChange:
    """What `grow` gives, unless that would leave damage in place.

    A log also goes missing when a rival's post replaces it. The commit then fails, and is retried.
    """
    try:
        grown = grow()
        if isinstance(grown, str):
            old.log.verify(store)
    except (DamagedData, MissingBlob):
        with suppress(DamagedData, MissingBlob):
            return Posted.of(store, old)  # Only what is derived from the record was damaged.
        is_less = len(posted.events) < old.log.count("events") or posted.partial > old.partial
        if is_less and not force:
            raise  # Most of the stored events can still be read, and this post lacks some.
        if not force and len(posted.events) == old.log.count("events"):
            with suppress(DamagedData, MissingBlob):
                return replace(posted, envelope=posted.envelope | old.envelope(store))
        return posted
    return grown

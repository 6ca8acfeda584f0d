"""What `turnledger doctor` checks in the local store."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from turnledger.agents.settings.setup import Finding
from turnledger.base import home, times
from turnledger.base.errors import LedgerError
from turnledger.base.figures import counted
from turnledger.base.storage.interface import Store
from turnledger.base.storage.sqlite import SqliteStore
from turnledger.cli import progress
from turnledger.features.backup.integrity import find_damage
from turnledger.features.deletion.sweep import retention_waits_since

_NAMES_SHOWN = 20
_REIMPORT = "Import those turns' transcripts, or a backup, again. Or `turnledger delete` them."
_START_AFRESH = (
    "Run `turnledger export DIR`, stop `turnledger serve`, move the file aside, and import DIR "
    "and then your transcripts or last backup."
)


def check_store(folder: Path) -> list[Finding]:
    """Reads the whole of the store in a data folder, if it has one."""
    path = home.store_path(folder)
    if not path.exists():
        return []
    try:
        with closing(home.open_to_read(folder)) as store, progress.waiting("Checking the store"):
            damage = list(_check_damage(store, path))
            return damage or [
                Finding(f"{path} has no damage that checksums or parsing can show."),
                *check_retention(store),
            ]
    except LedgerError as error:
        return [Finding(f"{path} cannot be checked.", str(error))]


def _check_damage(store: SqliteStore, path: Path) -> Iterator[Finding]:
    found = list(dict.fromkeys(find_damage(store)))
    for is_log, mend in ((True, _REIMPORT), (False, _START_AFRESH)):
        if names := [damage.name for damage in found if damage.is_log == is_log]:
            count, shown = counted(len(names), "damaged record"), ", ".join(names[:_NAMES_SHOWN])
            yield Finding(f"{path} has {count}: {shown}.", mend)
    if faults := store.faults():
        yield Finding(f"{path} is damaged: {faults[0][:200]}", _START_AFRESH)


def check_retention(store: Store) -> Iterator[Finding]:
    if since := retention_waits_since(store):
        yield Finding(
            f"Retention is held at {since[:10]} because the clock "
            f"has jumped from there to {times.now()[:10]}.",
            "If the clock is right, run `turnledger tidy --trust-clock`.",
        )

"""What a rebuild does to each kind of record, in order."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec import structs

from turnledger.base.storage.interface import Put, Store
from turnledger.base.storage.listing import Source, all_positions
from turnledger.base.storage.tables import FIRST, Table
from turnledger.base.storage.transactions import Transaction
from turnledger.derived.moves import move_decision, move_kontask
from turnledger.features.changes.kept import texts_of
from turnledger.features.kontasks.documents import card_of
from turnledger.features.rebuild.cleaning import Cleaner
from turnledger.record import lists
from turnledger.record.audit import AUDIT, EVERYTHING, lists_of
from turnledger.record.changes import CHANGES
from turnledger.record.decisions import DECISIONS, save_decision
from turnledger.record.flows import FLOWS, SESSIONS, sessions_of
from turnledger.record.kontasks import KONTASKS, save_document, save_kontask, watch_document
from turnledger.record.membership import convert_scope
from turnledger.record.projects import PROJECTS, free_name, set_alias

_BATCH = 64


def _decision(tx: Transaction, id: str, cleaner: Cleaner) -> None:
    if stored := tx.get(DECISIONS, id):
        cleaned = cleaner.record(stored, ("type", "title", "content", "history"))
        if cleaned is not stored:
            save_decision(tx, id, cleaned)


def _kontask(tx: Transaction, id: str, cleaner: Cleaner) -> None:
    if stored := tx.get(KONTASKS, id):
        document = watch_document(tx, id)
        if (cleaned := cleaner.value(document)) is not document:
            save_document(tx, id, cleaned)
        card = card_of(id, cleaned, answered=bool(stored.answer))
        kontask = structs.replace(cleaner.record(stored, ("answer",)), card=card)
        if kontask != stored:
            save_kontask(tx, id, kontask)


def _plain(table: Table[Any], *members: str) -> Callable[[Transaction, str, Cleaner], None]:
    def clean(tx: Transaction, id: str, cleaner: Cleaner) -> None:
        if stored := tx.get(table, id):
            tx.put(table, id, cleaner.record(stored, members))

    return clean


def _change(tx: Transaction, id: str, cleaner: Cleaner) -> None:
    """It is only a copy, which `review` makes again."""
    if (stored := tx.get(CHANGES, id)) and cleaner.value(texts := texts_of(stored)) is not texts:
        tx.put(CHANGES, id, None)


def _flow(tx: Transaction, id: str, cleaner: Cleaner) -> None:
    if stored := tx.get(FLOWS, id):
        flow = cleaner.record(stored, ("title", "goal", "scope", "tags", "extra"))
        if flow.reach is None:
            flow.reach = 0
            for session in sessions_of(tx.store, id):
                flow.cover(session)
        tx.put(FLOWS, id, flow)
        convert_scope(tx, flow)


def _project(tx: Transaction, id: str, cleaner: Cleaner) -> None:
    if stored := tx.get(PROJECTS, id):
        project = cleaner.record(stored, ("name", "remote", "repository"))
        if project.name != stored.name:
            project.name = free_name(tx, [project.name])
            set_alias(tx, "name", project.name, id)
        tx.put(PROJECTS, id, project)


def _audit_entry(tx: Transaction, id: str, cleaner: Cleaner) -> None:
    _plain(AUDIT, "path", "pattern", "target", "detail")(tx, id, cleaner)
    entry = tx.get(AUDIT, id)
    # Format 2 listed an entry only under its person's name as that was spelt.
    if entry and entry.person and entry.person != entry.person.lower():
        position = AUDIT.position(id, entry)
        for name in lists_of(None, entry.person.lower(), None, None):
            if not any(tx.prefetch(pointer := AUDIT.pointer(name, position))):
                tx.write(Put(pointer, b""))


class Pass(NamedTuple):
    table: Table[Any]
    lists: Sequence[str]
    step: Callable[[Transaction, str, Cleaner], None]

    def batches(self, store: Store, after: str) -> Iterator[list[str]]:
        """Positions. The lists are read afresh for each batch, since records move between them."""
        sources = list(map(Source, self.lists))
        while batch := list(islice(all_positions(store, self.table, sources, after), _BATCH)):
            yield batch
            after = batch[-1] + FIRST


def _everywhere(broad: str) -> list[str]:
    """A live post may give a record its project. The list that it then leaves is read first."""
    return sorted(lists.in_all_projects(broad), key=len)


SESSIONS_PASS = Pass(
    SESSIONS,
    _everywhere(lists.SESSIONS),
    _plain(SESSIONS, "title", "session_type", "provider", "attribution"),
)
"""It also replays each session's turns, oldest first."""

PASSES = (
    Pass(PROJECTS, [lists.PROJECTS], _project),
    Pass(FLOWS, _everywhere(lists.FLOWS), _flow),
    # Before the turns, so that a decision with a verdict still matches what its turn shows.
    Pass(DECISIONS, _everywhere(lists.DECISIONS), _decision),
    SESSIONS_PASS,
    Pass(KONTASKS, _everywhere(lists.KONTASKS), _kontask),
    Pass(DECISIONS, [lists.DECISIONS], lambda tx, id, _: move_decision(tx, id)),
    Pass(KONTASKS, [lists.KONTASKS], lambda tx, id, _: move_kontask(tx, id)),
    Pass(CHANGES, [lists.CHANGES], _change),
    Pass(AUDIT, [EVERYTHING], _audit_entry),
)

"""A kontask's row, and the card that its turn's summary shows."""

from collections.abc import Iterator

from msgspec import Struct

from turnledger.core.jsontext import Json
from turnledger.records.places import Place
from turnledger.records.totals import Totals
from turnledger.storage.tables import Table
from turnledger.storage.transactions import Transaction


class Card(Struct, frozen=True):
    """A kontask in brief, as plain text."""

    id: str
    title: str
    status: str
    choices: list[str]


class Kontask(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    place: Place
    created_at: str
    posted_at: str
    posted_by: str
    card: Card
    answer: Json | None = None

    def share(self) -> Totals:
        return Totals.of({}, {"kontasks": [self.id]})


def _lists(kontask: Kontask) -> Iterator[str]:
    yield "kontasks"
    yield from kontask.place.lists()
    if kontask.card.choices and not kontask.answer:
        yield "attention"


KONTASKS = Table("kontask", Kontask, _lists, order=lambda kontask: kontask.created_at)
CARDS = Table("card", Card)
"""Under a turn's name: the latest kontask that names the turn."""


def save_kontask(tx: Transaction, id: str, kontask: Kontask | None) -> None:
    """Store or delete a kontask, keeping its card and its flow's totals right."""
    if old := tx.get(KONTASKS, id):
        old.place.book(tx, old.share(), -1, old.created_at)
    if kontask:
        kontask.place.book(tx, kontask.share(), 1, kontask.created_at)
    tx.put(KONTASKS, id, kontask)
    known = kontask or old
    if known and (name := known.place.turn_id):
        shown = tx.get(CARDS, name)
        if old is None or shown is None or shown.id == id:
            tx.put(CARDS, name, kontask.card if kontask else None)

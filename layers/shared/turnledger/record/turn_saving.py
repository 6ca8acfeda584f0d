"""Saving a turn's head, with its names and its share of the totals."""

from turnledger.base.storage.interface import Delete, Key, Put
from turnledger.base.storage.transactions import Transaction
from turnledger.record import lists
from turnledger.record.flows import SESSIONS
from turnledger.record.membership import book
from turnledger.record.totals import Sign
from turnledger.record.turns import NAMES, SHARES, TURNS, Name, Share, Turn, TurnBrief
from turnledger.record.usage import book_usage, usage_keys


def save_turn(tx: Transaction, turn: Turn, share: Share | None) -> None:
    """Store a turn's head, swap its share of the totals, and queue it for search."""
    tx.load(
        TURNS.key(turn.key),
        SHARES.key(turn.key),
        SESSIONS.key(turn.session_id),
        *usage_keys(share.usage if share else [], turn.session_id),
    )
    old, old_share = tx.get(TURNS, turn.key), tx.get(SHARES, turn.key)
    if (old, old_share) == (turn, share):
        return
    if old is None or (old.created_at, old_share) != (turn.created_at, share):
        _book(tx, turn, old_share, -1, keeping=share)
        _book(tx, turn, share, 1, keeping=old_share)
    for key in old.sketch_rows().keys() - turn.sketch_rows().keys() if old else ():
        tx.write(Delete(key))
    tx.put(SHARES, turn.key, share)
    tx.put(TURNS, turn.key, turn)
    for name in turn.names:
        tx.put(NAMES, name, Name(turn.key, turn.session_id, turn.names))
    tx.write(queue_for_search(turn))


def queue_for_search(turn: TurnBrief) -> Put:
    return Put(Key(lists.index_queue(turn.project, turn.key), turn.key), b"")


def _book(
    tx: Transaction, turn: Turn, share: Share | None, sign: Sign, keeping: Share | None
) -> None:
    if share:
        # Taking a file out and putting it back would move it to the end of a list, or off it.
        totals = share.totals.less_names_of(keeping.totals) if keeping else share.totals
        book(tx, totals, sign, at=turn.created_at, session=turn.session_id, flow=None)
        for line in share.usage:
            book_usage(tx, line, sign, turn.session_id)

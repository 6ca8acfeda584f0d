"""The transaction that stores a turn, whether it is posted or only opened."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import Struct, structs

from turnledger.base import times
from turnledger.base.roles import READERS
from turnledger.base.storage.interface import Store
from turnledger.base.storage.overlap import together
from turnledger.base.storage.transactions import Transaction
from turnledger.derived.attribution import attribution_keys
from turnledger.derived.derivation import Draft, derive, save_derived
from turnledger.derived.placement import Placement, place
from turnledger.derived.replay import discard_drafts
from turnledger.features.ingest.blind_posts import grown_blindly, outline
from turnledger.features.ingest.growth import NoChange, grow
from turnledger.features.ingest.identity import Poster, as_known, check_family, existing
from turnledger.features.ingest.read_ahead import counted_into
from turnledger.features.ingest.repair import grown_or_repaired
from turnledger.features.ingest.sessions import join_session, release_number
from turnledger.features.ingest.stand_ins import match_run
from turnledger.record.family import ancestors
from turnledger.record.flows import SESSIONS
from turnledger.record.ownership import Place
from turnledger.record.posted import Posted
from turnledger.record.reader import ProjectReader
from turnledger.record.removed_text import REMOVED, still_removed
from turnledger.record.turns import Turn

Result = Literal["created", "updated"] | NoChange
Mode = Literal["grow", "replace", "open", "hide"]


class Stored(Struct, frozen=True):
    result: Result
    turn: Turn | None
    """None only for a turn that was refused because its session or parent is deleted."""
    flow_id: str | None
    decision_ids: list[str] = []


class Ingest(Struct):
    store: Store
    posted: Posted
    at: str
    poster: Poster
    mode: Mode
    reader: ProjectReader
    drafts: dict[tuple[str | None, Placement], Draft] = {}
    """By what each rests on, so that a contended attempt need not redo the work."""
    stand_in: Turn | None = None
    is_blind: bool = False
    """Whether the turn is stored already, and its poster may not read it."""
    is_unnamed: Callable[[], bool] = lambda: False
    """Whether no record names the turn, for a caller that is finding that out anyway."""
    on_placed: Callable[[str], object] = lambda _: None
    """Is told the turn's project before its log is written."""

    def discard_drafts(self, stored: Turn | None) -> None:
        discard_drafts(self.store, {draft.turn.log.blob for draft in self.drafts.values()}, stored)

    def attempt(self, tx: Transaction) -> Stored:
        old = existing(tx, self.posted)
        posted = self.posted if old is None else as_known(self.posted, old)
        self._admit(tx, posted, old)
        if old and old.state == "deleted":
            return Stored("deleted", old, None)
        if old and (removed := tx.get(REMOVED, old.key)):
            posted = still_removed(posted, removed)
        line = list(ancestors(tx, posted.parent))
        session = tx.get(SESSIONS, posted.session_id)
        if posted.parent or not self.is_unnamed():
            check = partial(check_family, self.store, posted, old, line, self.poster)
            wanted = [] if session and session.project else attribution_keys(posted.envelope)
            together(self.store, check, partial(tx.prefetch, *wanted))
        if (session and session.deleted) or any(turn.state == "deleted" for turn in line):
            return Stored("deleted", old, None)
        recorded, stand_in = match_run(tx, posted, old.key if old else posted.request_id)
        if recorded:
            found: Result = "deleted" if recorded.state == "deleted" else "stale"
            return Stored(found, recorded, session.flow_id if session else None)
        if stand_in and not (old and old.state == "posted"):
            self.poster.must_own(stand_in)  # A run belongs to whoever first posted it.
        self.stand_in = stand_in
        if stand_in and posted.sequence is None:
            posted = structs.replace(posted, sequence=stand_in.sequence)
        self.is_blind = (
            self.poster.role not in READERS and old is not None and old.state == "posted"
        )
        state = posted if old is None else self._next_state(old, posted)
        result: Result
        if isinstance(state, Posted):
            placement = place(tx, state, old, next(iter(line), None), self.reader)
            self.reader.require(placement.attribution.project)
            self.on_placed(placement.attribution.project)
            turn = self._save(tx, old, state, self._draft(tx, old, state, placement))
            result = "updated" if old and old.state == "posted" else "created"
        else:
            assert old is not None
            turn, result = old, state
        if old and self.is_blind:
            result = "unchanged" if outline(turn) == outline(old) else "updated"
        session = tx.get(SESSIONS, turn.session_id)
        return Stored(result, turn, session.flow_id if session else None)

    def _admit(self, tx: Transaction, posted: Posted, old: Turn | None) -> None:
        self.reader.admit(tx, Place(old.key if old else None, posted.session_id, posted.flow_id))
        self.reader.admit(tx, Place(posted.parent))

    def _next_state(self, old: Turn, posted: Posted) -> Posted | NoChange:
        if self.mode == "open":
            return "unchanged"
        if self.mode == "hide":
            return posted
        # A repeat of another's turn is harmless, but its reply would confirm a guess at the text.
        if self.poster.role not in READERS:
            self.poster.must_own(old)
        overwrite = self.mode == "replace"
        at, by = times.now(), self.poster.name

        def growth(post: Posted) -> Posted | NoChange:
            step = partial(grow, self.store, old, post, overwrite=overwrite, at=at, by=by)
            return grown_or_repaired(self.store, old, post, step, force=overwrite)

        grown = grown_blindly(self.store, old, posted, growth) if self.is_blind else growth(posted)
        if isinstance(grown, str):
            relinked = (posted.id, posted.request_id, posted.parent)
            if grown == "stale" or relinked == (old.id, old.request_id, old.parent):
                return grown
            grown = structs.replace(posted, envelope=old.envelope(self.store))
        self.poster.must_own(old)
        return grown

    def _draft(
        self, tx: Transaction, old: Turn | None, posted: Posted, placement: Placement
    ) -> Draft:
        basis = (old.log.blob if old else None, placement)
        if basis not in self.drafts:
            at = old.posted_at if old and old.state == "posted" else self.at
            by = old.posted_by if old else self.poster.name
            draft = self.drafts[basis] = derive(posted, placement, old, at=at, by=by)
            # An opened turn has used no model, and its caller has read the flow.
            totals = [] if self.mode == "open" else counted_into(tx, posted, draft)
            write = partial(self.store.put_blob, draft.turn.log.blob, draft.log)
            together(self.store, write, partial(tx.prefetch, *totals))
        return self.drafts[basis]

    def _save(self, tx: Transaction, old: Turn | None, posted: Posted, draft: Draft) -> Turn:
        state = {"open": "opened", "hide": "hidden"}.get(self.mode, "posted")
        turn = structs.replace(draft.turn, state=state, sequence=old and old.sequence)
        turn = join_session(tx, turn, posted, is_new=old is None)
        if self.mode == "hide" and old and old.state != "posted":
            turn = release_number(tx, turn)
        return save_derived(tx, turn, draft, old)

"""A file's history: the turns that edited it, newest first."""

from typing import NotRequired, TypedDict

from turnledger.base.contract.replies import Cuttable
from turnledger.base.storage.listing import Source, Window
from turnledger.derived.rollup import whole_facts
from turnledger.features.changes.authors import Authors, excerpt
from turnledger.features.changes.edits import Edits, RecordedEdit, read_edits
from turnledger.features.changes.replies import ChangeGap
from turnledger.features.changes.repository import Repository
from turnledger.features.changes.testing import Sessions, TestState
from turnledger.features.changes.why import commit_after
from turnledger.record import lists
from turnledger.record.family import descendants
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import TURNS, Turn

_MOST_TURNS = 5
_PROMPT_CHARS = 90


class HistoryEntry(TypedDict):
    requestId: str
    event: int
    """With `requestId`, the last edit of the file by the turn or a subagent."""
    day: str
    prompt: str
    added: int
    removed: int
    tests: NotRequired[TestState]
    commit: NotRequired[str]
    scope: NotRequired[str]
    """Only where no project is known to be the repository."""
    rejected: NotRequired[list[str]]


class FileHistory(Cuttable):
    file: str
    turns: list[HistoryEntry]
    hasMore: bool
    """The rest are in the list of turns, by `file`."""
    gaps: NotRequired[list[ChangeGap]]


def file_history(reader: ProjectReader, paths: list[str], repository: Repository) -> FileHistory:
    """`paths` are its own, then its earlier ones."""
    is_known = bool(repository.bases)
    names = map(lists.by_path, paths)
    if is_known:
        sources = [source for name in names for source in lists.sources_in(name, repository.ids)]
    else:
        sources = [source for name in names for source in reader.broad(name)]

    def keep(turn: Turn) -> bool:
        is_here = turn.visible and (not is_known or turn.project in repository.ids)
        return is_here and not set(paths).isdisjoint(whole_facts(reader.store, turn).files)

    page = reader.page(TURNS, [*sources, Source(lists.OVERFLOW)], Window(_MOST_TURNS), keep)
    authors, sessions = Authors(reader, page.records), Sessions(reader, page.records, None)
    decisions, entries = authors.decisions(), []
    for turn in page.records:
        if edits := _edits_of(reader, turn, paths):
            entry = _entry(reader, authors, sessions, turn, edits)
            if rejected := [each for each in decisions[turn.key] if each.status == "rejected"]:
                entry["rejected"] = [excerpt(each.title, _PROMPT_CHARS) for each in rejected[:3]]
            if not is_known and (scope := reader.scope(turn.project)):
                entry["scope"] = scope
            entries.append(entry)
    history: FileHistory = {"file": paths[0], "turns": entries, "hasMore": page.resume is not None}
    if not entries:
        detail = "No recorded turn edited a file with this path from the repository's root."
        history["gaps"] = [{"kind": "not_recorded", "detail": detail}]
    return history


def _edits_of(reader: ProjectReader, turn: Turn, paths: list[str]) -> list[RecordedEdit]:
    family = [turn, *descendants(reader.store, turn)]
    edits = Edits(read_edits(reader.store, family)).all
    return [edit for edit in edits if {edit.written.file, edit.written.moved_from} & set(paths)]


def _entry(
    reader: ProjectReader,
    authors: Authors,
    sessions: Sessions,
    turn: Turn,
    edits: list[RecordedEdit],
) -> HistoryEntry:
    last = edits[-1]
    entry: HistoryEntry = {
        "requestId": last.turn.request_id,
        "event": last.written.event,
        "day": turn.created_at[:10],
        "prompt": excerpt(
            " / ".join(filter(None, (authors.earlier_prompt(turn), turn.prompt.text))),
            _PROMPT_CHARS,
        ),
        "added": _count(edits, "+"),
        "removed": _count(edits, "-"),
    }
    if (state := sessions.tested(last, last.written.file).state) != "not_code":
        entry["tests"] = state
    made = commit_after(reader.store, last, sessions.turns[turn.session_id])
    if made and made["sha"]:
        entry["commit"] = made["sha"][:7]
    return entry


def _count(edits: list[RecordedEdit], mark: str) -> int:
    shown = (edit.written for edit in edits if edit.written.action != "script")
    return sum(1 for written in shown for _ in written.lines(mark))

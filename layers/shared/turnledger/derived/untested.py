"""The `untested-commit` signal, which reads a turn together with those before it in its session.

Each turn's facts hold only its own stages. The signal is worked out from those of the stored turns,
and again when an earlier turn arrives or goes, so the order of arrival does not matter.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, takewhile, tee

from msgspec import structs

from turnledger.base.budget import leading
from turnledger.base.storage.interface import Store
from turnledger.base.storage.listing import Source, Window, list_records
from turnledger.record import lists
from turnledger.record.evidence import Signal
from turnledger.record.facts import Facts, StageFact
from turnledger.record.turns import TURNS, Turn, cursor_from

KIND = "untested-commit"
_MOST_STAGES, _FILES_BYTES = 24, 1500
_MOST_TURNS = 50
_FIRST_BATCH, _LARGEST_BATCH = 4, 256


def condensed(stages: Iterable[StageFact]) -> list[StageFact]:
    """Between two commits, only the last test run and the edits after it matter."""
    kept: list[StageFact] = []
    for kind, group in groupby(stages, key=lambda stage: stage.kind):
        alike = list(group)
        if kind == "test":
            while kept and kept[-1].kind != "commit":
                kept.pop()
            kept.append(alike[-1])
        elif kind == "edit":
            _, *others = dict.fromkeys(file for edit in alike[::-1] for file in _edited(edit))
            kept.append(structs.replace(alike[-1], files=others))
        else:
            kept += alike
    return list(map(_bounded, kept[-_MOST_STAGES:]))


def untested_commits(stages: list[StageFact], earlier: Iterator[StageFact]) -> Iterator[Signal]:
    """`earlier` gives the stages before the turn, newest first, and is read only as far as needed.

    Between turns a person may have committed an edit or taken it back. So an earlier turn's counts
    only if the commit is shown to hold its file, and the turn's own unless it is shown not to.
    """
    for at, commit in enumerate(stages):
        if commit.kind != "commit":
            continue
        own = stages[:at][::-1]
        held: Iterator[str] = (file for file in _untested(own) if _may_hold(commit, file))
        if commit.files and len(stages) < _MOST_STAGES:
            earlier, before = tee(earlier)
            held = chain(held, filter(commit.files.__contains__, _untested(chain(own, before))))
        if file := next(held, ""):
            yield Signal("untested-commit", commit.event, file, commit.request_id)


def left_by(facts: Facts) -> list[StageFact]:
    """A turn's stages, newest first. Where some may be missing, a test run stands in for them."""
    unknown = [structs.replace(stage, kind="test") for stage in facts.stages[:1]]
    if any(gap.kind == "missing_subagent" for gap in facts.gaps):
        return unknown
    return facts.stages[::-1] + unknown * (len(facts.stages) >= _MOST_STAGES)


def looks_back(stages: list[StageFact]) -> bool:
    """Whether a turn's signal can depend on the turns before it."""
    for stage in stages:
        if stage.kind == "commit" and stage.files:
            return True
        if settles(stage):
            break
    return False


def settles(stage: StageFact) -> bool:
    """After a test run, or a commit that may hold anything, no earlier edit counts."""
    return stage.kind == "test" or (stage.kind == "commit" and not stage.is_whole)


def _untested(newest_first: Iterable[StageFact]) -> Iterator[str]:
    """The files that were edited, and neither tested nor committed since."""
    commits: list[StageFact] = []
    for stage in takewhile(lambda stage: not settles(stage), newest_first):
        if stage.kind == "commit":
            commits.append(stage)
        else:
            yield from (f for f in _edited(stage) if not any(_may_hold(c, f) for c in commits))


def _may_hold(commit: StageFact, file: str) -> bool:
    """A path may be given from another folder."""
    return not commit.is_whole or any(
        f"/{file}".endswith(f"/{name}") or name.endswith(f"/{file}") for name in commit.files
    )


def _edited(edit: StageFact) -> list[str]:
    return [edit.file, *edit.files]


def _bounded(stage: StageFact) -> StageFact:
    files = leading(stage.files, _FILES_BYTES)
    is_cut = len(files) < len(stage.files)
    return structs.replace(stage, files=files, is_whole=False) if is_cut else stage


def nearest_with_stages(store: Store, turn: Turn, *, later: bool) -> Iterator[Turn]:
    """Its poster's turns before or after this one in its session that have stages, or may have."""
    others = _neighbours(store, turn, later=later)
    own = (other for other in others if other.posted_by == turn.posted_by)
    return islice(filter(_counts, own), _MOST_TURNS)


def _neighbours(store: Store, turn: Turn, *, later: bool) -> Iterator[Turn]:
    sources = [Source(lists.main_thread(turn.session_id))]
    window = Window(_FIRST_BATCH, cursor_from(turn), oldest_first=later)
    while window.cursor:
        page = list_records(store, TURNS, sources, window)
        yield from page.records
        limit = min(4 * window.limit, _LARGEST_BATCH)
        window = window._replace(limit=limit, cursor=page.cursor_after(len(page.records)))


def _counts(turn: Turn) -> bool:
    return turn.visible and not turn.parent and bool(turn.facts.stages or turn.facts.unrolled)

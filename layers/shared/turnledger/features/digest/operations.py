"""The digest of each project, costliest first."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, field, to_builtins

from turnledger.base import budget, days, times
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.parsing import Before
from turnledger.base.contract.replies import CursorFrame, Markdown, Page
from turnledger.base.contract.requests import Day, Read, Zone, matching
from turnledger.base.errors import Invalid
from turnledger.base.jsontext import Json
from turnledger.base.roles import READERS
from turnledger.features.digest.gathering import Period, digest_of
from turnledger.features.digest.shapes import ProjectDigest
from turnledger.features.digest.wording import NOTHING, as_markdown
from turnledger.features.usage.reading import UsageRange
from turnledger.record.projects import known_project
from turnledger.record.reader import ProjectReader
from turnledger.record.totals import Totals
from turnledger.record.waiting import projects_asking

PROJECTS_A_PAGE = 20
TURNS_READ = 1_000
"""For a page, shared among its projects."""
_SINCE = "7d"
_MOST_WAITING = 200
_NOTE_BYTES = 100
_CUT = "\n\n[Cut. Raise `maxBytes` for the rest of this project.]"


def _moment(value: Any) -> Any:
    seconds = times.age_in_seconds(value) if isinstance(value, str) else None
    return value if seconds is None else times.ago(seconds)


_Moment = Annotated[Day, Before(_moment)]


class DigestQuery(Read):
    scope: str | None = None
    since: Annotated[_Moment, Meta(extra_json_schema={"default": _SINCE})] = field(
        default_factory=lambda: _moment(_SINCE)
    )
    until: _Moment | None = None
    time_zone: Zone = "UTC"
    cursor: Annotated[str, matching("[0-9]{1,6}", "the nextCursor of the page before")] = "0"
    format: Literal["markdown", "json"] = "markdown"


class DigestPage(CursorFrame):
    projects: list[Json]
    """Each has its sums, and `sections` whose entries point at a turn, a decision or a kontask."""
    since: str
    until: str


class Digest(NamedTuple):
    first: date
    last: date
    projects: list[ProjectDigest]
    start: int
    total: int
    """Of the projects on all pages."""

    def cursor_after(self, shown: int) -> str | None:
        return str(self.start + shown) if self.start + shown < self.total else None


def digest(context: Context, query: DigestQuery) -> Page[Json] | Markdown:
    """Each project's week: what shipped, is unfinished, cost most, recurs or waits.

    It covers whole days in `timeZone`. `since` and `until` are dates, times or ages such as 7d.
    """
    found = read_digest(ProjectReader.of(context), query)
    if query.format == "markdown":
        return Markdown("\n\n".join(_markdown(found, query.budget())) + "\n")
    period = {"since": found.first.isoformat(), "until": found.last.isoformat()}
    items = to_builtins(found.projects)
    return Page("projects", items, lambda shown: period | {"nextCursor": found.cursor_after(shown)})


def read_digest(reader: ProjectReader, query: DigestQuery) -> Digest:
    zone = days.zone_named(query.time_zone)
    first, last = days.day_in(query.since, zone), days.day_in(query.until or times.now(), zone)
    if first > last:
        raise Invalid(f"since is {first}, which is after {last}; give an earlier day.")
    if query.scope:
        known_project(reader.named(query.scope), query.scope)
    totals: defaultdict[str | None, Totals] = defaultdict(Totals)
    for stretch in UsageRange(reader, query.scope, first, last, zone).stretches(by_day=False):
        for used in stretch.used:
            totals[used.project].add(used.totals)
    asking = projects_asking(reader, query.scope, _MOST_WAITING)
    reader.load(asking)
    scopes = sorted(
        {*totals, *map(reader.scope, asking)},
        key=lambda scope: (-(totals[scope].figure("cost") or 0), scope or ""),
    )
    start = int(query.cursor)
    page = scopes[start : start + PROJECTS_A_PAGE]
    shares = _shares({scope: totals[scope].figure("turns") or 0 for scope in page})
    bounds = max(days.start_of(first, zone), 0), max(days.end_of(last, zone) - 1, 0)
    period = Period(*map(times.from_millis, bounds))
    digests = [digest_of(reader, scope, totals[scope], period, shares[scope]) for scope in page]
    return Digest(first, last, digests, start, len(scopes))


def _shares(counts: dict[str | None, int]) -> dict[str | None, int]:
    """An even share of the turns to read, with what smaller projects leave over."""
    shares, left = {}, TURNS_READ
    for done, scope in enumerate(sorted(counts, key=counts.__getitem__)):
        shares[scope] = left // (len(counts) - done)
        left -= min(shares[scope], counts[scope])
    return shares


def _markdown(found: Digest, room: int) -> Iterator[str]:
    yield f"# Coding agents, {found.first} to {found.last}"
    room, shown = room - 2 * _NOTE_BYTES, 0
    for text in map(as_markdown, found.projects):
        size = len(text.encode()) + 2
        if size > room and shown:
            break
        yield text if size <= room else budget.shorten(text, room - len(_CUT)) + _CUT
        room, shown = room - size, shown + 1
    if cursor := found.cursor_after(shown):
        yield f"More projects, {found.total - int(cursor)} of them, follow with cursor {cursor}."
    if not found.total:
        yield NOTHING


DIGEST = Operation(
    "GET", "/api/gv/digest", digest, READERS, DigestPage, also_text=Markdown, tool="konui_digest"
)
OPERATIONS = (DIGEST,)

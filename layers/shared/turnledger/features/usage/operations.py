"""The usage report."""

from collections import defaultdict
from datetime import date
from typing import Annotated, NamedTuple, NotRequired, cast

from msgspec import Meta

from turnledger.base import days
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.replies import CursorFrame, Cuttable, Page
from turnledger.base.contract.requests import Day, Groupings, ListRead, Zone
from turnledger.base.jsontext import Json
from turnledger.base.roles import READERS
from turnledger.base.storage.cursors import bad_cursor, pack_cursor, unpack_cursor
from turnledger.features.usage import rankings
from turnledger.features.usage.reading import UsageRange
from turnledger.record.reader import ProjectReader
from turnledger.record.totals import CostBound, TokenCounts, Totals, from_millionths

_Count = Annotated[int, Meta(ge=0)]
_SUMS = ("turns", *TokenCounts.__annotations__, "cost", "unpriced", "uncounted")


_BASIS = (
    "Costs are token prices of the requests that turns record. Not seen: agents' background "
    "requests, server-side tools and subscriptions. A tier with no known price costs as standard."
)


class UsageQuery(ListRead):
    by: Groupings = "day,project,model"
    scope: Annotated[str | None, Meta(description="Only this project")] = None
    person: Annotated[str | None, Meta(description="Only this person's turns")] = None
    since: Annotated[Day | None, Meta(description="The first day, or a time in it")] = None
    until: Annotated[Day | None, Meta(description="The last day, or a time in it")] = None
    time_zone: Annotated[
        Zone, Meta(description="Whose days to count: a name such as Europe/Paris, or +05:30")
    ] = "UTC"


class Figures(CostBound):
    turns: int
    tokens: TokenCounts
    costUsd: float | None
    """Of the models whose price is known; null if none is."""
    unpriced: int
    """How many turns and subagents used a model or a dearer tier with no known price."""


class UsageRow(Figures, Cuttable):
    day: NotRequired[str]
    project: NotRequired[str | None]
    model: NotRequired[str | None]
    agent: NotRequired[str | None]
    person: NotRequired[str | None]


class UsageReply(CursorFrame):
    usage: list[UsageRow]
    total: Figures
    """Of the whole range, as it was when the first page was read."""
    basis: str


class _Cursor(NamedTuple):
    """It carries the total, so that a later page reads only its own days."""

    day: date | None = None
    skip: Annotated[int, Meta(ge=0, le=10**9)] = 0
    sums: tuple[_Count | None, ...] = ()


def report_usage(context: Context, query: UsageQuery) -> Page[UsageRow]:
    """Turns, tokens and cost, subagents included, for whole days, newest first."""
    cursor, names = _parse(query.cursor), query.by.split(",")
    reader, zone = ProjectReader.of(context), days.zone_named(query.time_zone)
    first = days.day_in(query.since, zone) if query.since else date.min
    last = days.day_in(query.until, zone) if query.until else date.max
    usage = UsageRange(reader, query.scope, first, min(cursor.day or last, last), zone)
    report = (context.store, reader.allowed, query.by, query.scope, query.person, first, last, zone)
    ranking = kept = rankings.kept((report, cursor.sums))
    if ranking is None:
        ranking = _ranked(_groups(usage, query.person, names, cursor.skip + query.limit + 1), names)
    if cursor.sums:
        total = Totals.of(dict(zip(_SUMS, cursor.sums, strict=True)), {})
    elif "day" in names:
        total = Totals.sum(_groups(usage, query.person, [], 1).values())
    else:
        total = Totals.sum(totals for _, totals in ranking)
    sums = tuple(map(total.figure, _SUMS))

    def frame(count: int) -> Json:
        end, onward = cursor.skip + count, None
        if end < len(ranking):
            onward = _cursor_at([_day_of(group, names) for group, _ in ranking[: end + 1]], sums)
            if "day" not in names and not kept:
                rankings.keep((report, sums), ranking)
        return {"total": _figures(total), "basis": _BASIS, "nextCursor": onward}

    rows = [
        cast(UsageRow, {**dict(zip(names, group, strict=True)), **_figures(totals)})
        for group, totals in ranking[cursor.skip : cursor.skip + query.limit]
    ]
    return Page("usage", rows, frame)


def _ranked(groups: dict[tuple[object, ...], Totals], names: list[str]) -> rankings.Ranking:
    """The newest day first, and in it the dearest."""
    by_name = sorted(groups.items(), key=lambda item: str(item[0]))
    return sorted(
        by_name,
        key=lambda item: (_day_of(item[0], names) or "", item[1].figure("cost") or 0),
        reverse=True,
    )


def _day_of(group: tuple[object, ...], names: list[str]) -> str | None:
    return str(group[names.index("day")]) if "day" in names else None


def _groups(
    usage: UsageRange, person: str | None, names: list[str], enough: int
) -> dict[tuple[object, ...], Totals]:
    """All groups or, by day, at least `enough` whole ones before any that may be partial."""
    groups: defaultdict[tuple[object, ...], Totals] = defaultdict(Totals)
    for stretch in usage.stretches(by_day="day" in names):
        for used in stretch.used:
            if not person or (used.person or "").lower() == person.lower():
                groups[tuple(getattr(used, name) for name in names)].add(used.totals)
        if "day" in names and len(groups) >= enough:
            place = names.index("day")
            if sum(str(group[place]) > stretch.open_day for group in groups) >= enough:
                break
    return groups


def _cursor_at(days_so_far: list[str | None], sums: tuple[int | None, ...]) -> str:
    """At the last of the rows whose days these are."""
    return pack_cursor((days_so_far[-1], days_so_far.count(days_so_far[-1]) - 1, sums))


def _parse(text: str | None) -> _Cursor:
    if not text:
        return _Cursor()
    cursor = unpack_cursor(text, _Cursor)
    if len(cursor.sums) != len(_SUMS) or max(filter(None, cursor.sums), default=0) > 10**30:
        raise bad_cursor()
    return cursor


def _figures(totals: Totals) -> Figures:
    return {
        "turns": totals.figure("turns") or 0,
        "tokens": totals.tokens(),
        "costUsd": from_millionths(totals.figure("cost")),
        "unpriced": totals.figure("unpriced") or 0,
        **totals.cost_bound(),
    }


REPORT_USAGE = Operation("GET", "/api/gv/usage", report_usage, READERS, UsageReply)
OPERATIONS = (REPORT_USAGE,)

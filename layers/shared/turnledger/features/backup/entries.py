"""Everything in a store but its tokens, as lines, in an order that can be restored line by line.

Each source starts at a position, inclusive, which is a path of places in nested lists.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict

from turnledger.base.ids import digest
from turnledger.base.jsontext import Json, encode
from turnledger.base.storage.interface import DamagedData, Key, MissingBlob, Store
from turnledger.base.storage.listing import Source, all_positions
from turnledger.base.storage.tables import FIRST, R, Table, id_at
from turnledger.features.access.people import EVERYONE, PEOPLE
from turnledger.features.backup import lines
from turnledger.features.backup.damage import DAMAGE, read_each
from turnledger.features.backup.versions import version_line
from turnledger.record import lists
from turnledger.record.audit import AUDIT, EVERYTHING
from turnledger.record.decisions import DECISIONS, Decision
from turnledger.record.feedback import DELIVERIES
from turnledger.record.flows import FLOWS, SESSIONS, Flow, Session
from turnledger.record.kontasks import KONTASKS, PARTS, Kontask, read_document
from turnledger.record.prices import PRICES_KEY, team_prices
from turnledger.record.projects import ALIASES, PROJECTS, Alias, Project
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import TURNS, Turn

_BATCH, _MOST_DAMAGED, _DOCUMENT_READS = 50, 1000, 3
_PAST_ALL = "}"
"""A place in a list after every record's."""

Position = tuple[str, ...]


class Entry(NamedTuple):
    """One line, in pieces that are read only when they are wanted."""

    version: str
    pieces: Sequence[Callable[[], bytes]]
    position: Position = ()
    turn: Turn | None = None
    """The turn whose log the pieces read."""
    damaged: str | None = None
    """The record that this line stands in for, as it cannot be read."""

    def stand_in(self) -> "Entry":
        """The line to give once the turn's log has proved to be damaged."""
        assert self.turn
        return _stand_in(TURNS.name, self.turn.key)._replace(position=self.position)

    def under(self, place: str) -> "Entry":
        return self._replace(position=(place, *self.position))


_Source = Callable[[Position], Iterator[Entry]]


def entries(
    reader: ProjectReader, start: Position, *, turn_versions: bool = False
) -> Iterator[Entry]:
    """People, tombstones and the audit log are in no project: only a caller with all gets them."""
    store = reader.store
    people, deleted, audit = (
        [Source(name)] * (reader.allowed is None) for name in (EVERYONE, lists.DELETED, EVERYTHING)
    )

    def each(table: Table[R], held: list[Source], line: Callable[[str, R], Json]) -> _Source:
        return _listed(store, table, held, lambda id, record: _one(line(id, record)))

    def turns_of(session_id: str) -> _Source:
        return _listed(store, TURNS, [Source(lists.of_session(session_id))], turn)

    turn = partial(_turn, reader, as_version=turn_versions)
    session = partial(_session, reader, turn)
    sources: list[_Source] = [
        _one(lines.HeaderLine.of(format=lines.EXPORT_FORMAT)),
        _listed(store, PROJECTS, [Source(lists.PROJECTS)], partial(_project, reader)),
        each(
            PEOPLE, people, lambda _, one: lines.PersonLine.of(one, prefixes=one.prefixes or None)
        ),
        partial(_prices, reader),
        each(TURNS, deleted, _deleted_turn),
        each(SESSIONS, deleted, lambda _, session: _deleted(lines.DeletedSessionLine, session)),
        each(FLOWS, deleted, lambda _, flow: _deleted(lines.DeletedFlowLine, flow)),
        each(FLOWS, reader.broad(lists.FLOWS), lambda _, flow: lines.FlowLine.of(flow)),
        _listed(store, SESSIONS, reader.broad(lists.SESSIONS), session, salvage=turns_of),
        each(KONTASKS, reader.broad(lists.KONTASKS), partial(_kontask, store)),
        each(DECISIONS, reader.broad(lists.DECISIONS), _decision),
        each(AUDIT, audit, lambda id, entry: lines.AuditLine.of(entry, id=id)),
    ]
    damaged = partial(_damaged_rows, reader, partial(_in_turn, sources))
    return _in_turn([*sources, damaged, _one(lines.EndLine.of())], start)


def turn_entries(reader: ProjectReader, key: str) -> Iterator[Entry]:
    """One turn's line, or none if it is gone."""
    turn = TURNS.get(reader.store, key)
    return _turn(reader, key, turn)(()) if turn else iter(())


def _one(line: Json) -> _Source:
    text = encode(line) + b"\n"
    return lambda _: iter([Entry(digest(text.decode()), [lambda: text])])


def _stand_in(kind: str, id: str) -> Entry:
    entry = next(_one(lines.DamagedLine.of(kind=kind, id=id))(()))
    return entry._replace(damaged=f"{kind} {id}")


def _row_stand_in(key: Key) -> Entry:
    kind, _, id = key.partition.partition("#")
    return _stand_in(KONTASKS.name if kind == PARTS.name else kind, id)


def _in_turn(sources: Sequence[_Source], start: Position) -> Iterator[Entry]:
    for number, source in enumerate(sources):
        place = f"{number:03}"
        if (place,) >= start[:1]:
            yield from _within(place, source, start)


def _within(place: str, source: _Source, start: Position) -> Iterator[Entry]:
    return (entry.under(place) for entry in source(start[1:] if start[:1] == (place,) else ()))


def _listed(
    store: Store,
    table: Table[R],
    held: list[Source],
    expand: Callable[[str, R], _Source],
    salvage: Callable[[str], _Source] | None = None,
) -> _Source:
    """`salvage` gives what lies under a record that is itself damaged."""

    def records(start: Position) -> Iterator[Entry]:
        positions = all_positions(store, table, held, start[0] if start else FIRST)
        while places := list(islice(positions, _BATCH)):
            ids = list(map(id_at, places))
            for place, id, record in zip(places, ids, read_each(store, table, ids), strict=True):
                try:
                    if isinstance(record, Exception):
                        if salvage:
                            yield from _within(place, partial(_in_turn, [salvage(id)]), start)
                        raise record
                    if record is not None:
                        yield from _within(place, expand(id, record), start)
                except DAMAGE:
                    yield _stand_in(table.name, id).under(_PAST_ALL).under(place)

    def source(start: Position) -> Iterator[Entry]:
        with suppress(*DAMAGE):
            if start[:1] != (_PAST_ALL,):
                yield from records(start)
                return
        yield _stand_in("list", held[0].name).under(_PAST_ALL)

    return source


def _prices(reader: ProjectReader, start: Position) -> Iterator[Entry]:
    """They come before the turns, which a restore prices."""
    try:
        prices = team_prices(reader.store) if reader.allowed is None else ()
    except DAMAGE:
        return iter([_row_stand_in(PRICES_KEY)])
    return _in_turn([_one(lines.PriceLine.of(price)) for price in prices], start)


def _damaged_rows(reader: ProjectReader, earlier: _Source, start: Position) -> Iterator[Entry]:
    """A damaged key hides its row from every list, so only a pass over all rows can name it.

    Earlier pages may have named others, so their records are gone through again to leave those out.
    """
    try:
        keys = reader.store.damaged_rows() if reader.allowed is None else []
    except DAMAGE:
        keys = [Key("rows#-")]
    found = list(map(_row_stand_in, keys[:_MOST_DAMAGED]))
    named = {entry.damaged for entry in earlier(())} if found else set()
    for number, entry in enumerate(found):
        if entry.damaged not in named and (place := f"{number:04}",) >= start[:1]:
            yield entry.under(place)
        named.add(entry.damaged)


def _deleted(line: type[lines.DeletionLine], tombstone: Session | Flow) -> Json:
    return line.of(tombstone, deleted_at=tombstone.created_at, deleted_by=tombstone.created_by)


def _deleted_turn(key: str, turn: Turn) -> Json:
    return lines.DeletedTurnLine.of(
        turn,
        first_name=key,
        parent_turn_id=turn.parent,
        deleted_at=turn.posted_at,
        deleted_by=turn.posted_by,
    )


def _project(reader: ProjectReader, id: str, project: Project) -> _Source:
    if not reader.sees(id):
        return partial(_in_turn, [])

    def alias_line(id: str, alias: Alias) -> _Source:
        return _one(lines.AliasLine.of(alias, id=id))

    aliases = _listed(reader.store, ALIASES, [Source(lists.of_project(id))], alias_line)
    into = project.merged_into if reader.sees(project.merged_into or "") else None
    return partial(_in_turn, [_one(lines.ProjectLine.of(project, merged_into=into)), aliases])


def _session(
    reader: ProjectReader, turn_line: Callable[[str, Turn], _Source], id: str, session: Session
) -> _Source:
    store = reader.store
    if session.deleted:
        return partial(_in_turn, [])
    turns = _listed(store, TURNS, [session.source()], turn_line)
    return partial(
        _in_turn,
        [
            _one(lines.SessionLine.of(session, flow_id=reader.flow_id(session.flow_id))),
            turns,
            partial(_told, store, id),
        ],
    )


def _told(store: Store, session_id: str, start: Position) -> Iterator[Entry]:
    for delivery in DELIVERIES.under(store, session_id, start[0] if start else FIRST):
        at, _, id = delivery.notice.partition("#")
        line = lines.ToldLine.of(
            session_id=session_id,
            decision_id=id,
            verdict_at=at,
            turn_id=delivery.turn,
            to=delivery.to or None,
        )
        yield from _within(delivery.notice, _one(line), start)


def _turn(reader: ProjectReader, key: str, turn: Turn, *, as_version: bool = False) -> _Source:
    """A piece for each block of events, so that a page of a huge turn reads only its own part."""
    store = reader.store
    if turn.state == "deleted" or not reader.sees(turn.project):
        return partial(_in_turn, [])
    if as_version:
        return _one(version_line(turn))

    def opening() -> bytes:
        names = {"id": turn.id, "requestId": turn.request_id, "sessionId": turn.session_id}
        links = {"parentTurnId": turn.parent, "sequence": turn.sequence}
        known = names | {name: value for name, value in links.items() if value is not None}
        posted = turn.envelope(store) | known | ({"partial": True} if turn.partial else {})
        # Sorted, since the order of an envelope's members depends on how the turn grew.
        members = msgspec.Raw(msgspec.json.encode(posted, order="sorted"))
        check = turn.check and msgspec.structs.replace(turn.check, void=False)
        line = lines.TurnLine.of(turn, first_name=key, check=check, turn=members)
        return encode(line).removesuffix(b"}}") + b',"workingHistory":['

    def block(first: int, end: int) -> bytes:
        events = turn.log.read(store, "events", msgspec.Raw, range(first, end))
        return (b"," if first else b"") + b",".join(events)

    blocks = [partial(block, *span) for span in pairwise(turn.log.series["events"].lines)]
    version = digest(turn.log.blob, turn.state, turn.check and turn.check.at)
    return lambda _: iter([Entry(version, [opening, *blocks, lambda: b"]}}\n"], turn=turn)])


def _kontask(store: Store, id: str, kontask: Kontask) -> Json:
    for _ in range(_DOCUMENT_READS):
        with suppress(MissingBlob):
            document = read_document(store, id)
            return lines.KontaskLine.of(kontask, **asdict(kontask.place), document=document)
    if KONTASKS.get(store, id) == kontask:
        raise DamagedData(f"The document of kontask {id} is missing.")
    raise MissingBlob(id)  # It was changed or deleted meanwhile, so the page starts again.


def _decision(_: str, decision: Decision) -> Json:
    return lines.DecisionLine.of(decision, **asdict(decision.place))

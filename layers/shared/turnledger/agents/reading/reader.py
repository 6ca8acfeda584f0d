"""What every format's reader shares: the loop over lines, and reports of what was skipped."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct

from turnledger.agents.reading.decoding import RecordDecoder
from turnledger.agents.reading.lines import Line, as_object, split_joined
from turnledger.agents.reading.turn import Draft, is_usable, usable_id
from turnledger.agents.reading.unknown import may_hold_content
from turnledger.base import times
from turnledger.base.errors import Invalid
from turnledger.base.jsontext import Json

R = TypeVar("R")


class Skipped(Struct, frozen=True):
    """Something in a file that became part of no turn. Lines count from 1."""

    file: str
    line: int
    reason: str
    lost: bool = False
    """Work may be missing from the ledger because of it."""


class Located(NamedTuple):
    """A turn, and the line of its file at which it starts."""

    line: int
    turn: Json


class Source(NamedTuple):
    """Where lines come from. Without a `path`, no neighbouring file is consulted."""

    name: str
    path: Path | None = None
    prompt: str | None = None


class Checkpoint(NamedTuple):
    """A line from which a new reader, given `state`, reads on as this one did."""

    number: int
    offset: int
    state: Json


class _Unknown(NamedTuple):
    line: int
    at: str
    type: str
    record: Json


class Rewind(Exception):
    """A reader that began at a checkpoint met a record that depends on the lines before it."""


class Reader(ABC, Generic[R]):
    """Makes turns of one file's records. A subclass knows one format."""

    name = ""
    title = ""
    """What a person would call a file in this format."""
    version = 1
    """Raised when a file that was read before would now give other turns."""
    decoder: RecordDecoder[R]
    has_turn_per_line = False
    """Each record is a whole turn that something else made, and is passed on as it is."""
    suffixes: tuple[str, ...] = (".jsonl", ".ndjson", ".json", ".jsonl.zst")
    """Of the files that are read when a folder is imported."""
    companions: tuple[str, ...] = ()
    """Patterns for the files and folders that lie among transcripts, and are none."""

    def __init__(self, source: Source, state: Json | None = None) -> None:
        self.source = source
        self.line = Line(1, 0, b"")
        self.awaits_parent = False
        self._ready: list[Located | Skipped] = []
        self._reported: set[str] = set()
        self._lost_fields: list[str] = []
        self._unplaced: list[_Unknown] = []
        # Lines at which a new reader would not read on as this one did.
        self._unsafe_starts: set[int] = set()

    @staticmethod
    @abstractmethod
    def recognises(record: Json) -> bool:
        """Whether this record shows that its file is in this format."""

    @staticmethod
    def records_in(path: Path, session_id: str | None) -> Iterator[Line] | None:
        """For a format that is not JSON text, such as a database: its records, each as JSON.

        None if the file is of another format. A `Line` with a `problem` reports what is unreadable.
        With a `session_id`, only that session and its subagents are wanted.
        """
        return None

    @staticmethod
    def files_beside(path: Path) -> list[Path]:
        """The other files in which a change may give this one other turns."""
        return []

    @staticmethod
    def own_entries(folder: Path, names: list[str]) -> list[str] | None:
        """In a folder of the agent's own, the only names that are or lead to transcripts."""
        return None

    @staticmethod
    def is_subagent_file(name: str) -> bool:
        """Whether a file of this name must be read after the others in its folder."""
        return False

    @staticmethod
    def cwd_of(record: Json) -> object:
        return record.get("cwd")

    @staticmethod
    def cwd_beside(path: Path) -> str:
        """A session's folder, if the agent notes it outside the transcript."""
        return ""

    @staticmethod
    def lineage_of(record: Json) -> list[object]:
        """What a file's first such record shares with other files that may hold the same turns."""
        return []

    @staticmethod
    def default_folders() -> list[Path]:
        """Where the agent keeps its transcripts."""
        return []

    @staticmethod
    def subagent_files(session: Path) -> list[Path]:
        return []

    @abstractmethod
    def take(self, record: R) -> None:
        """Take in the record on `self.line`, and `emit` the turns that it closes."""

    @abstractmethod
    def finish(self) -> None:
        """Emit the turns still open, holding back whatever a later line could change."""

    def open_turn(self) -> Draft | None:
        """The turn that unknown records and unreadable lines belong to."""
        return None

    def checkpoint(self) -> Checkpoint | None:
        """Where to start when the file has grown; None for its first line."""
        return None

    def safe_checkpoint(self) -> Checkpoint | None:
        point = self.checkpoint()
        return None if point and point.number in self._unsafe_starts else point

    def read(self, lines: Iterable[Line]) -> Iterator[Located | Skipped]:
        for self.line in lines:
            if problem := self._take_line():
                self._take_broken(problem)
            if self._ready:
                yield from self._ready
                self._ready.clear()
        self.finish()
        for unknown in self._unplaced:
            reason = f"Records of the unknown type {unknown.type[:60]!r} are part of no turn."
            self.skip_once(unknown.type, reason, unknown.line)
        yield from self._ready

    def _take_line(self) -> str:
        """Take the record on `self.line`, or say why there is none."""
        if self.line.problem:
            return self.line.problem
        if b"{" not in self.line.data:  # A file may have millions, and parsing one fails slowly.
            return "This is not a JSON object."
        lost = self._lost_fields = []
        try:
            record = self.decoder.decode(self.line.data, lost)
        except Invalid as error:
            return str(error)
        self.take(record)
        if lost and (turn := self.open_turn()):
            turn.left_out(lost)
        if self._unplaced and (turn := self.open_turn()):
            self._unsafe_starts.add(turn.line)
            self._place_unknown(turn)
        return ""

    def _take_broken(self, problem: str) -> None:
        pieces = split_joined(self.line, self.recognises) if b"{" in self.line.data else []
        if not pieces:
            self._report_broken(problem)
            return
        self._unsafe_starts.add(self.line.number)
        for self.line in pieces:
            if problem := self._take_line():
                self._report_broken(problem)

    def _report_broken(self, problem: str) -> None:
        if not (self.line.problem or self.line.data.endswith(b"\n")):
            self.skip("The last line is half-written.", lost=True)
            return
        self.skip(problem, lost=bool(self.line.problem) or self.has_turn_per_line)
        # A stray comma or a code fence is no record, so nothing went unseen.
        if (self.line.problem or b"{" in self.line.data or b'"' in self.line.data) and (
            turn := self.open_turn()
        ):
            turn.gap("unread_record", f"Line {self.line.number} of the transcript is unreadable.")

    def take_unknown(self, record_type: str, at: str = "") -> None:
        """Keep the record on `self.line` in the open turn or the next, unless it is bookkeeping."""
        self._lost_fields.clear()
        if may_hold_content(record := as_object(self.line)):
            self._unplaced.append(_Unknown(self.line.number, at, record_type, record))
            if turn := self.open_turn():
                self._place_unknown(turn)

    def _place_unknown(self, turn: Draft) -> None:
        for unknown in self._unplaced:
            turn.keep_unknown(unknown.at, unknown.type, unknown.record)
        self._unplaced.clear()

    def emit(self, line: int, turn: Json) -> None:
        if not self.has_turn_per_line:
            turn["reader"] = {"name": self.name, "version": self.version}
        self._ready.append(Located(line, turn))

    def skip(self, reason: str, line: int | None = None, *, lost: bool = False) -> None:
        self._ready.append(Skipped(self.source.name, line or self.line.number, reason, lost))

    def session_id(self, given: str) -> str:
        """The session's own id if it is usable, else one made of the file's name."""
        stem = Path(self.source.name).stem
        return given if is_usable(given) else usable_id(stem, stem)

    def time(self, value: str | float | None) -> str:
        """A record's time as it is stored, or "" when it has none."""
        if not value:
            return ""
        try:
            return times.normalise(value)
        except ValueError as error:
            self.skip_once("a time", f"Times like this one are left out: {error}.")
            return ""

    def skip_once(self, kind: str, reason: str, line: int | None = None) -> None:
        if kind not in self._reported:
            self._reported.add(kind)
            self.skip(reason, line)

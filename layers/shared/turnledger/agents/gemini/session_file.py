"""A Gemini CLI session: JSON Lines, or the single object of releases before spring 2026.

The CLI writes a message again as it changes, and later masks, rewinds or compresses its history.
A turn is what happened, so a later state of a message only adds to it.
"""

from collections.abc import Iterator
from glob import escape
from itertools import zip_longest
from pathlib import Path

import msgspec

from turnledger.agents.gemini import folders
from turnledger.agents.gemini.prompts import Said, read_user_message, thanks_for_summary
from turnledger.agents.gemini.records import (
    Message,
    Record,
    images_of,
    text_of,
)
from turnledger.agents.gemini.thread import Thread
from turnledger.agents.gemini.tools import spawning_calls
from turnledger.agents.reading.decoding import RecordDecoder
from turnledger.agents.reading.parents import Parent, find_parent
from turnledger.agents.reading.reader import Reader, Source
from turnledger.agents.reading.turn import Draft, child_id, usable_id
from turnledger.base.jsontext import Json, strings_in, text_at

_NOTICES = ("info", "warning", "error")
# A session that has named no path of its project by then is not searched further.
_RECORDS_FOR_CWD = 200
_INTERRUPTED = "[The previous response was interrupted"


class SessionReader(Reader[Record]):
    name = "gemini"
    title = "a Gemini CLI session"
    decoder = RecordDecoder(Record)

    def __init__(self, source: Source, state: Json | None = None) -> None:
        super().__init__(source, state)
        self._header = Record()
        self._cwd = folders.noted_root(source.path) if source.path else ""
        self._turn: Thread | None = None
        self._texts: dict[str, int] = {}
        """By id, a hash of each message's first text."""
        self._prompts: set[int] = set()
        self._is_copying = False
        self._count = 0
        # Only the next message shows whether this one is a prompt or a summary.
        self._held: tuple[int, Message] | None = None

    @staticmethod
    def recognises(record: Json) -> bool:
        """By its header, or if that is damaged by a later record."""
        is_header = "projectHash" in record or {"messages", "startTime"} <= record.keys()
        is_later = "$set" in record or record.get("type") == "gemini"
        return is_header if "sessionId" in record else is_later

    @staticmethod
    def cwd_of(record: Json) -> object:
        return folders.root_in(strings_in(record), text_at(record, "projectHash"))

    cwd_beside = staticmethod(folders.noted_root)

    @staticmethod
    def lineage_of(record: Json) -> list[object]:
        return [record.get("sessionId")]

    @staticmethod
    def default_folders() -> list[Path]:
        return [folders.gemini_folder() / "tmp"]

    @staticmethod
    def own_entries(folder: Path, names: list[str]) -> list[str] | None:
        if folder.name == ".gemini" and "tmp" in names:
            return ["tmp"]
        is_projects = folder.parts[-3:-1] == (".gemini", "tmp") or folders.ROOT_FILE in names
        if is_projects or {folders.CHATS, "logs.json"} <= set(names):
            return [folders.CHATS]
        return None

    @staticmethod
    def subagent_files(session: Path) -> list[Path]:
        return sorted(session.parent.glob(f"{escape(session.stem[-8:])}*/*.json*"))

    def open_turn(self) -> Draft | None:
        self._take_held()
        return self._turn

    def take(self, record: Record) -> None:
        if record.session_id and not record.id:
            self._header = record
            self._find_cwd([record.directories, record.messages])
            for message in record.messages:
                self._take_message(message)
        elif record.update and record.update.messages is not None:
            self._take_history(record.update.messages)
        elif record.patch or record.rewind_to:
            self._take_held()
            self._is_copying = False
        elif record.type in ("user", "gemini", *_NOTICES):
            self._find_cwd([record])
            self._take_message(record)
        elif not record.update:
            self._take_held()
            self.take_unknown(record.type or "untyped", self.time(record.timestamp))

    def finish(self) -> None:
        self._take_held()
        self._find_error()
        self._emit()

    def _find_error(self, until: str = "") -> None:
        if self._turn:
            self._turn.cwd = self._cwd
            self._turn.take_reported_error(until, self.source.path)

    def _close(self, turn: Thread, at: str) -> None:
        self._find_error(at)
        turn.close()

    def _emit(self) -> None:
        if turn := self._turn:
            turn.cwd = turn.session_cwd = self._cwd
            self.emit(turn.line, turn.as_turn())

    def _find_cwd(self, records: list[object]) -> None:
        if not self._cwd and self._count < _RECORDS_FOR_CWD:
            texts = strings_in(msgspec.to_builtins(records))
            self._cwd = folders.root_in(texts, self._header.project_hash)

    def _take_history(self, messages: list[Message]) -> None:
        """Some releases restate the whole history, with copies under new ids."""
        self._find_cwd([messages])
        for message, following in zip_longest(messages, messages[1:]):
            self._is_copying = True
            is_copy = following and following.is_made_up and not thanks_for_summary(following)
            if message.id not in self._texts and not (message.type == "user" and is_copy):
                self._take_message(message)
        self._take_held()
        self._is_copying = False

    def _take_message(self, message: Message) -> None:
        self._take_held(is_summary=thanks_for_summary(message))
        self._count += 1
        key, at = message.id or f"#{self._count}", self.time(message.timestamp)
        text, is_new = hash(text_of(message.content)), key not in self._texts
        was_rewritten = self._texts.setdefault(key, text) != text
        turn = self._turn
        if message.type == "gemini" and (is_new or (turn and key in turn.replies)):
            self._take_reply(message, key, at)
        elif was_rewritten:
            self.skip(f"The agent rewrote the message {key[:60]}; its first wording is kept.")
        elif is_new and message.type == "user":
            self._held = self.line.number, message
        elif is_new and turn and message.type in _NOTICES:
            turn.take_notice(message, at)
        elif is_new and turn:
            turn.keep_unknown(at, message.type, msgspec.to_builtins(message))

    def _take_held(self, *, is_summary: bool = False) -> None:
        if not self._held:
            return
        (line, message), self._held = self._held, None
        said, at = read_user_message(message), self.time(message.timestamp)
        said = said._replace(kind="summary") if is_summary else said
        if said.kind in ("start", "summary"):
            self._is_copying = True  # The history that stays is written again, under new ids.
        elif self._is_copying and self._texts.get(message.id) in self._prompts:
            return
        self._prompts.add(hash(text_of(message.content)))
        if said.kind == "prompt" and not (self._turn and self._header.kind == "subagent"):
            self._begin(line, message, said, at).note("user", at, "", images_of(message.content))
        elif self._turn and said.kind not in ("start", "context"):
            self._turn.take_responses(message, at)
            self._turn.note("system", at, said.text)
            if said.kind == "summary":
                self._turn.uncounted("a compression")

    def _begin(self, line: int, message: Message, said: Said, at: str) -> Thread:
        if self._turn:
            self._close(self._turn, at)
            self._emit()
        session = self.session_id(self._header.session_id)
        id = usable_id(message.id if len(message.id) > 16 else "", session, message.id, at)
        turn = Thread(line, id, session, self.name, prompt=said.text, started=at, request=message)
        turn.fields["requestId"] = said.request_id or id
        if self._header.kind == "subagent":
            self._adopt(turn)
        self._turn = turn
        return turn

    def _adopt(self, turn: Draft) -> None:
        path = self.source.path
        session = folders.parent_session(path) if path else ""
        # Before subagents had a folder, each had the id of its parent's session.
        agent_id = turn.session_id if session else turn.id
        turn.session_id = usable_id(session, session) if session else turn.session_id
        parent = next(self._parents(turn, agent_id), None)
        self.awaits_parent = parent is None
        parent = parent or Parent(turn.session_id, turn.session_id)
        turn.id = child_id(turn.session_id, agent_id)
        turn.fields = {"parentTurnId": parent.turn_id, "task": parent.task, "agentId": agent_id}

    def _parents(self, turn: Draft, agent_id: str) -> Iterator[Parent]:
        if (path := self.source.path) and folders.parent_session(path):
            for file in folders.session_files(path.absolute().parents[1], turn.session_id)[::-1]:
                if parent := find_parent(
                    type(self),
                    file,
                    at=turn.started,
                    agent_id=agent_id,
                    prompt=turn.prompt,
                    calls=spawning_calls,
                ):
                    yield parent

    def _take_reply(self, message: Message, key: str, at: str) -> None:
        if message.is_made_up and not (message.tokens and self._turn):
            if self._turn and not self._is_copying and _INTERRUPTED in text_of(message.content):
                self._close(self._turn, at)
            return
        self._is_copying = False
        turn = self._turn or self._begin(self.line.number, message, Said("prompt", ""), at)
        call_times = [self.time(call.timestamp) for call in message.tool_calls or ()]
        turn.take_reply(key, message, at, call_times)

"""The turns of one OpenCode session.

OpenCode updates a message's parts in place. So that a turn only grows, a reply that is still being
written is read up to its first part that can change.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from turnledger.agents.opencode.records import Info, Message, Part, Tokens
from turnledger.agents.opencode.replies import add_result, images_at, subagent_of
from turnledger.agents.reading.decoding import RecordDecoder
from turnledger.agents.reading.turn import Draft, Request, usable_id
from turnledger.agents.reading.unknown import may_hold_content
from turnledger.base.context_tags import CONTEXT_OPEN
from turnledger.base.jsontext import Json, text_at

_PARTS = RecordDecoder(Part)
_BOOKKEEPING = ("step-start", "step-finish", "snapshot", "patch", "agent", "compaction")
_SAID = ("text", "file", "subtask")
_KNOWN = (*_SAID, *_BOOKKEEPING, "reasoning", "tool", "retry")
_USERS_COMMAND = "The following tool was executed by the user"
_DECLINED = ("The user rejected permission", "The user dismissed")


class Session(Struct):
    info: Info
    time: Callable[[float], str]
    saved_outputs: Path | None
    turn: Draft | None = None
    closed: list[Draft] = []
    spawns: dict[str, list[tuple[str, str, str]]] = {}
    """By a subagent's session: the time, the turn and the description of each call of it."""
    _reply: Message | None = None
    """The latest. It is held until it is known to be whole, or to be the last."""
    _prompts: list[tuple[int, Message]] = []
    _is_aside: bool = False

    def take(self, line: int, message: Message) -> None:
        if message.info.was_copied_into(self.info):
            return
        if message.info.role == "user":
            self._prompts.append((line, message))
        else:
            self._take_held_reply(is_whole=True)
            self._take_prompts()
            self._reply = message
        if self._reply and (self._reply.info.time.completed or self._reply.info.error):
            self._take_held_reply(is_whole=True)
        # A prompt's parts are written after it.
        if not self._reply and message.parts:
            self._take_prompts()

    def finish(self) -> Iterator[Draft]:
        """A prompt behind an unfinished reply waits: it may yet join the turn."""
        self._take_held_reply(is_whole=False)
        yield from self.closed
        if self.turn:
            yield self.turn

    def _take_prompts(self) -> None:
        for line, message in self._prompts:
            self._take_prompt(line, message)
        self._prompts.clear()

    def _take_prompt(self, line: int, message: Message) -> None:
        at, (parts, lost) = self.time(message.info.time.created), _parts_of(message)
        said = [part for part in parts if part.type in _SAID and not part.synthetic]
        text = "\n".join(filter(None, (part.text or part.prompt for part in said))).strip()
        images = images_at(part.url for part in said)
        turn = self.turn
        self._is_aside = any(part.synthetic and part.text == _USERS_COMMAND for part in parts)
        if said and turn and turn.outcome == "running" and "" < at < turn.ended:
            turn.note("user", at, text, images)
        elif said or not parts:
            turn = self._begin(line, message.info, text)
            if not parts:
                turn.gap("unread_record", "The prompt's text is missing from OpenCode's files.")
            turn.note("user", at, "", images)
        elif turn and not self._is_aside:
            for part in (part for part in parts if not part.text.startswith(CONTEXT_OPEN)):
                turn.note("system", at, part.text)
        if turn:
            turn.left_out(lost)
            for part, stored in zip(parts, message.parts, strict=True):
                if part.type not in (*_SAID, *_BOOKKEEPING):
                    _keep_unknown(turn, at, part, stored)

    def _begin(self, line: int, info: Info, prompt: str) -> Draft:
        is_first = not (self.turn or self.info.parent_id)
        if self.turn:
            self.turn.close()
            self.closed.append(self.turn)
        id, at = usable_id(info.id, self.info.id, line), self.time(info.time.created)
        self.turn = Draft(line, id, self.info.id, "opencode", self.info.directory, prompt, at)
        self.turn.session_cwd = self.info.directory
        if is_first:
            self.turn.uncounted("the session's title")
        return self.turn

    def _take_held_reply(self, *, is_whole: bool) -> None:
        if not (message := self._reply):
            return
        self._reply, info = None, message.info
        parts, lost = _parts_of(message)
        at, ended = self.time(info.time.created), self.time(info.time.completed)
        is_aside = self._is_aside or info.summary is True
        if is_aside and not self.turn:
            return
        turn = self.turn or self._begin(1, info, "")
        turn.left_out(lost)
        turn.cwd = text_at(info.path, "cwd") or turn.cwd
        steps = [part.tokens for part in parts if part.type == "step-finish" and part.tokens]
        for number, tokens in enumerate(steps or [info.tokens or Tokens()]):
            if any(spend := tokens.spend(info.model_id)) or steps or info.error:
                turn.requests[info.id, number] = Request(info.model_id, spend)
        if is_aside:
            turn.note("system", at, "\n".join(map(_aside, parts)).strip() if is_whole else "")
            return
        turn.model = info.model_id or turn.model
        turn.reach("running", at)
        for part, stored in zip(parts, message.parts, strict=True):
            if not self._take_part(turn, at, part, stored, is_whole=is_whole):
                return
        if ended or info.error:
            _end(turn, ended or at, info, parts)

    def _take_part(self, turn: Draft, at: str, part: Part, stored: Json, *, is_whole: bool) -> bool:
        """Whether the part is final. A call's start is set anew as it runs, so is not used."""
        if part.type in ("text", "reasoning"):
            if not (is_whole or part.time.end):
                return False
            if part.type == "text":
                turn.say(self.time(part.time.start) or at, part.text, final=False)
            else:
                turn.think(self.time(part.time.start) or at, part.text)
        elif part.type == "tool":
            if part.state.status == "pending":
                return is_whole
            turn.call(at, part.tool, part.call_id, part.state.input or {})
            if child := subagent_of(part):
                task = text_at(part.state.input, "description")
                self.spawns.setdefault(child, []).append((at, turn.id, task))
            if part.state.status == "running":
                return is_whole
            add_result(turn, self.time(part.state.time.end) or at, part, self.saved_outputs)
        elif part.type == "retry":
            turn.note("system", at, _error_text(part.error))
        elif part.type not in _BOOKKEEPING:
            _keep_unknown(turn, at, part, stored)
        return True


def _parts_of(message: Message) -> tuple[list[Part], list[str]]:
    """With the fields that decoding dropped. A part of an unknown type is kept whole instead."""
    lost: list[str] = []
    parts = [
        _PARTS.convert(part, lost if part.get("type") in _KNOWN else None) for part in message.parts
    ]
    return parts, lost


def _end(turn: Draft, at: str, info: Info, parts: list[Part]) -> None:
    reason = info.finish or next((part.reason for part in reversed(parts) if part.reason), "")
    was_declined = any(
        part.state.error.removeprefix("Error: ").startswith(_DECLINED) for part in parts
    )
    if text_at(info.error, "name") == "MessageAbortedError" or was_declined:
        turn.reach("interrupted", at)
    elif info.error:
        turn.note("error", at, _error_text(info.error))
        turn.reach("error", at)
    elif reason == "tool-calls" or (not turn.answer and reason in ("", "unknown")):
        turn.reach("running", at)
    else:
        turn.reach("completed", at)


def _aside(part: Part) -> str:
    """A compaction's summary, or a command that the user ran."""
    if part.type == "tool":
        return f"!{text_at(part.state.input, 'command')}\n{part.state.output}"
    return part.text if part.type == "text" else ""


def _error_text(error: object) -> str:
    data = error.get("data") if isinstance(error, dict) else None
    return text_at(data, "message") or text_at(error, "name")


def _keep_unknown(turn: Draft, at: str, part: Part, stored: Json) -> None:
    if may_hold_content(stored):
        turn.keep_unknown(at, part.type, stored)

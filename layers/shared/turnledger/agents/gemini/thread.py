"""One turn, made of messages that Gemini CLI writes again each time that they change."""

from pathlib import Path

from msgspec import Struct, field, structs

from turnledger.agents.gemini.error_reports import reported_error
from turnledger.agents.gemini.records import Message, ToolCall, parts_of, text_of
from turnledger.agents.gemini.results import ENDED, add_result
from turnledger.agents.reading.turn import Draft, Request
from turnledger.base.jsontext import as_text, strings_in

_CANCELLED = ("Request cancelled", "User cancelled the request")
_ERROR_CHARS = 4000


class _Reply(Struct):
    """How much of a message has been read."""

    text: str = ""
    thoughts: int = 0
    calls: set[str] = field(default_factory=set)


class Thread(Draft):
    replies: dict[str, _Reply] = field(default_factory=dict)
    request: Message | None = None
    """The last message to the model."""
    _unanswered: dict[str, ToolCall] = field(default_factory=dict)

    def take_reply(self, key: str, message: Message, at: str, call_times: list[str]) -> None:
        """Add what is new in this state of the message."""
        read = self.replies.setdefault(key, _Reply())
        self.model = message.model or self.model
        if message.tokens:
            self.requests[key] = Request(self.model, message.tokens.spend())
        for thought in (message.thoughts or [])[read.thoughts :]:
            read.thoughts += 1
            self.think(at, f"{thought.subject}\n{thought.description}".strip())
        if (text := text_of(message.content).strip()) not in ("", read.text):
            if key != next(reversed(self.replies)):
                self.note("text", at, text)
            else:
                self.answer = self.answer[:-1] if read.text else self.answer
                self.say(at, text, final=not read.calls)
            read.text = text
        for number, call in enumerate(message.tool_calls or ()):
            call.id = call.id or f"{key}-{number}"
            if call.id not in read.calls:
                read.calls.add(call.id)
                self._unanswered[call.id] = call
                self.call(at, call.name, call.id, call.args or {})
            if call.id in self._unanswered and (call.status in ENDED or call.result):
                self._answer(call_times[number] or at, call)

    def take_responses(self, message: Message, at: str) -> None:
        """Results also come as a user's message, which for a call cut short is their only place."""
        self.request = message
        for part in parts_of(message.content):
            response = part.function_response
            if response and (call := self._unanswered.get(response.id)):
                self._answer(at, structs.replace(call, result=part))

    def take_notice(self, message: Message, at: str) -> None:
        text = text_of(message.content)
        # After a turn has ended, an error is about something else, such as a mistyped command.
        if message.type == "error" and (self.outcome == "running" or text.startswith("[API Error")):
            self.note("error", at, text)
            self.reach("error", at)
            return
        self.note("system", at, text)
        if text.startswith(_CANCELLED):
            self.reach("interrupted", at)

    def take_reported_error(self, until: str, session: Path | None) -> None:
        """It is no event, since its file may be gone when the transcript is next read."""
        since = max(self.started, self.ended)
        if self.outcome != "running" or not (self.request and since):
            return
        if found := reported_error(self.request, self.cwd, since, until, session):
            at, text = found
            self.gap("other", f"Not in the transcript: the API error {text[:_ERROR_CHARS]}")
            self.reach("error", at)

    def _answer(self, at: str, call: ToolCall) -> None:
        del self._unanswered[call.id]
        add_result(self, at, call)
        if call.status == "cancelled":
            self.reach("interrupted", at)
        elif call.name == "complete_task" and call.status == "success":
            texts = strings_in(call.args)
            self.say(at, texts[0] if len(texts) == 1 else as_text(call.args), final=True)

"""Claude's messages as the events of a turn. Session files and stream-json hold the same ones."""

from pathlib import Path
from typing import Any, NamedTuple

from msgspec import field

from turnledger.agents.claude_code.messages import (
    SYNTHETIC,
    Block,
    Message,
    ResultDetails,
    Usage,
    images_in,
    is_known_block,
    text_of,
)
from turnledger.agents.claude_code.prompts import Kind, classify, teammate_words, unwrap
from turnledger.agents.claude_code.saved_outputs import FOLDER, saved_name
from turnledger.agents.reading.saved_outputs import whole_result
from turnledger.agents.reading.turn import Draft, Request, is_usable, within_depth
from turnledger.agents.reading.unknown import may_hold_content
from turnledger.base.jsontext import Json, as_text
from turnledger.base.spend import Spend

# The tool through which a run that was given a schema hands in its answer.
_ANSWERING_TOOL = "StructuredOutput"
# Requests made on the way to a message, which its own counts leave out.
_SIDE_REQUESTS = ("advisor_message", "compaction")


class SideRequest(NamedTuple):
    message: object
    place: int


class Thread(Draft):
    """A turn that is made of Claude's messages."""

    session_file: Path | None = None
    """Beside which its long outputs are saved."""
    _answers: dict[str, Any] = field(default_factory=dict)
    _calls: set[tuple[str, str]] = field(default_factory=set)
    _answered: set[str] = field(default_factory=set)

    def take_prompt(self, message: Message, at: str) -> None:
        parts = [unwrap(block.text) for block in message.blocks]
        self.prompt = "\n".join(teammate_words(words) for words, _ in parts if words)
        for _, wrappers in parts:
            for wrapper in wrappers:
                self.note("system", at, wrapper)
        self.note("user", at, "", images_in(message.blocks))

    def take_assistant(self, message: Message, at: str, *, uuid: str, failed: bool) -> None:
        if is_usable(uuid):
            # A session's file and its stream-json give one run two ids, but agree on this one.
            self.fields.setdefault("firstReplyId", uuid)
        if failed:
            self.reach("error", at)
        if failed or message.model == SYNTHETIC:
            self.note("error" if failed else "system", at, text_of(message.content))
            return
        self.model = message.model or self.model
        if message.usage:
            self._count(message, message.usage)
        for block in message.blocks:
            if block.type == "text":
                self.say(at, block.text, final=message.stop_reason != "tool_use")
            elif block.type in ("thinking", "redacted_thinking"):
                self.think(at, block.thinking)
            elif block.type.endswith("tool_use"):
                self._call_once(message, block, at)
            elif block.type.endswith("tool_result"):
                self._take_result(block, at, None)

    def take_user(
        self, message: Message, at: str, details: object = None, *, injected: bool = False
    ) -> None:
        """Take a `user` message that starts no turn: results, or words in the middle of one."""
        for block in message.blocks:
            if block.type == "tool_result":
                self._take_result(block, at, details)
                details = None
            elif block.type == "text":
                self.take_words(block.text, at, injected=injected)
            elif block.type == "image":
                self.note("user", at, "", images_in([block]))

    def take_words(self, text: str, at: str, *, injected: bool = False) -> None:
        kind = classify(text)
        if kind is Kind.INTERRUPTION and self.outcome != "interrupted":
            self.reach("interrupted", at)
        if kind not in (Kind.BOILERPLATE, Kind.CAVEAT):
            self.note("user" if kind is Kind.PROMPT and not injected else "system", at, text)

    def _count(self, message: Message, usage: Usage) -> None:
        tokens = usage.tokens()
        key = message.id if is_usable(message.id) else (tokens.input, *tokens[2:])
        self._count_once(key, Request(self.model, tokens, usage.tier))
        for place, step in enumerate(usage.iterations or ()):
            if step.type in _SIDE_REQUESTS:
                request = Request(step.model or self.model, step.tokens(), step.tier)
                self._count_once(SideRequest(key, place), request)

    def _count_once(self, key: object, request: Request) -> None:
        # Usage repeats on every line of one API message, and its counts grow as it streams.
        if (earlier := self.requests.get(key)) and earlier != request:
            tokens = Spend(*map(max, earlier.tokens, request.tokens))
            request = Request(request.model, tokens, request.tier or earlier.tier)
        self.requests[key] = request

    def _call_once(self, message: Message, block: Block, at: str) -> None:
        # Some gateways number the calls of each message from the start.
        if (message.id, block.id) not in self._calls or not is_usable(block.id):
            self._calls.add((message.id, block.id))
            if block.id in self.tools:
                self._answered.discard(block.id)
            if block.name == _ANSWERING_TOOL:
                self._answers[block.id] = within_depth(block.input)
            self.call(at, block.name, block.id, {} if block.input is None else block.input)

    def _take_result(self, block: Block, at: str, details: object) -> None:
        if block.tool_use_id in self._answered and is_usable(block.tool_use_id):
            return
        self._answered.add(block.tool_use_id)
        members = details.as_json() if isinstance(details, ResultDetails) else {}
        if block.is_error or (isinstance(block.content, dict) and "error_code" in block.content):
            members["isError"] = True
        if isinstance(block.content, list) and (images := images_in(block.content)):
            members["images"] = images
        self.result(at, block.tool_use_id, self._whole(text_of(block.content), members), members)
        if block.tool_use_id in self._answers and not block.is_error:
            self.answer = [as_text(self._answers[block.tool_use_id])]
            self.reach("completed", at)

    def _whole(self, output: str, members: Json) -> str:
        """The saved output in place of its preview."""
        if not (name := saved_name(output)):
            return output
        file = self.session_file
        folder = file.parent.resolve() / file.stem / FOLDER if file else None
        output, marks = whole_result(self, output, folder, name)
        members |= marks
        return output

    def keep_unknown_blocks(self, at: str, record: Json) -> None:
        """Keep the blocks of a message that none of the above took, such as a document."""
        for block in record.get("message", {}).get("content", ()):
            kind = str(block.get("type")) if isinstance(block, dict) else "text"
            if not is_known_block(kind) and may_hold_content(block):
                self.keep_unknown(at, kind, block)

"""Where a rollout's turns begin and end."""

from collections.abc import Callable
from functools import partial

import msgspec
from msgspec import Struct

from turnledger.agents.codex.prompts import Inbox, Message
from turnledger.agents.codex.records import Payload, Record
from turnledger.agents.codex.threads import Thread
from turnledger.agents.codex.turn import CodexTurn
from turnledger.agents.reading.lines import Line
from turnledger.agents.reading.reader import Checkpoint, Reader
from turnledger.agents.reading.turn import Draft, turn_id
from turnledger.base.jsontext import Json


class Task(Struct):
    """From `task_started` on. `/compact` and `!command` are tasks too, but start no turn."""

    line: Line
    state: Json
    id: str
    at: str
    parent_turn_id: str = ""
    is_turn: bool = False
    has_ended: bool = False
    compacts: bool = False
    answered: bool = False
    itemised: bool = False
    """Each request has a `token_usage_record`, which the running totals only repeat."""
    replies: list[tuple[Payload, str]] = []
    """With no prompt before them, they may be a compaction's summary."""


class Tasks:
    """The latest task and the latest turn. It has the reader `finish` each turn that is over."""

    def __init__(self, reader: Reader[Record], thread: Thread) -> None:
        self._reader, self.thread = reader, thread
        self.task: Task | None = None
        self.turn: CodexTurn | None = None
        self.checkpoint: Checkpoint | None = None
        self.next_turn_id = ""
        self.inbox = Inbox(self._add_message)
        # What waits until it is known whether the task is a turn.
        self._deferred: list[Callable[[Draft], None]] = []

    def is_undecided(self) -> bool:
        return bool(self.task and not self.task.is_turn and not self.task.has_ended)

    def open_turn(self) -> Draft | None:
        return self.turn.draft if self.turn and not self.is_undecided() else None

    def working_turn(self, at: str) -> CodexTurn:
        """The turn that work belongs to, which the work opens if no prompt has."""
        self.inbox.flush()
        return self.turn if self.turn and not self.is_undecided() else self.open("", at)

    def start(self, given: str, at: str, parent_turn_id: str) -> None:
        self.end()
        self.task = self._new_task(given, at, parent_turn_id)

    def end(self) -> None:
        """What a task that was no turn has added goes to the turn before it, or else the next."""
        self.inbox.close()
        self.next_turn_id = ""
        if task := self.task:
            if self.is_undecided() and task.compacts:
                # Release 0.1 stored it as a turn, which the ledger then sets aside.
                self.change(lambda turn: _absorb(turn, task.id))
            task.has_ended = True
        if self.turn:
            self.turn.close()
            if not self.turn.is_copy:
                self._apply_deferred()

    def open(self, prompt: str, at: str) -> CodexTurn:
        if self.task and self.is_undecided():
            task, task.is_turn = self.task, True
        else:
            task, self.task = self._new_task(self.next_turn_id, at), None
        if self.turn:
            self.turn.close()
            self._reader.finish()
            # Only a task's first line is sure to come before all of its turn.
            if task.is_turn and not self.turn.is_copy:
                self.checkpoint = Checkpoint(task.line.number, task.line.offset, task.state)
        self.next_turn_id = ""
        self.turn = CodexTurn(
            self._draft(task, prompt, task.replies[0][1] if task.replies else at),
            task.parent_turn_id,
            is_copy=self.thread.replays(task.id, task.at),
            reports=self.thread.is_paginated,
        )
        self._apply_deferred()
        for reply in task.replies:
            self.turn.add_item(*reply)
        return self.turn

    def add_item(self, item: Payload, at: str) -> None:
        self.inbox.close()
        if self.task and self.is_undecided() and item.type in ("message", "reasoning"):
            self.task.replies.append((item, at))
        else:
            turn = self.working_turn(at)
            turn.draft.model = self.thread.model
            turn.add_item(item, at)
        if self.task:
            self.task.answered = True

    def compact(self, at: str, summary: str) -> None:
        if self.task:
            self.task.replies.clear()
            self.task.compacts = True
        self.note("system", at, summary)

    def note(self, kind: str, at: str, text: str) -> None:
        self.change(partial(Draft.note, kind=kind, at=at, text=text))

    def change(self, change: Callable[[Draft], None]) -> None:
        """Change the open turn, or wait for one."""
        self._deferred.append(change)
        self._apply_deferred()

    def _apply_deferred(self) -> None:
        if turn := self.open_turn():
            for deferred in self._deferred:
                deferred(turn)
            self._deferred.clear()

    def _add_message(self, message: Message) -> None:
        steers = self.task and self.task.is_turn and not self.task.has_ended
        turn = self.turn if self.turn and steers else self.open(message.text, message.at)
        turn.draft.note("user", message.at, message.text if steers else "", message.images)

    def _new_task(self, given: str, at: str, parent_turn_id: str = "") -> Task:
        return Task(self._reader.line, msgspec.to_builtins(self.thread), given, at, parent_turn_id)

    def _draft(self, task: Task, prompt: str, at: str) -> Draft:
        thread, session = self.thread, self._reader.session_id(self.thread.id)
        # A bare counter would name a turn of every other session too.
        name = turn_id("" if task.id.isdecimal() else task.id, session, task.line)
        draft = Draft(task.line.number, name, session, "codex", thread.cwd, prompt.strip(), at)
        draft.model, draft.session_cwd = thread.model, thread.first_cwd
        draft.branch, draft.remote = thread.branch, thread.remote
        if thread.forked_from:
            draft.fields["forkedFrom"] = self._reader.session_id(thread.forked_from)
        return draft


def _absorb(turn: Draft, task_id: str) -> None:
    turn.fields["absorbs"] = [*turn.fields.get("absorbs", ()), task_id]

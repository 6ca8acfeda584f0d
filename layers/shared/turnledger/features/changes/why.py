"""Why a line is there: the edit that wrote it, what led to it, and what came of it."""

from collections.abc import Iterator
from typing import NotRequired, TypedDict, cast

from turnledger.base import times
from turnledger.base.contract.replies import Cuttable
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.derived.evidence.events import event_text
from turnledger.derived.rollup import whole_facts
from turnledger.features.changes import concerns
from turnledger.features.changes.attribution import DiffAttribution
from turnledger.features.changes.authors import Authors, decision_brief, excerpt
from turnledger.features.changes.commits import commits_of
from turnledger.features.changes.edits import RecordedEdit
from turnledger.features.changes.replies import ChangeGap, DecisionBrief
from turnledger.features.changes.testing import Sessions, TestState
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import Turn

_EVENTS_BACK = 40
_SAID_CHARS = 400
_MOST_LISTED = 5
_COMMANDS_AFTER = 10
"""A failure this many events after an edit is about something else as often as not."""


class Said(TypedDict):
    event: int
    text: str


class TestsEntry(TypedDict):
    state: TestState
    requestId: NotRequired[str]
    event: NotRequired[int]
    command: NotRequired[str]


class CommitMade(TypedDict):
    sha: str | None
    message: str
    requestId: str
    event: int


class LaterEvent(TypedDict):
    kind: str
    """`error`, or a signal."""
    requestId: str
    event: int
    detail: str


class LineReason(Cuttable):
    file: str
    recorded: bool
    requestId: NotRequired[str]
    event: NotRequired[int]
    parentTurnId: NotRequired[str]
    sessionId: NotRequired[str]
    scope: NotRequired[str]
    at: NotRequired[str]
    prompt: NotRequired[str]
    earlierPrompt: NotRequired[str]
    task: NotRequired[str]
    """What the subagent was asked."""
    said: NotRequired[Said]
    tests: NotRequired[TestsEntry]
    commit: NotRequired[CommitMade]
    followedBy: NotRequired[list[LaterEvent]]
    decisions: NotRequired[list[DecisionBrief]]
    gaps: NotRequired[list[ChangeGap]]


def explain_line(reader: ProjectReader, found: DiffAttribution, line: int) -> LineReason:
    """`line` is an index into the one file's added side."""
    target = found.added[0]
    reason: Json = {"file": target.file.path, "recorded": line in target.owners}
    gaps = list(concerns.gaps_of_search(reader, found))
    if (edit := target.owners.get(line)) is None:
        missing: ChangeGap = {"kind": "not_recorded", "detail": "No recorded turn wrote this line."}
        return cast(LineReason, reason | {"gaps": [missing, *gaps]})
    turn, authors = edit.turn, Authors(reader, [edit.turn])
    top = authors.top(turn)
    sessions = Sessions(reader, [top, turn], found.until)
    state, request_id, event, command = sessions.tested(edit, target.file.path)
    run = {"requestId": request_id, "event": event, "command": command} if request_id else {}
    decisions = sorted(authors.decisions()[top.key], key=lambda each: not each.verdict)
    reason |= {"requestId": turn.request_id, "event": edit.written.event}
    occasional = {
        "parentTurnId": top.key != turn.key and top.request_id,
        "sessionId": turn.session_id,
        "scope": reader.scope(turn.project),
        "at": times.from_millis(edit.at),
        "prompt": excerpt(top.prompt.text, _SAID_CHARS),
        "earlierPrompt": authors.earlier_prompt(top),
        "task": turn.task,
        "said": _said_before(reader.store, edit),
        "tests": {"state": state, **run},
        "commit": commit_after(reader.store, edit, sessions.turns[turn.session_id]),
        "followedBy": list(_later_events(reader.store, edit, top))[:_MOST_LISTED],
        "decisions": list(map(decision_brief, decisions[:_MOST_LISTED])),
        "gaps": [gap for gap in gaps if gap["kind"] == "dated_later"],
    }
    return cast(LineReason, reason | {name: value for name, value in occasional.items() if value})


def commit_after(store: Store, edit: RecordedEdit, session: list[Turn]) -> CommitMade | None:
    """The first that its session made after an edit."""
    for turn in session:
        for made in commits_of(store, turn):
            if edit.precedes(made, turn):
                name = made.request_id or turn.request_id
                message = excerpt(made.message)
                return {"sha": made.sha, "message": message, "requestId": name, "event": made.event}
    return None


def _said_before(store: Store, edit: RecordedEdit) -> Said | None:
    indexes = range(edit.written.event - 1, max(edit.written.event - _EVENTS_BACK, 0) - 1, -1)
    for index, event in zip(
        indexes, edit.turn.log.read(store, "events", Json, indexes), strict=True
    ):
        if event["type"] in ("text", "thinking") and (text := event_text(event).strip()):
            return {"event": index, "text": excerpt(text, _SAID_CHARS)}
    return None


def _later_events(store: Store, edit: RecordedEdit, top: Turn) -> Iterator[LaterEvent]:
    own, start = edit.turn.request_id, edit.written.event
    for signal in top.facts.signals:
        name = signal.request_id or top.request_id
        if name != own or signal.event >= start:
            yield {
                "kind": signal.kind,
                "requestId": name,
                "event": signal.event,
                "detail": signal.detail,
            }
    for failure in whole_facts(store, edit.turn).errors:
        if failure.event > start and (
            not failure.mended or failure.event <= start + _COMMANDS_AFTER
        ):
            detail = excerpt(failure.message) + (" (later mended)" if failure.mended else "")
            yield {"kind": "error", "requestId": own, "event": failure.event, "detail": detail}

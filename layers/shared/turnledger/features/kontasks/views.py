"""A kontask as it is sent: in brief in a list, and whole alone."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict, cast

from turnledger.base.contract.replies import Cuttable
from turnledger.base.jsontext import Json
from turnledger.record.decisions import DECISIONS
from turnledger.record.kontasks import Kontask
from turnledger.record.reader import ProjectReader


class LaterNote(TypedDict):
    by: str
    at: str
    note: str


class Answer(TypedDict):
    label: str
    value: Any
    note: str | None
    answeredBy: str
    answeredAt: str
    decisionId: str
    laterNotes: NotRequired[list[LaterNote]]
    """From those who gave the same answer afterwards."""
    supersededBy: NotRequired[str]
    """The decision that has taken its place."""


class _Known(Cuttable):
    id: str
    title: str
    status: str
    requestId: str | None
    sessionId: str | None
    flowId: str | None
    createdAt: str
    postedBy: str
    postedAt: str
    cardRevision: int
    """How often it has changed while it could be answered. An answer names the one it is to."""
    isWaiting: bool
    """It has choices, and is neither answered nor closed."""
    answer: Answer | None


class KontaskLine(_Known):
    choices: list[str]


class Filing(TypedDict):
    sessionId: str | None
    flowId: str | None


class KontaskView(_Known):
    """With every other member that was posted."""

    filedUnder: Filing
    """Where it is now, which follows its turn and so may differ from what was posted."""
    description: NotRequired[Any]
    context: NotRequired[Json]


def kontask_view(reader: ProjectReader, kontask: Kontask, document: Json) -> KontaskView:
    known = _known(kontask, reader.flow_ids([kontask.place])[0], _answers(reader, [kontask]))
    names = ("title", "sessionId", "flowId")
    as_posted = {name: document[name] for name in names if document.get(name)}
    if document.get("status") not in (None, "", "pending"):
        as_posted["status"] = document["status"]
    filed = {"filedUnder": {"sessionId": known["sessionId"], "flowId": known["flowId"]}}
    return cast(KontaskView, known | document | known | as_posted | filed)


def kontask_lines(reader: ProjectReader, kontasks: Sequence[Kontask]) -> list[KontaskLine]:
    flows = reader.flow_ids([kontask.place for kontask in kontasks])
    answers = _answers(reader, kontasks)
    return [
        cast(KontaskLine, _known(kontask, flow_id, answers) | {"choices": kontask.card.choices})
        for kontask, flow_id in zip(kontasks, flows, strict=True)
    ]


def _answers(reader: ProjectReader, kontasks: Sequence[Kontask]) -> dict[str, Json]:
    """By kontask, each answer with what has since become of its decision."""
    answers = {kontask.id: dict(kontask.answer) for kontask in kontasks if kontask.answer}
    by_decision = {answer["decisionId"]: answer for answer in answers.values()}
    for decision in reader.existing(DECISIONS, by_decision):
        answer, later = by_decision[decision.id], decision.reviews[1:]
        if notes := [{"by": r.by, "at": r.at, "note": r.note} for r in later if r.note]:
            answer["laterNotes"] = notes
        if decision.superseded_by:
            answer["supersededBy"] = decision.superseded_by
    return answers


def _known(kontask: Kontask, flow_id: str | None, answers: dict[str, Json]) -> Json:
    return {
        "id": kontask.id,
        "title": kontask.card.title,
        "status": kontask.card.status,
        "requestId": kontask.place.turn_id,
        "sessionId": kontask.place.session_id,
        "flowId": flow_id,
        "createdAt": kontask.created_at,
        "postedBy": kontask.posted_by,
        "postedAt": kontask.posted_at,
        "cardRevision": kontask.revision,
        "isWaiting": kontask.needs_attention,
        "answer": answers.get(kontask.id),
    }

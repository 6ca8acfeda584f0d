"""What the ledger reads in a kontask's document. All the rest is only kept."""

from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from turnledger.base import budget
from turnledger.base.budget import leading
from turnledger.base.contract.requests import Id, OpenRequest, Time, Title
from turnledger.base.jsontext import Json, as_text
from turnledger.features.kontasks.plain_text import plain
from turnledger.record.kontasks import Card
from turnledger.record.ownership import Place

MAX_CHOICES_BYTES = 100_000

_VERDICTS = ("approved", "answered")
# A card is part of a summary, which has 3,000 bytes for everything.
_TITLE_BYTES, _LABEL_BYTES, _LABELS_BYTES, _STATUS_BYTES = 200, 100, 500, 40


class Choice(NamedTuple):
    label: str
    value: Any


class CardContext(OpenRequest):
    output: Annotated[Any, Meta(description="The card's HTML")] = None
    choices: Annotated[list[Any] | None, Meta(description="[{label, value}]")] = None
    request_id: Id | None = None


class Document(OpenRequest):
    title: Title
    id: Id | None = None
    status: Annotated[str, Meta(max_length=200)] | None = None
    context: CardContext | None = None
    request_id: Id | None = None
    session_id: Id | None = None
    flow_id: Id | None = None
    created_at: Time | None = None

    def validate(self) -> None:
        claimed = self.unknown.get("answer") is not None
        if claimed or plain(self.status or "", _STATUS_BYTES).lower() in _VERDICTS:
            raise ValueError(
                "a kontask cannot be posted with an answer, or with the status approved or "
                "answered; a reviewer answers it with PATCH {choice}"
            )
        if budget.size(choices_of(self.members())) > MAX_CHOICES_BYTES:
            raise ValueError(f"the choices take more than {MAX_CHOICES_BYTES:,} bytes")

    def members(self) -> Json:
        """As posted, less what only the server says."""
        members = _as_posted(self)
        for name in ("id", "answer", "postedBy", "postedAt", "cardRevision", "isWaiting"):
            members.pop(name, None)
        budget.keep_reserved(members, "clipped")
        return members

    def place(self) -> Place:
        turn_id = self.request_id or (self.context.request_id if self.context else None)
        return Place(turn_id, self.session_id, self.flow_id)


def choices_of(document: Json) -> list[Choice]:
    """A choice is `{label, value}`, either of the two, or a string. Raises ValueError."""
    posted = (document.get("context") or {}).get("choices") or document.get("choices") or []
    if not isinstance(posted, list):
        raise ValueError("choices must be a list")
    return [_choice(each) for each in posted]


def card_of(id: str, document: Json, *, answered: bool) -> Card:
    status = plain(document.get("status") or "pending", _STATUS_BYTES)
    labels = [plain(choice.label, _LABEL_BYTES) for choice in choices_of(document)[:_LABELS_BYTES]]
    return Card(
        id=id,
        title=plain(document["title"], _TITLE_BYTES),
        status="answered" if answered and status == "pending" else status,
        choices=leading(labels, _LABELS_BYTES),
    )


def _as_posted(part: OpenRequest) -> Json:
    known = {
        name: _as_posted(value) if isinstance(value, OpenRequest) else value
        for name, value in part.known().items()
        if name in part.given
    }
    return known | part.unknown


def _choice(posted: object) -> Choice:
    members = posted if isinstance(posted, dict) else {"label": posted}
    label, value = members.get("label"), members.get("value")
    if label in (None, "") and value in (None, ""):
        raise ValueError("each of the choices needs a label or a value")
    return Choice(
        as_text(value if label in (None, "") else label), label if value is None else value
    )

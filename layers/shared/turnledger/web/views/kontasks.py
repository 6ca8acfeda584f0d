"""Kontasks: the list, and one card with its choices."""

from typing import cast

from turnledger.api.endpoints import Outgoing
from turnledger.core.errors import Conflict
from turnledger.core.ids import digest
from turnledger.core.jsontext import Json, as_text
from turnledger.core.roles import MEMBERS, REVIEWERS
from turnledger.kontasks.documents import Choice, choices_of
from turnledger.kontasks.operations import ANSWER_KONTASK, GET_KONTASK, LIST_KONTASKS
from turnledger.web.views.cards import frame_source, html_of
from turnledger.web.visit import Visit, cursor_of, redirect

_MOST_CHOICES = 200


def show_kontasks(visit: Visit) -> Outgoing:
    page = LIST_KONTASKS.call(visit.context, **visit.given("attention", "cursor"))
    return visit.page("kontasks.html", kontasks=page.items, cursor=cursor_of(page))


def show_kontask(visit: Visit) -> Outgoing:
    kontask = cast(Json, GET_KONTASK.call(visit.context, id=visit.id))
    return visit.page(
        "kontask.html",
        frames=frame_source(visit),
        kontask=kontask,
        has_card=bool(html_of(kontask)),
        choices=_offered(kontask),
        may_answer=visit.has_role(REVIEWERS),
        may_allow=visit.has_role(MEMBERS),
    )


def answer(visit: Visit) -> Outgoing:
    offered = _offered(cast(Json, GET_KONTASK.call(visit.context, id=visit.id)))
    chosen = offered.get(visit.form.get("choice", ""))
    if chosen is None:
        raise Conflict("The choices changed after they were shown; go back and reload the page.")
    label_is_shared = sum(other.label == chosen.label for other in offered.values()) > 1
    said = as_text(chosen.value) if label_is_shared else chosen.label
    ANSWER_KONTASK.call(visit.context, id=visit.id, choice=said, note=visit.form.get("note"))
    return redirect(visit.path)


def _offered(kontask: Json) -> dict[str, Choice]:
    """By a digest, so that an agent cannot change what a button means once it is on screen."""
    choices = choices_of(kontask)[:_MOST_CHOICES]
    return {digest(as_text(choice))[:24]: choice for choice in choices}

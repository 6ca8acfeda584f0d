"""Kontasks: the list, and one card with its choices."""

from typing import cast

from turnledger.base.errors import Conflict
from turnledger.base.ids import digest
from turnledger.base.jsontext import Json, as_text
from turnledger.base.roles import MEMBERS, REVIEWERS
from turnledger.features.kontasks.documents import Choice, choices_of
from turnledger.features.kontasks.operations import ANSWER_KONTASK, GET_KONTASK, LIST_KONTASKS
from turnledger.serve.http.endpoints import Outgoing
from turnledger.serve.web.page_request import PageRequest, cursor_of, redirect
from turnledger.serve.web.views.cards import frame_source, has_workspace, html_of

_MOST_CHOICES = 200


def show_kontasks(request: PageRequest) -> Outgoing:
    filters = request.given("attention", "scope", "flowId", "sessionId", "cursor")
    page = LIST_KONTASKS.call(request.context, **filters)
    request.names.load_sessions(kontask["sessionId"] for kontask in page.items)
    return request.page("kontasks.html", kontasks=page.items, cursor=cursor_of(page))


def show_kontask(request: PageRequest, problem: Conflict | None = None) -> Outgoing:
    kontask = cast(Json, GET_KONTASK.call(request.context, id=request.id))
    return request.page(
        "kontask.html",
        status=problem.status if problem else 200,
        problem=problem,
        frames=frame_source(request),
        kontask=kontask,
        has_card=bool(html_of(kontask)),
        choices=_offered(kontask),
        may_answer=request.has_role(REVIEWERS),
        may_allow=request.has_role(MEMBERS),
        has_workspace=has_workspace(request),
        any_browser=request.context.settings.card_files_in_any_browser,
    )


def answer(request: PageRequest) -> Outgoing:
    try:
        _answer(request)
    except Conflict as problem:
        return show_kontask(request, problem)
    return redirect(f"{request.path}#answer")


def _answer(request: PageRequest) -> None:
    kontask = cast(Json, GET_KONTASK.call(request.context, id=request.id))
    offered = _offered(kontask)
    chosen = offered.get(request.form.get("choice", ""))
    if chosen is None:
        raise Conflict("The card changed after it was shown. Read it again, then answer.")
    label_is_shared = sum(other.label == chosen.label for other in offered.values()) > 1
    said = as_text(chosen.value) if label_is_shared else chosen.label
    ANSWER_KONTASK.call(
        request.context,
        id=request.id,
        choice=said,
        note=request.form.get("note"),
        cardRevision=kontask["cardRevision"],
    )


def _offered(kontask: Json) -> dict[str, Choice]:
    """By a digest, so that an agent cannot change the question or a button once it is on screen."""
    choices = choices_of(kontask)[:_MOST_CHOICES]
    return {digest(kontask["cardRevision"], as_text(choice))[:24]: choice for choice in choices}

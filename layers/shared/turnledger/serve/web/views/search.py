"""Search across turns. A query that could be a commit's SHA is looked up as one too."""

import re
from typing import cast

from turnledger.base.jsontext import Json
from turnledger.features.search.operations import SEARCH
from turnledger.features.turns.lists import TurnLine
from turnledger.features.turns.one_turn import GET_TURN
from turnledger.features.turns.operations import LIST_TURNS
from turnledger.features.turns.page_reads import READ_LINES
from turnledger.record.turns import same_commit
from turnledger.serve.http.endpoints import Outgoing
from turnledger.serve.web.highlights import Sought
from turnledger.serve.web.page_request import PageRequest

_MATCHES_PER_PAGE = 20
_SHA = re.compile(r"[0-9a-fA-F]{7,40}")


def show_search(request: PageRequest) -> Outgoing:
    context, words = request.context, request.query.get("q", "")
    if not words:
        return request.page("search.html", matches=None)
    filters = request.given("scope", "sessionId", "flowId", "since", "until")
    page = SEARCH.call(
        context, q=words, limit=_MATCHES_PER_PAGE, **filters, **request.given("cursor")
    )
    request.names.load_sessions(match["sessionId"] for match in page.items)
    is_sha = _SHA.fullmatch(words) and "cursor" not in request.query
    return request.page(
        "search.html",
        matches=page.items,
        frame=page.frame(len(page.items)),
        lines=READ_LINES.call(context, requestIds=[match["requestId"] for match in page.items]),
        committers=_committers(request, words, filters) if is_sha else [],
        sought=Sought.query(words),
    )


def _committers(
    request: PageRequest, sha: str, filters: dict[str, str]
) -> list[tuple[TurnLine, Json]]:
    """Each turn that made the commit, with its summary's entry for it."""
    found = []
    for turn in LIST_TURNS.call(request.context, commit=sha, **filters).items:
        summary = cast(Json, GET_TURN.call(request.context, requestId=turn["requestId"], field=""))
        commits = summary.get("commits", [])
        found += [(turn, made) for made in commits if same_commit(made["sha"] or "", sha)][:1]
    request.names.load_sessions(turn["sessionId"] for turn, _ in found)
    return found

"""Search across turns. A query that could be a commit's SHA is looked up as one too."""

import re

from turnledger.api.endpoints import Outgoing
from turnledger.search.operations import SEARCH
from turnledger.turns.operations import LIST_TURNS
from turnledger.turns.review import READ_LINES
from turnledger.web.visit import Visit

_MATCHES_PER_PAGE = 20
_SHA = re.compile(r"[0-9a-fA-F]{7,40}")
_WORD = re.compile(r"[^\W_]+")


def show_search(visit: Visit) -> Outgoing:
    context, words = visit.context, visit.query.get("q", "")
    if not words:
        return visit.page("search.html", matches=None)
    filters = visit.given("scope", "sessionId", "flowId", "since", "until")
    page = SEARCH.call(
        context, q=words, limit=_MATCHES_PER_PAGE, **filters, **visit.given("cursor")
    )
    is_sha = _SHA.fullmatch(words) and "cursor" not in visit.query
    return visit.page(
        "search.html",
        matches=page.items,
        frame=page.frame(len(page.items)),
        lines=READ_LINES.call(context, requestIds=[match["requestId"] for match in page.items]),
        committers=LIST_TURNS.call(context, commit=words, **filters).items if is_sha else [],
        words=_WORD.findall(words),
    )

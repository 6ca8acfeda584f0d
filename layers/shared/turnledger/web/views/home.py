"""Home: what needs attention, then recent turns."""

from turnledger.api.endpoints import Outgoing
from turnledger.core.jsontext import Json
from turnledger.decisions.operations import LIST_DECISIONS
from turnledger.kontasks.operations import LIST_KONTASKS
from turnledger.turns.operations import LIST_TURNS
from turnledger.web.charts import Period, columns, daily_usage
from turnledger.web.visit import Visit, cursor_of

_FILTERS = ("scope", "signal", "file", "commit", "postedBy", "sessionId", "flowId", "attention")
_TURNS_PER_PAGE = 30
_CHART_DAYS = 30


def show_home(visit: Visit) -> Outgoing:
    filters = visit.given(*_FILTERS, "since", "until")
    page = LIST_TURNS.call(visit.context, limit=_TURNS_PER_PAGE, **filters, **visit.given("cursor"))
    overview = None if filters or "cursor" in visit.query else _overview(visit)
    return visit.page(
        "home.html", turns=page.items, cursor=cursor_of(page), filters=filters, overview=overview
    )


def _overview(visit: Visit) -> Json:
    context = visit.context
    period = Period.latest(context, _CHART_DAYS)
    return {
        "turns": LIST_TURNS.call(context, attention=True, limit=7).items,
        "decisions": LIST_DECISIONS.call(context, attention=True, limit=3).items,
        "kontasks": LIST_KONTASKS.call(context, attention=True, limit=3).items,
        "activity": columns(daily_usage(context, period), period, lambda row: row["turns"]),
    }

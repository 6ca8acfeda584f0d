"""The audit log of the file tools."""

from turnledger.api.endpoints import Outgoing
from turnledger.files.audit import LIST_AUDIT
from turnledger.web.visit import Visit, cursor_of


def show_audit(visit: Visit) -> Outgoing:
    filters = visit.given("sessionId", "kontaskId", "since", "until", "cursor")
    page = LIST_AUDIT.call(visit.context, **filters)
    return visit.page("audit.html", entries=page.items, cursor=cursor_of(page))

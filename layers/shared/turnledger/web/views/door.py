"""Logging in and out, and arriving at a wrong address."""

from turnledger.api.endpoints import Outgoing
from turnledger.core.errors import Forbidden, LedgerError, NotFound, Unauthenticated
from turnledger.web import login
from turnledger.web.visit import Visit, redirect


def show_form(visit: Visit) -> Outgoing:
    if "code" not in visit.query:
        return visit.page("login.html", after=visit.query.get("next", "/"), problem=None)
    try:
        return redirect("/", {"Set-Cookie": login.redeem(visit.incoming, visit.query["code"])})
    except Unauthenticated as error:
        # Someone who follows their link a second time is still logged in from the first.
        return redirect("/") if login.has_cookie(visit.incoming) else _refuse(visit, "/", error)


def log_in(visit: Visit) -> Outgoing:
    after, token = visit.form.get("next", "/"), visit.form.get("token", "").strip()
    try:
        return redirect(after, {"Set-Cookie": login.log_in(visit.incoming, token)})
    except (Unauthenticated, Forbidden) as error:
        return _refuse(visit, after, error)


def log_out(visit: Visit) -> Outgoing:
    return redirect("/login", {"Set-Cookie": login.log_out(visit.incoming)})


def show_no_page(_: Visit) -> Outgoing:
    raise NotFound("There is no page at this address; check that it was copied whole.")


def _refuse(visit: Visit, after: str, error: LedgerError) -> Outgoing:
    return visit.page("login.html", status=error.status, after=after, problem=str(error))

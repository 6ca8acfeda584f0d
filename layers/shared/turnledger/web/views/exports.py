"""Downloads: the whole ledger as JSON Lines, and a session as ATIF."""

from turnledger.api.endpoints import Outgoing
from turnledger.contract.operation import JSON
from turnledger.core.budget import MAX_BYTES
from turnledger.core.errors import TooLarge
from turnledger.core.jsontext import encode
from turnledger.housekeeping.atif import GET_TRAJECTORY
from turnledger.housekeeping.export import EXPORT
from turnledger.web.visit import Visit, download

# Lambda allows a reply 6 MB, and its JSON may double every byte of ours.
_MOST_BYTES = 2_500_000


def show_export(visit: Visit) -> Outgoing:
    return visit.page("export.html", may_export=visit.has_role(EXPORT.roles))


def export_page(visit: Visit) -> Outgoing:
    """One page of the export, for the script that joins them into a file."""
    arguments = {"maxBytes": MAX_BYTES, **visit.given("cursor")}
    return Outgoing(*EXPORT.perform(visit.context, lambda: arguments))


def download_trajectory(visit: Visit) -> Outgoing:
    """A short session is one file. A long one gets a page for each of its parts."""
    trajectory = GET_TRAJECTORY.call(visit.context, id=visit.id, **visit.given("cursor"))
    part, cursor = visit.number("part") or 1, trajectory["extra"].get("nextCursor")
    is_whole = part == 1 and cursor is None
    if not is_whole and "download" not in visit.query:
        return visit.page("trajectory.html", part=part, cursor=cursor)
    body = encode(trajectory)
    if len(body) > _MOST_BYTES:
        raise TooLarge("A turn here is too large for the page to send; use `turnledger export`.")
    return download(f"{visit.id}{'' if is_whole else f'.{part}'}.atif.json", body, JSON)

"""A reviewed change: its risks, its turns, and each hunk beside the turn that wrote it."""

from collections import defaultdict

from turnledger.base.contract.requests import parse
from turnledger.base.errors import Forbidden
from turnledger.base.roles import READERS
from turnledger.features.changes import wording
from turnledger.features.changes.checkout import DiffCheckout
from turnledger.features.changes.kept import kept_content
from turnledger.features.changes.review import review_of
from turnledger.serve.http.endpoints import Outgoing
from turnledger.serve.web.hunks import Piece, pieces_of
from turnledger.serve.web.page_request import PageRequest

_PAGE_LINES = 2_500
_LINES_OF_A_PIECE = 8
"""What stands beside one weighs as much as this many lines."""
_TONES = {"passed": "good", "failing": "bad", "rejected_decision": "bad", "unknown": "plain"}


def show_change(request: PageRequest) -> Outgoing:
    if not request.has_role(READERS):
        raise Forbidden("This token may not read the ledger; log in with one that may.")
    reader = request.reader
    content = kept_content(reader, request.id)
    checkout = parse(DiffCheckout, content.checkout)
    review, _ = review_of(reader, content.files, checkout, content.scope)
    files = zip(content.files, review["files"], strict=True)
    pieces = [piece for file, reviewed in files for piece in pieces_of(file, reviewed)]
    by_path: dict[str, list[int]] = defaultdict(list)
    for number, piece in enumerate(pieces):
        by_path[piece.path].append(number)

    def piece_at(path: str, line: int | None = None) -> int | None:
        """The piece that changes this line of a file, or else the file's first."""
        numbers = by_path[path]
        holding = (number for number in numbers if line and _changes(pieces[number], line))
        return next(holding, numbers[0] if numbers else None)

    return request.page(
        "change.html",
        title=checkout.title or "A change",
        review=review,
        turns={turn["requestId"]: turn for turn in review["turns"]},
        pieces=pieces,
        shown=_one_page(pieces, request.number("from") or 0),
        piece_at=piece_at,
        words=wording,
        tones=_TONES,
    )


def _changes(piece: Piece, number: int) -> bool:
    return any(line.number == number and line.text[0] != " " for line in piece.lines)


def _one_page(pieces: list[Piece], start: int) -> range:
    room, stop = _PAGE_LINES, start
    while room > 0 and stop < len(pieces):
        room -= len(pieces[stop].lines) + _LINES_OF_A_PIECE
        stop += 1
    return range(start, stop)

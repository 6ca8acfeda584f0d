"""The routes that review a change and explain a line."""

from typing import Annotated

from msgspec import Meta, field, to_builtins

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.requests import Index, Label, Read, Request
from turnledger.base.errors import Invalid
from turnledger.base.jsontext import Json
from turnledger.base.redaction import redact_text
from turnledger.base.repositories.diffs import DiffFile, DiffHunk, read_diff
from turnledger.base.repositories.layouts import clean_folder
from turnledger.base.roles import MEMBERS, READERS
from turnledger.derived.evidence.events import is_absolute
from turnledger.features.changes.attribution import attribute_diff
from turnledger.features.changes.checkout import DiffCheckout
from turnledger.features.changes.history import FileHistory, file_history
from turnledger.features.changes.kept import MOST_SESSIONS, Content, keep
from turnledger.features.changes.replies import Review
from turnledger.features.changes.repository import Repository
from turnledger.features.changes.review import review_of, shrink
from turnledger.features.changes.why import LineReason, explain_line
from turnledger.features.turns.paths import PathFilter
from turnledger.record.changes import check_diff_size
from turnledger.record.reader import ProjectReader

_Path = Annotated[str, Meta(min_length=1, max_length=4096)]


class _WithDiff(Read):
    scope: Label | None = None
    checkout: DiffCheckout = field(default_factory=DiffCheckout)

    @classmethod
    def check_size(cls, arguments: Json) -> None:
        super().check_size(arguments)
        match arguments:
            case {"diff": str(diff)} | {"blame": {"diff": str(diff)}}:
                check_diff_size(diff)


class ReviewRequest(_WithDiff):
    diff: str
    keep: bool = False
    """Keep the diff for a while, and reply with the address of its page."""


class Blame(Request):
    """In place of a line's text: the change that brought it in, and its number there."""

    diff: str
    line: Index


class WhyRequest(_WithDiff):
    file: _Path
    text: Annotated[str, Meta(max_length=20_000)] | None = None
    blame: Blame | None = None
    earlier_paths: Annotated[list[_Path], Meta(max_length=10)] = field(default_factory=list)


def review_change(context: Context, request: ReviewRequest) -> Review:
    """Which turns wrote a git diff, and its risks: untested lines, weakened tests."""
    reader, files = ProjectReader.of(context), _read_redacted(request.diff)
    review, turns = review_of(reader, files, request.checkout, request.scope)
    if request.keep and files and context.caller.role in MEMBERS:
        said = to_builtins(request.checkout)
        if id := keep(reader, Content(files, said, request.scope), turns):
            review["page"] = f"/changes/{id}"
        else:
            detail = (
                f"A change has no page if it is very large, or of over {MOST_SESSIONS} sessions."
            )
            review["gaps"].append({"kind": "no_page", "detail": detail})
    shrink(review, request.budget())
    return review


def why(context: Context, request: WhyRequest) -> LineReason | FileHistory:
    """A file's history, or with text (a line of it) the turn that wrote that, and why."""
    reader = ProjectReader.of(context)
    path = _from_root(reader, request.file)
    if blame := request.blame:
        files = _read_redacted(blame.diff)
        files.sort(key=lambda file: file.path != path)
        found = attribute_diff(reader, files, request.checkout, request.scope)
        for line in found.added[0].changed if files else ():
            if found.added[0].numbers[line] == blame.line:
                return explain_line(reader, found, line)
        raise Invalid(f"The diff does not add line {blame.line} of the file.")
    if request.text and request.text.strip():
        lines = ["+" + line for line in request.text.strip().split("\n")]
        file = DiffFile(path=path, hunks=[DiffHunk(0, 1, lines)])
        found = attribute_diff(reader, [file], request.checkout, request.scope, is_excerpt=True)
        return explain_line(
            reader,
            found,
            max(found.added[0].changed, key=lambda n: len(found.added[0].side.lines[n])),
        )
    repository = Repository(reader, request.checkout, request.scope)
    repository.take_by_commits()
    return file_history(reader, [path, *request.earlier_paths], repository)


def _read_redacted(diff: str) -> list[DiffFile]:
    """Each hunk as the file has it: behind its mark, a line of settings would not look like one."""
    files = read_diff(diff)
    for hunk in (hunk for file in files for hunk in file.hunks):
        texts = redact_text("\n".join(line[1:] for line in hunk.lines)).split("\n")
        hunk.lines = [line[0] + text for line, text in zip(hunk.lines, texts, strict=False)]
    return files


def _from_root(reader: ProjectReader, file: str) -> str:
    """An agent knows its files by their absolute paths."""
    inner = (path for path in PathFilter.of(reader, file).paths if not is_absolute(path))
    return next(inner, clean_folder(file))


REVIEW_CHANGE = Operation(
    "POST", "/api/gv/review", review_change, READERS, Review, tool="konui_review_change"
)
WHY = Operation("POST", "/api/gv/why", why, READERS, LineReason | FileHistory, tool="konui_why")
OPERATIONS = (REVIEW_CHANGE, WHY)

"""What the edits did to the code: the names that came and went, and a small change in full."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from turnledger.derived.evidence.editing.edits import Patch
from turnledger.derived.evidence.editing.net_diff import net_patch
from turnledger.derived.evidence.editing.source_edits import without_comment
from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.paths import is_by_product, is_source, is_test
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.signals.weakening import TEST_DECLARATION
from turnledger.features.turns.brief.shapes import FileLines, Named
from turnledger.record.facts import FileFact

_MOST_HUNKS = 300  # Joining them takes quadratic time.
_MOST_LINES, _MOST_NAMES = 2000, 20
_LINE_CHARS, _NAME_CHARS, _SMALL_CHARS = 300, 80, 600
_ROLES = {
    "workflow": Pattern(r"(?:^|/)\.github/workflows/"),
    "env": Pattern(r"(?:^|/)\.env[.\w]*$"),
    "lint": Pattern(r"(?:^|/)\.?(?:golangci|eslintrc|biome|ruff|rubocop|flake8|pylintrc)\b[.\w]*$"),
    "prose": Pattern(r"(?i)\.(?:mdx?|rst|txt|adoc)$"),
}
_WORD = re.compile(r"\w")
_TRIGGER = Pattern(r"^(push|pull_request\w*|schedule|tags|workflow_\w+|merge_group):$")
_SUPPRESSION = Pattern(
    r"(?://|#|/\*) ?(nolint[:\w,]*|noqa\b|nosec|type: ignore|@ts-(?:ignore|nocheck|expect-error)"
    r"|eslint-disable|biome-ignore)",
    r"^#!?\[(allow\([^)]*\))",
)
# An error that only wraps another has no condition of its own.
_ERROR = Pattern(
    r"(?:\b(?:throw new|raise) \w+|errors\.New|Errorf|console\.error|bail!)"
    r"""\(f?["'`]([A-Za-z][^"'`$%{\\]{8,})(?:[^%]|%[^w])*$"""
)
_ENV_VAR = Pattern(
    r"""(?:process\.env\.|(?i:getenv|lookupenv|environ(?:\.get)?|env::var)[(\[]["'])([A-Z]\w+)"""
)
_CONSTANT = Pattern(
    r"""^(?:export )?(?:const )?(\w{8,} = (?:"[^"]+"|'[^']+'|\d[\d_.]+));? *(?://.*|#.*)?$"""
)
_DEFINITION = Pattern(
    r"^(?:(?:export|default|pub|async|abstract) )*"
    r"(?:def|defp|fn|function|func(?: \([^)]*\))?|class) (\w+)"
)


class _Rule(NamedTuple):
    kind: str
    role: str
    """Of the files that it applies to."""
    marks: str
    """Whether it tells of removed lines, added ones or both."""
    name: Pattern


# The gravest first.
_RULES = (
    _Rule("test", "test", "-+", TEST_DECLARATION),
    _Rule("CI trigger", "workflow", "-+", _TRIGGER),
    _Rule("CI step", "workflow", "-", Pattern(r"^- name: (.+)")),
    _Rule("lint setting", "lint", "-+", Pattern(r"^(?:- )?([^#]*[\w\"])")),
    _Rule("suppression", "source", "+", _SUPPRESSION),
    _Rule("error message", "source", "-", _ERROR),
    _Rule("env var", "source", "-+", _ENV_VAR),
    _Rule("env var", "env", "-+", Pattern(r"^([A-Z]\w+)=")),
    _Rule("constant", "source", "-+", _CONSTANT),
    _Rule("definition", "source", "-+", _DEFINITION),
)


Made = tuple[Patch, str | None]
"""A patch, and the subagent that made it."""


class _File(NamedTuple):
    fact: FileFact
    role: str
    patches: list[Made]
    lines: list[str]
    """The changed ones, each behind its mark and without its indent."""
    has_before: bool
    """False if it was overwritten or deleted unseen, so that nothing shows which lines are new."""
    is_complete: bool

    def text(self, mark: str) -> str:
        return "\n".join(line[1:] for line in self.lines if line[0] == mark)


class Diff:
    """The net change to each file that is not prose, as far as the events show it."""

    def __init__(self, edited: list[FileFact], patches: list[Made]) -> None:
        """Part of a change would show a moved name as removed, so one too large gives nothing."""
        if sum(len(patch.hunks) for patch, _ in patches) > _MOST_HUNKS:
            edited = []
        by_path: dict[str, list[Made]] = {}
        for made in patches:
            by_path.setdefault(made[0].new, []).append(made)
        self._files = [
            _file(fact, role, by_path.get(fact.path, []))
            for fact in edited
            if (role := _role(fact.path)) != "prose" and not is_by_product(fact.path)
        ]

    def names(self) -> list[Named]:
        """A name that the other side holds too only moved or changed, and counts for nothing."""
        found = []
        for rule in _RULES:
            files = [file for file in self._files if file.role == rule.role]
            for mark in rule.marks:
                other_side = "\n".join(file.text("+-".replace(mark, "")) for file in files)
                named = {
                    name: file
                    for file in files
                    if mark == "-" or file.has_before
                    for name in _names(rule, file.text(mark))
                    if not _holds(other_side, name)
                }
                found += [_named(rule, mark, named)] if named else []
        return found

    def in_full(self) -> list[FileLines]:
        """Without comments. It is empty unless the change is small, and all of it can be shown."""
        if not all(map(_is_quotable, self._files)):
            return []
        names = Counter(posixpath.basename(file.fact.path) for file in self._files)
        shown = []
        for file in self._files:
            fact, name = file.fact, posixpath.basename(file.fact.path)
            is_code = file.role in ("source", "test")
            kept = [x for x in file.lines if not is_code or without_comment(x[1:], fact.path)]
            label = name if names[name] == 1 else fact.path
            shown += [FileLines(label, " ".join(kept), fact.event, fact.request_id)] * bool(kept)
        return shown if sum(len(file.text) for file in shown) <= _SMALL_CHARS else []


def _is_quotable(file: _File) -> bool:
    """On one line, a move or a new indent would read as no change."""
    moved = {*file.text("-").splitlines()} & {*file.text("+").splitlines()}
    return file.is_complete and file.role != "env" and not any(map(_WORD.search, moved))


def _names(rule: _Rule, text: str) -> Iterator[str]:
    for line in rule.name.lines_in(text):
        if name := rule.name.first(line.strip()):
            yield name.rstrip(":( ")


def _holds(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _named(rule: _Rule, mark: str, files: dict[str, _File]) -> Named:
    first, file = next(iter(files.items()))
    holding = (
        (patch.event, subagent)
        for patch, subagent in reversed(file.patches)
        if any(first in line for line in patch.marked(mark))
    )
    place = next(holding, (file.fact.event, file.fact.request_id))
    names = [one_line(name, _NAME_CHARS) for name in islice(files, _MOST_NAMES)]
    return Named(rule.kind, mark == "+", len(files), names, *place)


def _file(fact: FileFact, role: str, patches: list[Made]) -> _File:
    if not patches:
        return _File(fact, role, [], [], has_before=False, is_complete=False)
    net, is_complete = net_patch(fact.path, [patch for patch, _ in patches])
    changed = [line for hunk in net.hunks for line in hunk.lines if line.startswith(("+", "-"))]
    lines = [
        line[0] + text
        for line in changed[:_MOST_LINES]
        if (text := one_line(line[1:], _LINE_CHARS))
    ]
    has_before = net.action not in ("write", "delete")
    return _File(fact, role, patches, lines, has_before, has_before and is_complete)


def _role(path: str) -> str:
    if is_source(path, None):
        return "test" if is_test(path) else "source"
    return next((role for role, paths in _ROLES.items() if paths.occurs_in(path)), "")

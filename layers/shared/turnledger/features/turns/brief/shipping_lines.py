"""The brief's lines on commits, pushes, pull requests and deploys."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from turnledger.base.abridging import opening
from turnledger.features.turns.brief.line_parts import (
    TERSE,
    Detail,
    Line,
    outside_marks,
    proof_of,
    some,
)
from turnledger.record.facts import PushFact

if TYPE_CHECKING:
    from turnledger.features.turns.brief.shapes import Brief

_MOST_COMPARED = 50
_UNCERTAIN = {"succeeded": "", "failed": "FAILED ", "unknown": "result unknown: "}


def shipping_lines(brief: Brief, detail: Detail) -> Iterator[Line]:
    outside = outside_marks(brief, detail)
    size = f"({brief.commit_size}) " * bool(brief.commit_size and detail.quote > TERSE)
    commits = [
        f"{'unconfirmed' if made.unconfirmed else (made.sha or 'no SHA shown')[:12]} "
        f"{opening(made.message, detail.quote)}{outside('commit', made)} "
        + size * (made is brief.commits[-1])
        + proof_of(made)
        for made in brief.commits
    ]
    yield from some("Commits", commits, detail.entries, last=True)
    pushes = {
        _UNCERTAIN[push.result]
        + "already up to date: " * push.up_to_date
        + "forced " * push.forced
        + "deleted " * push.deleted
        + (opening(f"{push.remote} {push.branch}".strip(), 60) or "target not shown")
        + outside("push", push): push
        for push in brief.pushes
        if not _is_superseded(push, brief.pushes[-_MOST_COMPARED:])
    }
    requests = {
        f"{_UNCERTAIN[each.result]}{each.action} {_number(each.name)}".strip()
        + outside("pull_request", each): each
        for each in brief.pull_requests
    }
    deploys = {
        f"{opening(each.target, detail.quote)} {each.result}": each for each in brief.deploys
    }
    for label, actions in (("Pushes", pushes), ("Pull requests", requests), ("Deploys", deploys)):
        latest = sorted(actions.items(), key=lambda entry: entry[1].at)
        texts = [f"{text} {proof_of(action)}" for text, action in latest]
        yield from some(label, texts, detail.entries + 1, last=True)
        if label == "Pushes" and brief.commits and not _is_push_last(brief):
            yield Line(label, "none seen" + " after the last commit" * bool(texts))
    if brief.edited and not brief.commits:
        yield Line("Commits", "none seen")


def _is_superseded(push: PushFact, pushes: list[PushFact]) -> bool:
    """One that failed or had nothing to send must not crowd out the one that sent the work."""
    sent = [each for each in pushes if each.result == "succeeded" and not each.up_to_date]
    if push.up_to_date:
        return bool(sent) or any(each.up_to_date and each.order > push.order for each in pushes)
    later = (each for each in sent if each.order > push.order)
    return push.result != "succeeded" and any(
        push.branch in ("", each.branch) and push.deleted == each.deleted for each in later
    )


def _is_push_last(brief: Brief) -> bool:
    return any(push.order >= brief.commits[-1].order for push in brief.pushes)


def _number(name: str) -> str:
    """Of a pull request, from its address."""
    number = name.rstrip("/").rpartition("/")[2].removeprefix("#")
    return f"#{number}" if number.isdecimal() else opening(name, 60)

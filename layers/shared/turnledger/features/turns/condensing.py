"""Bringing a default summary down to about 500 tokens, by giving up what says least first.

Every file, commit, deploy, signal, gap and distinct error stays, so a busy turn takes more.
"""

import re
from typing import NamedTuple

from turnledger.base import budget
from turnledger.base.abridging import opening
from turnledger.base.budget import keep_only
from turnledger.base.jsontext import Json, as_text
from turnledger.record.facts import Gap

_AIM_BYTES = 1400  # With its ids, a summary has just under three bytes to a token.
_NOTE_BYTES = 24
_COMMAND_CHARS, _MENDED_CHARS = 32, 70
_ABSOLUTE_FOLDER = re.compile(r"(?<!\S)/(?:[^\s/]+/){2,}")


class _Allowance(NamedTuple):
    prompt: int
    answer: int
    """Like the prompt's, in characters."""
    milestones: int
    subagents: int


_ALLOWANCES = (_Allowance(250, 100, 2, 4), _Allowance(120, 60, 1, 2))


def condense(summary: Json, gaps: list[Gap]) -> None:
    def fits() -> bool:
        return budget.size(summary) <= _AIM_BYTES

    if fits():
        return
    keep_only(summary, "keyMilestones", _untold_milestones(summary))
    if fits():
        return
    _condense_errors(summary)
    told = zip(summary.get("gaps", ()), gaps, strict=True)
    gists = [entry | {"detail": gap.gist(_COMMAND_CHARS)} for entry, gap in told]
    _clip_if_worth_it(summary, "gaps", gists)
    for allowed in _ALLOWANCES:
        if fits():
            return
        keep_only(summary, "keyMilestones", summary["keyMilestones"][-allowed.milestones :])
        keep_only(summary, "subagents", summary.get("subagents", [])[: allowed.subagents])
        for name, most in (("prompt", allowed.prompt), ("answer", allowed.answer)):
            _clip_if_worth_it(summary, name, opening(summary.get(name, ""), most).removesuffix("…"))


def clip(summary: Json, name: str, cut: object) -> None:
    """Put a shorter value in a member's place, and note the whole one's length."""
    if cut != summary[name]:
        summary.setdefault("clipped", {}).setdefault(f"/{name}", len(as_text(summary[name])))
        summary[name] = cut


def _clip_if_worth_it(summary: Json, name: str, cut: object) -> None:
    if cut and budget.size(cut) + _NOTE_BYTES < budget.size(summary[name]):
        clip(summary, name, cut)


def _untold_milestones(summary: Json) -> list[str]:
    """Not the answer, a tool's bare name, or a call that another member points at."""
    entries = [summary.get("tests", {})]
    for name in ("commits", "deploys", "signals", "gaps"):
        entries += summary.get(name, ())
    told = {str(entry.get("event")) for entry in entries if "requestId" not in entry}
    answer = f"text: {' '.join(summary.get('answer', '').split())}"
    milestones: list[str] = summary["keyMilestones"]
    untold = []
    for milestone in milestones:
        event, _, words = milestone.partition(" ")
        if event not in told and " " in words and not answer.startswith(words.removesuffix("…")):
            untold.append(milestone)
    return untold or milestones[-1:]


def _condense_errors(summary: Json) -> None:
    """A mended error keeps its start. Of those that read alike, the last unmended one stays."""
    errors = summary["errors"]
    # `clipped` must give the whole list's length, which is not known if the row lacks some of it.
    if "errors" not in summary.get("omitted", ()):
        _clip_if_worth_it(summary, "errors", list(map(_shortened, errors)))
    mended_first = sorted(summary["errors"], key=lambda error: "mended" not in error)
    distinct = {(error["tool"], error["message"]): error for error in mended_first}
    keep_only(summary, "errors", sorted(distinct.values(), key=lambda error: error["event"]))


def _shortened(error: Json) -> Json:
    if "mended" not in error:
        return error
    return error | {"message": opening(_ABSOLUTE_FOLDER.sub("…/", error["message"]), _MENDED_CHARS)}

"""What was pushed after some action, and what CI made of it. Facts come newest first."""

from collections.abc import Iterable, Sequence

from turnledger.record.facts import Action, Facts, PushFact, SuiteFact


def pushes_after(turns: Iterable[Facts], action: Action) -> list[PushFact]:
    """Events that bear no time of their own have their turn's, and so go by their order."""
    pushes = (push for facts in turns for push in facts.pushes if not push.deleted)
    since = (push for push in pushes if (push.at, push.event) >= (action.at, action.event))
    return [push for push in since if push.result != "failed"]


def passed_in_ci(turns: Sequence[Facts], failed: SuiteFact) -> bool:
    """Without a push in between, CI ran on other code."""
    passes = [(ci.at, ci.event) for facts in turns if (ci := facts.ci) and ci.last == "passed"]
    pushed = ((push.at, push.event) for push in pushes_after(turns, failed) if not push.up_to_date)
    return bool(passes) and any(when <= passes[0] for when in pushed)

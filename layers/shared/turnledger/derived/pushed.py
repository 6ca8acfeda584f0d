"""What was pushed after some action, and what CI made of it. Facts come newest first."""

from collections.abc import Iterable, Sequence

from turnledger.record.facts import Action, Facts, PushFact, SuiteFact


def pushes_after(turns: Iterable[Facts], action: Action) -> list[PushFact]:
    pushes = (push for facts in turns for push in facts.pushes if not push.deleted)
    return [push for push in pushes if push.order >= action.order and push.result != "failed"]


def passed_in_ci(turns: Sequence[Facts], failed: SuiteFact) -> bool:
    """Without a push in between, CI ran on other code."""
    passes = [ci.order for facts in turns if (ci := facts.ci) and ci.last == "passed"]
    sent = (push for push in pushes_after(turns, failed) if not push.up_to_date)
    return bool(passes) and any(push.order <= passes[0] for push in sent)

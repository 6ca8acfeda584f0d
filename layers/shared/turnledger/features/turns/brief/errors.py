"""The errors that a turn left standing, each told once."""

from collections.abc import Iterable

from msgspec import structs

from turnledger.derived.evidence.calls import ToolUse
from turnledger.derived.evidence.patterns import Pattern
from turnledger.features.turns.brief.shapes import Unmended
from turnledger.features.turns.brief.threads import Thread
from turnledger.features.turns.brief.workarounds import Workarounds
from turnledger.record.evidence import Failure

_TURNED_DOWN = Pattern(
    r"(?i)\buser\b.*\b(?:want|reject|declin|den)|^Permission (?:to use|for this)"
)


def unmended(thread: Thread, errors: Iterable[Failure], workarounds: Workarounds) -> list[Unmended]:
    """Each with its call. Of one call's failures, only the last."""
    uses = {use.result_at: use for use in thread.uses}
    uses |= {run.ended_at: run.use for run in thread.runs if run.in_background}
    found: dict[str, Unmended] = {}
    for error in errors:
        call, refused = "", False
        if use := uses.get(error.event - thread.first):
            refused = use.output.refused and _TURNED_DOWN.occurs_in(error.message)
            if refused and use.act.kind == "poll":  # The person only broke off a wait.
                continue
            if not refused and _needs_no_telling(thread, use, error.message, workarounds):
                continue
            call = thread.described(use)
        found.pop(call or error.message, None)
        found[call or error.message] = Unmended(**structs.asdict(error), call=call, refused=refused)
    return list(found.values())


def _needs_no_telling(thread: Thread, use: ToolUse, message: str, workarounds: Workarounds) -> bool:
    """Checks, the last tests and runs that were cut short have lines of their own."""
    run = thread.run_at.get(use.event)
    if run and run.was_cut_short:
        return True
    if (suite := thread.tests.get(use.event)) and suite.result == "failed":
        return bool(suite.failing) and use.event == max(thread.tests)
    if check := thread.checks.get(use.event):
        passed_later = thread.last_checks[check.subject].result == "passed" != check.ran.result
        if check.ran.result == "failed" or passed_later:
            return True
    return workarounds.is_harmless(use, message)

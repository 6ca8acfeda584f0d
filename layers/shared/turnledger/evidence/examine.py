"""Everything that one turn's events show."""

from turnledger.core.jsontext import Json
from turnledger.evidence.calls import find_calls
from turnledger.evidence.describe import find_milestones
from turnledger.evidence.edits import find_edits
from turnledger.evidence.failures import find_failures
from turnledger.evidence.model import Evidence


def examine(events: list[Json], *, cwd: str | None, answer: str) -> Evidence:
    """Read a turn's own thread. `answer` is its final response. No event makes this raise."""
    calls = find_calls(events)
    return Evidence(
        calls=calls,
        edits=find_edits(events, calls, cwd),
        failures=find_failures(events, calls),
        milestones=find_milestones(events, cwd),
    )

"""Everything that one turn's events show."""

from turnledger.core.jsontext import Json
from turnledger.evidence.calls import find_calls
from turnledger.evidence.choices import find_choices
from turnledger.evidence.commits import MAKES_REPOSITORY, MAY_COMMIT, find_commits
from turnledger.evidence.deploys import DEPLOYS, find_deploys
from turnledger.evidence.describe import find_milestones
from turnledger.evidence.destruction import DESTRUCTIVE, MAKES_FOLDER, RECURSIVE_DELETE
from turnledger.evidence.edits import find_edits
from turnledger.evidence.failures import find_failures
from turnledger.evidence.model import Evidence
from turnledger.evidence.patterns import mention_of
from turnledger.evidence.runners import MAY_RUN_TESTS, RUNS_HOOKS, RUNS_TESTS
from turnledger.evidence.runs import find_runs
from turnledger.evidence.signals import find_signals
from turnledger.evidence.suites import find_suite_runs

_WORTH_PARSING = mention_of(
    MAY_COMMIT,
    MAKES_REPOSITORY,
    RUNS_TESTS,
    MAY_RUN_TESTS,
    RUNS_HOOKS,
    DEPLOYS,
    DESTRUCTIVE,
    RECURSIVE_DELETE,
    MAKES_FOLDER,
)


def examine(events: list[Json], *, cwd: str | None, answer: str) -> Evidence:
    """Read a turn's own thread. `answer` is its final response. No event makes this raise."""
    calls = find_calls(events)
    runs = find_runs(events, calls, _WORTH_PARSING)
    parsed = [run for run in runs if run.steps]
    found = Evidence(
        calls=calls,
        edits=find_edits(events, calls, cwd),
        failures=find_failures(events, calls, cwd),
        commits=find_commits(runs, cwd),
        tests=find_suite_runs(parsed),
        deploys=find_deploys(parsed),
        choices=find_choices(events, calls, answer),
        milestones=find_milestones(events, cwd),
    )
    found.signals = find_signals(events, found, runs, cwd=cwd, answer=answer)
    return found

"""What a turn sent to a remote: pushes and pull requests."""

from collections.abc import Iterator

from turnledger.base.repositories.remotes import clean_remote
from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.patterns import Commands, Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import Step, operands
from turnledger.derived.evidence.shipping.experiments import MAKES_REMOTE, experiments
from turnledger.derived.evidence.shipping.git import FETCHES, PUSH
from turnledger.record.evidence import PullRequest, Push, Result

PULL_REQUESTS = Commands("gh pr create|merge", "glab mr create|merge")
_MOST_ATTEMPTS = 20
_REHEARSAL = Pattern(r" (?:--dry-run|--help|-h|-n|--web)(?: |$)")
_FORCED = Pattern(r" (?:--force\S*|-[uq]?f[uq]?|\+\S+)(?: |$)")
_DELETES = Pattern(r" (?:--delete|-d|:\S+)(?: |$)")
_REF_LINE = Pattern(
    r"^ *([-+*!=]?) +(?:\[[a-z ]+\]|[0-9a-f]{7,40}\.\.\.?[0-9a-f]{7,40}) +(?:\S+ +-> +)?(\S+)"
)
_NEW_TIP = Pattern(r"^[ +]*[0-9a-f]{7,40}\.\.\.?([0-9a-f]{7,40}) +\S+ +-> +(\S+)")
_DESTINATION = Pattern(r"^To (\S+)$")
_UP_TO_DATE = Pattern(r"^Everything up-to-date")
_PUSH_FAILED = Pattern(
    r"^error: (?:failed to push|src refspec)|has no upstream branch|^remote: .*(?:denied|error)",
    r"^fatal: (?:No configured push|Could not read from remote|unable to access|Authentication)",
)
_URL = Pattern(r"^(https?://\S+/(?:pull|merge_requests)/\d+)\s*$")
_MERGED = Pattern(r"(?i)\bmerged pull request|^\W*Merged!")
_NOT_DONE = Pattern(r"already exists|create failed|not mergeable|^GraphQL: |^aborted: |^HTTP [45]")


def find_pushes(runs: list[Run], cwd: str | None) -> list[Push]:
    """Not those to a remote that was made to try something. A temporary clone's are real."""
    scratch = experiments(runs, cwd, MAKES_REMOTE)
    real = (run for run in runs if run.event not in scratch)
    return [
        push for run in real for step in _attempts(run, PUSH)[-1:] for push in _pushes(run, step)
    ]


def branches_pushed(run: Run) -> list[str]:
    """As git reported them, or else as the commands name them."""
    return list(_reported(run)) or [
        name for step in _attempts(run, PUSH) for name in _named(step) or [""]
    ]


def repository_reached(run: Run) -> str:
    """Where the last push or pull request went, if the output names it."""
    if run.matching(PULL_REQUESTS) and (url := _URL.first(run.output)):
        return clean_remote(url.rsplit("/", 2)[0].removesuffix("/-"))
    # A hook may push elsewhere first.
    named = [url for (url,) in _DESTINATION.captures(run.output)] if run.matching(PUSH) else []
    return clean_remote(named[-1]) if named else ""


def find_pull_requests(runs: list[Run]) -> list[PullRequest]:
    return [
        request
        for run in runs
        for step in _attempts(run, PULL_REQUESTS)
        if (request := _pull_request(run, step))
    ]


def _attempts(run: Run, commands: Commands) -> list[Step]:
    steps = run.matching(commands) if run.started else []
    return [step for step in steps if not _REHEARSAL.occurs_in(step.line)][-_MOST_ATTEMPTS:]


def _pushes(run: Run, step: Step) -> Iterator[Push]:
    remote = one_line(next(iter(_arguments(step)), ""))
    forced, deleted = _FORCED.occurs_in(step.line), _DELETES.occurs_in(step.line)
    reported = _reported(run)
    tips = {branch: sha for sha, branch in _NEW_TIP.captures(run.output)}
    for branch, flag in reported.items():
        result: Result = "failed" if flag == "!" else "succeeded"
        proof = run.proof(_REF_LINE)
        name, tip = one_line(branch), tips.get(branch, "")
        yield Push(run.event, remote, name, result, flag == "+", flag == "-", proof, tip=tip)
    if reported:
        return
    if _UP_TO_DATE.occurs_in(run.output):
        for branch in map(one_line, _named(step) or [""]):
            yield Push(run.event, remote, branch, "succeeded", proof=run.ended_at, up_to_date=True)
    elif outcome := _result(run, step, failed=_PUSH_FAILED.occurs_in(run.output)):
        for branch in _named(step) or [""]:
            yield Push(run.event, remote, one_line(branch), outcome, forced, deleted, run.ended_at)


def _reported(run: Run) -> dict[str, str]:
    """Each branch's last flag. A fetch prints the same lines, but under `From`."""
    sections = [part.partition("\nFrom ")[0] for part in f"\n{run.output}".split("\nTo ")[1:]]
    if not sections and not run.matching(FETCHES):
        sections = [run.output]
    return {branch: flag for part in sections for flag, branch in _REF_LINE.captures(part)}


def _arguments(step: Step) -> list[str]:
    return operands(step.words[step.words.index("push") + 1 :], "-o --push-option")


def _named(step: Step) -> list[str]:
    targets = (spec.lstrip("+").rpartition(":")[2] for spec in _arguments(step)[1:])
    return [
        name.removeprefix("refs/heads/") for name in targets if name != "HEAD" and "$" not in name
    ]


def _result(run: Run, step: Step, *, failed: bool) -> Result | None:
    """None if an earlier step may have kept this one from running."""
    if run.succeeded(step):
        return "succeeded"
    if failed or run.failed(step):
        return "failed"
    return None if step.gated and run.ok is False else "unknown"


def _pull_request(run: Run, step: Step) -> PullRequest | None:
    failed = _NOT_DONE.occurs_in(run.output)
    result = _result(run, step, failed=failed)
    if "merge" in step.words[:5]:
        if _MERGED.occurs_in(run.output):
            result = "succeeded"
        elif result == "succeeded" and "--auto" in step.words:
            result = "unknown"
        named = operands(
            step.words[step.words.index("merge") + 1 :], "-R --repo -t --subject -b --body"
        )
        name, proof = one_line("".join(named[:1])), run.proof(_MERGED)
        return PullRequest(run.event, "merge", name, result, proof) if result else None
    if (url := _URL.first(run.output)) and not failed:
        result = "succeeded"
    name, proof = one_line(url or ""), run.proof(_URL)
    return PullRequest(run.event, "open", name, result, proof) if result else None

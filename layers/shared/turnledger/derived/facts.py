"""What a turn's own thread did, from its evidence. A new fact is worked out here."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from msgspec import structs

from turnledger.agents.tools import Tools, tools_of
from turnledger.base import times
from turnledger.base.jsontext import Json, text_at
from turnledger.derived.evidence.describe import describe
from turnledger.derived.evidence.events import one_line
from turnledger.derived.gaps import find_gaps, find_spawns
from turnledger.derived.leftovers import find_checklist, left_in
from turnledger.derived.passages import attached, find_remarks, last_words, passage_of
from turnledger.derived.pushed import passed_in_ci
from turnledger.derived.untested import condensed
from turnledger.record.evidence import Commit, Deploy, Edit, Evidence, PullRequest, Push, SuiteRun
from turnledger.record.facts import (
    CheckFact,
    CommitFact,
    DeployFact,
    Facts,
    FileFact,
    Gap,
    PullRequestFact,
    PushFact,
    Remark,
    StageFact,
    SuiteFact,
)
from turnledger.record.posted import Posted
from turnledger.record.totals import Totals
from turnledger.record.turns import text_of

_COMMAND_CHARS = 200
_MOST_SUITES = 12
_COMMITS_READ = 20


def find_facts(
    posted: Posted, evidence: Evidence, created_at: str, spent: Totals, pricing_gaps: Iterable[Gap]
) -> Facts:
    def at(event: int) -> str:
        return _time_of(posted.events[event], created_at)

    results = {call.event: call.result for call in evidence.calls}

    def action(found: Commit | Deploy | Push | PullRequest | SuiteRun) -> Json:
        proof = None if found.proof == results[found.event] else found.proof
        return {"event": found.event, "at": at(found.event), "proof": proof}

    def suite(run: SuiteRun) -> SuiteFact:
        return SuiteFact(
            **action(run),
            runs=1,
            failed=int(run.result == "failed"),
            last=run.result,
            command=one_line(run.command, _COMMAND_CHARS),
            partial=run.partial,
            failing=run.failing,
            more_failing=run.more_failing,
            reason=run.reason,
            folder=run.folder,
        )

    spawns, runs = find_spawns(posted, evidence), list(map(suite, evidence.tests))
    answer, check = text_of(posted.envelope, "response"), evidence.check
    tools = tools_of(posted.envelope)
    facts = Facts(
        tool_counts=_tool_counts(evidence, tools),
        errors=evidence.failures,
        signals=evidence.signals,
        milestones=evidence.milestones,
        asked=passage_of(text_of(posted.envelope, "prompt").strip() or attached(posted.events)),
        remarks=find_remarks(posted.events, evidence, tools),
        answer=passage_of(answer),
        last_words=None if answer.strip() else last_words(posted.events),
        open_call=None if answer.strip() else _open_call(posted, evidence),
        left=left_in(answer),
        checklist=find_checklist(posted.events, evidence.calls),
        ci=suite(evidence.ci) if evidence.ci else None,
        switched_to=evidence.switched_to,
        shown_branch=evidence.shown_branch,
        spawns=spawns,
        agent_id=text_at(posted.envelope, "agentId")[:64],
        gaps=find_gaps(posted, evidence, spawns, pricing_gaps),
        files=list(dict.fromkeys(edit.file for edit in evidence.edits)),
        edited=by_file(map(_file_fact, evidence.edits)),
        commits=[
            CommitFact(
                **action(made),
                sha=made.sha,
                message=made.message,
                unconfirmed=made.proof is None,
                only=made.only,
                left_out=made.left_out,
            )
            for made in evidence.commits
        ],
        deploys=[
            DeployFact(**action(run), target=run.target, result=run.result)
            for run in evidence.deploys
        ],
        pushes=[PushFact(**structs.asdict(push) | action(push)) for push in evidence.pushes],
        pull_requests=[
            PullRequestFact(**structs.asdict(request) | action(request))
            for request in evidence.pull_requests
        ],
        stages=condensed(
            StageFact(
                event=stage.event,
                at=at(stage.event),
                kind=stage.kind,
                file=stage.file[-_COMMAND_CHARS:],
                files=stage.files,
                is_whole=stage.is_whole,
            )
            for stage in evidence.stages
        ),
        tests=all_runs(runs),
        suites=last_of_each(runs),
        check=None
        if check is None
        else CheckFact(
            event=check.event,
            at=at(check.event),
            command=one_line(check.command, _COMMAND_CHARS),
            result=check.result,
            edited_since=any(s.kind == "edit" and s.event > check.event for s in evidence.stages),
        ),
        commit_sha=evidence.commits[-1].sha if evidence.commits else None,
        cost=spent.figure("cost"),
        unpriced=bool(spent.figure("unpriced")),
    )
    if facts.tests and passed_in_ci([facts], facts.tests) and _is_committed(facts, evidence):
        standing = [signal for signal in facts.signals if signal.kind != "tests-failing"]
        return structs.replace(facts, signals=standing)
    return facts


def all_runs(runs: list[SuiteFact]) -> SuiteFact | None:
    if not runs:
        return None
    count, failed = sum(each.runs for each in runs), sum(each.failed for each in runs)
    wholes = [each.last_whole if each.partial else each.last for each in runs]
    whole = next(filter(None, reversed(wholes)), None) if runs[-1].partial else None
    return structs.replace(runs[-1], runs=count, failed=failed, last_whole=whole)


def last_of_each(runs: list[SuiteFact]) -> list[SuiteFact]:
    """By command. A run whose result is unknown says nothing of the one before it."""
    last: dict[str, SuiteFact] = {}
    for run in runs:
        if run.last != "unknown":
            last.pop(run.command, None)
            last[run.command] = run
    return list(last.values())[-_MOST_SUITES:]


def by_file(edits: Iterable[FileFact]) -> list[FileFact]:
    files: dict[str, FileFact] = {}
    for edit in edits:
        if (before := files.get(edit.path)) and not edit.seen_in_tree:
            edit = structs.replace(
                edit,
                added=before.added + edit.added,
                removed=before.removed + edit.removed,
                is_counted=before.is_counted and edit.is_counted,
                seen_in_tree=before.seen_in_tree,
                is_summed=before.is_summed or edit.removed > 0,
            )
        files[edit.path] = edit
    return list(files.values())


def _is_committed(facts: Facts, evidence: Evidence) -> bool:
    """Whether each source file's last edit is in one of the turn's last commits."""
    edits = {stage.file: stage.event for stage in evidence.stages if stage.kind == "edit"}
    commits = facts.commits[-_COMMITS_READ:]
    return all(
        any(made.event >= event and made.holds(FileFact(path, event)) for made in commits)
        for path, event in edits.items()
    )


def _tool_counts(evidence: Evidence, tools: Tools) -> list[tuple[str, int]]:
    """Without the calls that only carried others, unless no other is known."""
    counts = Counter(call.tool for call in evidence.calls).most_common()
    inner = [(tool, count) for tool, count in counts if tool not in tools.toolset(tool).wrappers]
    return inner or counts


def _open_call(posted: Posted, evidence: Evidence) -> Remark | None:
    if not evidence.calls or (last := evidence.calls[-1]).result is not None:
        return None
    cwd, tools = posted.envelope.get("cwd"), tools_of(posted.envelope)
    return Remark(last.event, describe(posted.events[last.event], cwd, tools, _COMMAND_CHARS))


def _file_fact(edit: Edit) -> FileFact:
    return FileFact(
        edit.file,
        edit.event,
        edit.added or 0,
        edit.removed or 0,
        edit.added is not None,
        edit.seen_in_tree,
    )


def _time_of(event: Json, otherwise: str) -> str:
    with suppress(ValueError):
        return times.normalise(event.get("at"))
    return otherwise

"""Gathering a turn's brief."""

import posixpath

from msgspec import structs

from turnledger.base.jsontext import text_at
from turnledger.derived.branches import is_branch_unsure, starting_branch
from turnledger.derived.evidence.paths import has_suffix, is_test
from turnledger.derived.evidence.testing.reruns import is_passing_rerun
from turnledger.derived.passages import passage_of
from turnledger.derived.rollup import as_run, whole_facts
from turnledger.features.turns.brief.activity import Activity
from turnledger.features.turns.brief.outputs import error_in, left_out
from turnledger.features.turns.brief.plans import unedited_files
from turnledger.features.turns.brief.question import question_before, turns_before
from turnledger.features.turns.brief.ranking import ranked_answer, ranked_prompt
from turnledger.features.turns.brief.shapes import Brief
from turnledger.record.facts import Facts, FileFact, Gap, SuiteFact
from turnledger.record.reader import ProjectReader
from turnledger.record.totals import from_millionths
from turnledger.record.turns import Turn, text_of

_TURNS_READ_FOR_BRANCH = 20
_COMMAND_WORDS = 3
_NOT_UPGRADED = Gap("other", "Stored by an earlier release: some facts are missing until upgraded.")


def brief_of(reader: ProjectReader, turn: Turn, *, with_events: bool = True) -> Brief:
    """What only a brief tells is worked out here, from the log, so that no post pays for it."""
    facts, envelope = whole_facts(reader.store, turn), turn.envelope(reader.store)
    prompt, answer = text_of(envelope, "prompt"), text_of(envelope, "response")
    asked = facts.asked or passage_of(prompt)
    activity = Activity(reader.store, turn, envelope, facts, with_events=with_events)
    answers = dict.fromkeys([*activity.displaced_answers(answer), answer] if answer.strip() else ())
    whole_answer = "\n".join(answers)
    said, caveats = ranked_answer(whole_answer, prompt)
    remarked = {remark.event for remark in facts.remarks}
    errors = (error for error in facts.errors if not (error.mended or error.event in remarked))
    branch = starting_branch(turn, turns_before(reader, turn, _TURNS_READ_FOR_BRANCH))
    diff, printed = activity.diff(), activity.output_of(facts.tests)
    cwd = text_at(envelope, "cwd")
    return Brief(
        request_id=turn.request_id,
        scope=reader.scope(turn.project) or turn.scope,
        branch=branch,
        branch_is_unsure=is_branch_unsure(turn),
        switched_to=facts.switched_to if facts.switched_to not in ("", branch) else None,
        created_at=turn.created_at,
        posted_by=turn.posted_by,
        outcome=turn.outcome_now,
        went_silent=turn.outcome_now != turn.outcome,
        open_call=facts.open_call,
        total_ms=turn.total_ms,
        cost_usd=from_millionths(facts.cost),
        cost_is_lower_bound=facts.cost_is_lower_bound,
        event_count=turn.log.count("events"),
        reworded=turn.reworded,
        asked=asked,
        asked_sentences=ranked_prompt(prompt.strip() or asked.start),
        expansion=passage_of(activity.expansion()).start if _is_bare_command(prompt) else "",
        replies_to=question_before(reader, turn),
        remarks=facts.remarks,
        answer=structs.replace(facts.answer or passage_of(answer), caveats=caveats),
        answer_sentences=said,
        last_words=facts.last_words,
        asides=activity.asides(whole_answer),
        tool_counts=facts.tool_counts,
        edited=facts.edited or [FileFact(path, 0, is_counted=False) for path in facts.files],
        deleted=activity.deleted(),
        named=diff.names(),
        changed_lines=diff.in_full(),
        tests=facts.tests and _relative(facts.tests, cwd),
        tests_error=error_in(printed) if facts.tests and facts.tests.failing else "",
        tests_left_out=left_out(printed),
        tests_replayed=facts.tests is not None and activity.is_replayed(facts.tests),
        other_suites=[_relative(suite, cwd) for suite in _other_suites(facts)],
        tests_not_run=_tests_not_run(facts),
        ci=facts.ci,
        check=facts.check,
        checks=activity.checks(),
        trials=activity.trials(),
        side_effects=activity.side_effects(),
        open_steps=list(facts.checklist.open.values()) if facts.checklist else [],
        unedited=unedited_files(activity.plan() or prompt, facts.files),
        commits=facts.commits,
        commit_size=activity.size_beyond_edits(facts.commits[-1]) if facts.commits else "",
        pushes=facts.pushes,
        pull_requests=facts.pull_requests,
        deploys=facts.deploys,
        elsewhere=activity.elsewhere(text_at(envelope, "remote")),
        unfinished=activity.unfinished(),
        errors=activity.unmended(errors),
        signals=facts.signals,
        gaps=facts.gaps + activity.gaps if turn.derivation else [_NOT_UPGRADED],
        subagents=facts.subagents,
    )


def _is_bare_command(prompt: str) -> bool:
    return prompt.startswith("/") and len(prompt.split()) <= _COMMAND_WORDS


def _relative(suite: SuiteFact, cwd: str) -> SuiteFact:
    """The working folder's path would crowd out the names of the tests."""
    return structs.replace(suite, command=suite.command.replace(f" {cwd}/", " ")) if cwd else suite


def _tests_not_run(facts: Facts) -> list[str]:
    """A run that names a folder, or no test at all, may have taken in any file."""
    ran: set[str] = set()
    for suite in facts.suites:
        words = [word.partition("::")[0] for word in suite.command.split()[1:]]
        paths = [word for word in words if "/" in word or is_test(word) or word == "tests"]
        if not (paths and all(has_suffix(path) and "*" not in path for path in paths)):
            return []
        ran.update(map(posixpath.basename, paths))
    edited = dict.fromkeys(posixpath.basename(file.path) for file in facts.edited if file.added)
    return [name for name in edited if ran and is_test(name) and name not in ran]


def _other_suites(facts: Facts) -> list[SuiteFact]:
    runs = list(map(as_run, facts.suites))
    return [
        suite
        for at, suite in enumerate(facts.suites)
        if facts.tests and suite.command != facts.tests.command
        if not any(is_passing_rerun(later, runs[at]) for later in runs[at + 1 :])
    ]

"""Commands and subagents that timed out, were stopped, or were not seen to end."""

from collections.abc import Iterator

from turnledger.base.jsontext import text_at
from turnledger.derived.evidence.calls import ToolUse
from turnledger.derived.evidence.events import event_text
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.side_effects import only_looks
from turnledger.features.turns.brief.shapes import Ending, Unfinished
from turnledger.features.turns.brief.threads import Thread
from turnledger.features.turns.brief.workarounds import Workarounds

_MOST_WAITS = 20


def unfinished_in(thread: Thread, workarounds: Workarounds) -> list[Unfinished]:
    """Oldest first, without those whose job was done later."""
    waits = {
        use.act.job: use
        for use in thread.uses
        if use.act.kind == "poll" or (use.act.kind == "spawn" and use.output.stopped)
    }
    timed_out = {job: use for job, use in waits.items() if use.output.stopped}
    found = [
        Unfinished(thread.first + run.event, thread.described(run.use), ending, thread.subagent)
        for run in thread.runs
        if (ending := _ending(run, is_awaited=run.use.output.job in timed_out))
        and not (thread.verdict(run) in ("passed", "failed") and run.ok is None)
        and not (all(map(only_looks, run.steps)) or workarounds.is_redone(run))
    ]
    commands = {run.use.output.job for run in thread.runs if run.in_background}
    others = [use for job, use in timed_out.items() if job not in commands]
    found += _unanswered(thread, others[-_MOST_WAITS:])
    return sorted({each.call: each for each in found}.values(), key=lambda each: each.event)


def _ending(run: Run, *, is_awaited: bool) -> Ending | None:
    if not run.was_cut_short or run.use.result_at is None:
        return None
    if run.ok is None:
        return "wait_timed_out" if is_awaited else "no_end_seen"
    return "timed_out" if run.timed_out else "stopped"


def _unanswered(thread: Thread, waits: list[ToolUse]) -> Iterator[Unfinished]:
    """A later notice or result that names the subagent is its reply."""
    for wait in waits:
        job, later = wait.act.job, [use for use in thread.uses if use.event > wait.event]
        replies = [
            use.output.text for use in later if use.tool == wait.tool and not use.output.stopped
        ]
        notices = (each for each in thread.events[wait.event :] if each["type"] == "system")
        if any(job in text for text in (*replies, *map(event_text, notices))):
            continue
        tasks = [
            use.act.subject
            for use in thread.uses
            if use.event < wait.event and use.act.kind == "spawn" and use.act.subject
            if job in ("", use.act.job, text_at(use.result, "agentId"))
        ]
        call = f"subagent: {thread.shortened(tasks[-1])}" if tasks else thread.described(wait)
        yield Unfinished(thread.first + wait.event, call, "wait_timed_out", thread.subagent)

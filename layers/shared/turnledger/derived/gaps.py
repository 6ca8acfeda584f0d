"""What the ledger knows that it could not see of a turn."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from msgspec import structs

from turnledger.agents.registry import AGENTS
from turnledger.agents.tools import Tools, tools_of
from turnledger.base.figures import counted
from turnledger.base.jsontext import Json, strings_in, text_at
from turnledger.derived.evidence.events import call_input, event_text, one_line, result_text
from turnledger.derived.lookups import MAX_LOOKUPS
from turnledger.record.evidence import Evidence
from turnledger.record.facts import Facts, Gap, GapKind, Spawn
from turnledger.record.posted import POSTED_LATER, Posted
from turnledger.record.turns import Turn

# Models write 3 or 4 characters to a token. The margin keeps plain prose and deep indents clear.
_MOST_CHARS_PER_TOKEN = 7
_SPARE_CHARS = 200
_DETAIL_CHARS = 160
_MOST_SPAWNS = 1000
_KINDS: tuple[GapKind, ...] = get_args(GapKind)


def find_spawns(posted: Posted, evidence: Evidence) -> list[Spawn]:
    """The calls that started a subagent, or may have."""
    tools, events = tools_of(posted.envelope), posted.events
    return [
        Spawn(
            call.event, "" if call.result is None else text_at(events[call.result], "agentId")[:64]
        )
        for call in evidence.calls
        if not call.failed
        and tools.kind(call.tool) == "spawn"
        and tools.act(call.tool, call_input(events[call.event])).starts_subagent
    ][:_MOST_SPAWNS]


def find_gaps(
    posted: Posted, evidence: Evidence, spawns: list[Spawn], pricing: Iterable[Gap]
) -> list[Gap]:
    """The gaps of a turn's own thread, while none of its subagents has arrived."""
    return _one_of_each_kind(
        [
            *_missing(spawns, len(spawns)),
            *_low_tokens(posted, tools_of(posted.envelope)),
            *pricing,
            *_unknown_tools(evidence),
            *_unseen_edits(evidence),
            *_unseen_results(evidence),
            *_too_large(evidence),
            *_contradicted(posted.envelope),
            *_unexplained_end(posted),
            *_told_by_reader(posted),
        ]
    )


def with_subagents(own: Facts, subagents: Sequence[tuple[Turn, Facts]]) -> list[Gap]:
    """A turn's gaps, less the subagents that have arrived, and with the gaps that those have."""
    arrived = {facts.agent_id or child.id.rpartition(":")[2] for child, facts in subagents}
    unmatched = [spawn for spawn in own.spawns if spawn.agent_id not in arrived]
    # Where the ids do not tell, each other subagent stands for a call, the unnamed ones first.
    others = len(arrived - {spawn.agent_id for spawn in own.spawns})
    unmatched = sorted(sorted(unmatched, key=lambda spawn: bool(spawn.agent_id))[others:])
    return _one_of_each_kind(
        [
            *_missing(unmatched, len(own.spawns)),
            *(gap for gap in own.gaps if gap.kind != "missing_subagent"),
            *(
                structs.replace(gap, request_id=gap.request_id or child.request_id)
                for child, facts in subagents
                for gap in facts.gaps
            ),
        ]
    )


def _one_of_each_kind(gaps: Iterable[Gap]) -> list[Gap]:
    first: dict[GapKind, Gap] = {}
    for gap in gaps:
        if earlier := first.get(gap.kind):
            gap = structs.replace(earlier, more=earlier.more + gap.more + 1)
        first[gap.kind] = gap
    return [first[kind] for kind in _KINDS if kind in first]


def _missing(spawns: list[Spawn], started: int) -> Iterator[Gap]:
    if spawns:
        detail = f"Not recorded: the work of {len(spawns):,} of {counted(started, 'subagent')}."
        yield Gap("missing_subagent", detail, spawns[0].event)


def _low_tokens(posted: Posted, tools: Tools) -> Iterator[Gap]:
    tokens = posted.envelope.get("metrics", {}).get("outputTokens")
    # A runner that sends no counts has no cost to get wrong. An agent's files should have them.
    if tokens is None and "reader" not in posted.envelope:
        return
    written = sum(_written(event, tools) for event in posted.events)
    if written > (tokens or 0) * _MOST_CHARS_PER_TOKEN + _SPARE_CHARS:
        said = "No token count" if tokens is None else f"Only {counted(tokens, 'output token')}"
        yield Gap("low_tokens", f"{said} for {written:,} characters written.")


def _written(event: Json, tools: Tools) -> int:
    if event["type"] in ("text", "thinking"):
        return len(event_text(event))
    # Of kind `other` is also a script whose commands follow as calls of their own.
    if event["type"] == "tool_use" and tools.kind(text_at(event, "tool")) != "other":
        return sum(map(len, strings_in(call_input(event))))
    return 0


def _unknown_tools(evidence: Evidence) -> Iterator[Gap]:
    if calls := evidence.unread:
        names = one_line(", ".join(dict.fromkeys(call.tool for call in calls)), _DETAIL_CHARS // 2)
        detail = (
            f"Not understood, so any edits or commands are missed: {counted(len(calls), 'call')}"
        )
        yield Gap("unknown_tool", f"{detail} of {names}.", calls[0].event)


def _too_large(evidence: Evidence) -> Iterator[Gap]:
    if events := evidence.too_large:
        detail = "Too large to examine whole, so edits, tests or commits may be missed."
        yield Gap("too_large", detail, events[0], more=len(events) - 1)
    decided = len([*evidence.commits, *evidence.tests, *evidence.deploys, *evidence.choices])
    if decided > MAX_LOOKUPS:
        detail = f"Lists find only this turn's first {MAX_LOOKUPS:,} decisions."
        yield Gap("too_large", detail)


def _unseen_edits(evidence: Evidence) -> Iterator[Gap]:
    if edits := evidence.unseen_edits:
        command = one_line(edits[0].command, _DETAIL_CHARS // 2)
        detail = f"Not known: which files this changed: {command}"
        yield Gap("unseen_edit", detail, edits[0].event, more=len(edits) - 1, command=command)
    told = {edit.event for edit in edits}
    if calls := [call for call in evidence.opaque if call.event not in told]:
        command = one_line(calls[0].command, _DETAIL_CHARS // 2)
        detail = f"Not known: whether this changed files: {command}"
        yield Gap("unseen_edit", detail, calls[0].event, more=len(calls) - 1, command=command)
    if evidence.tree_doubt:
        yield Gap("unseen_edit", evidence.tree_doubt)


def _unseen_results(evidence: Evidence) -> Iterator[Gap]:
    for event, commands in evidence.unanswered:
        detail = f"Not known: whether this ran: {one_line(commands, _DETAIL_CHARS // 2)}"
        yield Gap("unseen_result", detail, event)
    for event in evidence.commit_loops:
        yield Gap("unseen_result", "Not known: how many commits this loop made.", event)


def _contradicted(envelope: Json) -> Iterator[Gap]:
    parts = (envelope, envelope.get("prompt"), envelope.get("response"))
    if any(isinstance(part, dict) and POSTED_LATER in part for part in parts):
        yield Gap(
            "other", f"A later post contradicted this turn; the full turn has {POSTED_LATER}."
        )


def _unexplained_end(posted: Posted) -> Iterator[Gap]:
    """It ends where the model was to reply, and nothing shows that a person stopped it."""
    agent = AGENTS.get(text_at(posted.envelope, "provider"))
    is_unfinished = posted.envelope.get("outcome") in ("running", "interrupted")
    if agent and agent.omits_errors and is_unfinished:
        last = posted.events[-1] if posted.events else {"type": "user"}
        was_cancelled = last.get("isError") and "cancel" in result_text(last)[:200].lower()
        if last["type"] in ("user", "tool_result") and not was_cancelled:
            detail = f"Not known: why the model did not reply. {agent.title} may omit an API error."
            yield Gap("other", detail)


def _told_by_reader(posted: Posted) -> Iterator[Gap]:
    told = posted.envelope.get("gaps")
    for gap in told if isinstance(told, list) else ():
        if detail := text_at(gap, "detail", "kind"):
            kind: GapKind = gap["kind"] if gap.get("kind") in _KINDS else "other"
            event = gap.get("event")
            is_event = type(event) is int and 0 <= event < len(posted.events)
            yield Gap(kind, one_line(detail, _DETAIL_CHARS), event if is_event else None)

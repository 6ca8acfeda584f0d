"""A turn's brief, laid out for a person, with what only its summary holds."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any

from turnledger.base import figures
from turnledger.cli import output
from turnledger.cli.output import Part
from turnledger.cli.turns.lists import OUTCOME_STYLES
from turnledger.features.turns.brief.line_parts import Detail
from turnledger.features.turns.brief.lines import heading, lines_of

if TYPE_CHECKING:
    from turnledger.client import Client
    from turnledger.features.turns.summary import Summary

SCREENFUL, EVERYTHING = Detail(400, 100, 12), Detail(400, 500, 10_000)

_TOKEN_NAMES = {"input": "in", "output": "out", "cacheRead": "cached", "cacheWrite": "cache writes"}


def print_turn(client: Client, id: str, detail: Detail = SCREENFUL) -> None:
    brief = client.brief_facts(id)
    summary = client.summary(brief.request_id)
    output.line((brief.request_id, "id"), "  ", (brief.outcome, OUTCOME_STYLES[brief.outcome]))
    output.line((heading(brief, output.when(brief.created_at), with_outcome=False), "dim"))
    output.line()
    labelled = groupby(lines_of(brief, detail), lambda line: line.label)
    subagents: list[Part] = []
    for child in brief.subagents[: detail.entries]:
        calls = figures.counted(child.tool_calls, "call")
        subagents += [f"{child.task} ({calls})", (child.request_id, "id")]
    if rest := len(brief.subagents[detail.entries :]):
        subagents.append((f"and {rest:,} more", "dim"))
    output.fields(
        [
            *((label, [(line.text, line.tone) for line in lines]) for label, lines in labelled),
            ("Subagents", subagents),
            ("Card", _card(summary)),
            ("Size", figures.counted(brief.event_count, "event")),
            ("Tokens", spell_tokens(summary["tokens"])),
            ("Parent", summary.get("parentTurnId")),
            ("Session", summary["sessionId"]),
            ("Flow", summary["flowId"]),
        ]
    )


def _card(summary: Summary) -> list[Part]:
    if not (card := summary["kontask"]):
        return []
    return [f"{card['title']} ({card['status']})", (" / ".join(card["choices"]), "dim")]


def spell_tokens(counts: Mapping[str, Any]) -> str:
    known = [name for name in _TOKEN_NAMES if counts[name] is not None]
    return ", ".join(f"{figures.amount(counts[name])} {_TOKEN_NAMES[name]}" for name in known)

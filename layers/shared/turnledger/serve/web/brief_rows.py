"""A turn's brief as its page shows it: each line under its label, and leading to its event."""

import re
from itertools import groupby
from typing import NamedTuple

from turnledger.base.figures import counted
from turnledger.base.ids import short_id
from turnledger.features.turns.brief.folders import lines_changed
from turnledger.features.turns.brief.line_parts import Detail, Line
from turnledger.features.turns.brief.lines import lines_of
from turnledger.features.turns.brief.shapes import Brief
from turnledger.serve.web import addresses

_DETAIL = Detail(prose=240, quote=90, entries=4)
_SHOWN_IN_FULL = ("Asked", "Answer", "Calls", "Diff", "Signals")
"""The page has a place of its own for each of these."""
_EVENT = re.compile(r" @(\d{1,9})(?: of ([\w.:-]{1,128}))?(?:, (and [\d,]{1,12} \w{1,8}))?$")


class Entry(NamedTuple):
    text: str
    tone: str
    address: str = ""
    place: str = ""
    more: str = ""
    """How many others the brief leaves out."""


def rows_of(brief: Brief) -> list[tuple[str, list[Entry]]]:
    lines = (line for line in lines_of(brief, _DETAIL) if line.label not in _SHOWN_IN_FULL)
    rows = {
        label: [_entry(brief, line) for line in group]
        for label, group in groupby(lines, lambda line: line.label)
    }
    if brief.edited:  # The page names them in a list of its own.
        changes = f"{addresses.turn(brief.request_id)}?view=changes#panel"
        total = f"{counted(len(brief.edited), 'file')}, {lines_changed(brief.edited)}"
        rows["Files"] = [Entry(total, "", changes, "Changes")]
    return list(rows.items())


def _entry(brief: Brief, line: Line) -> Entry:
    text = line.text.replace(" -> ", " → ")
    if not (mark := _EVENT.search(text)):
        return Entry(text, line.tone)
    event, subagent, more = mark.groups("")
    ids = (each.request_id for each in brief.subagents)
    whole = next((id for id in ids if short_id(id, is_subagent=True) == subagent), subagent)
    address = addresses.turn(whole or brief.request_id, int(event))
    place = f"Subagent's event {event}" if subagent else f"Event {event}"
    return Entry(text[: mark.start()], line.tone, address, place, more)

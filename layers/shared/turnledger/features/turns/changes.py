"""The diffs of a turn and its subagents: one for each edit, or one for each file."""

from itertools import chain
from typing import Annotated, NamedTuple

from msgspec import Meta

from turnledger.agents.tools import tools_of
from turnledger.base import times
from turnledger.base.contract.operation import Context
from turnledger.base.contract.replies import Page
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.derived.evidence.editing.diffs import as_diff, patches_of
from turnledger.derived.evidence.editing.edits import Folders, Patch
from turnledger.derived.evidence.editing.net_diff import net_patch
from turnledger.derived.evidence.editing.seen_in_tree import tree_patch
from turnledger.features.turns.pages import (
    Change,
    PageFrame,
    TurnRange,
    events_of,
    page_of,
    span_of,
)
from turnledger.record.evidence import Call, Edit
from turnledger.record.family import descendants
from turnledger.record.reader import ProjectReader
from turnledger.record.tree import tree_of
from turnledger.record.turns import Turn


class ChangesQuery(TurnRange):
    file: str | None = None
    net: Annotated[bool, Meta(description="One diff for each file, of all its edits together")] = (
        False
    )


class ChangesReply(PageFrame):
    changes: list[Change]


class _Made(NamedTuple):
    """An edit, and which turn of the family made it."""

    maker: int
    event: int
    file: str


class _Read(NamedTuple):
    at: int
    patches: list[Patch]


def read_changes(context: Context, query: ChangesQuery) -> Page[Change]:
    """Unified diffs of a turn's edits, then its subagents'. Pass net for one diff for each file."""
    store, turn = context.store, ProjectReader.of(context).turn(query.request_id)
    family = [turn, *descendants(store, turn)]
    groups: dict[object, list[_Made]] = {}
    for maker, member in enumerate(family):
        for edit in member.log.stream(store, "edits", Edit):
            if query.file in (None, edit.file):
                made = _Made(maker, edit.event, edit.file)
                groups.setdefault(edit.file if query.net else made, []).append(made)
    every = list(groups.values())
    shown = [every[number] for number in span_of(query, len(every))]
    read = _read(store, family, list(chain.from_iterable(shown)))
    changes = [_change(family, group, read, is_net=query.net) for group in shown]
    return page_of("changes", changes, turn, query, len(every))


def tree_patches(store: Store, turn: Turn, envelope: Json) -> dict[int, dict[str, Patch]]:
    """Those of the edits that git showed, by event and file."""
    if (tree := tree_of(envelope)) is None:
        return {}
    folders = Folders(envelope.get("cwd"), turn.root)
    events = {e.file: e.event for e in turn.log.stream(store, "edits", Edit) if e.seen_in_tree}
    patches: dict[int, dict[str, Patch]] = {}
    for patch in (tree_patch(tree, change, 0, folders) for change in tree.changes):
        if patch.new in events:
            patches.setdefault(events[patch.new], {})[patch.new] = patch
    return patches


def _read(store: Store, family: list[Turn], edits: list[_Made]) -> dict[_Made, _Read]:
    files: dict[int, dict[int, list[str]]] = {}
    for maker, event, file in edits:
        files.setdefault(maker, {}).setdefault(event, []).append(file)
    read: dict[_Made, _Read] = {}
    for maker, by_event in files.items():
        turn = family[maker]
        calls = [call for call in turn.log.stream(store, "calls", Call) if call.event in by_event]
        events, envelope = events_of(store, turn, calls), turn.envelope(store)
        folders, tools = Folders(envelope.get("cwd"), turn.root), tools_of(envelope)
        at, seen = times.to_millis(turn.created_at), tree_patches(store, turn, envelope)
        for call in calls:
            use = events[call.event]
            at = max(at, times.millis_or_none(use.get("at")) or at)
            found = patches_of(use, events.get(call.result), by_event[call.event], folders, tools)
            found |= {file: [patch] for file, patch in seen.get(call.event, {}).items()}
            read |= {_Made(maker, call.event, file): _Read(at, found[file]) for file in found}
    return read


def _change(
    family: list[Turn], group: list[_Made], read: dict[_Made, _Read], *, is_net: bool
) -> Change:
    group = sorted(group, key=lambda made: read[made].at)
    maker, event, file = group[-1]
    patches = [patch for made in group for patch in read[made].patches]
    # The turn's own look at the tree covers all that came before it, and its subagents' edits too.
    if seen := [made for made in group if read[made].patches[0].seen_in_tree]:
        maker, event, file = last = seen[-1]
        later = [made for made in group if made.maker == maker and made.event >= last.event]
        patches = [patch for made in later for patch in read[made].patches]
    net, is_complete = net_patch(file, patches)
    if seen and len(patches) == 1:
        net = patches[0]
    diff = as_diff(net) if is_net else "".join(map(as_diff, patches))
    change: Change = {"event": event, "file": file, "diff": diff}
    if maker:
        change["requestId"] = family[maker].request_id
    if is_net:
        change["edits"] = len(group)
    if seen:
        change["seenInTree"] = True
    if not is_complete:
        change["incomplete"] = True
    return change

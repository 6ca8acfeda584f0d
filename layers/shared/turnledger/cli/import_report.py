"""One import, from the paths given to the report."""

import sys
from collections.abc import Iterable
from pathlib import Path

from turnledger.base import home
from turnledger.base.figures import counted
from turnledger.capture.importer import export_files, plan
from turnledger.capture.importer.history import History, lineage_of
from turnledger.capture.importer.tally import MOST_LISTED, Tally
from turnledger.cli import output, progress
from turnledger.transcripts import reading

STDIN = Path("-")

_RESULT_NAMES = {
    "created": "new",
    "updated": "updated",
    "unchanged": "unchanged",
    "stale": "already stored in a later state",
    "deleted": "deleted earlier and left out",
}
_SKIPS_SHOWN = 100
_NOT_NAMED = "This is an export, which can delete turns. To restore it, name it in the command."


def import_own_files(everything: bool) -> Tally:
    """A service is shared, so by default it is sent only this repository's sessions."""
    files = reading.find_transcripts(reading.default_folders())
    if not files:
        output.note("No agent has left transcripts in its own folder.")
        output.note("Name others with `turnledger import PATH`, or try `turnledger demo`.")
    if everything or not home.service():
        return import_paths(files, None, may_delete=False)
    root = plan.this_repository()
    ours = plan.files_within(root, files)
    if others := len(files) - len(ours):
        output.note(f"Leaving out {counted(others, 'file')} of other projects; --all sends them.")
    if any(map(reading.is_database, ours)):
        output.note("Of a database, only this project's sessions are sent; --all sends the rest.")
    return import_paths(ours, None, may_delete=False, within=root)


def import_paths(
    paths: Iterable[Path], prompt: str | None, *, may_delete: bool, within: Path | None = None
) -> Tally:
    paths, total = list(paths), Tally()
    named = [path for path in paths if path != STDIN]
    files = reading.find_transcripts([*export_files.compressed_in(named), *named])
    exports = set(filter(export_files.is_export, files))
    for export in (file for file in files if file in exports):
        if export_files.was_named(export, named, files):
            from turnledger.cli.restoring import restore

            restore(export, total, may_delete=may_delete)
        else:
            total.skip(reading.Skipped(str(export), 1, _NOT_NAMED))
    _import_files([file for file in files if file not in exports], prompt, within, total)
    if STDIN in paths:
        from turnledger.capture.importer import posting

        with posting.destination() as post:
            items = reading.locate_in_stream(sys.stdin.buffer, prompt=prompt)
            posting.import_items(post, "<stdin>", items, total)
    return total


def print_report(tally: Tally) -> None:
    shown = sorted(tally.in_file_order(), key=lambda skipped: not skipped.lost)[:_SKIPS_SHOWN]
    for skipped in shown:
        place = f"{skipped.file}:{skipped.line}: "
        output.note((place, "bad" if skipped.lost else "warn"), skipped.reason)
    if more := tally.skipped_count - len(shown):
        output.note(f"And {more:,} more; --json lists up to {MOST_LISTED:,}.")
    results = tally.results
    counts = [f"{results[key]:,} {name}" for key, name in _RESULT_NAMES.items() if results[key]]
    skips = f" Lines or files skipped: {tally.skipped_count:,}." if tally.skipped_count else ""
    if not counts:
        output.line(f"Found no turns.{skips}")
        return
    verdict = "" if results["created"] or results["updated"] else " Nothing changed."
    output.line(f"Read {counted(results.total(), 'turn')}: {', '.join(counts)}.{verdict}{skips}")


def _import_files(files: list[Path], prompt: str | None, within: Path | None, total: Tally) -> None:
    # Only the local store can be checked for turns that have since been lost or damaged.
    history = None if home.service() else History(prompt)
    lineage = history.lineage if history else lineage_of
    with progress.waiting("Looking for changes"):
        groups = plan.independent_groups(files, lineage)
        if history:
            unchanged, groups = history.split(groups)
            total.add(unchanged)
    outcomes = _read(groups, prompt, within, total) if groups else []
    if history:
        history.save(outcomes)


def _read(
    groups: list[list[Path]], prompt: str | None, within: Path | None, total: Tally
) -> list[tuple[list[Path], Tally]]:
    from turnledger.capture.importer.workers import importing  # It loads all of ingest.

    size = sum(plan.size_of(file) for group in groups for file in group)
    outcomes = []
    with (
        importing(groups, size, prompt, within) as (tallies, bytes_read),
        progress.watching("Importing", bytes_read, size),
    ):
        for group, tally in zip(groups, tallies, strict=True):
            total.add(tally)
            if not tally.lost_count and tally.skipped_count == len(tally.skipped):
                outcomes.append((group, tally))
    return outcomes

"""Sharing an import's files among processes."""

import gc
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

from turnledger.base import processes
from turnledger.base.errors import LedgerError
from turnledger.capture.importer.plan import size_of, turns_within
from turnledger.capture.importer.posting import Post, destination, import_items
from turnledger.capture.importer.tally import Tally
from turnledger.transcripts.reading import is_database, locate_in_file

_MOST_WORKERS = 6  # Beyond this they mostly wait for the store's one writer.
# A spare worker runs while another waits for the disk, but takes half a second to warm up.
_BYTES_FOR_A_SPARE = 100_000_000

_bytes_read: "Synchronized[int]"
_open_for_life = ExitStack()


@contextmanager
def importing(
    groups: list[list[Path]], size: int, prompt: str | None, within: Path | None
) -> Iterator[tuple[Iterator[Tally], Callable[[], int]]]:
    """Each group's outcome, in order, and a way to ask how many bytes have been read.

    The workers are forked, so the caller must have no store open. They end with the block.
    """
    context = multiprocessing.get_context("fork")
    read = context.Value("q", 0)
    count = min(processes.usable_cores() + (size >= _BYTES_FOR_A_SPARE), _MOST_WORKERS, len(groups))
    gc.freeze()  # Or else a worker's collector would touch, and so copy, every shared page.
    with ProcessPoolExecutor(count, context, _start, (read,)) as pool:
        try:
            outcomes = [pool.submit(_import_group, group, prompt, within) for group in groups]
            yield (outcome.result() for outcome in outcomes), lambda: read.get_obj().value
        except BrokenExecutor:
            raise LedgerError(
                "A worker was killed. What was imported is kept; run the import again to finish."
            ) from None
        except BaseException:
            processes.end_children()
            raise


def _start(read: "Synchronized[int]") -> None:
    global _bytes_read
    _bytes_read = read
    processes.follow_parent()


@cache
def _post() -> Post:
    return _open_for_life.enter_context(destination())


def _import_group(group: list[Path], prompt: str | None, within: Path | None) -> Tally:
    tally = Tally()
    for file in group:
        _import_file(file, prompt, within, tally)
    return tally


def _import_file(file: Path, prompt: str | None, within: Path | None, tally: Tally) -> None:
    done = 0

    def reached(position: int) -> None:
        nonlocal done
        with _bytes_read.get_lock():
            _bytes_read.value += position - done
        done = position

    items = locate_in_file(file, prompt=prompt, reached=reached)
    if within and is_database(file):
        items = turns_within(within, items)
    import_items(_post(), str(file), items, tally)
    reached(size_of(file))

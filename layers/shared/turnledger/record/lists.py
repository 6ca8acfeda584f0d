"""The name of every list of turns, sessions, flows, decisions and kontasks.

A **link** list holds what belongs to one turn, session or flow, or made one commit. A **broad**
list, such as `turns`, would hold the whole ledger under one key, so it is kept by project. It is
also kept in a few shards that projects share, so that reading all projects takes a few queries
however many there are.
"""

import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache

from turnledger.base.ids import digest
from turnledger.base.storage.listing import Source

NO_PROJECT = ""
"""The project of a record that names none. Its lists have the plain names."""

DELETED = "deleted"
"""Tombstones: of turns, sessions and flows."""
PROJECTS = "projects"
CHANGES = "changes"
OVERFLOW = "overflow"
"""Turns with more files, folders or commits than have lists. Every look-up examines these too."""

TURNS = "turns"
SESSIONS = "sessions"
FLOWS = "flows"
DECISIONS = "decisions"
KONTASKS = "kontasks"
ATTENTION = "attention"

SHARDS = 4
COST_BANDS = 10
_LEAST_BANDED = 500_000

_TO_INDEX = "to-index"


def of_turn(name: str) -> str:
    return f"turn:{name}"


def of_session(id: str) -> str:
    return f"session:{id}"


def main_thread(session_id: str) -> str:
    """A session's turns without their subagents, of which one turn may have thousands."""
    return f"main:{session_id}"


def ended_badly(session_id: str) -> str:
    """The turns of a session whose bad ending no later turn has resolved."""
    return f"ended-badly:{session_id}"


def awaiting_tests(work: str) -> str:
    """The turns of a session, or of one person's branch, with signals that a test run resolves."""
    return _by_text("awaiting-tests", work)


def resolved_by(turn_key: str) -> str:
    return f"resolved-by:{turn_key}"


def of_flow(id: str) -> str:
    return f"flow:{id}"


def long_in_flow(id: str) -> str:
    """A flow's sessions that `is_long`."""
    return f"long:{id}"


def opened_on(work: str) -> str:
    """The sessions whose first turn may carry on this work."""
    return _by_text("opened-on", work)


def awaiting_fork(session_id: str) -> str:
    """The forks of a session that have yet to follow it."""
    return _by_text("awaiting-fork", session_id)


def followers(session_id: str) -> str:
    return f"followers:{session_id}"


def of_project(id: str) -> str:
    return f"project:{id}"


def of_commit(sha: str) -> str:
    return f"commit:{sha[:7].lower()}"


def by_short_id(part: str) -> str:
    return f"short:{part}"


def by_signal(kind: str) -> str:
    return f"signal:{kind}"


def by_cost_band(band: int) -> str:
    return f"cost:{band}"


def cost_band(millionths: int | None) -> int | None:
    """Each band starts at twice the last. A cheaper turn is in none."""
    doublings = ((millionths or 0) // _LEAST_BANDED).bit_length()
    return min(doublings, COST_BANDS) - 1 if doublings else None


def by_category(category: str) -> str:
    return f"category:{category}"


def by_status(status: str) -> str:
    return f"status:{status}"


def by_poster(name: str) -> str:
    return _by_text("poster", name)


def by_agent(agent: str) -> str:
    return _by_text("agent", agent)


def by_branch(branch: str) -> str:
    return _by_text("branch", branch)


def by_path(path: str) -> str:
    """Of a file, or of a folder."""
    return _by_text("file", path)


def by_old_scope(scope: str) -> str:
    """Where format 1 listed a turn. It leaves this list when it is given a project."""
    return _by_text("scope", scope)


def shard_of(project: str) -> int:
    return zlib.crc32(project.encode()) % SHARDS


def holding(project: str, broad: Iterable[str]) -> Iterator[str]:
    """The lists to write, for a record of this project that belongs in these broad lists."""
    for name in broad:
        yield in_project(name, project)
        if project:
            yield f"{name}@{shard_of(project)}"


def in_project(broad: str, project: str) -> str:
    return f"{broad}@{project}" if project else broad


def sources_in(broad: str, projects: Iterable[str]) -> list[Source]:
    return [Source(in_project(broad, project)) for project in sorted(projects)]


def in_all_projects(broad: str) -> list[str]:
    return [*(f"{broad}@{shard}" for shard in range(SHARDS)), broad]


def index_queue(project: str, turn_key: str = "") -> str:
    """The partition of the turns that search has yet to see, each under its key.

    A running turn is queued at each post, so one busy project's turns are spread over all shards.
    """
    return f"{_TO_INDEX}@{shard_of(turn_key)}" if project else _TO_INDEX


def index_queues() -> list[str]:
    return in_all_projects(_TO_INDEX)


@lru_cache(maxsize=256)
def _by_text(kind: str, text: str) -> str:
    """Free text stays out of keys."""
    return f"{kind}:{digest(text)[:16]}"

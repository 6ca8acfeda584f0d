"""What git showed of a turn: the member `tree` of a posted turn.

It lies beside the events, which stay those of the transcript, so an import agrees with a capture.
"""

from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from turnledger.base.jsontext import Json

TREE = "tree"

_Path = Annotated[str, Meta(min_length=1, max_length=4096)]


class TreeChange(Struct, frozen=True, omit_defaults=True):
    file: _Path
    """From the root."""
    action: Literal["add", "update", "delete"]
    at: int
    """When it last changed. Times here are milliseconds since 1970."""
    diff: str = ""
    """The hunks of a unified diff. Empty for a file that is binary or too large."""


class TreeCommit(Struct, frozen=True, omit_defaults=True):
    sha: Annotated[str, Meta(pattern=r"\A[0-9a-f]{7,64}\Z")]
    subject: str
    at: int
    files: list[_Path] | None = None
    """All that it changed, from the root, if they are known."""


class Tree(Struct, frozen=True, omit_defaults=True):
    root: _Path
    until: int
    """When the second look was taken."""
    changes: list[TreeChange] = []
    commits: list[TreeCommit] = []
    unsure: int = 0
    """Files that changed and are left out, since their earlier state or author is not known."""
    shared: bool = False
    """Another session worked in this tree meanwhile, so no change is listed."""
    fault: str = ""
    """Why the tree could not be compared."""
    branch: Annotated[str, Meta(max_length=256)] = ""
    """The one that was checked out at the prompt."""


def tree_of(envelope: Json) -> Tree | None:
    if TREE in envelope:
        with suppress(msgspec.ValidationError):  # A runner's own member of that name.
            return msgspec.convert(envelope[TREE], Tree)
    return None


def later_tree(stored: Json, posted: Json) -> Json:
    """As members for an envelope. A post without one, such as an import, keeps the stored one."""
    looks = [(tree.until, each[TREE]) for each in (stored, posted) if (tree := tree_of(each))]
    return {TREE: max(looks, key=lambda look: look[0])[1]} if looks else {}

"""What a caller can say of the repository that a diff is from. All of it is optional."""

from typing import Annotated

from msgspec import Meta, field

from turnledger.base.contract.requests import Request, Time, matching
from turnledger.record.changes import MOST_ANCESTORS, MOST_COMMITS

_Text = Annotated[str, Meta(max_length=4096)]
_Commit = Annotated[str, matching("[0-9a-fA-F]{7,64}", "7 to 64 characters of a commit's SHA")]


class GitCommit(Request, omit_defaults=True):
    sha: _Commit
    subjects: Annotated[list[_Text], Meta(max_length=MOST_COMMITS)] = field(default_factory=list)
    """Its own, then those of the commits that were squashed into it."""
    authored_at: Time | None = None


class DiffCheckout(Request, omit_defaults=True):
    title: _Text = ""
    remotes: Annotated[list[_Text], Meta(max_length=20)] = field(default_factory=list)
    folders: Annotated[list[_Text], Meta(max_length=20)] = field(default_factory=list)
    commits: Annotated[list[GitCommit], Meta(max_length=MOST_COMMITS)] = field(default_factory=list)
    """Those that the diff is of."""
    ancestors: Annotated[list[_Commit], Meta(max_length=MOST_ANCESTORS)] = field(
        default_factory=list
    )
    until: Time | None = None
    """When the last of its lines was committed, unless some are not."""

"""The storage interface, shaped by what DynamoDB and S3 can do.

Every read is strongly consistent. Every passing fault is raised as `Unavailable`; after one, a
write may or may not have happened. Both stores enforce the limits below, so that what works
locally works deployed.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from turnledger.base.errors import LedgerError, TooLarge

FORMAT = 3

MAX_ROW_BYTES = 400_000
MAX_PARTITION_BYTES = 2048
MAX_SORT_BYTES = 1024
MAX_WRITES = 100
MAX_COMMIT_BYTES = 4_000_000

UPLOAD_PREFIX = "uploads/"
"""Blobs that are not yet redacted. Deleting one leaves no trace, even without a scrub."""
UPLOAD_SECONDS = 24 * 3600
"""How long one waits to be used."""

ABSENT = ""
"""The version of a row that does not exist."""


class Key(NamedTuple):
    partition: str
    sort: str = "-"

    def is_storable(self) -> bool:
        """DynamoDB refuses even to look for a key that it could not store."""
        partition, sort = len(self.partition.encode()), len(self.sort.encode())
        return 0 < partition <= MAX_PARTITION_BYTES and 0 < sort <= MAX_SORT_BYTES


class Row(NamedTuple):
    key: Key
    data: bytes
    version: str
    """Opaque, and different after every put."""


class Put(NamedTuple):
    key: Key
    data: bytes
    expect: str | None = None
    """The version that the row must have, ABSENT, or None for no condition."""
    expires: int | None = None
    """Epoch seconds after which the store may drop the row. Readers check expiry themselves."""


class Delete(NamedTuple):
    key: Key
    expect: str | None = None


class Check(NamedTuple):
    key: Key
    expect: str


Write = Put | Delete | Check


class Blob(NamedTuple):
    key: str
    size: int
    written: float
    """Epoch seconds."""


class UploadForm(NamedTuple):
    """Where to POST a multipart form: `fields` first, then the part named `file`."""

    url: str
    fields: dict[str, str]


class Contended(Exception):
    """A condition failed, or another writer held a row. Nothing was written: read and retry."""


class MissingBlob(Exception):
    pass


class DamagedData(LedgerError):
    """Stored bytes are not what was written. Sending the request again will not help."""


class NewerFormat(LedgerError):
    status, code = 503, "unavailable"

    def __init__(self, found: int) -> None:
        super().__init__(
            f"This store has format {found}, and this release reads up to format {FORMAT}. "
            "Upgrade Turnledger."
        )


class Store(Protocol):
    folder: Path | None
    """For derived files, which all of the store's users then share. None for a remote store."""

    def get(self, key: Key) -> Row | None: ...

    def get_many(self, keys: Sequence[Key]) -> list[Row | None]:
        """Rows in the order of `keys`, which may repeat. Not a snapshot."""

    def query(
        self, partition: str, low: str, high: str, *, limit: int, descending: bool = False
    ) -> list[Row]:
        """Rows with low <= sort <= high by UTF-8 order; fewer than `limit` only at the end."""

    def commit(self, writes: Sequence[Write]) -> str:
        """Apply all writes or none, each key at most once, and give the version of the rows put.

        Raises Contended.
        """

    def try_put(self, put: Put) -> None:
        """Write a row that can be done without. It neither waits for another writer nor fails."""

    def admit(self, key: Key, *, limit: int, window: float, now: float) -> bool:
        """Count a call, unless `limit` were admitted in the `window` seconds up to `now`."""

    def put_blob(self, key: str, data: bytes) -> None: ...

    def get_blob(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        """Part or all of a blob; shorter than `length` at its end. Raises MissingBlob."""

    def delete_blob(self, key: str) -> None:
        """Remove a blob, if it exists."""

    def list_blobs(self, prefix: str, after: str = "") -> Iterator[Blob]:
        """The blobs whose keys start with `prefix` and sort after `after`, in order."""

    def upload_form(self, key: str, *, max_bytes: int, seconds: int) -> UploadForm | None:
        """A form that writes the blob directly, or None where the API must receive it."""

    def sync(self) -> None:
        """Return once earlier writes would survive a power cut. Called before acknowledging."""

    def damaged_rows(self) -> list[Key]:
        """Those that fail their checksums. A read of one raises DamagedData, or misses it."""

    def scrub(self) -> None:
        """Erase what deleted rows and blobs left in the store's own files, by rewriting them."""


def check_limits(writes: Sequence[Write]) -> None:
    """Refuse a commit that DynamoDB would refuse."""
    if len(writes) > MAX_WRITES or len({write.key for write in writes}) < len(writes):
        raise ValueError(f"A commit takes at most {MAX_WRITES} rows, each once.")
    total = 0
    for write in writes:
        if not write.key.is_storable():
            raise ValueError("A key is empty or too long.")
        size = len("".join(write.key).encode()) + (len(write.data) if isinstance(write, Put) else 0)
        if size > MAX_ROW_BYTES:
            raise TooLarge(f"A record of {size:,} bytes is over the limit of {MAX_ROW_BYTES:,}.")
        total += size
    if total > MAX_COMMIT_BYTES:
        raise TooLarge(f"A write of {total:,} bytes is over the limit of {MAX_COMMIT_BYTES:,}.")

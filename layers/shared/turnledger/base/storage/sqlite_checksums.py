"""A checksum for each row, since SQLite keeps none.

It follows a colon in the `version` column, which earlier releases take as a whole and replace with
a number. So they still share the file, and a row that one of them wrote goes unchecked.
"""

import os
from zlib import crc32


def new_version() -> str:
    return os.urandom(5).hex()


def with_checksum(version: str, key: bytes, data: bytes) -> str:
    """The column of a row. `key` is its partition and sort key, joined."""
    return f"{version}:{crc32(data, crc32(key)):x}"


def version_in(column: str) -> str:
    return column.partition(":")[0]


def is_sound(column: str, key: bytes, data: bytes | None) -> bool:
    version, _, checksum = column.partition(":")
    return data is not None and (not checksum or column == with_checksum(version, key, data))

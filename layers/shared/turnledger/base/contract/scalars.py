"""Other spellings of numbers and booleans, as query strings and loosely typed clients send them.

Each function leaves a value that it cannot read as it is, for msgspec to refuse. msgspec's own
`strict=False` would refuse `yes` and `05`, and take the text `null` for null.
"""

import re
from contextlib import suppress

_WHOLE = re.compile(r"([+-]?[0-9_]{1,4300})(?:\.0+)?")
_BOOLEANS: dict[object, bool] = {
    **dict.fromkeys((1, "1", "true", "t", "yes", "y", "on"), True),
    **dict.fromkeys((0, "0", "false", "f", "no", "n", "off"), False),
}


def as_bool(value: object) -> object:
    if isinstance(value, str):
        return _BOOLEANS.get(value.lower(), value)
    return _BOOLEANS.get(value, value) if isinstance(value, int | float) else value


def as_int(value: object) -> object:
    if isinstance(value, int | float) and abs(value) < 2**63 and value == int(value):
        return int(value)
    if isinstance(value, str) and (whole := _WHOLE.fullmatch(value.strip())):
        with suppress(ValueError):
            return int(whole[1])
    return value


def as_float(value: object) -> object:
    """A member that takes a float needs both limits, which keep out NaN and infinity."""
    if isinstance(value, bool) or (isinstance(value, str) and value.strip().isascii()):
        with suppress(ValueError):
            return float(value)
    return value

"""Judgements of a value that sits where a secret might."""

from turnledger.core.secrets.patterns import compiled

_STAND_INS = (
    r"(?i:\[?redacted\]?)[^[:alnum:]]*$",
    r"\\*\$(?:[{(]|[A-Z_][A-Z0-9_]*\b|[A-Za-z_]+\b|\d\b)",  # $TOKEN, ${token}, $(cat file), $1
    r"\{[A-Za-z_.\d]+\}?$|\{[A-Za-z_.]+[(\[]|\{\{|#\{|%[sqv]\b|%\(|%\w+%$",  # a template's slot
    r"<[\w -]+(?:>|$)",  # <your key>
    r"(?i:your[a-z_ -]*$)",
    r"[^[:alnum:]\x80-\xff]*$|[\w.-]{0,12}(?:\.\.\.|\xe2\x80\xa6|\*\*\*+|xxx+|XXX+)$",  # masked
    r"(?i:true|false|null|none|nil|undefined|yes|no|on|off|\d{1,3})$",
)
_STAND_IN = "|".join(_STAND_INS)


def is_stand_in(value: bytes) -> bool:
    """Whether this refers to a secret, or holds its place, without being one."""
    return compiled(_STAND_IN).match(value) is not None


def looks_generated(value: bytes, shortest: int) -> bool:
    """Whether this is one long word that mixes letters with digits, or is very long."""
    if len(value) < shortest or b" " in value:
        return False
    return compiled(r"[A-Za-z]\d|\d[A-Za-z]|\d{3}|[A-Za-z]{20}").search(value) is not None

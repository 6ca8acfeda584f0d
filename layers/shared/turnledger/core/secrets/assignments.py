"""Secrets that are known by the name they are given: NAME=value, in any common syntax.

The hard part is leaving code alone. `DB_PASSWORD=swordfish` holds a secret, and `password=given`
and `password: str` do not.
"""

from turnledger.core.secrets.patterns import MARKER, Rule, compiled
from turnledger.core.secrets.values import is_stand_in, looks_generated

# How a name ends. Under a sure name, any literal is a secret.
_SURE = (
    r"(?i:pass(?:word|wd|phrase)|secret(?:_key_base)?|[_-]pwd|authorization"
    r"|(?:api|access|secret|private|signing|encryption|master|account|license|app)[_.-]?key"
    r"|(?:access|refresh|auth|api|bearer|bot|session)[_-]?token)|_PASS|_PW|Pwd"
)
# Lexers have tokens too, so outside the environment these need a value that looks generated.
_LIKELY = r"(?i:token|credentials?)|_PAT|_AUTH|_auth"
# Most keys are for sorting or caching, so these always need one.
_POSSIBLE = r"_KEY|_SALT|[?&]key|-[Kk]ey(?:-data)?|[Cc]ookie"
_SUFFIX = r"(?:_?\d{1,2}|_(?:PROD|PRODUCTION|STAGING|DEV|TEST|LIVE|OLD|NEW|B64|BASE64|HEX|VALUE))?"
_NAME = f"(?:{_SURE}|{_LIKELY}|{_POSSIBLE}){_SUFFIX}"
_PUBLIC = r"(?i)(?:public|publishable|idempotency|cache|page|next|continuation)[_-]?(?:key|token)$"

_SPACE = r"(?:[ \t]|\\t)*"
_SIGN = rf"""[\\"'\]]*{_SPACE}(?:: ?(?:str|string|String) ?=|:=|=>|[?]=|[:=]){_SPACE}"""
_ASSIGNMENT = _NAME + _SIGN

_OPENING_QUOTE = r"""[bru]?(\\*["'`])"""
_TYPES = r"(?:str|string|bytes|int|number|bool|boolean|any|unknown|text|object|required|optional)"
_IDENTIFIER = r"[A-Za-z_]\w*"
_EXPRESSION = (
    rf"[&*!@]*{_IDENTIFIER}(?:(?:[?!]?\.|::|->){_IDENTIFIER})*(?:[(\[<]|!\()"  # a call or an index
    rf"|[&*!]*[A-Za-z_]+(?:(?:[?!]?\.|::|->)[A-Za-z_]+\d{{0,3}})+[!?]?$"  # an attribute
    r"|[=>(\[{]|(?:~|\.\.?)?/[a-z_.-]+(?:/|$)"  # a comparison, a bracket or a path
)
# Enough of a value to judge it. Reading no further keeps `a=b=c=…` linear.
_GLANCE = 256


def is_secret_field(name: str, value: str) -> bool:
    """Whether a JSON object's string is a secret because of the key that it is under."""
    key = name[-_GLANCE:].encode()
    return bool(compiled(_NAME + "$").search(key)) and _is_secret_literal(key, value.encode())


def _is_secret_literal(name: bytes, value: bytes, *, in_environment: bool = False) -> bool:
    if is_stand_in(value) or compiled(_PUBLIC).search(name):
        return False
    if name.lower().endswith(b"authorization"):
        value = value.rpartition(b" ")[2]
        return not is_stand_in(value) and looks_generated(value, 8)
    if _ends_with(_SURE, name):
        return in_environment or not _is_label(name, value)
    if _ends_with(_LIKELY, name):
        return in_environment or looks_generated(value, 8)
    return looks_generated(value, 16)


def _ends_with(endings: str, name: bytes) -> bool:
    return compiled(f"(?:{endings}){_SUFFIX}$").search(name) is not None


def _is_label(name: bytes, value: bytes) -> bool:
    """Whether a value talks about its name: `"Enter a password"`, `API_KEY = "api_key"`."""
    name, plain = (text.lower().translate(None, b"_- ") for text in (name, value))
    is_variable = compiled(r"[A-Z]+(?:_[A-Z]+)+$|string$").match(value)
    return bool(is_variable) or plain == name or (b" " in value and name[-6:] in plain)


def _is_secret_word(name: bytes, sign: bytes, word: bytes, rest: bytes) -> bool:
    """Judge an unquoted value, which may as well be a variable, a type or the start of prose."""
    value = word.rstrip(b",;)}")
    if compiled(_EXPRESSION).match(value) or sign.endswith(b"=>"):
        return False
    if sign == b"=" and name.isupper():
        passed_on = value != word and value.isupper() and not looks_generated(value, 1)
        return not passed_on and _is_secret_literal(name, value, in_environment=True)
    if (
        compiled(r"(?i:[a-z_]*(?:password|token|secret|key))\d$|\w*(?:8|32|64|Array)$").match(value)
        and not looks_generated(value[:-2], 1)
        and len(value) < 16
    ):
        return False
    if looks_generated(value, 6):
        return _is_secret_literal(name, value)
    # What is left is a plain word, which only a line of settings makes a secret.
    ends_line = value == word and compiled(r"[ \t]*(?:$|[\r\n#&\"']|\\n)").match(rest)
    is_code = compiled(rf"{_TYPES}$|(?:[A-Z][a-z]+)+$|_?[a-z]+(?:[A-Z][a-z]+)+$|[A-Z_]+$")
    return (
        bool(ends_line)
        and sign in (b"=", b": ")
        and not is_code.match(value)
        and not value.lower().endswith(b"_" + name.lower().rpartition(b"_")[2])
        and _is_secret_literal(name, value)
    )


def _secret_span(text: bytes, name_end: int, start: int) -> tuple[int, int] | None:
    """Where the secret is, if the value that begins at `start` is one."""
    before = text[max(0, name_end - 64) : name_end]
    lead, name = compiled(r"([?&;]?)([\w.-]*)$").search(before).groups()
    name = b"?key" if lead and name == b"key" else name
    sign = text[name_end:start].lstrip(b"\\\"']")
    glance = text[start : start + _GLANCE]
    if opening := compiled(_OPENING_QUOTE).match(glance):
        start += opening.end()
        quote = opening[1][-1:].decode()
        escapes = r"\\[^\r\n]|" if len(opening[1]) == 1 else ""
        body = compiled(rf"(?:{escapes}[^{quote}\\\r\n])*")
        value = body.match(text[start : start + _GLANCE])[0]
        # In `print("Password: ", x, "…")` the quote closes a string instead of opening one.
        closes = compiled(r"[ ,;)+]|\.\w+\(").match(value)
        in_environment = sign == b"=" and name.isupper()
        if closes or not _is_secret_literal(name, value, in_environment=in_environment):
            return None
        return start, body.match(text, start).end()
    body = compiled(r"""[^\s"'`\\&;]*""" if lead else r"""(?:[^\s"'`\\]|\\[^\snrt"'\\])*""")
    word = body.match(glance)[0]
    if not _is_secret_word(name, sign, word, glance[len(word) :]):
        return None
    return start, start + len(body.match(text, start)[0].rstrip(b",;)}"))


def _remove(text: bytes) -> bytes:
    kept: list[bytes] = []
    done = position = 0
    while found := compiled(f"({_NAME}){_SIGN}").search(text, position):
        position = found.end()
        if span := _secret_span(text, found.end(1), position):
            kept.append(text[done : span[0]])
            done = position = span[1]
    return MARKER.join([*kept, text[done:]])


RULE = Rule(_ASSIGNMENT, _remove)

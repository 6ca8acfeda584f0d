"""Every error that a caller can be shown. A message names the cause and the fix."""

from typing import ClassVar, Literal, TypedDict


class ErrorReply(TypedDict):
    """The one shape of every error."""

    success: Literal[False]
    code: str
    error: str


class LedgerError(Exception):
    """An error that carries its own HTTP status and API code."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal"
    retry_after: ClassVar[int | None] = None

    def reply(self) -> ErrorReply:
        # A message may quote the caller's input, and an error must fit the smallest budget.
        return {"success": False, "code": self.code, "error": str(self)[:480]}


class Invalid(LedgerError):
    status, code = 400, "invalid"


class Unauthenticated(LedgerError):
    status, code = 401, "unauthenticated"


class Forbidden(LedgerError):
    status, code = 403, "forbidden"


class NotFound(LedgerError):
    status, code = 404, "not_found"


class Conflict(LedgerError):
    status, code = 409, "conflict"


class TooLarge(LedgerError):
    status, code = 413, "too_large"


class RateLimited(LedgerError):
    status, code, retry_after = 429, "rate_limited", 1


class Unavailable(LedgerError):
    """A passing fault: the same request may be sent again."""

    status, code, retry_after = 503, "unavailable", 1

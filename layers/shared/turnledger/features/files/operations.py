"""What surrounds each call to a file tool: the rate limit before it, and the audit entry after."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.errors import LedgerError, NotFound, RateLimited
from turnledger.base.jsontext import Json
from turnledger.base.roles import SESSIONS
from turnledger.base.storage.interface import Key
from turnledger.features.files import audit
from turnledger.features.files.glob import GlobReply, GlobRequest, glob
from turnledger.features.files.grep import GrepReply, GrepRequest, grep
from turnledger.features.files.guard import Guard
from turnledger.features.files.read import ReadReply, ReadRequest, read

Q = TypeVar("Q", ReadRequest, GlobRequest, GrepRequest)
T = TypeVar("T")

CALLS_PER_SECOND = 10


def read_file(context: Context, request: ReadRequest) -> ReadReply:
    """Read lines of a workspace file, with its secrets removed."""
    return _call(context, read, request)


def glob_files(context: Context, request: GlobRequest) -> GlobReply:
    """List the workspace's files that match a pattern such as `**/*.ts`, in path order."""
    return _call(context, glob, request)


def grep_files(context: Context, request: GrepRequest) -> GrepReply:
    """Find the lines of the workspace's files that match a regular expression, in path order."""
    return _call(context, grep, request)


def _call(context: Context, tool: Callable[[Guard, Q], T], request: Q) -> T:
    status = LedgerError.status
    try:
        _count_call(context)
        reply = tool(_guard(context), request)
    except LedgerError as error:
        status = error.status
        raise
    else:
        status = 200
        return reply
    finally:
        # If this fails, its error takes the place of the reply.
        audit.record(
            context, tool.__name__, request.path, getattr(request, "pattern", None), status
        )


def _refuse(tool: str, context: Context, arguments: Json, error: LedgerError) -> None:
    """A call that never reached its tool is counted and audited all the same."""
    try:
        _count_call(context)
    except LedgerError as limit:
        error = limit
        raise
    finally:
        audit.record(context, tool, arguments.get("path"), arguments.get("pattern"), error.status)


def _count_call(context: Context) -> None:
    key = Key(f"rate#{context.caller.session_id or context.caller.token_id}")
    if not context.store.admit(key, limit=CALLS_PER_SECOND, window=1.0, now=time.time()):
        raise RateLimited(
            f"A session may make {CALLS_PER_SECOND} file tool calls a second; wait and try again."
        )


def _guard(context: Context) -> Guard:
    if context.settings.workspace is None:
        raise NotFound("The file tools are off; start the server with --workspace DIR.")
    return Guard(context.settings.workspace, context.settings.deny, context.caller.prefixes)


def _operation(tool: str, run: Callable[[Context, Any], T], reply: type[T]) -> Operation[T]:
    # Arguments are not redacted, since a path or a pattern must be used as it was sent.
    return Operation(
        "POST",
        f"/tools/{tool}",
        run,
        SESSIONS,
        reply,
        redacts=False,
        cors=True,
        on_refusal=partial(_refuse, tool),
    )


TOOLS: dict[str, Operation[Any]] = {
    "read": _operation("read", read_file, ReadReply),
    "glob": _operation("glob", glob_files, GlobReply),
    "grep": _operation("grep", grep_files, GrepReply),
}
OPERATIONS = (*TOOLS.values(), *(replace(tool, path=f"/api{tool.path}") for tool in TOOLS.values()))

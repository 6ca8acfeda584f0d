"""An operation: one plain function, and the description that every interface is made from."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_type_hints

from msgspec import Struct

from turnledger.base.contract.replies import Markdown, render, render_slice
from turnledger.base.contract.requests import ObjectRead, Read, Request, parse, parse_redacted
from turnledger.base.errors import Forbidden, Invalid, LedgerError, Unavailable
from turnledger.base.jsontext import Json
from turnledger.base.roles import OWNERS, READERS, Caller, Roles
from turnledger.base.settings import Settings
from turnledger.base.storage.interface import Contended, Key, MissingBlob, Row, Store
from turnledger.base.storage.upgrade import is_upgrading

T = TypeVar("T")
Method = Literal["GET", "POST", "PATCH", "DELETE"]

JSON = "application/json"
UPGRADING = b',"upgrading":true}'
"""Ends every read of the ledger until its turns have been derived by this release."""


class Context(Struct, frozen=True):
    store: Store
    caller: Caller
    settings: Settings
    idempotency_key: str | None = None
    base_url: str = ""
    early: Mapping[Key, Row | None] = {}
    """The rows that the operation `reads_first`, if they came with the token's."""


class Outcome(NamedTuple):
    status: int
    body: bytes
    media_type: str


class Operation(Struct, Generic[T], frozen=True, dict=True):
    method: Method
    path: str
    """With a `{name}` for each argument that the path carries."""
    run: Callable[[Context, Any], T]
    """Its second parameter's type is the request, and its docstring the description."""
    roles: Roles
    reply: Any
    """The type of the reply's body, for OpenAPI. None for no body."""
    status: int | Callable[[T], int] = 200
    also_text: type[Markdown] | None = None
    """Some arguments give this kind of text in place of `reply`."""
    tool: str | None = None
    """Its name as an MCP tool."""
    redacts: bool = True
    """Whether secrets are removed from a write's arguments before `run` sees them."""
    by_project: bool = False
    """An operation for owners needs an owner of every project, unless it keeps to the caller's."""
    cors: bool = False
    reads_first: Callable[[Json], Sequence[Key]] | None = None
    """From the arguments as sent, rows to fetch with the token's, which saves a round trip."""
    on_refusal: Callable[[Context, Json, LedgerError], None] | None = None
    """Told of a known caller's request that is refused before `run`."""

    @cached_property
    def request(self) -> type[Request]:
        model: type[Request] = list(get_type_hints(self.run).values())[1]
        return model

    @property
    def description(self) -> str:
        return inspect.getdoc(self.run) or ""

    def call(self, context: Context, **arguments: Any) -> T:
        """The whole result, for callers in this process. Arguments are named as on the wire."""
        return self._run(context, self._admit(context, lambda: arguments))

    def perform(
        self, context: Context, arguments: Callable[[], Json], ceiling: int | None = None
    ) -> Outcome:
        """The reply, within the caller's budget and the interface's own `ceiling`.

        Arguments are fetched only once the caller's role is known to be allowed.
        """
        request = self._admit(context, arguments)
        room = request.budget() if isinstance(request, Read) else ceiling
        if room and ceiling and room > ceiling:
            raise Invalid(f"maxBytes is at most {ceiling} here; page, or read slices with field.")
        # Asked first, since an upgrade that ends during the read may have changed half of it.
        is_unsure = self.roles == READERS and is_upgrading(context.store)
        result = self._run(context, request)
        status = self.status(result) if callable(self.status) else self.status
        if isinstance(request, ObjectRead) and request.field is not None:
            render_in = partial(render_slice, result, request.field, request.start)
        elif isinstance(result, Markdown):
            return Outcome(status, render(result, room), f"{result.media_type}; charset=utf-8")
        else:
            render_in = partial(render, result)
        if room is None:
            return Outcome(status, render(result, None), JSON)
        if is_unsure:
            return Outcome(status, render_in(room - len(UPGRADING))[:-1] + UPGRADING, JSON)
        return Outcome(status, render_in(room), JSON)

    def _admit(self, context: Context, fetch: Callable[[], Json]) -> Request:
        arguments: Json = {}
        try:
            if context.caller.role not in self.roles:
                allowed = " or ".join(sorted(self.roles))
                role = context.caller.role
                raise Forbidden(
                    f"The role {role} may not do this; use a token with the role {allowed}."
                )
            if self.roles == OWNERS and not (self.by_project or context.caller.is_admin):
                raise Forbidden(
                    "This acts on the whole ledger; use an owner's token for all projects."
                )
            arguments = fetch()
            if self.method != "GET" and self.redacts:
                return parse_redacted(self.request, arguments, creates=self.method == "POST")
            self.request.check_size(arguments)
            return parse(self.request, arguments)
        except LedgerError as error:
            if self.on_refusal:
                self.on_refusal(context, arguments, error)
            raise

    def _run(self, context: Context, request: Request) -> T:
        for _ in range(3):
            try:
                return self.run(context, request)
            except MissingBlob:
                continue  # The turn grew between the reading of its row and of its log.
            except Contended:
                # DynamoDB refuses even a write with no condition while a transaction holds its row.
                raise Unavailable("Another writer holds the same record; try again.") from None
            finally:
                if self.method != "GET":
                    context.store.sync()
        raise Unavailable("The turn's events are being rewritten, or are missing; try again.")

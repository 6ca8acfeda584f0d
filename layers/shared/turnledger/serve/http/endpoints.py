"""A request as an endpoint sees it, and the endpoint that serves an operation."""

import base64
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from msgspec import Struct

from turnledger.base.acting import AGENT_HEADER, as_agent
from turnledger.base.bodies import MAX_BODY_BYTES, inflate, json_object
from turnledger.base.contract.operation import JSON, Context, Operation
from turnledger.base.errors import Invalid, LedgerError, NotFound
from turnledger.base.jsontext import Json, encode
from turnledger.base.roles import Caller
from turnledger.base.settings import Settings
from turnledger.base.storage.interface import Key, Row, Store

_EARLY_BYTES = 128 * 1024
"""The most of a body that is read before its sender is known."""


class Incoming(Struct):
    event: Json
    """An API Gateway v2 event. From the local server, its body may be bytes."""
    store: Store
    settings: Settings
    caller: Caller | None = None
    """Set once the request is authenticated, or beforehand for a caller in this process."""
    path_arguments: dict[str, str] = {}

    @property
    def base_url(self) -> str:
        return f"{self.header('x-forwarded-proto') or 'https'}://{self.header('host')}"

    def header(self, name: str) -> str:
        """The value of a header, given its name in lower case; empty if it is absent."""
        value: str = (self.event.get("headers") or {}).get(name, "")
        return value

    def bearer(self) -> str | None:
        scheme, _, token = self.header("authorization").strip().partition(" ")
        return token.strip() if scheme.lower() == "bearer" else None

    def context(self, token: str | None = None, *, also: Sequence[Key] = ()) -> Context:
        """Authenticate by the Bearer token, or else by `token`, reading `also` on the same trip."""
        early: dict[Key, Row | None] = {}
        if self.caller is None:
            # A command on the local store has no token, and is spared these.
            from turnledger.features.access.tokens import token_key, verify
            from turnledger.features.access.uses import note_use, use_key

            text = self.bearer() or token or ""
            own = token_key(text)
            row, use, *others = self.store.get_many([own, use_key(own), *also])
            self.caller, early = verify(self.store, text, row), dict(zip(also, others, strict=True))
            note_use(self.store, self.caller, use)
        if self.header(AGENT_HEADER):
            self.caller = as_agent(self.caller)
        key = self.header("idempotency-key") or None
        return Context(self.store, self.caller, self.settings, key, self.base_url, early)

    def query(self) -> dict[str, str]:
        if raw := self.event.get("rawQueryString"):
            return _each_once(parse_qsl(raw, keep_blank_values=True))
        return dict(self.event.get("queryStringParameters") or {})

    def raw_body(self) -> bytes:
        body: str | bytes = self.event.get("body") or b""
        if self.event.get("isBase64Encoded"):
            return base64.b64decode(body)
        return body if isinstance(body, bytes) else body.encode(errors="surrogatepass")

    def body(self, limit: int = MAX_BODY_BYTES) -> bytes:
        data = self.raw_body()
        if data.startswith(b"\x1f\xef\xbf\xbd"):
            raise Invalid("The gzip body was read as text; send Content-Type: application/gzip.")
        return inflate(data, limit)

    def arguments(self, limit: int = MAX_BODY_BYTES) -> Json:
        body = self.body(limit)
        return {**self.query(), **(json_object(body) if body else {}), **self.path_arguments}


def _each_once(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """Dropping one of two values would give a wrong answer."""
    found: dict[str, str] = {}
    for name, value in pairs:
        if found.setdefault(name, value) != value:
            raise Invalid(f"{name[:60]} is given twice, and takes one value; ask once for each.")
    return found


class Outgoing(NamedTuple):
    status: int
    body: bytes = b""
    """UTF-8 text, unless the media type is an image's."""
    media_type: str = JSON
    headers: Mapping[str, str] = {}


def error_reply(error: LedgerError) -> Outgoing:
    headers = {"Retry-After": str(error.retry_after)} if error.retry_after else {}
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return Outgoing(error.status, encode(error.reply()), JSON, headers)


class Endpoint(NamedTuple):
    """A route. `respond` authenticates by calling `incoming.context()`, unless it is public."""

    method: str
    path: str
    respond: Callable[[Incoming], Outgoing]
    cors: bool = False
    fail: Callable[[Incoming, LedgerError], Outgoing] = lambda _, error: error_reply(error)
    """The reply to an error that `respond` let through."""


def endpoint_for(operation: Operation[Any]) -> Endpoint:
    def respond(incoming: Incoming) -> Outgoing:
        first: Sequence[Key] = ()
        if operation.reads_first and incoming.caller is None:
            with suppress(LedgerError):  # A stranger is told only to authenticate.
                first = operation.reads_first(incoming.arguments(_EARLY_BYTES))
        return Outgoing(*operation.perform(incoming.context(also=first), incoming.arguments))

    return Endpoint(operation.method, operation.path, respond, operation.cors)


def no_route(incoming: Incoming) -> Outgoing:
    method, path = incoming.event["requestContext"]["http"]["method"], incoming.event["rawPath"]
    raise NotFound(f"There is no {method} {path[:200]!r}; /openapi.json lists the routes.")

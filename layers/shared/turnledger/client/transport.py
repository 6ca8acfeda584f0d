"""What carries a client's requests: HTTP, or a call in this process."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol


class Request(NamedTuple):
    method: str
    path: str
    query: str
    headers: Mapping[str, str]
    """Named in lower case."""
    body: bytes


class Response(NamedTuple):
    status: int
    body: bytes
    retry_after: str | None = None


class Transport(Protocol):
    """Raises Unavailable when there is no reply at all."""

    is_remote: bool
    """Whether bodies are worth compressing, and large ones must go by upload."""

    def send(self, request: Request) -> Response: ...

    def submit_form(self, url: str, fields: Mapping[str, str], file: bytes) -> Response:
        """Post an upload's form. The address may be S3's, so the token is never sent."""

    def close(self) -> None: ...

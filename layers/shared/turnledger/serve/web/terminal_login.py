"""What `turnledger login` calls. Neither route needs a token."""

from typing import Annotated

from msgspec import Meta

from turnledger.base.bodies import json_object
from turnledger.base.contract.requests import Request, matching, parse
from turnledger.base.jsontext import encode
from turnledger.serve.http.endpoints import Endpoint, Incoming, Outgoing


class _Exchange(Request):
    code: Annotated[str, Meta(max_length=200)]
    verifier: Annotated[str, Meta(max_length=200)]
    machine: Annotated[
        str, matching("[A-Za-z0-9._-]{1,64}", "1 to 64 letters, digits or characters from `._-`")
    ]


def _describe(incoming: Incoming) -> Outgoing:
    settings = incoming.settings.sign_on
    return Outgoing(200, encode({"provider": settings.provider_name if settings else None}))


def _exchange(incoming: Incoming) -> Outgoing:
    from turnledger.features.sign_on.admission import log_in_terminal

    asked = parse(_Exchange, json_object(incoming.raw_body()))  # A stranger's is not inflated.
    issued = log_in_terminal(incoming.store, asked.code, asked.verifier, asked.machine)
    incoming.store.sync()
    return Outgoing(201, encode(issued))


ENDPOINTS = (
    Endpoint("GET", "/login/terminal", _describe),
    Endpoint("POST", "/login/terminal", _exchange),
)

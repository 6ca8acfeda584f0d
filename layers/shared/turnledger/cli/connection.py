"""The client that a command works through."""

from turnledger.cli import home
from turnledger.client import Client
from turnledger.core.errors import Unauthenticated
from turnledger.core.roles import Role
from turnledger.storage.interface import Store


def connect(role: Role = "owner", *, timeout: float = 35, retries: int = 3) -> Client:
    """A client of the configured service, or else of the local store, where it has `role`."""
    service = home.service()
    if service is None:
        return over_store(home.open_store(), role)
    if service.token is None:
        raise Unauthenticated(
            "TURNLEDGER_URL is set, but there is no token for it. "
            "Set TURNLEDGER_TOKEN, or run `turnledger login`."
        )
    return Client(service.url, service.token, timeout=timeout, retries=retries)


def over_store(store: Store, role: Role = "owner") -> Client:
    """A client that calls the handler in this process. The store does its own waiting."""
    from turnledger.cli.in_process import InProcess

    return Client(InProcess(store, role), retries=0)

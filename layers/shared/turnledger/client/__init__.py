"""The Python client: `from turnledger.client import Client`."""

from turnledger.client.ledger import Client

__all__ = ["Client"]

"""Rebuilding the index. It is apart from searching, whose function may only read."""

from typing import TypedDict

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.requests import Request
from turnledger.base.roles import OWNERS
from turnledger.derived.index.indexer import request_rebuild


class Reindex(Request):
    pass


class ReindexReply(TypedDict):
    indexing: bool


def reindex(context: Context, _: Reindex) -> ReindexReply:
    """Rebuild the search index from the stored turns. Searches say `indexing` until it is done."""
    request_rebuild(context.store, context.settings)
    return {"indexing": True}


REINDEX = Operation("POST", "/api/gv/reindex", reindex, OWNERS, ReindexReply, 202)
OPERATIONS = (REINDEX,)

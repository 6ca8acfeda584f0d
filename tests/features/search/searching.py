"""Searching through the API, and looking at what the index keeps."""

from pathlib import Path

import msgspec
import tantivy
from msgspec import structs

from tests.ledger import say, scratch_settings, turn_with
from turnledger.base.contract.operation import Context
from turnledger.base.roles import Caller
from turnledger.base.storage.transactions import transact
from turnledger.derived.index.indexer import drain
from turnledger.derived.index.shard_store import BLOB_PREFIX
from turnledger.features.search import operations
from turnledger.record.turn_saving import save_turn
from turnledger.record.turns import TURNS

SEARCH = "/api/gv/search"


def matches(api, q, **filters):
    return api.listed(SEARCH, "matches", q=q, **filters)


def found(api, q, **filters):
    return [match["turnId"] for match in matches(api, q, **filters)]


def without_indexer(store, q):
    """A search as the search function does it."""
    page = operations.SEARCH.call(Context(store, Caller("reader"), scratch_settings()), q=q)
    return [match["turnId"] for match in page.items], page.frame(len(page.items))


def post(api, number, *texts, **members):
    """Turn `t<number>`, made at that minute."""
    at = f"2026-03-01T{number // 60:02}:{number % 60:02}:00Z"
    api.post_turn(turn_with(*map(say, texts), id=f"t{number}", createdAt=at, **members))


def index(store, settings=None):
    assert drain(store, scratch_settings(settings), seconds=None)


def mark_deleted(store, key):
    """The first step of a deletion, without its clean-up."""
    gone = structs.replace(TURNS.get(store, key), state="deleted")
    transact(store, lambda tx: save_turn(tx, gone, None))


def index_folder(store):
    return store.folder / "search" if store.folder else scratch_settings().index_cache


def kept_words(store):
    """The terms of every index on disk or in a blob, live or not. Files hold them compressed."""
    folders = [meta.parent for meta in index_folder(store).glob("*/meta.json")]
    for blob in store.list_blobs(BLOB_PREFIX):
        if blob.key.endswith("/files"):
            folders.append(Path.home() / "unpacked" / blob.key)
            folders[-1].mkdir(parents=True, exist_ok=True)
            for name, data in msgspec.msgpack.decode(store.get_blob(blob.key)).items():
                (folders[-1] / name).write_bytes(data)
    searchers = [tantivy.Index.open(str(folder)).searcher() for folder in folders]
    return {word for each in searchers for word, _ in each.terms_with_prefix("words", "")}

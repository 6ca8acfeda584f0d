"""Prices for models that the bundled data lacks, or for which a team pays otherwise."""

from typing import Annotated, TypedDict

from msgspec import Meta, field, structs

from turnledger.base import times
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.parsing import Before
from turnledger.base.contract.replies import CursorFrame, Cuttable, Page, offset_page
from turnledger.base.contract.requests import Label, ListRead, Request
from turnledger.base.roles import OWNERS, READERS
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.record.prices import Price, put_price, stored_price, team_prices

Model = Annotated[Label, Before(lambda name: name.strip() if isinstance(name, str) else name)]
Rate = Annotated[float, Meta(ge=0, le=100_000, description="Dollars for a million tokens")]


class ByModel(Request):
    model: Model
    """As turns name it."""


class NewPrice(ByModel):
    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = field(default=None, name="cacheWrite1h")


class PriceView(Cuttable):
    model: str
    input: float
    output: float
    cacheRead: float | None
    cacheWrite: float | None
    cacheWrite1h: float | None
    setAt: str
    setBy: str


class PriceList(CursorFrame):
    prices: list[PriceView]


class PriceRemoved(TypedDict):
    removed: bool
    """False if the model had no price."""


def list_prices(context: Context, query: ListRead) -> Page[PriceView]:
    """The prices that an owner has set, in dollars for a million tokens."""
    prices = list(map(_view, team_prices(context.store)))
    return offset_page("prices", prices, query.cursor, query.limit)


def set_price(context: Context, new: NewPrice) -> PriceView:
    """Set a model's price. New turns take it at once, and stored ones at the next rebuild."""
    price = Price(**structs.asdict(new), set_at=times.now(), set_by=context.caller.name)
    transact(context.store, lambda tx: put_price(tx, price.model, price))
    return _view(price)


def remove_price(context: Context, query: ByModel) -> PriceRemoved:
    """Remove a model's price. Stored turns keep their cost until the next rebuild."""

    def remove(tx: Transaction) -> PriceRemoved:
        was_set = stored_price(tx, query.model) is not None
        put_price(tx, query.model, None)
        return {"removed": was_set}

    return transact(context.store, remove)


def _view(price: Price) -> PriceView:
    return {
        "model": price.model,
        "input": price.input,
        "output": price.output,
        "cacheRead": price.cache_read,
        "cacheWrite": price.cache_write,
        "cacheWrite1h": price.cache_write_1h,
        "setAt": price.set_at,
        "setBy": price.set_by,
    }


# A model's name may hold a slash, so it is not in the path.
OPERATIONS = (
    Operation("GET", "/api/gv/prices", list_prices, READERS, PriceList),
    Operation("POST", "/api/gv/prices", set_price, OWNERS, PriceView),
    Operation("DELETE", "/api/gv/prices", remove_price, OWNERS, PriceRemoved),
)

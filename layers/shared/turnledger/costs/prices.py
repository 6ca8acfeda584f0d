"""List prices, from the data bundled with genai-prices."""

from datetime import datetime
from typing import NamedTuple


class Spend(NamedTuple):
    """Tokens of one model. `input` excludes the cache, and `cache_write` includes the 1-hour."""

    model: str | None
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    one_request: bool = False
    """Long-context rates depend on a single request's size, which a sum does not show."""


def price(spend: Spend, at: str) -> float | None:
    """Dollars at the prices of that time; None for an unknown model."""
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=spend.input + spend.cache_read + spend.cache_write,
        output_tokens=spend.output,
        cache_read_tokens=spend.cache_read,
        cache_write_tokens=spend.cache_write,
    )
    try:
        when = datetime.fromisoformat(at)
        return float(calc_price(usage, spend.model or "", genai_request_timestamp=when).total_price)
    except LookupError:
        return None

"""List prices, from the data bundled with genai-prices. Nothing is fetched."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from functools import lru_cache, partial
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

from turnledger.base.spend import Spend

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice, PriceCalculation

# A model's own maker first; then those who sell it under ids of their own.
_PROVIDERS = (None, "aws", "openrouter")
_LATEST_DAY = "9999-01-01"
_DEARER_TIERS = ("fast", "ultrafast", "priority")
# Withdrawn offers, which the bundled data no longer lists: a tier's multiple of standard rates.
_PAST_PREMIUMS = {("claude-opus-4-6", "fast"): 6, ("claude-opus-4-7", "fast"): 6}


class _FlatRates(NamedTuple):
    """In dollars. The library takes far longer to price each turn than to give these once."""

    fee: Decimal
    by_token: tuple[Decimal, ...]
    """In the order of `Spend`. That of a 1-hour write is what it adds to any other write's."""

    def cost(self, spend: Spend) -> Decimal:
        return sum(map(mul, self.by_token, spend), self.fee)


class _Rates(NamedTuple):
    by_context: dict[int, _FlatRates]
    """Flat rates, by the size of context above which they apply."""
    factor: Decimal


def list_price(
    model: str, tier: str, spends: Sequence[Spend], day: str, *, by_request: bool
) -> int | None:
    """Millionths of a dollar at that day's prices; None for an unknown model.

    Long-context rates depend on the size of one request, so they apply only `by_request`.
    """
    if (rates := _rates(model, day, tier)) is None:
        return None
    groups: defaultdict[int, list[Spend]] = defaultdict(list)
    for spend in spends:
        context = spend.context if by_request else 0
        groups[max(start for start in rates.by_context if not start or context > start)].append(
            spend
        )
    costs = (rates.by_context[start].cost(Spend.total(group)) for start, group in groups.items())
    return round(sum(costs) * rates.factor * 1_000_000)


def lacks_premium(model: str, tier: str, day: str) -> bool:
    """Whether a tier that costs more has no known price, and so gets the standard rates."""
    return tier in _DEARER_TIERS and _rates(model, day, tier) == _rates(model, day, "")


def reaches_long_context(model: str, tier: str, spend: Spend, day: str) -> bool:
    """Whether the model has dearer rates for a request of this size."""
    rates = _rates(model, day, tier)
    return any(0 < start < spend.context for start in (rates.by_context if rates else ()))


def _cost(rates: "ModelPrice", spend: Spend) -> Decimal:
    from genai_prices import Usage

    usage = Usage(
        input_tokens=spend.context,
        output_tokens=spend.output,
        cache_read_tokens=spend.cache_read,
        cache_write_tokens=spend.cache_write,
        cache_write_1h_tokens=spend.cache_write_1h,
    )
    return rates.calc_price(usage)["total_price"]


@lru_cache(maxsize=1024)
def _rates(model: str, day: str, tier: str) -> _Rates | None:
    if (found := _look_up(model, day, tier)) is None:
        return None
    factor: Decimal | int = 1
    if tier and _premium(model, day, tier) == 1:
        # The data has a tier only from the day when it was checked, though it was sold before.
        factor = _PAST_PREMIUMS.get((found.model.id, tier)) or _premium(model, _LATEST_DAY, tier)
    return _Rates(_by_context(found.model_price), Decimal(factor))


def _premium(model: str, day: str, tier: str) -> Decimal:
    """A tier's rate as a multiple of the standard one, by the price of output."""
    tiered, standard = (
        _cost(found.model_price, Spend(output=1)) if (found := _look_up(model, day, name)) else 0
        for name in (tier, "")
    )
    return Decimal(tiered) / standard if standard else Decimal(1)


def _look_up(model: str, day: str, tier: str) -> "PriceCalculation | None":
    from genai_prices import Usage, calc_price

    when = datetime.fromisoformat(f"{day}T12:00Z")
    # Anthropic calls it a speed, and OpenAI a service tier.
    context = dict.fromkeys(("speed", "service_tier", "processing"), tier) if tier else None
    for provider in _PROVIDERS:
        try:
            return calc_price(
                Usage(),
                model,
                provider_id=provider,
                genai_request_timestamp=when,
                price_context=context,
            )
        except LookupError:
            continue
    return None


def _by_context(price: "ModelPrice") -> dict[int, _FlatRates]:
    from genai_prices.types import TieredPrices

    rates = vars(price)
    tiered = {name: rate for name, rate in rates.items() if isinstance(rate, TieredPrices)}
    current = rates | {name: rate.base for name, rate in tiered.items()}
    by_context = {0: current}
    steps = ((t.start, name, t.price) for name, rate in tiered.items() for t in rate.tiers)
    for start, name, amount in sorted(steps):
        current = by_context[start] = current | {name: amount}
    return {start: _flat_rates(**rates) for start, rates in by_context.items()}


@lru_cache(maxsize=1024)
def _flat_rates(**rates: Decimal | None) -> _FlatRates:
    from genai_prices.types import ModelPrice

    cost = partial(_cost, ModelPrice(**rates))
    fee, write = cost(Spend()), cost(Spend(cache_write=1))
    plain = (cost(spend) - fee for spend in (Spend(input=1), Spend(output=1), Spend(cache_read=1)))
    longer = cost(Spend(cache_write=1, cache_write_1h=1)) - write
    return _FlatRates(fee, (*plain, write - fee, longer))

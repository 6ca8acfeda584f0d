"""What a turn spent on each model."""

from collections import defaultdict
from collections.abc import Iterator

from turnledger.core.jsontext import Json
from turnledger.costs.prices import Spend, price
from turnledger.records.totals import Totals
from turnledger.records.usage import UsageLine

# Each model's line is a row in the ingest's transaction. Further models count as unnamed.
_MOST_MODELS = 12
_COUNTS = (
    "inputTokens",
    "outputTokens",
    "cacheReadTokens",
    "cacheCreationTokens",
    "cacheCreation1hTokens",
)


def usage_lines(envelope: Json, at: str, *, turns: int) -> list[UsageLine]:
    """One line for each model. The first also counts the turn itself."""
    by_model: defaultdict[str | None, list[Spend]] = defaultdict(list)
    for spend in _spends(envelope):
        named = spend.model in by_model or len(by_model) < _MOST_MODELS
        by_model[spend.model if named else None].append(spend)
    totals = {model: _totals(spends, at) for model, spends in by_model.items()}
    totals = totals or {envelope.get("response", {}).get("model"): Totals()}
    next(iter(totals.values())).add(Totals.of({"turns": turns}, {}))
    day, project = at.partition("T")[0], envelope.get("scope")
    return [UsageLine(day, project, model, figures) for model, figures in totals.items()]


def _spends(envelope: Json) -> Iterator[Spend]:
    requests = envelope.get("modelUsage")
    model = envelope.get("response", {}).get("model")
    for usage in requests or [envelope.get("metrics", {})]:
        fresh, output, read, written, lasting = (usage.get(name) or 0 for name in _COUNTS)
        if fresh or output or read or written:
            named = usage.get("model", model) if requests else model
            lasting = min(lasting, written) if requests else 0
            yield Spend(named, fresh, output, read, written, lasting, one_request=bool(requests))


def _totals(spends: list[Spend], at: str) -> Totals:
    prices = [price(spend, at) for spend in spends]
    known = [dollars for dollars in prices if dollars is not None]
    figures = {
        "input": sum(spend.input for spend in spends),
        "output": sum(spend.output for spend in spends),
        "cacheRead": sum(spend.cache_read for spend in spends),
        "cacheWrite": sum(spend.cache_write for spend in spends),
        "cost": round(sum(known) * 1e6) if known else None,
        "unpriced": 1 if len(known) < len(prices) else None,
    }
    return Totals.of(figures, {})

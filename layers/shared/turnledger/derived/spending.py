"""What a turn spent on each model."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs

from turnledger.base.jsontext import Json, text_at
from turnledger.base.spend import POSTED_COUNTS, TIERS, Spend
from turnledger.derived.placement import Placement
from turnledger.derived.prices import lacks_premium, list_price, reaches_long_context
from turnledger.record.facts import Facts, Gap
from turnledger.record.posted import Posted
from turnledger.record.prices import Price, price_of
from turnledger.record.totals import Totals
from turnledger.record.turns import Outcome, Turn
from turnledger.record.usage import UsageLine, quarter_of

# Each model's line is two rows in the ingest's transaction. Further models count as unnamed.
_MOST_MODELS = 8
_PRICED_MEMBERS = (*POSTED_COUNTS.values(), "serviceTier")

LOOPED, ABANDONED = "looped", "abandoned"
"""The figures that hold the cost of such turns."""

_ByTier = dict[str, list[Spend]]


def usage_lines(posted: Posted, placement: Placement, *, at: str, by: str) -> list[UsageLine]:
    """One line for each model. The first also counts the turn itself, unless it is a subagent."""
    envelope, when = posted.envelope, placement.parent_time or at
    by_request = bool(envelope.get("modelUsage"))
    totals = {
        name: _totals(tiers, *_cost(name, tiers, placement.prices, at[:10], by_request))
        for name, tiers in _by_model(envelope).items()
    } or {_model_of(envelope): Totals()}
    next(iter(totals.values())).add(Totals.of({"turns": 0 if posted.parent else 1}, {}))
    project, agent = placement.attribution.project, envelope.get("provider")
    return [
        UsageLine(when[:10], project, name, sums, quarter_of(when), agent, by)
        for name, sums in totals.items()
    ]


def pricing_gaps(envelope: Json, prices: tuple[Price, ...], at: str) -> Iterator[Gap]:
    """A turn's sums cannot show whether one of its requests was long enough for dearer rates."""
    if envelope.get("modelUsage") or not (model := _model_of(envelope)) or price_of(prices, model):
        return
    for tier, (spend,) in _by_model(envelope).get(model, {}).items():
        if reaches_long_context(model, tier, spend, at[:10]):
            detail = "Not recorded: each request's size, so base rates are used."
            yield Gap("low_tokens", detail, is_of_rates=True)


def with_results(lines: list[UsageLine], turn: Turn, facts: Facts) -> list[UsageLine]:
    """The lines, with what came of the spending, which a digest then sums as it does the cost."""
    cost = facts.cost or None
    figures = {
        "commits": len(facts.commits) or None,
        LOOPED: cost if "loop" in turn.first_signals else None,
        ABANDONED: cost if is_abandoned(turn.outcome, facts) else None,
    }
    first, *others = lines
    totals = Totals.sum([first.totals, Totals.of(figures, {})])
    return [structs.replace(first, totals=totals), *others]


def is_abandoned(outcome: Outcome, facts: Facts) -> bool:
    return outcome in ("interrupted", "error") and not facts.commits


def _model_of(envelope: Json) -> str | None:
    model: str | None = envelope.get("response", {}).get("model")
    return model


def _by_model(envelope: Json) -> dict[str | None, _ByTier]:
    """Each request, or else the turn's sums as one."""
    metrics, default = envelope.get("metrics", {}), _model_of(envelope)
    whole = {name: metrics[name] for name in _PRICED_MEMBERS if name in metrics}
    by_model: defaultdict[str | None, _ByTier] = defaultdict(dict)
    for usage in envelope.get("modelUsage") or [whole]:
        model, tier = usage.get("model") or default, text_at(usage, "serviceTier")
        counts = [usage.get(name, 0) for name in POSTED_COUNTS.values()]
        spend = Spend._make([*counts, min(usage.get("cacheCreation1hTokens", 0), counts[-1])])
        named = model in by_model or len(by_model) < _MOST_MODELS
        if any(counts):
            tiers = by_model[model if named else None]
            tiers.setdefault(tier if tier in TIERS else "", []).append(spend)
    return by_model


def _cost(
    model: str | None, tiers: _ByTier, prices: tuple[Price, ...], day: str, by_request: bool
) -> tuple[int | None, bool]:
    """With whether it is all of the cost."""
    if not model:
        return None, False
    if own := price_of(prices, model):
        return own.millionths(_spent(tiers)), True
    costs = [
        list_price(model, tier, spends, day, by_request=by_request)
        for tier, spends in tiers.items()
    ]
    if None in costs:
        return None, False
    return sum(filter(None, costs)), not any(lacks_premium(model, tier, day) for tier in tiers)


def _spent(tiers: _ByTier) -> Spend:
    return Spend.total([spend for spends in tiers.values() for spend in spends])


def _totals(tiers: _ByTier, cost: int | None, is_whole: bool) -> Totals:
    figures = {
        **dict(zip(POSTED_COUNTS, _spent(tiers), strict=False)),
        "cost": cost,
        "unpriced": None if is_whole else 1,
    }
    return Totals.of(figures, {})

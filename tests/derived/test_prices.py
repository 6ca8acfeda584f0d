import pytest

from tests.ledger import turn_with


@pytest.mark.parametrize(
    ("model", "tier", "day", "cost"),
    [
        ("claude-opus-4-8", None, "2026-09-10", 1),
        ("claude-opus-4-8", "fast", "2026-09-10", 2),
        ("claude-opus-4-7", "fast", "2026-05-01", 6),
        ("claude-opus-4-6-20260205", "fast", "2026-05-01", 6),
        ("claude-opus-4-8", "gold", "2026-09-10", 1),
        ("gpt-5.5", None, "2026-12-01", 1.1),
        ("gpt-5.5", "priority", "2026-12-01", 2.75),
        ("gpt-5.5", "priority", "2026-06-01", 2.75),
        ("gpt-5.5", "flex", "2026-06-01", 0.55),
        ("gpt-5.5", "batch", "2026-12-01", 0.55),
    ],
)
def test_request_is_priced_at_its_tier(api, model, tier, day, cost):
    used = {"model": model, "inputTokens": 100_000, "outputTokens": 20_000, "serviceTier": tier}
    api.post_turn(turn_with(createdAt=f"{day}T10:00:00Z", modelUsage=[used]))
    assert api.summary()["costUsd"] == cost


def test_turn_may_mix_tiers_and_models(api):
    opus = {"model": "claude-opus-4-8", "inputTokens": 100_000}
    used = [opus, opus | {"serviceTier": "fast"}, opus | {"model": "claude-sonnet-4-6"}]
    api.post_turn(turn_with(createdAt="2026-09-10T10:00:00Z", modelUsage=used))
    rows = api.get("/api/gv/usage", by="model")["usage"]
    assert [row["costUsd"] for row in rows] == [1.5, 0.3]


@pytest.mark.parametrize(("model", "is_known"), [("gpt-5", True), ("claude-sonnet-4-5", False)])
def test_dearer_tier_with_no_price_is_a_lower_bound(api, model, is_known):
    used = {"model": model, "inputTokens": 1000, "outputTokens": 1000, "serviceTier": "priority"}
    api.post_turn(turn_with(modelUsage=[used]))
    for reply in (api.summary(), api.get("/api/gv/usage")["total"]):
        assert (reply["costUsd"] > 0, "costIsLowerBound" not in reply) == (True, is_known)


@pytest.mark.parametrize(
    ("model", "tokens", "is_known"),
    [
        ("claude-sonnet-4-5", 200_000, True),
        ("claude-sonnet-4-5", 200_001, False),
        ("claude-haiku-4-5", 900_000, True),
    ],
)
def test_sum_that_may_hide_a_long_request_is_a_lower_bound(api, model, tokens, is_known):
    used = {"inputTokens": tokens}
    api.post_turn(turn_with(model=model, tokenUsage=used, createdAt="2025-11-01T10:00:00Z"))
    assert ("costIsLowerBound" not in api.summary()) == is_known
    brief = api.request("GET", "/api/gv/turns/t1", mode="brief", maxBytes=100_000).body
    assert (b"base rates" not in brief) == is_known

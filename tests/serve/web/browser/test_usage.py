import pytest

from tests.ledger import turn_with

expect = pytest.importorskip("playwright.sync_api").expect


def spend(api, id, size, day, **members):
    request = {"inputTokens": 10_000, "outputTokens": 0}
    spent = {"model": "claude-sonnet-4-5", "modelUsage": [request] * size}
    api.post_turn(turn_with(id=id, sessionId=id, createdAt=f"{day}T09:00:00Z", **spent, **members))


def test_rows_of_sixty_projects_sum_to_the_total(tab, api):
    for number in range(1, 61):
        spend(api, f"t{number}", number, "2026-03-01", scope=f"project {number}")
    tab.goto("/usage")
    table = tab.get_by_role("group", name="Usage by project")
    costs = table.locator("tbody td:nth-child(2)").all_inner_texts()
    assert (len(costs), round(sum(float(cost[1:]) for cost in costs), 2)) == (60, 54.90)
    expect(table.locator("tfoot td").first).to_have_text("$54.90")


def test_one_days_cost_is_read_by_keyboard_on_a_phone(tab, api):
    for number in (1, 2, 3):
        spend(api, f"t{number}", 10 * number, f"2025-0{number}-10")
    spend(api, "latest", 1, "2026-03-01")
    tab.set_viewport_size({"width": 375, "height": 700})
    tab.goto("/usage")
    tab.get_by_label("From").fill("2025-01-01")
    tab.get_by_label("To", exact=True).fill("2025-02-28")
    tab.keyboard.press("Enter")
    days = tab.get_by_role("group", name="Usage by day")
    expect(days.locator("td:nth-child(2)")).to_have_text(["$0.60", "$0.30", "$0.90"])
    days.get_by_role("link", name="10 Jan 2025").press("Enter")
    expect(days.locator("td:nth-child(2)")).to_have_text(["$0.30"])
    days.get_by_role("cell", name="$0.30").scroll_into_view_if_needed()
    assert days.evaluate("table => table.scrollLeft") == 0
    expect(days.get_by_role("cell", name="100,000")).to_have_count(1)

"""The Overview's two answers, and its revenue by day."""

import time
from datetime import UTC, datetime

import pytest

from app.dashboard.charts import uplift_chart
from app.domain.proof.evidence import Interval
from tests.api.harness import DAY, event
from tests.dashboard.forms import Visitor
from tests.dashboard.test_site import text
from tests.proof.test_comparing import click, draws, stock
from tests.proof.test_experiment import VISITORS, groups, sale, start


def test_a_comparison_is_a_sentence_and_an_interval(api):
    assert "Ask for a list with against" in text(stock(api), "/")
    drawn = draws(api, 40, "<b>home</b>")
    api.post(
        "events", [click(each, "ours-0" if n % 8 else "shop-0") for n, each in enumerate(drawn)]
    )
    share = api.get("reports")["placements"][0]["comparison"]["share"]
    page = text(api, "/")
    assert "Shoppers prefer our list to yours, by 35 votes to 5." in page
    assert f"Our share of the votes is between {share['low']:.0%} and {share['high']:.0%}" in page
    assert "<b>home" not in api.client.get("/").text


def test_the_owner_sees_a_forecast_then_starts_and_ends_an_experiment(api):
    now = int(time.time())
    api.post("events", [sale(None, 10, n, timestamp=now - n * DAY // 100) for n in range(1, 301)])
    assert api.get("experiment")["forecast"]["days_for_ten_percent"] == 76
    assert "50% see no lists. A 10% gain would show about 3 months from the start" in text(api, "/")
    owner = Visitor(api)
    assert owner.post("/experiment/start", control_share="0.2", number="1").status_code == 403
    assert (
        owner.sign_in().post("/experiment/start", control_share="2", number="1").status_code == 422
    )
    assert owner.post("/experiment/start", control_share="0.2", number="1").status_code == 303
    assert api.get("experiment")["control_share"] == 0.2
    assert "End the experiment" in owner.client.get("/").text
    assert 'name="number" value="1"' in owner.client.get("/").text
    owner.post("/experiment/end", number="1")
    assert api.get("experiment")["running"] is False


def test_a_page_that_was_left_open_ends_no_later_experiment(api):
    owner = Visitor(api).sign_in()
    start(api)
    api.ok("DELETE", "experiment")
    start(api, 0.1)
    refusal = owner.post("/experiment/start", control_share="0.5", number="1")
    assert (refusal.status_code, "experiment 2 is running" in refusal.text) == (409, True)
    refusal = owner.post("/experiment/end", number="1")
    assert (refusal.status_code, "experiment 2 goes on" in refusal.text) == (409, True)
    assert api.get("experiment").items() >= {"number": 2, "running": True}.items()


def test_a_second_click_changes_nothing_and_an_old_form_starts_no_later_experiment(api):
    owner, form = Visitor(api).sign_in(), {"control_share": "0.5", "number": "1"}
    for path, is_running in ("/experiment/start", True), ("/experiment/end", False):
        for _ in range(2):
            assert owner.post(path, **form).status_code == 303
            assert api.get("experiment").items() >= {"number": 1, "running": is_running}.items()
    refusal = owner.post("/experiment/start", **form)
    assert (refusal.status_code, "No experiment was started" in refusal.text) == (409, True)
    assert api.get("experiment").items() >= {"number": 1, "running": False}.items()


@pytest.mark.parametrize(
    ("low", "estimate", "high", "labels"),
    [
        (0.03, 0.15, 0.28, ["-10%", "0", "+30%"]),
        (-0.9, -0.5, 2.6, ["-100%", "0", "+300%"]),
        (-0.8, 4, 29, ["-100%", "0", "+300% or more"]),
        (5, 11, 29, ["0", "+3,000%"]),
        (-1, -1, -0.6, ["-100%", "0", "+50%"]),
    ],
)
def test_an_uplifts_axis_shows_no_loss_of_more_than_everything(low, estimate, high, labels):
    chart = uplift_chart(Interval(estimate, low, high))
    assert [label for _, label in chart.labels] == labels
    assert 0 <= chart.low <= chart.estimate <= chart.high <= 100


def test_an_uplift_is_a_sentence_and_an_interval_with_nothing_hidden(api):
    start(api)
    control, treated = groups(api, VISITORS)
    api.post("events", [*map(sale, control), *(sale(each, 20) for each in treated), sale(None, 7)])
    found, page = api.get("experiment"), text(api, "/")
    assert found["summary"].startswith("Visitors who see our lists spend")
    assert found["summary"] in page
    assert "The change in revenue per visitor is between +" in page
    assert "Not known 1 7.00" in page


def test_revenue_is_shown_by_day_for_one_day_and_by_currency(api):
    issued, now = api.get("popular", placement="home")["recommendation_id"], int(time.time())
    for days_ago, price, currency in (0, 5, "EUR"), (3, 20, "EUR"), (3, 700, "JPY"):
        more = {"timestamp": now - days_ago * DAY, "currency": currency, "price": price}
        api.post("events", event("ada", currency, recommendation_id=issued, **more))
    day = datetime.fromtimestamp(now - 3 * DAY, UTC).date()
    page = text(api, "/")
    assert "Revenue after a click 25.00 EUR 700 JPY Lists served 1" in page
    assert f"{day.day} {day:%b}\nEUR: 20.00" in page
    assert f'href="/?day={day}"' in api.client.get("/").text
    assert "home 20.00 EUR" in text(api, f"/?day={day}")
    for wrong in "soon", "9999-12-31", "0001-01-01":
        assert "day: must be a date up to today" in text(api, f"/?day={wrong}", 422)

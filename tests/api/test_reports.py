from decimal import Decimal
from fractions import Fraction
from math import prod
from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from app.domain.attribution import MOST_PLACEMENTS, id_suffix
from app.domain.money import revenue_of
from tests.api.harness import DAY, Api, T, event


def figures(api, **period):
    placements = api.get("reports", **period)["placements"]
    return {
        p["placement"]: (p["served"], p["clicks"], p["orders"], p["revenue"]) for p in placements
    }


def test_the_report_matches_a_worked_example(any_api):
    api = any_api
    home, _, cart = (
        api.get("popular", placement=p)["recommendation_id"] for p in ("home", "home", "购物车")
    )

    def order(id, user, day, **lines):
        given = [
            {"product_id": p, "quantity": q, "price": price} for p, (q, price) in lines.items()
        ]
        api.ok(
            "PUT", "orders", {"user_id": user, "timestamp": T + day * DAY, "lines": given}, id=id
        )

    api.post("products", {"product_id": "pan_large", "parent_id": "pan"})
    clicks = [
        event("guest", "pan", "view", recommendation_id=home, timestamp=T),
        event("guest", "lid", "cart", recommendation_id=cart, timestamp=T + DAY),
        event("late", "pan", "view", recommendation_id=home, timestamp=T),
    ]
    api.post("events", clicks)
    order("1", "ada", 2, pan_large=(3, 40), lid=(1, 7.5), soap=(1, 99))
    order("2", "late", 8, pan=(1, 40))
    order("3", "late", -1, pan=(1, 40))
    assert figures(api) == {"home": (2, 2, 0, 0), "购物车": (1, 1, 0, 0)}

    api.post("merges", {"from": "guest", "into": "ada"})
    api.post("events", clicks)
    order("1", "ada", 2, pan_large=(3, 40), lid=(1, 7.5), soap=(1, 99))
    assert figures(api) == {"home": (2, 2, 1, 120), "购物车": (1, 1, 1, 7.5)}

    order("1", "ada", 2, pan_large=(2, 40), soap=(1, 99))
    assert figures(api) == {"home": (2, 2, 1, 80), "购物车": (1, 1, 0, 0)}
    assert figures(api, **{"from": T + DAY, "to": "2025-06-17"}) == {
        "home": (0, 0, 1, 80),
        "购物车": (0, 1, 0, 0),
    }


def test_the_last_click_earns_a_purchase_once(api):
    first, last = (api.get("popular", placement=p)["recommendation_id"] for p in ("first", "last"))
    api.post("events", event("u", "a", "view", recommendation_id=first, timestamp=T))
    api.post("events", event("u", "a", "view", recommendation_id=last, timestamp=T + 1))
    api.post("events", event("u", "a", price=10, order_id="1", timestamp=T + 1))
    assert figures(api) == {"first": (1, 1, 0, 0), "last": (1, 1, 1, 10)}


def test_lists_served_survive_a_restart(api):
    api.post("batch", {"lists": [{"list": "popular"}, {"list": "similar", "product_id": "a"}]})
    api.restart()
    assert figures(api) == {"popular": (1, 0, 0, 0), "similar": (1, 0, 0, 0)}


def test_placements_are_bounded_and_made_up_ids_go_under_other(api):
    for start in range(0, MOST_PLACEMENTS + 20, 20):
        lists = [{"list": "popular", "placement": f"p{n}"} for n in range(start, start + 20)]
        api.post("batch", {"lists": lists})
    api.post("events", event("u", "a", "view", recommendation_id="made-up"))
    report = figures(api)
    assert len(report) == MOST_PLACEMENTS + 1
    assert report["other"] == (20, 1, 0, 0)


def listed(placement):
    return 16 * "0" + id_suffix(placement)


def sell(api, order_id, price, quantity=1, placement="home", **fields):
    line = {"product_id": "a", "quantity": quantity, "price": price}
    line["recommendation_id"] = placement and listed(placement)
    api.ok("PUT", "orders", {"timestamp": T, "lines": [line], **fields}, id=order_id)


def test_a_real_placement_gets_its_row_after_a_flood_of_mistaken_labels(api):
    for start in range(0, MOST_PLACEMENTS + 40, 20):
        lists = [{"list": "popular", "placement": f"p{n}"} for n in range(start, start + 20)]
        api.post("batch", {"lists": lists})
    figures(api)
    api.get("popular", placement="home")
    report = figures(api)
    assert report["home"] == (1, 0, 0, 0)
    assert sum(served for served, *_ in report.values()) == MOST_PLACEMENTS + 41


def test_money_is_exact_and_kept_apart_by_currency(any_api):
    api = any_api
    api.get("popular", placement="home")
    sell(api, "1", 49.95, currency="eur")
    sell(api, "huge", 999_999_999, 999_999_999, currency="EUR")
    api.ok("DELETE", "orders", id="huge")
    sell(api, "2", 0.1, 3, currency="USD", user_id="ada")
    row = {"placement": "home", "served": 1, "clicks": 0, "orders": 1}
    assert api.get("reports")["placements"] == [
        row | {"currency": "EUR", "revenue": 49.95},
        row | {"currency": "USD", "revenue": 0.3},
    ]
    # A refund names neither the price, the list nor the currency.
    api.ok("PUT", "orders", {"lines": [{"product_id": "a", "quantity": 2}]}, id="2")
    assert api.get("reports")["placements"][1] == row | {"currency": "USD", "revenue": 0.2}


def test_an_order_in_two_currencies_is_refused(api):
    lines = [event("u", p, order_id="1", currency=c) for p, c in (("a", "EUR"), ("b", "USD"))]
    assert "two currencies" in api.call("POST", "events", lines).json()["detail"]
    assert api.call("POST", "events", event("u", "a", currency="€")).status_code == 422


@pytest.mark.parametrize("user", ["ada", "0", None])
def test_a_purchase_earns_for_the_list_that_it_names_once_however_often_it_is_sent(api, user):
    purchase = event(user, "a", price=5, timestamp=T, recommendation_id=listed("home"))
    for _ in range(2):
        assert api.post("events", purchase) == {"accepted": 1}
    assert figures(api) == {"home": (0, 0, 1, 5)}


def test_a_lines_own_list_outranks_a_click_and_an_order_counts_once(api):
    clicks = {"a": "menu", "b": "home"}
    for product, placement in clicks.items():
        shown = {"recommendation_id": listed(placement), "timestamp": T}
        api.post("events", event("u", product, "view", **shown))
    lines = [
        {"product_id": "a", "price": 1, "recommendation_id": listed("home")},
        {"product_id": "b", "price": 2},
    ]
    api.ok("PUT", "orders", {"user_id": "u", "timestamp": T, "lines": lines}, id="1")
    assert figures(api) == {"home": (0, 1, 1, 3), "menu": (0, 1, 0, 0)}


def test_a_later_order_leaves_what_much_older_ones_earned(api):
    for week in (0, 5):
        at = T + 7 * week * DAY
        api.post("events", event("u", "a", "view", timestamp=at, recommendation_id=listed("home")))
        sell(api, f"o{week}", 10, placement=None, user_id="u", timestamp=at + DAY)
    assert figures(api) == {"home": (0, 2, 2, 20)}
    api.ok("DELETE", "orders", id="o0")
    assert figures(api) == {"home": (0, 2, 1, 10)}


@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Asia/Kathmandu", "Europe/Berlin"])
def test_days_are_the_shops_own(tmp_path, zone):
    # Berlin's clocks went forward on the second of these days.
    sales = {"2025-03-29 23:45:00": 1, "2025-03-30 00:15:00": 2, "2025-03-30 23:59:59": 4}
    with Api(tmp_path, timezone=zone) as api:
        for at, price in (sales | {"2025-03-31 00:00:00": 8}).items():
            sell(api, at, price, timestamp=at)
        days = {"2025-03-29": 1, "2025-03-30": 6, "2025-03-31": 8}
        for day, revenue in days.items():
            assert figures(api, **{"from": day, "to": day})["home"][-1] == revenue
        assert figures(api, **{"from": "20250330", "to": "20250330"})["home"][-1] == 6
        rows = api.get("reports", by="day")["placements"]
        assert {row["day"]: row["revenue"] for row in rows} == days


def view(user, after, product="a", **more):
    return event(
        user, product, "view", recommendation_id=listed("home"), timestamp=T + after, **more
    )


@pytest.mark.parametrize(
    "shopper", [{"user": "ada"}, {"user": None, "visitor_id": "cookie"}, {"user": "0"}]
)
def test_a_reload_of_the_products_page_is_not_another_click(any_api, shopper):
    any_api.post("products", {"product_id": "a-xl", "parent_id": "a"})
    reloads = [view(after=after, event_id=f"e{after}", **shopper) for after in (0, 5, 900)]
    added = view(after=950, product="a-xl", **shopper) | {"type": "cart"}
    for sent in *reloads, added, [*reloads, added]:
        assert "ignored" not in any_api.post("events", sent)
        assert figures(any_api) == {"home": (0, 1, 0, 0)}
    any_api.post("events", view(after=960, product="b", **shopper))
    assert figures(any_api) == {"home": (0, 2, 0, 0)}


def test_each_shopper_of_a_cached_list_makes_a_click_of_their_own(api):
    known = [view("ada", 0), view("bob", 0), view(None, 0, visitor_id="cookie")]
    unknown = [view(None, 0), view(None, 3_600)]
    api.post("events", known + unknown)
    assert figures(api)["home"][1] == 5
    api.post("events", [click | {"timestamp": T + 6 * DAY} for click in known])
    assert figures(api)["home"][1] == 5


def test_a_reload_stays_in_the_history_and_its_click_still_earns(api):
    api.post("events", [view("guest", 0), view("guest", 60)])
    api.post("merges", {"from": "guest", "into": "ada"})
    api.post("events", view("ada", 120))
    sell(api, "1", 10, placement=None, user_id="ada", timestamp=T + 180)
    assert figures(api) == {"home": (0, 1, 1, 10)}
    assert len(api.ok("GET", "users", id="ada")["events"]) == 4


@pytest.mark.parametrize("user", ["ada", None])
def test_a_reload_that_gave_no_time_is_no_click_when_it_is_retried_much_later(api, user):
    click, reload = (view(user, 0, event_id=name) | {"timestamp": None} for name in "ab")
    with patch("time.time", return_value=T):
        api.post("events", [click, reload])
    api.post("events", [reload])
    assert figures(api) == {"home": (0, 1, 0, 0)}


def test_products_and_the_shops_revenue_are_exact_beside_amounts_too_large_for_a_database(any_api):
    api, huge = any_api, 999_999_999
    api.post(
        "products", [{"product_id": "a", "parent_id": "mug"}, {"product_id": "mug", "title": "Mug"}]
    )
    sell(api, "1", 0.1, 0.3, currency="EUR", user_id="ada")
    sell(api, "2", 0.07, placement=None, currency="EUR")
    sell(api, "3", 5, 2, currency="VND")
    for n in 1, 2:
        sell(api, f"huge{n}", huge, huge, currency="VND", timestamp=T + n * DAY)
    euros = {"currency": "EUR", "revenue": 0.03, "shop_revenue": 0.1, "share": 0.3}
    dong = dict.fromkeys(("revenue", "shop_revenue"), float(2 * huge**2 + 10))
    assert api.get("reports")["totals"] == [euros, {"currency": "VND", "share": 1, **dong}]
    for n in 1, 2:
        api.ok("DELETE", "orders", id=f"huge{n}")
    mug = {"product_id": "mug", "title": "Mug"}
    assert api.get("reports", by="product")["products"] == [
        mug | {"currency": "EUR", "units": 0.3, "revenue": 0.03},
        mug | {"currency": "VND", "units": 2, "revenue": 10},
    ]


@given(*2 * [st.decimals(0, 10**12, places=5) | st.decimals(0, 50, places=3)])
@example(Decimal("0.5"), Decimal("0.0003"))
@example(Decimal("1.5"), Decimal("2.0101"))
def test_a_lines_revenue_follows_the_decimals_that_the_shop_wrote(quantity, price):
    written = [Fraction(repr(float(each))) for each in (quantity, price)]
    assert revenue_of(float(quantity), float(price)) == round(prod(written) * 10_000)


def test_a_report_is_also_a_csv_file_in_which_text_stays_text(api):
    api.post("products", {"product_id": "a", "title": '=HYPERLINK("x"), 咖啡'})
    sell(api, "1", 2.5, 3, placement="@home", currency="EUR")

    def lines(by):
        answer = api.call("GET", "reports", by=by, format="csv")
        assert answer.headers["content-type"] == "text/csv; charset=utf-8"
        return answer.text.splitlines()

    columns = "placement,currency,served,clicks,orders,revenue"
    assert lines("placement") == [columns, "'@home,EUR,0,0,1,7.5"]
    assert lines("day") == [f"day,{columns}", "2025-06-15,'@home,EUR,0,0,1,7.5"]
    assert lines("product") == [
        "product_id,title,currency,units,revenue",
        """a,"'=HYPERLINK(""x""), 咖啡",EUR,3,7.5""",
    ]
    assert "is not one of json, csv" in api.call("GET", "reports", format="xlsx").json()["detail"]

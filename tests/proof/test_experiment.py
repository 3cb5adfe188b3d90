"""The control group, through the HTTP API."""

import sqlite3
import time
from contextlib import closing

import pytest

from app.domain.events import EventColumns, Kind
from app.domain.proof.experiment import Experiment, Group
from app.store.apply import apply
from app.store.backup.restore import replace_store
from app.store.codecs import id_digest
from app.store.database import Database, parse_url
from app.store.proof.experiments import count_group_lists, start_experiment
from tests.api.harness import DAY, Api, event
from tests.databases import eventually

VISITORS = [f"visitor-{n}" for n in range(400)]


def start(api, share=0.5, **more):
    """With a fixed salt, so that the groups are the same in every run."""
    start_experiment(api.database, share, salt="salt", **more)
    api.ok("PUT", "experiment", {"control_share": share})


def groups(api, visitors=VISITORS[:20], key="visitor_id"):
    """The control's visitors and the others."""
    is_control = []
    for first in range(0, len(visitors), 20):
        lists = [{"list": "recommendations", key: each} for each in visitors[first : first + 20]]
        is_control += [each.get("control") for each in api.post("batch", {"lists": lists})["lists"]]
    pairs = list(zip(visitors, is_control, strict=True))
    return [name for name, held in pairs if held], [name for name, held in pairs if not held]


def sale(visitor_id, price=10, number=0, **more):
    order_id = f"{visitor_id}-{number}"
    return event(None, "mug", order_id=order_id, visitor_id=visitor_id, price=price, **more)


def order(api, order_id, price, **more):
    api.ok("PUT", f"orders/{order_id}", {"lines": [{"product_id": "mug", "price": price}], **more})


def revenue(api, **which):
    found = api.get("experiment", **which)
    return [found[group]["revenue"] for group in ("control", "treatment", "unassigned")]


def stored(api):
    (path,) = api.settings.data_dir.glob("*.db")
    with closing(sqlite3.connect(path)) as connection:
        return "\n".join(connection.iterdump())


def test_the_hash_never_changes_and_keeps_to_the_share():
    experiment = Experiment(1, 0.2, "salt", 0)
    control = [n for n in range(20_000) if experiment.group_of(str(n)) is Group.CONTROL]
    assert control[:5] == [0, 1, 4, 9, 10]
    assert len(control) == pytest.approx(4_000, abs=170)


def test_a_control_visitor_gets_no_products_until_the_end(api):
    api.post("events", event("ada", "mug"))
    assert api.get("experiment")["running"] is False
    start(api)
    control, treated = groups(api)
    assert groups(api, key="user_id") == (control, treated)
    assert api.ids("popular", visitor_id=control[0], against=["mug"], placement="held") == []
    assert api.ids("recommendations", visitor_id=treated[0], user_id=control[0]) == ["mug"]
    assert api.ids("popular") == api.ids("recommendations", user_id=0) == ["mug"]
    assert "held" not in str(api.get("reports"))
    ended = api.ok("DELETE", "experiment")
    assert ended["lists"] == {
        "control": 2 * len(control) + 1,
        "treatment": 2 * len(treated) + 1,
        "unassigned": 2,
    }
    assert (ended["running"], groups(api)[0]) == (False, [])
    assert "visitor-" not in stored(api)
    assert id_digest(control[0]) not in stored(api)


def test_groups_are_the_same_on_another_host_and_after_a_restart(api):
    with Api(api.settings.data_dir) as other:
        api.ok("PUT", "experiment", {"control_share": "0.5"})
        first = groups(api, VISITORS[:60])
        eventually(lambda: groups(other, VISITORS[:60]) == first)
    api.restart()
    assert api.ok("PUT", "experiment", {"control_share": 0.5})["number"] == 1
    assert groups(api, VISITORS[:60]) == first


@pytest.mark.parametrize(("price", "verdict"), [(20, "better"), (10, "unclear"), (4, "worse")])
def test_revenue_by_visitor_gives_the_verdict(api, price, verdict):
    start(api, 0.4)
    control, treated = groups(api, VISITORS)
    api.post("events", [*map(sale, control), *(sale(each, price) for each in treated)])
    found = api.get("experiment")
    assert found["control"] == {
        "orders": len(control),
        "buyers": len(control),
        "revenue": 10 * len(control),
    }
    per_visitor = price * len(treated) / 0.6, 10 * len(control) / 0.4
    assert found["uplift"]["estimate"] == round(per_visitor[0] / per_visitor[1] - 1, 4)
    assert found["uplift"]["low"] < price / 10 - 1 < found["uplift"]["high"]
    assert (found["verdict"], found["warnings"]) == (verdict, [])


def test_an_order_stays_in_its_group_through_refunds_merges_and_the_end(any_api):
    api = any_api
    start(api, at=int(time.time()) - DAY)
    (held, *_), (shown, customer, *_) = groups(api)
    order(api, "old", 1000, user_id=held, timestamp=int(time.time()) - 2 * DAY)
    order(api, "a", 30, user_id=held)
    order(api, "b", 500, email="guest@example.com")
    api.post("events", event(shown, "mug", price=4, quantity=2, event_id="no order"))
    assert revenue(api) == [30, 8, 500]
    api.post("merges", {"from": held, "into": customer})
    order(api, "a", 20, user_id=customer)
    api.ok("PUT", "orders/b", {"visitor_id": shown})
    assert revenue(api) == [20, 508, 0]
    api.ok("DELETE", "experiment")
    assert api.ok("PUT", "experiment", {"control_share": 0.3})["number"] == 2
    api.ok("DELETE", "orders/a")
    api.post("events", event(shown, "mug", quantity=0, event_id="no order"))
    assert (revenue(api), revenue(api, number=1)) == ([0, 0, 0], [0, 500, 0])
    assert api.get("experiment", number=1)["control"]["orders"] == 0


def test_erasure_removes_all_that_names_a_visitor_or_customer(api):
    start(api, at=int(time.time()) - DAY)
    order(api, "a", 30, user_id="ada", visitor_id="ada's cookie")
    order(api, "b", 20, visitor_id="bob's cookie", timestamp=int(time.time()) - 60)
    assert "cookie" not in stored(api)
    for name in "ada", "bob's cookie":
        api.ok("DELETE", "users", id=name)
    assert revenue(api) == [0, 0, 0]
    order(api, "b", 20, visitor_id="bob's cookie")
    assert revenue(api) == [0, 0, 0]
    sales = [line for line in stored(api).splitlines() if "experiment_sales" in line]
    for name in "ada", "ada's cookie", "bob's cookie":
        assert id_digest(name) not in str(sales)


def test_a_restore_does_not_bring_an_erased_visitor_back(api, tmp_path_factory):
    start(api)
    order(api, "a", 30, visitor_id="cookie")
    order(api, "b", 5)
    copy = tmp_path_factory.mktemp("backup") / "copy.db"
    with closing(sqlite3.connect(next(api.settings.data_dir.glob("*.db")))) as connection:
        connection.execute("VACUUM INTO ?", [str(copy)])
    api.ok("DELETE", "users", id="cookie")
    with Database(parse_url(f"sqlite:///{copy}")) as backup:
        replace_store(api.database, backup)
    assert revenue(api) == [0, 0, 5]


def test_purchases_from_a_file_count_too(api):
    start(api)
    (held, *_), _ = groups(api)
    columns = EventColumns([held], ["mug"], [int(Kind.PURCHASE)], [int(time.time())], prices=[7.0])
    apply(api.database, [columns], live=False)
    assert revenue(api) == [7, 0, 0]


def test_a_files_visitor_decides_the_group_of_a_purchase(api):
    start(api)
    (held, *_), (shown, *_) = groups(api)
    columns = EventColumns(
        [held], ["mug"], [int(Kind.PURCHASE)], [int(time.time())], prices=[7.0], visitor_ids=[shown]
    )
    apply(api.database, [columns], live=False)
    assert revenue(api) == [0, 7, 0]


def test_a_customer_who_browsed_with_no_id_is_in_neither_group(api):
    start(api)
    order(api, "a", 30, user_id="ada", visitor_id="anonymous")
    order(api, "a", 20, user_id="ada")
    assert revenue(api) == [0, 0, 20]


def test_only_its_own_number_or_none_ends_an_experiment(api):
    start(api)
    refusal = api.call("PUT", "experiment", {"control_share": 0.2})
    assert (refusal.status_code, "experiment 1 is running" in refusal.text) == (409, True)
    assert api.ok("DELETE", "experiment", number=2)["running"] is True
    assert api.ok("DELETE", "experiment", number=1)["running"] is False
    start(api, 0.2)
    assert api.ok("DELETE", "experiment", number=1)["running"] is True


def test_currencies_are_never_added(api):
    start(api)
    (held, *_), _ = groups(api)
    api.post("events", [sale(held, 5, n, currency="EUR" if n else "JPY") for n in range(3)])
    found = api.get("experiment")
    totals = [
        (each["currency"], each["control"]["revenue"])
        for each in [found, *found["other_currencies"]]
    ]
    assert totals == [("EUR", 10), ("JPY", 5)]


def test_orders_with_no_visitor_and_groups_that_look_wrong_are_reported(api):
    start(api)
    _, treated = groups(api, VISITORS[:160])
    api.post("events", [*map(sale, treated), *(sale(None, 10, n) for n in range(len(treated)))])
    no_visitor, lopsided = api.get("experiment")["warnings"]
    assert no_visitor.startswith("50% of orders came with no visitor")
    assert "the control has 0% of the buyers, and should have about 50%" in lopsided


@pytest.mark.parametrize(
    ("buyers", "lists", "doubted"),
    [
        ((150, 40), (5_000, 5_000), None),
        ((40, 150), (5_000, 5_000), None),
        ((150, 40), (10_000, 5_000), None),  # Buyers open more pages.
        ((150, 0), (5_000, 5_000), "buyers"),
        ((100, 100), (10_000, 5_000), "lists"),
        ((150, 40), (5_000, 15_000), "lists"),
    ],
)
def test_a_large_effect_is_not_taken_for_groups_of_the_wrong_size(api, buyers, lists, doubted):
    start(api)
    control, treated = groups(api, VISITORS)
    api.post("events", list(map(sale, treated[: buyers[0]] + control[: buyers[1]])))
    count_group_lists(api.database, {(1, Group.TREATMENT): lists[0], (1, Group.CONTROL): lists[1]})
    warnings = api.get("experiment")["warnings"]
    assert [f"of the {doubted}," in each for each in warnings] == ([True] if doubted else [])


def test_neither_another_share_nor_an_empty_number_ends_an_experiment(api):
    start(api, 0.125)
    assert "12.5% of" in api.call("PUT", "experiment", {"control_share": 0.5}).json()["detail"]
    assert api.call("DELETE", "experiment", number="").status_code == 422
    assert api.get("experiment").items() >= {"number": 1, "running": True}.items()


def test_one_buyers_many_orders_make_no_verdict(api):
    start(api)
    _, (shown, *_) = groups(api)
    api.post("events", [sale(shown, 10, n) for n in range(300)])
    found = api.get("experiment")
    assert found["verdict"] == "unclear"
    assert found["warnings"][0].startswith("One buyer has 100% of the revenue")


def test_the_forecast_comes_from_the_shops_own_orders(api):
    assert api.get("experiment")["forecast"] is None
    now = int(time.time())
    api.post("events", [sale(None, 10, n, timestamp=now - n * DAY // 40) for n in range(1, 401)])
    even, small = (api.get("experiment", control_share=each)["forecast"] for each in (0.5, 0.1))
    assert even["orders_a_day"] == 40
    assert 6_000 < even["orders_for_ten_percent"] < 8_000 < small["orders_for_ten_percent"]
    month, quarter = even["detectable"]
    assert month["uplift"] > quarter["uplift"] > 0.1


def test_a_share_that_leaves_a_group_empty_is_refused(api):
    for share in 0, 1, 20, "half":
        refusal = api.call("PUT", "experiment", {"control_share": share})
        assert (refusal.status_code, "control_share" in refusal.json()["detail"]) == (422, True)

"""The filter on a product's age, in lists and in rules, as time passes."""

import random
import time
from types import SimpleNamespace

import pytest

from app.serving import cache
from tests.api.harness import DAY, event


@pytest.fixture
def clock(monkeypatch):
    """The time by which products age. It stands still until a test sets it."""
    clock = SimpleNamespace(now=int(time.time()), time=lambda: clock.now)
    for module in "app.serving.cache", "app.runtime.follower":
        monkeypatch.setattr(f"{module}.time", SimpleNamespace(**vars(time) | {"time": clock.time}))
    return clock


def dated(clock, product_id, days_old, **more):
    return {"product_id": product_id, "created_at": clock.now - int(days_old * DAY)} | more


def test_a_first_load_is_not_new_but_what_arrives_later_is(api):
    api.post("products", [{"product_id": each} for each in ("mug", "cup", "pot")])
    api.post("events", event("ada", "uncatalogued"))
    assert api.ids("popular", newer_than=3650) == []
    api.post("products", {"product_id": "lid"})
    api.post("products", {"product_id": "mug", "title": "Renamed"})
    assert api.ids("popular", newer_than=1) == ["lid"]


def test_a_family_is_as_old_as_its_parent_and_a_date_ahead_is_new(api, clock):
    products = [dated(clock, "old", 90), dated(clock, "old-xl", 1, parent_id="old")]
    products += [dated(clock, "new", 5), dated(clock, "new-s", 90, parent_id="new")]
    api.post("products", [*products, dated(clock, "ahead", -0.5)])
    assert sorted(api.ids("popular", newer_than=30)) == ["ahead", "new"]
    assert api.call("POST", "products", dated(clock, "preorder", -2)).status_code == 422


def test_a_product_ages_out_of_lists_and_every_kind_of_rule_with_no_write(api, clock):
    api.post("products", [dated(clock, "a", 99), dated(clock, "b", 99), dated(clock, "new", 29)])
    sales = {"a": 4, "new": 3, "b": 2}
    api.post("events", [event(f"u{n}", p) for p, count in sales.items() for n in range(count)])
    new = {"newer_than": 30}
    rules = {
        "boost": {"action": "boost", "strength": 5, "products": new},
        "block": {"action": "block", "products": new},
        "pin": {"action": "pin", "products": {"only": ["b", "new"]} | new, "position": 3},
        "page": {"action": "block", "products": {"only": ["a"]}, "page": new},
    }
    for name, rule in rules.items():
        api.ok("PUT", "rules", rule | {"placements": [name]}, id=name)
    api.restart()
    assert api.get("rules", id="block")["products"] == new

    def seen():
        lists = [api.ids("popular", placement=name) for name in ("boost", "block", "pin")]
        lists += [api.ids("similar", product_id="new", placement="page"), api.ids("popular", **new)]
        return [" ".join(each) for each in lists]

    assert seen() == ["new a b", "a b", "a b new", "b", "new"]
    clock.now += DAY
    assert seen() == ["new a b", "a b", "a b new", "b", "new"]
    clock.now += 1
    assert seen() in ([*["a new b"] * 3, beside, ""] for beside in ("a b", "b a"))


@pytest.mark.parametrize("seed", range(2))
def test_lists_stay_right_while_dates_change_and_the_clock_moves_either_way(api, clock, seed):
    chance, start, dates = random.Random(seed), clock.now, {}
    clock.now -= 60 * DAY
    api.ok(
        "PUT",
        "rules",
        {"action": "block", "products": {"newer_than": 3}, "lists": "similar"},
        id="r",
    )

    def newer_than(days):
        return {each for each, at in dates.items() if clock.now - at <= days * DAY}

    for step in range(120):
        if step % 6 == 0:
            sent = [dated(clock, f"p{chance.randrange(20)}", chance.uniform(0, 9)) for _ in "ab"]
            api.post("products", sent)
            dates |= {each["product_id"]: each["created_at"] for each in sent}
        clock.now = min(clock.now + chance.randint(-DAY // 2, DAY), start)
        days = chance.choice([1, 2, 7, 14])
        assert set(api.ids("popular", newer_than=days, k=20)) == newer_than(days)
        assert set(api.ids("similar", product_id="x", k=20)) == dates.keys() - newer_than(3)


def test_ageing_leaves_other_cached_lists_alone(api, clock, monkeypatch):
    api.post("products", [dated(clock, "old", 99, tags=["sale"]), dated(clock, "new", 29)])
    api.ok("PUT", "rules", {"action": "block", "products": {"newer_than": 7}}, id="r")
    assert (api.ids("popular", newer_than=30), api.ids("popular", tag="sale")) == (["new"], ["old"])
    clock.now += 2 * DAY
    assert api.ids("popular", newer_than=30) == []
    monkeypatch.setattr(cache, "recommend", None)
    assert api.ids("popular", tag="sale") == ["old"]


def test_a_value_that_is_no_number_of_days_is_refused(api):
    for days in 0, -1, 0.5, 3_651, "30d", "2026-03-01":
        rule = {"action": "block", "products": {"newer_than": days}}
        for answer in api.call("GET", "popular", newer_than=days), api.call("PUT", "rules/r", rule):
            assert answer.status_code == 422
            assert "newer_than: " in answer.json()["detail"]

"""The lists on a product's page, in a shop where the right ones were planted."""

from collections import Counter, defaultdict

import pytest

from tests.api.harness import Api, T, event
from tests.api.lists import planted_shop as planted
from tests.api.lists.planted_shop import MACHINES, MUGS, NAPKINS, PARTY, THIN_COUNT, refill, rivals

EVENTS = planted.events()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("shop")) as api:
        api.post("products", planted.catalogue())
        api.post("events", EVENTS)
        api.train()
        yield api


def together(shop, product_id, **more):
    return shop.products("bought-together", product_id=product_id, **{"k": 4} | more)


def test_a_complement_comes_first_and_says_what_it_goes_with(shop):
    for machine in MACHINES:
        first = together(shop, machine)[0]
        assert (first["product_id"], first["reason"]) == (refill(machine), "bought_together")
        assert first["because_of"] == machine


def test_each_product_of_a_cart_brings_its_own_complement(shop):
    listed = together(shop, ["machine0", "machine7"], k=2)
    assert {(p["product_id"], p["because_of"]) for p in listed} == {
        ("refill0", "machine0"),
        ("refill7", "machine7"),
    }


def test_what_is_in_every_order_goes_with_nothing(shop):
    for product in [*MACHINES, *NAPKINS, *planted.FILLERS, "nappy1", "wipe1"]:
        listed = together(shop, product) + together(shop, product, k=200, fallback=False)
        assert "bag" not in [p["product_id"] for p in listed]


@pytest.mark.parametrize("fallback", [True, False])
def test_near_duplicates_take_at_most_one_of_the_first_four_places(shop, fallback):
    for napkin in NAPKINS:
        listed = [p["product_id"] for p in together(shop, napkin, k=8, fallback=fallback)]
        assert listed[0] in NAPKINS
        assert set(listed[1:4]) <= set(PARTY)
        assert set(NAPKINS) - {napkin} <= set(listed)


def test_thin_sellers_go_with_the_kind_that_shares_their_orders(shop):
    listed = [p for n in range(THIN_COUNT) for p in together(shop, f"nappy{n}")]
    assert sum(p["product_id"].startswith("wipe") for p in listed) > 0.9 * len(listed)
    assert {"goes_with", "bought_together"} <= {p["reason"] for p in listed}


def test_a_product_that_never_sold_goes_with_what_its_kind_does(shop):
    shop.post("products", {"product_id": "new", "categories": [planted.THIN["nappy"]]})
    listed = together(shop, "new")
    assert [(p["product_id"][:4], p["reason"]) for p in listed] == [("wipe", "goes_with")] * 4
    assert together(shop, "new", fallback=False) == []


def test_bought_together_is_said_only_of_shared_orders_and_is_all_without_fallback(shop):
    orders = defaultdict(set)
    for line in EVENTS:
        if line["type"] == "purchase":
            orders[line["product_id"]].add(line["order_id"])
    for product in list(orders)[::4]:
        strict, padded = (together(shop, product, k=50, fallback=flag) for flag in (False, True))
        assert {p["reason"] for p in strict} <= {"bought_together"}
        claimed = [p for p in strict + padded if p["reason"] == "bought_together"]
        assert all(orders[product] & orders[p["product_id"]] for p in claimed)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_similar_holds_what_visitors_compare_and_not_the_complement(shop, metric):
    for machine in MACHINES:
        listed = shop.products("similar", product_id=machine, k=2, metric=metric)
        assert {p["product_id"] for p in listed} == rivals(machine)
        assert {p["reason"] for p in listed} == {"similar"}


def test_equal_products_share_the_exposure(shop):
    shown = Counter(each for mug in MUGS for each in shop.ids("similar", product_id=mug, k=4))
    assert set(shown) == set(MUGS)
    assert max(shown.values()) <= 5


def test_a_boost_does_not_make_a_product_similar_to_everything(shop):
    shop.post("products", {"product_id": "wipe3", "boost": 10})
    lists = [shop.ids("similar", product_id=each, k=4) for each in MACHINES + NAPKINS + MUGS]
    among_its_kind = shop.ids("similar", product_id="wipe4", k=1)
    shop.post("products", {"product_id": "wipe3", "boost": 1})
    assert not any("wipe3" in listed for listed in lists)
    assert among_its_kind == ["wipe3"]


def test_status_shows_both_lists_beside_their_plain_ones(shop):
    checks = shop.get("status")["model"]["report"]["validation"]
    assert checks["similar"].keys() == {"questions", "model", "next", "content"}
    assert checks["together"]["model"] > 0.9 * checks["together"]["orders"] > 0


def test_buy_again_follows_the_planted_cycles(shop):
    lists = [shop.ids("buy-again", user_id=f"regular{n}", exclude="bag") for n in range(30)]
    assert all(listed[-1] == "grinder" for listed in lists)
    assert sum(listed[0] == "coffee" for listed in lists) > 20


def test_only_what_sells_well_is_called_a_best_seller(shop):
    listed = shop.products("popular", by="sales", k=200)
    assert {p["reason"] for p in listed[:50]} == {"best_seller"}
    assert {p["reason"] for p in listed[70:]} == {"popular"}


def test_with_only_views_bought_together_is_filled_with_what_is_viewed_alongside(api):
    groups = [[f"{kind}{n}" for n in range(4)] for kind in "abcdef"]
    visits = enumerate(groups * 8)
    api.post(
        "events",
        [
            event(f"guest{n}", product, "view", timestamp=T + step)
            for n, group in visits
            for step, product in enumerate(group)
        ],
    )
    api.train()
    listed = together(api, "c0", k=3)
    assert {(p["product_id"], p["reason"]) for p in listed} == {(f"c{n}", "similar") for n in "123"}
    assert together(api, "c0", fallback=False) == []

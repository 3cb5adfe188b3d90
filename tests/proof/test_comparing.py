"""Interleaving, through the HTTP API."""

import itertools
import random
import time
from collections import Counter

import pytest

from app.domain.proof.interleaving import side_of
from tests.api.harness import Api, event

OURS = [f"ours-{n}" for n in range(8)]
SHOP = [f"shop-{n}" for n in range(8)]
PARENTS = {"red": "shop-0"}


def stock(api):
    """`popular` gives OURS in order, and then SHOP."""
    products = [
        {"product_id": each, "title": each, "price": 5 + n, "categories": [f"kind {n // 2}"]}
        for side in (OURS, SHOP)
        for n, each in enumerate(side)
    ]
    api.post("products", [*products, {"product_id": "red", "title": "Red", "parent_id": "shop-0"}])
    sales = [event(f"u{n}", each) for rank, each in enumerate(OURS) for n in range(9 - rank)]
    api.post("events", sales)
    return api


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("shop")) as api:
        yield stock(api)


def draws(api, count, placement, against=SHOP[:4], **more):
    entry = {"list": "popular", "k": 4, "against": against, "placement": placement, **more}
    pages = [api.post("batch", {"lists": [entry] * min(count, 20)}) for _ in range(0, count, 20)]
    return [each for page in pages for each in page["lists"]]


def ids(drawn):
    return [product["product_id"] for product in drawn["products"]]


def click(drawn, product_id, user_id=None, **more):
    return event(user_id, product_id, "view", recommendation_id=drawn["recommendation_id"], **more)


def row(api, placement):
    return next(each for each in api.get("reports")["placements"] if each["placement"] == placement)


def test_both_lists_take_turns_and_a_coin_says_who_is_first(shop):
    drawn = draws(shop, 100, "turns", details=True)
    for each in drawn:
        assert {*ids(each)[:2]} == {"ours-0", "shop-0"}
        assert {*ids(each)[2:]} == {"ours-1", "shop-1"}
        scores = [product["score"] for product in each["products"]]
        assert scores == sorted(scores, reverse=True)
        for product in each["products"]:
            assert (product["reason"] == "shop") == (product["title"] in SHOP)
    assert len(Counter(tuple(ids(each)) for each in drawn)) == 4


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("recommendations", {"user_id": "u8"}),
        ("similar", {"product_id": "ours-0"}),
        ("bought-together", {"product_id": "ours-0"}),
        ("buy-again", {"user_id": "u0"}),
        ("recently-viewed", {"user_id": "u0"}),
    ],
)
def test_any_list_can_be_compared(shop, name, parameters):
    assert "shop-7" in shop.ids(name, against=["shop-7"], k=2, **parameters)


@pytest.mark.parametrize(
    ("liked", "other", "verdict"), [("ours", "shop", "better"), ("shop", "ours", "worse")]
)
def test_clicks_with_no_user_give_a_verdict(shop, liked, other, verdict):
    drawn = draws(shop, 60, liked)
    clicks = [click(each, f"{liked if n % 6 else other}-1") for n, each in enumerate(drawn)]
    assert shop.post("events", clicks) == {"accepted": 60}
    found = row(shop, liked)
    comparison = found["comparison"]
    assert (found["served"], found["clicks"]) == (60, 60)
    assert (comparison[liked], comparison[other], comparison["verdict"]) == (50, 10, verdict)
    assert comparison["votes"] == {liked: 50, other: 10}


def test_products_in_both_lists_count_for_neither(shop):
    drawn = draws(shop, 40, "both", against=["shop-0", "shop-1", "ours-1", "ours-0"])
    shop.post("events", [click(each, "ours-0") for each in drawn])
    comparison = row(shop, "both")["comparison"]
    assert (comparison["ours"], comparison["shop"], comparison["neither"]) == (0, 0, 40)
    assert ids(draws(shop, 1, "same", against=OURS[:4])[0]) == OURS[:4]


def test_one_visitor_one_cached_draw_and_a_crawler_make_no_verdict(shop):
    clicks = [click(each, "ours-0", "fan") for each in draws(shop, 60, "fan")]
    (frozen,) = draws(shop, 1, "cached")
    clicks += [click(frozen, ids(frozen)[0], f"reader-{n}" if n % 2 else 0) for n in range(200)]
    clicks += [click(each, link) for each in draws(shop, 60, "crawled", k=3) for link in ids(each)]
    shop.post("events", clicks)
    for placement, votes in ("fan", 1), ("cached", 1), ("crawled", 0):
        comparison = row(shop, placement)["comparison"]
        assert sum(comparison["votes"].values()) == votes
        assert comparison["ours"] + comparison["shop"] >= 60
        assert comparison["verdict"] == "unclear"


def test_filters_hold_for_both_sides(shop):
    against = ["unknown", "shop-0", "shop-7", "shop-2", "shop-3"]
    listed = shop.ids("popular", against=against, k=4, exclude=["shop-0", "ours-0"], max_price=9)
    assert {*listed} == {"ours-1", "ours-2", "shop-2", "shop-3"}
    capped = shop.ids("popular", against=SHOP, k=4, max_per_category=1)
    assert sorted(int(each[-1]) // 2 for each in capped) == [0, 1, 2, 3]


def test_rules_hold_for_both_sides_and_a_pin_counts_for_neither(shop):
    where = {"placements": ["steered"]}
    pin = {"action": "pin", "products": {"only": ["shop-2"]}, "position": 2}
    shop.ok("PUT", "rules/pin", pin | where)
    shop.ok("PUT", "rules/block", {"action": "block", "products": {"only": ["shop-0"]}} | where)
    (drawn,) = draws(shop, 1, "steered", k=3)
    first, pinned, last = ids(drawn)
    assert (pinned, {first, last}) == ("shop-2", {"ours-0", "shop-1"})
    shop.post("events", [click(drawn, each) for each in ids(drawn)])
    comparison = row(shop, "steered")["comparison"]
    assert (comparison["ours"], comparison["shop"], comparison["neither"]) == (1, 1, 1)


def test_rerank_compares_two_orders_of_the_same_products(shop):
    given = ["red", "unknown", "ours-3", "ours-1", "ours-0"]
    drawn = shop.get("rerank", only=given, against=given, placement="search")
    assert [{*ids(drawn)[:2]}, {*ids(drawn)[2:4]}, ids(drawn)[4:]] == [
        {"red", "ours-0"},
        {"ours-3", "ours-1"},
        ["unknown"],
    ]
    shop.post("events", [click(drawn, "red")])
    assert row(shop, "search")["comparison"]["shop"] == 1


def credits_by_place(api, monkeypatch, lists, **batch):
    """For the last list, the sides that its places stand for, summed over every way to toss."""
    leads, credited = Counter(), 0
    for tosses in itertools.product([True, False], repeat=5):
        coin = itertools.chain(tosses, itertools.repeat(True))
        monkeypatch.setattr("app.serving.interleaving._toss", coin.__next__)
        drawn = api.post("batch", {"lists": lists, **batch})["lists"][-1]
        for place, each in enumerate(ids(drawn)):
            side = side_of(drawn["recommendation_id"], [each, PARENTS.get(each, each)])
            leads[place] += side
            credited += abs(side)
    return {place: lead for place, lead in leads.items() if lead}, credited


ONE_KIND = ["shop-6", "shop-7"]
SHOWN_UNEVENLY = {
    "one category under a cap": {"against": ONE_KIND, "k": 2, "max_per_category": 1, "offset": 1},
    "a cap that leaves one pair": {"against": ONE_KIND, "k": 3, "max_per_category": 1},
    "pairs of one category": {"against": SHOP[::2], "k": 3, "max_per_category": 1},
    "one place under a cap": {"against": SHOP, "k": 1, "max_per_category": 1},
    "a cap of two": {"against": [*SHOP[2:4], *SHOP[:2]], "k": 5, "max_per_category": 2},
    "half a pair": {"against": SHOP, "k": 1},
    "an odd page": {"against": SHOP, "k": 3, "offset": 1},
    "a short list of the shop's": {"against": SHOP[:1], "k": 5},
    "a pin within a pair": {"against": SHOP, "k": 2, "placement": "pinned"},
    "a pin under a cap": {"against": SHOP, "k": 3, "placement": "pinned", "max_per_category": 1},
    "an id with room for one pair": {"against": SHOP, "k": 6, "placement": "é" * 60},
}


@pytest.mark.parametrize("case", SHOWN_UNEVENLY)
@pytest.mark.parametrize("after_another_list", [False, True])
def test_blind_clicks_on_any_place_favour_neither_side(shop, monkeypatch, case, after_another_list):
    pin = {"action": "pin", "products": {"only": ["shop-2"]}, "position": 2}
    shop.ok("PUT", "rules/even", pin | {"placements": ["pinned"]})
    lists = [{"list": "popular", "k": 1}] * after_another_list
    lists.append({"list": "popular", **SHOWN_UNEVENLY[case]})
    leads, credited = credits_by_place(shop, monkeypatch, lists, distinct=True)
    assert leads == {}
    assert credited or "max_per_category" in SHOWN_UNEVENLY[case]


def test_a_capped_list_still_credits_the_pairs_that_it_shows(shop, monkeypatch):
    entry = {"list": "popular", "against": ONE_KIND, "k": 4, "max_per_category": 1}
    assert credits_by_place(shop, monkeypatch, [entry]) == ({}, 2 * 2**5)


def test_a_reranked_product_gains_nothing_from_its_many_variants(shop, monkeypatch):
    given = ["red", "shop-0", "ours-3", "ours-1", "ours-0"]
    entry = {"list": "rerank", "only": given, "against": given}
    assert credits_by_place(shop, monkeypatch, [entry]) == ({}, 2 * 2**5)


@pytest.mark.parametrize("seed", range(3))
def test_a_limit_on_the_drop_favours_neither_side_in_any_place(shop, monkeypatch, seed):
    chance, credited = random.Random(seed), 0
    for _ in range(12):
        given = chance.sample([*OURS[:5], "shop-0", "red", "unknown"], 6)
        against = chance.choice([given, chance.sample(given, 5)])
        entry = {"list": "rerank", "only": given, "against": against}
        entry["max_drop"] = chance.randint(1, 3)
        leads, count = credits_by_place(shop, monkeypatch, [entry])
        assert leads == {}
        credited += count
    assert credited


def test_a_guest_and_the_customer_that_they_become_have_one_vote(shop):
    first, second = draws(shop, 2, "merged")
    shop.post("events", [click(first, "ours-0", "a guest"), click(second, "ours-0", "a customer")])
    shop.post("merges", {"from": "a guest", "into": "a customer"})
    assert row(shop, "merged")["comparison"]["votes"] == {"ours": 1, "shop": 0}


def test_pages_and_distinct_lists_repeat_nothing(shop):
    pages = [shop.ids("popular", against=SHOP, k=4, offset=offset) for offset in (0, 4)]
    assert sorted(pages[0] + pages[1]) == OURS[:4] + SHOP[:4]
    entry = {"list": "popular", "k": 4, "against": SHOP}
    first, second = shop.post("batch", {"lists": [entry, entry], "distinct": True})["lists"]
    assert sorted(ids(first) + ids(second)) == OURS[:4] + SHOP[:4]


def test_a_click_counts_once_and_goes_when_its_visitor_is_erased(any_api):
    api, now = stock(any_api), int(time.time())
    first, second, third = draws(api, 3, "home")
    clicks = [
        click(first, "red", "guest", timestamp=now),
        click(second, "ours-0", visitor_id="cookie", timestamp=now - 5),
        click(third, "ours-0", event_id="e1"),
    ]
    for _ in range(2):
        api.post("events", clicks)
    found = row(api, "home")
    assert (found["clicks"], found["comparison"]["votes"]) == (3, {"ours": 2, "shop": 1})
    api.post("merges", {"from": "guest", "into": "ada"})
    for name in "ada", "cookie":
        api.ok("DELETE", "users", id=name)
    assert api.post("events", clicks) == {"accepted": 1, "ignored": 2}
    assert row(api, "home")["comparison"]["votes"] == {"ours": 1, "shop": 0}

"""`rerank` with a limit on how far a product may fall."""

import random
from itertools import permutations

import pytest

from tests.api.harness import Api, event

SOLD = [f"p{n}" for n in range(8)]
IDS = [*SOLD, "p1-red", "p1-blue", "p5-red", "gone", "blocked", "disliked", "unknown", "unheard-of"]


def stock(api):
    """Without a limit, SOLD is in order but for its last two, which are boosted."""
    products = [{"product_id": each, "title": each} for each in [*SOLD, "blocked", "disliked"]]
    products += [{"product_id": each, "parent_id": each[:2]} for each in IDS[8:11]]
    products += [{"product_id": "gone", "available": False}, {"product_id": "p7", "boost": 9}]
    api.post("products", products)
    sales = [event(f"u{n}", each) for rank, each in enumerate(SOLD) for n in range(9 - rank)]
    api.post("events", [*sales, event("me", "disliked", "dislike")])
    api.ok("PUT", "rules", {"action": "block", "products": {"only": ["blocked"]}}, id="block")
    boost = {"action": "boost", "strength": 9, "products": {"only": ["p6"]}}
    api.ok("PUT", "rules", boost, id="boost")
    return api


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("shop")) as api:
        yield stock(api)


def drop(given, order):
    return max(order.index(each) - place for place, each in enumerate(dict.fromkeys(given)))


def checked_ids(products, given, max_drop):
    order, scores = ([each[name] for each in products] for name in ("product_id", "score"))
    assert sorted(order) == sorted(set(given))
    assert drop(given, order) <= max_drop
    assert scores == sorted(scores, reverse=True)
    return order


@pytest.mark.parametrize("seed", range(4))
def test_the_order_is_the_best_of_all_that_meet_the_limit(shop, seed):
    chance = random.Random(seed)
    for _ in range(40):
        given, max_drop = chance.choices(IDS, k=chance.randint(1, 8)), chance.randint(0, 5)
        asked = {"user_id": "me", "only": given, "details": chance.random() < 0.5}
        free = {each["product_id"]: each for each in shop.products("rerank", **asked)}
        products = shop.products("rerank", **asked, max_drop=max_drop)
        # Permutations come best first: by their first place, then by their second, and so on.
        best = next(order for order in permutations(free) if drop(given, order) <= max_drop)
        assert checked_ids(products, given, max_drop) == list(best)
        assert all(each == free[each["product_id"]] | {"score": each["score"]} for each in products)
        page = [{"list": "popular"}, {"list": "rerank", "max_drop": max_drop, **asked}]
        batch = shop.post("batch", {"lists": page, "distinct": True})
        assert batch["lists"][1]["products"] == products


def test_the_limit_holds_against_any_list_of_the_shop(shop):
    chance = random.Random(0)
    for _ in range(150):
        given, max_drop = chance.choices(IDS, k=chance.randint(1, 16)), chance.randint(0, 5)
        against = chance.choice([given, given[::-1], chance.sample(IDS, 6)])
        asked = {"user_id": "me", "only": given, "against": against, "max_drop": max_drop}
        checked_ids(shop.products("rerank", **asked), given, max_drop)


def test_a_match_that_sells_out_sinks_only_as_far_as_the_limit(api):
    given = ["p0", "p4", "p3", "p2"]
    assert stock(api).ids("rerank", only=given, max_drop=1) == ["p0", "p2", "p4", "p3"]
    api.post("products", {"product_id": "p0", "available": False})
    assert api.ids("rerank", only=given, max_drop=1) == ["p2", "p0", "p4", "p3"]
    assert api.ids("rerank", only=given, max_drop=0) == given
    assert api.ids("rerank", only=given, max_drop="") == ["p2", "p3", "p4", "p0"]


def test_an_experiment_gives_the_limited_order_or_leaves_the_shop_its_own(api):
    stock(api).ok("PUT", "experiment", {"control_share": 0.5})
    asked = {"only": ["p4", "p3", "p2"], "max_drop": 1}
    answers = [api.get("rerank", visitor_id=f"v{n}", **asked) for n in range(40)]
    seen = {(each["control"], *(p["product_id"] for p in each["products"])) for each in answers}
    assert seen == {(True,), (False, "p2", "p4", "p3")}


@pytest.mark.parametrize("max_drop", [-1, 1.5, "few", 1_001])
def test_a_limit_that_is_no_number_of_places_is_refused(shop, max_drop):
    answer = shop.call("GET", "rerank", only="p0", max_drop=max_drop)
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("max_drop: ")

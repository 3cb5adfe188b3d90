"""Each rule of variety, where the customers' behaviour alone would break it."""

import random
import time
from collections import defaultdict

import pytest

from tests.api.harness import DAY, T, event
from tests.api.variety import checks, fashion_shop
from tests.api.variety.checks import PAGE_RULES, WHOLE, guard, lists, on_pages, windows
from tests.api.variety.fashion_shop import (
    HABIT,
    PAGES,
    REGULARS,
    UMBRELLAS,
    category,
    kind,
    of_kind,
)

SHOPPERS = [{"user_id": user} for user in REGULARS]
CARTS = [
    ["men-shirt-0-red", "men-jean-0-blue"],
    ["women-sock-1-red", "all-bag-0-red", "women-boot-0-black"],
    ["men-jacket-1-green", "kids-sock-0-red"],
    ["kids-shirt-0-red-M", "kids-trainer-1-blue", "never-seen"],
    *([page, page.rpartition("-")[0] + "-black"] for page in fashion_shop.CLOTHES[::12]),
]


@pytest.mark.parametrize(("name", "rule"), PAGE_RULES)
def test_a_rule_holds_on_every_page(shop, name, rule):
    guard(shop, name, on_pages(PAGES), rule)


@pytest.mark.parametrize("rule", [rule for name, rule in PAGE_RULES if name == "bought-together"])
def test_a_rule_holds_for_every_product_of_a_cart(shop, rule):
    guard(shop, "bought-together", on_pages(CARTS), rule)


def test_a_cart_for_two_audiences_gets_products_for_both(shop):
    listed = shop.ids("bought-together", product_id=CARTS[2], k=8)
    assert {"men-boot", "kids-trainer"} <= {*map(kind, listed)}


def test_a_page_for_everybody_shuts_out_no_audience(shop):
    answers = lists(shop, "bought-together", on_pages(of_kind("all-bag")))
    shown = {fashion_shop.audience(each) for ids in answers for each in ids}
    assert shown >= {*fashion_shop.DEPARTMENTS}


def test_a_shopper_gets_at_most_two_of_a_kind_in_any_four_places(shop):
    beside_a_page = [{"user_id": "user1", "product_id": page} for page in PAGES[:8]]
    for questions in SHOPPERS, beside_a_page:
        guard(shop, "recommendations", questions, checks.has_at_most_two_of_a_kind, k=30)


@pytest.mark.parametrize("type", ["view", "cart"])
def test_a_guest_gets_back_at_most_one_of_their_own_products_in_any_four_places(shop, type):
    rng, now = random.Random(0), int(time.time())
    seen = {f"{type}{n}": rng.sample(PAGES, 3) for n in range(10)}
    shop.post(
        "events",
        [event(guest, each, type, timestamp=now - 60) for guest in seen for each in seen[guest]],
    )

    def holds(question, ids):
        return all(len({*seen[question["user_id"]]} & {*each}) <= 1 for each in windows(ids))

    guard(shop, "recommendations", [{"user_id": guest} for guest in seen], holds)


def test_a_guessed_kind_takes_one_of_the_first_four_complements_at_most(shop):
    def holds(_, ids):
        return len({*ids[:4]} & {*UMBRELLAS}) <= 1

    guard(shop, "bought-together", on_pages(UMBRELLAS), holds)


def test_similar_starts_with_at_most_one_complement(shop):
    partners = lists(shop, "bought-together", on_pages(PAGES), k=WHOLE, fallback=False)

    def holds(question, ids):
        page = question["product_id"]
        complements = {each for each in partners[PAGES.index(page)] if kind(each) != kind(page)}
        return len(complements.intersection(ids[:4])) <= 1

    guard(shop, "similar", on_pages(PAGES), holds)


def test_the_two_lists_of_a_page_keep_apart_also_in_a_batch(shop):
    def both(page, **more):
        names, distinct = ("similar", "bought-together"), more.pop("distinct", False)
        entries = [{"list": name, "product_id": page, "k": 4, **more} for name in names]
        answers = shop.post("batch", {"lists": entries, "distinct": distinct})["lists"]
        return [[each["product_id"] for each in answer["products"]] for answer in answers]

    def shared(pair):
        return len({*pair[0]} & {*pair[1]})

    assert sum(shared(both(page, variety=False)) > 1 for page in PAGES) > 3
    for page in PAGES:
        plain, apart = both(page), both(page, distinct=True)
        assert (shared(plain) <= 1, shared(apart), apart[0]) == (True, 0, plain[0])
        assert len(apart[1]) == 4
        for name, rule in PAGE_RULES:
            assert rule({"product_id": page}, apart[name == "bought-together"])


@pytest.mark.parametrize("name", ["similar", "bought-together"])
def test_a_variant_has_its_parents_lists(shop, name):
    shirts = of_kind("women-shirt")
    variants = on_pages(f"{shirt}-M" for shirt in shirts)
    guard(shop, name, variants, checks.suits_the_audience)
    assert lists(shop, name, variants) == lists(shop, name, on_pages(shirts))


@pytest.mark.parametrize("name", ["similar", "bought-together", "recommendations"])
def test_the_rules_on_kinds_give_way_under_a_category_filter(shop, name):
    questions = on_pages(of_kind("men-shirt") + of_kind("men-uniform"))
    plain = lists(shop, name, questions, category="Men", variety=False)
    assert lists(shop, name, questions, category="Men") == plain
    assert lists(shop, name, questions, exclude_category=["Women", "Kids"]) != plain


@pytest.mark.parametrize("name", ["similar", "bought-together"])
def test_the_audience_still_counts_under_a_category_filter(shop, name):
    shirts = [category(f"{each}-shirt") for each in fashion_shop.DEPARTMENTS]
    questions = on_pages(of_kind("men-shirt"))
    guard(shop, name, questions, checks.suits_the_audience, category=shirts, k=7)


def test_a_list_by_rating_has_no_rules(own_shop):
    best = of_kind("men-boot")
    own_shop.post("events", [event(u, p, "rating", rating=5) for u in REGULARS for p in best])
    assert {*own_shop.ids("recommendations", user_id="new", by="rating", k=8)} == {*best}


def test_one_customers_habit_is_not_bought_together(shop):
    customers, orders = defaultdict(set), defaultdict(list)
    for line in fashion_shop.events():
        if line["type"] == "purchase":
            product_id = "-".join(line["product_id"].split("-")[:4])
            orders[line["user_id"], line["order_id"]].append(product_id)
    for (user, _), products in orders.items():
        for pair in ((one, other) for one in products for other in products):
            customers[pair].add(user)
    assert len(customers[tuple(HABIT)]) == 1

    pages = HABIT + PAGES
    strict = lists(shop, "bought-together", on_pages(pages), k=WHOLE, fallback=False)
    for page, ids in zip(pages, strict, strict=True):
        assert all(len(customers[page, each]) >= 2 for each in ids)
    assert all(strict[-len(PAGES) + len(fashion_shop.UNIFORMS) :])
    padded = shop.products("bought-together", product_id=HABIT[1], k=4)
    assert {p["product_id"]: p["reason"] for p in padded}[HABIT[0]] != "bought_together"


@pytest.mark.parametrize(
    ("shelves", "is_broad"),
    [
        ([f"Books > {each}" for each in ("Crime", "Poetry", "Travel", "History", "Art")], True),
        (["Red", "White"], True),
        ([f"Kitchen > {each}" for each in ("Pans", "Mugs", "Knives", "Bowls", "Jars")], False),
    ],
)
def test_a_shop_with_broad_kinds_may_offer_more_of_the_same(api, shelves, is_broad):
    rng = random.Random(0)
    stock = {shelf: [f"{s}-{n}" for n in range(8)] for s, shelf in enumerate(shelves)}
    api.post(
        "products",
        [{"product_id": p, "title": p, "categories": [s]} for s in stock for p in stock[s]],
    )
    api.post(
        "events",
        [
            event(f"u{n}", each, order_id=f"o{n}", timestamp=T + n % 30 * DAY)
            for n in range(25 * len(shelves))
            for each in rng.sample(stock[shelves[n % len(shelves)]], 3)
        ],
    )
    api.train()
    for name, question in ("bought-together", "product_id"), ("recommendations", "user_id"):
        asked = {question: "0-0" if question == "product_id" else "u0", "k": 4}
        plain, varied = api.ids(name, variety=False, **asked), api.ids(name, **asked)
        assert {*plain} <= {*stock[shelves[0]]}
        assert (varied == plain) == is_broad


@pytest.mark.parametrize("is_theme", [True, False])
def test_a_category_that_is_a_theme_keeps_its_own_complements(api, is_theme):
    rng = random.Random(0)

    def word():
        return "".join(rng.choices("bcdfghklmnprstvz", k=7))

    stock = {
        name: [f"{name}{n}" for n in range(6)] for name in ("tea", "bath", "desk", "yard", "car")
    }
    makes = [f"{word()} {word()}" for _ in range(6)]
    titles = {
        each: f"{make} {word() if is_theme else name}"
        for name in stock
        for each, make in zip(stock[name], makes, strict=True)
    }
    api.post(
        "products",
        [{"product_id": p, "title": titles[p], "categories": [s]} for s in stock for p in stock[s]],
    )
    api.post(
        "events",
        [
            event(f"u{n}", each, order_id=f"o{n}", timestamp=T + n % 30 * DAY)
            for n, shelf in enumerate(30 * [*stock.values()])
            for each in rng.sample(shelf, 3)
        ],
    )
    api.train()
    listed = api.ids("bought-together", product_id="tea0", k=4)
    assert len({*listed} & {*stock["tea"]}) == (4 if is_theme else 0)

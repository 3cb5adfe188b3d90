"""Kinds and audiences follow the catalogue with no training, and so do the cached lists."""

import random
from unittest.mock import patch

import pytest

from app.serving import cache
from tests.api.harness import event
from tests.api.variety import checks, fashion_shop
from tests.api.variety.checks import WHOLE, guard, on_pages
from tests.api.variety.fashion_shop import PAGES, PRODUCTS, category, entry, of_kind

PAGE = "men-shirt-0-red"
SAME, HERS, JEANS = "men-shirt-0-blue", "women-shirt-0-red", "men-jean-0-red"


def is_offered(shop, product_id, page=PAGE):
    """Whether variety lets through a product that is often ordered with the page's."""
    assert product_id in shop.ids("bought-together", product_id=page, k=16, variety=False)
    return product_id in shop.ids("bought-together", product_id=page, k=30)


def test_the_rules_hold_before_any_training(api):
    api.post("products", fashion_shop.catalogue())
    for name, rule in checks.PAGE_RULES:
        guard(api, name, on_pages(PAGES), rule)
    api.post("events", [event("guest", each, "view") for each in of_kind("men-boot")[:3]])
    guard(api, "recommendations", [{"user_id": "guest"}], checks.has_at_most_two_of_a_kind)


@pytest.mark.parametrize(
    ("product_id", "change"),
    [
        (SAME, {"categories": ["Men > Jackets"]}),
        (SAME, {"attributes": {"Kind": "Overshirts"}}),
        (HERS, {"categories": ["Men > Jackets"]}),
        (HERS, {"attributes": {"gender": "unisex"}}),
        (HERS, {"attributes": {"GENDER": "Herren"}}),
        (JEANS, {"categories": ["Sale", "Men > Shirts"]}),
        (JEANS, {"categories": ["Women > Jeans"]}),
        (JEANS, {"categories": ["Jeans"], "title": "Women's classic jeans"}),
        (JEANS, {"attributes": {"kind": "men > shirts"}}),
        (JEANS, {"attributes": {"gender": "female"}}),
        (JEANS, {"attributes": {"age_group": "kids"}}),
    ],
)
def test_a_change_or_correction_counts_at_once_and_can_be_undone(shop, product_id, change):
    before = is_offered(shop, product_id)
    assert before == (product_id == JEANS)
    try:
        shop.post("products", {"product_id": product_id} | change)
        assert is_offered(shop, product_id) != before
    finally:
        shop.post("products", entry(product_id))
    assert is_offered(shop, product_id) == before


def test_a_correction_of_the_page_changes_whom_its_lists_are_for(own_shop):
    assert (is_offered(own_shop, HERS), is_offered(own_shop, JEANS)) == (False, True)
    own_shop.post("products", {"product_id": PAGE, "attributes": {"gender": "female"}})
    assert (is_offered(own_shop, HERS), is_offered(own_shop, JEANS)) == (True, False)


def test_a_parent_with_no_audience_takes_that_of_its_variants(own_shop):
    own_shop.post("products", {"product_id": JEANS, "categories": ["Jeans"]})
    for gender, suits in ("female", False), ("male", True):
        variant = {"product_id": gender, "parent_id": JEANS, "attributes": {"gender": gender}}
        assert is_offered(own_shop, JEANS) != suits
        own_shop.post("products", variant)
        assert is_offered(own_shop, JEANS) == suits


def test_a_product_that_was_added_a_moment_ago_keeps_the_rules(own_shop):
    new = [f"{each}-shirt-0-pink" for each in fashion_shop.DEPARTMENTS]
    own_shop.post("products", [*map(entry, new)])
    own_shop.post("products", entry(uniform := "men-uniform-1-jacket"))
    for name, rule in checks.PAGE_RULES:
        k = 12 if rule is checks.has_at_most_two_of_a_kind else 60
        guard(own_shop, name, on_pages([*new, uniform]), rule, k=k)


def test_a_product_known_only_from_an_event_has_no_kind_or_audience(own_shop):
    strays = [f"stray-{n}" for n in range(2_000)]
    own_shop.post("events", [event("guest", each, "view") for each in strays])
    assert len(own_shop.ids("recommendations", user_id="guest")) == 10
    for name in "similar", "bought-together":
        plain = own_shop.ids(name, product_id=strays[-1], k=WHOLE, variety=False)
        listed = own_shop.ids(name, product_id=strays[-1], k=WHOLE)
        assert (listed[0], sorted(listed)) == (plain[0], sorted(plain))
    guard(own_shop, "bought-together", on_pages([[PAGE, strays[-1]]]), checks.suits_the_audience)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_a_cached_list_equals_a_fresh_one_after_any_change(own_shop, seed):
    rng, shop = random.Random(seed), own_shop
    questions = [
        {"list": name, "product_id": page, "k": k} | options
        for name in ("similar", "bought-together")
        for page, k, options in [
            (PAGE, 4, {}),
            (PAGE, 2, {"max_price": 45}),
            (PAGE, 3, {"max_per_category": 2}),
            ("men-uniform-0-sock", 4, {}),
        ]
    ]
    questions += [
        {"list": "bought-together", "product_id": [PAGE, "men-sock-0-red"], "k": 4},
        {"list": "recommendations", "user_id": "visitor3", "k": 4},
    ]
    nearby = [each for each in PRODUCTS if each.startswith(("men-shirt", "men-j", "men-uniform"))]

    def ask(**more):
        answers = shop.post("batch", {"lists": [each | more for each in questions]})["lists"]
        return [answer["products"] for answer in answers]

    cached, reused = ask(), 0
    for step in range(80):
        shown = [each["product_id"] for products in cached for each in products]
        product_id = rng.choice(rng.choice([shown, nearby, of_kind("men-shirt"), PRODUCTS]))
        # Stock and price are the changes that a cached list may outlive.
        change = rng.choice(
            [{"available": False}, {"available": True}, {"price": rng.randint(10, 99)}] * 5
            + [
                {"categories": [category(rng.choice(nearby))]},
                {"attributes": {"gender": rng.choice(["male", "female", "unisex"])}},
                {"attributes": {"kind": category(rng.choice(nearby))}},
                entry(product_id),
                None,
            ]
        )
        if change:
            shop.post("products", {"product_id": product_id} | change)
        else:
            shop.ok("DELETE", "products", id=product_id)
            if rng.random() < 0.7:
                assert ask() == ask(exclude=f"deleted{step}")
                shop.post("products", entry(product_id))
        with patch.object(cache, "recommend", wraps=cache.recommend) as recommend:
            cached = ask()
        reused += len(questions) - recommend.call_count
        # An id that matches nothing makes it a new question with the same answer.
        assert cached == ask(exclude=f"nothing{step}"), (step, product_id, change)
    assert reused > 80 * len(questions) / 4


@pytest.mark.parametrize(("ending", "most"), [("pack of {}", 1), ("{}0 g", 1), ("belt {}", 2)])
def test_one_article_under_two_categories_takes_one_of_the_first_places(own_shop, ending, most):
    jeans = of_kind("men-jean")
    own_shop.post("products", {"product_id": PAGE, "title": "Classic red linen shirt"})
    changes = [
        {"product_id": each, "title": f"Linen shirt XL - {ending.format(n + 2)}", "brand": None}
        for n, each in enumerate(jeans)
    ]
    own_shop.post("products", changes)
    own_shop.ok(
        "PUT", "rules/jeans", {"action": "boost", "strength": 10, "products": {"only": jeans}}
    )
    assert len({*jeans} & {*own_shop.ids("bought-together", product_id=PAGE, k=4)}) == most

"""Variety together with paging, filters, rules and interleaving."""

import random
from collections import Counter
from unittest.mock import patch

import pytest

from app.domain.proof.interleaving import Side, side_of
from app.serving import interleaving
from tests.api.variety.checks import PAGE_RULES, WHOLE, guard, lists, on_pages
from tests.api.variety.fashion_shop import PAGES, PRODUCTS, entry, of_kind

PAGE = "men-shirt-0-red"
QUESTIONS = [
    ("similar", {"product_id": PAGE}),
    ("similar", {"product_id": "men-uniform-0-sock"}),
    ("bought-together", {"product_id": PAGE}),
    ("bought-together", {"product_id": ["women-sock-1-red", "kids-boot-0-black"]}),
    ("recommendations", {"user_id": "visitor3"}),
    ("recommendations", {"user_id": "user2", "product_id": PAGE}),
]
RULES = {
    "boost": {"action": "boost", "strength": 8, "products": {"category": ["Sale", "Men > Jeans"]}},
    "lower": {"action": "boost", "strength": 0.2, "products": {"category": "Men > Shirts"}},
    "block": {"action": "block", "products": {"category": "Riviera"}},
    "pin": {"action": "pin", "position": 3, "products": {"only": of_kind("kids-jean")[:2]}},
}
OPTIONS = [
    {},
    {"fallback": False},
    {"max_price": 25},
    {"max_per_category": 1, "exclude_category": "Sale"},
    {"max_per_category": 3},
    {"max_per_category": 20},
]


def put_rules(shop, rules):
    for rule_id, rule in rules.items():
        shop.ok("PUT", "rules", rule, id=rule_id)


@pytest.mark.parametrize("rules", [{}, RULES], ids=["plain", "steered"])
def test_variety_only_reorders(own_shop, rules):
    put_rules(own_shop, rules)
    for name, asked in QUESTIONS:
        for options in OPTIONS:
            varied = own_shop.products(name, k=WHOLE, **asked, **options)
            plain = own_shop.ids(name, k=WHOLE, variety=False, **asked, **options)
            ids, scores = ([each[field] for each in varied] for field in ("product_id", "score"))
            assert scores == sorted(scores, reverse=True)
            assert ids != plain or options
            if most := options.get("max_per_category"):
                # The rules choose what fills a category, and nothing that still fits is left out.
                taken = Counter(path for each in ids for path in entry(each)["categories"])
                assert max(taken.values()) <= most
                assert len({*ids}) == len(ids)
                for each in {*plain} - {*ids}:
                    assert any(taken[path] == most for path in entry(each)["categories"])
            else:
                assert sorted(ids) == sorted(plain), (name, asked, options)


@pytest.mark.parametrize("rules", [{}, RULES], ids=["plain", "steered"])
def test_pages_of_any_size_join_up_to_the_long_list(own_shop, rules):
    put_rules(own_shop, rules)
    rng = random.Random(0)
    for name, asked in QUESTIONS:
        for options in OPTIONS:
            pages, offset = [], 0
            for k in *rng.sample([1, 1, 2, 3, 4], 5), 7, 30, rng.randint(5, 60), 90:
                pages.append({"k": k, "offset": offset})
                offset += k
            whole, *parts = lists(own_shop, name, [{"k": WHOLE}, *pages], **asked, **options)
            assert [each for part in parts for each in part] == whole[:offset], (name, options)


@pytest.mark.parametrize(("name", "rule"), PAGE_RULES)
def test_boosts_and_blocks_break_no_rule(own_shop, name, rule):
    put_rules(own_shop, {each: RULES[each] for each in ("boost", "lower", "block")})
    guard(own_shop, name, on_pages(PAGES), rule)


def test_pins_keep_their_places_and_are_not_counted(own_shop):
    pinned = ["women-shirt-0-red", *of_kind("men-jean")[-2:], "men-shirt-1-blue"]
    rest = [own_shop.ids(name, k=8, exclude=pinned, **asked) for name, asked in QUESTIONS]
    put_rules(own_shop, {"pin": {"action": "pin", "position": 2, "products": {"only": pinned}}})
    for (name, asked), ids in zip(QUESTIONS, rest, strict=True):
        assert own_shop.ids(name, k=12, **asked) == [ids[0], *pinned, *ids[1:]]


def test_what_a_narrow_filter_leaves_is_all_shown_with_the_unsuited_last(shop):
    unsuited = ["women-shirt-0-red", "kids-shirt-0-red"]
    for name, suited in ("similar", "men-shirt-1-green"), ("bought-together", "all-belt-1-blue"):
        asked = {"product_id": PAGE, "only": [*unsuited, suited]}
        listed = shop.ids(name, **asked)
        assert (listed[0], {*listed[1:]}) == (suited, {*unsuited})
        assert shop.ids(name, variety=False, **asked)[0] != suited
    bought = {
        each
        for _, asked in QUESTIONS[-2:]
        for each in shop.ids("buy-again", user_id=asked["user_id"], k=WHOLE)
    }
    jeans = [each for each in of_kind("men-jean") if each not in bought]
    for name, asked in QUESTIONS:
        assert {*shop.ids(name, only=jeans, **asked)} == {*jeans}
        assert shop.ids(name, max_price=1, **asked) == []


def test_similar_shows_the_last_of_its_kind_that_a_filter_leaves(shop):
    def holds(_, ids):
        return "men-shirt-1-black" in ids[:4]

    gone = of_kind("men-shirt")[:-1]
    guard(shop, "similar", on_pages(gone[:4]), holds, exclude=gone)


MIXED = [QUESTIONS[1], QUESTIONS[2], QUESTIONS[5]]
THEIRS = ["women-shirt-1-red", *of_kind("kids-sock")[:3], *of_kind("men-shirt")[-2:]]
"""The shop's own list breaks every rule."""


@pytest.mark.parametrize(("name", "asked"), MIXED)
def test_against_mixes_our_varied_list_with_the_shops_own_order(shop, name, asked):
    asked = next(
        each
        for each in (asked | {"product_id": page, "k": 8} for page in PAGES)
        if shop.ids(name, **each)[:4] != shop.ids(name, variety=False, **each)[:4]
    )
    ours = shop.ids(name, **asked)
    theirs = [each for each in THEIRS if each not in ours][:4]
    for toss, first in (True, 0), (False, 1):
        with patch.object(interleaving, "_toss", return_value=toss):
            mixed = shop.ids(name, against=theirs, **asked)
        assert (mixed[first::2], mixed[1 - first :: 2]) == (ours[:4], theirs)


@pytest.mark.parametrize("options", [{}, {"max_per_category": 3}, {"offset": 2}])
@pytest.mark.parametrize(("name", "asked"), MIXED)
def test_against_credits_each_place_to_both_sides_alike(shop, name, asked, options):
    credited = Counter()
    for draw in range(8):
        tosses = iter([draw >> turn & 1 for turn in range(3)] + [0] * len(PRODUCTS))
        with patch.object(interleaving, "_toss", tosses.__next__):
            answer = shop.get(name, against=THEIRS, k=4, **asked, **options)
        for place, each in enumerate(answer["products"]):
            credited[place, side_of(answer["recommendation_id"], [each["product_id"]])] += 1
    ours, theirs = ([credited[n, side] for n in range(4)] for side in (Side.OURS, Side.SHOP))
    assert ours == theirs != [0] * 4

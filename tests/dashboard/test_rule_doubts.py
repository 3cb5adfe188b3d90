"""What the pages say of a rule that conflicts, does nothing or hides much."""

import random
import re
import time

import pytest
from msgspec import convert

from app.dashboard.rules.doubts import Doubter
from app.dashboard.rules.hiding import hides_much
from app.domain.rules import Rule
from app.serving.query import ListQuery
from app.serving.recommend import recommend
from app.serving.state.shoppers import ANONYMOUS
from tests.api.harness import Api, event
from tests.dashboard.rule_forms import said

PRODUCTS = [f"p{n}" for n in range(20)]
SOON, LATER = "2098-01-01", "2099-01-01"


def pin(*ids, **more):
    return {"action": "pin", "products": {"only": ids}} | more


def block(*ids, **more):
    return pin(*ids, action="block", **more)


def boost(strength, *ids, **more):
    return pin(*ids, action="boost", strength=strength, **more)


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("doubts")) as api:
        products = [
            {"product_id": each, "title": each, "price": 5, "categories": [f"c{n % 2}"]}
            for n, each in enumerate([*PRODUCTS, "gone"])
        ]
        products += [{"product_id": "gone", "available": False}]
        products += [{"product_id": "p1-red", "parent_id": "p1"}]
        api.post("products", products)
        sold = PRODUCTS + 15 * ["p18", "p19"]
        api.post("events", [event(f"u{n}", each) for n, each in enumerate(sold)])
        api.get("popular", placement="home")
        api.get("popular", placement="cart")
        yield api


@pytest.fixture
def api(stocked):
    yield stocked
    for rule in stocked.get("rules")["rules"]:
        stocked.ok("DELETE", "rules", id=rule["id"])


def shop_of(api):
    return api.client.app.state.host.main.service.follower.memory.shop


def doubts_of_the_last(api, rules):
    """The rules are named A, B and so on, and their ids sort in that order."""
    for name, rule in zip("ABCD", rules, strict=False):
        api.ok("PUT", "rules", rule | {"name": name}, id=name)
    page = api.client.get("/rules/show", params={"id": name}).text
    found = re.search('<div class="doubts">(.+?)</div>', page, re.DOTALL)
    return said(f"<main>{found[1]}") if found else ""


@pytest.mark.parametrize(
    ("rules", "told"),
    [
        ([pin("gone")], "Does nothing. Sold out or unpublished, so not shown: “gone”."),
        ([pin("p1", "typo")], "Not in your shop, so not shown: “Product typo”."),
        ([pin("p1", page={"only": "p1"})], "Does nothing. Pinned only on its own page"),
        ([pin(products={"only": "p1", "category": "c0"})], "Does nothing. Left out by the rule’s"),
        ([pin("p1", lists="buy-again")], "Does nothing. A pin never changes “Buy again”."),
        ([pin("p1", lists=["rerank", "similar"])], "A pin never changes “Sorted category"),
        ([pin("p1", lists="popular", page={"only": "p2"})], "Does nothing. “Only beside” never"),
        ([pin("p1", page={"category": "none"})], "Does nothing. No product in your shop fits"),
        ([pin("p1", placements="hom")], "Your shop has shown no list at “hom” in the last 30"),
        ([block("p1"), pin("p1-red")], "Does nothing. Hiding wins, so “p1” is hidden by A."),
        ([block("p1", **{"from": SOON}), pin("p1")], "Where both hold, hiding wins, so “p1”"),
        ([pin("p1"), block("p1")], "Hiding wins, so it hides products that are pinned by A."),
        ([block("p1", "p2"), block("p1")], "All of its products are also hidden by A."),
        ([pin("p1", "p2"), pin("p3", position=2)], "It starts in 3rd place, not 2nd, because it"),
        ([pin("p1", position=2), pin("p2", "p3")], "It wins over another pin for the same"),
        ([pin("p1"), pin("p1", position=5)], "Does nothing. “p1” is already placed by A."),
        ([pin("p1", placements="home"), pin("p2")], "Where both hold, it gives way to A."),
        ([boost(1, "p1")], "Does nothing. A strength of 1 changes nothing."),
        ([boost(2, "p1", lists="recently-viewed")], "Does nothing. A boost never changes"),
        ([block("p1"), boost(2, "p1")], "Does nothing. Hiding wins, so “p1” is hidden by A."),
        ([boost(0.5, "p1"), boost(2, "p1")], "Strengths multiply, so it is cancelled out on"),
        ([boost(4, "p1"), boost(0.5, "p1")], "Strengths multiply, so it loses, at 2 in all, on"),
        ([boost(4, "p1"), boost(3, "p1")], "Strengths multiply, so it reaches the limit of 10"),
        ([block(products={"attribute": "colour:red"})], "Does nothing. No available product"),
        ([block(products={"min_price": 30, "max_price": 10})], "Does nothing. Its highest price"),
    ],
)
def test_a_doubt_says_why_and_which_rule_wins(api, rules, told):
    assert doubts_of_the_last(api, rules).startswith(told)


@pytest.mark.parametrize(
    "rules",
    [
        [pin("p1"), pin("p2", position=2)],
        [pin("p1", paused=True), pin("p2")],
        [pin("gone"), pin("p2")],
        [block("p1"), pin("p1"), pin("p2")],
        [pin("p1", until=SOON), pin("p2", **{"from": SOON, "until": LATER})],
        [pin("p1", lists="similar"), pin("p2", lists="popular")],
        [pin("p1", placements="home"), pin("p2", placements="cart")],
        [pin("p1", page={"category": "c0"}), pin("p2", page={"category": "c1"})],
        [boost(2, "p1"), boost(3, "p1")],
        [pin("gone", until="2020-01-01")],
    ],
)
def test_rules_that_do_not_meet_raise_no_doubt(api, rules):
    assert doubts_of_the_last(api, rules) == ""


@pytest.mark.slow
def test_what_is_said_of_random_pins_is_what_the_lists_do(api):
    rng, shop, seen = random.Random(0), shop_of(api), set()

    def random_rule(rule_id):
        products = rng.sample([*PRODUCTS[:6], "gone"], rng.randint(1, 2))
        fields = rng.choice([pin(*products, position=rng.randint(1, 4))] * 3 + [block(*products)])
        limit = rng.choice([{}, {}, {"placements": ["home"]}, {"page": {"only": ["p9"]}}])
        return convert(fields | limit | {"id": rule_id, "paused": rng.random() < 0.1}, Rule)

    def pinned(rules, placement, page):
        query = ListQuery("recommendations", k=20, placement=placement, product_id=(page,))
        with shop.rules.trying(rules):
            listed = recommend(shop, query, ANONYMOUS).products
        return {each.product_id: n for n, each in enumerate(listed, 1) if each.reason == "pinned"}

    def check(rules):
        with shop.rules.trying(rules):
            doubter = Doubter(shop, [], time.time())
            pins = [each for each in rules if each.action == "pin" and not each.paused]
            doubts = {each: doubter.doubts(each) for each in pins}
        for rule, found in doubts.items():
            text = " ".join(each.text for each in found)
            # Where two limited pins push each other, that is said of them and not of a third.
            limited = [each for each in pins if each != rule and (each.placements or each.has_page)]
            for placement in rule.placements or ("home", "cart"):
                for page in rule.page.only or ("p8", "p9"):
                    places = pinned(rules, placement, page)
                    if any(each.is_fatal for each in found):
                        seen.add("nothing")
                        assert places == pinned(set(rules) - {rule}, placement, page)
                    elif len(limited) < 2 and not re.search("Where both hold|usually", text):
                        moved = re.search(r"starts in (\d+)", text)
                        seen.add("moved" if moved else "in place")
                        place = int(moved[1]) if moved else rule.position
                        assert place in map(places.get, rule.products.only), (rules, rule, text)

    for _ in range(300):
        api.client.portal.call(check, [random_rule(each) for each in "abcd"])
    assert seen == {"nothing", "moved", "in place"}


@pytest.mark.parametrize(
    ("rule", "others", "is_asked"),
    [
        (block(*PRODUCTS[:4]), [], False),
        (block(*PRODUCTS[:5]), [], True),
        (block(*PRODUCTS[:5], paused=True), [], False),
        (block(*PRODUCTS[:5], placements=["home"]), [], True),
        (block("p18", "p19"), [], True),
        (block(products={"exclude": PRODUCTS}), [], True),
        (block("p0", "p1"), [block(*PRODUCTS[2:11])], True),
        (block("p0", "p1"), [block(*PRODUCTS[2:11], lists="similar")], False),
        (block("p0"), [block(*PRODUCTS[1:])], True),
    ],
)
def test_hiding_much_needs_a_yes(api, rule, others, is_asked):
    for other in others:
        api.ok("PUT", "rules", other, id="other")
    asked = shop_of(api), convert(rule | {"id": "new"}, Rule), None, time.time()
    assert bool(api.client.portal.call(hides_much, *asked)) == is_asked

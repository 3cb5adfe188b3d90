"""Rules over HTTP, and boosts, pages and the list cache on a trained shop of some size."""

import random
import time
from unittest.mock import ANY, patch

import pytest

from app.serving import cache
from tests.api.harness import DAY, Api, T, event
from tests.databases import eventually

KINDS = ["tea", "tool", "soap", "sock", "lamp", "seed"]
PRODUCTS = [f"{kind}{n}" for kind in KINDS for n in range(60)]
PIN = {"action": "pin", "products": {"only": ["a"]}}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Each shopper keeps to one kind of product, and mostly to its low numbers."""
    with Api(tmp_path_factory.mktemp("steered")) as api:
        rng, events = random.Random(0), []
        titled = [{"product_id": p, "title": f"{p.rstrip('0123456789')} item"} for p in PRODUCTS]
        api.post("products", [each | {"price": rng.randint(1, 9)} for each in titled])
        for user, order in ((user, order) for user in range(240) for order in range(2)):
            line = {"order_id": f"{user}-{order}", "timestamp": T + DAY * rng.randrange(30)}
            numbers = {int(60 * rng.random() ** 2) for _ in range(4)}
            events += [event(f"u{user}", f"{KINDS[user % 6]}{n}", **line) for n in numbers]
        api.post("events", events)
        api.train()
        yield api


@pytest.fixture
def shop(trained):
    yield trained
    for rule in trained.get("rules")["rules"]:
        trained.ok("DELETE", "rules", id=rule["id"])
    trained.post("products", [{"product_id": p, "boost": 1, "available": True} for p in PRODUCTS])


def boost_by_rule(shop, product_id):
    rule = {"action": "boost", "products": {"only": product_id}, "strength": 10}
    shop.ok("PUT", "rules", rule, id="boost")


def boost_by_field(shop, product_id):
    shop.post("products", {"product_id": product_id, "boost": 10})


def test_a_rule_is_stored_as_php_sent_it_and_survives_a_restart(tmp_path, database_url):
    sent = PIN | {"position": "2", "lists": "popular", "page": [], "until": "2099-03-08 00:00:00"}
    stored = PIN | {"position": 2, "lists": ["popular"], "until": "2099-03-07T23:00:00Z"}
    stored |= {"id": "A/1", "paused": False, "updated_at": ANY, "updated_by": "ALSOBOUGHT_API_KEY"}
    with Api(tmp_path, database_url=database_url, timezone="Europe/Berlin") as api:
        api.post("events", [event(f"u{n}", p) for n, p in enumerate("bbbcca")])
        assert api.ok("PUT", "rules", sent, id="A/1") == {"accepted": 1}
        api.ok("PUT", "rules", api.get("rules", id="A/1"), id="A/1")
        api.restart()
        assert api.get("rules") == {"rules": [stored]}
        assert api.ids("popular") == ["b", "a", "c"]
        api.ok("DELETE", "rules", id="A/1")
        assert api.call("GET", "rules", id="A/1").status_code == 404
        assert api.ids("popular") == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"action": "hide"}, "action: 'hide' is not one of pin, boost, block"),
        ({"action": ""}, "action: "),
        ({"products": []}, "products: is empty"),
        ({"products": {"tag": "sale"}}, "products.only: is needed"),
        ({"products": {"colour": "red"}}, "products.colour: is not known"),
        ({"page": {"attribute": "size"}}, "page.attribute: 'size' needs a name and a value"),
        ({"position": 0}, "position: 0 is not a whole number from 1"),
        ({"strength": 2}, "strength: is only for a boost"),
        ({"action": "boost"}, "strength: must be from 0.1 to 10"),
        ({"action": "boost", "strength": 11}, "strength: must be from 0.1 to 10"),
        ({"lists": ["simliar"]}, "lists: 'simliar' is not one of"),
        ({"from": T, "until": T}, "until: must be later than the start"),
        ({"paused": "perhaps"}, "paused: 'perhaps' is not true, false"),
        ({"until": T * 1000}, "until: 1750000000000 is too far ahead"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused_with_its_field(shop, change, told):
    answer = shop.call("PUT", "rules", PIN | change, id="bad")
    assert (answer.status_code, answer.json()["detail"][: len(told)]) == (422, told)
    assert shop.get("rules") == {"rules": []}


def test_past_the_limit_a_rule_can_be_replaced_but_not_added(shop):
    with patch("app.store.writes.rules.MOST_RULES", 1):
        statuses = [shop.call("PUT", "rules", PIN, id=each).status_code for each in "aab"]
    assert statuses == [200, 200, 409]


def test_eight_digits_are_a_date_and_not_seconds(api):
    api.ok("PUT", "rules", PIN | {"from": 20990301, "until": "20990308"}, id="week")
    rule = api.get("rules", id="week")
    assert (rule["from"], rule["until"]) == ("2099-03-01T00:00:00Z", "2099-03-08T00:00:00Z")


def test_a_rule_starts_and_ends_by_the_real_clock(shop):
    now = int(time.time())
    pin = {"action": "pin", "products": {"only": "tea59"}, "from": now + 1, "until": now + 2}
    shop.ok("PUT", "rules", pin | {"until": now + DAY}, id="soon")
    eventually(lambda: shop.ids("popular", k=1) == ["tea59"], 20)
    shop.ok("PUT", "rules", pin, id="soon")
    eventually(lambda: shop.ids("popular", k=1) != ["tea59"], 20)


def test_each_of_many_rules_keeps_to_its_own_page(shop):
    for n in range(40):
        pin = {"action": "pin", "products": {"only": f"sock{n}"}, "page": {"only": f"tea{n}"}}
        shop.ok("PUT", "rules", pin, id=f"r{n}")
    shop.ok("DELETE", "rules", id="r3")
    shop.ok("PUT", "rules", {"action": "block", "products": {"only": "sock35"}}, id="late")
    for n in range(40):
        is_pinned = shop.ids("similar", product_id=f"tea{n}", k=1) == [f"sock{n}"]
        assert is_pinned == (n not in (3, 35))


@pytest.mark.parametrize("boost", [boost_by_rule, boost_by_field])
@pytest.mark.parametrize("name", ["similar", "bought-together", "recommendations"])
def test_a_boost_lifts_a_relevant_product_and_brings_in_no_other(shop, boost, name):
    def ask(n, kind):
        about = {"user_id": f"u{6 * n + kind}"} if name == "recommendations" else {}
        return shop.ids(name, **about or {"product_id": f"{KINDS[kind]}{n}"})

    product_id = ask(0, 0)[4]
    elsewhere = [ask(n, kind) for n in range(5) for kind in range(1, 6)]
    boost(shop, product_id)
    assert ask(0, 0)[0] == product_id
    assert [ask(n, kind) for n in range(5) for kind in range(1, 6)] == elsewhere


@pytest.mark.parametrize("boost", [boost_by_rule, boost_by_field])
def test_a_boost_lifts_nothing_in_the_padding_of_a_page(shop, boost):
    before = shop.ids("similar", product_id="unknown")
    boost(shop, before[-1])
    assert shop.ids("similar", product_id="unknown") == before
    assert shop.ids("recommendations")[0] == before[-1]


def test_a_boost_counts_among_the_products_that_the_shop_chose(shop):
    chosen = {"user_id": "u0", "only": ["lamp30", "lamp31"]}
    last = shop.ids("rerank", **chosen)[-1]
    boost_by_rule(shop, last)
    assert shop.ids("rerank", **chosen)[0] == last
    assert shop.ids("recommendations", **chosen)[0] == last


def test_pages_with_variety_and_no_categories_neither_repeat_nor_skip(shop):
    boost_by_rule(shop, "tea20")
    asked = {"by": "sales", "max_per_category": 1}
    pages = [shop.ids("popular", offset=at, **asked) for at in range(0, len(PRODUCTS), 10)]
    assert sorted(each for page in pages for each in page) == sorted(PRODUCTS)


def test_a_cached_list_outlives_changes_of_stock_and_price_only_while_it_is_right(shop):
    rng = random.Random(1)
    questions = [
        ("popular", {"k": 3}),
        ("popular", {"k": 3, "max_price": 2}),
        ("similar", {"product_id": "tea1", "k": 3}),
        ("recommendations", {"user_id": "u1", "k": 3}),
        ("recommendations", {"user_id": "u2", "k": 3, "only": PRODUCTS[:9]}),
    ]
    made = 0
    for step in range(60):
        shown = [each for name, params in questions for each in shop.ids(name, **params)]
        product_id = rng.choice(rng.choice([shown, PRODUCTS[:9], PRODUCTS, PRODUCTS]))
        change = rng.choice([{"available": rng.random() < 0.5}, {"price": rng.randint(1, 9)}])
        shop.post("products", {"product_id": product_id} | change)
        with patch.object(cache, "recommend", wraps=cache.recommend) as recommend:
            cached = [shop.products(name, details=1, **params) for name, params in questions]
        made += recommend.call_count
        # An id that matches nothing makes it a new question with the same answer.
        fresh = [shop.products(name, details=1, exclude=step, **asked) for name, asked in questions]
        assert cached == fresh
    assert made < 60 * len(questions) / 2


def test_a_new_product_returns_to_a_cached_personal_list_with_its_stock(shop):
    shop.post("products", {"product_id": "fresh", "title": "tea item", "price": 5})
    place = shop.ids("recommendations", user_id="u0", k=100).index("fresh")
    for available in False, True:
        shop.post("products", {"product_id": "fresh", "available": available})
        assert ("fresh" in shop.ids("recommendations", user_id="u0", k=place + 1)) == available


@pytest.mark.parametrize("cart", [["never-seen"], ["tea0", "never-seen"]])
def test_a_rule_for_all_pages_but_some_holds_on_that_of_an_unknown_product(shop, cart):
    for rule_id, page in ("but", {"exclude": "tea0"}), ("only", {"category": "Tea"}):
        pin = {"action": "pin", "products": {"only": f"sock{len(rule_id)}"}, "page": page}
        shop.ok("PUT", "rules", pin, id=rule_id)

    def pinned(product_ids):
        listed = shop.products("bought-together", product_id=product_ids)
        return [each["product_id"] for each in listed if each["reason"] == "pinned"]

    assert (pinned(cart), pinned(["tea0"])) == (["sock3"], [])

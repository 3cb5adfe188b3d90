"""A list shows a product only at a price at which the shop sells it."""

import time
from types import SimpleNamespace

import pytest

from tests.api.harness import DAY, Api, event


def size(parent, name, price=None, **more):
    variant = {"product_id": f"{parent}-{name}", "parent_id": parent, "attributes": {"size": name}}
    return variant | {"price": price} | more


def prices(api, name="popular", **filters):
    return {each["product_id"]: each["price"] for each in api.products(name, details=1, **filters)}


def block(api, **products):
    api.ok("PUT", "rules", {"action": "block", "products": products}, id="block")


@pytest.fixture(scope="module")
def rugs(tmp_path_factory):
    products = [
        *({"product_id": "rug"}, size("rug", "S", 20), size("rug", "L", 150)),
        *(size("rug", "M", 60, available=False), size("rug", "sample", 0)),
        *({"product_id": "mat", "price": 25}, size("mat", "S"), size("mat", "L", 40)),
        *({"product_id": "runner"}, size("runner", "S", 10), size("runner", "L")),
        *({"product_id": "throw", "price": 0}, size("throw", "L", 70)),
        {"product_id": "brush", "price": 5},
    ]
    with Api(tmp_path_factory.mktemp("rugs")) as api:
        api.post("products", products)
        yield api


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, {"rug": 20, "mat": 25, "runner": 10, "throw": 70, "brush": 5}),
        ({"attribute": "size:L"}, {"rug": 150, "mat": 40, "runner": None, "throw": 70}),
        ({"attribute": "size:L", "max_price": 30}, {}),
        ({"attribute": "size:L", "min_price": 100}, {"rug": 150}),
        ({"attribute": "size:L", "min_price": 0}, {"rug": 150, "mat": 40, "throw": 70}),
        ({"attribute": "size:S", "min_price": 21}, {"mat": 25}),
        ({"attribute": ["size:L", "size:"], "max_price": 40}, {"mat": 40, "brush": 5}),
        ({"exclude_attribute": "size:S", "max_price": 40}, {"mat": 40, "brush": 5}),
        ({"min_price": 100}, {"rug": 150}),
        ({"min_price": 50, "max_price": 65}, {}),
        ({"min_price": 11, "max_price": 45}, {"rug": 20, "mat": 25}),
        ({"min_price": 30, "max_price": 45}, {"mat": 40}),
        ({"max_price": 9}, {"brush": 5}),
    ],
)
def test_a_price_holds_on_the_variant_that_passes_in_a_list_and_in_a_rule(rugs, filters, expected):
    rugs.ok("DELETE", "rules", id="block")
    assert prices(rugs, **filters) == expected
    if filters:
        everything = set(rugs.ids("popular"))
        block(rugs, **filters)
        assert everything - set(rugs.ids("popular")) == set(expected)


@pytest.fixture
def gift_shop(api):
    costs = {"tea": 5, "pot": 20, "cup": 4, "gift": 0}
    api.post("products", [{"product_id": p, "title": p, "price": n} for p, n in costs.items()])
    baskets = [("tea", "gift"), ("tea", "gift"), ("pot", "gift"), ("tea", "cup")]
    api.post("events", [event(f"u{n}", p) for n, basket in enumerate(baskets) for p in basket])
    return api


def test_a_free_gift_is_listed_only_by_a_pin(gift_shop):
    asked = [("popular", {}), ("bought-together", {"product_id": "tea"})]
    asked += [("buy-again", {"user_id": "u0"}), ("popular", {"max_price": 0})]
    assert not any("gift" in gift_shop.ids(name, **params) for name, params in asked)
    pin = {"action": "pin", "products": {"only": ["gift"]}, "position": 2, "placements": ["cart"]}
    gift_shop.ok("PUT", "rules", pin, id="gift")
    assert gift_shop.ids("popular", placement="cart")[:2] == ["tea", "gift"]
    assert "gift" not in gift_shop.ids("popular", placement="cart", min_price=1)
    assert "gift" not in gift_shop.ids("popular")


def test_a_product_is_listed_from_the_moment_that_it_has_a_price(gift_shop):
    gift_shop.post("products", {"product_id": "cup", "price": 0})
    gift_shop.post("products", [{"product_id": p, "title": p, "price": 1} for p in "ab"])
    assert set(gift_shop.ids("popular")) == {"tea", "pot", "a", "b"}
    gift_shop.post("products", {"product_id": "gift", "price": 2})
    assert set(gift_shop.ids("popular")) == {"tea", "pot", "a", "b", "gift"}


def test_a_shop_whose_products_are_mostly_free_lists_them(gift_shop):
    assert "gift" not in gift_shop.ids("popular")
    gift_shop.post("products", [{"product_id": p, "price": 0} for p in ("tea", "cup")])
    assert set(gift_shop.ids("popular")) == {"tea", "pot", "cup", "gift"}


def test_a_sale_starts_and_ends_by_itself_in_details_filters_and_rules(api, monkeypatch):
    now = int(time.time())
    sale = {"sale_price": 8, "sale_starts_at": now + DAY, "sale_ends_at": now + 2 * DAY}
    api.post("products", [{"product_id": "pan", "price": 20} | sale, size("pot", "S", 30, **sale)])
    rule = {"action": "block", "products": {"max_price": 10}, "placements": ["dear"]}
    api.ok("PUT", "rules", rule, id="cheap")

    def seen_after(seconds):
        monkeypatch.setattr("app.serving.cache.time", SimpleNamespace(time=lambda: now + seconds))
        cheap, dear = api.ids("popular", max_price=10), api.ids("popular", placement="dear")
        return prices(api), len(cheap), len(dear)

    regular, reduced = ({"pan": 20, "pot": 30}, 0, 2), ({"pan": 8, "pot": 8}, 2, 0)
    moments = DAY - 1, DAY, 2 * DAY - 1, 2 * DAY
    assert list(map(seen_after, moments)) == [regular, reduced, reduced, regular]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"title": "Pan"}, 8),
        ({"price": 25}, 25),
        ({"price": 25, "sale_price": 9}, 9),
        ({"sale_price": None}, 20),
        ({"sale_price": 0}, 20),
        ({"sale_price": 21}, 20),
        ({"sale_ends_at": "2020-01-01"}, 20),
    ],
)
def test_a_price_alone_ends_a_sale_and_other_changes_keep_it(rugs, change, expected):
    rugs.ok("DELETE", "rules", id="block")
    rugs.post("products", {"product_id": "pan", "title": "Pan", "price": 20, "sale_price": 8})
    rugs.post("products", {"product_id": "pan"} | change)
    listed = prices(rugs, only="pan")
    rugs.ok("DELETE", "products", id="pan")
    assert listed == {"pan": expected}


def test_a_sales_last_day_counts_whole_and_a_new_sale_price_forgets_old_dates(tmp_path):
    with Api(tmp_path, timezone="Europe/Berlin") as api:
        days = {"sale_starts_at": "2020-03-28", "sale_ends_at": "2020-03-29"}
        api.post("products", {"product_id": "pan", "price": 20, "sale_price": 8} | days)
        stored = api.get("products", id="pan")
        assert [stored[name] for name in days] == ["2020-03-27T23:00:00Z", "2020-03-29T22:00:00Z"]
        assert prices(api) == {"pan": 20}
        api.post("products", {"product_id": "pan", "sale_price": 9})
        assert prices(api) == {"pan": 9}
        in_milliseconds = {"product_id": "pan", "sale_ends_at": 1_900_000_000_000}
        assert "milliseconds" in api.call("POST", "products", in_milliseconds).json()["detail"]

"""The answers to "why is it not shown?" agree with the lists that the API gives."""

import pytest

from app.serving import why
from app.serving.query import ListQuery
from app.serving.state.loading import load_shop
from app.serving.state.shoppers import shopper_of
from app.serving.why import Exclusion, Standing, standing
from app.store.reads.histories import read_history
from tests.api.harness import DAY, Api, T, event

FOR_ANN = ListQuery("recommendations")


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("shop")) as api:
        plain = [{"product_id": f"p{n}", "title": f"Thing {n}", "price": n + 1} for n in range(30)]
        special = [
            {"product_id": "hidden", "title": "Hidden", "available": False},
            {"product_id": "gift", "title": "Gift", "price": 0},
            {"product_id": "gone", "title": "Gone"},
            {"product_id": "shirt", "title": "Shirt"},
            {"product_id": "shirt-s", "parent_id": "shirt", "available": False},
            {"product_id": "p5-red", "parent_id": "p5"},
        ]
        api.post("products", plain + special)
        api.ok("DELETE", "products", id="gone")
        sales = [
            event(f"u{user}", f"p{(user + 3 * step) % 30}", timestamp=T + step * DAY)
            for user in range(60)
            for step in range(4)
        ]
        own = [event("ann", "p1"), event("ann", "p2", "dislike"), event("ann", "postage")]
        api.post("events", [*sales, *own, event("ann", "p3", "rating", rating=5)])
        api.train()
        yield api


@pytest.fixture(scope="module")
def ask(api):
    shop = load_shop(api.database, api.settings.serving, api.settings.model_dir)
    with api.database.session() as session:
        ann = shopper_of(read_history(session, "ann", None), shop.catalogue)
    return lambda product_id, query=FOR_ANN: standing(shop, query, ann, product_id)


@pytest.mark.parametrize(
    ("product_id", "query", "rule"),
    [
        ("nothing", FOR_ANN, Exclusion.UNKNOWN),
        ("gone", FOR_ANN, Exclusion.DELETED),
        ("hidden", FOR_ANN, Exclusion.UNAVAILABLE),
        ("shirt", FOR_ANN, Exclusion.VARIANTS_SOLD_OUT),
        ("shirt-s", FOR_ANN, Exclusion.VARIANTS_SOLD_OUT),
        ("postage", FOR_ANN, Exclusion.NOT_IN_CATALOGUE),
        ("p1", FOR_ANN, Exclusion.BOUGHT_OR_RATED),
        ("p3", FOR_ANN, Exclusion.BOUGHT_OR_RATED),
        ("p1", ListQuery("recommendations", include_purchased=True), None),
        ("p2", FOR_ANN, Exclusion.DISLIKED),
        ("p2", ListQuery("recommendations", include_purchased=True), Exclusion.DISLIKED),
        ("p5", ListQuery("similar", ("p5-red",)), Exclusion.ASKED_ABOUT),
        ("p9", ListQuery("recommendations", max_price=5), Exclusion.FILTERED),
        ("p9", ListQuery("buy-again"), Exclusion.NO_PLACE),
        ("p1", ListQuery("buy-again"), None),
    ],
)
def test_the_rule_that_applied_is_named(ask, product_id, query, rule):
    assert ask(product_id, query).exclusion == rule


@pytest.mark.parametrize("k", [5, 200])
def test_ranks_are_places_in_the_served_list(api, ask, k):
    served = api.ids("recommendations", user_id="ann", k=k)
    assert [ask(each).rank for each in served] == list(range(1, min(k, 27) + 1))


def test_a_variant_stands_where_its_parent_does(ask):
    assert ask("p5-red") == Standing("p5", rank=ask("p5").rank)


def test_a_rank_is_looked_for_only_so_far(api, ask, monkeypatch):
    monkeypatch.setattr(why, "DEEPEST", 3)
    *_, third, fourth = api.ids("recommendations", user_id="ann", k=4)
    assert (ask(third).rank, ask(fourth).exclusion) == (3, Exclusion.FAR_DOWN)


@pytest.mark.parametrize(
    ("product_id", "said"),
    [
        ("nothing", "No product has this id"),
        ("gone", "It was deleted"),
        ("gift", "It costs 0"),
        ("hidden", "marked as unavailable"),
        ("shirt-s", "is a variant of this product"),
        ("postage", "known only from orders or views"),
        ("p2", "disliked it"),
        ("p9", "has not bought it"),
        ("p1", "It is shown, in 1st place"),
    ],
)
def test_the_page_puts_it_in_words(api, product_id, said):
    assert said in api.client.get("/explore", params={"customer": "ann", "why": product_id}).text

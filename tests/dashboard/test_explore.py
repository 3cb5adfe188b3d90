"""Explore for a shop's staff: what a search finds, and what is said of a product."""

import re

import pytest

from app.domain.keys import Scope
from app.store.keys import create_key
from tests.api.harness import Api, event
from tests.databases import eventually

BROWSER = {"Accept": "text/html,*/*"}
CUSTOMER, ADDRESS = "customer-4711", "ada@example.com"
TITLES = {
    "mug": "Baker's Mug",
    "hat": "Men\u2019s T\u2011shirt\u2122",
    "salt": "Salt &amp; Pepper, 10\u00d720",
    "pan": "Copper Saucepan",
    "lid": "Glass Lid",
    "coat": "Wool Coat",
    "coat-s": "Wool Coat \u2013 Small",
    "coat-l": "Wool Coat \u2013 Large",
}


def stock(client):
    products = [{"product_id": id, "title": title, "price": 9} for id, title in TITLES.items()]
    products[-2] |= {"parent_id": "coat", "available": False}
    products[-1] |= {"parent_id": "coat"}
    sales = [event(CUSTOMER, id, email=ADDRESS) for id in ("mug", "pan", "lid", "coat")]
    block = {"action": "block", "name": "Recall", "products": {"only": ["pan"]}}
    in_cart = {"action": "block", "products": {"only": ["lid"]}, "placements": ["cart"]}
    client.post("/v1/products", json=products).raise_for_status()
    client.post("/v1/events", json=[*sales, event("ben", "mug", "rating", rating=5)])
    client.put("/v1/rules/recall", json=block).raise_for_status()
    client.put("/v1/rules/cart", json=in_cart).raise_for_status()


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("explore")) as api:
        stock(api.client)
        yield api


@pytest.fixture(scope="module")
def merchandiser(api):
    headers = {"X-API-Key": create_key(api.database, Scope.MERCHANDISER, "Mo")}
    eventually(lambda: api.client.get("/explore", headers=headers).is_success)
    return headers


def said(api, headers=None, **params):
    page = api.client.get("/explore", params=params, headers=headers).text
    return " ".join(re.sub("<[^>]*>", " ", page.partition("<main>")[2]).split())


@pytest.mark.parametrize(
    ("typed", "product"),
    [
        *((f"baker{mark}s", "mug") for mark in ("\u2019", "\u2018", "\u00b4", "`", "\u02bc", "")),
        ("\u201cBaker\u2019s\u00a0Mug\u201d,\u200b", "mug"),
        ("men's t-shirt", "hat"),
        ("tshirt", "hat"),
        ("salt & pepper 10x20", "salt"),
        ("coat - small", "coat"),
    ],
)
def test_a_search_passes_over_how_marks_are_typed(api, typed, product):
    assert re.search(f"1 product for .* Id {product} ", said(api, q=typed))


@pytest.mark.parametrize("typed", ["coper saucpan", "Copper Suacepan", "big copper saucepan"])
def test_a_mistyped_title_gets_a_suggestion_and_no_verdict(api, typed):
    for page in said(api, q=typed), said(api, why=typed):
        assert re.findall(r"Id (\w+)", page.partition("Did you mean")[2]) == ["pan"]
        assert "Every list" not in page


@pytest.mark.parametrize("typed", ["zebra", "'", "---"])
def test_a_text_like_no_title_finds_nothing(api, typed):
    assert "No product for" in said(api, q=typed)
    assert "or a title like it" in said(api, why=typed)


def test_a_block_is_named_wherever_the_product_is_looked_up(api):
    for page in said(api, product="pan"), said(api, why="pan", customer=CUSTOMER):
        assert "A rule hides it from every list: Recall" in page
        assert "on sale" not in page
        assert "already bought" not in page
    assert "hidden by a rule" in said(api, q="saucepan")
    assert "hidden by a rule" not in said(api, q="lid")
    assert re.search("in some places:.*“cart”.* Where no rule hides it", said(api, why="lid"))


@pytest.mark.parametrize("asked", [{"why": "coat-s"}, {"why": "coat small"}, {"product": "coat-s"}])
def test_a_sold_out_variant_is_said_to_be_so(api, asked):
    assert "Small” is sold out" in said(api, **asked)


def test_a_product_names_its_unavailable_variants(api):
    assert "Unavailable variants, 1 of 2: Wool Coat \u2013 Small." in said(api, why="wool coat")
    assert "is sold out" not in said(api, why="coat-l")


def test_a_list_for_everyone_speaks_of_no_customer(api):
    assert "This customer" not in said(api, why="salt")


def test_an_admin_finds_a_registered_customer_by_address(api):
    assert f"address of customer {CUSTOMER} . 4 events" in said(api, customer=ADDRESS)


def test_a_merchandiser_reaches_no_customer_and_reads_a_shops_words(api, merchandiser):
    for name in "q", "product", "why", "user_id":
        page = said(api, merchandiser, **{name: "mug"})
        assert "Mug" in page
        assert not re.search(rf"{CUSTOMER}|customer’s|\b(model|events?|call|parents?)\b", page)
        for customer in CUSTOMER, ADDRESS, " ":
            params = {name: "mug", "customer": customer}
            assert (
                api.client.get("/explore", params=params, headers=merchandiser).status_code == 403
            )
    twice = api.client.get(f"/explore?customer={CUSTOMER}&customer=", headers=merchandiser)
    assert CUSTOMER not in twice.text


@pytest.mark.parametrize("path", ["/explore/?q=mug", "/rules/", "/models/", "/keys/", "/docs/"])
def test_a_page_may_end_in_a_slash(api, path):
    answer = api.client.get(path)
    assert (answer.status_code, answer.headers["Content-Type"][:9]) == (200, "text/html")


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/nowhere", 404, "no page at this address"),
        ("/explore/mug", 404, "no page at this address"),
        ("/shops/nobody/explore", 404, "no shop at this address"),
        ("/sign-out", 405, "only takes a form"),
    ],
)
def test_a_browser_gets_an_error_as_a_page_and_a_program_as_json(api, path, status, words):
    page = api.client.get(path, headers=BROWSER)
    assert (page.status_code, words in page.text) == (status, True)
    assert api.client.get(path).json()["status"] == status


def test_the_api_answers_a_browser_in_json(api):
    assert api.client.get("/v1/nowhere", headers=BROWSER).json()["status"] == 404
    assert api.client.get("/metrics", headers=BROWSER | {"X-API-Key": ""}).json()["status"] == 401


def test_a_fault_is_a_page_too(api, monkeypatch):
    monkeypatch.setattr("app.dashboard.explore.recommend", None)
    page = api.client.get("/explore", headers=BROWSER)
    assert (page.status_code, "This page cannot be shown" in page.text) == (500, True)

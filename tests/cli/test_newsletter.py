import csv
import io

import pytest

from tests.api.harness import Api, event
from tests.api.lists.test_lists import stock
from tests.service import Installation


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("newsletter"))
    with Api(installation.data_dir) as api:
        stock(api)
        api.post("events", [event("owner", "tea3"), event("owner", "tea4")])
        api.post("events", [event("critic", "tea4"), event("critic", "tea3", "dislike")])
        api.train()
        api.post("products", {"product_id": "tea3", "available": False})
        api.post("products", {"product_id": "tool1", "attributes": {"size": "M"}})
        pin = {"action": "pin", "products": {"only": ["tool2", "tool1"]}, "placements": "mail"}
        api.ok("PUT", "rules", pin, id="mail")
    return installation


def exported(shop, *arguments):
    return list(csv.DictReader(io.StringIO(shop.run_in_process("export", *arguments))))


def test_a_newsletter_takes_filters_and_obeys_rules(shop):
    options = "-k 3 --tag odd --max-price 8 --exclude tea1 --exclude tool3 --placement mail"
    listed = exported(shop, "recommendations", *options.split())
    allowed = {"tea5", "tea7", "tool1", "tool5", "tool7"}
    assert {row["product_id"] for row in listed} == allowed
    assert next(row["product_id"] for row in listed if row["user_id"] == "owner") == "tool1"


def test_a_newsletter_can_hold_only_new_products(shop):
    with Api(shop.data_dir) as api:
        api.post("products", {"product_id": "novelty", "title": "Novelty"})
    listed = exported(shop, "recommendations", "--newer-than", 7)
    assert {row["product_id"] for row in listed} == {"novelty"}
    assert (
        "--newer-than"
        in shop.run("export", "recommendations", "--newer-than=0", check=False).stderr
    )


def test_an_audience_is_of_those_who_like_such_products_and_lack_this_one(shop):
    audience = exported(shop, "audience", "--product", "tea3", "-k", 1000)
    assert all(row["user_id"].startswith("tea-fan") for row in audience[:10])
    assert not {"owner", "critic"} & {row["user_id"] for row in audience}
    scores = [float(row["score"]) for row in audience]
    assert scores == sorted(scores, reverse=True)


def test_an_audience_needs_a_product_that_exists(shop):
    done = shop.run("export", "audience", "--product=TEA3", check=False)
    assert "no product has the id 'TEA3'" in done.stderr


def test_a_wide_export_gives_a_customers_address_their_list_and_earns(shop):
    with Api(shop.data_dir) as api:
        page = {"title": "=Tea", "price": 4.5, "url": "https://shop.example/tea"}
        api.post("products", {"product_id": "tea6", **page})
        api.post("events", event("owner", "tea4", email="owner@example.com"))
        own = api.ids("recommendations", user_id="owner", only=["tea4", "tea6", "tool6"], k=3)
    (shop.folder / "subscribers.csv").write_text("email\nOwner@example.com\nnew@example.com\n")
    options = "--wide --users subscribers.csv -k 3 --only tea4 --only tea6 --only tool6"
    done = shop.invoke("export", "recommendations", *options.split())
    owner, stranger = csv.DictReader(io.StringIO(done.stdout))

    first = ["product_id_1", "title_1", "price_1", "url_1", "image_url_1"]
    assert list(owner)[:8] == ["email", "recommendation_id", *first, "product_id_2"]
    assert [owner[f"product_id_{rank}"] for rank in (1, 2, 3)] == [*own, ""]
    assert stranger["product_id_3"]
    list_id = owner["recommendation_id"]
    assert list_id != stranger["recommendation_id"]
    link = f"https://shop.example/tea?alsobought={list_id}#alsobought={list_id}"
    assert [owner[name] for name in ("email", *first)] == [
        *("Owner@example.com", "tea6", "'=Tea", "4.50", link, "")
    ]
    assert "2 subscribers, of whom 1 got only popular products" in done.stderr
    assert "no model" not in done.stderr
    assert "1 subscriber got a short list" in done.stderr
    assert "2 subscribers got a product with no url" in done.stderr

    with Api(shop.data_dir) as api:
        api.post("events", event("owner", "tea6", "view", recommendation_id=list_id))
        api.post("events", event("owner", "tea6", price=4.5))
        (row,) = (row for row in api.get("reports")["placements"] if row["placement"] == "mailing")
    assert (row["served"], row["clicks"], row["orders"], row["revenue"]) == (2, 1, 1, 4.5)


def test_an_export_says_when_there_is_no_model(tmp_path):
    assert "no model yet" in Installation(tmp_path).invoke("export", "recommendations").stderr

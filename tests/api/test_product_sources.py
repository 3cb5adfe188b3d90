"""Several programs and files keep one catalogue, and none undoes another's work."""

import time
from types import SimpleNamespace

import pytest

from app.cli import importing
from app.domain.products import ProductChange
from app.store.apply import apply, apply_in_turns
from app.store.reads.catalogue import read_product, read_products
from tests.api.harness import DAY
from tests.databases import eventually


def send(api, attributes, **more):
    api.post("products", {"product_id": "a", "attributes": attributes} | more)
    return api.get("products", id="a")["attributes"]


def titled(ids):
    return [ProductChange(str(each), {"title": "Mug"}) for each in ids]


def dated(database):
    return {each.product_id for each in read_products(database) if each.created_at}


def test_attributes_are_merged_by_name_in_any_letter_case(api):
    send(api, {"store": ["de"], "Size": "M"})
    assert send(api, {"margin": 0.4, "size": "L"}) == {"store": ["de"], "margin": 0.4, "size": "L"}
    assert send(api, {"store": None, "SIZE": "", "": ""}) == {"margin": 0.4}
    assert send(api, None) == {}


@pytest.mark.parametrize("nothing", [[], None])
def test_a_source_replaces_only_the_attributes_that_it_set(api, nothing):
    send(api, {"size": "M", "colour": "red", "fit": "slim"}, source="shop")
    send(api, {"margin": 0.4}, source="accounts")
    send(api, {"fit": "wide"})
    api.post("products", {"product_id": "a", "available": False, "source": "shop"})
    assert len(api.get("products", id="a")["attributes"]) == 4
    assert send(api, {"size": "L"}, source="shop") == {"size": "L", "margin": 0.4, "fit": "wide"}
    assert send(api, nothing, source="shop") == {"margin": 0.4, "fit": "wide"}


def test_a_deleted_product_returns_by_a_post_but_not_from_a_file(api):
    api.post("products", {"product_id": "recalled", "title": "Mug"})
    api.ok("DELETE", "products", id="recalled")
    assert apply(api.database, titled(["recalled", "other"]), live=False) == titled(["recalled"])
    assert read_product(api.database, "recalled").deleted
    api.post("products", {"product_id": "recalled", "title": "Mug"})
    assert "recalled" in api.ids("popular")


def test_a_first_load_in_batches_makes_no_product_new(database):
    for start in range(0, 50, 10):
        apply_in_turns(database, [titled(range(start, start + 10))])
    assert dated(database) == set()
    apply(database, titled(["alone"]))
    apply_in_turns(database, [titled([*range(50), "x", "y"])])
    assert dated(database) == {"alone", "x", "y"}


def test_products_that_come_after_the_first_load_are_the_newest(api, monkeypatch):
    api.post("products", [{"product_id": n, "title": "Mug"} for n in range(20)])
    assert api.ids("popular", by="newest", fallback=False) == []
    tomorrow = SimpleNamespace(time=lambda: time.time() + DAY)
    monkeypatch.setattr("app.store.writes.transaction.time", tomorrow)
    api.post("products", [{"product_id": each, "title": "Mug"} for each in "ab"])
    assert sorted(api.ids("popular", by="newest", fallback=False)) == ["a", "b"]


def test_an_imported_sale_ends_on_its_last_day(api, tmp_path, monkeypatch):
    last_day = time.strftime("%Y-%m-%d", time.gmtime(time.time() + 2 * DAY))
    file = tmp_path / "products.csv"
    file.write_text(f"product_id,title,price,sale_price,sale_ends\npan,Pan,20,8,{last_day}\n")
    importing.run(api.settings, [str(file)])
    assert eventually(lambda: api.products("popular", details=1))[0]["price"] == 8
    later = SimpleNamespace(time=lambda: time.time() + 3 * DAY)
    monkeypatch.setattr("app.serving.cache.time", later)
    assert api.products("popular", details=1)[0]["price"] == 20

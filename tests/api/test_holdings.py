from tests.api.harness import Api

LINES = [{"product_id": "tea"}]


def test_holdings_list_what_a_shop_must_compare(any_api):
    api = any_api
    api.post("products", [{"product_id": f"p{n:03}", "title": "Tea"} for n in range(502)])
    api.ok("DELETE", "products", id="p000")
    for order_id in ("sent", "changed", "cancelled", "erased"):
        api.ok("PUT", "orders", {"user_id": order_id, "lines": LINES, "version": "7"}, id=order_id)
    api.ok("PUT", "orders", {"lines": [{"product_id": "cup"}]}, id="changed")
    api.ok("DELETE", "orders", id="cancelled")
    api.ok("DELETE", "users", id="erased")

    assert api.get("holdings") | {"store_id": ""} == {"store_id": "", "products": 501, "orders": 2}
    assert api.get("holdings/products")["products"][-1] == {"product_id": "p500"}
    assert api.get("holdings/products", after="p500")["products"] == [{"product_id": "p501"}]
    found = api.post("holdings/products", {"ids": ["p000", "p001", "P002"]})
    assert found["products"] == [{"product_id": "p001"}]
    orders = api.get("holdings/orders", after="")["orders"]
    assert orders == [
        {"order_id": "changed", "user_id": "changed", "version": None, "erased": False},
        {"order_id": "erased", "user_id": None, "version": None, "erased": True},
        {"order_id": "sent", "user_id": "sent", "version": "7", "erased": False},
    ]
    assert api.post("holdings/orders", {"ids": ["sent", "cancelled"]})["orders"] == orders[2:]


def test_a_store_keeps_its_id_and_a_new_one_has_another(api, tmp_path):
    store_id = api.get("holdings")["store_id"]
    api.restart()
    with Api(tmp_path / "new") as new:
        assert api.get("holdings")["store_id"] == store_id != new.get("holdings")["store_id"]


def test_unavailable_products_can_be_left_out(api):
    api.post("products", [{"product_id": "tea"}, {"product_id": "cup", "available": False}])

    assert api.get("holdings/products", available=1)["products"] == [{"product_id": "tea"}]

import pytest

from tests.api.harness import event

NOBODY = {"address": None, "token": None}


def connect(api, token, replaces=None, address="shop.example"):
    return api.ok("PUT", "connection", {"address": address, "token": token, "replaces": replaces})


def test_only_the_holder_of_the_present_token_replaces_it(any_api):
    api, longest = any_api, {"address": "ü " * 60, "token": "c" * 64}
    assert api.get("connection") == connect(api, "b", replaces="a") == NOBODY

    assert connect(api, "a") == {"address": "shop.example", "token": "a"}
    assert connect(api, "x", address="copy.example") == {"address": "shop.example", "token": "a"}
    assert connect(api, replaces="a", **longest) == longest
    api.restart()
    assert connect(api, "y", replaces="a") == api.get("connection") == longest


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "events", event("ada", "cup")),
        ("POST", "products", {"product_id": "tea", "available": False}),
        ("DELETE", "products/tea", None),
        ("PUT", "orders/1", {"lines": []}),
        ("DELETE", "orders/1", None),
        ("DELETE", "users/ada", None),
        ("POST", "merges", {"from": "ada", "into": "bob"}),
    ],
)
def test_a_write_with_a_stale_token_is_refused(api, method, path, body):
    api.post("products", {"product_id": "tea", "title": "Tea"})
    api.ok("PUT", "orders", {"user_id": "ada", "lines": [{"product_id": "tea"}]}, id="1")
    before = api.get("users/ada"), api.get("products/tea")

    def status(tokens):
        headers = {"X-Shop-Token": tokens}
        return api.client.request(method, f"/v1/{path}", json=body, headers=headers).status_code

    assert status("new") == 412
    connect(api, "new")
    assert status("old older") == 412
    assert (api.get("users/ada"), api.get("products/tea")) == before
    assert status("old new") == 200


def test_a_plugin_without_tokens_is_stopped_once_the_shop_has_one(api):
    del api.client.headers["User-Agent"]
    assert api.call("GET", "holdings").status_code == 200

    connect(api, "a")

    assert api.call("GET", "holdings").status_code == 412
    assert api.client.get("/v1/holdings", headers={"User-Agent": "a script"}).status_code == 200

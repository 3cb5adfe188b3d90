import base64
import hmac
import json

import pytest

from tests.api.harness import Api

SECRET = "0123456789abcdef"
URL = "/v1/webhooks/woocommerce"
ORDER = {
    "id": 37,
    "status": "processing",
    "customer_id": 2,
    "date_created_gmt": "2026-03-01T13:00:00",
    "date_modified_gmt": "2026-03-01T13:00:05",
    "line_items": [{"product_id": 15, "quantity": 3, "price": 18}],
}


@pytest.fixture
def shop(tmp_path):
    with Api(tmp_path, woocommerce_secret=SECRET) as api:
        yield api


def deliver(api, payload, secret=SECRET, url=URL, topic="order.updated"):
    body = json.dumps(payload).encode()
    signature = base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))
    headers = {"X-WC-Webhook-Topic": topic, "X-WC-Webhook-Signature": signature}
    return api.client.post(url, content=body, headers=headers).status_code


@pytest.mark.parametrize("url", [URL, URL + "/", URL + "?shop=1"])
def test_a_signed_order_counts(shop, url):
    assert deliver(shop, ORDER, url=url) == 200
    assert shop.ids("buy-again", user_id="2") == ["15"]


@pytest.mark.parametrize(
    ("chosen", "expected"), [({}, ["delivered"]), ({"woocommerce_statuses": "completed"}, [])]
)
def test_a_custom_status_is_a_sale_unless_it_says_unpaid_or_is_not_chosen(
    tmp_path, chosen, expected
):
    statuses = "delivered", "on-hold", "awaiting-payment", "checkout-draft", "cancelled"
    with Api(tmp_path, woocommerce_secret=SECRET, **chosen) as api:
        for number, status in enumerate(statuses, 1):
            deliver(api, ORDER | {"id": number, "status": status, "customer_id": number})
        counted = [s for n, s in enumerate(statuses, 1) if api.ids("buy-again", user_id=n)]
    assert counted == expected


def test_a_partial_refund_takes_its_share_off_the_revenue_once(shop):
    refunded = ORDER | {"total": "60.00", "refunds": [{"total": "-10.00"}, {"total": "-5.00"}]}
    for copy in ORDER, refunded, refunded:
        deliver(shop, copy)
    (line,) = shop.get("users", id="2")["events"]
    assert (line["quantity"], line["price"]) == (3, 13.5)


def test_a_products_sale_ends_without_another_delivery(shop):
    product = {"id": 5, "name": "Pot", "type": "simple", "status": "publish", "price": "8"}
    sale = {"regular_price": "20", "sale_price": "8", "date_on_sale_to_gmt": "2020-01-31T23:59:59"}
    deliver(shop, product | sale, topic="product.updated")
    assert shop.products("popular", details=1)[0]["price"] == 20


def test_a_wrong_or_missing_signature_changes_nothing_even_with_a_key(shop):
    assert deliver(shop, ORDER, secret="guess") == 401
    assert shop.client.post(URL, json=ORDER).status_code == 401
    assert shop.get("status")["events"] == 0


def test_the_ping_and_a_body_that_does_not_fit_get_exactly_200(shop):
    assert shop.client.post(URL, content=b"webhook_id=1").status_code == 200
    assert deliver(shop, {"code": "woocommerce_rest_cannot_view", "message": "No."}) == 200
    assert shop.get("status")["events"] == 0


def test_webhooks_are_off_without_a_secret(api):
    assert deliver(api, ORDER, secret="") == 404

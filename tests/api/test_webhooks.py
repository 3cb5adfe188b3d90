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


def deliver(api, payload, secret=SECRET, url=URL):
    body = json.dumps(payload).encode()
    signature = base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))
    headers = {"X-WC-Webhook-Topic": "order.updated", "X-WC-Webhook-Signature": signature}
    return api.client.post(url, content=body, headers=headers).status_code


@pytest.mark.parametrize("url", [URL, URL + "/", URL + "?shop=1"])
def test_a_signed_order_counts(shop, url):
    assert deliver(shop, ORDER, url=url) == 200
    assert shop.ids("buy-again", user_id="2") == ["15"]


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

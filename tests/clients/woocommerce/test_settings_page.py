import re
import socket

import pytest
from playwright.sync_api import expect

from app.domain.values import guest_id
from tests.clients.php_site import held
from tests.clients.woocommerce.harness import line


def test_the_page_opens_and_saves_its_switches_without_calling_a_hung_service(shop, service):
    shop.connect(service)
    with socket.create_server(("127.0.0.1", 0)) as hanging:
        url = f"http://127.0.0.1:{hanging.getsockname()[1]}"
        shop.configure(url=url)

        assert "Save places" in shop.guest.get("/?page=alsobought").text
        assert "Saved." in shop.submit("places", related="on", related_length="6")
        assert "Saved." in shop.submit("connect", url=url, key="", all_guests="on")
        assert "Saved." in shop.submit("statuses", **{"statuses[wc-delivered]": "0"})

        hanging.setblocking(False)
        with pytest.raises(BlockingIOError):
            hanging.accept()
    assert shop.status()["state"] == "problem"
    saved = shop.php("return Settings::all();")
    assert (saved["related_length"], saved["cart"], saved["all_guests"]) == (6, False, True)
    assert (saved["key"], saved["statuses"]) == (service.key, {"wc-delivered": False})


def test_a_wrong_key_is_not_saved(shop, service):
    shop.connect(service)

    assert "does not know this key" in shop.submit("connect", url=service.url, key="wrong")
    assert shop.php("return Settings::get('key');") == service.key


def test_the_page_says_which_orders_count_and_the_owner_can_change_that(shop, service, tab):
    list_id = service.client.get("/v1/popular?placement=cart").json()["recommendation_id"]
    order = {"billing_email": "lu@example.com", "items": [line(1, _alsobought_list=list_id)]}
    statuses = ["wc-processing", "wc-delivered", "wc-cancelled", "wc-quote", "wc-quote", "trash"]
    now = shop.php("return time();")
    shop.save_orders(
        *(order | {"id": 100 + n, "status": each, "time": now} for n, each in enumerate(statuses))
    )
    shop.connect(service)
    tab.goto("/?page=alsobought")
    page = expect(tab.locator(".wrap"))
    page.to_contain_text("Orders that count as sales: 2 of 5. Left out: Cancelled (1), quote (2).")
    page.to_contain_text(re.compile(r"Cross-sells in the cart\s+0\s+2\s+20.00"), timeout=30_000)

    tab.get_by_label("Delivered (1)").uncheck()
    tab.get_by_label("quote (2)").check()
    tab.click("text=Save statuses")

    page.to_contain_text("3 of 5. Left out: Cancelled (1), Delivered (1).")
    page.to_contain_text("Everything has been sent.", timeout=30_000)
    assert held(service, guest_id("lu@example.com"), "order_id") == [("100",), ("103",), ("104",)]


def test_a_copy_is_paused_under_any_name_for_the_service_until_an_administrator_has_confirmed(
    shop, service, tab
):
    shop.connect(service)
    shop.php("update_option('home', 'http://staging.example');")
    shop.save_orders({"id": 100, "billing_email": "test@example.com", "items": [line(1)]})
    assert "may be a copy" in shop.guest.get("/?page=another").text

    shop.submit("connect", url=service.url.replace("127.0.0.1", "localhost"), key=service.key)
    question = shop.status()["question"]
    assert "Orders that would be added: 1." in question

    shop.php("remember('rights', ['manage_woocommerce']);")
    assert "<button" not in shop.status()["question"]
    number = re.search(r'name="question" value="(\w+)"', question)[1]
    assert "Only an administrator" in shop.submit("answer", question=number, answer="keep")
    shop.php("remember('rights', ['manage_woocommerce', 'manage_options']);")
    assert "no longer open" in shop.submit("answer", question="old", answer="keep")
    shop.send()
    assert service.client.get("/v1/holdings").json()["orders"] == 0

    tab.goto("/?page=alsobought")
    tab.click("button:text('Send from this shop')")
    expect(tab.get_by_text("Everything has been sent.")).to_be_visible(timeout=30_000)
    assert service.client.get("/v1/holdings").json()["orders"] == 1

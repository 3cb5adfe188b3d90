"""Journeys through what only WooCommerce has."""

import os
import re
import secrets
import time

import pytest
from playwright.sync_api import expect

from tests.journeys.service import Figures, hanging
from tests.journeys.shopper import Shopper

pytestmark = pytest.mark.skipif(
    os.environ.get("SHOP_PLATFORM") != "woocommerce", reason="the shop is not WooCommerce"
)
# Less than the plugin waits for a hung service.
PROMPT_SECONDS = 3


@pytest.fixture
def guest(shop, ledger):
    guest = Shopper(shop, "guest")
    yield guest
    guest.tab.context.close()


def test_a_member_of_a_grouped_product_earns_for_the_list_that_showed_the_group(
    shop, guest, ledger
):
    member = shop.product("journey-1")
    group = shop.product("journey-group", type="grouped", grouped_products=[int(member)])
    shop.send()
    guest.open_list()
    shop.follow(guest.tab, group)
    guest.tab.fill(f"[name='quantity[{member}]']", "2")
    shop.add_on_page(guest.tab)

    assert shop.cart(guest.tab) == {member: 2}
    guest.pay()
    shop.send()
    assert ledger.figures() == Figures(clicks=1, orders=1, revenue=2 * shop.price(member))


def test_a_guest_earns_after_switching_currency_and_through_a_customiser(shop, guest, ledger):
    tab = guest.tab
    switched, customised, *_ = guest.open_list()
    shop.follow(tab, switched)
    guest.settle()
    tab.goto(f"{tab.url}?currency=USD")
    shop.add_on_page(tab)
    guest.open_list()
    shop.follow(tab, customised)
    guest.settle()
    # A customiser adds the product from a page of its own, where none of our script runs.
    tab.goto(f"/?add-to-cart={customised}")

    assert shop.cart(tab) == {switched: 1, customised: 1}
    guest.pay()
    shop.send()
    revenue = shop.price(switched) + shop.price(customised)
    assert ledger.figures() == Figures(clicks=2, orders=1, revenue=revenue)
    assert not [each for each in tab.context.cookies() if "alsobought" in each["name"]]


def test_the_cart_shows_every_cross_sell_that_it_was_served(shop, guest):
    product = guest.open_list()[0]
    shop.add_from_list(guest.tab, product)
    shop.cart(guest.tab)

    (served,) = guest.tab.evaluate("alsobought.lists")
    shown = guest.tab.locator(served["selector"]).locator("li.product")
    assert served["products"]
    expect(shown).to_have_count(len(served["products"]))
    assert shop.theme != "classic" or len(served["products"]) == 2


def test_a_coupon_a_gift_and_a_goodwill_refund_come_off_the_right_lines(shop, ledger):
    reduced, full, gift = (shop.product(f"journey-{number}") for number in (1, 2, 3))
    account = shop.new_account(f"journey-{secrets.token_hex(6)}@example.com")
    coupon = {"code": secrets.token_hex(6), "discount_type": "fixed_product", "amount": "4"}
    shop.api("POST", "/wc/v3/coupons", coupon | {"product_ids": [int(reduced)]})
    items = [{"product_id": int(each), "quantity": 1} for each in (reduced, full, gift)]
    items[-1] |= {"subtotal": "0", "total": "0"}
    fields = {"customer_id": int(account.id), "status": "completed", "line_items": items}
    fields["coupon_lines"] = [{"code": coupon["code"]}]
    order = shop.api("POST", "/wc/v3/orders", fields)["id"]
    shop.send()
    assert ledger.bought(account.id) == {reduced: (1, 6.5), full: (1, 20.5), gift: (1, 0)}

    shop.refund(order, 5.4)
    shop.send()
    assert ledger.bought(account.id) == {reduced: (1, 5.2), full: (1, 16.4), gift: (1, 0)}


def test_attributes_and_a_feeds_fields_say_whom_a_product_is_for(shop, service):
    def attributes(product):
        shop.send()
        return service.client.get(f"/v1/products/{product['id']}").json()["attributes"]

    def new(route, **fields):
        return shop.api("POST", f"/wc/v3/products{route}", fields)

    known = shop.api("GET", "/wc/v3/products/attributes")
    found = [each for each in known if each["slug"] == "pa_gender"]
    gender = found[0] if found else new("/attributes", name="Made for", slug="gender")
    ages = {"name": "Tranche d'âge", "options": ["Enfant"]}
    cap = new("", status="draft", attributes=[{"id": gender["id"], "options": ["Women"]}, ages])
    shown = {"Made for": ["Women"], "Tranche d'âge": ["Enfant"]}
    assert attributes(cap) == shown | {"gender": ["Women"], "age_group": ["Enfant"]}

    sizes = {"name": "Size", "options": ["M"], "variation": True}
    shirt = new("", status="draft", type="variable", attributes=[sizes])
    medium = new(f"/{shirt['id']}/variations", attributes=[{"name": "Size", "option": "M"}])
    assert attributes(shirt) == {"Size": ["M"]}

    meta = {"_wc_gla_gender": "male", "_woocommerce_gpf_data": {"age_group": "adult"}}
    fields = {"meta_data": [{"key": key, "value": value} for key, value in meta.items()]}
    shop.api("PUT", f"/wc/v3/products/{shirt['id']}/variations/{medium['id']}", fields)
    assert attributes(shirt) == {"Size": ["M"], "gender": ["male"], "age_group": ["adult"]}
    assert attributes(medium) == {"Size": "M", "gender": ["male"], "age_group": ["adult"]}

    both = {"id": gender["id"], "options": ["Men", "Women"], "variation": True}
    coat = new("", status="draft", type="variable", attributes=[both])
    hers = new(f"/{coat['id']}/variations", attributes=[{"id": gender["id"], "option": "Women"}])
    assert attributes(coat)["gender"] == ["Men", "Women"]
    assert attributes(hers) == {"Made for": "Women", "gender": ["Women"]}


def test_the_settings_page_opens_at_once_and_saves_while_the_service_hangs(shop, service):
    shop.send()
    page = shop.admin
    with hanging(service):
        started = time.monotonic()
        shop.open_settings()
        assert time.monotonic() - started < PROMPT_SECONDS
        for is_on in (True, False):
            for switch, button in (("all_guests", "Test and save"), ("interleave", "Save places")):
                page.set_checked(f"[name={switch}]", is_on)
                with page.expect_navigation():
                    page.click(f"text={button}")
                shop.open_settings()
                assert page.is_checked(f"[name={switch}]") == is_on
        status = expect(page.locator("#alsobought-status"))
        status.to_contain_text("did not answer in time", timeout=30_000)
    expect(page.locator(".wrap")).to_contain_text(re.compile(r"count as sales: \d+ of \d+"))

"""What only PrestaShop has: its employees' profiles, vouchers, carriers and settings page."""

import os
import secrets
import time

import pytest
from playwright.sync_api import expect

from tests.databases import eventually
from tests.journeys.prestashop import BackOffice
from tests.journeys.service import Figures, hanging
from tests.journeys.shopper import Shopper

pytestmark = pytest.mark.skipif(
    os.environ.get("SHOP_PLATFORM") != "prestashop", reason="SHOP_PLATFORM is not prestashop"
)

SHIRT, CUSTOM_MUG = "1", "19"
DELIVERED = 5


@pytest.fixture
def guest(shop, ledger):
    shopper = Shopper(shop, "guest")
    yield shopper
    shopper.tab.context.close()
    assert not [stack for stack in shopper.script_errors if "alsobought" in stack]


def fill_cart(shop, guest, *products):
    for product in products:
        guest.open_list()
        shop.follow(guest.tab, product)
        shop.add_on_page(guest.tab)


def switch(tab, menu, choice):
    tab.click(f".{menu}-selector button")
    with tab.expect_navigation():
        tab.click(f".{menu}-selector a:has-text('{choice}')")


def test_a_click_earns_after_customising_and_a_change_of_language_and_currency(shop, guest, ledger):
    tab = guest.tab
    guest.open_list()
    shop.follow(tab, CUSTOM_MUG)
    switch(tab, "language", "Français")
    switch(tab, "currency", "USD")
    switch(tab, "currency", "EUR")
    tab.fill(".product-message", "Ada")
    with tab.expect_navigation():
        tab.click("[name=submitCustomizedData]")
    guest.reload()
    shop.add_on_page(tab)

    assert "alsobought" not in tab.url
    guest.pay()
    shop.send()
    assert ledger.figures() == Figures(clicks=1, orders=1, revenue=13.9)


def test_a_click_earns_after_a_change_of_size_and_a_reload(shop, guest, ledger):
    guest.open_list()
    shop.follow(guest.tab, SHIRT)
    guest.tab.select_option(".product-variants select", label="M")
    guest.tab.wait_for_url("**size-m**")
    guest.reload()
    shop.add_on_page(guest.tab)

    guest.pay()
    shop.send()
    assert ledger.figures() == Figures(clicks=1, orders=1, revenue=19.12)


def test_a_late_background_request_leaves_the_carts_currency_alone(shop, guest):
    fill_cart(shop, guest, "6")
    late = shop.new_tab()
    late.context.add_cookies(guest.tab.context.cookies())
    switch(guest.tab, "currency", "USD")
    (cart,) = shop.api("GET", "carts", display="[id,id_currency]", sort="[id_DESC]", limit=1)

    assert int(cart["id_currency"]) == int(shop.find("currencies", iso_code="USD")[0]["id"])
    late.request.post("/index.php?fc=module&module=alsobought&controller=job&ajax=1")
    late.context.close()

    assert shop.find("carts", id=cart["id"])[0]["id_currency"] == cart["id_currency"]


@pytest.mark.parametrize(
    ("voucher", "prices"),
    [
        ({"reduction_percent": 50, "reduction_product": 8}, {"7": 14.5, "8": 15.75}),
        ({"reduction_percent": 10, "reduction_product": -1}, {"7": 13.05, "8": 31.5}),
        ({"gift_product": 6}, {"7": 14.5, "8": 31.5}),
    ],
    ids=["one product", "the cheapest", "a gift"],
)
def test_a_voucher_comes_off_its_own_line_even_once_it_is_deleted(
    shop, guest, ledger, voucher, prices
):
    code = secrets.token_hex(6)
    dates = {"date_from": "2020-01-01 00:00:00", "date_to": "2099-01-01 00:00:00"}
    usable = {"name": ["Offer", "Offre"], "quantity": 1, "quantity_per_user": 1, "active": 1}
    made = shop.api("POST", "cart_rules", {"code": code} | dates | usable | voucher)
    fill_cart(shop, guest, "7", "8")
    shop.cart(guest.tab)
    guest.tab.click(".promo-code-button a")
    guest.tab.fill("[name=discount_name]", code)
    guest.tab.click("#promo-code button[type=submit]")
    guest.tab.wait_for_selector(".promo-name")
    order = shop.check_out(guest.tab, guest.email)
    shop.send()

    shop.api("DELETE", f"cart_rules/{made['id']}")
    shop.mark_paid(order)
    shop.send()
    assert ledger.bought(guest.user_id) == {id: (1, price) for id, price in prices.items()}
    assert ledger.figures().revenue == round(sum(prices.values()), 2)


def test_a_goodwill_refund_lowers_the_price_and_keeps_the_sale(shop, guest, ledger):
    fill_cart(shop, guest, "8")
    shop.refund_one(guest.pay(), "8", amount=5.00)
    shop.send()

    # 32.80 of 37.80 is left, less a tax of 20%.
    assert ledger.bought(guest.user_id) == {"8": (1, 27.33)}
    assert ledger.figures() == Figures(clicks=1, orders=1, revenue=27.33)


def test_a_checkout_that_is_split_by_carrier_is_one_order(shop, guest, ledger):
    with shop.carriers({"7": 1, "8": 2}):
        fill_cart(shop, guest, "7", "8")
        first = shop.check_out(guest.tab, guest.email)
    reference = shop.find("orders", id=first)[0]["reference"]
    parts = {
        next(iter(shop.order(order["id"]))): order["id"]
        for order in shop.find("orders", reference=reference)
    }
    for order in parts.values():
        shop.mark_paid(order)
    shop.send()
    assert ledger.figures() == Figures(clicks=2, orders=1, revenue=46)

    shop.refund_all(parts["7"])
    shop.send()
    assert ledger.figures() == Figures(clicks=2, orders=1, revenue=31.5)


def test_what_an_employee_of_a_new_profile_changes_is_sent(shop, guest, ledger, service):
    account = shop.new_account(f"leaving-{guest.email}")
    service.client.put(f"/v1/users/{account.id}", json={"interests": ["Mugs"]})
    fill_cart(shop, guest, "6")
    order = shop.check_out(guest.tab, guest.email)
    shop.set_stock("7", 500)
    clerk = BackOffice(shop.new_tab(), shop.admin_url, *shop.new_employee())
    shop.send()

    clerk.set_status(order, DELIVERED)
    clerk.add_stock("7", -500)
    clerk.delete_customer(account.id)
    clerk.tab.context.close()
    shop.send()

    assert ledger.bought(guest.user_id) == {"6": (1, 11.9)}
    assert service.client.get(f"/v1/users/{account.id}").status_code == 404
    assert not service.client.get("/v1/products/7").json()["available"]

    shop.set_stock("7", 500)
    shop.send()
    assert service.client.get("/v1/products/7").json()["available"]


def test_an_order_paid_by_the_webservice_arrives_with_no_page_of_the_module_open(
    shop, guest, ledger
):
    fill_cart(shop, guest, "6")
    order = shop.check_out(guest.tab, guest.email)
    shop.api("POST", "order_histories", {"id_order": order, "id_order_state": DELIVERED})

    def bought_after_a_visit():
        guest.open_list()
        return ledger.bought(guest.user_id)

    assert eventually(bought_after_a_visit, 60, 1) == {"6": (1, 11.9)}


def test_a_feature_and_a_combination_say_whom_a_product_is_for(shop, service):
    def new(resource, **fields):
        return shop.api("POST", resource, fields)["id"]

    ages = new("product_features", name=["Age group", "Tranche d'âge"])
    kids = new("product_feature_values", id_feature=ages, value=["Kids", "Enfant"])
    genre = ["Genre", "Genre"]
    group = new("product_options", name=genre, public_name=genre, group_type="select")
    girl = new("product_option_values", id_attribute_group=group, name=["Fille", "Fille"])
    features = {"product_features": {"product_feature": {"id": ages, "id_feature_value": kids}}}
    cap = new("products", name=["Cap", "Casquette"], price=5, state=1, associations=features)
    shop.send()
    attributes = {"Age group": ["Kids"], "age_group": ["Kids"]}
    assert service.client.get(f"/v1/products/{cap}").json()["attributes"] == attributes

    choices = {"product_option_values": {"product_option_value": {"id": girl}}}
    new("combinations", id_product=cap, minimal_quantity=1, associations=choices)
    shop.send()
    attributes["gender"] = ["Fille"]
    assert service.client.get(f"/v1/products/{cap}").json()["attributes"] == attributes


def test_the_owner_chooses_which_statuses_count(shop, guest, ledger):
    fill_cart(shop, guest, "6")
    shop.check_out(guest.tab, guest.email)
    shop.send()
    form = shop.admin.locator("#alsobought-statuses")
    expect(form.locator("strong")).to_contain_text("Awaiting bank wire payment (")
    assert ledger.bought(guest.user_id) == {}

    form.get_by_label("Awaiting bank wire payment").check()
    shop.office.submit("button[value=statuses]")
    shop.send()
    expect(form.locator("strong")).not_to_contain_text("bank wire")
    assert ledger.bought(guest.user_id) == {"6": (1, 11.9)}

    form.get_by_label("Awaiting bank wire payment").uncheck()
    shop.office.submit("button[value=statuses]")
    shop.send(answer="Remove them")
    assert ledger.bought(guest.user_id) == {}


def test_the_settings_open_and_save_at_once_while_the_service_hangs(shop, ledger, service):
    def seconds_to_save():
        with shop.admin.expect_request("**action=Status"):
            shop.open_settings()
        started = time.monotonic()
        shop.office.submit("button[value=options]")
        return time.monotonic() - started

    usual = seconds_to_save()
    with hanging(service):
        # The page's background request waits three seconds for the service.
        assert seconds_to_save() < usual + 2
        expect(shop.admin.locator("[data-state=problem]")).to_contain_text(
            "did not answer in time", timeout=30_000
        )

"""From a list to the cart and the order, in a browser."""

import json
import re

import pytest

from tests.clients.woocommerce.harness import listed


def arrive(tab, service, product, placement):
    """Opens a product's page as a list's link does."""
    answer = service.client.get("/v1/popular", params={"placement": placement}).json()
    with tab.expect_response("**/?wc-ajax=alsobought_view"):
        tab.goto(f"/?product={product}#alsobought={answer['recommendation_id']}")


def earned(shop, placement):
    shop.send()
    row = shop.earnings()[placement]
    return row["clicks"], row["orders"], sum(money["amount"] for money in row["revenue"])


def test_back_and_reload_do_not_add_a_product_from_a_personal_list_again(shop, service, tab):
    shop.connect(service)
    tab.context.add_cookies([{"name": "logged_in", "value": "7", "url": shop.url}])
    tab.goto("/?list=for-you&quantity=3", wait_until="networkidle")
    with tab.expect_navigation():
        tab.click(".add_to_cart_button")
    assert tab.url == f"{shop.url}/?list=for-you"
    tab.reload()
    tab.goto("/?product=1")
    tab.go_back()

    assert [item["quantity"] for item in shop.php("return recall('cart');").values()] == [1]


def test_only_the_first_load_of_a_products_page_reports_the_list(shop, service, tab):
    shop.connect(service)
    reports = []
    tab.on("request", lambda request: request.post_data and reports.append(request.post_data))
    arrive(tab, service, 2, "reloaded")
    with tab.expect_response("**/?wc-ajax=alsobought_view"):
        tab.reload()

    assert [report.endswith("&list=") for report in reports] == [False, True]


@pytest.mark.parametrize(
    ("order", "clicked", "next_page", "revenue"),
    [
        pytest.param(110, 2, "/?product=2&currency=USD", 20, id="another currency"),
        pytest.param(111, 2, "/?product=12", 21, id="another language"),
        pytest.param(112, 11, "/?product=11", 30, id="a member of a group"),
        pytest.param(113, 11, "/?product=3", 30, id="a member, on its own page"),
    ],
)
def test_a_guest_earns_for_the_list_after_leaving_the_page_that_it_opened(
    shop, service, tab, order, clicked, next_page, revenue
):
    group = {"id": 11, "price": 30, "type": "grouped", "children": [3, 4]}
    shop.add_products(group, {"id": 12, "price": 21, "original": 2})
    shop.connect(service)
    arrive(tab, service, clicked, f"list {order}")
    tab.goto(next_page)
    with tab.expect_navigation():
        tab.click("text=Buy")
    tab.goto(f"/?checkout={order}&email=guest@example.com")

    assert earned(shop, f"list {order}") == (1, 1, revenue)


def test_a_product_that_a_customiser_adds_to_a_line_in_the_cart_earns_at_checkout(
    shop, service, tab
):
    shop.connect(service)
    tab.goto("/?add-to-cart=2")
    arrive(tab, service, 2, "customised")
    tab.goto("/?add-to-cart=2")
    tab.goto("/?add-to-cart=5")
    tab.goto("/?pay=120")
    with tab.expect_navigation():
        tab.click("text=Pay")

    assert tab.context.cookies() == []
    assert earned(shop, "customised") == (1, 1, 40)


@pytest.mark.parametrize(("picked", "ours"), [([], 2), ([5], 1), ([5, 6], 0)])
def test_the_classic_cart_is_served_only_what_its_two_places_show(shop, service, picked, ours):
    shop.connect(service)
    shop.guest.get("/?add-to-cart=1")
    page = shop.guest.get("/", params={"cart": "", "picked[]": picked}).text

    lists = json.loads(re.search(r"alsobought = (.*);</script>", page)[1])["lists"]
    served = [product["id"] for each in lists for product in each["products"]]
    assert len(served) == ours
    assert listed(page.split("<script")[0]) == picked + served

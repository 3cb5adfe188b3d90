"""From a mailing's link to the report, in a browser."""

from tests.clients.mailing import mailed, reported
from tests.clients.php_site import BROWSER
from tests.service import Installation


def test_a_mailing_earns_from_a_subscriber_who_is_not_logged_in(shop, browser, tmp_path):
    with Installation(tmp_path / "service").serve("--no-worker") as service:
        shop.connect(service)
        (row,) = mailed(service, "di@example.com")
        with browser.new_context(user_agent=BROWSER) as context:
            tab = context.new_page()
            with tab.expect_response("**/?controller=shopper"):
                tab.goto(row["url_1"].replace("http://shop.example", shop.url))
            tab.click("text=Add to cart")
            tab.wait_for_selector("text=Added")
        product = int(row["product_id_1"])
        shop.add_order(100, {product: 2}, "di@example.com", id_cart=1)
        shop.announce("Add", "Order", id=100)
        shop.php("sql('UPDATE ps_orders SET date_add = ?', date('Y-m-d H:i:s'));")
        shop.send()

        assert reported(service) == (1, 1, 1, 20 * product)

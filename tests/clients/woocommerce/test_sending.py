"""What the service learns of orders, prices and accounts."""

import time

import pytest
from playwright.sync_api import expect

from app.domain.values import as_rfc3339, guest_id
from tests.clients.php_site import held
from tests.clients.woocommerce.harness import line

HOUR = 3600


def test_a_custom_status_counts_unless_it_is_unpaid_or_left_out_of_analytics(shop, service):
    counted = ["wc-processing", "wc-delivered", "wc-partially-refunded", "wc-of-a-removed-plugin"]
    left_out = ["wc-on-hold", "wc-pending", "wc-refunded", "wc-cancelled", "wc-failed", "trash"]
    left_out += ["wc-checkout-draft", "wc-awaiting-payment", "wc-ywraq-quote", "wc-sample"]
    shop.php("update_option('woocommerce_excluded_report_order_statuses', ['sample']);")
    statuses = {str(1000 + n): status for n, status in enumerate(counted + left_out)}
    order = {"billing_email": "ida@example.com", "items": [line(1)]}
    shop.save_orders(*(order | {"id": id, "status": status} for id, status in statuses.items()))
    shop.connect(service)

    sent = held(service, guest_id("ida@example.com"), "order_id")
    assert [statuses[id] for (id,) in sent] == counted


@pytest.mark.parametrize(
    ("order_id", "items", "refunds", "prices"),
    [
        pytest.param(1100, [line(1, total=6), line(2, total=20)], [], [6, 20], id="coupon"),
        pytest.param(1101, [line(1, total=0), line(2, total=20)], [], [0, 20], id="gift"),
        pytest.param(
            1102,
            [line(1), line(2, total=30), {"type": "fee", "total": -4}, {"type": "fee", "total": 2}],
            [{"amount": 2, "items": [line(1, quantity=0, total=-2)]}],
            [7, 27],
            id="discount as a fee",
        ),
        pytest.param(
            1103,
            [line(1, total=0), line(2, total=37.8)],
            [{"amount": 5, "items": []}],
            [0, 32.8],
            id="goodwill",
        ),
        pytest.param(
            1104,
            [line(1), line(2, total=20)],
            [{"amount": 5, "items": [line(1, quantity=0, total=-5)]}],
            [5, 20],
            id="goodwill on one line",
        ),
    ],
)
def test_a_reduction_comes_off_the_lines_that_it_was_for(
    shop, service, order_id, items, refunds, prices
):
    email = f"{order_id}@example.com"
    shop.save_orders({"id": order_id, "billing_email": email, "items": items, "refunds": refunds})
    shop.connect(service)

    lines = held(service, guest_id(email), "product_id", "quantity", "price")
    assert lines == [("1", 1, prices[0]), ("2", 1, prices[1])]


def test_a_sale_goes_with_its_dates_and_a_parent_leaves_its_price_to_its_variations(shop, service):
    now = int(time.time())
    sale = {"price": 8, "regular_price": 10, "sale_price": 8}
    shop.add_products(
        {"id": 20, "price": 8, "type": "variable"},
        {"id": 21, "parent_id": 20, "choices": [], "sale_to": now + HOUR - 1} | sale,
        sale | {"id": 22, "price": 10, "sale_from": now + HOUR},
        sale | {"id": 23},
    )
    shop.connect(service)

    def prices(product_id):
        product = service.client.get(f"/v1/products/{product_id}").json()
        names = ("price", "sale_price", "sale_starts_at", "sale_ends_at")
        return tuple(product.get(name) for name in names)

    assert prices(20) == (None, None, None, None)
    assert prices(21) == (10, 8, None, as_rfc3339(now + HOUR))
    assert prices(22) == (10, 8, as_rfc3339(now + HOUR), None)
    assert prices(23) == (8, None, None, None)


@pytest.mark.parametrize(
    ("product", "config"),
    [
        (30, "define('WP_HOME', 'http://');"),
        (31, "$_SERVER['HTTP_HOST'] = 'localhost'; define('WP_HOME', 'http://localhost');"),
    ],
)
def test_the_command_line_sends_with_whole_links_where_wp_home_is_built_from_the_host(
    shop, service, product, config
):
    shop.connect(service)
    shop.php("update_option('home', 'http://stale.example');")
    shop.php("define('WP_HOME', $given[0]); Address::note();", shop.url)
    shop.add_products({"id": product, "price": 1})

    shop.php(config + "Service::sync()->work(100);")

    assert (
        service.client.get(f"/v1/products/{product}").json()["url"]
        == f"{shop.url}/?product={product}"
    )


def test_a_copy_with_a_fixed_wp_home_is_a_copy_on_the_command_line_too(shop, service):
    shop.connect(service)
    shop.php("define('WP_HOME', $given[0]); Address::note();", shop.url)

    assert shop.php("define('WP_HOME', 'http://localhost'); return Service::sync()->isCopy();")


def test_deleting_a_user_from_a_network_erases_them_in_another_sites_shop(shop, service):
    shop.php("sql('INSERT INTO wp_users VALUES (41, %s)', 'jo@example.com');")
    order = {"id": 1200, "customer_id": 41, "billing_email": "jo@example.com", "items": [line(1)]}
    shop.save_orders(order, order | {"id": 1201, "status": "trash"})
    shop.connect(service)
    assert held(service, "41", "order_id") == [("1200",)]

    shop.php("$GLOBALS['blog_id'] = 2; do_action('wpmu_delete_user', 41);")
    shop.save_orders(order | {"id": 1201, "customer_id": 0})
    shop.send()

    assert held(service, "41", "order_id") == []
    assert held(service, guest_id("jo@example.com"), "order_id") == []


def test_the_owner_is_asked_about_an_account_that_went_without_a_hook(shop, service, tab):
    shop.connect(service)
    shop.guest.cookies.set("logged_in", "7")
    shop.ajax("view", product_id=3)
    shop.php("sql('DELETE FROM wp_users'); Sending\\Jobs::compare();")

    tab.goto("/?page=alsobought")
    expect(tab.get_by_text("Customers who would be erased: 1.")).to_be_visible(timeout=30_000)
    assert held(service, "7", "type") == [("view",)]
    tab.click("text=Erase them for good")

    expect(tab.get_by_text("Everything has been sent.")).to_be_visible(timeout=30_000)
    assert held(service, "7", "type") == []


def test_a_guest_who_browsed_with_no_id_is_in_neither_group_of_an_experiment(shop, service):
    shop.connect(service)
    service.client.put("/v1/experiment", json={"control_share": 0.5}).raise_for_status()
    shop.guest.get("/?add-to-cart=2")
    shop.guest.get("/?checkout=1300&email=kim@example.com")
    shop.send()

    assert service.client.get("/v1/experiment").json()["unassigned"]["orders"] == 1


def test_orders_are_found_in_woocommerces_own_tables_too(shop):
    shop.php(
        """sql('CREATE TABLE wp_wc_orders (id BIGINT, type TEXT, status VARCHAR(20),
            parent_order_id BIGINT, customer_id BIGINT, date_updated_gmt DATETIME)');
        foreach ($given as $row) {
            sql('INSERT INTO wp_wc_orders VALUES (%s, %s, %s, %s, %s, NOW())', ...$row);
        }
        update_option('woocommerce_custom_orders_table_enabled', 'yes');""",
        (1, "shop_order", "wc-delivered", 0, 7),
        (2, "shop_order", "wc-cancelled", 0, 7),
        (3, "shop_order_refund", "wc-completed", 1, 0),
    )

    assert list(shop.php("return Sending\\Orders::versions(['1', '2', '3']);")) == ["1"]
    assert shop.php("return Sending\\Orders::ofCustomer(7);") == ["1", "2"]
    counts = shop.php("return array_column(Sending\\Statuses::all(), 'orders', 'name');")
    assert counts == {"Processing": 0, "Cancelled": 1, "Delivered": 1}

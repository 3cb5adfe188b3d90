"""From a mailing's link to the report, in a browser."""

import re
from pathlib import Path

import pytest

from tests.clients.mailing import mailed, reported
from tests.clients.woocommerce.harness import line
from tests.service import Installation

MANUAL = (Path(__file__).parents[3] / "docs" / "mailings.md").read_text()


@pytest.fixture
def service(tmp_path):
    with Installation(tmp_path / "service").serve("--no-worker") as service:
        yield service


def buy(shop, tab, link, order):
    with tab.expect_response("**/?wc-ajax=alsobought_view"):
        tab.goto(link)
    with tab.expect_navigation():
        tab.click("text=Buy")
    tab.goto(f"/?checkout={order}&email=guest@example.com")
    shop.send()


def test_the_manuals_recipes_earn_from_a_subscriber_who_is_not_logged_in(shop, service, tab):
    shop.save_orders({"id": 90, "customer_id": 7, "items": [line(1), line(2)]})
    shop.connect(service)
    query = re.search("mysql shop -e '(.*)'", MANUAL)[1]
    (customer,) = shop.php("return sql($given[0]);", query)
    table = "\t".join(customer) + "\n" + "\t".join(map(str, customer.values()))
    service.installation.run("import", "-", input=table)

    ann, stranger = mailed(service, "ann@example.com", "new@example.com")
    assert {ann[f"product_id_{n}"] for n in range(1, 7)} == {*"3456", ""}
    assert {stranger[f"product_id_{n}"] for n in range(1, 7)} == {*"123456"}
    buy(shop, tab, ann["url_1"], 100)
    assert reported(service) == (2, 1, 1, float(ann["price_1"]))

    recipe = re.search("```php\n(.*?)```", MANUAL, re.DOTALL)[1]
    html = shop.php(
        "$client = new \\Alsobought\\Client($given[0], $given[1], ['timeout' => 30]);"
        f"$cartProductIds = [1]; ob_start(); {recipe} return ob_get_clean();",
        service.url,
        service.key,
    )
    tab.set_content(html)
    assert tab.locator("a").count() == 3
    link = tab.get_attribute("a", "href")
    buy(shop, tab, link, 101)
    price = 10 * int(re.search(r"product=(\d)", link)[1])
    assert reported(service, "cart-mail")[1:] == (1, 1, price)

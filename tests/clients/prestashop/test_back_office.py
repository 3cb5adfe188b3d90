"""Employees, the settings page, and what an earlier version of the module left in a shop."""

import select
import socket
from pathlib import Path

from tests.clients.php_site import held

SENT = "Everything has been sent."
RELEASED = Path(__file__).with_name("released.sql")


def notice(shop, profile=1):
    return shop.php(
        "$context->employee = new \\ObjectModel(['id_profile' => $given[0]]);"
        "return hook('displayAdminAfterHeader');",
        profile,
    )


def test_what_any_employee_changes_is_sent_and_they_gain_no_right_to_configure(shop, service):
    shop.add_order(1, {1: 1})
    shop.connect(service)
    shop.sql("INSERT INTO ps_profile VALUES (3)")
    shop.announce("Add", "Profile", profile=2, id=3)

    shop.add_order(2, {1: 1})
    shop.sql("UPDATE ps_product SET quantity = 0 WHERE id_product = 4")
    shop.announce("Add", "Order", profile=2, id=2)
    shop.announce("Update", "StockAvailable", profile=3, id_product=4, id_product_attribute=0)
    shop.announce("Delete", "Customer", profile=3, id=1, email="1@example.com")
    shop.send()

    assert (held(service, 1, "type"), held(service, 2, "type")) == ([], [("purchase",)])
    assert not service.client.get("/v1/products/4").json()["available"]
    as_clerk = "$context->employee = new \\ObjectModel(['id_profile' => 3]);"
    assert (
        shop.php(as_clerk + "return (new Admin\\SettingsPage($module))->sendAndShowStatus();") == ""
    )


def test_a_right_or_a_hook_that_was_taken_away_comes_back_with_what_was_missed(shop, service):
    shop.connect(service)
    for product, removal in enumerate(
        ("ps_module_access", "ps_configuration WHERE name = 'hook actionObjectUpdateAfter'"), 2
    ):
        shop.sql(
            f"DELETE FROM {removal}",
            f"UPDATE ps_product SET quantity = 0 WHERE id_product = {product}",
        )
        shop.announce("Update", "StockAvailable", 2, id_product=product, id_product_attribute=0)
        assert shop.php("return Service::sync()->waiting();") == 0
        assert shop.status()["sentence"].startswith(SENT)
        assert not service.client.get(f"/v1/products/{product}").json()["available"]


def test_the_page_counts_the_orders_and_the_owner_changes_the_statuses(shop, service):
    for order, status in enumerate((2, 9, 6, 13, 13, 2), 1):
        shop.add_order(order, {1: 1}, current_state=status, valid=status == 2)
    shop.sql("DELETE FROM ps_customer WHERE id_customer = 6")
    shop.connect(service)
    page = shop.page()
    assert [id for id, status in page["statuses"].items() if status["counts"]] == ["2", "9"]
    assert page["countedOrders"] == (
        "Orders that count as sales: 2 of 6."
        " Left out: Cash on delivery (2), Canceled (1), Customer deleted (1)."
    )

    assert "at least one" in shop.submit("statuses")
    assert shop.submit("statuses", statuses=[2, 13]) is None
    shop.sql("INSERT INTO ps_order_state VALUES (14, 1, 0, 0)")
    shop.add_order(7, {1: 1}, current_state=14)
    shop.send()

    assert [order for order in range(1, 8) if held(service, order, "type")] == [1, 4, 5, 7]
    assert "4 of 7" in shop.page()["countedOrders"]


def test_the_page_says_what_keeps_the_shops_data_from_arriving(shop, service):
    shop.connect(service)
    assert (shop.status()["state"], shop.page()["otherShops"]) == ("current", "")

    shop.sql("INSERT INTO ps_shop (id_shop, name) VALUES (2, 'Outlet')")
    assert shop.page()["otherShops"] == "Outlet"
    shop.sql("INSERT INTO ps_configuration VALUES ('PS_DISABLE_NON_NATIVE_MODULE', 1)")
    assert "Performance" in shop.status()["sentence"]
    shop.php("$module->disable();")
    status = shop.status()
    assert status["state"] == "problem"
    assert "disabled" in status["sentence"]


def test_the_page_opens_and_saves_without_calling_the_service(shop, service):
    shop.connect(service)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hanging = f"http://127.0.0.1:{silent.getsockname()[1]}"
        shop.php("Settings::save(['url' => $given[0]]);", hanging)
        assert shop.submit("options", together=1, similar=2, cart=3, home=0) is None
        assert shop.submit("statuses", statuses=[2]) is None
        assert shop.page()["values"]["similar"] == "2"
        assert notice(shop) == ""
        assert select.select([silent], [], [], 0)[0] == []

        assert "did not answer in time" in shop.status()["sentence"]


def test_a_copy_sends_nothing_until_its_owner_has_seen_what_would_change(shop, service):
    shop.connect(service)
    shop.sql("UPDATE ps_shop_url SET domain = 'test.shop.example'")
    shop.add_order(1, {1: 1})
    shop.announce("Add", "Order", id=1)
    assert "may be a copy" in shop.send()
    assert "may be a copy" in notice(shop)
    assert notice(shop, profile=2) == ""
    assert "data-id-product" not in shop.guest.get("/").text

    shop.connect(service)
    assert "Orders that would be added: 1." in shop.status()["question"]["lines"]
    assert "no longer open" in shop.submit("answer", question="an old one", answer="keep")
    assert held(service, 1, "type") == []

    shop.answer("Send from this shop")
    assert shop.send().startswith(SENT)
    assert held(service, 1, "type") == [("purchase",)]


def test_the_tables_and_settings_of_the_first_release_open_whole(shop, service):
    tables = shop.php(
        "return sql(\"SHOW TABLES LIKE 'ps\\\\_alsobought%'\")->fetchAll(\\PDO::FETCH_COLUMN);"
    )
    shop.sql(f"DROP TABLE {', '.join(tables)}", "DELETE FROM ps_module_access")
    shop.sql("DELETE FROM ps_configuration WHERE name = 'hook displayAdminAfterHeader'")
    shop.php("\\Db::getInstance()->getLink()->exec($given[0]);", RELEASED.read_text())
    store_id = service.client.get("/v1/holdings").json()["store_id"]
    shop.sql(
        f"INSERT INTO ps_alsobought_state VALUES ('store', '\"{store_id}\"')",
        f"INSERT INTO ps_configuration VALUES ('ALSOBOUGHT_URL', '{service.url}'),"
        f" ('ALSOBOUGHT_KEY', '{service.key}')",
    )
    # That release sent each part of a split checkout as an order, and missed an employee's work.
    for order in range(1, 17):
        product, cart = 1 + order % 2, (order + 1) // 2
        shop.add_order(order, {product: 1}, id_customer=cart, id_cart=cart, reference="'A'")
        line = {"product_id": product, "price": 10 * product}
        sent = {"user_id": cart, "lines": [line], "version": f"0123abcd.{order:016x}"}
        service.client.put(f"/v1/orders/{order}", json=sent).raise_for_status()
    shop.add_order(20, {3: 1})
    shop.add_order(21, {3: 1})
    rating = {"type": "rating", "user_id": 30, "product_id": 1, "rating": 5}
    service.client.post("/v1/events", json=rating).raise_for_status()

    assert shop.guest.post("/", data={"add": 1, "id_product": 1}).text == "Added"
    shop.send()

    assert service.client.get("/v1/holdings").json()["orders"] == 8 + 1
    assert held(service, 1, "order_id", "product_id", "recommendation_id") == [
        ("1", "1", None),
        ("1", "2", "a-list"),
    ]
    assert held(service, 20, "type") == [("purchase",), ("view",)]
    assert held(service, 21, "type") == []
    assert shop.page()["values"] == {
        "url": service.url,
        "all_guests": "0",
        "consent_cookie": "banner",
        "consent_text": "yes",
        "together": "0",
        "similar": "8",
        "cart": "4",
        "home": "12",
    }
    assert "Among them: 30." in shop.status()["question"]["lines"][1]
    assert "waiting for your answer" in notice(shop)
    shop.add_order(22, {3: 1})
    shop.announce("Add", "Order", profile=2, id=22)
    assert shop.php("return Service::sync()->waiting();") == 1

import calendar
import re
import socket
import subprocess
import tomllib
import zipfile

import pytest

from app.domain.values import guest_id
from clients.build import CLIENTS, build
from tests.clients.php_site import BROWSER, held

LENGTHS = {"together": 4, "similar": 4, "cart": 4, "home": 6}


def listed(html):
    return [int(number) for number in re.findall(r"data-id-product='(\d+)'", html)]


def test_a_guest_on_default_settings_earns_through_a_page_cache_in_two_currencies(
    shop, service, browser
):
    shop.connect(service)
    first, second, *_ = listed(shop.guest.get("/").text)
    context = browser.new_context(base_url=shop.url, user_agent=BROWSER)
    tab = context.new_page()

    tab.goto("/")
    with tab.expect_response("**/?controller=shopper"):
        tab.click("article a")
    assert tab.url.endswith(f"id_product={first}#/1-size-l")
    tab.hover("text=Remove")
    assert "alsobought" not in tab.get_attribute("text=Remove", "href")
    for control in ("USD", "French", "Customise"):
        with tab.expect_response("**/?controller=shopper"):
            tab.click(f"text={control}")
    assert "alsobought" not in tab.url
    tab.reload()
    tab.click("text=Add to cart")
    tab.goto("/")
    with tab.expect_response("**/?controller=shopper"):
        tab.click(f"[data-id-product='{second}'] >> text=Quick view")
    tab.fill("[name=id_product]", str(second))
    tab.click("text=Add to cart")
    tab.wait_for_selector("text=Added")
    assert context.cookies() == []
    assert tab.evaluate("sessionStorage.length + localStorage.length") == 0
    context.close()
    for order, product, currency in ((100, first, 1), (101, second, 2)):
        shop.add_order(order, {product: 1}, "di@example.com", id_cart=1, id_currency=currency)
        shop.announce("Add", "Order", id=order)
    shop.php("sql('UPDATE ps_orders SET date_add = ?', date('Y-m-d H:i:s'));")
    shop.send()

    rows = shop.php("return Service::sync()->earnings();")["placements"]
    home = next(row for row in rows if row["placement"] == "home")
    assert (home["clicks"], home["orders"]) == (2, 2)
    revenue = {each["currency"]: each["amount"] for each in home["revenue"]}
    assert revenue == {"EUR": 10 * first, "USD": 10 * second}


@pytest.mark.parametrize("product", [1, 0], ids=["one product", "every product"])
def test_a_sale_starts_and_ends_without_a_hook(shop, service, product):
    shop.connect(service)

    def prices_after(start, end):
        shop.php(
            """$at = fn ($minutes) => date('Y-m-d H:i:s', time() + 60 * $minutes);
            [$product, $start, $end] = $given;
            sql('DELETE FROM ps_specific_price');
            sql('INSERT INTO ps_specific_price VALUES (?, 3, ?, ?)',
                $product, $at($start), $at($end));
            Settings::save(['sales_seen_until' => $at(-5)]);""",
            product,
            start,
            end,
        )
        shop.send()
        return [service.client.get(f"/v1/products/{id}").json()["price"] for id in ("1", "1-8")]

    assert prices_after(-2, 60) == [7, 8]
    assert prices_after(-60, -2) == [10, 11]


def test_a_feature_or_the_combinations_say_whom_a_product_is_for(shop, service):
    shop.sql(
        "INSERT INTO ps_feature_product VALUES (1, 2, 2)",
        "INSERT INTO ps_feature_lang VALUES (2, 1, 'Altersgruppe')",
        "INSERT INTO ps_feature_value_lang VALUES (2, 1, 'Kinder')",
        "INSERT INTO ps_attribute_group_lang VALUES (2, 1, 'Geschlecht')",
        "INSERT INTO ps_attribute VALUES (2, 2), (3, 2)",
        "INSERT INTO ps_attribute_lang VALUES (2, 1, 'Damen'), (3, 1, 'Herren')",
        "INSERT INTO ps_product_attribute VALUES (9, 1, 'MUG-H')",
        "INSERT INTO ps_product_attribute_shop VALUES (9, 1, 1)",
        "INSERT INTO ps_product_attribute_combination VALUES (8, 2), (9, 1), (9, 3)",
    )
    shop.connect(service)

    mug, hers = (service.client.get(f"/v1/products/{id}").json() for id in ("1", "1-8"))
    features = {"Made of": ["Clay"], "Altersgruppe": ["Kinder"]}
    assert mug["attributes"] == features | {"gender": ["Damen", "Herren"], "age_group": ["Kinder"]}
    assert hers["attributes"] == {"Size": ["L"], "Geschlecht": ["Damen"], "gender": ["Damen"]}


def test_products_and_combinations_are_read_afresh_past_the_object_cache(shop, service):
    shop.connect(service)
    mug, large = (service.client.get(f"/v1/products/{id}").json() for id in ("1", "1-8"))
    assert (mug["description"], mug["categories"]) == ("Holds tea.", ["Kitchen > Mugs"])
    assert (mug["attributes"], mug["price"], mug["available"]) == ({"Made of": ["Clay"]}, 10, True)
    assert (large["parent_id"], large["attributes"], large["price"]) == ("1", {"Size": ["L"]}, 11)

    shop.sql("DELETE FROM ps_product_attribute")
    shop.announce("Delete", "Combination", id=8, id_product=1)
    shop.announce("Update", "StockAvailable", id_product=2, id_product_attribute=0)
    shop.php(
        "\\Product::getQuantity(2); sql('UPDATE ps_product SET quantity = 0 WHERE id_product = 2');"
        "Sending\\Job::run(100);"
    )
    assert service.client.get("/v1/holdings").json()["products"] == 6
    assert not service.client.get("/v1/products/2").json()["available"]


def test_reviews_count_with_moderation_off_and_go_when_deleted_without_a_hook(shop, service):
    shop.sql(
        "INSERT INTO ps_customer VALUES (300, 'eve@example.com', 0, 0)",
        "INSERT INTO ps_product_comment (id_customer, id_product, grade)"
        " VALUES (300, 1, 4), (300, 2, 5), (0, 1, 1)",
    )
    shop.connect(service)
    assert held(service, 300, "rating", "timestamp")[0] == (4, "2025-07-01T12:00:00Z")

    shop.sql("DELETE FROM ps_product_comment WHERE id_product = 2")
    shop.connect(service)
    assert held(service, 300, "rating") == [(4,)]

    shop.sql("INSERT INTO ps_configuration VALUES ('PRODUCT_COMMENTS_MODERATE', 1)")
    shop.connect(service)
    assert held(service, 300, "rating") == []


def test_the_guest_cookie_follows_the_consent_banner_and_ends_with_an_order(shop, service):
    shop.connect(service)
    banner = {"consent_cookie": "my.banner", "consent_text": "ads:yes", "all_guests": 1}
    assert shop.submit("options", **LENGTHS, **banner) is None
    shop.guest.cookies.set("my.banner", "ads:no")
    shop.ask("view", product_id=3)
    assert "alsobought_visitor" not in shop.guest.cookies

    shop.guest.cookies.set("my.banner", "stats:no|ads:yes")
    shop.ask("view", product_id=3)
    cookie = shop.guest.cookies["alsobought_visitor"]
    assert listed(shop.ask("home").text)

    shop.add_order(400, {2: 1}, "cy@example.com")
    shop.guest.cookies.set("customer", "400")
    shop.guest.get("/?checkout")
    shop.send()
    assert ("3", "view") in held(service, guest_id("cy@example.com"), "product_id", "type")
    shop.guest.cookies.set("alsobought_visitor", cookie)
    assert shop.ask("home").text == ""


def test_a_cached_page_is_a_strangers_and_no_list_has_a_hidden_product(shop, service):
    shop.add_order(500, {5: 1})
    shop.connect(service)
    assert shop.submit("options", **LENGTHS) is None
    shop.sql("UPDATE ps_product_shop SET visibility = 'search' WHERE id_product = 4")
    assert sorted(listed(shop.guest.get("/?stranger").text)) == [1, 2, 3, 5]

    shop.guest.cookies.set("customer", "500")
    assert 5 in listed(shop.guest.get("/").text)
    assert sorted(listed(shop.ask("home").text)) == [1, 2, 3, 6]
    assert shop.guest.post("/?controller=shopper", data={"action": "home"}).status_code == 403


def test_erased_people_reach_no_new_store_after_a_reinstall(shop, service, new_service):
    for order in (600, 601):
        shop.add_order(order, {1: 1})
    shop.add_order(603, {1: 1}, "gus@example.com")
    shop.connect(service)
    export = shop.php("return json_decode(hook('actionExportGDPRData', ['id' => 600]));")
    assert [row["product"] for row in export] == ["Mug 1"]

    shop.php("hook('actionDeleteGDPRCustomer', ['email' => 'Gus@example.com']);")
    shop.announce("Update", "Customer", id=600, email="600@example.com", deleted=True)
    shop.send()
    shop.php("$module->uninstall(); $module->install();")

    second = new_service()
    assert shop.connect(second).startswith("Everything has been sent.")
    for store in (service, second):
        users = (600, 601, guest_id("gus@example.com"))
        assert [user for user in users if held(store, user, "type")] == [601]


def test_whoever_is_deleted_while_the_module_is_off_is_erased_once_the_owner_agrees(shop, service):
    shop.add_order(600, {1: 1})
    shop.add_order(601, {1: 1}, "stays@example.com")
    shop.add_order(602, {1: 1}, "stays@example.com")
    shop.sql(
        "INSERT INTO ps_customer VALUES (603, 'ivy@example.com', 0, 0)",
        "INSERT INTO ps_product_comment (id_customer, id_product, grade) VALUES (603, 1, 4)",
    )
    shop.connect(service)
    shop.add_order(604, {1: 1}, "gus@example.com")
    shop.sql("INSERT INTO ps_customer VALUES (605, 'browses@example.com', 0, 0)")
    users = (600, 603, guest_id("gus@example.com"), 605, guest_id("stays@example.com"))
    views = [{"type": "view", "user_id": user, "product_id": 2} for user in users]
    service.client.post("/v1/events", json=views).raise_for_status()

    shop.php("$module->disable();")
    shop.sql("DELETE FROM ps_customer WHERE id_customer <> 602")
    shop.php("$module->enable();")
    shop.send()
    assert all(held(service, user, "type") for user in users)
    assert "Customers who would be erased: 4." in shop.status()["question"]["lines"][1]

    shop.answer("Erase")
    assert shop.send().startswith("Everything has been sent.")
    assert [user for user in users if held(service, user, "type")] == [users[-1]]


def test_a_guests_order_is_in_the_group_whose_lists_they_saw(shop, service):
    shop.connect(service)
    assert shop.submit("options", **LENGTHS, consent_cookie="banner", consent_text="yes") is None
    service.client.put("/v1/experiment", json={"control_share": 0.5}).raise_for_status()
    saw_lists = []
    for cart in range(1, 9):
        shop.guest.cookies = {"cart": str(cart), "banner": "yes" if cart > 2 else "no"}
        shop.ask("view", product_id=1)
        page = shop.guest.get(f"/?visit={cart}")
        assert page.headers["Cache-Control"] == "no-store"
        saw_lists.append(bool(listed(page.text)))
        shop.guest.post("/", data={"add": 1, "id_product": 1})
        # Every other one makes an account at the checkout.
        shop.add_order(cart, {1: 1}, f"{cart}@example.com" if cart % 2 else None, id_cart=cart)
        shop.announce("Add", "Order", id=cart)
    shop.php("sql('UPDATE ps_orders SET date_add = ?', date('Y-m-d H:i:s'));")
    shop.send()

    groups = service.client.get("/v1/experiment").json()
    assert saw_lists[:2] == [True, True]
    assert groups["treatment"]["orders"] == saw_lists[2:].count(True)
    assert groups["control"]["orders"] == saw_lists[2:].count(False)


def test_a_background_request_leaves_the_cart_alone(shop, service):
    shop.connect(service)
    shop.sql("INSERT INTO ps_cart VALUES (1, 2)")
    shop.ask("view", product_id=1)
    shop.guest.post("/?controller=job")
    assert shop.php("return sql('SELECT id_currency FROM ps_cart')->fetchColumn();") == "2"


def test_a_cart_works_without_the_modules_tables(shop, service):
    shop.connect(service)
    shop.sql("DROP TABLE ps_alsobought_cart, ps_alsobought_visitor")
    added = shop.guest.post("/", data={"add": 1, "id_product": 1, "alsobought_list": "abc"})
    assert (added.status_code, added.text) == (200, "Added")


def test_pages_work_while_the_service_hangs_and_a_later_page_sends_what_waited(shop, service):
    shop.connect(service)
    assert "does not know this key" in shop.submit("connection", url=service.url, key="wrong")
    shop.add_order(800, {1: 1})
    shop.guest.cookies.set("customer", "800")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hanging = f"http://127.0.0.1:{silent.getsockname()[1]}"
        shop.php("Settings::save(['url' => $given[0]]);", hanging)
        assert "Add to cart" in shop.guest.get("/?id_product=2").text
        shop.ask("view", product_id=2)
        shop.announce("Add", "Order", id=800)

    shop.php("Settings::save(['url' => $given[0], 'last_run' => time() - 60]);", service.url)
    assert '"job":"\\/?controller=job"' in shop.guest.get("/").text
    shop.guest.post("/?controller=job")
    assert held(service, 800, "type") == [("purchase",), ("view",)]


def test_the_zip_is_as_new_as_its_sources_so_that_opcache_drops_the_old_code(tmp_path):
    with zipfile.ZipFile(build("prestashop", tmp_path)) as archive:
        dated = calendar.timegm(archive.getinfo("alsobought/alsobought.php").date_time)
    # A zip's dates go in steps of two seconds.
    assert dated + 2 > (CLIENTS / "prestashop/alsobought/alsobought.php").stat().st_mtime


def test_the_module_has_the_services_version_and_no_file_prints_when_opened_directly(module):
    version = tomllib.loads((CLIENTS.parent / "pyproject.toml").read_text())["project"]["version"]
    assert f"version = '{version}'" in (module / "alsobought.php").read_text()
    for path in set(module.rglob("*.php")) - set(module.glob("client/**/*.php")):
        command = ["php", "-n", "-d", "display_errors=1", path]
        assert subprocess.run(command, capture_output=True, text=True).stdout == "", path

import re
import socket
import time

from app.domain.values import guest_id
from tests.clients.php_site import BROWSER, held
from tests.clients.woocommerce.harness import line, listed


def test_a_guest_on_default_settings_earns_for_each_list_through_a_page_cache(
    shop, service, browser
):
    shop.connect(service)
    for cached in ("new", "popular"):
        shop.guest.get(f"/?list={cached}")
    context = browser.new_context(base_url=shop.url, user_agent=BROWSER)
    tab = context.new_page()

    tab.goto("/?list=popular")
    with tab.expect_response("**/?wc-ajax=alsobought_view"):
        tab.click("li a")
    first = int(tab.url.split("=")[-1])
    tab.reload()
    tab.click("text=Buy")
    tab.goto("/?list=new")
    button = tab.locator(f".add_to_cart_button:not([href$='={first}'])").first
    second = int(button.get_attribute("href").split("=")[-1])
    button.click()
    tab.goto("/?checkout=100&email=guest@example.com")
    assert context.cookies() == []
    context.close()
    shop.send()

    rows = shop.earnings()
    for placement, product in (("popular", first), ("new", second)):
        revenue = [{"amount": 10 * product, "currency": "EUR"}]
        assert rows[placement] == {"clicks": 1, "orders": 1, "revenue": revenue}


def test_a_gateways_refund_takes_its_share_off_the_lines(shop, service):
    shop.connect(service)
    items = [line(1, quantity=3, total=30), line(2, total=20)]
    one_returned = {"amount": 10, "items": [line(1, quantity=-1, total=-10)]}
    by_amount = {"amount": 12.5, "items": []}
    order = {"id": 200, "billing_email": " Änne@Example.com", "items": items, "shipping": 10}
    shop.save_orders(order | {"refunds": [one_returned, by_amount]})
    shop.send()

    lines = held(service, guest_id("änne@example.com"), "product_id", "quantity", "price")
    assert lines == [("1", 2, 7.5), ("2", 1, 15)]


def test_two_currencies_are_kept_apart_and_a_switcher_leaves_prices_alone(shop, service):
    shop.connect(service)
    list_id = service.client.get("/v1/popular?placement=two").json()["recommendation_id"]
    order = {"items": [line(1, _alsobought_list=list_id)], "time": int(time.time())}
    shop.save_orders(order | {"id": 300}, order | {"id": 301, "currency": "USD"})
    shop.send()

    revenue = [{"amount": 10, "currency": "EUR"}, {"amount": 10, "currency": "USD"}]
    assert shop.earnings()["two"]["revenue"] == revenue
    assert service.client.get("/v1/products/1").json()["price"] == 10


def test_products_arrive_as_plain_text_with_their_variations_and_none_without_a_price(
    shop, service
):
    variation = {"id": 8, "price": 9, "parent_id": 1, "choices": {"size": "M", "colour": ""}}
    shop.add_products(variation, {"id": 9, "price": "", "description": "<b>Soon</b>"})
    shop.connect(service)

    unpriced = service.client.get("/v1/products/9").json()
    assert (unpriced["title"], unpriced["description"]) == ("Toy & 9", "Soon")
    assert unpriced["categories"] == ["Toys & Games, age › 3"]
    assert not unpriced["available"]
    sized = service.client.get("/v1/products/8").json()
    assert (sized["parent_id"], sized["attributes"]) == ("1", {"Size": "M"})


def test_the_cookie_follows_a_banner_with_its_own_prefix_and_no_guest_enters_the_object_cache(
    shop, service
):
    shop.connect(service)
    shop.ajax("view", product_id=3)
    assert not shop.guest.cookies

    shop.guest.cookies.set("banner_marketing", "allow")
    shop.ajax("view", product_id=3)
    cookie = shop.guest.cookies["alsobought_visitor"]
    assert listed(shop.ajax("personal", list="recently-viewed")["html"]) == [3]
    assert not [
        name for name in shop.php("return recall('notoptions') ?? [];") if "visitor" in name
    ]

    shop.guest.get("/?add-to-cart=2")
    shop.guest.get("/?checkout=400&email=cy@example.com")
    shop.send()
    assert ("3", "view") in held(service, guest_id("cy@example.com"), "product_id", "type")
    shop.guest.cookies.set("alsobought_visitor", cookie)
    assert shop.ajax("personal", list="buy-again")["html"] == ""


def test_a_cached_page_holds_nothing_of_the_customer_who_first_opened_it(shop, service):
    shop.save_orders({"id": 500, "customer_id": 7, "items": [line(5)], "time": int(time.time())})
    shop.connect(service)
    shop.guest.cookies.set("logged_in", "7")

    assert listed(shop.guest.get("/?list=buy-again").text) == []
    assert listed(shop.ajax("personal", list="buy-again")["html"]) == [5]


def test_hidden_cross_sells_take_no_place_and_an_upsell_is_not_related_too(shop, service):
    hidden = {"id": 6, "price": 60, "visibility": "hidden"}
    shop.add_products(hidden, {"id": 1, "price": 10, "upsell_ids": [2]})
    shop.connect(service, product=False, cart_length=4)
    shop.guest.get("/?add-to-cart=1")

    cross_sells = listed(shop.guest.get("/?cart&picked[]=6&picked[]=5").text)
    assert cross_sells[0] == 5
    assert sorted(cross_sells) == [2, 3, 4, 5]
    assert sorted(listed(shop.guest.get("/?product=1").text)) == [3, 4, 5]


def test_the_tick_box_interleaves_and_the_verdict_comes_back(shop, service):
    shop.connect(service, product=False, interleave=True)
    similar = service.client.get("/v1/similar?product_id=2").json()["products"]
    best, *_, poor, poorest = [int(each["product_id"]) for each in similar]
    shop.php("remember('own related', $given); remember('related length', 2);", poor, poorest)

    page = shop.guest.get("/?product=2").text
    assert set(listed(page)) in ({best, poor}, {best, poorest})
    for product in listed(page):
        shop.ajax("view", product_id=product, list=re.search(r'"id":"([^"]+)"', page)[1])

    (comparison,) = shop.php("return Service::sync()->earnings();")["comparisons"]
    assert (comparison["placement"], comparison["verdict"]) == ("related", "unclear")
    assert (comparison["ours"], comparison["shop"]) == (1, 1)


def test_during_an_experiment_no_cache_gives_one_groups_page_to_the_other(shop, service):
    shop.connect(service, product=False)
    service.client.put("/v1/experiment", json={"control_share": 0.5}).raise_for_status()
    visitors = (str(number) for number in range(10, 99))
    control = next(
        each
        for each in visitors
        if service.client.get("/v1/popular", params={"visitor_id": each}).json()["control"]
    )
    shop.guest.cookies.set("logged_in", control)
    theirs = listed(shop.guest.get("/?product=1").text)
    shop.guest.cookies.clear()
    anybodys = shop.guest.get("/?product=1")
    shop.guest.cookies.set("logged_in", control)
    theirs_again = listed(shop.guest.get("/?product=1").text)
    service.client.delete("/v1/experiment")

    assert theirs == theirs_again == [4]
    assert len(listed(anybodys.text)) == 4
    assert "no-store" in anybodys.headers["Cache-Control"]


def test_with_the_service_hanging_pages_show_the_shops_own_lists_and_the_order_waits(shop, service):
    shop.connect(service)
    with socket.create_server(("127.0.0.1", 0)) as hanging:
        shop.configure(url=f"http://127.0.0.1:{hanging.getsockname()[1]}")
        shop.php("remember('timeout', 0.05);")
        assert listed(shop.guest.get("/?product=1").text) == [4]
        assert len(listed(shop.guest.get("/?list=for-you").text)) == 4
        shop.guest.get("/?add-to-cart=2")
        assert shop.guest.get("/?checkout=600&email=di@example.com").text == "Thank you"
    assert "Nothing answers" in shop.send()
    export = shop.php("Shoppers\\Privacy::export('di@example.com');")
    assert export["data"].startswith("alsobought: Nothing answers")

    shop.configure(url=service.url)
    assert shop.send().startswith("Everything has been sent.")
    export = shop.php("return Shoppers\\Privacy::export('di@example.com');")
    assert {"name": "Product", "value": "Toy &amp; 2"} in export["data"][0]["data"]


def test_an_erased_guest_stays_out_of_a_new_store_after_a_reinstall(shop, service, new_service):
    shop.save_orders(
        {"id": 700, "billing_email": "ed@example.com", "items": [line(1)]},
        {"id": 701, "billing_email": "flo@example.com", "items": [line(2)]},
    )
    shop.connect(service)
    assert shop.php("return Shoppers\\Privacy::erase('ed@example.com');")["items_removed"]
    options_left = shop.php(
        """define('WP_UNINSTALL_PLUGIN', 1);
        require $given[0];
        return array_column(sql('SELECT * FROM wp_options'), 'option_name');""",
        f"{shop.plugin}/uninstall.php",
    )
    assert options_left == ["home"]

    new = new_service()
    shop.connect(new)

    assert held(new, guest_id("ed@example.com"), "product_id") == []
    assert held(new, guest_id("flo@example.com"), "product_id") == [("2",)]

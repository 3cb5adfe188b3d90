"""Tables and settings as earlier releases wrote them."""

import base64
import hashlib
import json
import re
import time

from app.domain.values import guest_id
from tests.clients.php_site import held
from tests.clients.woocommerce.harness import line

QUEUE = """CREATE TABLE wp_alsobought_queue (
    id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY, kind VARBINARY(16) NOT NULL,
    subject VARBINARY(600) NOT NULL, UNIQUE KEY thing (kind, subject))"""
STATE = """CREATE TABLE wp_alsobought_state (
    name VARBINARY(32) NOT NULL PRIMARY KEY, value BLOB NOT NULL)"""
FORGOTTEN = """CREATE TABLE wp_alsobought_forgotten (
    kind VARBINARY(6) NOT NULL, id VARBINARY(760) NOT NULL, since BIGINT NOT NULL,
    PRIMARY KEY (kind, id))"""


def create(shop, definition, rows):
    shop.php(
        """[$definition, $table, $rows] = $given;
        sql($definition);
        $marks = implode(', ', array_fill(0, count($rows[0]), '%s'));
        foreach ($rows as $row) sql("INSERT INTO $table VALUES ($marks)", ...$row);""",
        definition,
        definition.split()[2],
        rows,
    )


def test_what_the_first_release_stored_opens_whole(shop, service):
    shop.save_orders({"id": 800, "billing_email": "gus@example.com", "items": [line(1)]})
    service.client.post("/v1/events", json={"type": "view", "user_id": "gone", "product_id": "1"})
    service.client.post("/v1/products", json={"product_id": "1", "title": "Toy"})
    retired, now = "visitor-" + "a" * 32, int(time.time())
    view = json.dumps({"type": "view", "user_id": "early", "product_id": 3, "timestamp": now})
    queue = [
        ("order", "800"),
        ("product", "1"),
        ("event", view),
        ("merge", f'["early","{guest_id("gus@example.com")}"]'),
        ("unrate", '["7",1]'),
        ("review", "1"),
        ("review", "2"),
        ("erase", '"gone"'),
    ]
    create(shop, QUEUE, [(0, *row) for row in queue])
    shop.php(
        """[$settings, $retired] = $given;
        sql("INSERT INTO wp_commentmeta VALUES (2, '_alsobought_erased')");
        delete_option('alsobought_storage');
        update_option('alsobought_settings', $settings);
        update_option('alsobought_caught_up', time());
        update_option("alsobought_retired_$retired", time());""",
        {"url": service.url, "key": service.key, "all_guests": True},
        retired,
    )

    # That release left no mark by which to know that the service is this shop's.
    assert shop.send().startswith("Nothing is being sent.")
    question = re.search(r'name="question" value="(\w+)"', shop.status()["question"])[1]
    shop.submit("answer", question=question, answer="keep")
    assert shop.send().startswith("Everything has been sent.")

    gus = held(service, guest_id("gus@example.com"), "product_id", "type")
    assert gus == [("1", "purchase"), ("3", "view")]
    assert ("1", 5) in held(service, "7", "product_id", "rating")
    assert held(service, "gone", "type") == []
    assert shop.php("return Settings::get('all_guests');")
    assert shop.php("return Service::sync()->wasMerged($given[0]);", retired)
    forgotten = shop.php("return sql('SELECT id FROM wp_alsobought_forgotten ORDER BY id');")
    assert [row["id"] for row in forgotten] == ["2", "gone", retired]


def test_what_the_second_release_stored_opens_whole_and_goes_on_unasked(shop, service):
    now, address = int(time.time()), shop.url.removeprefix("http://")
    order = {"billing_email": "hal@example.com", "items": [line(1)]}
    shop.save_orders(
        order | {"id": 900},
        order | {"id": 901, "status": "wc-delivered"},
        order | {"id": 902},
        order | {"id": 903, "billing_email": "erased@example.com"},
    )
    version = hashlib.sha256(address.encode()).hexdigest()[:8] + "." + "0" * 16
    sent = {"email": "hal@example.com", "lines": [{"product_id": "1"}], "version": version}
    service.client.put("/v1/orders/900", json=sent).raise_for_status()
    service.client.post("/v1/products", json={"product_id": "1", "title": "Toy", "boost": 2})
    state = {
        "address": base64.b64encode(address.encode()).decode(),
        "store": service.client.get("/v1/holdings").json()["store_id"],
        "compared_at": now,
        "position": None,
        "problem": None,
        "skipped": 0,
    }
    view = {"type": "view", "user_id": "7", "product_id": 3, "timestamp": now}
    merged = "visitor-" + "b" * 32
    create(shop, STATE, [(name, json.dumps(value)) for name, value in state.items()])
    create(shop, QUEUE, [(1, "order", '"902"'), (2, "event", json.dumps(view))])
    erased = guest_id("erased@example.com")
    create(shop, FORGOTTEN, [("user", erased, now), ("guest", merged, now)])
    settings = {"url": service.url, "key": service.key, "all_guests": True, "interleave": True}
    settings |= {"related": False, "related_length": 0, "product": True, "product_length": 6}
    settings |= {"cart": True, "cart_length": 3}
    shop.php(
        "update_option('alsobought_storage', 2); update_option('alsobought_settings', $given[0]);",
        settings,
    )

    assert "Orders that count as sales: 4 of 4." in shop.guest.get("/?page=alsobought").text
    assert shop.send().startswith("Everything has been sent.")

    assert held(service, guest_id("hal@example.com"), "order_id") == [("900",), ("901",), ("902",)]
    assert held(service, "7", "product_id", "type") == [("3", "view")]
    assert held(service, erased, "order_id") == []
    assert service.client.get("/v1/products/1").json()["boost"] == 2
    assert shop.php("return Service::sync()->wasMerged($given[0]);", merged)
    assert shop.php("return Settings::all();") == settings | {"statuses": []}


def test_connecting_again_migrates_nothing(shop, service):
    shop.connect(service)
    shop.php("update_option('alsobought_caught_up', 'kept');")

    other_address = service.url.replace("127.0.0.1", "localhost")
    assert "Saved." in shop.submit("connect", url=other_address, key=service.key)

    assert shop.php("return get_option('alsobought_caught_up');") == "kept"

import json
import random

import pytest

from app.domain.orders import Line
from app.domain.values import guest_id
from app.files.platforms.woocommerce_webhooks import signed_by, webhook_records
from app.store.apply import apply
from app.store.reads.catalogue import read_products
from app.store.reads.scans import all_events
from tests.files.reading import NOON, PAID


def order(number, status, second, **rest):
    return {
        "id": number,
        "status": status,
        "customer_id": 2,
        "refunds": [],
        "billing": {"email": "Gus@Example.com"},
        "line_items": [{"product_id": 15, "variation_id": 28, "quantity": 3, "price": 18}],
        "date_created_gmt": "2026-03-01T12:00:00",
        "date_modified_gmt": f"2026-03-01T12:00:{second:02}",
    } | rest


def product(number, second=0, **rest):
    return {
        "id": number,
        "name": "Salt &amp; Pepper",
        "type": "simple",
        "status": "publish",
        "catalog_visibility": "visible",
        "stock_status": "instock",
        "price": "4.5",
        "sku": "",
        "parent_id": 0,
        "categories": [{"id": 1, "name": "Pots"}],
        "images": [],
        "date_modified_gmt": f"2026-03-01T12:00:{second:02}",
    } | rest


def records(topic, body):
    return webhook_records(topic, json.dumps(body).encode(), PAID)


def test_only_the_secrets_signature_of_the_same_body_is_accepted():
    body = b"what do ya want for nothing?"  # RFC 4231, test case 2
    signature = "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="
    assert signed_by("Jefe", body, signature)
    assert not signed_by("Jefe", body + b" ", signature)
    assert not signed_by("Other", body, signature)
    assert not signed_by("Jefe", body, "")
    assert not signed_by("Jefe", body, "é")


@pytest.mark.parametrize(("given", "kept"), [("eur", "EUR"), ("points", None)])
def test_an_order_keeps_its_currency_and_is_not_lost_over_an_odd_one(given, kept):
    record, _address = records("order.updated", order(1, "completed", 0, currency=given))
    assert (record.currency, len(record.lines)) == (kept, 1)


def test_a_guests_order_names_parents_and_leaves_out_deleted_products():
    lines = [
        {"product_id": 12, "variation_id": 28, "quantity": 1, "price": 40},
        {"product_id": 12, "variation_id": 29, "quantity": 1, "price": 50.0},
        {"product_id": 0, "quantity": 1, "price": 5},
        {"product_id": 13, "quantity": 1, "price": -5},
    ]
    [read] = records("order.created", order(1, "completed", 0, customer_id=0, line_items=lines))
    assert read.lines == {"12": Line(2, 45), "13": Line(1)}
    assert (read.user_id, read.at) == (guest_id("gus@example.com"), NOON)


@pytest.mark.parametrize(
    ("change", "available"),
    [
        ({}, True),
        ({"stock_status": "onbackorder"}, True),
        ({"stock_status": "outofstock", "type": "variable"}, True),
        ({"catalog_visibility": "hidden", "type": "variation"}, True),
        ({"stock_status": "outofstock"}, False),
        ({"stock_status": "outofstock", "sku": "x" * 500}, False),
        ({"catalog_visibility": "hidden"}, False),
        ({"status": "private"}, False),
    ],
)
def test_a_product_is_available_if_the_shop_would_show_it(change, available):
    [read] = records("product.updated", product(1, **change))
    assert read.fields["available"] is available


def test_a_variation_does_not_bring_its_placeholder_category():
    [read] = records("product.updated", product(2, type="variation", parent_id=1))
    assert (read.fields["parent_id"], read.fields["title"]) == ("1", "Salt & Pepper")
    assert "categories" not in read.fields


@pytest.mark.parametrize(
    ("topic", "body"),
    [
        ("order.updated", b"webhook_id=1"),
        ("order.updated", b'{"id": 1, "status": "\xff", "line_items": []}'),
        ("order.updated", b'{"code": "woocommerce_rest_cannot_view", "data": {"status": 403}}'),
        ("order.updated", b'{"id": 1}'),
        ("order.updated", b'{"meta_data": ' + b"[" * 100_000),
        ("order.updated", json.dumps(product(1)).encode()),
        ("product.updated", json.dumps(order(1, "completed", 0)).encode()),
        ("product.deleted", json.dumps(order(1, "completed", 0)).encode()),
        ("customer.deleted", b'{"id": 1}'),
        ("", b""),
    ],
    ids=lambda value: value[:20],
)
def test_a_body_that_does_not_fit_its_topic_changes_nothing(topic, body):
    assert webhook_records(topic, body, PAID) == []


DELIVERIES = [
    ("order.created", order(1, "pending", 0)),
    ("order.updated", order(1, "processing", 0)),
    ("order.updated", order(2, "processing", 0)),
    ("order.updated", order(2, "cancelled", 0)),
    ("order.updated", order(3, "completed", 0)),
    ("order.updated", order(3, "completed", 1, refunds=[{"id": 9}])),
    ("order.updated", order(3, "refunded", 2, refunds=[{"id": 9}])),
    ("order.created", order(4, "completed", 0)),
    ("order.deleted", {"id": 4}),
    ("product.published", product(5, 0)),
    ("product.updated", product(5, 1, stock_status="outofstock")),
    ("product.created", product(6, 0, status="draft")),
    ("product.updated", product(6, 0)),
    ("product.updated", product(7, 0)),
    ("product.deleted", {"id": 7}),
]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("seed", [None, *range(8)])
def test_deliveries_in_any_order_and_repeated_leave_the_same_state(database, seed):
    deliveries = DELIVERIES if seed is None else random.Random(seed).sample(DELIVERIES * 2, 30)
    for topic, body in deliveries:
        apply(database, records(topic, body))
    assert [(e.order_id, e.product_id, e.quantity) for e in all_events(database)] == [
        ("1", "15", 3)
    ]
    held = {p.product_id: p.available for p in read_products(database) if not p.deleted}
    assert held == {"5": False, "6": True}


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_order_comes_back_from_the_trash(database):
    apply(database, records("order.updated", order(1, "completed", 0)))
    apply(database, records("order.deleted", {"id": 1}))
    apply(database, records("order.restored", order(1, "completed", 9)))
    assert [event.order_id for event in all_events(database)] == ["1"]

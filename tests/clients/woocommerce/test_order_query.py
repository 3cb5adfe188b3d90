"""The manual's query for a shop without the plugin."""

from pathlib import Path

import pytest

from tests.databases import administer

QUERY = Path(__file__).parents[3] / "docs/platforms/sql/woocommerce-orders.sql"
TABLES = """
    CREATE TABLE wp_options (option_name TEXT, option_value TEXT);
    CREATE TABLE wp_wc_orders (id BIGINT, type VARCHAR(20), status VARCHAR(20),
        parent_order_id BIGINT, total_amount DECIMAL(26, 8), date_created_gmt DATETIME,
        customer_id BIGINT, billing_email VARCHAR(320), currency VARCHAR(10));
    CREATE TABLE wp_posts (ID BIGINT, post_type VARCHAR(20), post_status VARCHAR(20),
        post_parent BIGINT, post_date_gmt DATETIME);
    CREATE TABLE wp_postmeta (post_id BIGINT, meta_key VARCHAR(255), meta_value LONGTEXT);
    CREATE TABLE wp_woocommerce_order_items (order_item_id BIGINT, order_id BIGINT,
        order_item_type VARCHAR(200));
    CREATE TABLE wp_woocommerce_order_itemmeta (order_item_id BIGINT, meta_key VARCHAR(255),
        meta_value LONGTEXT)
"""
# Each has its id, status, parent and total with tax. A refund has a parent.
ORDERS = [
    (1, "wc-delivered", 0, 72),
    (2, "wc-completed", 1, -12),
    (3, "wc-completed", 1, -15),
    (4, "wc-on-hold", 0, 10),
    (5, "wc-processing", 0, 18),
    (6, "wc-completed", 5, -4.5),
]
ITEMS = [
    (1, 1, "line_item", {"_product_id": 7, "_qty": 3, "_line_total": 30, "_line_tax": 6}),
    (2, 1, "line_item", {"_product_id": 8, "_qty": 1, "_line_total": 20, "_line_tax": 4}),
    (3, 1, "shipping", {"cost": 10, "total_tax": 2}),
    (4, 2, "line_item", {"_refunded_item_id": 1, "_qty": -1, "_line_total": -10, "_line_tax": -2}),
    (5, 4, "line_item", {"_product_id": 7, "_qty": 1, "_line_total": 10}),
    (6, 5, "line_item", {"_product_id": 8, "_qty": 1, "_line_total": 20}),
    (7, 5, "fee", {"_line_total": -2}),
    (8, 6, "line_item", {"_refunded_item_id": 6, "_qty": 0, "_line_total": -4.5}),
    # Its refund has been deleted.
    (9, 99, "line_item", {"_refunded_item_id": 2, "_qty": -1, "_line_total": -20}),
]


@pytest.mark.parametrize("has_own_tables", [True, False])
def test_the_order_query_takes_off_every_kind_of_refund(database_server, has_own_tables):
    url = database_server("mariadb").new_database()

    def insert(table, *row):
        administer(url, f"INSERT INTO wp_{table} VALUES {row}")

    for statement in TABLES.split(";"):
        administer(url, statement)
    insert("options", "woocommerce_custom_orders_table_enabled", "yes" if has_own_tables else "no")
    for order, status, parent, total in ORDERS:
        fields = (order, "shop_order_refund" if parent else "shop_order", status, parent)
        if has_own_tables:
            insert("wc_orders", *fields, total, "2026-03-01", 4, "", "EUR")
        else:
            insert("posts", *fields, "2026-03-01")
            insert("postmeta", order, "_order_total", total)
    for item, order, kind, meta in ITEMS:
        insert("woocommerce_order_items", item, order, kind)
        for key, value in meta.items():
            insert("woocommerce_order_itemmeta", item, key, value)

    rows = administer(url, QUERY.read_text())

    lines = sorted((row[0], row[3], row[4], float(row[5])) for row in rows)
    assert lines == [(1, 7, 2, 7.5), (1, 8, 1, 15), (4, 7, 0, 10), (5, 8, 1, 13.5)]

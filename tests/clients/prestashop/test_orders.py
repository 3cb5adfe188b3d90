"""Product n costs 10 n. A buyer has the number of their first order."""

import pytest

from tests.clients.php_site import held

SPLIT = {"id_customer": 1, "id_cart": 5, "reference": "'ABC'"}


def bought(service, user_id=1):
    return held(service, user_id, "product_id", "quantity", "price")


def test_each_voucher_comes_off_the_lines_that_it_was_for(shop, service):
    percent = {"reduction_percent": 50}
    cases = [
        ([(10, percent | {"reduction_product": 2})], [(2, 10), (1, 10), (1, 30)]),
        ([(5, percent | {"reduction_product": -1})], [(2, 7.5), (1, 20), (1, 30)]),
        ([(25, percent | {"reduction_product": -2})], [(2, 5), (1, 20), (1, 15)]),
        ([(20, percent | {"reduction_exclude_special": 1})], [(2, 5), (1, 10), (1, 30)]),
        ([(30, {"gift_product": 3})], [(2, 10), (1, 20)]),
        ([(10, {"gift_product": 1}), (6, {})], [(1, 9), (1, 18), (1, 27)]),
        ([(35, percent), (5, {"reduction_product": 3})], [(2, 5), (1, 10), (1, 10)]),
        ([(9, {"reduction_product": 2, "free_shipping": True})], [(2, 10), (1, 15), (1, 30)]),
    ]
    for order, (vouchers, _) in enumerate(cases, 1):
        shop.add_order(order, {1: 2, 2: 1, 3: 1}, total_shipping_tax_excl=4)
        for value, rule in vouchers:
            shop.add_voucher(order, value, **rule)
    shop.sql("UPDATE ps_order_detail SET reduction_percent = 20 WHERE product_id = 3")
    shop.connect(service)
    shop.sql("DELETE FROM ps_cart_rule")
    shop.connect(service)

    for order, (vouchers, lines) in enumerate(cases, 1):
        assert [line[1:] for line in bought(service, order)] == lines, vouchers


def test_vouchers_returns_and_a_gateways_refund_come_off_the_lines(shop, service):
    shop.add_order(1, {1: 3, 2: 1}, total_paid_tax_incl=40, total_shipping_tax_excl=5)
    shop.add_voucher(1, 15, free_shipping=True)
    shop.connect(service)
    assert bought(service) == [("1", 3, 8), ("2", 1, 16)]

    shop.sql(
        "UPDATE ps_order_detail SET product_quantity_return = 1, total_refunded_tax_excl = 8,"
        " total_refunded_tax_incl = 8 WHERE product_id = 1",
        "INSERT INTO ps_order_slip VALUES (1, 1, 8), (2, 1, 16)",
        "INSERT INTO ps_order_slip_detail VALUES (1)",
    )
    shop.announce("Add", "OrderSlip", id_order=1)
    shop.send()
    assert bought(service) == [("1", 2, 4), ("2", 1, 8)]


@pytest.mark.parametrize(
    ("quantity", "units", "amount", "kept"),
    [
        (1, 1, 5, [(1, 32.8)]),
        (1, 1, 37.79, []),
        (1, 1, 0, []),
        (3, 2, 42.8, [(2, 35.3)]),
    ],
    ids=["goodwill", "rounded", "no amount recorded", "one back and goodwill for another"],
)
def test_a_refund_takes_back_only_the_units_that_it_pays_for(
    shop, service, quantity, units, amount, kept
):
    shop.add_order(1, {1: quantity})
    shop.sql(
        f"UPDATE ps_order_detail SET total_price_tax_excl = 37.8 * {quantity},"
        f" product_quantity_refunded = {units}, total_refunded_tax_excl = {amount}"
    )
    shop.connect(service)
    assert held(service, 1, "quantity", "price") == kept


def test_a_checkout_split_by_carrier_is_one_basket_of_the_parts_that_count(shop, service):
    shop.add_order(1, {1: 1}, **SPLIT)
    shop.add_order(2, {2: 1}, **SPLIT)
    for imported in (3, 4):
        shop.add_order(imported, {3: 1}, **SPLIT | {"id_cart": 0, "id_customer": 3})
    shop.connect(service)
    assert held(service, 1, "order_id", "product_id") == [("1", "1"), ("1", "2")]
    assert service.client.get("/v1/holdings").json()["orders"] == 3

    for part, left in ((1, [("1", "2")]), (2, [])):
        shop.sql(f"UPDATE ps_orders SET valid = 0, current_state = 6 WHERE id_order = {part}")
        shop.announce("Update", "Order", id=part)
        shop.send()
        assert held(service, 1, "order_id", "product_id") == left


def test_an_order_for_which_no_hook_ran_is_found_by_its_new_status(shop, service):
    shop.connect(service)
    shop.add_order(1, {1: 1})
    shop.sql("INSERT INTO ps_order_history (id_order) VALUES (1)")
    shop.send()
    assert held(service, 1, "timestamp") == [("2025-07-01T10:00:00Z",)]

"""What every platform must get right. Each test runs for each kind of shopper and each theme."""

import time

from tests.journeys.driver import Line
from tests.journeys.service import Figures, hanging

# Far below the seconds for which a page would wait if it had no time limit.
SLOWEST_PAGE = 5


def lines(shop, quantities):
    return {id: Line(count, round(count * shop.price(id), 2)) for id, count in quantities.items()}


def priced(shop, quantities):
    return {id: (count, round(shop.price(id), 2)) for id, count in quantities.items()}


def worth(shop, quantities):
    return round(sum(count * shop.price(id) for id, count in quantities.items()), 2)


def test_a_first_product_goes_into_the_cart_and_earns_for_no_list(shop, shopper, ledger):
    product = shopper.open_list()[0]
    shop.open_product(shopper.tab, product)
    shop.add_on_page(shopper.tab)

    assert shop.cart(shopper.tab) == {product: 1}
    order = shopper.pay()
    shop.send()

    assert shop.order(order) == lines(shop, {product: 1})
    assert ledger.bought(shopper.user_id) == priced(shop, {product: 1})
    assert ledger.figures() == Figures(clicks=0, orders=0, revenue=0)


def test_back_and_reload_add_nothing_and_refunds_come_off_the_revenue(shop, shopper, ledger):
    tab = shopper.tab
    browsed = shopper.open_list()[0]
    shop.open_product(tab, browsed)
    shopper.settle()

    added = next(each for each in shopper.open_list() if each != browsed)
    shop.add_from_list(tab, added)
    shopper.reload()
    shop.open_product(tab, browsed)
    shopper.go_back()
    assert shop.cart(tab) == {added: 1}

    followed = next(each for each in shopper.open_list() if each not in (added, browsed))
    shop.follow(tab, followed)
    shopper.reload()
    shopper.reload()
    shop.add_on_page(tab)
    shop.add_on_page(tab)
    bought = {added: 1, followed: 2}
    assert shop.cart(tab) == bought

    order = shopper.pay()
    shop.send()
    assert shop.order(order) == lines(shop, bought)
    assert ledger.bought(shopper.user_id) == priced(shop, bought)
    assert ledger.figures() == Figures(clicks=2, orders=1, revenue=worth(shop, bought))
    assert (browsed in ledger.viewed(shopper.user_id)) == (shopper.kind != "guest")

    shop.refund_one(order, followed)
    shop.send()
    kept = {added: 1, followed: 1}
    assert ledger.bought(shopper.user_id) == priced(shop, kept)
    assert ledger.figures() == Figures(clicks=2, orders=1, revenue=worth(shop, kept))

    shop.refund_all(order)
    shop.send()
    assert ledger.bought(shopper.user_id) == {}
    assert ledger.figures() == Figures(clicks=2, orders=0, revenue=0)


def test_adding_to_a_line_that_is_already_in_the_cart_earns_for_the_list(shop, shopper, ledger):
    product = shopper.open_list()[0]
    shop.follow(shopper.tab, product)
    shopper.settle()
    second_tab = shopper.tab.context.new_page()
    shop.open_product(second_tab, product)
    shop.add_on_page(second_tab)
    shop.add_on_page(shopper.tab)

    assert shop.cart(shopper.tab) == {product: 2}
    shopper.pay()
    shop.send()
    assert ledger.figures() == Figures(clicks=1, orders=1, revenue=worth(shop, {product: 2}))


def test_the_shop_sells_while_the_service_hangs_and_nothing_is_lost(shop, shopper, ledger, service):
    tab = shopper.tab
    followed, other, *_ = shopper.open_list()
    with hanging(service):
        shop.follow(tab, followed)
        shopper.reload()
        shop.add_on_page(tab)
        started = time.monotonic()
        shop.open_product(tab, other)
        assert time.monotonic() - started < SLOWEST_PAGE
        shop.add_on_page(tab)
        bought = {followed: 1, other: 1}
        assert shop.cart(tab) == bought
        order = shopper.pay()
    shop.send()

    assert shop.order(order) == lines(shop, bought)
    assert ledger.bought(shopper.user_id) == priced(shop, bought)
    assert ledger.figures() == Figures(clicks=1, orders=1, revenue=worth(shop, {followed: 1}))

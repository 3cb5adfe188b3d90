import random

import pytest

from app.domain.errors import Problem
from app.domain.events import Kind, Scale
from app.domain.orders import MOST_LINES, Line
from app.domain.products import Product
from app.domain.values import guest_id


def test_without_a_type_a_rating_column_means_ratings(load):
    assert [e.kind for e in load("user_id,product_id\n1,2\n").events] == [Kind.PURCHASE]
    assert [(e.kind, e.rating) for e in load("userId,movieId,rating\n0,2,0\n").events] == [
        (Kind.RATING, 0)
    ]


def test_types_match_by_their_usual_other_names(load):
    loaded = load("user_id,item_id,event,rating\n1,a,View,\n1,a,add_to_cart,\n1,a,,4\n1,a,buy,\n")
    assert {e.kind for e in loaded.events} == {Kind.VIEW, Kind.CART, Kind.RATING, Kind.PURCHASE}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",,a,view,", "user_id: is missing"),
        (",nobody,a,view,", "email: is not an e-mail address"),
        ("1,,a,wish,", "type: 'wish' is not a known type"),
        ("1,,a,,", "type: '' is not a known type"),
        ("1,,a,rating,", "rating: is missing"),
        ("1,,a,rating,11", "rating: 11 is outside the scale of 1 to 10"),
        ("1,,a,view,4", "rating: belongs to type rating"),
    ],
)
def test_a_bad_row_stops_the_file_unless_it_is_skipped(load, row, message):
    file = f"user_id,email,product_id,type,rating\n1,,a,rating,9\n{row}\n2,,b,view,\n"
    with pytest.raises(Problem, match=f"line 3: {message}"):
        load(file, scale=Scale(1, 10))
    loaded = load(file, scale=Scale(1, 10), skip_bad_rows=True)
    assert {event.user_id for event in loaded.events} == {"1", "2"}
    assert loaded.findings.bad_rows == 1


def test_the_earliest_bad_row_is_the_one_named(load):
    with pytest.raises(Problem, match="line 2: price"):
        load("user_id,product_id,quantity,price\n1,a,1,x\n1,a,x,1\n1,a\n")


def test_skipping_every_row_is_a_failure(load):
    with pytest.raises(Problem, match="has no good row; the first is line 2"):
        load("user_id,product_id,rating\n1,a,80\n", skip_bad_rows=True)


def test_guests_are_told_apart_by_address_and_never_by_customer_zero(load):
    loaded = load(
        "order_id,user_id,email,product_id\n1,0,Gus@Example.com,a\n2,0,,a\n3,5,n/a,a\n4,NULL,,a\n"
    )
    users = [order.user_id for order in loaded.orders.values()]
    assert users == [guest_id("gus@example.com"), None, "5", None]
    assert load("order_id,customer_id,product_id\n1,0,a\n1,7,b\n").orders["1"].user_id == "7"


@pytest.mark.parametrize(
    "file", ["Customer,Product\nada@x.org,a", "Customer,Email,Product\nAda,ada@x.org,a"]
)
def test_a_customers_name_or_address_does_not_become_an_id(load, file):
    assert load(file).events[0].user_id == guest_id("ada@x.org")


def test_identical_undated_rows_each_count_and_keep_their_numbers_in_any_order(load):
    rows = ["1,a", "1,a", "2,a", "1,b"]
    ids = [
        set(load("\n".join(["user_id,product_id", *order])).events) for order in (rows, rows[::-1])
    ]
    assert len(ids[0]) == 4
    assert ids[0] == ids[1]


def test_identical_dated_rows_count_once_however_far_apart_they_are(load):
    rows = [f"{n % 900},p{n % 7},view,{1_700_000_000 + n}" for n in range(2_500)]
    assert len(load("\n".join(["user_id,product_id,type,timestamp", *rows * 3])).events) == 2_500


def test_an_orders_lines_are_summed_at_their_weighted_price(load):
    loaded = load("order_id,product_id,quantity,price\n1,a,1,10\n2,a,1,1\n1,a,3,20\n")
    assert loaded.orders["1"].lines == {"a": Line(4, 17.5)}


def test_orders_scattered_through_a_large_file_each_land_whole_in_one_batch(load):
    rng, expected, rows = random.Random(0), {}, ["order_id,user_id,product_id,quantity"]
    for _ in range(15_000):
        order, product, quantity = rng.randrange(3_000), str(rng.randrange(9)), rng.randint(1, 5)
        lines = expected.setdefault(str(order), {})
        lines[product] = lines.get(product, 0) + quantity
        rows.append(f"{order},u{order % 70},{product},{quantity}")
    loaded = load("\n".join(rows))
    assert loaded.quantities() == expected
    assert len(loaded.records) == len(expected) == loaded.findings.counts["order"]
    assert len(loaded.batches) > 1


def test_a_users_rows_keep_the_files_order_so_the_last_rating_wins(load):
    rows = [(str(number % 7), str(number)) for number in range(9_000)]
    loaded = load("user_id,product_id,rating\n" + "".join(f"{u},{p},3\n" for u, p in rows))
    assert [(e.user_id, e.product_id) for e in loaded.events] == sorted(rows, key=lambda r: r[0])


@pytest.mark.parametrize("apart", [0, 3_000])
def test_an_order_with_two_customers_is_refused_whole(load, apart):
    between = "".join(f"b{number},1,a\n" for number in range(apart))
    file = f"order_id,user_id,product_id\nx,1,a\n{between}x,2,b\ny,2,b\n"
    with pytest.raises(Problem, match=f"line {apart + 3}: order 'x' has two customers"):
        load(file)
    loaded = load(file, skip_bad_rows=True)
    assert "x" not in loaded.orders
    assert loaded.findings.counts["order"] == len(loaded.orders) == apart + 1


def test_an_order_over_the_limit_is_refused_before_anything_is_written(load):
    with pytest.raises(Problem, match=f"line {MOST_LINES + 2}: order '1' has over 10,000"):
        load("order_id,product_id\n" + "".join(f"1,{n}\n" for n in range(MOST_LINES + 5)))


def test_unpaid_rows_are_not_sales(load):
    loaded = load(
        "order_id,user_id,product_id,Order Status,status\n"
        "1,7,a,wc-cancelled,\n1,7,b,,\n2,7,a,Shipped,\n2,7,b,Shipped,refunded\n,7,c,failed,\n"
    )
    assert loaded.quantities() == {"1": {}, "2": {"a": 1, "b": 0}}
    assert loaded.events == []
    assert loaded.findings.notes["not counted, as Order Status is 'wc-cancelled'"] == (2, 1)


def test_a_sku_resolves_through_the_catalogue_or_else_is_the_id(load):
    stored = [Product("1", sku="MUG", deleted=True), Product("2", sku="MUG")]
    loaded = load("user_id,sku\n7,MUG\n7,TEA\n", stored=stored)
    assert [event.product_id for event in loaded.events] == ["2", "TEA"]


def test_a_column_can_be_named_or_left_out(load):
    file = "Kunde;Artikel;Type\n7;a;simple\n"
    loaded = load(file, columns={"user_id": "kunde", "product_id": "Artikel", "type": ""})
    assert [(e.user_id, e.product_id, e.kind) for e in loaded.events] == [("7", "a", Kind.PURCHASE)]
    with pytest.raises(Problem, match="--column price=Preis: no file has such a column"):
        load("user_id,product_id\n1,2\n", columns={"price": "Preis"})


@pytest.mark.parametrize(
    "file",
    [
        "Kunde,product_id,quantity,price\n1,a,1,2\n",
        "Kunde,product_id,title,date\n1,a,Mug,2026-01-01\n2,a,Mug,2026-01-02\n",
    ],
)
def test_events_with_an_unknown_customer_column_do_not_pass_for_products(load, file):
    with pytest.raises(Problem, match=r"has no user_id.*--column NAME=HEADER.*Kunde"):
        load(file)


@pytest.mark.parametrize(
    "header",
    [
        'ID,"Purchase Point","Purchase Date","Grand Total (Base)",Status,"Customer Email"',
        'ID;Reference;"New client";Delivery;Customer;Total;Payment;Status;Date',
        "Date,Order #,Status,Customer,Customer type,Product(s),Items sold,Net Sales",
        "id;order_number;customer_email;amount_total;line_items;order_date_time",
    ],
)
def test_a_list_of_orders_without_line_items_is_named_as_such(load, header):
    with pytest.raises(Problem, match=r"has no line items.*one row for each product"):
        load(header + "\n")


def test_an_order_with_a_skipped_row_does_not_replace_its_stored_lines(load):
    loaded = load("order_id,product_id,quantity\n1,a,1\n1,b,x\n2,a,1\n", skip_bad_rows=True)
    assert {key: order.whole for key, order in loaded.orders.items()} == {"1": False, "2": True}


def test_no_order_replaces_its_stored_lines_once_a_row_of_unknown_order_is_skipped(load):
    loaded = load("order_id,product_id,quantity\n1,a,1\n1,b,1,5\n2,a,1\n", skip_bad_rows=True)
    assert [order.whole for order in loaded.orders.values()] == [False, False]


def test_an_event_that_a_file_repeats_is_handed_on_once(load):
    dated = "user_id,product_id,type,timestamp\n1,a,view,2026-03-01\n1,a,view,2026-03-01\n"
    assert len(load(dated).events) == 1
    named = "user_id,product_id,event_id\n1,a,x\n1,b,x\n2,a,x\n"
    assert [(e.user_id, e.product_id) for e in load(named).events] == [("1", "b"), ("2", "a")]


def test_an_order_has_one_currency_and_each_line_its_list(load):
    file = "order_id,product_id,currency,recommendation_id\n1,a,eur,\n1,b,,r1\n"
    order = load(file).orders["1"]
    assert (order.currency, order.lines["b"].recommendation_id) == ("EUR", "r1")
    with pytest.raises(Problem, match="line 4: order '1' has two currencies"):
        load(file + "1,c,USD,\n")


def test_a_return_is_never_an_order_of_its_own(load):
    loaded = load(
        "order_id,user_id,product_id,type,quantity\nC1,7,a,purchase,(2)\nC1,7,b,refund,\n"
    )
    assert loaded.orders == {}
    assert [(each.product_id, each.quantity) for each in loaded.returns] == [("a", 2), ("b", 1)]


def test_a_purchase_from_a_list_by_nobody_is_the_same_order_at_each_import(load):
    file = "user_id,product_id,recommendation_id\n,a,r1\n0,a,r1\n"
    assert len(load(file).orders) == 2
    assert load(file).orders == load(file).orders

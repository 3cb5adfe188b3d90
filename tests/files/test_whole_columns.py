"""A file means the same wherever its telling row stands, and every row is accounted for."""

from zoneinfo import ZoneInfo

import pytest

from app.domain.errors import Problem
from app.domain.values import guest_id
from tests.files.reading import NOON

MANY = 2_500


def placed(header, usual, odd, is_last):
    rows = [usual.format(number) for number in range(1, MANY)]
    return "\n".join([header, *rows, odd] if is_last else [header, odd, *rows]) + "\n"


everywhere = pytest.mark.parametrize("is_last", [False, True], ids=["first", "last"])


@everywhere
@pytest.mark.parametrize(
    ("header", "usual", "odd", "doubt"),
    [
        ("id,title,Webshop", "{},Mug,yes", "x,Cap,no", "published=Webshop"),
        ("id,title,Webshop", "{},Mug,", "x,Cap,no", "published=Webshop"),
        ("user_id,product_id,Stk", "{},a,1", "x,a,-1", "--column (rating|quantity)=Stk"),
        ("order_id,user_id,product_id,Kontakt", "{},7,a,", "x,0,a,ada@x.org", "email=Kontakt"),
        ("order_id,user_id,product_id,Kontakt", "{0},7,a,n{0}", "x,,a,ada@x.org", "email=Kontakt"),
        ("order_id,user_id,product_id,Storno", "{},7,a,no", "x,7,a,yes", "cancelled=Storno"),
    ],
)
def test_one_telling_cell_stops_the_import(load, is_last, header, usual, odd, doubt):
    with pytest.raises(Problem, match=doubt):
        load(placed(header, usual, odd, is_last))


@everywhere
@pytest.mark.parametrize("usual", ["{},,a", "{},7,a"])
def test_an_id_that_pandas_wrote_as_a_float_loses_its_point(load, is_last, usual):
    loaded = load(placed("order_id,user_id,product_id", usual, "x,17850.0,a", is_last))
    assert loaded.orders["x"].user_id == "17850"
    loaded = load(placed("id,title,parent_id", "{},Mug,", "x,Cap,17850.0", is_last))
    assert loaded.field("parent_id") == {"x": "17850"}


@everywhere
@pytest.mark.parametrize(("usual", "others"), [("", None), ("Guest", None), ("42", "42")])
def test_an_address_under_customer_is_hashed(load, is_last, usual, others):
    loaded = load(
        placed("order_id,Customer,product_id", f"{{}},{usual},a", "x,Ada@x.org,a", is_last)
    )
    assert {order.user_id for order in loaded.orders.values()} == {guest_id("ada@x.org"), others}


@everywhere
def test_a_quoted_line_break_between_tabs_is_read(load, is_last):
    loaded = load(placed("id\ttitle\tprice", "{}\tMug\t4", 'x\t"A\nB"\t5', is_last))
    assert (len(loaded.products), loaded.products["x"]) == (MANY, {"title": "A\nB", "price": 5})


def test_numbers_that_count_upwards_are_not_days_though_they_begin_like_them(load):
    loaded = load(placed("user_id,product_id,timestamp", "{},a,46082", "x,a,90000", True))
    assert {event.at for event in loaded.events} == {46082, 90000}


ORDERS = "order_id,user_id,sku,quantity,order_status\n"


@pytest.mark.parametrize(
    ("first", "second", "lines"),
    [
        ("1,7,a,1,paid\n", "1,7,b,2,paid\n", {"a": 1, "b": 2}),
        ("1,7,a,1,paid\n1,7,b,2,paid\n", "1,7,a,1,paid\n1,7,b,3,paid\n", {"a": 1, "b": 3}),
        ("1,7,a,1,refunded\n", "1,7,b,2,\n", {}),
        ("1,7,a,1,paid\n", "1,7,a,1,refunded\n", {}),
        ("1,7,a,1,pending\n1,7,b,1,pending\n", "1,7,a,1,paid\n", {"a": 1}),
    ],
    ids=["cut", "overlapping", "cut after its status", "refunded since", "paid since"],
)
def test_an_order_in_two_files_of_one_command_is_one_order(load, first, second, lines):
    loaded = load(ORDERS + first, ORDERS + second)
    assert loaded.quantities() == {"1": lines}
    assert len(loaded.records) == 1


def test_two_variants_of_a_product_add_up_across_files_and_within_a_second(load):
    catalogue = "product_id,sku,parent_id\ntee,T,\ns,T-S,tee\nm,T-M,tee\n"
    loaded = load(catalogue, ORDERS + "1,7,T-S,1,\n", ORDERS + "1,7,T-M,2,\n")
    assert loaded.quantities() == {"1": {"tee": 3}}
    loaded = load(catalogue, f"user_id,sku,timestamp\n7,T-S,{NOON}\n7,T-M,{NOON}\n")
    assert sorted((event.product_id, event.repeat) for event in loaded.events) == [
        ("tee", 0),
        ("tee", 1),
    ]


def test_a_product_that_was_renamed_between_two_exports_is_sold_once(load):
    file = "order_id,product_id,sku,Product Name\n1,7,,{}\n1,8,J,{}\n"
    loaded = load(file.format("Vase", "Jar"), file.format("Tall vase", "Tall jar"))
    assert loaded.quantities() == {"1": {"7": 1, "8": 1}}


def test_two_files_that_give_one_order_id_to_two_customers_are_refused(load):
    with pytest.raises(Problem, match="order '1' is in several files, and has two customers"):
        load(ORDERS + "1,7,a,1,\n", ORDERS + "1,8,b,1,\n")


@pytest.mark.parametrize(
    ("day", "count"),
    [
        *[(day, 2) for day in ("2026-03-01", "01.03.2026 00:00", "Mar 1 2026 12:00 AM", "46082")],
        (NOON - 43_200, 2),
        *[(moment, 1) for moment in ("2026-03-01 10:00:00", "2026-03-01 00:00:05", NOON)],
    ],
)
def test_identical_purchases_each_count_unless_they_have_a_time_of_day(load, day, count):
    loaded = load("user_id,product_id,date\n" + f"7,a,{day}\n" * 2, zone=ZoneInfo("Asia/Tokyo"))
    assert len(set(loaded.events)) == loaded.findings.counts["purchase"] == count


def accounted(findings):
    stored = sum(count for name, count in findings.counts.items() if name != "order")
    return stored + findings.bad_rows + sum(count for _, count in findings.notes.values())


def test_every_row_of_events_is_stored_or_named_with_its_reason(load):
    header = "order_id,user_id,product_id,type,quantity,rating,timestamp,order_status"
    rows = [
        *("1,7,a,buy,1,,,", "1,7,a,buy,2,,,", "1,7,b,buy,0,,,", "1,7,a,return,1,,,"),
        *("2,7,a,buy,1,,,cancelled", "2,7,b,buy,1,,,"),
        *("3,7,a,buy,1,,,", "3,8,b,buy,1,,,", "3,8,c,buy,1,,,"),
        *[f",7,a,view,,,{NOON},", ",7,a,rating,,4,,", ",7,a,buy,1,,2026-03-01,"] * 2,
        *(",7,a,skip,,,,", ",7,a,buy,many,,,", header, "# exported today", "Total,,,,9,,,"),
    ]
    loaded = load("\n".join(["Sales", header, *rows]), skip_bad_rows=True)
    assert accounted(loaded.findings) == len(rows) + 1
    assert loaded.findings.counts == {
        "order": 1,
        "order line": 2,
        "return": 1,
        "purchase": 2,
        "view": 1,
        "rating": 1,
    }


@pytest.mark.parametrize(
    "file",
    [
        "sku,store_view_code,name\nA,,Mug\nA,de,Becher\n,,\t\nB,,Cap\n,de,x",
        "Handle,Title,Variant Price,Image Src\nmug,Mug,4,http://s/1\nmug,,,http://s/2",
        "id,title\n1,Mug\n1,Mug\n2,Cap",
    ],
)
def test_every_row_of_a_catalogue_is_stored_or_named_with_its_reason(load, file):
    filled = [line for line in file.split("\n")[1:] if line.strip(",\t")]
    assert accounted(load(file).findings) == len(filled)


def test_a_visitor_is_kept_beside_the_customer_and_names_a_guest_who_browses(load):
    loaded = load("order_id,email,visitor_id,product_id,type\n1,a@x.org,v1,a,buy\n,,v2,a,view\n")
    order = loaded.orders["1"]
    assert (order.user_id, order.visitor_id) == (guest_id("a@x.org"), "v1")
    assert [event.user_id for event in loaded.events] == ["v2"]
    with pytest.raises(Problem, match="line 3: order '1' has two visitors"):
        load("order_id,user_id,visitor_id,product_id\n1,7,v1,a\n1,7,v2,b\n")

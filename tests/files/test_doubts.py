import csv
import io
import re
import shlex

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.domain.errors import Problem
from app.domain.events import Kind
from tests.files.reading import NOON


@pytest.mark.parametrize(
    ("header", "first", "second", "field"),
    [
        ("Aktion", "angesehen", "gekauft", "type"),
        ("what", "view", "purchase", "type"),
        ("overall", "1", "5", "rating"),
        ("given", "1", "4.5", "rating"),
        ("Bestellstatus", "offen", "bezahlt", "order_status"),
        ("State", "complete", "canceled", "order_status"),
        ("Refunded", "No", "Yes", "cancelled"),
        ("placed", "2026-03-01", "2026-03-02", "timestamp"),
        ("seen", f"{NOON}", f"{NOON + 1}", "timestamp"),
        ("Receipt No", "A1", "A2", "order_id"),
    ],
)
def test_a_column_that_may_change_what_events_mean_stops_them(load, header, first, second, field):
    file = f"user_id,product_id,{header}\n1,a,{first}\n2,b,{second}\n"
    with pytest.raises(Problem) as refusal:
        load(file, skip_bad_rows=True)
    assert f"--column {shlex.quote(f'{field}={header}')}" in str(refusal.value)
    assert f"--ignore {shlex.quote(header)}" in str(refusal.value)
    assert len(load(file, ignored=[header]).events) == len(load(file, ignored=["*"]).events) == 2


@pytest.mark.parametrize(
    ("header", "first", "second", "field", "available"),
    [
        ("Lagerbestand", "4", "0", "stock", ["a"]),
        ("left", "4", "0", "stock", ["a"]),
        ("Online", "1", "0", "published", ["a"]),
        ("shown", "visible", "hidden", "visibility", ["a"]),
        ("Archived", "yes", "no", "hidden", ["b"]),
    ],
)
def test_a_column_that_may_take_products_off_sale_stops_them(
    load, header, first, second, field, available
):
    file = f"product_id,title,{header}\na,A,{first}\nb,B,{second}\n"
    with pytest.raises(Problem, match=f"--column {field}={header}"):
        load(file)
    assert list(load(file, columns={field: header}).field("available")) == available


def test_orders_are_not_made_anonymous_while_a_column_may_be_the_customer(load):
    file = "order_id,product_id,Käufer\n1,a,x7\n"
    with pytest.raises(Problem, match="'Käufer' may name the customer"):
        load(file)
    assert load(file, columns={"user_id": "Käufer"}).orders["1"].user_id == "x7"
    assert load(file, columns={"user_id": ""}).orders["1"].user_id is None


@pytest.mark.parametrize(
    "file",
    [
        "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country\n"
        "1,a,MUG,6,2026-03-01,2.5,7,France\n",
        "user_id,product_id,State,Payment Method,Size,Refunded\n1,a,Ohio,card,2,no\n",
        "order_id,product_id,Customer Type,Tax Rate,Line\n1,a,new,7,1\n1,b,new,19,2\n",
        "product_id,title,colour,weight,is_featured,Status\n1,Mug,red,0,0,\n2,Cap,red,3,1,\n",
    ],
)
def test_columns_that_decide_nothing_are_passed_over(load, file):
    assert load(file).records


def test_an_item_id_beside_a_sku_may_number_the_lines(load):
    file = "Order ID,Item ID,SKU\n1,9001,MUG\n2,9002,MUG\n"
    with pytest.raises(Problem, match="Both 'Item ID' and 'SKU' could name the product"):
        load(file)
    assert load(file, ignored=["Item ID"]).quantities() == {"1": {"MUG": 1}, "2": {"MUG": 1}}
    assert load(file, columns={"product_id": "Item ID"}).quantities()["1"] == {"9001": 1}


def test_sales_that_show_each_products_rating_do_not_become_ratings(load):
    file = "user_id,product_id,quantity,rating\n1,a,2,4.5\n"
    with pytest.raises(Problem, match=r"could be ratings .* or purchases"):
        load(file)
    assert load(file, columns={"rating": ""}).events[0].kind is Kind.PURCHASE


def test_an_unknown_status_stops_the_file_until_it_is_mapped(load):
    file = "order_id,product_id,Order Status\n1,a,Livré\n2,a,Annulé\n3,a,Chargeback\n"
    with pytest.raises(Problem, match=r"line 2: .*nor is 'Annulé'.*--map 'Livré=MEANING'.*paid"):
        load(file)
    loaded = load(file, words=[("livré", "paid"), ("ANNULÉ", "cancelled")])
    assert loaded.quantities() == {"1": {"a": 1}, "2": {}, "3": {}}


def test_an_unknown_type_is_mapped_or_left_out(load):
    file = "user_id,product_id,type\n1,a,seen\n1,b,wish\n"
    loaded = load(file, words=[("seen", "view"), ("wish", "skip")])
    assert [(event.product_id, event.kind) for event in loaded.events] == [("a", Kind.VIEW)]


def test_a_product_may_repeat_only_with_the_same_values(load):
    assert len(load("id,title\n1,Mug\n1,Mug\n").products) == 1
    with pytest.raises(Problem, match="line 3: product '1' is also on line 2, with another price"):
        load("id,title,price\n1,Mug,4\n1,Mug,5\n")


def test_a_stock_of_nothing_everywhere_may_mean_that_none_is_counted(load):
    file = "id,title,stock\n1,Mug,0\n2,Cap,0\n"
    with pytest.raises(Problem, match="has nothing in stock"):
        load(file)
    assert load(file, columns={"stock": ""}).products["1"] == {"title": "Mug"}


def test_a_file_with_no_header_keeps_its_first_row(load):
    file = f"7\t21\t3\t{NOON}\n8\t22\t5\t{NOON}\n"
    with pytest.raises(Problem, match=r"has no header.*--header"):
        load(file, columns={"user_id": "7", "product_id": "21"})
    loaded = load(file, header=["user_id", "product_id", "rating", ""])
    assert [(event.user_id, event.rating) for event in loaded.events] == [("7", 3), ("8", 5)]


KNOWN_FILES = [
    """order_id,user_id,product_id,quantity,timestamp,order status
    1,u1,mug,2,2026-03-01 12:00,completed
    1,u1,cap,1,2026-03-01 12:00,completed
    2,u2,mug,3,2026-03-02 09:30,cancelled""",
    """user_id,product_id,type,rating,timestamp
    u1,mug,view,,1772366400
    u1,cap,rating,1,1772366460
    u2,mug,rating,4,1772366520
    u2,cap,dislike,,1772366580""",
    """user_id,product_id,rating
    u1,mug,1
    u2,mug,5""",
    """product_id,title,published,stock,visibility
    mug,Mug,1,0,visible
    cap,Cap,0,7,visible
    fee,Fee,1,9,hidden
    pen,Pen,1,4,visible""",
    """ID,Type,Name,Published,Visibility in catalog,In stock?,Parent
    1,simple,Mug,1,visible,0,
    2,simple,Cap,-1,visible,1,
    3,simple,Fee,1,hidden,1,
    4,variable,Tee,1,visible,1,
    5,variation,Tee - S,1,visible,1,id:4""",
    """sku,attribute_set_code,name,product_online,visibility,is_in_stock,configurable_variations
    TEE-S,Default,Tee-S,1,Not Visible Individually,1,
    TEE,Default,Tee,1,Catalog,1,sku=TEE-S
    CAP,Default,Cap,2,Catalog,1,
    MUG,Default,Mug,1,Catalog,0,""",
    """id,title,image_link,availability
    mug,Mug,http://s/1,out_of_stock
    cap,Cap,http://s/2,in_stock""",
]
NEW_NAMES = st.sampled_from([str.upper, str.title, "{} 2".format, "my_{}".format, "Spalte".format])


def meaning(load, table):
    """What decides the lists. A title that is not found is missing, but it is not wrong."""
    file = io.StringIO()
    csv.writer(file).writerows(zip(*table, strict=True))
    loaded = load(file.getvalue())
    products = {
        product_id: (fields.get("available", True), fields.get("parent_id"))
        for product_id, fields in loaded.products.items()
    }
    return loaded.events, loaded.orders, products


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(KNOWN_FILES), st.data())
@pytest.mark.slow
def test_renamed_dropped_and_reordered_columns_give_the_same_records_or_a_refusal(load, text, data):
    table = list(
        zip(*(re.sub(r"^ +", "", line).split(",") for line in text.split("\n")), strict=True)
    )
    places = st.integers(0, len(table) - 1)
    dropped = data.draw(st.sets(places, max_size=1))
    renamed = data.draw(st.dictionaries(places, NEW_NAMES, max_size=2))
    kept = {at: column for at, column in enumerate(table) if at not in dropped}
    changed = [(renamed.get(at, str)(column[0]), *column[1:]) for at, column in kept.items()]
    try:
        found = meaning(load, data.draw(st.permutations(changed)))
    except Problem:
        return
    # A dropped column takes its facts with it, so the rest under their own names are the measure.
    assert found == meaning(load, list(kept.values()))


@pytest.mark.parametrize(
    ("columns", "first", "second"),
    [
        ("Date Paid", "2026-03-01", "2026-03-02"),
        ("total_paid", "12.50", "4.00"),
        ("Status,Date Paid", "completed,2026-03-01", "processing,"),
    ],
)
def test_the_date_or_amount_of_a_payment_is_no_status(load, columns, first, second):
    file = f"order_id,user,item,date,{columns}\n1,7,a,20260301,{first}\n2,7,b,20260301,{second}\n"
    assert load(file).quantities() == {"1": {"a": 1}, "2": {"b": 1}}


def test_a_missing_date_of_payment_is_a_doubt_where_no_status_tells(load):
    with pytest.raises(Problem, match=r"were paid, but .* or pass --ignore 'Date Paid'"):
        load("order_id,user,item,date,Date Paid\n1,7,a,20260301,2026-03-01\n2,7,b,20260301,\n")


@pytest.mark.parametrize("header", ["Estado del pago", "Zahlungsstatus", "Statut du paiement"])
def test_an_orders_status_does_not_hide_that_of_its_payment(load, header):
    file = f"order_id,user_id,product_id,Order Status,{header}\n1,7,a,processing,offen\n"
    with pytest.raises(Problem, match=f"payment_status={header}"):
        load(file)


def test_peoples_names_are_stored_only_on_request(load):
    file = "Order ID,Product ID,Buyer\n1,a,Ada Byron (ada)\n2,b,Ben Ash\n3,b,cleo\n"
    with pytest.raises(Problem, match="'Buyer' seems to hold people's names"):
        load(file)
    anonymous = load(file, columns={"user_id": ""})
    assert len(anonymous.orders) == 3
    assert "Ada" not in repr(anonymous.records)
    assert load(file, columns={"user_id": "Buyer"}).orders["2"].user_id == "Ben Ash"


@pytest.mark.parametrize("own", ["", "0", "A"])
def test_a_column_of_other_products_ids_may_name_parents(load, own):
    file = f"sku,title,Hauptartikel\nA,Vase,{own}\nA.1,Vase,A\n"
    with pytest.raises(Problem, match="--column parent_id=Hauptartikel"):
        load(file)
    assert load(file, columns={"parent_id": "Hauptartikel"}).field("parent_id")["A.1"] == "A"


@pytest.mark.parametrize("rows", ["1,Vase,1\n2,Jar,1\n", "A,Vase,B\nB,Jar,A\n"])
def test_small_numbers_and_mutual_links_are_not_taken_for_parents(load, rows):
    assert len(load(f"id,title,Partner\n{rows}").products) == 2


def test_a_catalogue_of_order_numbers_is_told_how_to_load(load):
    file = "ordernumber;name;price_EK;EK-Preis\nA;Vase;15;4\n"
    with pytest.raises(Problem, match="a catalogue, pass --column product_id=ordernumber"):
        load(file)
    with pytest.raises(Problem, match=r"'price_EK' may hold the price\. "):
        load(file, columns={"product_id": "ordernumber"})

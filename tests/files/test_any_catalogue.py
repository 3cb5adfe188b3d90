"""The rules that read a catalogue from a shop that has no layout of its own here."""

from zoneinfo import ZoneInfo

import pytest

from app.domain.errors import Problem
from app.domain.values import DAY, HOUR
from tests.files.reading import NOON

VARIANT_ROWS = {
    "a type for each row": """\
handleId,fieldType,name,sku,price,surcharge,visible,inventory,productOptionName1,productOptionDescription1
coat,Product,Coat,,80.0,,true,InStock,Size,S;L
coat,Variant,,C-S,,,true,3,,S
coat,Variant,,C-L,,7.5,true,OutOfStock,,L
vase,Product,Vase,,15.0,,true,OutOfStock,,
""",
    "no id on further rows": """\
Product ID [Non Editable],Title,SKU,Option Name 1,Option Value 1,Price,Sale Price,On Sale,Stock,Visible
coat,Coat,C-S,Size,S,80.00,60.00,No,Unlimited,Yes
,,C-L,Size,L,90.00,87.50,Yes,0,
vase,Vase,V,,,15.00,0.00,No,0,Yes
""",  # noqa: E501
    "ids of their own": """\
Item,ID,Name,SKU,Options,Inventory Tracking,Current Stock,Price,Is Visible
Product,coat,Coat,C,,variant,0,80,TRUE
Variant,71,,C-S,Type=Rectangle|Name=Size|Value=S,,2,,
Variant,72,,C-L,Type=Rectangle|Name=Size|Value=L,,0,87.5,
Image,73,,,,,,,
Product,vase,Vase,V,,product,0,15,TRUE
""",
    "a repeated title": """\
id,name,sku,option name,option value,price,stock
coat,Coat,C-S,Size,S,80,1
vase,Vase,V,,,15,0
coat,Coat,C-L,Size,L,87.5,0
""",
    "a first variant that is sold out": """\
id,name,sku,option name,option value,price,available
coat,Coat,C-L,Size,L,87.5,no
coat,,C-S,,S,80,yes
vase,Vase,V,,,15,no
""",
}


@pytest.mark.parametrize("form", VARIANT_ROWS)
def test_rows_that_continue_a_product_are_its_variants(load, form):
    loaded = load(VARIANT_ROWS[form], "order_id,sku\n1,C-L\n")
    assert set(loaded.products) == {"coat", "coat/S", "coat/L", "vase"}
    assert loaded.field("parent_id") == {"coat/S": "coat", "coat/L": "coat"}
    assert loaded.field("attributes") == {"coat/S": {"Size": "S"}, "coat/L": {"Size": "L"}}
    assert list(loaded.field("available")) == ["coat", "coat/S"]
    assert [loaded.prices()[key] for key in ("coat/S", "coat/L", "vase")] == [80, 87.5, 15]
    assert loaded.quantities() == {"1": {"coat": 1}}


@pytest.mark.parametrize(
    "file",
    [
        "id,title,price\n1,Vase,15\n,,15\n",
        "id,title,price,Options,Surcharge,Discount Value\n1,Vase,15,Gift wrap,2,10\n",
        '{"id": 1, "title": "Vase"}\n{"id": 1, "price": 15}\n',
    ],
    ids=["a total", "words that hosted shops also use", "two changes"],
)
def test_what_only_looks_like_variants_leaves_a_product_as_it_is(load, file):
    assert load(file).products == {"1": {"title": "Vase", "price": 15}}


def test_a_parent_whose_variants_are_not_in_the_file_has_its_own_stock(load):
    file = "ID,Type,Name,In stock?,Parent\n1,variable,Coat,0,\n2,variable,Hat,0,\n"
    assert list(load(file + "3,variation,Hat - S,1,id:2\n").field("available")) == ["2", "3"]


@pytest.mark.parametrize(
    "headers",
    [
        "Sale Price Dates From,Sale Price Dates To",
        "special_from_date,special_to_date",
        "sale_starts_at,sale_ends_at",
        "Date sale price starts,Date sale price ends",
    ],
)
def test_a_sale_starts_and_ends_by_itself_with_its_last_day_whole(load, headers):
    file = f"ID,Name,Price,Sale Price,Regular Price,{headers}\n1,Vase,9,9,15,2026-03-01,2026-03-29"
    loaded = load(file, zone=ZoneInfo("Europe/Berlin"))
    start, end = NOON - 13 * HOUR, NOON + 28 * DAY + 10 * HOUR
    assert [loaded.prices(at)["1"] for at in (start - 1, start, end - 1, end)] == [15, 9, 9, 15]


@pytest.mark.parametrize(
    "file",
    [
        "id,image_link,price,sale_price,sale_price_effective_date\n"
        "1,,20 EUR,15 EUR,2026-01-01T00:00Z/2026-03-02T00:00Z\n",
        "sku,product_online,price,special_price,special_price_to_date\n1,1,20,15,2026-03-01\n",
        "sku,product_online,product_type,price,special_price,special_to_date\n"
        "1,1,bundle,20,75,2026-03-01\n",
        "ID;Name;Price tax excluded;Discount amount;Discount to (yyyy-mm-dd)\n"
        "1;V;20;5;2026-03-01\n",
        "ID,Type,Name,Regular price,Sale price,Date sale price ends,Grouped products\n"
        "1,grouped,Set,,,,id:2\n2,simple,Vase,20,15,2026-03-01 23:59:59,\n",
        "handleId,name,price,discountMode,discountValue,sale ends\n1,V,20,PERCENT,25,2026-03-01\n",
    ],
    ids=["Google", "Magento", "a bundle", "PrestaShop", "a group", "a discount"],
)
def test_a_sale_ends_in_every_layout(load, file, monkeypatch):
    monkeypatch.setattr("app.files.products.prices.time.time", lambda: NOON)
    loaded = load(file)
    assert [loaded.prices(at)["1"] for at in (NOON, NOON + 12 * HOUR)] == [15, 20]


def test_a_filled_column_is_taken_before_an_empty_one(load):
    loaded = load("id,title,url,link\n1,Vase,,https://s/vase\n")
    assert loaded.field("url") == {"1": "https://s/vase"}
    assert load("user_id,customer_id,product_id\n,7,a\n").events[0].user_id == "7"


@pytest.mark.parametrize(
    "file",
    [
        "ID;Name;Active (0/1);Price\n1;Vase;1;15\n",
        "ID,Type,Name,In stock?,Price (EUR)\n1,simple,Vase,1,15\n",
    ],
)
def test_a_known_layout_takes_a_price_under_its_general_name(load, file):
    assert load(file).prices() == {"1": 15}


def test_a_platforms_orders_take_a_price_under_its_general_name(load):
    loaded = load("Order ID,Email (Billing),SKU,Unit Price\n1,a@x.org,V,15\n")
    assert loaded.orders["1"].lines["V"].price == 15


@pytest.mark.parametrize(
    "cell",
    [
        '["Pots", "Gifts"]',
        "['Pots', 'Gifts']",
        '[{"id": 3, "name": "Pots"}, {"id": 4, "name": "Gifts"}]',
        '{"3": "Pots", "4": "Gifts"}',
        '{Pots,"Gifts"}',
        'a:2:{i:0;s:4:"Pots";i:1;s:5:"Gifts";}',
        "Pots;Gifts",
    ],
)
def test_a_list_in_any_programs_spelling_gives_its_labels(load, cell):
    quoted = '"' + cell.replace('"', '""') + '"'
    fields = load(f"sku,category,tags\n1,{quoted},{quoted}\n").products["1"]
    assert fields["categories"] == fields["tags"] == ("Pots", "Gifts")


@pytest.mark.parametrize(
    ("other", "cell", "categories"),
    [
        ("Gifts", "Pots, Gifts", ("Pots", "Gifts")),
        ("Gifts", "Pots, Pans", ("Pots, Pans",)),
        ("/gifts", "/kitchen/pots, /sale", ("kitchen > pots", "sale")),
    ],
)
def test_the_whole_column_tells_whether_commas_part_categories(load, other, cell, categories):
    assert load(f'sku,category\n1,{other}\n2,"{cell}"\n').field("categories")["2"] == categories


def test_objects_in_json_give_their_names_and_links(load):
    record = '{"id": 1, "brand": {"name": "Acme"}, "images": [{"name": "a", "src": "//s/a.jpg"}]}'
    assert load(record).products["1"] == {"brand": "Acme", "image_url": "//s/a.jpg"}


def test_text_in_brackets_is_a_label_and_a_structure_without_names_is_a_bad_row(load):
    assert load("id,brand\n1,[New] Acme\n").field("brand") == {"1": "[New] Acme"}
    with pytest.raises(Problem, match=r"line 2: tags: .* gives no names.*--ignore tags"):
        load('id,tags\n1,"[{""id"": 3}]"\n')


def test_of_several_pictures_the_first_is_kept_and_a_bare_name_is_no_link(load):
    loaded = load("id,title,Images\n1,Vase,https://s/a.jpg https://s/b.jpg\n2,Jar,b.jpg\n")
    assert loaded.field("image_url") == {"1": "https://s/a.jpg"}
    assert loaded.findings.notes == {"Images is not stored, as it is no full link": (3, 1)}


@pytest.mark.parametrize("mark", ["__EMPTY__VALUE__", "--", "N/A", "—"])
def test_a_platforms_mark_for_an_empty_cell_is_empty(load, mark):
    loaded = load(
        f"sku,brand,price,special_price,special_to_date,qty\nA,{mark},9{f',{mark}' * 3}\n"
    )
    assert (loaded.prices(), loaded.field("brand")) == ({"A": 9}, {})
    loaded = load(f"order_id,user_id,email,product_id,price,date\n1,{mark},{mark},a,{mark},{mark}")
    assert (loaded.orders["1"].user_id, loaded.orders["1"].lines["a"].price) == (None, None)


@pytest.mark.parametrize(
    ("some", "none"),
    [("Default Stock: 3", "Default Stock: 0"), ("Web: 0, Shop: 2", "Web: 0"), (">10", "Sold out")],
)
def test_stock_may_be_counts_among_words(load, some, none):
    file = f'ID,Name,Type,Salable Quantity\n1,Vase,Simple Product,"{some}"\n2,Jar,,"{none}"\n'
    loaded = load(file)
    assert (loaded.columns.layout.name, list(loaded.field("available"))) == ("products", ["1"])


def test_a_cost_is_not_taken_for_stock(load):
    shopify = "Handle,Title,Variant Price,Cost per item\nvase,Vase,15,0\njar,Jar,9,4\n"
    assert load(shopify).prices() == {"vase": 15, "jar": 9}
    assert len(load("id,title,EK\n1,Vase,0.00\n2,Jar,4.00\n").products) == 2


def test_rows_may_lack_their_last_cells(load):
    loaded = load("id,title,price,tags,Notes\n1,Vase,15\n2,Jar,9,new,fine\n3,Pot,4,old\n")
    assert (len(loaded.products), loaded.field("tags")) == (3, {"2": ("new",), "3": ("old",)})
    loaded = load("user_id,product_id,type,quantity,price\n7,a,view\n7,a,buy,2,4\n")
    assert [event.quantity for event in loaded.events] == [2, None]


@pytest.mark.parametrize(
    "rest",
    ["2,Tall\njar,9,new,fine\n", "2,Jar,1", "Printed on Monday\n"],
    ids=["a line break in a cell", "a file cut short", "a footer"],
)
def test_a_piece_of_a_row_is_a_bad_row(load, rest):
    with pytest.raises(Problem, match="line 3: has the wrong number of cells"):
        load("id,title,price,tags,Notes\n1,Vase,15,new,fine\n" + rest)

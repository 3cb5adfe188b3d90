import csv
import io

import pytest

from app.domain.errors import Problem
from app.domain.orders import Line
from app.domain.products import Product
from app.domain.values import guest_id
from tests.files.reading import NOON

WOOCOMMERCE_HEADER = (
    "ID|Type|SKU|GTIN, UPC, EAN, or ISBN|Name|Published|Is featured?|Visibility in catalog|"
    "Short description|Description|Date sale price starts|Date sale price ends|Tax status|"
    "Tax class|In stock?|Stock|Low stock amount|Backorders allowed?|Sold individually?|"
    "Weight (kg)|Length (cm)|Width (cm)|Height (cm)|Allow customer reviews?|Purchase note|"
    "Sale price|Regular price|Categories|Tags|Shipping class|Images|Download limit|"
    "Download expiry days|Parent|Grouped products|Upsells|Cross-sells|Position|Brands"
)
WOOCOMMERCE_ROWS = [
    {
        "ID": 1,
        "SKU": "001",
        "Name": "'-5% Salt &amp; Pepper",
        "Brands": "Acme, Other",
        "Sale price": "3,95",
        "Regular price": "4,90",
        "Tags": "red, small",
        "Categories": r"Gifts, Home > Pots\, Pans",
        "Images": "http://s/a.jpg, http://s/b.jpg",
    },
    {"ID": 2, "Published": -1},
    {"ID": 3, "Visibility in catalog": "hidden"},
    {"ID": 4, "In stock?": 0},
    {"ID": 5, "In stock?": "backorder", "Type": "simple, virtual"},
    {"ID": 6, "Type": "variation", "SKU": "SCARF-S", "Parent": "SCARF", "Name": "Scarf - S"},
    {"ID": 7, "Type": "variable", "SKU": "SCARF", "In stock?": 0, "Name": "Scarf"},
    {"ID": 8, "Type": "variation", "Parent": "id:7", "In stock?": 0},
    {"ID": 9, "Sale price": 1, "Regular price": 2, "Date sale price starts": "2099-01-01 0:00:00"},
]


def woocommerce(rows=WOOCOMMERCE_ROWS, rename=str, without=None):
    usual = {"Type": "simple", "Published": 1, "Visibility in catalog": "visible", "In stock?": 1}
    header = [name for name in WOOCOMMERCE_HEADER.split("|") if name != without]
    file = io.StringIO()
    csv.writer(file).writerow(map(rename, header))
    csv.DictWriter(file, header).writerows(usual | row for row in rows)
    return file.getvalue().encode("utf-8-sig")


def test_woocommerces_product_export_loads_unedited(load):
    loaded = load(woocommerce())
    assert loaded.products["1"] == {
        "sku": "001",
        "title": "-5% Salt & Pepper",
        "price": 4.9,
        "sale_price": 3.95,
        "brand": "Acme",
        "categories": ("Gifts", "Home > Pots, Pans"),
        "tags": ("red", "small"),
        "image_url": "http://s/a.jpg",
        "parent_id": None,
        "description": None,
        "available": True,
    }
    assert list(loaded.field("available")) == ["1", "5", "6", "7", "9"]
    assert loaded.field("parent_id") == {"6": "7", "8": "7"}
    assert loaded.prices()["9"] == 2


@pytest.mark.parametrize("without", [None, "GTIN, UPC, EAN, or ISBN"])
def test_woocommerces_product_export_loads_in_another_language(load, without):
    translated = woocommerce(rename=lambda h: h if h == "ID" else f"{h} (fi)", without=without)
    english = load(woocommerce()).products
    for fields in english.values():
        del fields["brand"]
    assert load(translated).products == english


@pytest.mark.parametrize(
    "header",
    [
        "Type,SKU,Name,Published,In stock?,Sale price,Regular price,Categories,Parent,"
        "Grouped products,Attribute 1 name,Attribute 1 value(s),Attribute 1 visible",
        "Typ,Artikelnummer,Name,Veröffentlicht,Vorrätig?,Angebotspreis,Regulärer Preis,Kategorien,"
        "Übergeordnetes Produkt,Gruppierte Produkte,Attribut 1 Name,Attribut 1 Wert(e),"
        "Attribut 1 sichtbar",
    ],
)
def test_any_choice_of_woocommerces_columns_loads(load, header):
    loaded = load(
        f"""{header}
simple,MUG,Mug,-1,1,7,9,"Cups, Gifts",,,,,
variable,TEE,Tee,1,0,,,,,,Size,"S, 42",1
variation,TEE-42,Tee - 42,1,1,,6,,TEE,,Size,42,
grouped,SET,Set,1,1,,,,,"MUG, TEE",,,
""",
        stored=[Product("31", sku="MUG")],
    )
    assert loaded.prices() == {"31": 7, "TEE-42": 6, "SET": 6}
    assert loaded.field("categories") == {"31": ("Cups", "Gifts")}
    assert list(loaded.field("available")) == ["TEE", "TEE-42", "SET"]
    assert loaded.field("parent_id") == {"TEE-42": "TEE"}
    assert loaded.field("attributes") == {"TEE": {"Size": ("S", "42")}, "TEE-42": {"Size": 42}}


def test_a_few_common_columns_are_woocommerces_only_if_they_read_its_way(load):
    assert load('ID,Categories\n1,"A, B"\n').field("categories") == {"1": ("A", "B")}
    assert load('id,categories\n1,"A, B|C"\n').field("categories") == {"1": ("A, B", "C")}
    assert load("sku,name\n1,Mug\n").columns.layout.name == "products"


def test_a_variation_does_not_become_a_product_for_want_of_the_parent_column(load):
    with pytest.raises(Problem, match="line 2: is a variation"):
        load("ID,Type,Name\n5,variation,Tee - S\n")


def test_a_variation_finds_its_parent_in_the_store_or_is_a_bad_row(load):
    file = woocommerce([WOOCOMMERCE_ROWS[5]])
    assert load(file, stored=[Product("70", sku="SCARF")]).field("parent_id") == {"6": "70"}
    with pytest.raises(Problem, match="line 2: Parent: no product has the SKU 'SCARF'"):
        load(file)


ADVANCED_ORDER_EXPORT = """\
Order Number,Order Status,Order Date,Email (Billing),SKU,Item #,Item Name,Quantity (- Refund),Item Cost
10,Completed,2026-03-01 12:00,Ada@example.com,SCARF-S,1,Scarf - S,2,9.5
10,Completed,2026-03-01 12:00,Ada@example.com,,2,-5% salt & pepper,1,3.95
10,Completed,2026-03-01 12:00,Ada@example.com,,3,Long gone,1,1
10,Completed,2026-03-01 12:00,Ada@example.com,,,,,
11,Pending payment,2026-03-01 12:00,ben@example.com,001,1,Salt,1,3.95
12,Quote sent,2026-03-01 12:00,ben@example.com,001,1,Salt,1,3.95
13,Processing,2026-03-01 12:00,,,1,Scarf - XL,1,9.5
"""  # noqa: E501


def test_advanced_order_export_resolves_through_products_given_in_the_same_command(load):
    loaded = load(ADVANCED_ORDER_EXPORT, woocommerce())
    assert loaded.quantities() == {
        "10": {"7": 2, "1": 1, "Long gone": 1},
        "11": {},
        "12": {},
        "13": {"7": 1},
    }
    order = loaded.orders["10"]
    assert (order.user_id, order.at) == (guest_id("ada@example.com"), NOON)
    assert order.lines["7"] == Line(2, 9.5)
    assert [line for remark, (line, _) in loaded.findings.notes.items() if "SKU" in remark] == [4]


def test_advanced_order_exports_translated_statuses_are_not_all_taken_for_unpaid(load):
    file = "Order Number,Order Status,Email (Billing),SKU\n1,Abgeschlossen,a@x.org,MUG\n"
    with pytest.raises(Problem, match="--map Abgeschlossen=MEANING"):
        load(file)
    assert load(file, words=[("Abgeschlossen", "paid")]).quantities() == {"1": {"MUG": 1}}


def test_advanced_order_exports_own_statuses_count_unless_the_shop_has_named_others(load):
    statuses = "Completed", "Delivered", "Ready for pickup", "On hold", "Awaiting payment check"
    file = "Order Number,Order Status,Email (Billing),SKU\n"
    file += "".join(f"{status},{status},a@x.org,MUG\n" for status in statuses)
    for named, sold in (None, statuses[:3]), (frozenset({"completed"}), statuses[:1]):
        orders = load(file, counted_statuses=named).orders
        assert tuple(key for key, order in orders.items() if order.lines) == sold


def test_advanced_order_export_prefers_its_optional_ids(load):
    loaded = load(
        "Order Number,Order ID,Customer User ID,Email (Billing),Product Id,SKU\n"
        "A-1,10,3,ada@example.com,7,X\nA-2,11,0,ben@example.com,0,X\n"
    )
    assert loaded.quantities() == {"10": {"7": 1}, "11": {"X": 1}}
    assert [o.user_id for o in loaded.orders.values()] == ["3", guest_id("ben@example.com")]


SHOPIFY_HEADERS = [
    "Handle,Title,Body (HTML),Vendor,Product Category,Type,Tags,Published,Option1 Value,"
    "Option2 Value,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,"
    "Variant Inventory Policy,Variant Price,Image Src,Status\n",
    "URL handle,Title,Description,Vendor,Product category,Type,Tags,Published on online store,"
    "Option1 value,Option2 value,SKU,Inventory tracker,Inventory quantity,"
    "Continue selling when out of stock,Price,Product image URL,Status\n",
]
SHOPIFY_PRODUCTS = """\
tee,Tee,"<p>Soft,
light</p>",Acme,Apparel > Tops,Shirts,"summer, cotton",TRUE,S,Red,T-S,shopify,0,deny,20.00,http://s/1,active
tee,,,,,,,,M,Red,,shopify,-1,continue,22.00,http://s/2,
tee,,,,,,,,,,,,,,,http://s/3,
mug,Mug,,Acme,,,,true,Default Title,,MUG,,0,deny,8.00,,active
cap,Cap,,Acme,,,,true,Default Title,,,shopify,0,deny,9.00,,active
pin,Pin,,Acme,,,,true,Default Title,,,,,deny,1.00,,draft
"""
SHOPIFY_ORDERS = """\
Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Cancelled at,Id
#1001,ada@example.com,paid,2026-03-01 08:00:00 -0400,1,Tee - M / Red,22.00,,,55
#1001,ada@example.com,,2026-03-01 08:00:00 -0400,2,Renamed mug,8.00,MUG,,
#1002,,partially_refunded,2026-03-01 08:00:00 -0400,1,Cap,9.00,,,56
#1003,ben@example.com,refunded,2026-03-01 08:00:00 -0400,1,Cap,9.00,,,57
#1003,ben@example.com,,2026-03-01 08:00:00 -0400,1,Mug,8.00,MUG,,
#1004,ben@example.com,paid,2026-03-01 08:00:00 -0400,1,Cap,9.00,,2026-03-02 08:00:00 -0400,58
"""  # noqa: E501


@pytest.mark.parametrize("header", SHOPIFY_HEADERS)
def test_shopifys_product_export_loads_unedited(load, header):
    loaded = load(header + SHOPIFY_PRODUCTS)
    assert loaded.products["tee"] == {
        "title": "Tee",
        "brand": "Acme",
        "categories": ("Apparel > Tops", "Shirts"),
        "tags": ("summer", "cotton"),
        "image_url": "http://s/1",
        "available": True,
        "description": "Soft, light",
        "sku": None,
        "price": None,
    }
    assert loaded.field("parent_id") == {"tee/M / Red": "tee", "tee/S / Red": "tee"}
    assert list(loaded.field("available")) == ["tee", "tee/M / Red", "mug"]
    assert loaded.field("sku") == {"mug": "MUG", "tee/S / Red": "T-S"}
    assert loaded.products["mug"]["price"] == 8


def test_shopifys_order_export_takes_its_status_from_each_orders_first_row(load):
    loaded = load(SHOPIFY_HEADERS[0] + SHOPIFY_PRODUCTS, SHOPIFY_ORDERS)
    assert loaded.quantities() == {
        "#1001": {"tee": 1, "mug": 2},
        "#1002": {"cap": 1},
        "#1003": {},
        "#1004": {},
    }
    assert (loaded.orders["#1001"].at, loaded.orders["#1002"].user_id) == (NOON, None)


def test_shopifys_options_are_attributes_and_its_skus_lose_their_apostrophe(load):
    loaded = load(
        "Handle,Title,Option1 Name,Option1 Value,Variant SKU,"
        "Fabric (product.metafields.shopify.fabric)\n"
        "tee,Tee,Size,S,'0041,cotton; wool\ntee,,,M,'0042,\n",
        "Name,Email,Lineitem name,Lineitem sku,Currency\n#1,a@x.org,Old name,0042,EUR\n",
    )
    assert loaded.field("sku") == {"tee/S": "0041", "tee/M": "0042"}
    assert loaded.field("attributes") == {
        "tee": {"Fabric": ("cotton", "wool")},
        "tee/S": {"Size": "S"},
        "tee/M": {"Size": "M"},
    }
    assert (loaded.quantities(), loaded.orders["#1"].currency) == ({"#1": {"tee": 1}}, "EUR")


def test_a_title_that_two_products_share_is_credited_to_neither(load):
    loaded = load(SHOPIFY_ORDERS, stored=[Product("1", "Cap"), Product("2", "Cap")])
    assert loaded.quantities()["#1002"] == {"Cap": 1}


def test_a_plain_catalogue_sets_only_its_own_columns(load):
    loaded = load(
        "SKU,Name,Category,status,stock_status,order\n"
        "a,Mug,A>B|C,publish,instock,1\nb,,,draft,instock,2\nc,Tea,,publish,outofstock,3\n"
    )
    assert loaded.products["a"] == {
        "sku": "a",
        "title": "Mug",
        "categories": ("A > B", "C"),
        "available": True,
    }
    assert list(loaded.field("available")) == ["a"]


def test_an_empty_available_cell_is_phps_false_and_is_remarked_on(load):
    loaded = load("product_id,available\na,1\nb,\n")
    assert list(loaded.field("available")) == ["a"]
    assert loaded.findings.notes == {"not available, as available is empty": (3, 1)}

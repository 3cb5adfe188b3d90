"""The catalogues of Magento, PrestaShop and Google's feed."""

import pytest

from app.domain.errors import Problem
from app.domain.products import Product
from tests.files.reading import NOON

MAGENTO = """\
sku,store_view_code,product_type,categories,name,description,product_online,visibility,price,\
special_price,special_price_to_date,is_in_stock,qty,created_at,additional_attributes,\
configurable_variations,associated_skus
TEE-S,,simple,,Tee-S,,1,Not Visible Individually,20,18,,1,5,,,,
TEE-M,,simple,,Tee-M,,1,Not Visible Individually,15,,,0,0,,,,
TEE,de,configurable,,Hemd,,,,,,,,,,,,
TEE,,configurable,"Default Category/Tops/In\\/Out,Default Category/Pots, Pans,Default Category",\
Tee&trade;,<p>Soft</p>,1,"Catalog, Search",0,,,1,0,"3/1/26, 12:00 PM",\
"has_options=1,manufacturer=Acme,care=Wash, then dry,climate=Cool|Windy",\
"sku=TEE-S,size=S|sku=TEE-M,size=M",
OLD,,simple,,Old,,2,"Catalog, Search",9,7,1/31/20,1,5,,,,
FEE,,virtual,,Fee,,1,Search,2,,,1,5,,,,
SET,,grouped,,Set,,1,Catalog,,,,1,0,,,,"TEE-S=1.0000,FEE=1.0000"
KIT,,bundle,,Kit,,1,Catalog,40,75,,1,0,,,,
"""


def test_magentos_export_loads_unedited(load):
    loaded = load(MAGENTO)
    assert loaded.products["TEE"] == {
        "sku": "TEE",
        "title": "Tee™",
        "description": "Soft",
        "categories": ("Tops > In/Out", "Pots, Pans"),
        "brand": "Acme",
        "price": None,
        "sale_price": None,
        "created_at": NOON,
        "attributes": {"care": "Wash, then dry", "climate": ("Cool", "Windy")},
        "available": True,
    }
    assert loaded.field("parent_id") == {"TEE-S": "TEE", "TEE-M": "TEE"}
    assert loaded.products["TEE-S"]["attributes"] == {"size": "S"}
    assert list(loaded.field("available")) == ["TEE-S", "TEE", "SET", "KIT"]
    assert [loaded.prices()[sku] for sku in ("TEE-S", "OLD", "SET", "KIT")] == [18, 9, 2, 30]


def test_magentos_rows_update_the_products_and_variants_that_have_their_skus(load):
    stored = [Product("7", sku="TEE"), Product("8", sku="TEE-S", parent_id="7")]
    file = "sku,product_online,visibility\nTEE-S,1,Not Visible Individually\n"
    assert load(file, stored=stored).field("available") == {"8": True}


def test_a_deleted_product_does_not_return_under_its_sku(load):
    loaded = load(
        "sku,product_online,name\nTEE,1,Tee\n", stored=[Product("7", sku="TEE", deleted=True)]
    )
    assert loaded.products == {}


PRESTASHOP = """\
Product ID;Active (0/1);Name *;Categories (x,y,z...);Price tax excluded;On sale (0/1);\
Discount percent;Discount to (yyyy-mm-dd);Reference #;Manufacturer;Quantity;Visibility;Unit price;\
Summary;Tags (x,y,z...);Feature(Name:Value:Position);Out of stock action
1;1;Oil;Home,Home/Food/Oils,Gifts;8.00;0;25;;OIL;Acme;12;both;32.00;Green;a, b;Origin:Crete:1;2
2;0;Off;;4.00;0;50;2020-01-31;;;5;both;;;;;2
3;1;Hidden;;1.00;0;;;;;5;none;;;;;2
4;1;Sold out;;1.00;0;;;;;0;;;;;;0
5;1;To order;;1.00;0;;;;;0;;;;;;1
"""
COMBINATIONS = """\
Product ID*;Attribute (Name:Type:Position)*;Value (Value:Position)*;Reference;Impact on price;Quantity
1;Size:select:0, Colour:color:1;Large:0, Green:1;OIL-L;3;4
1;Size:select:0, Colour:color:1;Small:0, Green:1;OIL-S;-2;0
"""  # noqa: E501


def test_prestashops_import_layouts_load_unedited(load):
    loaded = load(COMBINATIONS, PRESTASHOP)
    assert loaded.products["1"] == {
        "sku": "OIL",
        "title": "Oil",
        "description": "Green",
        "categories": ("Food > Oils", "Gifts"),
        "tags": ("a", "b"),
        "brand": "Acme",
        "price": 8,
        "sale_price": 6,
        "attributes": {"Origin": "Crete"},
        "available": True,
    }
    assert loaded.prices()["2"] == 4
    assert list(loaded.field("available")) == ["1", "5", "1/Large / Green"]
    small = loaded.products["1/Small / Green"]
    assert (small["parent_id"], loaded.prices()["1/Small / Green"]) == ("1", 4.5)
    assert small["attributes"] == {"Size": "Small", "Colour": "Green"}


@pytest.mark.parametrize(
    "header",
    [
        "Image;Name;Reference;Category;Price (tax excl.);Price (tax incl.);Quantity;Status;"
        "Position",
        "Image;Nom;Référence;Catégorie;Montant HT;Montant TTC;Quantité;État;Position",
    ],
)
@pytest.mark.parametrize(("statuses", "available"), [("001", ["1", "2"]), ("101", ["1"])])
def test_prestashops_list_tells_a_real_status_from_its_sold_out_flag(
    load, header, statuses, available
):
    rows = (f"{n};;Mug;M{n};Cups;5.000000;6,00 €;{3 - n};{statuses[n - 1]};" for n in (1, 2, 3))
    loaded = load("\n".join([f"Product ID;{header}", *rows]))
    assert list(loaded.field("available")) == available
    assert (loaded.products["1"]["price"], loaded.products["1"]["categories"]) == (6, ("Cups",))


FEED_ITEMS = [
    {"id": "CAP-S", "title": "Cord Cap - S", "availability": "out of stock", "size": "S"},
    {"id": "CAP-M", "title": "Cord Cap - M", "sale_price": "15.00 EUR", "color": "Red/Blue"},
    {"id": "MUG", "title": "Mug", "item_group_id": "", "product_type": "Pots, Pans > Mugs"}
    | {"sale_price": "5 EUR", "sale_price_effective_date": "2020-01-01T00:00Z/2020-02-01T00:00Z"},
]
USUAL = dict.fromkeys(
    ("id", "title", "sale_price", "sale_price_effective_date", "size", "color"), ""
)
USUAL |= {"link": "http://s/c", "availability": "in_stock", "price": "20.00 EUR"}
USUAL |= {"item_group_id": "CAP", "product_type": "Hats > Caps,Sale"}
ITEMS = [USUAL | item for item in FEED_ITEMS]


def xml(wrapper, tag):
    items = (
        "".join(f"<g:{name}>{value}</g:{name}>" for name, value in item.items() if value)
        for item in ITEMS
    )
    body = "".join(
        f"<{tag}>{item}<g:shipping><g:price>3 EUR</g:price></g:shipping></{tag}>" for item in items
    )
    return '<?xml version="1.0"?>' + wrapper.format('xmlns:g="http://base.google.com/ns/1.0"', body)


FEEDS = {
    "text": "\n".join("\t".join(row) for row in [USUAL, *(item.values() for item in ITEMS)]),
    "RSS": xml("<rss {}><channel><title>Shop</title>{}</channel></rss>", "item"),
    "Atom": xml('<feed xmlns="http://www.w3.org/2005/Atom" {}>{}</feed>', "entry"),
}


@pytest.mark.parametrize("form", FEEDS)
def test_a_google_feed_gives_each_group_a_product_of_its_own(load, form):
    loaded = load(FEEDS[form])
    assert loaded.products["CAP"] == {
        "title": "Cord Cap",
        "categories": ("Hats > Caps", "Sale"),
        "url": "http://s/c",
        "price": None,
        "available": True,
    }
    assert loaded.field("parent_id") == {"CAP-S": "CAP", "CAP-M": "CAP"}
    assert list(loaded.field("available")) == ["CAP", "CAP-M", "MUG"]
    assert loaded.field("attributes") == {
        "CAP-S": {"size": "S", "color": None},
        "CAP-M": {"size": None, "color": ("Red", "Blue")},
        "MUG": {"size": None, "color": None},
    }
    assert loaded.prices() == {"CAP-S": 20, "CAP-M": 15, "MUG": 20}
    assert loaded.products["MUG"]["categories"] == ("Pots, Pans > Mugs",)


@pytest.mark.parametrize(
    ("content", "message"),
    [(FEEDS["RSS"][:-9], "not well-formed XML"), ("<?xml version='1.0'?><shop/>", "no <item>")],
    ids=["cut short", "another format"],
)
def test_other_xml_is_refused_with_its_cause(load, content, message):
    with pytest.raises(Problem, match=message):
        load(content)


def test_a_plain_catalogue_has_descriptions_dates_sale_prices_and_attributes(load):
    loaded = load(
        "product_id,description,created_at,price,sale price,attribute:size,attribute:margin\n"
        "a,<b>Big</b>,2026-03-01 12:00,9,7,S|M,0.3\nb,,,9,0,007,\n"
    )
    assert loaded.products == {
        "a": {"description": "Big", "created_at": NOON, "price": 9, "sale_price": 7}
        | {"attributes": {"size": ("S", "M"), "margin": 0.3}},
        "b": {"description": None, "price": 9, "sale_price": 0}
        | {"attributes": {"size": "007", "margin": None}},
    }
    assert load('{"id": "a", "attributes": {"size": ["S", "M"], "margin": 0.3}}').field(
        "attributes"
    ) == {"a": loaded.products["a"]["attributes"]}


@pytest.mark.parametrize(
    ("header", "attributes"),
    [
        ("Gender,Age group", {"gender": "Girls", "age_group": "kids"}),
        ("attribute:gender,gender", {"gender": "Girls"}),
    ],
)
def test_the_columns_of_an_audience_need_no_prefix(load, header, attributes):
    loaded = load(f"product_id,title,{header}\na,Parka,Girls,kids\n")
    assert loaded.field("attributes") == {"a": attributes}


def test_a_gender_does_not_make_customers_pass_for_products(load):
    with pytest.raises(Problem):
        load("id,gender\n1,female\n")


COMBINATION_HEADERS = [
    "Product ID;Attribute (Name:Type:Position)*;Value (Value:Position)*;Supplier reference;"
    "Reference;EAN13;UPC;Wholesale price;Impact on price;Ecotax;Quantity;Default (0 = No, 1 = Yes)",
    "ID produit;Attribut (Nom:Type:Position)*;Valeur (Valeur:Position)*;Réf. fournisseur;"
    "Référence;EAN13;UPC;Prix d'achat;Impact sur le prix;Écotaxe;Quantité;Défaut (0=Non, 1=Oui)",
]


@pytest.mark.parametrize("header", COMBINATION_HEADERS, ids=["English", "French"])
def test_prestashops_combinations_share_their_products_discount_and_give_it_stock(load, header):
    products = (
        "Product ID;Active (0/1);Name;Price tax excluded;Discount percent;Quantity;Out of stock\n"
        "1;1;Coat;100;50;0;0\n2;0;Cap;10;;0;0\n3;1;Scarf;20;;0;1\n"
    )
    rows = [
        "1;Size:select:0;L:0;;COAT-L;;;30;20;0;4;1",
        "1;Size:select:0;S:1;;COAT-S;;;30;0;0;0;0",
        "2;Size:select:0;L:0;;CAP-L;;;3;0;0;4;1",
        "3;Size:select:0;L:0;;SCARF-L;;;3;0;0;0;1",
    ]
    loaded = load(products, "\n".join([header, *rows, ""]))
    assert loaded.prices() == {
        "1": 50,
        "1/L": 60,
        "1/S": 50,
        "2": 10,
        "2/L": 10,
        "3": 20,
        "3/L": 20,
    }
    assert set(loaded.field("available")) == {"1", "1/L", "2/L", "3", "3/L"}
    assert loaded.field("sku")["1/L"] == "COAT-L"


def test_a_table_from_woocommerces_api_keeps_its_prices_and_its_lists(load):
    loaded = load(
        "id,name,type,price,regular_price,sale_price,categories\n"
        '1,Coat,variable,30,,,Boys; Coats &amp; capes\n2,Cap,simple,7,9,7,"Boys; Caps, hats"\n'
    )
    assert loaded.prices() == {"1": 30, "2": 7}
    assert loaded.products["2"]["price"] == 9
    assert loaded.field("categories") == {
        "1": ("Boys", "Coats & capes"),
        "2": ("Boys", "Caps, hats"),
    }


def test_magento_1s_export_is_not_taken_for_woocommerces(load):
    loaded = load(
        "store,attribute_set,type,sku,name,price,status,image,tier_price\n"
        "admin,Default,simple,LAMP,Lamp,12.0000,Enabled,/l/a/lamp.jpg,\n"
        ",,,,,,,,10\n"
        "admin,Default,simple,BULB,Bulb,2.0000,Disabled,,\n"
    )
    assert loaded.prices() == {"LAMP": 12, "BULB": 2}
    assert list(loaded.field("available")) == ["LAMP"]
    assert not loaded.field("image_url")

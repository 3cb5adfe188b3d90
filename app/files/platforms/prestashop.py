"""PrestaShop's list of products, and its import layouts for products and combinations."""

import re
from collections.abc import Callable

from app.domain.errors import Invalid
from app.domain.products import PATH_SEPARATOR
from app.domain.values import parse_number
from app.files.layout import Places
from app.files.products.entries import Entry, read_entry
from app.files.products.layout import CatalogueLayout
from app.files.products.prices import PRICE_FIELDS, raised, read_prices
from app.files.products.sheet import ProductRow, ProductSheet
from app.files.readers.table import FileTable, header_key

_LIST = (
    *("product_id", "image_url", "title", "sku", "categories", "net_price", "price", "stock"),
    *("status", "position"),
)
_HARMLESS = (
    r"0 \w+ 1 \w+|0 1|price|supplier|stock management|depends on|low stock|minimal|text when|"
    r"delivery|number of|tax|virtual|shop|date|level|discount"
)


def _locate_list(table: FileTable, places: Places) -> Places | None:
    """Every header but the first is translated, so the list is recognised by its shape."""
    if {"net_price", "price", "position"} <= places.keys():
        return places
    keys = list(map(header_key, table.header))
    # The two prices are named alike, and the last header is Position, Posizione, Pozycja or so.
    is_list = len(keys) == len(_LIST) and keys[0] == "productid" and keys[5][:3] == keys[6][:3]
    if is_list and re.search("o[sz][iy]", keys[-1]):
        return {name: at for at, name in enumerate(_LIST)}
    return None


def _listed(sheet: ProductSheet) -> list[Entry]:
    """In PrestaShop 1.7, Status says whether a product is sold out, not whether it is active."""
    rows = sheet.rows
    sold_out = ("1" if row.text("stock").startswith(("0", "-")) else "0" for row in rows)
    if rows and all(row.text("status") == flag for row, flag in zip(rows, sold_out, strict=True)):
        sheet.findings.note(
            "Status only repeats the stock, so a disabled product looks on sale",
            rows[0].line,
            len(rows),
        )
        rows = [row.with_cells(status="") for row in rows]
    return sheet.each(rows, read_entry)


def _categories(text: str) -> list[str]:
    paths = (path.strip().removeprefix("Home/") for path in text.split(","))
    return [path.replace("/", PATH_SEPARATOR) for path in paths if path != "Home"]


_SPELLINGS: dict[str, Callable[[str], object]] = {
    "categories": _categories,
    "tags": lambda text: text.split(","),
    "image_url": lambda text: text.partition(",")[0],
}


def _product(row: ProductRow) -> Entry:
    entry = read_entry(row)
    _allow_back_orders(entry, row)
    if row.has("for_order"):
        entry.switches["for_order"] = row.truth("for_order") is not False
    if row.has("features"):
        features: dict[str, list[str]] = {"": []}
        for name, _, rest in (each.partition(":") for each in row.text("features").split(",")):
            features.setdefault(name.strip(), []).append(rest.partition(":")[0])
        for name, values in features.items():
            entry.add_attribute(name, values)
    return entry


def _allow_back_orders(entry: Entry, product: ProductRow) -> None:
    if product.text("when_sold_out") == "1" and "stock" in entry.switches:
        entry.switches["stock"] = True


def _locate_combinations(table: FileTable, places: Places) -> Places | None:
    """In every language the columns are in one order, and the options' headers show their form:
    two colons in `(Name:Type:Position)`, and then one in `(Value:Position)`."""
    if {"names", "values"} <= places.keys():
        return places
    colons = ["".join(re.findall(r"\(.*\)", header)).count(":") for header in table.header[:4]]
    keys = list(map(header_key, table.header))
    if "upc" not in keys or [2, 1] not in (colons[1:3], colons[2:4]):
        return None
    names, last_code = colons.index(2), keys.index("mpn" if "mpn" in keys else "upc")
    found = {"product_id": 0, "product_sku": 1} if names == 2 else {"product_id": 0}
    found |= {"names": names, "values": names + 1, "sku": names + 3}
    found |= {"impact": last_code + 2, "stock": last_code + 4}
    if links := [at for at, key in enumerate(keys) if "url" in key]:
        found["image_url"] = links[0]
    is_in_order = keys.index("upc") == names + 5 and found["stock"] < len(keys)
    return found if is_in_order else None


def _combination(row: ProductRow) -> Entry:
    """A combination costs its product's price plus its "impact on price"."""
    parent_id = row.id("product_id") or row.sheet.id_of(row.text("product_sku"))
    parent = row.sheet.finder.products.get(parent_id or "")
    if parent is None:
        raise Invalid("is a combination of an unknown product; import the products with it")
    own = {name: cell for name, cell in row.cells.items() if name in ("sku", "stock", "image_url")}
    entry = read_entry(ProductRow(row.sheet, row.line, own | {"product_id": parent.product_id}))
    impact = row.number("impact", parse_number) or 0
    parent_row = row.sheet.earlier_rows.get(parent.product_id)
    if parent_row:
        _allow_back_orders(entry, parent_row)
    if parent_row and parent_row.has("price"):
        entry.fields |= read_prices(parent_row, impact)
    elif parent.price is not None:
        prices = {name: value for name in PRICE_FIELDS if (value := getattr(parent, name))}
        entry.fields |= raised(prices | {"price": parent.price}, impact)
    names, values = (
        [part.partition(":")[0].strip() for part in row.text(column).split(",")]
        for column in ("names", "values")
    )
    entry.make_variant(parent.product_id, parent.title, " / ".join(values), row.line)
    for name, value in zip(names, values, strict=False):
        entry.add_attribute(name, [value])
    return entry


LAYOUTS = (
    CatalogueLayout(
        name="PrestaShop combinations",
        locate=_locate_combinations,
        needs_products=True,
        headers={
            "product_id": "Product ID",
            "product_sku": "Product Reference",
            "names": "Attribute (Name:Type:Position)",
            "values": "Value (Value:Position)",
            "impact": "Impact on price",
            "image_url": "Image URLs (x y z...), Image URL",
        },
        harmless=_HARMLESS,
        spellings=_SPELLINGS,
        read_entries=lambda sheet: sheet.each(sheet.rows, _combination),
    ),
    CatalogueLayout(
        name="PrestaShop products",
        marks=("Active (0/1), Categories (x y z...), Price tax excluded, Tax rules ID", "Name"),
        headers={
            "product_id": "Product ID, #Product ID, ID",
            "published": "Active (0/1)",
            "categories": "Categories (x y z...)",
            "price": "Price tax included, Price tax incl., Price tax excluded, Price tax excl.",
            "discount": "Discount amount",
            "discount_percent": "Discount percent",
            "sale_starts": "Discount from (yyyy-mm-dd)",
            "sale_ends": "Discount to (yyyy-mm-dd)",
            "sku": "Reference #, Reference",
            "tags": "Tags (x y z...)",
            "for_order": "Available for order (0 = No 1 = Yes)",
            "created_at": "Product creation date",
            "image_url": "Image URLs (x y z...)",
            "features": "Feature (Name:Value:Position), Feature (Name:Value:Position:Customized)",
            "when_sold_out": "Out of stock action, Action when out of stock, Out of stock",
        },
        harmless=_HARMLESS,
        spellings=_SPELLINGS,
        lists_attributes="features",
        read_entries=lambda sheet: sheet.each(sheet.rows, _product),
    ),
    CatalogueLayout(
        name="PrestaShop's list of products",
        marks=("Product ID",),
        locate=_locate_list,
        headers={
            "net_price": "Price (tax excl.)",
            "price": "Price (tax incl.)",
            "position": "Position",
        },
        spellings={"categories": str, "tags": str},  # A cell holds one name, whatever its commas.
        read_entries=_listed,
    ),
)

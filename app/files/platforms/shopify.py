"""Shopify's exports of products and of orders."""

import re
from collections.abc import Iterator

from app.domain.products import parse_field
from app.files.layout import Layout, Places
from app.files.products.entries import Entry, read_entry
from app.files.products.families import read_families
from app.files.products.layout import CatalogueLayout
from app.files.products.sheet import ProductRow, ProductSheet
from app.files.readers.table import FileTable

_METAFIELD = re.compile(r"(.+?) \(product\.metafields\.shopify\..+\)").fullmatch


def _with_metafields(table: FileTable, places: Places) -> Places:
    """Shopify's own metafields are a product's attributes, such as its colour and fabric."""
    found = ((at, _METAFIELD(header.strip())) for at, header in enumerate(table.header))
    return places | {f"metafield {match[1]}": at for at, match in found if match}


def _products(sheet: ProductSheet) -> Iterator[Entry]:
    sheet.rows = list(map(_respelled, sheet.rows))
    return read_families(sheet, _product)


def _respelled(row: ProductRow) -> ProductRow:
    cells = {}
    if row.has("tracker"):
        cells["tracker"] = "yes" if row.text("tracker") else "no"
    if row.has("sku"):  # The apostrophe keeps a SKU of digits a text in Excel.
        cells["sku"] = row.text("sku").removeprefix("'")
    return row.with_cells(**cells)


def _product(row: ProductRow) -> Entry:
    entry = read_entry(row)
    if kind := row.text("kind"):
        paths = [*entry.fields.get("categories", ()), kind]
        entry.fields["categories"] = parse_field("categories", paths)
    for name in row.cells:
        if name.startswith("metafield "):
            entry.add_attribute(name.removeprefix("metafield "), row.text(name).split(";"))
    return entry


LAYOUTS = (
    CatalogueLayout(
        name="Shopify products",
        marks=("Handle, URL handle", "Title", "Option1 Value, Variant SKU, Variant Price"),
        locate=_with_metafields,
        headers={
            "product_id": "Handle, URL handle",
            "title": "Title",
            "description": "Body (HTML), Description",
            "brand": "Vendor",
            "categories": "Product Category, Standardized Product Type",
            "kind": "Type, Custom Product Type",
            "tags": "Tags",
            "published": "Published, Published on online store",
            "status": "Status",
            "sku": "Variant SKU, SKU",
            "price": "Variant Price, Price",
            "tracker": "Variant Inventory Tracker, Inventory tracker",
            "stock": "Variant Inventory Qty, Inventory quantity, Stock, Quantity",
            "oversell": "Variant Inventory Policy, Continue selling when out of stock",
            "image_url": "Image Src, Product image URL",
            "variant_image": "Variant Image, Variant image URL",
        },
        harmless=r"requires shipping|gift card|google shopping|included|price|charge tax|"
        r"fulfillment|metafields|image|linked to",
        spellings={"tags": lambda text: text.split(",")},
        has_variant_rows=True,
        read_entries=_products,
    ),
    Layout(
        name="Shopify orders",
        marks=("Name", "Lineitem name, Lineitem sku"),
        headers={
            "order_id": "Name",
            "email": "Email",
            "sku": "Lineitem sku",
            "title": "Lineitem name",
            "quantity": "Lineitem quantity",
            "price": "Lineitem price",
            "currency": "Currency",
            "timestamp": "Created at",
            "order_status": "Financial Status",
            "cancelled": "Cancelled at",
        },
        harmless=r"billing|shipping|amount|discount|fulfill|paid at|balance|marketing|receipt",
    ),
)

"""Magento 2's product export, which is also the layout of its import."""

import html
import re
from collections.abc import Iterator

from app.domain.products import PATH_SEPARATOR, parse_field
from app.files.products.entries import Entry, cheapest, read_entry
from app.files.products.layout import CatalogueLayout
from app.files.products.sheet import ProductRow, ProductSheet

_PAIR = re.compile(r'(\w+)=("(?:[^"]|"")*"(?:\|"(?:[^"]|"")*")*|.*?)(?=,\w+=|$)', re.DOTALL)
_BRANDS = ("brand", "manufacturer")
_IS_SETTING = re.compile(r"\w+_options|quantity_and_stock_status|shipment_type|links_\w+").fullmatch
_VISIBILITIES = {"1": "hidden", "2": "catalog", "3": "search", "4": "both"}


def _categories(text: str) -> list[str]:
    """A comma inside a name is usually followed by a space."""
    return [_path(path) for path in re.split(r",(?! )|, (?=Default Category)", text)]


def _path(text: str) -> str:
    """Without the root category, which shoppers never see."""
    names = [name.replace(r"\/", "/") for name in re.split(r"(?<!\\)/", text.strip())]
    is_rooted = len(names) > 1 or names[0].lower() == "default category"
    return PATH_SEPARATOR.join(names[is_rooted:])


def _pairs(text: str) -> dict[str, list[str]]:
    """`size=M,climate=Cool|Windy`, where the values may also be in quotes."""
    return {
        name: [value.removeprefix('"').removesuffix('"') for value in values.split("|")]
        for name, values in _PAIR.findall(text)
    }


def _products(sheet: ProductSheet) -> Iterator[Entry]:
    """A SKU's further rows hold only what differs in each store view."""
    rows: dict[str, ProductRow] = {}
    for row in sorted(sheet.rows, key=lambda row: bool(row.text("store_view"))):
        if not row.text("sku") or rows.setdefault(row.text("sku"), row) is not row:
            row.note("left out, as it only adds to a product's first row")
    by_sku = {entry.row.text("sku"): entry for entry in sheet.each(rows.values(), _product)}
    for parent in by_sku.values():
        variants = []
        for options in map(_pairs, parent.row.text("variations").split("|")):
            if variant := by_sku.get(options.pop("sku", [""])[0]):
                variant.fields["parent_id"] = parent.product_id
                for name in options.keys() - {"default", "display", "price", "image"}:
                    variant.add_attribute(name, options[name])
                variants.append(variant)
        skus = (member.partition("=")[0] for member in parent.row.text("members").split(","))
        # Magento shows a configurable or a grouped product at its lowest price.
        if any(variant.fields.get("price") is not None for variant in variants):
            parent.drop_prices()
        else:
            parent.fields |= cheapest(by_sku[sku] for sku in skus if sku in by_sku)
    for entry in by_sku.values():
        if entry.switches.get("visibility") is False and "parent_id" not in entry.fields:
            # A file of stock changes may name a variant without its parent.
            entry.fields["parent_id"] = sheet.stored_parent(entry.product_id)
        yield entry


def _product(row: ProductRow) -> Entry:
    cells = {}
    if visibility := _VISIBILITIES.get(row.text("visibility")):
        cells["visibility"] = visibility
    if row.text("manage_stock") == "0" and row.text("usual_stock") == "0":
        cells["in_stock"] = "1"
    kind = row.text("kind").lower()
    if kind in ("bundle", "grouped") and row.has("stock"):
        cells["stock"] = ""
    entry = read_entry(row.with_cells(**cells))
    if kind == "bundle" and (percent := entry.fields.get("sale_price")):
        # A bundle's special price is a percentage.
        entry.fields["sale_price"] = (entry.fields.get("price") or 0) * percent / 100
    for name, values in _pairs(row.text("pairs")).items():
        if name in _BRANDS:
            entry.fields["brand"] = entry.fields.get("brand") or parse_field("brand", values[0])
        elif not _IS_SETTING(name):
            entry.add_attribute(name, map(html.unescape, values))
    for name in ("color", "size"):
        if row.has(name):
            entry.add_attribute(name, row.text(name).split("|"))
    return entry


LAYOUTS = (
    CatalogueLayout(
        name="Magento products",
        marks=(
            "sku",
            "attribute_set_code, store_view_code, product_websites, product_online, "
            "configurable_variations, additional_attributes, attribute_set",
        ),
        headers={
            "product_id": "entity_id",
            "sku": "sku",
            "store_view": "store_view_code, store",
            "kind": "product_type, type",
            "published": "product_online",
            "sale_starts": "special_price_from_date, special_from_date",
            "sale_ends": "special_price_to_date, special_to_date",
            "updated_at": "updated_at",
            "image_url": "base_image",
            "pairs": "additional_attributes",
            "color": "color",
            "size": "size",
            "manage_stock": "manage_stock",
            "usual_stock": "use_config_manage_stock",
            "variations": "configurable_variations",
            "members": "associated_skus",
        },
        harmless=r"use config|qty.|.qty|decimal|backorders|notify|deferred|map enabled|gift|"
        r"hide from|website|options|bundle|msrp|meta|keywords|required|links",
        lists_attributes="pairs",
        words=[("2", "disabled")],
        spellings={
            "title": html.unescape,
            "categories": _categories,
            "tags": lambda text: text.split(","),
            # A path without the shop's address is of no use in a page.
            "image_url": lambda text: text if "//" in text else "",
        },
        read_entries=_products,
    ),
)

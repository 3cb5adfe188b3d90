"""A whole catalogue as changes to the stored products."""

import re

from app.domain.errors import Problem
from app.domain.products import SHOP_SOURCE, ProductChange
from app.domain.values import shown
from app.files.products.entries import Entry
from app.files.products.layout import CatalogueLayout
from app.files.products.sheet import ProductSheet

_DELETED = (
    "not brought back, as the product was deleted; to restore it, post it to /v1/products with "
    "its title"
)


def read_products(
    sheet: ProductSheet, layout: CatalogueLayout, earlier: dict[str, Entry]
) -> list[ProductChange]:
    """`earlier` holds the products of the command's earlier files, and gains this file's."""
    entries = list(layout.read_entries(sheet))
    in_stock = [entry.switches["stock"] for entry in entries if "stock" in entry.switches]
    if len(in_stock) > 1 and not any(in_stock) and not layout.of_platform:
        raise Problem(
            f"has nothing in stock by its column {shown(sheet.columns.header('stock'))}; if the "
            "shop does not count its stock, pass --column stock="
        )
    with_variant_stock = {e.fields.get("parent_id") for e in entries if e.row.text("stock")}
    for parent_id in earlier.keys() & with_variant_stock:
        _settle_availability(earlier[parent_id], variants_have_stock=True)
    first: dict[str, Entry] = {}
    for entry in entries:
        _settle_availability(entry, entry.product_id in with_variant_stock)
        if entry.product_id in sheet.finder.deleted:
            entry.row.note(_DELETED)
        elif (held := first.setdefault(entry.product_id, entry)) is not entry:
            _merge(held, entry)
    is_listed = any(re.fullmatch(layout.lists_attributes, name) for name in sheet.columns.places)
    for entry in first.values():
        if not is_listed and entry.fields.get("attributes") == {}:
            del entry.fields["attributes"]  # To the store, that would mean "remove them all".
    earlier |= first
    source = SHOP_SOURCE if is_listed else None
    return [ProductChange(key, entry.fields, source=source) for key, entry in first.items()]


def _merge(held: Entry, entry: Entry) -> None:
    """A product may be on several rows, as long as the rows agree."""
    if differing := [n for n, value in entry.fields.items() if held.fields.get(n, value) != value]:
        entry.row.sheet.findings.refuse(
            entry.row.line,
            f"product {shown(entry.product_id)} is also on line {held.row.line}, with another "
            f"{differing[0]}; if another column is the id, pass --column product_id=HEADER",
        )
    else:
        held.fields |= entry.fields
        entry.row.note("counted once, as the product is on an earlier line too")


def _settle_availability(entry: Entry, variants_have_stock: bool) -> None:
    """A variant is shown through its parent, and a parent's stock is that of its variants."""
    if entry.switches:
        passed_over = {"stock"} if variants_have_stock else set()
        if entry.fields.get("parent_id") not in (None, "0", entry.product_id):
            passed_over.add("visibility")
        entry.fields["available"] = entry.is_on_sale(*passed_over)

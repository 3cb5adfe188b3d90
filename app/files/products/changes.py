"""A whole catalogue as changes to the stored products."""

import re

from app.domain.errors import Problem
from app.domain.products import SHOP_SOURCE, ProductChange
from app.domain.values import shown
from app.files.products.entries import Entry
from app.files.products.families import read_families
from app.files.products.sheet import ProductSheet

_DELETED = (
    "not brought back, as the product was deleted; to restore it, post it to /v1/products with "
    "its title"
)


def read_products(sheet: ProductSheet) -> list[ProductChange]:
    layout = sheet.columns.layout
    entries = list((layout.products or read_families)(sheet))
    counts = [entry.switches["stock"] for entry in entries if "stock" in entry.switches]
    if len(counts) > 1 and not any(counts) and not layout.of_platform:
        raise Problem(
            f"has nothing in stock by its column {shown(sheet.columns.header('stock'))}; if the "
            "shop does not count its stock, pass --column stock="
        )
    stocked = {entry.fields.get("parent_id") for entry in entries if entry.row.text("stock")}
    for parent_id in sheet.earlier.keys() & stocked:
        _settle_availability(sheet.earlier[parent_id], variants_have_stock=True)
    first: dict[str, Entry] = {}
    deleted = sheet.finder().deleted
    for entry in entries:
        _settle_availability(entry, entry.product_id in stocked)
        if entry.product_id in deleted:
            sheet.findings.note(_DELETED, entry.row.line)
        elif (held := first.setdefault(entry.product_id, entry)) is not entry:
            _merge(held, entry)
    is_listed = any(re.fullmatch(layout.lists_attributes, name) for name in sheet.columns.places)
    for entry in first.values():
        if not is_listed and entry.fields.get("attributes") == {}:
            del entry.fields["attributes"]  # To the store, that would mean "remove them all".
    sheet.earlier |= first
    source = SHOP_SOURCE if is_listed else None
    return [ProductChange(key, entry.fields, source=source) for key, entry in first.items()]


def _merge(held: Entry, entry: Entry) -> None:
    findings, line = entry.row.sheet.findings, entry.row.line
    if differing := [n for n, value in entry.fields.items() if held.fields.get(n, value) != value]:
        findings.refuse(
            line,
            f"product {shown(entry.product_id)} is also on line {held.row.line}, with another "
            f"{differing[0]}; if another column is the id, pass --column product_id=HEADER",
        )
    else:
        held.fields |= entry.fields
        findings.note("counted once, as the product is on an earlier line too", line)


def _settle_availability(entry: Entry, variants_have_stock: bool) -> None:
    """A variant is shown through its parent, and a parent's stock is that of its variants."""
    if entry.switches:
        passed_over = {"stock"} if variants_have_stock else set()
        if entry.fields.get("parent_id") not in (None, "0", entry.product_id):
            passed_over.add("visibility")
        deciding = (on for name, on in entry.switches.items() if name not in passed_over)
        entry.fields["available"] = all(deciding)

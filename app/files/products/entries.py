"""Rows into changes to the catalogue. A platform's layout builds on these parts."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

from app.domain.errors import Invalid, Problem
from app.domain.products import (
    LONGEST_TITLE,
    MOST_ATTRIBUTES,
    SHOP_SOURCE,
    ProductChange,
    parse_attribute_name,
    parse_attributes,
    parse_field,
)
from app.domain.values import LONGEST_ID, parse_number, shown
from app.files.products.sheet import SWITCHES, ProductRow, ProductSheet
from app.files.values.cells import ATTRIBUTE

_IS_PLAIN_NUMBER = re.compile(r"(0|[1-9]\d{0,8})(\.\d{0,5}[1-9])?").fullmatch
_TEXTS = ("title", "categories", "tags", "brand", "url", "image_url")


@dataclass
class Entry:
    """A product on its way in. Whether it is available is settled once all are read."""

    row: ProductRow
    product_id: str
    fields: dict[str, Any]
    switches: dict[str, bool] = field(default_factory=dict)
    """Each thing that the file says about whether it is on sale."""

    def set_sale_price(self, sale_price: float | None) -> None:
        price = self.fields.get("price")
        if sale_price and (price is None or sale_price < price):
            self.fields["price"] = sale_price

    def add_attribute(self, name: str, values: Iterable[str]) -> None:
        """A platform's attribute that breaks our limits costs only itself."""
        held = self.fields.setdefault("attributes", {})
        texts = [value.strip() for value in values if value.strip()]
        value: object = texts[0] if len(texts) == 1 else texts
        if len(texts) == 1 and _IS_PLAIN_NUMBER(texts[0]):
            value = float(texts[0])
        with suppress(Invalid):
            if texts and len(held) < MOST_ATTRIBUTES:
                held |= parse_attributes({name.replace(":", ""): value})

    def make_variant(
        self, parent_id: str, parent_title: str | None, label: str, number: int
    ) -> None:
        """For a platform that gives a variant no id and no title of its own."""
        self.product_id = f"{parent_id}/{label}"
        if len(self.product_id) > LONGEST_ID:
            self.product_id = f"{parent_id[: LONGEST_ID - 5]}/{number}"
        self.fields["parent_id"] = parent_id
        self.fields["title"] = f"{parent_title or parent_id} - {label}"[:LONGEST_TITLE]


def read_entry(row: ProductRow) -> Entry:
    """The fields that every layout has in common."""
    fields = {name: row.field(name) for name in _TEXTS if row.has(name)}
    fields |= {name: row.id(name) for name in ("sku", "parent_id") if row.has(name)}
    fields |= {n: parse_field(n, row.number(n)) for n in ("price", "boost") if row.has(n)}
    if row.has("description") or row.has("summary"):
        texts = dict.fromkeys((row.text("summary"), row.text("description")))
        text = row.sheet.columns.layout.value("description", "\n".join(texts))
        fields["description"] = parse_field("description", text)
    if row.has("created_at"):
        fields |= _creation(row)
    if attributes := [name for name in row.cells if name.startswith(ATTRIBUTE)]:
        fields["attributes"] = {
            parse_attribute_name(name.removeprefix(ATTRIBUTE)): row.attribute(name)
            for name in attributes
        }
    if parent := row.id("parent_sku"):
        fields["parent_id"] = row.sheet.id_of(parent) or _refuse_parent(row, parent)

    entry = Entry(row, _product_id(row), fields, _switches(row))
    if row.text("sale_price") and row.is_on_sale():
        entry.set_sale_price(row.number("sale_price"))
    return entry


def read_products(sheet: ProductSheet) -> list[ProductChange]:
    layout = sheet.columns.layout
    entries = list(
        layout.products(sheet) if layout.products else sheet.each(sheet.rows, read_entry)
    )
    parents = {entry.fields.get("parent_id") for entry in entries}
    counts = [entry.switches["stock"] for entry in entries if "stock" in entry.switches]
    if len(counts) > 1 and not any(counts) and not layout.of_platform:
        raise Problem(
            f"has nothing in stock by its column {shown(sheet.columns.header('stock'))}; if the "
            "shop does not count its stock, pass --column stock="
        )
    first: dict[str, Entry] = {}
    for entry in entries:
        _settle_availability(entry, entry.product_id in parents)
        held = first.setdefault(entry.product_id, entry)
        if differing := [
            n for n, value in entry.fields.items() if held.fields.get(n, value) != value
        ]:
            sheet.findings.refuse(
                entry.row.line,
                f"product {shown(entry.product_id)} is also on line {held.row.line}, with another "
                f"{differing[0]}; if another column is the id, pass --column product_id=HEADER",
            )
        else:
            held.fields |= entry.fields
    # A platform lists all of a product's attributes, and a column names only its own.
    by_column = any(name.startswith(ATTRIBUTE) for name in sheet.columns.places)
    return [
        ProductChange(product_id, entry.fields, source=None if by_column else SHOP_SOURCE)
        for product_id, entry in first.items()
    ]


def cheapest(entries: Iterable[Entry]) -> float | None:
    """The lowest price among those that are on sale, or else among all."""
    priced = [entry for entry in entries if entry.fields.get("price") is not None]
    on_sale = [e for e in priced if all(on for n, on in e.switches.items() if n != "visibility")]
    return min((entry.fields["price"] for entry in on_sale or priced), default=None)


def _product_id(row: ProductRow) -> str:
    if product_id := row.id("product_id"):
        return product_id
    sku = row.id("sku")
    if sku and (row.sheet.columns.layout.of_platform or not row.has("product_id")):
        return row.sheet.id_of(sku) or sku
    name = "product_id" if "product_id" in row.sheet.columns.places else "sku"
    raise Invalid("is empty", row.sheet.columns.header(name))


def _refuse_parent(row: ProductRow, sku: str) -> NoReturn:
    raise Invalid(f"no product has the SKU {shown(sku)}", row.sheet.columns.header("parent_sku"))


def _creation(row: ProductRow) -> dict[str, int]:
    """An empty date keeps the stored one. A platform's doubtful one is not worth a refusal."""
    try:
        created_at = row.read("created_at", row.sheet.dates.read)
    except Problem:
        if not row.sheet.columns.layout.of_platform:
            raise
        row.sheet.findings.note("the date of creation is unclear; try --date-order", row.line)
        return {}
    return {} if created_at is None else {"created_at": created_at}


def _switches(row: ProductRow) -> dict[str, bool]:
    switches = {name: row.truth(name) is not False for name in SWITCHES if row.has(name)}
    for name in row.sheet.from_php:
        if row.cells.get(name) == "":
            switches[name] = False
            header = row.sheet.columns.header(name)
            row.sheet.findings.note(f"not available, as {header} is empty", row.line)
    if row.has("hidden"):
        switches["hidden"] = not row.truth("hidden")
    # A shop that says whether a product is in stock has allowed for its back orders.
    if row.has("stock") and switches.keys().isdisjoint(("available", "in_stock")):
        count = row.number("stock", parse_number)
        switches["stock"] = count is None or count > 0
    return switches


def _settle_availability(entry: Entry, has_variants: bool) -> None:
    """A variant is shown through its parent, and a parent's stock is that of its variants."""
    if entry.switches:
        passed_over = {"stock"} if has_variants else set()
        if entry.fields.get("parent_id") not in (None, "0", entry.product_id):
            passed_over.add("visibility")
        deciding = (on for name, on in entry.switches.items() if name not in passed_over)
        entry.fields["available"] = all(deciding)

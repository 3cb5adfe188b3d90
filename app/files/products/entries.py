"""Reads one row of a catalogue as a product, which a platform's reader may then adjust."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from app.domain.errors import Invalid, Problem
from app.domain.products import (
    LONGEST_TITLE,
    MOST_ATTRIBUTES,
    parse_attribute_name,
    parse_attributes,
    parse_field,
)
from app.domain.values import LONGEST_ID, shown
from app.files.products.prices import PRICE_FIELDS, Prices, lowest, read_prices
from app.files.products.sheet import SWITCHES, ProductRow, ProductSheet
from app.files.values.cells import ATTRIBUTE

_IS_PLAIN_NUMBER = re.compile(r"(0|[1-9]\d{0,8})(\.\d{0,5}[1-9])?").fullmatch
_OWN_TEXTS, _SHARED_TEXTS = ("title", "url", "image_url"), ("categories", "tags", "brand")


@dataclass
class Entry:
    """A product as read from its row. `available` is set later, since variants can decide it."""

    row: ProductRow
    product_id: str
    fields: dict[str, Any]
    switches: dict[str, bool] = field(default_factory=dict)
    """For each field that can take the product off sale, whether it leaves it on sale."""

    def is_on_sale(self, *passed_over: str) -> bool:
        return all(on for name, on in self.switches.items() if name not in passed_over)

    def drop_prices(self) -> None:
        """A product with no price of its own costs what its cheapest variant does."""
        self.fields |= {name: None for name in PRICE_FIELDS if name in self.fields}

    def add_attribute(self, name: str, values: Iterable[str]) -> None:
        """An attribute that breaks a limit is left out with a remark, and its row still loads."""
        held = self.fields.setdefault("attributes", {})
        texts = [value.strip() for value in values if value.strip()]
        if not name and not texts:
            return
        value: object = texts[0] if len(texts) == 1 else texts
        if len(texts) == 1 and _IS_PLAIN_NUMBER(texts[0]):
            value = float(texts[0])
        try:
            if texts and sum(each is not None for each in held.values()) >= MOST_ATTRIBUTES:
                raise Invalid(f"a product has at most {MOST_ATTRIBUTES}")
            held |= parse_attributes({name.replace(":", ""): value})
        except Invalid:
            if texts:
                self.row.note(f"the attribute {shown(name)} is left out, as it breaks a limit")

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
    cells = row.cells
    fields = {name: row.field(name) for name in _OWN_TEXTS if name in cells}
    fields |= {name: row.once(name, ProductRow.field) for name in _SHARED_TEXTS if name in cells}
    fields |= {name: row.id(name) for name in ("sku", "parent_id") if name in cells}
    fields |= read_prices(row)
    if row.has("boost"):
        fields["boost"] = parse_field("boost", row.number("boost"))
    if row.has("description") or row.has("summary"):
        texts = dict.fromkeys((row.text("summary"), row.text("description")))
        text = row.sheet.spelled("description", "\n".join(texts))
        fields["description"] = parse_field("description", text)
    if row.has("created_at"):
        fields |= _creation(row)
    if attributes := [name for name in row.sheet.attributes if name in cells]:
        fields["attributes"] = {
            parse_attribute_name(name.removeprefix(ATTRIBUTE)): row.once(name, ProductRow.attribute)
            for name in attributes
        }
    if parent := row.id("parent_sku"):
        fields["parent_id"] = row.sheet.id_of(parent)
        if not fields["parent_id"]:
            raise Invalid(f"no product has the SKU {shown(parent)}", row.header("parent_sku"))
    elif parent := fields.get("parent_id"):
        fields["parent_id"] = _parent_id(row.sheet, parent)
    return Entry(row, _product_id(row), fields, _switches(row))


def cheapest(entries: Iterable[Entry]) -> Prices:
    """The lowest prices among the entries that are on sale, or else among all."""
    priced = [entry for entry in entries if entry.fields.get("price") is not None]
    on_sale = [entry for entry in priced if entry.is_on_sale("visibility")]
    return lowest([entry.fields for entry in on_sale or priced]) if priced else {}


def _parent_id(sheet: ProductSheet, name: str) -> str:
    """Only `parent_id` itself is sure to be an id. A `Parent` may be a SKU, or like `id:97`."""
    if sheet.columns.header("parent_id") == "parent_id" or sheet.has_id(name):
        return name
    return sheet.id_of(name) or name.removeprefix("id:") or name


def _product_id(row: ProductRow) -> str:
    if product_id := row.id("product_id"):
        return product_id
    sku, sheet = row.id("sku"), row.sheet
    if sku and (sheet.columns.layout.of_platform or not row.has("product_id") or not sheet.has_ids):
        return sheet.id_of(sku) or sku
    hint = "" if sheet.has_ids else "; if another column is the id, pass --column product_id=HEADER"
    name = "product_id" if sheet.columns.has("product_id") else "sku"
    raise Invalid(f"is empty{hint}", row.header(name))


def _creation(row: ProductRow) -> dict[str, int]:
    """An empty date keeps the stored one. In a platform's file, so does an unreadable date."""
    try:
        created_at = row.read("created_at", row.sheet.dates.read)
    except Problem:
        if not row.sheet.columns.layout.of_platform:
            raise
        row.note("the date of creation is unclear; try --date-order")
        return {}
    return {} if created_at is None else {"created_at": created_at}


def _is_on(row: ProductRow, name: str) -> bool:
    return (row.stocked if name in ("available", "in_stock") else row.truth)(name) is not False


def _switches(row: ProductRow) -> dict[str, bool]:
    switches = {name: row.once(name, _is_on) for name in SWITCHES if name in row.cells}
    for name in row.sheet.php_booleans:
        if row.cells.get(name) == "":
            switches[name] = False
            row.note(f"not available, as {row.header(name)} is empty")
    if row.has("hidden"):
        switches["hidden"] = not row.truth("hidden")
    # A shop that says whether a product is in stock has allowed for its back orders.
    if row.has("stock") and switches.keys().isdisjoint(("available", "in_stock")):
        is_counted = row.sheet.truths.meaning(row.text("tracker")) is not False
        switches["stock"] = (
            not is_counted
            or row.once("stock", ProductRow.stocked) is not False
            or bool(row.truth("oversell"))
        )
    return switches

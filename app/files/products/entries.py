"""One row of a catalogue as a product. A platform's layout builds on these parts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from app.domain.errors import Invalid, Problem
from app.domain.products import (
    LONGEST_TITLE,
    MOST_ATTRIBUTES,
    parse_attribute_name,
    parse_attributes,
    parse_field,
)
from app.domain.values import LONGEST_ID, shown
from app.files.products.prices import Prices, lowest, read_prices
from app.files.products.sheet import SWITCHES, ProductRow, ProductSheet
from app.files.values.cells import ATTRIBUTE
from app.files.values.words import word_key

_IS_PLAIN_NUMBER = re.compile(r"(0|[1-9]\d{0,8})(\.\d{0,5}[1-9])?").fullmatch
_OWN_TEXTS, _SHARED_TEXTS = ("title", "url", "image_url"), ("categories", "tags", "brand")


@dataclass
class Entry:
    """A product on its way in. Whether it is available is settled once all are read."""

    row: ProductRow
    product_id: str
    fields: dict[str, Any]
    switches: dict[str, bool] = field(default_factory=dict)
    """Each thing that the file says about whether it is on sale."""

    def add_attribute(self, name: str, values: Iterable[str]) -> None:
        """A platform's attribute that breaks our limits costs only itself."""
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
                remark = f"the attribute {shown(name)} is left out, as it breaks a limit"
                self.row.sheet.findings.note(remark, self.row.line)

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
        fields["parent_id"] = row.sheet.id_of(parent) or _refuse_parent(row, parent)
    elif parent := fields.get("parent_id"):
        fields["parent_id"] = _parent_id(row.sheet, parent)
    return Entry(row, _product_id(row), fields, _switches(row))


def cheapest(entries: Iterable[Entry]) -> Prices:
    """The lowest prices among those that are on sale, or else among all."""
    priced = [entry for entry in entries if entry.fields.get("price") is not None]
    on_sale = [e for e in priced if all(on for n, on in e.switches.items() if n != "visibility")]
    return lowest(entry.fields for entry in on_sale or priced)


def _parent_id(sheet: ProductSheet, name: str) -> str:
    """Only `parent_id` itself is sure to be an id. A `Parent` may be a SKU, or like `id:97`."""
    if sheet.columns.header("parent_id") == "parent_id" or sheet.has_id(name):
        return name
    return sheet.id_of(name) or name.removeprefix("id:") or name


def _product_id(row: ProductRow) -> str:
    if product_id := row.id("product_id"):
        return product_id
    sku = row.id("sku")
    if sku and (
        row.sheet.columns.layout.of_platform or not row.has("product_id") or not row.sheet.has_ids
    ):
        return row.sheet.id_of(sku) or sku
    name = "product_id" if "product_id" in row.sheet.columns.places else "sku"
    hint = "; if another column is the id, pass --column product_id=HEADER"
    raise Invalid(
        "is empty" + hint * (name == "sku" or not row.sheet.has_ids), row.sheet.columns.header(name)
    )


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


def _is_on(row: ProductRow, name: str) -> bool:
    return (row.stocked if name in ("available", "in_stock") else row.truth)(name) is not False


def _switches(row: ProductRow) -> dict[str, bool]:
    switches = {name: row.once(name, _is_on) for name in SWITCHES if name in row.cells}
    for name in row.sheet.from_php:
        if row.cells.get(name) == "":
            switches[name] = False
            header = row.sheet.columns.header(name)
            row.sheet.findings.note(f"not available, as {header} is empty", row.line)
    if row.has("hidden"):
        switches["hidden"] = not row.truth("hidden")
    # A shop that says whether a product is in stock has allowed for its back orders.
    if row.has("stock") and switches.keys().isdisjoint(("available", "in_stock")):
        is_counted = row.sheet.truths.meanings.get(word_key(row.text("tracker")), True)
        switches["stock"] = (
            not is_counted
            or row.once("stock", ProductRow.stocked) is not False
            or bool(row.truth("oversell"))
        )
    return switches

"""Rows that continue the product above them: its variants, and its further pictures."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from app.files.products.entries import Entry, read_entry
from app.files.products.prices import PRICE_CELLS
from app.files.products.sheet import SWITCHES, ProductRow, ProductSheet
from app.files.values.cells import ATTRIBUTE, NULLS
from app.files.values.words import word_key

_ROW_TYPES = {
    "product": "product",
    **dict.fromkeys(("variant", "variation", "sku", "productvariation"), "variant"),
    **dict.fromkeys(("image", "video", "media", "rule", "productoption"), "extra"),
}
"""Some shops say in a column what each row is."""
_STOCK = ("stock", "in_stock", "available", "tracker", "oversell")
_INLINE_OPTION = re.compile(r"Name=([^|]+)\|Value=(.*?)(?=\[|Type=|\||$)|\[\w+\]([^=]+)=([^,:]*)")
"""BigCommerce's `Name=Size|Value=S` and `[RB]Size=S`."""

Family = list[ProductRow]
"""One product's rows, with the product's own row, the head, first."""


def read_families(
    sheet: ProductSheet, read_product: Callable[[ProductRow], Entry] = read_entry
) -> Iterator[Entry]:
    for rows in _families(sheet):
        head = rows[0]
        products = sheet.each([head], read_product)
        if len(rows) == 1 and not _cell(head, "option 1 value") and not _row_type(head):
            yield from products
            continue
        for row in rows[1:]:
            if not products:
                row.note("left out with its product's bad row")
            elif not _is_variant(row):
                row.note("left out, as it is neither a product nor a variant")
        if products:
            yield from _with_variants(products[0], rows)


def _with_variants(product: Entry, rows: Family) -> list[Entry]:
    head = rows[0]
    # Unless a column says what each row is, the first row is the product and also a variant.
    is_only_product = _row_type(head) != "variant" and any(map(_row_type, rows))
    variants = list(filter(_is_variant, rows[1:] if is_only_product else rows))
    if variants == [head] and head.text("option 1 value").lower() in ("", "default title"):
        variants = []
    if not variants:
        for name, value in _options(head, head) if is_only_product else ():
            product.add_attribute(name, value.split(";"))
    elif variants[0] is head:  # The first row's SKU, prices and stock are its variant's.
        product.drop_prices()
        if "sku" in product.fields:
            product.fields["sku"] = None
        product.switches |= dict.fromkeys(product.switches.keys() & _STOCK, True)
    elif product.fields.get("price") == 0:  # The variants' surcharges are their whole prices.
        product.fields["price"] = None
    numbers = {row.line: number for number, row in enumerate(variants, 1)}
    return [product, *head.sheet.each(variants, partial(_variant, product, numbers))]


def _families(sheet: ProductSheet) -> list[Family]:
    families: list[Family] = []
    by_id: dict[str, Family] = {}
    for row in sheet.rows:
        key = _cell(row, "product_id")
        family = by_id.get(key)
        if family is None and families and _follows(row, families[-1][0]):
            family = families[-1]
        elif family is None or not _belongs(row, family[0]):
            families.append(family := [])
            if key:
                by_id[key] = family
        # A sorted sheet may have the row with the title anywhere among the product's rows.
        is_head = family and _cell(row, "title") and not _cell(family[0], "title")
        family.insert(0 if is_head else len(family), row)
    return families


def _follows(row: ProductRow, head: ProductRow) -> bool:
    """Whether a row that has no product's id continues the product above."""
    if _cell(row, "parent_id") or _cell(row, "parent_sku"):
        return False
    if _row_type(row) and _row_type(head):
        return _row_type(row) != "product"
    if _cell(row, "product_id") or not _cell(head, "title") or _cell(row, "title"):
        return False
    has_own_sku = _cell(row, "sku") and not row.sheet.has_ids and not _options(row, row)
    return row.has("title") and not has_own_sku


def _belongs(row: ProductRow, head: ProductRow) -> bool:
    """Whether a row with an earlier product's id adds to that product instead of repeating it."""
    if not (row.has("title") and head.has("title")):
        return False
    if _row_type(row) or _row_type(head):
        return {_row_type(row), _row_type(head)} != {"product"}
    titles = {_cell(row, "title"), _cell(head, "title")}
    is_other_variant = _label(row, head) != _label(head, head)
    is_other_variant |= len(titles) == 1 and _cell(row, "sku") != _cell(head, "sku")
    return "" in titles or is_other_variant


def _cell(row: ProductRow, name: str) -> str:
    """The cell as written. Unlike `row.text` this never raises, so a bad row keeps its family."""
    cell = row.cells.get(name, "")
    return "" if cell in NULLS or cell.isspace() else cell


def _row_type(row: ProductRow) -> str | None:
    return _ROW_TYPES.get(word_key(_cell(row, "row_type"))) if row.has("row_type") else None


def _is_variant(row: ProductRow) -> bool:
    if row_type := _row_type(row):
        return row_type == "variant"
    # A price with neither an id nor a SKU is more likely a column's total.
    is_priced = _cell(row, "price") and _cell(row, "product_id")
    return bool(_options(row, row) or _cell(row, "sku") or is_priced)


def _options(row: ProductRow, head: ProductRow) -> list[tuple[str, str]]:
    """The name and the value of each option. Most shops name them only in a product's first row."""
    columns = [n for n in row.cells if n.startswith("option ") and n.endswith(" value")]
    options = [
        (_cell(head, column.removesuffix("value") + "name").strip(), _cell(row, column).strip())
        for column in sorted(columns)
    ]
    own_name = _cell(row, "variant_name").strip()
    if _row_type(row) == "variant":
        inline = _INLINE_OPTION.findall(own_name or _cell(row, "title"))
        options += [(found[0] or found[2], found[1] or found[3]) for found in inline]
    return [each for each in options if each[1]] or [("", own_name)] * bool(own_name)


def _label(row: ProductRow, head: ProductRow) -> str:
    return " / ".join(value for _, value in _options(row, head))


def _variant(product: Entry, numbers: dict[int, int], row: ProductRow) -> Entry:
    head = product.row
    names = ["sku", "surcharge", *_STOCK, *PRICE_CELLS]
    if row.line != head.line:  # The first row's other cells are about the whole product.
        others = (name for name in row.cells if name in SWITCHES or name.startswith(ATTRIBUTE))
        names += [name for name in (*others, "hidden") if _cell(row, name)]
    cells = {name: row.cells[name] for name in names if row.has(name)}
    cells["product_id"] = product.product_id
    inherited = ("available", "tracker", "oversell") if _row_type(head) else ("available",)
    for name in (*inherited, *(() if _cell(row, "price") else PRICE_CELLS)):
        if not _cell(row, name) and head.has(name):
            cells[name] = head.cells[name]
    if row.has("variant_image"):
        cells["image_url"] = row.cells["variant_image"]
    variant = read_entry(ProductRow(row.sheet, row.line, cells))
    number = numbers[row.line]
    label = _label(row, head) or row.text("sku") or str(number)
    variant.make_variant(product.product_id, product.fields.get("title"), label, number)
    for name, value in _options(row, head):
        if name:
            variant.add_attribute(name, [value])
    return variant

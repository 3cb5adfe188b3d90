"""Google Merchant Center's product feed, as text or as XML."""

import re
from collections.abc import Iterator
from itertools import takewhile

from app.files.products.entries import Entry, read_entry
from app.files.products.layout import CatalogueLayout
from app.files.products.sheet import ProductRow, ProductSheet

_ATTRIBUTES = ("color", "size", "material", "pattern", "gender", "age_group", "condition")
_LABELS = tuple(f"custom_label_{number}" for number in range(5))
_SHARED = ("description", "categories", "brand", "tags", "url", "image_url")
_HEADERS = {
    "product_id": "id",
    "title": "title",
    "description": "description",
    "url": "link",
    "image_url": "image_link",
    "available": "availability",
    "price": "price",
    "sale_price": "sale_price",
    "sale_period": "sale_price_effective_date",
    "product_type": "product_type",
    "taxonomy": "google_product_category",
    "brand": "brand",
    "parent_id": "item_group_id",
    "details": "product_detail",
    **{name: name for name in (*_ATTRIBUTES, *_LABELS)},
}


def _categories(text: str) -> list[str] | None:
    """A name may hold a comma, so a comma and a space separate paths only before the root."""
    root = re.escape(text.partition(">")[0].strip())
    return None if "|" in text else re.split(rf",(?=[^\s\d])|, (?={root} ?>)", text)


def _products(sheet: ProductSheet) -> Iterator[Entry]:
    """A feed lists only the variants of a group, so the product is made from its variants."""
    entries = sheet.each(sheet.rows, _product)
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.fields.get("parent_id") or entry.product_id, []).append(entry)
    for entry in entries:
        groups.pop(entry.product_id, None)
    for group_id, variants in groups.items():
        first = next((each for each in variants if each.is_on_sale()), variants[0])
        fields = {name: value for name, value in first.fields.items() if name in _SHARED}
        # With no price of its own, a product costs what its cheapest variant does at the time.
        fields |= {"title": _shared_title(variants), "price": None}
        yield Entry(first.row, group_id, fields, {"available": True})
    yield from entries


def _product(row: ProductRow) -> Entry:
    starts, _, ends = row.text("sale_period").partition("/")
    cells = {"sale_starts": starts, "sale_ends": ends} if starts else {}
    # Google's own category may be only a number, which says nothing to a shopper.
    named = (row.text(name) for name in ("categories", "product_type", "taxonomy"))
    if row.has("product_type") or row.has("taxonomy"):
        cells["categories"] = next((text for text in named if text and not text.isdigit()), "")
    entry = read_entry(row.with_cells(**cells))
    for name in (*_ATTRIBUTES, *_LABELS):
        if row.has(name):
            text = row.text(name)
            entry.add_attribute(name, text.split("/") if name in ("color", "material") else [text])
    for _, name, value in re.findall(r"([^:,]*):([^:,]+):(.*?)(?=,[^:,]*:|$)", row.text("details")):
        entry.add_attribute(name.strip(), [value])
    return entry


def _shared_title(variants: list[Entry]) -> str | None:
    """The words that begin every variant's title, since the rest names its size or colour."""
    titles = [title for each in variants if (title := each.fields.get("title"))]
    columns = zip(*(title.split() for title in titles), strict=False)
    words = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    return " ".join(words).rstrip(" -–—,/|(:") or next(iter(titles), None)


LAYOUTS = (
    CatalogueLayout(
        name="a Google Merchant feed",
        marks=(
            "id, g:id",
            "image_link, item_group_id, google_product_category, sale_price_effective_date, "
            "g:image_link, g:availability",
        ),
        headers={name: f"{header}, g:{header}" for name, header in _HEADERS.items()},
        harmless=r"identifier exists|adult|bundle|multipack|availability date|shipping|"
        r"unit pricing|handling|pickup|sell on google|destination|is primary",
        spellings={"categories": _categories},
        read_entries=_products,
    ),
)

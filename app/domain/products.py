"""The catalogue's records."""

import html
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec import Struct, field, structs

from app.domain.errors import Invalid
from app.domain.values import (
    LARGEST_NUMBER,
    parse_amount,
    parse_bool,
    parse_id,
    parse_number,
    parse_text,
    shown,
    without_gaps,
)

PATH_SEPARATOR = " > "
MOST_LABELS = 200
LONGEST_LABEL = 500
LONGEST_TITLE = 1_000
LONGEST_URL = 2_000
LONGEST_HTML = 1_000_000
KEPT_DESCRIPTION = 5_000
DEEPEST_CATEGORY = 12
MOST_ANCESTORS = 10
MOST_ATTRIBUTES = 100
LONGEST_ATTRIBUTE_NAME = 100
LONGEST_SOURCE = 40
SHOP_SOURCE = "shop"
"""The source of the attributes that come from a shop's plugin or from its platform's export."""
_MARKUP = re.compile(
    r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)|</?[a-z!][^<>]*>", re.I | re.S
)

AttributeValue = str | int | float | tuple[str, ...]
Attributes = dict[str, AttributeValue]
AttributeChanges = dict[str, AttributeValue | None]
"""None removes an attribute."""


class Product(Struct, frozen=True, gc=False):
    product_id: str
    title: str | None = None
    categories: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    brand: str | None = None
    price: float | None = None
    url: str | None = None
    image_url: str | None = None
    sku: str | None = None
    parent_id: str | None = None
    available: bool = True
    boost: float = 1.0
    deleted: bool = False
    description: str | None = None
    created_at: int | None = None
    attributes: Attributes = field(default_factory=dict)
    sale_price: float | None = None
    sale_starts_at: int | None = None
    sale_ends_at: int | None = None
    """The first second at which the regular price holds again."""
    attribute_sources: dict[str, str] = field(default_factory=dict)
    """The source that set each attribute, for the attributes whose writer named one."""
    is_missing: bool = False
    """It is unavailable only because a whole catalogue lacked it, so another may restore it."""

    def price_at(self, now: float) -> float | None:
        """What a shopper pays. Shops write a sale price of 0 for none."""
        sale = self.sale_price
        if sale and (self.sale_starts_at or 0) <= now < (self.sale_ends_at or math.inf):
            return sale if self.price is None else min(sale, self.price)
        return self.price


class ProductChange(Struct, frozen=True, gc=False):
    """Sets the given fields of a product and keeps the rest. A deleted product starts afresh."""

    product_id: str
    fields: dict[str, Any]
    """Values as `parse_field` returns them."""
    revision: int | None = None
    """As an order's revision."""
    bare_categories: bool = False
    """The source names categories without their parents, so a stored path is worth keeping."""
    source: str | None = None
    """Who is writing. The given attributes replace all that the same source set before."""


class ProductDeletion(Struct, frozen=True):
    product_id: str


def parse_labels(value: object) -> tuple[str, ...]:
    """Categories, tags or interests: one or several, trimmed, each once."""
    values = value if isinstance(value, list | tuple) else [value]
    if len(values) > MOST_LABELS:
        raise Invalid(f"has {len(values):,} entries, and the limit is {MOST_LABELS}")
    labels = (parse_text(each, LONGEST_LABEL).strip() for each in values)
    return tuple(dict.fromkeys(filter(None, labels)))


def category_path(category: str) -> str:
    """`A>B` and `A  >  B` are both `A > B`."""
    return PATH_SEPARATOR.join(filter(None, map(str.strip, category.split(">"))))


def enclosing(category: str) -> list[str]:
    """`A > B` lies in `A` and in `A > B`."""
    parts = category.split(PATH_SEPARATOR)
    return [PATH_SEPARATOR.join(parts[: depth + 1]) for depth in range(len(parts))]


def _parse_categories(value: object) -> tuple[str, ...]:
    paths = tuple(dict.fromkeys(filter(None, map(category_path, parse_labels(value)))))
    for path in paths:
        if path.count(PATH_SEPARATOR) >= DEEPEST_CATEGORY:
            raise Invalid(f"{shown(path)} is over {DEEPEST_CATEGORY} levels deep")
    return paths


def _parse_description(value: object) -> str | None:
    """Plain text. Its start says enough for matching, so the rest is dropped."""
    text = html.unescape(_MARKUP.sub(" ", parse_text(value, LONGEST_HTML)))
    return " ".join(text.split())[:KEPT_DESCRIPTION].rstrip() or None


def parse_attribute_name(value: object) -> str:
    name = parse_text(value, LONGEST_ATTRIBUTE_NAME).strip()
    if not name or ":" in name:
        raise Invalid(f"the name {shown(name)} is empty or holds a colon, which filters need")
    return name


def parse_attribute_value(value: object) -> AttributeValue | None:
    """A text, a number or several texts. None stands for any empty value."""
    if value is None:
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and abs(value) > LARGEST_NUMBER:
        # Such a number is a code, like an EAN, and is matched as the text that it is.
        value = str(value)
    if isinstance(value, int | float):
        number = parse_number(value)
        return int(number) if number.is_integer() else number
    value = without_gaps(value)
    labels = parse_labels(value)
    return (labels if isinstance(value, list | tuple) else "".join(labels)) or None


def parse_attributes(value: object) -> AttributeChanges:
    """PHP writes an empty object as an empty list."""
    if not value:
        return {}
    if not isinstance(value, dict):
        raise Invalid('must be an object, such as {"size": "M"}')
    _check_attribute_count(len(value))
    attributes = {}
    for name, given in value.items():
        try:
            parsed = parse_attribute_value(given)
            attributes[name.strip() if parsed is None else parse_attribute_name(name)] = parsed
        except Invalid as error:
            raise Invalid(f"{shown(name)}: {error.message}") from None
    return attributes


def _check_attribute_count(count: int) -> None:
    if count > MOST_ATTRIBUTES:
        raise Invalid(f"has {count:,} attributes, and the limit is {MOST_ATTRIBUTES}")


def trimmed_text(longest: int) -> Callable[[object], str | None]:
    return lambda value: parse_text(value, longest).strip() or None


FIELDS: dict[str, Callable[[object], Any]] = {
    "title": trimmed_text(LONGEST_TITLE),
    "categories": _parse_categories,
    "tags": parse_labels,
    "brand": trimmed_text(LONGEST_LABEL),
    "price": parse_amount,
    "sale_price": parse_amount,
    "url": trimmed_text(LONGEST_URL),
    "image_url": trimmed_text(LONGEST_URL),
    "sku": parse_id,
    "parent_id": parse_id,
    "available": parse_bool,
    "boost": parse_amount,
    "description": _parse_description,
}
"""What a shop may set on a product, with the reader of each value.

It may also set `attributes`, and the times `created_at`, `sale_starts_at` and `sale_ends_at`.
"""

_BLANK = Product("")


def parse_field(name: str, value: object) -> Any:
    """A field's value. Null or empty resets it, except that PHP's empty `available` is false."""
    if value is None or (value == "" and name != "available"):
        return getattr(_BLANK, name)
    return FIELDS[name](value)


def changed(stored: Product | None, change: ProductChange, zero_exists: bool = False) -> Product:
    """The product after the change. Shops write parent 0 for none, unless product 0 exists."""
    product = Product(change.product_id) if stored is None or stored.deleted else stored
    fields = _ended_sale(change.fields) | change.fields
    if change.bare_categories and "categories" in fields:
        fields["categories"] = _known_paths(fields["categories"], product.categories)
    if "attributes" in fields:
        fields["attributes"], fields["attribute_sources"] = _merged_attributes(
            product, fields["attributes"], change.source
        )
    fields["created_at"] = fields.get("created_at") or product.created_at
    if "available" in fields:
        fields.setdefault("is_missing", False)
    parent_id = fields.get("parent_id")
    if parent_id == change.product_id or (parent_id == "0" and not zero_exists):
        fields["parent_id"] = None
    return structs.replace(product, **fields)


def _ended_sale(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A price alone is what the shopper pays now, and a sale price alone starts a new sale."""
    if "price" in fields:
        return dict.fromkeys(("sale_price", "sale_starts_at", "sale_ends_at"))
    return dict.fromkeys(("sale_starts_at", "sale_ends_at")) if "sale_price" in fields else {}


def _merged_attributes(
    product: Product, given: AttributeChanges, source: str | None
) -> tuple[Attributes, dict[str, str]]:
    """The attributes and their sources. Names match in any letter case, as they do in filters."""
    if not given and source is None:
        return {}, {}
    named, sources = set(map(str.casefold, given)), product.attribute_sources
    kept = {
        name: value
        for name, value in product.attributes.items()
        if name.casefold() not in named and (source is None or sources.get(name) != source)
    }
    added = {name: value for name, value in given.items() if value is not None}
    _check_attribute_count(len(kept) + len(added))
    kept_sources = {name: sources[name] for name in kept if name in sources}
    return kept | added, kept_sources | (dict.fromkeys(added, source) if source else {})


def _known_paths(names: Iterable[str], stored: tuple[str, ...]) -> tuple[str, ...]:
    paths = (
        [path for path in stored if path == name or path.endswith(PATH_SEPARATOR + name)] or [name]
        for name in names
    )
    return tuple(dict.fromkeys(path for found in paths for path in found))


def top_parent(product_id: str, parents: Mapping[str, str]) -> str:
    """The product that an id means in events and lists: a variant's topmost parent.

    Products whose parents form a circle all mean the one with the lowest id.
    """
    seen: dict[str, int] = {}
    while product_id in parents:
        if product_id in seen:
            return min(list(seen)[seen[product_id] :])
        seen[product_id] = len(seen)
        product_id = parents[product_id]
    return product_id

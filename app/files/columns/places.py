"""Finds the column of each of a layout's fields."""

import re

from app.files.layout import Layout, Places, keys_of
from app.files.options import ImportOptions
from app.files.platforms.general import EVENTS, PRODUCTS
from app.files.readers.table import FileTable, header_key
from app.files.values.cells import ATTRIBUTE
from app.files.values.words import word_key

_OF_ANY_ORDERS = ("price", "currency", "timestamp", "visitor_id", "recommendation_id")
"""The fields that a platform's orders may also have under their general names."""
_OPTION = re.compile(r"(?:product)?option(\d*)(name|value|description|choices?)(\d*)").fullmatch
_HEADER_SUFFIX = re.compile(r"\s+(?:\[.*\]|\((?:[A-Z]{3}|[$£€])\))\s*$")
"""As in `Price (EUR)` and `Product ID [Non Editable]`."""
_OF_VARIANT_ROWS = ("row_type", "variant_name", "variant_image", "surcharge")
_AUDIENCE_ATTRIBUTES = ("gender", "age_group")
"""Lists depend on these, so they need no prefix in a file that is surely about products."""
_NEEDS = {
    "discount": "discount_mode",
    "discount_mode": "discount",
    "on_sale": "sale_price",
    "surcharge": "row_type",
    "tracker": "stock",
    "oversell": "stock",
    "repeat": "event_id",
}
"""Fields that are read only beside another field, since alone their header could mean anything."""


def find_places(
    layout: Layout, table: FileTable, options: ImportOptions, located: Places | None = None
) -> Places:
    """Each field takes a free column: by the options first, and then by the layout's headers.

    `located` holds the places by which a platform's file was recognised. They come before the
    layout's headers, and the general headers then name the fields that the file still lacks.
    """
    keys = list(map(header_key, table.header))
    usual = (EVENTS if layout.of_events else PRODUCTS).headers
    general = {} if located is None else usual
    places = {
        name: keys.index(header_key(header))
        for name, header in options.columns.items()
        if (name in layout.headers or name in general) and header and header_key(header) in keys
    }
    # A catalogue that has no ids can be given its titles or SKUs as ids, and keeps those too.
    shared = None if layout.of_events else places.get("product_id")
    left_out, ignored = options.left_out, set(map(header_key, options.ignored))
    by_key: dict[str, list[int]] = {}
    for spelled in keys, [header_key(_HEADER_SUFFIX.sub("", header)) for header in table.header]:
        for at, key in enumerate(spelled):
            if keys[at] not in ignored:
                by_key.setdefault(key, []).append(at)

    def take(name: str, candidates: list[int]) -> None:
        """Gives the field the first free candidate, preferring one that is filled."""
        taken = set(places.values()) - ({shared} if name in ("title", "sku") else set())
        untaken = [at for at in dict.fromkeys(candidates) if at not in taken]
        if untaken and name not in places and name not in left_out:
            filled = filter(table.is_filled, untaken if len(untaken) > 1 else ())
            places[name] = next(filled, untaken[0])

    def named(name: str, headers: str) -> list[int]:
        if name == "price" and "sale_price" in places:  # A bare "price" may be the sale's.
            headers = f"regular price, {headers}"
        return [at for key in keys_of(headers) for at in by_key.get(key, ())]

    for name, at in (located or {}).items():
        take(name, [at] if keys[at] not in ignored else [])
    for at, header in enumerate(map(str.strip, table.header)):
        if layout.of_events or keys[at] in ignored:
            continue
        if header.lower().startswith(ATTRIBUTE):
            take(ATTRIBUTE + header[len(ATTRIBUTE) :].strip(), [at])
        elif layout.has_variant_rows and (option := _OPTION(keys[at])):
            part = "name" if option[2] == "name" else "value"
            take(f"option {option[1] or option[3] or 1} {part}", [at])
    for name, headers in layout.headers.items():
        take(name, named(name, headers))
    for name, headers in general.items():
        if layout.of_events and name not in _OF_ANY_ORDERS:
            continue
        if layout.has_variant_rows or name not in _OF_VARIANT_ROWS:
            # Platforms list "price" as harmless for their other prices, such as the one per unit.
            found = [
                at
                for at in named(name, headers)
                if not layout.is_harmless(table.header[at])
                or (name == "price" and keys[at] != "unitprice")
            ]
            take(name, found)
    if not layout.of_events and ("title" in places or "categories" in places):
        for name in _AUDIENCE_ATTRIBUTES:
            take(ATTRIBUTE + name, named(name, name))
    if "price" in places and keys[places["price"]] == "regularprice" and not layout.of_events:
        take("current_price", by_key.get("price", []))
    certain = {*options.columns, *(layout.headers if layout.of_platform else ())}
    # Headers such as "Item" say what a row is only where some row is called a product.
    is_guessed = "row_type" in places.keys() - certain
    if is_guessed and "product" not in map(word_key, table.cells(places["row_type"])):
        del places["row_type"]
    return {n: at for n, at in places.items() if n in certain or _NEEDS.get(n, n) in places}

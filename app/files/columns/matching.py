"""Understands a header: which layout it is, and which column holds each field."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import repeat

from app.domain.errors import Problem
from app.domain.values import shown
from app.files.columns.doubts import is_listed_as_other
from app.files.columns.layout import Layout, MatchedColumns, Places, keys_of
from app.files.options import ImportOptions
from app.files.platforms import platform_layouts
from app.files.platforms.general import EVENTS, PRODUCTS
from app.files.readers.table import FileTable, header_key
from app.files.values.cells import ATTRIBUTE, NULLS
from app.files.values.dates import looks_like_date
from app.files.values.numbers import as_number

_WHO = {"user_id", "email", "order_id"}
_WHAT = {"product_id", "sku", "title"}
_OF_EVENTS = {"type", "rating", "quantity", "timestamp"}
_OF_ANY_ORDERS = ("price", "currency", "timestamp", "visitor_id", "recommendation_id")
"""The fields that a platform's orders may also have under their general names."""
_OPTION = re.compile(r"(?:product)?option(\d*)(name|value|description|choices?)(\d*)").fullmatch
_REMARK = re.compile(r"\s*(?:\[.*\]|\((?:[A-Z]{3}|[$£€])\))\s*$")
"""As in `Price (EUR)` and `Product ID [Non Editable]`."""
_NAME_IT = "name a column with --column NAME=HEADER"


def field_names() -> list[str]:
    layouts = (EVENTS, PRODUCTS, *platform_layouts())
    return list(dict.fromkeys(name for layout in layouts for name in layout.headers))


def known_headers(choices: Mapping[str, str]) -> set[str]:
    lists = (
        names for each in (EVENTS, PRODUCTS, *platform_layouts()) for names in each.headers.values()
    )
    return {*keys_of(",".join(lists)), *map(header_key, choices.values())} - {""}


def understand(table: FileTable, options: ImportOptions) -> MatchedColumns:
    _require_header(table)
    columns = _of_platform(table, options) or _in_general(table, options)
    keys = list(map(header_key, table.header))
    for name, place in columns.places.items():
        twins = (at for at, key in enumerate(keys) if key == keys[place] and at != place)
        if not name.startswith(ATTRIBUTE) and any(_differs(table, at, place) for at in twins):
            raise Problem(f"has two columns called {shown(columns.header(name))}; remove one")
    if columns.layout.of_events and not columns.places.keys() & _WHAT:
        raise Problem(
            "has no line items: no column names a product (product_id or sku), as in a list "
            "of orders with one row each. Export one row for each product in an order, with "
            f"the SQL for your platform in the documentation, or {_NAME_IT}. {_found(table)}"
        )
    if not columns.layout.of_events and not columns.places.keys() & {"product_id", "sku"}:
        raise Problem(
            f"has no product_id or sku column, nor user_id, email or order_id; {_NAME_IT}. "
            + _found(table)
        )
    return columns


def _differs(table: FileTable, place: int, other: int) -> bool:
    pairs = zip(table.cells(place), table.cells(other), strict=True)
    return any(cell not in NULLS and cell != held for cell, held in pairs)


def _require_header(table: FileTable) -> None:
    """A first row with a fair share of numbers or dates is data, unless it numbers the columns."""
    cells = [cell.strip() for cell in table.header]
    is_data = 6 * sum(as_number(c) is not None or looks_like_date(c) for c in cells) >= len(cells)
    is_numbered = cells == list(map(str, range(len(cells))))
    is_named = not known_headers({}).isdisjoint(map(header_key, cells))
    if not any(cells) or (is_data and not is_named and not is_numbered):
        raise Problem(
            "has no header that names its columns; name them in their order, as in "
            "--header user_id,product_id,rating,timestamp"
        )


def _of_platform(table: FileTable, options: ImportOptions) -> MatchedColumns | None:
    keys = set(map(header_key, table.header))
    # A file that names customers or orders is not a catalogue, whatever its other columns.
    events = MatchedColumns(table, EVENTS, _places(EVENTS, table, options))
    has_who = any(not events.has_vague_header(name) for name in events.places.keys() & _WHO)
    for layout in platform_layouts():
        if (has_who and not layout.of_events) or not all(
            keys.intersection(keys_of(mark)) for mark in layout.marks
        ):
            continue
        own = _places(layout, table, options)
        located = layout.locate(table, own) if layout.locate else own
        if located is not None:
            return MatchedColumns(table, layout, _places(layout, table, options, located))
    return None


def _in_general(table: FileTable, options: ImportOptions) -> MatchedColumns:
    events = MatchedColumns(table, EVENTS, _places(EVENTS, table, options))
    places = events.places
    vague = set(filter(events.has_vague_header, places)) - options.columns.keys()
    if "user_id" in vague and "email" in places:
        del places["user_id"]  # Customers' names should not be stored as ids.
    elif (
        "email" in places
        and header_key(events.header("user_id")) == "visitorid"
        and "user_id" not in options.columns
    ):
        places["visitor_id"] = places.pop("user_id")  # An erasure by address must find the orders.
    if "event_id" not in places and "repeat" not in options.columns:
        places.pop("repeat", None)  # Outside our own export, it may mark a repeat customer.
    # Beside no customer and no quantity, a bare "order" is a product's position in a list.
    who = _WHO if "quantity" in places else _WHO - (vague & {"order_id"})
    if places.keys() & who:
        return events

    products = MatchedColumns(table, PRODUCTS, _places(PRODUCTS, table, options))
    if not products.places.keys() & {"product_id", "sku"}:
        return products
    # Events whose customer column was not recognised must not pass for a catalogue.
    like_events = places.keys() & _OF_EVENTS
    described = products.places.keys() - {"product_id", "sku"}
    if len(products.places) < 2 or (like_events and described <= {"price", "stock", "created_at"}):
        lacking = "for events, nor a title for products"
    elif like_events and _repeats_products(products):
        lacking = "though it repeats products as events do"
    else:
        return products
    raise Problem(
        f"has no user_id, email or order_id column {lacking}; {_NAME_IT}. {_found(table)}"
    )


def _repeats_products(products: MatchedColumns) -> bool:
    """A product's variants repeat its id too, but have options or a type of row."""
    if not products.places.keys().isdisjoint(("option 1 value", "variant_name", "surcharge")):
        return False
    places = products.places
    ids = products.table.cells(places.get("product_id", places.get("sku", 0)))
    titles = products.table.cells(places["title"]) if "title" in places else repeat("a title")
    rows = Counter(
        each for each, title in zip(ids, titles, strict=False) if NULLS.isdisjoint((each, title))
    )
    return len(rows) < 0.9 * rows.total()


def _places(
    layout: Layout, table: FileTable, options: ImportOptions, located: Places | None = None
) -> Places:
    """The options come first, then the layout's own headers.

    Once a platform's file is `located`, the general headers name what it still lacks.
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
    left_out = {name for name, header in options.columns.items() if not header}
    ignored = set(map(header_key, options.ignored))
    free: dict[str, list[int]] = {}
    for spelled in keys, [header_key(_REMARK.sub("", header)) for header in table.header]:
        for at, key in enumerate(spelled):
            if keys[at] not in ignored:
                free.setdefault(key, []).append(at)

    def take(name: str, candidates: list[int]) -> None:
        taken = set(places.values()) - ({shared} if name in ("title", "sku") else set())
        untaken = [at for at in dict.fromkeys(candidates) if at not in taken]
        if untaken and name not in places and name not in left_out:
            filled = filter(table.is_filled, untaken if len(untaken) > 1 else ())
            places[name] = next(filled, untaken[0])

    def named(name: str, headers: str) -> list[int]:
        if name == "price" and "sale_price" in places:  # Then a bare "price" may be either.
            headers = f"regular price, {headers}"
        return [at for key in keys_of(headers) for at in free.get(key, ())]

    for name, at in (located or {}).items():
        take(name, [at] if keys[at] not in ignored else [])
    for at, header in enumerate(map(str.strip, table.header)):
        if layout.of_events or keys[at] in ignored:
            continue
        if header.lower().startswith(ATTRIBUTE):
            take(ATTRIBUTE + header[len(ATTRIBUTE) :].strip(), [at])
        elif option := _OPTION(keys[at]):
            part = "name" if option[2] == "name" else "value"
            take(f"option {option[1] or option[3] or 1} {part}", [at])
    for name, headers in layout.headers.items():
        take(name, named(name, headers))
    for name, headers in general.items():
        if not layout.of_events or name in _OF_ANY_ORDERS:
            found = named(name, headers)
            if name != "price":  # Platforms list the word for the sake of their other prices.
                found = [at for at in found if not is_listed_as_other(layout, table.header[at])]
            take(name, found)
    return places


def _found(table: FileTable) -> str:
    headers = [cell.strip()[:40] for cell in table.header if cell.strip()]
    return f"Its columns are {', '.join(headers[:20])}{', ...' * (len(headers) > 20)}"

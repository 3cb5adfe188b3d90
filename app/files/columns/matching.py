"""Understands a header: which layout it is, and which column holds each field."""

from collections import Counter
from collections.abc import Mapping
from itertools import repeat
from shlex import quote

from app.domain.errors import Problem
from app.domain.values import shown
from app.files.columns.layout import MatchedColumns, keys_of
from app.files.columns.places import find_places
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
            f"the SQL for your platform in the documentation, or {_NAME_IT}. "
            + _as_catalogue(columns)
            + _found(table)
        )
    if not columns.layout.of_events and not columns.places.keys() & {"product_id", "sku"}:
        raise Problem(
            f"has no product_id or sku column, nor user_id, email or order_id; {_NAME_IT}. "
            + _found(table)
        )
    return columns


def _as_catalogue(columns: MatchedColumns) -> str:
    """In some shops, a product's "order number" is the number that one orders it by."""
    if not columns.places.keys().isdisjoint(("user_id", "email", "timestamp")):
        return ""
    option = quote(f"product_id={columns.header('order_id')}")
    return f"If it is a catalogue, pass --column {option}. "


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
    events = MatchedColumns(table, EVENTS, find_places(EVENTS, table, options))
    has_who = any(not events.has_vague_header(name) for name in events.places.keys() & _WHO)
    for layout in platform_layouts():
        if (has_who and not layout.of_events) or not all(
            keys.intersection(keys_of(mark)) for mark in layout.marks
        ):
            continue
        own = find_places(layout, table, options)
        located = layout.locate(table, own) if layout.locate else own
        if located is not None:
            return MatchedColumns(table, layout, find_places(layout, table, options, located))
    return None


def _in_general(table: FileTable, options: ImportOptions) -> MatchedColumns:
    events = MatchedColumns(table, EVENTS, find_places(EVENTS, table, options))
    places = events.places
    vague = set(filter(events.has_vague_header, places)) - options.columns.keys()
    if "user_id" in vague and "email" in places:
        del places["user_id"]  # Customers' names should not be stored as ids.
    is_visitor = "user_id" in places and header_key(events.header("user_id")) == "visitorid"
    # Where a file can name customers, even if this one names none, a visitor is not one.
    has_customers = "email" in places or "userid" in map(header_key, table.header)
    if is_visitor and has_customers and "user_id" not in options.columns:
        places["visitor_id"] = places.pop("user_id")
    # Beside no customer and no quantity, a bare "order" is a product's position in a list.
    who = _WHO if "quantity" in places else _WHO - (vague & {"order_id"})
    if places.keys() & who:
        return events

    products = MatchedColumns(table, PRODUCTS, find_places(PRODUCTS, table, options))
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


def _found(table: FileTable) -> str:
    headers = [cell.strip()[:40] for cell in table.header if cell.strip()]
    return f"Its columns are {', '.join(headers[:20])}{', ...' * (len(headers) > 20)}"

"""Understands a header: which layout it is, and which column holds each field."""

from collections import Counter

from app.domain.errors import Problem
from app.domain.values import shown
from app.files.columns.places import find_places
from app.files.customers import CUSTOMERS
from app.files.layout import Layout, MatchedColumns, keys_of
from app.files.options import ImportOptions, column_option, ignore_option
from app.files.platforms import platform_layouts
from app.files.platforms.general import EVENTS, PRODUCTS
from app.files.readers.table import FileTable, header_key
from app.files.values.cells import ATTRIBUTE, NULLS
from app.files.values.dates import looks_like_date
from app.files.values.numbers import as_number

_WHO = ("user_id", "email", "order_id")
_NAME_IT = "name a column with --column NAME=HEADER"


def _layouts() -> list[Layout]:
    return [EVENTS, PRODUCTS, *platform_layouts()]


def field_names() -> set[str]:
    return {name for layout in _layouts() for name in layout.headers}


def known_headers(*chosen: str) -> set[str]:
    """The keys of every layout's headers, and of those that the user has `chosen`."""
    lists = (headers for layout in _layouts() for headers in layout.headers.values())
    return {*keys_of(*lists), *map(header_key, chosen)} - {""}


def understand(table: FileTable, options: ImportOptions) -> MatchedColumns:
    _require_header(table)
    as_events = MatchedColumns(table, EVENTS, find_places(EVENTS, table, options))
    columns = _of_platform(as_events, options) or _in_general(as_events, options)
    _refuse_repeated_headers(columns)
    if columns.layout.of_events and not columns.has("product_id", "sku", "title"):
        advice = ""
        if columns.has("user_id") and columns.has("email") and not columns.has("order_id"):
            # With further columns it may be a file of events whose product was not recognised.
            if sum(bool(name.strip()) for name in table.header) == 2 or "*" in options.ignored:
                places = {name: columns.places[name] for name in CUSTOMERS.headers}
                return MatchedColumns(table, CUSTOMERS, places)
            advice = f"If it is a list of customers, pass {ignore_option('*')}. "
        if not columns.has("user_id", "email", "timestamp"):
            # In some catalogues, the "order number" is the number that one orders a product by.
            option = column_option("product_id", columns.header("order_id"))
            advice = f"If it is a catalogue, pass {option}. "
        raise Problem(
            "has no line items: no column names a product (product_id or sku), as in a list "
            "of orders with one row each. Export one row for each product in an order, with "
            f"the SQL for your platform in the documentation, or {_NAME_IT}. "
            f"{advice}{_found(table)}"
        )
    if not columns.layout.of_events and not columns.has("product_id", "sku"):
        raise _lacking("product_id or sku column, nor user_id, email or order_id", table)
    return columns


def _refuse_repeated_headers(columns: MatchedColumns) -> None:
    """Two columns may share a header if the unused one is empty or says the same."""
    keys = list(map(header_key, columns.table.header))
    for name, place in columns.places.items():
        alike = (at for at, key in enumerate(keys) if key == keys[place] and at != place)
        pairs = (pair for at in alike for pair in columns.table.pairs(at, place))
        if not name.startswith(ATTRIBUTE) and any(a not in NULLS and a != b for a, b in pairs):
            raise Problem(f"has two columns called {shown(columns.header(name))}; remove one")


def _require_header(table: FileTable) -> None:
    """A first row with a fair share of numbers or dates is data, unless it numbers the columns."""
    cells = [cell.strip() for cell in table.header]
    is_data = 6 * sum(as_number(c) is not None or looks_like_date(c) for c in cells) >= len(cells)
    is_numbered = cells == list(map(str, range(len(cells))))
    is_named = not known_headers().isdisjoint(map(header_key, cells))
    if not any(cells) or (is_data and not is_named and not is_numbered):
        raise Problem(
            "has no header that names its columns; name them in their order, as in "
            "--header user_id,product_id,rating,timestamp"
        )


def _of_platform(as_events: MatchedColumns, options: ImportOptions) -> MatchedColumns | None:
    table = as_events.table
    keys = set(map(header_key, table.header))
    # A file that names customers or orders is not a catalogue, whatever its other columns.
    has_who = any(as_events.has(name) and not as_events.has_vague_header(name) for name in _WHO)
    for layout in platform_layouts():
        is_marked = all(keys.intersection(keys_of(mark)) for mark in layout.marks)
        if is_marked and (layout.of_events or not has_who):
            own = find_places(layout, table, options)
            located = layout.locate(table, own) if layout.locate else own
            if located is not None:
                return MatchedColumns(table, layout, find_places(layout, table, options, located))
    return None


def _in_general(events: MatchedColumns, options: ImportOptions) -> MatchedColumns:
    """A file from no known platform holds events if it names customers or orders."""
    table, places = events.table, events.places
    vague = set(filter(events.has_vague_header, places)) - options.columns.keys()
    if "user_id" in vague and events.has("email"):
        del places["user_id"]  # Customers' names should not be stored as ids.
    # A visitor's id serves as the user's only in a file that has no column for customers.
    has_customers = events.has("email") or "userid" in map(header_key, table.header)
    is_visitor = header_key(events.header("user_id")) == "visitorid"
    if is_visitor and has_customers and "user_id" not in options.columns:
        places["visitor_id"] = places.pop("user_id")
    # With no quantity, a column that is only called "order" is a product's position in a list.
    has_orders = events.has("order_id") and ("order_id" not in vague or events.has("quantity"))
    if has_orders or events.has("user_id", "email"):
        return events

    products = MatchedColumns(table, PRODUCTS, find_places(PRODUCTS, table, options))
    if not products.has("product_id", "sku"):
        return products
    # Events whose customer column was not recognised must not pass for a catalogue.
    like_events = events.has("type", "rating", "quantity", "timestamp")
    is_bare = products.places.keys() <= {"product_id", "sku", "price", "stock", "created_at"}
    no_customer = "user_id, email or order_id column"
    if len(products.places) < 2 or (like_events and is_bare):
        raise _lacking(f"{no_customer} for events, nor a title for products", table)
    if like_events and _repeats_products(products):
        raise _lacking(f"{no_customer} though it repeats products as events do", table)
    return products


def _repeats_products(products: MatchedColumns) -> bool:
    """A product's variants repeat its id too, but have options or lack a title."""
    if products.has("option 1 value", "variant_name", "surcharge"):
        return False
    id_at = products.places["product_id" if products.has("product_id") else "sku"]
    pairs = products.table.pairs(id_at, products.places.get("title", id_at))
    rows = Counter(pair[0] for pair in pairs if NULLS.isdisjoint(pair))
    return len(rows) < 0.9 * rows.total()


def _lacking(what: str, table: FileTable) -> Problem:
    return Problem(f"has no {what}; {_NAME_IT}. {_found(table)}")


def _found(table: FileTable) -> str:
    headers = [cell.strip()[:40] for cell in table.header if cell.strip()]
    return f"Its columns are {', '.join(headers[:20])}{', ...' * (len(headers) > 20)}"

"""Hands out a file's checked events in batches, sorted so that a database writes them quickly."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import compress, islice
from typing import Any, NamedTuple

from app.domain.events import Event, EventColumns, Kind, gather
from app.domain.orders import Order, Return
from app.domain.records import Record
from app.domain.users import Address
from app.domain.values import NOBODY
from app.files.events.conditions import (
    IS_ORDER_LINE,
    IS_PURCHASE,
    IS_RATING,
    IS_RETURN,
    IS_STANDALONE,
    IS_VOID,
)
from app.files.events.workspace import Workspace
from app.files.findings import Findings

TURN_SECONDS = 0.12
"""How long a batch should take to store, which is how long a live write waits behind it."""
FEWEST_ROWS, MOST_ROWS = 2_000, 50_000


# The SQL for each field of `EventColumns`.
_KEY = {
    "user_ids": f"coalesce(user_id, '{NOBODY}')",
    "kinds": "kind",
    "times": 'coalesce("at", 0)',
    "product_ids": "product_id",
}
_OPTIONAL = {
    "quantities": "quantity",
    "prices": "price",
    "currencies": "currency",
    "event_ids": "event_id",
    "recommendation_ids": "recommendation_id",
    "visitor_ids": "visitor_id",
}
_VOID_ORDERS = f"SELECT DISTINCT order_id FROM all_events WHERE {IS_ORDER_LINE} AND order_is_void"


class RecordBatch(NamedTuple):
    records: Sequence[Record]
    rows: int
    """How many of the file's rows they stand for."""


Batches = Iterator[RecordBatch]


def count_events(workspace: Workspace, table: str, findings: Findings) -> None:
    """Counts what will be stored of one file, and remarks on the rows that add nothing."""
    rows = f"FROM {table} WHERE fault IS NULL AND NOT {IS_VOID}"
    is_zero = f"({IS_PURCHASE} AND quantity IS NOT DISTINCT FROM 0)"
    for remark, condition in {
        "not counted, as another row says that the order does not": (
            f"{IS_ORDER_LINE} AND order_id IN ({_VOID_ORDERS})"
        ),
        "left out, as it names no product": "product_id IS NULL",
        "not counted, as the quantity is 0": is_zero,
    }.items():
        workspace.note(findings, remark, f"{rows} AND {condition}")
        rows += f" AND NOT ({condition})"
    kinds = workspace.run(f"SELECT kind, count(*) {rows} AND {IS_STANDALONE} GROUP BY 1 ORDER BY 1")
    [(orders, lines)] = workspace.run(
        f"SELECT count(DISTINCT order_id), count(*) {rows} AND {IS_ORDER_LINE}"
    )
    returns = workspace.one(f"SELECT count(*) FROM {table} WHERE {IS_RETURN}")
    findings.counts = Counter({Kind(kind).label: count for kind, count in kinds})
    findings.counts += Counter({"order": orders, "order line": lines, "return": returns})


def event_parts(workspace: Workspace, tables: Collection[str], lacks_rows: bool) -> list[Batches]:
    """All files' records, in parts that each begin with a sort, which may take long.

    Returns and addresses come last, since their purchases may be in another file.
    """
    return [
        *(part(workspace, table) for table in tables for part in (_by_column, _ratings)),
        _orders(workspace, lacks_rows),
        _void_orders(workspace),
        *(_returns(workspace, table) for table in tables),
        _addresses(workspace),
    ]


def _by_column(workspace: Workspace, table: str) -> Batches:
    """Views, carts, dislikes and purchases with no order, with only the columns in use."""
    rows = f"FROM {table} WHERE {IS_STANDALONE} AND NOT {IS_RATING}"
    filled = ", ".join(f"count({column})" for column in _OPTIONAL.values())
    [(repeats, *counts)] = workspace.run(f"SELECT count(repeat), {filled} {rows}")
    columns = _KEY | dict(compress(_OPTIONAL.items(), counts))
    if repeats:
        columns["repeats"] = "coalesce(repeat, 0)"

    def records(page: list[Any]) -> list[Record]:
        lists = map(list, zip(*page, strict=True))
        return [EventColumns(**dict(zip(columns, lists, strict=True)))]

    sql = f"SELECT {', '.join(columns.values())} {rows} ORDER BY 1, 2, 3, 4"
    yield from paced(workspace.stream(sql), records)


def _ratings(workspace: Workspace, table: str) -> Batches:
    sql = f"""
        SELECT user_id, product_id, kind, "at", rating
        FROM {table} WHERE {IS_STANDALONE} AND {IS_RATING} ORDER BY user_id, line
    """
    yield from paced(workspace.records(Event, sql), list)


def _orders(workspace: Workspace, lacks_rows: bool) -> Batches:
    """An order with a bad row keeps its other stored lines, where any other order is replaced.

    If a file `lacks_rows` that were too broken to tell their order, every order keeps its lines.
    """
    bad = "SELECT DISTINCT order_id FROM all_events WHERE fault IS NOT NULL"
    partial_orders = {order_id for (order_id,) in workspace.run(bad)}

    def records(lines: list[Event]) -> Sequence[Record]:
        orders = gather(lines, whole=not lacks_rows)
        for order in orders if partial_orders else ():
            if isinstance(order, Order) and order.order_id in partial_orders:
                order.whole = False
        return orders

    sql = f"""
        SELECT order_id, user_id, product_id, kind, "at", price, currency, recommendation_id,
            visitor_id, if(line_is_void, 0, quantity) AS quantity
        FROM all_events
        WHERE {IS_ORDER_LINE} AND product_id IS NOT NULL AND order_id NOT IN ({_VOID_ORDERS})
        ORDER BY order_id, file, line
    """
    lines = workspace.records(Event, sql)
    yield from paced(lines, records, lambda one, other: one.order_id == other.order_id)


def _void_orders(workspace: Workspace) -> Batches:
    voided = workspace.stream(f"{_VOID_ORDERS} ORDER BY 1")
    yield from paced((Order(order_id, {}) for (order_id,) in voided), list)


def _returns(workspace: Workspace, table: str) -> Batches:
    """The return of a purchase that never counted must not come off another purchase."""
    is_void = "(row.line_is_void OR row.order_is_void)"
    never_counted = f"""
        {is_void} AND row.order_id IS NOT NULL OR EXISTS (
            FROM all_events AS sale WHERE (sale.line_is_void OR sale.order_is_void)
            AND NOT sale.is_return AND sale.product_id = row.product_id
            AND coalesce('order ' || sale.order_id, 'user ' || sale.user_id) =
                coalesce('order ' || row.order_id, if({is_void}, 'user ' || row.user_id, ''))
        )
    """
    sql = f"""
        SELECT user_id, product_id, "at", order_id, sum(quantity) AS quantity,
            bool_or({never_counted}) AS own_order_only
        FROM (FROM {table} WHERE {IS_RETURN}) AS row
        GROUP BY 1, 2, 3, 4 ORDER BY user_id, "at", order_id, product_id
    """
    yield from paced(workspace.records(Return, sql), list)


def _addresses(workspace: Workspace) -> Batches:
    """The address of each customer's latest purchase. Their rows were counted as purchases."""
    sql = f"""
        SELECT user_id, arg_max(email_hash, (coalesce("at", 0), file, line)) AS email_hash,
            max("at") AS "at"
        FROM all_events
        WHERE fault IS NULL AND {IS_PURCHASE} AND NOT {IS_VOID} AND email_hash <> user_id
        GROUP BY user_id ORDER BY user_id
    """
    yield from (batch._replace(rows=0) for batch in paced(workspace.records(Address, sql), list))


def paced[T](
    rows: Iterator[T],
    records: Callable[[list[T]], Sequence[Record]],
    belong_together: Callable[[T, T], bool] = lambda one, other: False,
) -> Batches:
    """Sizes each batch by how long the caller took to store the last, which suits any database."""
    size = FEWEST_ROWS
    page = list(islice(rows, size))
    while page:
        following = list(islice(rows, 1))
        while following and belong_together(page[-1], following[0]):
            page += following
            following = list(islice(rows, 1))
        batch, started = RecordBatch(records(page), len(page)), time.perf_counter()
        yield batch
        pace = TURN_SECONDS / max(time.perf_counter() - started, TURN_SECONDS / 2)
        size = min(max(int(size * pace), FEWEST_ROWS), MOST_ROWS)
        page = [*following, *islice(rows, size)]

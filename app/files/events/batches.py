"""Hands out a file's checked events in batches, sorted so that a database writes them quickly."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from app.domain.events import Event, EventColumns, Kind, gather
from app.domain.orders import Order, Return
from app.domain.records import Record
from app.domain.values import NOBODY
from app.files.events.checks import IS_ORDER_LINE
from app.files.events.repeats import IS_LONE
from app.files.events.workspace import Workspace
from app.files.findings import Findings

TURN_SECONDS = 0.12
"""How long a batch should take to store, which is how long a live write waits behind it."""
FEWEST_ROWS, MOST_ROWS = 2_000, 50_000

T = TypeVar("T")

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
_ORDER_LINES = f"FROM all_events WHERE fault IS NULL AND {IS_ORDER_LINE}"
_VOID_ORDERS = f"SELECT DISTINCT order_id {_ORDER_LINES} AND is_void"


class RecordBatch(NamedTuple):
    records: Sequence[Record]
    rows: int
    """How many of the file's rows they stand for."""


class CheckedEvents:
    """One file's events, once the orders of all files are joined."""

    def __init__(self, workspace: Workspace, table: str) -> None:
        self._workspace, self._table = workspace, table
        self._returns = f"FROM {table} WHERE fault IS NULL AND product_id IS NOT NULL AND is_return"
        self._others = f"FROM {table} WHERE {IS_LONE}"

    def report(self, findings: Findings) -> None:
        """Counts what will be stored, and remarks on the rows that add nothing."""
        run, note = self._workspace.run, partial(self._workspace.note, findings)
        sound = f"FROM {self._table} WHERE fault IS NULL AND NOT (is_unpaid OR is_void)"
        is_voided = f"({IS_ORDER_LINE} AND order_id IN ({_VOID_ORDERS}))"
        is_none = f"(kind = {Kind.PURCHASE:d} AND quantity IS NOT DISTINCT FROM 0)"
        note("not counted, as another row says that the order does not", f"{sound} AND {is_voided}")
        sound += f" AND NOT {is_voided}"
        note("left out, as it names no product", f"{sound} AND product_id IS NULL")
        sound += " AND product_id IS NOT NULL"
        note("not counted, as the quantity is 0", f"{sound} AND {is_none}")
        kinds = run(f"SELECT kind, count(*) {self._others} AND NOT {is_none} GROUP BY 1 ORDER BY 1")
        [(orders, lines)] = run(f"""
            SELECT count(DISTINCT order_id), count(*) {sound} AND NOT {is_none} AND {IS_ORDER_LINE}
        """)
        returns = self._workspace.one(f"SELECT count(*) {self._returns}")
        findings.counts = Counter({Kind(kind).label: count for kind, count in kinds})
        findings.counts += Counter({"order": orders, "order line": lines, "return": returns})

    def parts(self) -> list[Callable[[], Iterator[RecordBatch]]]:
        """Each begins with a sort, which may take long."""
        return [self._by_column, self._ratings]

    def returns(self) -> Iterator[RecordBatch]:
        """They are stored last, since the purchases may be in another file.

        The return of a purchase that never counted must not come off another one.
        """
        is_flagged = "(row.is_void OR row.is_unpaid)"
        never_counted = f"""
            {is_flagged} AND row.order_id IS NOT NULL OR EXISTS (
                FROM all_events AS sale WHERE (sale.is_void OR sale.is_unpaid)
                AND NOT sale.is_return AND sale.product_id = row.product_id
                AND coalesce('order ' || sale.order_id, 'user ' || sale.user_id) =
                    coalesce('order ' || row.order_id, if({is_flagged}, 'user ' || row.user_id, ''))
            )
        """
        sql = f"""
            SELECT user_id, product_id, "at", order_id, sum(quantity) AS quantity,
                bool_or({never_counted}) AS own_order_only
            FROM (SELECT * {self._returns}) AS row
            GROUP BY 1, 2, 3, 4 ORDER BY user_id, "at", order_id, product_id
        """
        return paced(self._workspace.records(Return, sql), list)

    def _by_column(self) -> Iterator[RecordBatch]:
        """Views, carts, dislikes and purchases with no order, with only the columns in use."""
        rows = f"{self._others} AND kind <> {Kind.RATING:d}"
        filled = ", ".join(f"count({column})" for column in _OPTIONAL.values())
        [(repeats, *counts)] = self._workspace.run(f"SELECT count(repeat), {filled} {rows}")
        columns = _KEY | {
            name: _OPTIONAL[name] for name, n in zip(_OPTIONAL, counts, strict=True) if n
        }
        if repeats:
            columns["repeats"] = "coalesce(repeat, 0)"

        def records(page: list[Any]) -> list[Record]:
            lists = map(list, zip(*page, strict=True))
            return [EventColumns(**dict(zip(columns, lists, strict=True)))]

        sql = f"SELECT {', '.join(columns.values())} {rows} ORDER BY 1, 2, 3, 4"
        return paced(self._workspace.stream(sql), records)

    def _ratings(self) -> Iterator[RecordBatch]:
        sql = f"""
            SELECT user_id, product_id, kind, "at", rating
            {self._others} AND kind = {Kind.RATING:d} ORDER BY user_id, line
        """
        return paced(self._workspace.records(Event, sql), list)


def void_orders(workspace: Workspace) -> Iterator[RecordBatch]:
    voided = workspace.stream(f"{_VOID_ORDERS} ORDER BY 1")
    return paced((Order(order_id, {}) for (order_id,) in voided), list)


def whole_orders(workspace: Workspace, lacks_rows: bool) -> Iterator[RecordBatch]:
    """An order with a bad row keeps its other stored lines.

    So does every order if a file `lacks_rows` that were too broken to tell their order.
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
            visitor_id, if(is_unpaid, 0, quantity) AS quantity
        {_ORDER_LINES} AND product_id IS NOT NULL AND order_id NOT IN ({_VOID_ORDERS})
        ORDER BY order_id, file, line
    """
    lines = workspace.records(Event, sql)
    return paced(lines, records, lambda one, other: one.order_id == other.order_id)


def paced(
    rows: Iterator[T],
    records: Callable[[list[T]], Sequence[Record]],
    belong_together: Callable[[T, T], bool] = lambda one, other: False,
) -> Iterator[RecordBatch]:
    """Each batch is sized by the time that the caller took over the last, on any database."""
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

"""Hands out a file's checked events in batches, sorted so that a database writes them quickly."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from app.domain.events import Event, EventColumns, Kind, gather
from app.domain.orders import Order, Return
from app.domain.records import Record
from app.domain.values import NOBODY
from app.files.events.checks import IS_ORDER_LINE
from app.files.events.workspace import Workspace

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
}
_IDENTITY = """
    user_id, event_id, if(event_id IS NULL, kind, NULL), if(event_id IS NULL, product_id, NULL),
    if(event_id IS NULL, coalesce("at", -line), NULL)
"""
"""Of the rows that agree in these, only the last counts."""


class RecordBatch(NamedTuple):
    records: Sequence[Record]
    rows: int
    """How many of the file's rows they stand for."""


class CheckedEvents:
    def __init__(self, workspace: Workspace, table: str) -> None:
        self._workspace, self._table = workspace, table
        good = f"FROM {table} WHERE fault IS NULL"
        self._voided = f"SELECT DISTINCT order_id {good} AND {IS_ORDER_LINE} AND is_void"
        named = f"{good} AND product_id IS NOT NULL"
        self._lines = f"{named} AND {IS_ORDER_LINE} AND order_id NOT IN ({self._voided})"
        self._returns = f"{named} AND is_return"
        self._others = f"{named} AND NOT (is_unpaid OR is_void OR is_return OR {IS_ORDER_LINE})"
        self.good_rows: int = workspace.one(f"SELECT count(*) {good}")

    def counts(self) -> Counter[str]:
        run = self._workspace.run
        kinds = run(f"SELECT kind, count(*) {self._others} GROUP BY 1 ORDER BY 1")
        counts = Counter({Kind(kind).label: count for kind, count in kinds})
        pairs = f"SELECT DISTINCT order_id, product_id {self._lines} AND NOT is_unpaid"
        [(orders, lines)] = run(f"SELECT count(DISTINCT order_id), count(*) FROM ({pairs})")
        returns = self._workspace.one(f"SELECT count(*) {self._returns}")
        return counts + Counter({"order": orders, "order line": lines, "return": returns})

    def parts(self) -> list[Callable[[], Iterator[RecordBatch]]]:
        """Each begins with a sort, which may take long."""
        return [self._by_column, self._ratings, self._orders, self._void_orders]

    def returns(self) -> Iterator[RecordBatch]:
        """They are stored last, since the purchases may be in another file."""
        sql = f"""
            SELECT user_id, product_id, "at", order_id, sum(quantity) AS quantity
            {self._returns} GROUP BY ALL ORDER BY user_id, "at", order_id, product_id
        """
        return paced(self._workspace.records(Return, sql), list)

    def _by_column(self) -> Iterator[RecordBatch]:
        """Views, carts, dislikes and purchases with no order, with only the columns in use."""
        rows = f"{self._others} AND kind <> {Kind.RATING:d}"
        filled = ", ".join(f"count({column})" for column in _OPTIONAL.values())
        [(undated, *counts)] = self._workspace.run(
            f'SELECT count(*) - count("at"), {filled} {rows}'
        )
        columns = _KEY | {
            name: _OPTIONAL[name] for name, n in zip(_OPTIONAL, counts, strict=True) if n
        }
        if undated:  # Identical undated rows are numbered, so each counts and a reload adds none.
            alike = ", ".join([*_KEY.values(), "event_id"])
            repeat = f"row_number() OVER (PARTITION BY {alike} ORDER BY line) - 1"
            columns["repeats"] = f'if("at" IS NULL AND event_id IS NULL, {repeat}, 0)'
        sql = f"SELECT {', '.join(columns.values())} {rows}"
        if any(counts):
            last = f"row_number() OVER (PARTITION BY {_IDENTITY} ORDER BY line DESC) = 1"
            sql += f" QUALIFY {last}"

        def records(page: list[Any]) -> list[Record]:
            lists = map(list, zip(*page, strict=True))
            return [EventColumns(**dict(zip(columns, lists, strict=True)))]

        # Once sorted, a row's copies follow it, which spares the memory that DISTINCT would take.
        sorted_rows = self._workspace.stream(f"{sql} ORDER BY 1, 2, 3, 4")
        return paced(map(itemgetter(0), groupby(sorted_rows)), records)

    def _ratings(self) -> Iterator[RecordBatch]:
        sql = f"""
            SELECT user_id, product_id, kind, "at", rating
            {self._others} AND kind = {Kind.RATING:d} ORDER BY user_id, line
        """
        return paced(self._workspace.records(Event, sql), list)

    def _void_orders(self) -> Iterator[RecordBatch]:
        voided = self._workspace.stream(f"{self._voided} ORDER BY 1")
        return paced((Order(order_id, {}) for (order_id,) in voided), list)

    def _orders(self) -> Iterator[RecordBatch]:
        """An order with a bad row keeps its other stored lines."""
        bad = f"SELECT DISTINCT order_id FROM {self._table} WHERE fault IS NOT NULL"
        partial_orders = {order_id for (order_id,) in self._workspace.run(bad)}

        def records(lines: list[Event]) -> Sequence[Record]:
            orders = gather(lines, whole=True)
            for order in orders if partial_orders else ():
                if isinstance(order, Order) and order.order_id in partial_orders:
                    order.whole = False
            return orders

        sql = f"""
            SELECT order_id, user_id, product_id, kind, "at", price, currency, recommendation_id,
                if(is_unpaid, 0, quantity) AS quantity
            {self._lines} ORDER BY order_id, line
        """
        lines = self._workspace.records(Event, sql)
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

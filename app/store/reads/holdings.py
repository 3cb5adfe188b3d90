"""Which products and orders the store holds, for a shop to compare with its own."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Select, bindparam, func, or_, select

from app.store.database import Database
from app.store.database.dialects import Row, among
from app.store.rows import NO_LINES
from app.store.tables import orders, products

PAGE = 500


class Listing:
    """The rows of a statement whose first column is their id, a page at a time or by their ids."""

    def __init__(self, statement: Select[Any]) -> None:
        key = statement.selected_columns[0]
        self._page = statement.where(key > bindparam("after")).order_by(key).limit(PAGE)
        self._some = statement.where(among(key))

    def page(self, database: Database, after: str) -> Sequence[Row]:
        return database.rows(self._page, after=after)

    def among(self, database: Database, ids: Collection[str]) -> Sequence[Row]:
        return database.rows(self._some, keys=set(ids)) if ids else ()


_IS_LIVE = products.c.deleted == 0
_HAS_LINES = orders.c["items"] != NO_LINES

PRODUCTS = Listing(select(products.c.id).where(_IS_LIVE))
AVAILABLE_PRODUCTS = Listing(select(products.c.id).where(_IS_LIVE, products.c.available != 0))
# A cancelled order is left out, but not one that the shop sent with all of its lines refunded.
ORDERS = Listing(
    select(orders.c.id, orders.c.user_id, orders.c.version, orders.c.erased).where(
        or_(_HAS_LINES, orders.c.version.is_not(None), orders.c.erased != 0)
    )
)
_COUNTS = select(
    select(func.count()).where(_IS_LIVE).scalar_subquery(),
    select(func.count()).where(_HAS_LINES).scalar_subquery(),
)


def count_products_and_orders(database: Database) -> tuple[int, int]:
    ((product_count, order_count),) = database.rows(_COUNTS)
    return product_count, order_count

"""Writing orders."""

from collections.abc import Sequence
from itertools import starmap

from msgspec.structs import replace

from app.domain.errors import Invalid
from app.domain.orders import (
    MOST_LINES,
    Cancellation,
    Order,
    deleted_revision,
    is_stale,
    next_lines,
    was_counted,
)
from app.domain.values import GUEST_PREFIX, NOBODY, shown
from app.store.codecs import decode_items, encode_items
from app.store.proof.sales import erase_sales, order_name, purchase_of_order, write_sales
from app.store.rows import NO_LINES, Erased, OrderRow
from app.store.tables import orders
from app.store.writes.deletions import Deleted, deleted_at, predates, record_deletions
from app.store.writes.transaction import WriteTransaction


def write_orders(write: WriteTransaction, records: Sequence[Order | Cancellation]) -> None:
    found = write.session.find(OrderRow, orders.c.id, {record.order_id for record in records})
    stored = {row.id: row for row in found}
    customers = [each.user_id for each in records if isinstance(each, Order) and each.user_id]
    write.load_users(customers + [row.user_id for row in found if row.user_id])
    deletions = _Deletions(write, found, customers)
    written, accepted = {}, []
    for record in records:
        was = stored.get(record.order_id)
        if isinstance(record, Cancellation):
            if was and was.erased:
                continue
            revision = deleted_revision(was.revision if was else None, write.now)
            record = Order(record.order_id, {}, revision=revision)
        elif deletions.would_be_undone(was, record):
            write.ignored.append(record)
            continue
        if row := _next_row(write, was, record):
            stored[row.id] = written[row.id] = row
            if was and was.items != row.items == NO_LINES and record.revision:
                deletions.record_cancellation(was)
        accepted.append((record, was, stored[record.order_id]))
    write.session.save(orders, [written[order_id] for order_id in sorted(written)])
    write_sales(write, starmap(purchase_of_order, accepted))


def erase_orders(write: WriteTransaction, rows: Sequence[OrderRow], mark: Erased) -> None:
    """An order's id stays, so that the order is known when the shop sends it again."""
    write.load_users([row.user_id for row in rows])
    for row in rows:
        write.count_order(-1, row, decode_items(row.items))
    write.session.save(orders, [OrderRow(row.id, erased=int(mark)) for row in rows])
    erase_sales(write, [order_name(row.id) for row in rows])
    record_deletions(write, Deleted.ERASED_ORDER, {row.id: row.at for row in rows})


class _Deletions:
    """The erasures and cancellations that bear on the orders of one write."""

    def __init__(
        self, write: WriteTransaction, stored: Sequence[OrderRow], customers: Sequence[str]
    ) -> None:
        empty = [row.id for row in stored if row.items == NO_LINES]
        self._write = write
        self._users = deleted_at(write, Deleted.USER, customers)
        self._erased = deleted_at(write, Deleted.ERASED_ORDER, empty)
        self._cancelled = deleted_at(write, Deleted.CANCELLED_ORDER, empty)

    def record_cancellation(self, row: OrderRow) -> None:
        self._cancelled |= record_deletions(self._write, Deleted.CANCELLED_ORDER, {row.id: row.at})

    def would_be_undone(self, was: OrderRow | None, order: Order) -> bool:
        """Whether this order is old data that would bring back something deleted."""
        if predates(self._write, order.at, self._users.get(order.user_id or "")):
            return True
        if was is None or was.items != NO_LINES:
            return False
        if was.erased:
            is_later = order.at is not None and order.at >= self._erased.get(was.id, 0)
            return not is_later and not self._is_another_customers(was, order)
        # A source that sends a version or a revision knows that this copy follows the cancellation.
        is_unversioned = bool(order.lines) and order.version is None and order.revision is None
        return is_unversioned and predates(self._write, order.at, self._cancelled.get(was.id))

    def _is_another_customers(self, was: OrderRow, order: Order) -> bool:
        user_id = order.user_id or NOBODY
        if was.erased == Erased.CUSTOMER_UNKNOWN or user_id == NOBODY or user_id in self._users:
            return False
        # A shop that has deleted a customer's account sends their old orders as a guest's.
        is_old = predates(self._write, order.at, self._erased.get(was.id))
        return not (is_old and user_id.startswith(GUEST_PREFIX))


def _next_row(write: WriteTransaction, stored: OrderRow | None, order: Order) -> OrderRow | None:
    """The order's new row, already counted, or None if nothing changes."""
    was = stored if stored and not stored.erased else OrderRow(order.order_id)
    if is_stale(order.revision, was.revision, write.now):
        return None
    was_lines = decode_items(was.items) if stored else {}
    lines = next_lines(was_lines, order, was is stored and was_counted(was.revision))
    if len(lines) > MOST_LINES:
        raise Invalid(f"order {shown(was.id)} would have over {MOST_LINES:,} lines")
    user_id = order.user_id or NOBODY
    row = OrderRow(
        id=was.id,
        user_id=was.user_id if user_id == NOBODY else write.resolve(user_id),
        at=order.at or (was.at if was_lines else was.at or write.default_time),
        items=was.items if lines == was_lines else encode_items(lines).decode(),
        revision=order.revision or was.revision,
        currency=order.currency or was.currency,
        version=order.version,
    )
    if stored and replace(row, version=stored.version) == stored:
        return None if order.version in (None, stored.version) else row
    if was_lines:
        write.count_order(-1, was, was_lines)
    if lines:
        write.count_order(1, row, lines)
    return row

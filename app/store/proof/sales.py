"""The orders placed during an experiment, each in its visitor's group."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import bindparam, select

from app.domain.events import Event, Kind
from app.domain.money import revenue_of
from app.domain.orders import Line, Order
from app.domain.proof.experiment import ANONYMOUS, Experiment, Group, Sale, visitor_of
from app.domain.proof.forecast import RecentOrders, summarise_orders
from app.domain.values import DAY
from app.store.codecs import decode_items, id_digest
from app.store.database import Database
from app.store.proof.experiments import read_experiments
from app.store.rows import EventRow, OrderRow, SaleRow
from app.store.tables import experiment_sales, orders
from app.store.writes.deletions import Deleted, deleted_at, predates
from app.store.writes.transaction import WriteTransaction

RECENT_DAYS = 90
MOST_RECENT_ORDERS = 5_000
_S = experiment_sales.c
_OF_EXPERIMENT = select(_S.visitor, _S.currency, _S.revenue, _S.in_group).where(
    _S.experiment == bindparam("number"), _S.revenue.is_not(None)
)
_LATEST_ORDERS = (
    select(orders.c.at, orders.c.user_id, orders.c.currency, orders.c["items"])
    .where(orders.c.at.between(bindparam("first"), bindparam("last")))
    .order_by(orders.c.at.desc())
    .limit(MOST_RECENT_ORDERS)
)


class Purchase(NamedTuple):
    """An order, or a purchase with no order, as a write leaves it."""

    name: str
    former_name: str
    """Its name before this write. A purchase with no order is named by its row's key."""
    at: int | None
    is_new: bool
    """Whether this write brought it, or changed its time."""
    currency: str | None
    lines: Iterable[Line]
    customer: str | None
    user_id: str | None
    """The id as sent, but only if this write set the customer. So neither a merge nor importing an
    export moves a purchase to another group."""
    visitor_id: str | None


def purchase_of_order(order: Order, was: OrderRow | None, row: OrderRow) -> Purchase:
    is_new = was is None or was.at != row.at
    return Purchase(
        name=order_name(row.id),
        former_name=order_name(row.id),
        at=row.at,
        is_new=is_new,
        currency=row.currency,
        lines=decode_items(row.items).values(),
        customer=row.user_id,
        user_id=order.user_id if is_new or (was and was.user_id != row.user_id) else None,
        visitor_id=order.visitor_id,
    )


def purchase_of_event(event: Event, was: EventRow | None, row: EventRow, customer: str) -> Purchase:
    is_new = was is None or (was.kind, was.at) != (row.kind, row.at)
    return Purchase(
        name=event_name(customer, row),
        former_name=event_name(customer, was or row),
        # An `event_id` may have been sent again with another type.
        at=row.at if row.kind == Kind.PURCHASE else None,
        is_new=is_new,
        currency=row.currency,
        lines=[Line(row.quantity or 0, row.price)],
        customer=customer,
        user_id=event.user_id if is_new else None,
        visitor_id=event.visitor_id,
    )


def order_name(order_id: str) -> str:
    return f"order\0{order_id}"


def event_name(customer: str, row: EventRow) -> str:
    return f"event\0{customer}\0{row.kind}\0{row.at}\0{row.product_id}\0{row.nth}"


def write_sales(write: WriteTransaction, purchases: Iterable[Purchase]) -> None:
    """`purchases` is not read in a store that never had an experiment."""
    experiments = read_experiments(write.session)
    if not experiments:
        return
    named = [(id_digest(each.former_name), each) for each in purchases]
    rows = {row.id: row for row in write.session.find(SaleRow, _S.id, dict(named))}
    stored = set(rows)
    visitor_ids = {each.visitor_id for _, each in named if each.visitor_id}
    erased = deleted_at(write, Deleted.USER, visitor_ids)
    for former_id, purchase in named:
        held = rows.pop(former_id, None)
        if row := _sale_of(purchase, held, experiments):
            visitor = visitor_of(purchase.visitor_id, None if row.visitor else purchase.user_id)
            if visitor and not predates(write, purchase.at, erased.get(visitor)):
                (experiment,) = (each for each in experiments if each.number == row.experiment)
                row.visitor, row.in_group = id_digest(visitor), int(experiment.group_of(visitor))
            elif purchase.visitor_id == ANONYMOUS:
                row.visitor, row.in_group = None, int(Group.UNASSIGNED)
            rows[row.id] = row
    if gone := stored - rows.keys():
        write.session.delete(_S.id, gone)
    write.session.save(experiment_sales, list(rows.values()))


def _sale_of(
    purchase: Purchase, held: SaleRow | None, experiments: Sequence[Experiment]
) -> SaleRow | None:
    """Only a new time moves a purchase into an experiment or out of it. So a sale that was erased
    with its visitor does not return when the purchase is sent again."""
    row = held
    if purchase.is_new or (held and held.revenue is None):
        covering = [each.number for each in experiments if each.covers(purchase.at or 0)]
        if held is None or held.experiment not in covering:
            row = SaleRow("", covering[0]) if covering else None
    if row is None:
        return None
    row.id, row.currency = id_digest(purchase.name), purchase.currency
    row.customer = purchase.customer and id_digest(purchase.customer)
    lines = [line for line in purchase.lines if line.quantity]
    row.revenue = str(_revenue(lines)) if lines else None
    return row


def move_sales(write: WriteTransaction, names: Mapping[str, str]) -> None:
    """`names` maps each purchase's old name to its new one."""
    ids = {id_digest(old): id_digest(new) for old, new in names.items()}
    if ids and (rows := write.session.find(SaleRow, _S.id, ids)):
        write.session.delete(_S.id, ids)
        write.session.save(experiment_sales, [replace(row, id=ids[row.id]) for row in rows])


def erase_sales(write: WriteTransaction, names: Iterable[str]) -> None:
    write.session.delete(_S.id, map(id_digest, names))


def read_sales(database: Database, number: int) -> list[Sale]:
    groups = list(Group)
    return [
        Sale(visitor, currency, int(revenue), groups[group])
        for visitor, currency, revenue, group in database.rows(_OF_EXPERIMENT, number=number)
    ]


def read_recent_orders(database: Database) -> RecentOrders | None:
    """The shop's latest orders, whether or not an experiment ran."""
    now = int(time.time())
    rows = database.rows(_LATEST_ORDERS, first=now - RECENT_DAYS * DAY, last=now)
    sales = [
        Sale(user_id, currency, _revenue(decode_items(items).values()))
        for _, user_id, currency, items in rows
    ]
    return summarise_orders(sales, days=max((now - rows[-1][0]) / DAY, 1)) if rows else None


def _revenue(lines: Iterable[Line]) -> int:
    return sum(revenue_of(line.quantity, line.price) for line in lines)

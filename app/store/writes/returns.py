"""Taking returned units off earlier purchases, once however often a return is sent."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import select

from app.domain.events import Kind
from app.domain.orders import Line, Order, Return
from app.store.codecs import as_json, decode_items, id_digest
from app.store.database.dialects import among
from app.store.rows import NO_LINES, EventRow, OrderRow
from app.store.tables import events, orders, returns
from app.store.writes.events import write_events
from app.store.writes.orders import write_orders
from app.store.writes.transaction import WriteTransaction

_KNOWN = select(returns).where(among(returns.c.id))
_PURCHASES = select(events).where(among(events.c.user_number), events.c.kind == int(Kind.PURCHASE))


class _Taken(Struct, array_like=True):
    """What a return took from one purchase. A purchase imported again is cut back to `left`."""

    purchase: str
    quantity: float
    left: float


class _Purchase(Struct, eq=False):
    key: str
    row: OrderRow | EventRow
    user_id: str | None
    product_id: str
    quantity: float


def write_returns(write: WriteTransaction, records: Sequence[Return]) -> None:
    keys = list(map(_key, records))
    found = write.session.rows(_KNOWN, keys=set(keys))
    known = {key: msgspec.json.decode(taken, type=list[_Taken]) for key, taken in found}
    by_user, by_order, emptied = _purchases(write, records)
    changed: list[_Purchase] = []
    for key, record in zip(keys, records, strict=True):
        own = by_order.get((record.order_id, record.product_id), [])
        bought = by_user.get(
            (record.user_id and write.resolve(record.user_id), record.product_id), []
        )
        earlier = [each for each in bought if not record.at or (each.row.at or 0) <= record.at]
        taken = known.setdefault(key, [])
        # An order with no lines was cancelled or refunded, so its return is already off.
        is_own = own or record.own_order_only or record.order_id in emptied
        is_own = is_own or any(each.purchase == f"order {record.order_id}" for each in taken)
        changed += _take(record.quantity, own if is_own else earlier, taken)
        if not taken:
            write.ignored.append(record)
    write.session.upsert(returns, [(key, as_json(taken)) for key, taken in known.items() if taken])
    _save(write, list(dict.fromkeys(changed)))


def _take(quantity: float, purchases: list[_Purchase], taken: list[_Taken]) -> list[_Purchase]:
    """Reduces the purchases in turn, notes it in `taken`, and returns the changed purchases."""
    changed = []
    ceilings = {each.purchase: each.left for each in taken}
    quantity -= sum(each.quantity for each in taken)
    for purchase in purchases:
        left = min(purchase.quantity, ceilings.get(purchase.key, purchase.quantity))
        if (share := min(left, quantity)) > 0:
            left, quantity = left - share, quantity - share
            taken.append(_Taken(purchase.key, share, left))
        if left != purchase.quantity:
            purchase.quantity = left
            changed.append(purchase)
    return changed


def _key(record: Return) -> str:
    return id_digest(as_json([record.user_id, record.product_id, record.at, record.order_id]))


_Index = dict[tuple[str | None, str], list[_Purchase]]


def _purchases(
    write: WriteTransaction, records: Sequence[Return]
) -> tuple[_Index, _Index, set[str]]:
    """Returns the stored purchases by customer and product, the same by order and product, and the
    ids of the orders that have no lines. Purchases are listed latest first."""
    user_ids = {record.user_id for record in records if record.user_id}
    write.load_users(user_ids)
    customers = {user.number: user.id for user in write.users(map(write.resolve, user_ids))}
    order_ids = {record.order_id for record in records if record.order_id}
    rows = write.session.find(OrderRow, orders.c.user_id, customers.values())
    rows += write.session.find(OrderRow, orders.c.id, order_ids)
    returned = {record.product_id for record in records}
    purchases = [
        _Purchase(f"order {row.id}", row, row.user_id, product_id, line.quantity)
        for row in {row.id: row for row in rows}.values()
        for product_id, line in decode_items(row.items).items()
        if product_id in returned
    ]
    purchases += [
        _Purchase(
            f"event {row.at} {row.nth}",
            row,
            customers[row.user_number],
            row.product_id,
            row.quantity or 0,
        )
        for row in write.session.load(EventRow, _PURCHASES, keys=customers)
    ]
    by_user: _Index = defaultdict(list)
    by_order: _Index = defaultdict(list)
    for each in sorted(purchases, key=lambda each: (each.row.at or 0, each.key), reverse=True):
        if each.user_id:
            by_user[each.user_id, each.product_id].append(each)
        if isinstance(each.row, OrderRow):
            by_order[each.row.id, each.product_id].append(each)
    return by_user, by_order, {row.id for row in rows if row.items == NO_LINES}


def _save(write: WriteTransaction, purchases: list[_Purchase]) -> None:
    lines, without_order = [], []
    for each in purchases:
        if isinstance(row := each.row, OrderRow):
            lines.append(Order(row.id, {each.product_id: Line(each.quantity)}, whole=False))
        else:
            event = row.as_event(each.user_id)
            without_order.append(replace(event, quantity=each.quantity, repeat=row.nth))
    write_orders(write, lines)
    write_events(write, without_order)

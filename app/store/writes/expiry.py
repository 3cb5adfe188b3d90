"""Forgetting old views and carts.

An index by expiry would double the size of a view. Instead each user's row says when their first
event is due, and those rows are swept once a day.
"""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace
from sqlalchemy import bindparam, func, select

from app.domain.attribution import WINDOW, earners
from app.domain.events import Kind
from app.domain.values import DAY
from app.store.codecs import decode_items, encode_items
from app.store.database import Database
from app.store.database.dialects import DatabaseTime, among
from app.store.database.paging import Scan, in_batches
from app.store.proof.removal import expire_clicks
from app.store.reads.catalogue import read_parents
from app.store.reads.histories import read_purchases_and_clicks
from app.store.rows import EventRow, OrderRow, UserRow
from app.store.tables import events, orders, users, write_lock
from app.store.writes.addresses import remove_addresses
from app.store.writes.attribution import update_attribution
from app.store.writes.clicks import record_expiry
from app.store.writes.events import count_rows
from app.store.writes.transaction import WriteTransaction, write_transaction

EVENTS_AT_ONCE = 15_000
"""About a tenth of a second's work. Smaller transactions would each rewrite as many totals."""

_TICK = write_lock.update().values(age=bindparam("seconds"), aged_at=DatabaseTime())
_SWEPT_ON = select(write_lock.c.swept_on)
_SWEPT = write_lock.update().values(swept_on=bindparam("today"))
_DUE = Scan(select(users.c.id, users.c.events).where(users.c.expires_on <= bindparam("today")))
_HAS_EXPIRED = among(events.c.user_number), events.c.expires_on <= bindparam("today")
_EXPIRED = select(events).where(*_HAS_EXPIRED)
_REMOVE = events.delete().where(*_HAS_EXPIRED)
_NEXT_EXPIRY = (
    select(events.c.user_number, func.min(events.c.expires_on))
    .where(among(events.c.user_number))
    .group_by(events.c.user_number)
)
_NAME_LIST = (
    events.update()
    .where(
        events.c.user_number == bindparam("number"),
        events.c.kind == int(Kind.PURCHASE),
        events.c.at == bindparam("time"),
        events.c.product_id == bindparam("product"),
        events.c.recommendation_id.is_(None),
    )
    .values(recommendation_id=bindparam("list_id"))
)


def expire_events(database: Database) -> Iterator[int]:
    """Moves the store's age on, and yields how many events expired in each short transaction."""
    with write_transaction(database) as write:
        write.session.run(_TICK, seconds=write.age)
        ((swept_on,),) = write.session.rows(_SWEPT_ON)
    today = write.age // DAY
    if swept_on == today:
        return
    for user_ids in in_batches(_DUE.rows(database, today=today), EVENTS_AT_ONCE):
        with write_transaction(database) as write:
            expired = _expire(write, user_ids, today)
        yield expired
    with write_transaction(database) as write:
        expire_clicks(write, today)
        write.session.run(_SWEPT, today=today)


def _expire(write: WriteTransaction, user_ids: list[str], today: int) -> int:
    write.load_users(user_ids)
    due = {user.number: user for user in map(write.edit_user, user_ids)}
    rows = write.session.load(EventRow, _EXPIRED, keys=due, today=today)
    if clicks := [row for row in rows if row.is_click]:
        record_expiry(write, [(click.recommendation_id or "", click.at) for click in clicks])
        _name_lists_in_purchases(write, due, clicks)
    count_rows(write, -1, due, rows)
    write.session.run(_REMOVE, keys=due, today=today)
    for user in due.values():
        user.expires_on = None
    for number, day in write.session.rows(_NEXT_EXPIRY, keys=due):
        due[number].expires_on = day
    remove_addresses(write, [user.id for user in due.values() if not user.has_data])
    # The reports keep the clicks, and what they earned.
    update_attribution(write, report=False)
    return len(rows)


def _name_lists_in_purchases(
    write: WriteTransaction, users: Mapping[int, UserRow], clicks: Sequence[EventRow]
) -> None:
    """A purchase takes over the list id of the click that earned it, so that a later refund or
    erasure still comes off that list's revenue."""
    session, times = write.session, [click.at for click in clicks]
    expiring = {(users[click.user_number].id, click.at, click.product_id) for click in clicks}
    shoppers = [users[number] for number in {click.user_number for click in clicks}]
    histories = read_purchases_and_clicks(session, shoppers, min(times), max(times) + WINDOW)
    parents = read_parents(session, {e.product_id for each in histories.values() for e in each})
    for user in shoppers:
        for sale, click in earners(histories.get(user.id, ()), parents):
            if sale is click or (user.id, click.at, click.product_id) not in expiring:
                continue
            product, list_id = sale.product_id, click.recommendation_id
            if sale.order_id is None:
                session.run(
                    _NAME_LIST, number=user.number, time=sale.at, product=product, list_id=list_id
                )
            else:
                (order,) = session.find(OrderRow, orders.c.id, [sale.order_id])
                lines = decode_items(order.items)
                lines[product] = replace(lines[product], recommendation_id=list_id)
                session.save(orders, [replace(order, items=encode_items(lines).decode())])

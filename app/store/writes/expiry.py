"""Forgetting old views and carts.

An index by expiry would double the size of a view. Instead each user's row says when their first
event is due, and those rows are swept once a day.
"""

from collections.abc import Iterator
from itertools import chain

from sqlalchemy import bindparam, func, select

from app.domain.values import DAY
from app.store.database import Database
from app.store.database.dialects import DatabaseTime, among
from app.store.database.paging import Scan, in_batches
from app.store.proof.removal import expire_clicks
from app.store.rows import EventRow
from app.store.tables import events, users, write_lock
from app.store.writes.attribution import update_attribution
from app.store.writes.events import count_rows
from app.store.writes.transaction import WriteTransaction, write_transaction

EVENTS_AT_ONCE = 15_000
"""A turn of about a tenth of a second. Each rewrites most pages of the totals, however short."""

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


def expire_events(database: Database) -> Iterator[int]:
    """Moves the store's age on, and yields how many events went in each short transaction."""
    with write_transaction(database) as write:
        write.session.run(_TICK, seconds=write.age)
        ((swept_on,),) = write.session.rows(_SWEPT_ON)
    today = write.age // DAY
    if swept_on == today:
        return
    due = chain.from_iterable(_DUE.pages(database, today=today))
    for user_ids in in_batches(due, EVENTS_AT_ONCE):
        with write_transaction(database) as write:
            expired = _expire(write, user_ids, today)
        yield expired
    expire_clicks(database, today)
    database.run(_SWEPT, today=today)


def _expire(write: WriteTransaction, user_ids: list[str], today: int) -> int:
    write.load_users(user_ids)
    due = {user.number: user for user in map(write.edit_user, user_ids)}
    rows = write.session.load(EventRow, _EXPIRED, keys=due, today=today)
    count_rows(write, -1, due, rows)
    write.session.run(_REMOVE, keys=due, today=today)
    for user in due.values():
        user.expires_on = None
    for number, day in write.session.rows(_NEXT_EXPIRY, keys=due):
        due[number].expires_on = day
    # The reports keep the clicks, and what they earned.
    update_attribution(write, report=False)
    return len(rows)

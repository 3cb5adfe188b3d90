"""The one way in: domain records, from HTTP, a file or a webhook."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import select

from app.domain.errors import StoreError
from app.domain.events import Event, EventColumns, Kind, RatingRemoval
from app.domain.orders import Cancellation, Order, Return
from app.domain.products import ProductChange, ProductDeletion
from app.domain.records import Record
from app.domain.rules import RuleWrite
from app.domain.users import Address, Erasure, Interests, Merge
from app.store.database import Database, Session
from app.store.database.dialects import DatabaseTime
from app.store.tables import write_lock
from app.store.writes.addresses import write_addresses
from app.store.writes.attribution import update_attribution
from app.store.writes.events import write_event_columns, write_events
from app.store.writes.orders import write_orders
from app.store.writes.products import write_products
from app.store.writes.ratings import remove_rating, write_ratings
from app.store.writes.returns import write_returns
from app.store.writes.rules import write_rule
from app.store.writes.transaction import WriteTransaction, write_transaction
from app.store.writes.users import erase, merge, write_interests

PAUSE_SECONDS = 0.004
LONGEST_TURN = 5
SERVING_SECONDS = 60
_SERVING = select(write_lock.c.id).where(write_lock.c.serving_until > DatabaseTime())
_ANNOUNCE = write_lock.update().values(serving_until=DatabaseTime() + SERVING_SECONDS)
BulkWriter = Callable[[WriteTransaction, list[Any]], None]

# Records of these types touch different rows, so each writer takes all of its records at once.
_IN_BULK: dict[type, BulkWriter] = {
    Event: write_events,
    EventColumns: write_event_columns,
    Order: write_orders,
    Cancellation: write_orders,
    Return: write_returns,
    ProductChange: write_products,
    ProductDeletion: write_products,
    Interests: write_interests,
    Address: write_addresses,
}
# Each of these may depend on any earlier record, so every earlier record is written first.
_ONE_BY_ONE: dict[type, Callable[[WriteTransaction, Any], None]] = {
    Merge: merge,
    Erasure: erase,
    RatingRemoval: remove_rating,
    RuleWrite: write_rule,
}


def apply(database: Database, records: Iterable[Record], *, live: bool = True) -> list[Record]:
    """Commit the records as if one by one in order: all of them, or none.

    A new record with no time happened now if it is `live`, and is undated history otherwise.
    `records` is read only once this writer holds the write lock. Returns the records that
    were ignored, because they are user 0's or would undo a deletion.
    """
    with write_transaction(database, live=live) as write:
        _write_in_order(write, records := list(records))
    if Erasure in map(type, records):
        with suppress(StoreError):
            database.scrub()
    return write.ignored


def apply_in_turns(database: Database, batches: Iterable[Sequence[Record]]) -> int:
    """Load history, a batch to a transaction so that live writers get their turns.

    While no API is running, nobody waits, so batches share a transaction until an empty one.
    Returns how many records were ignored.
    """
    batches, ignored = iter(batches), 0
    for first in filter(None, batches):
        deadline = time.monotonic() + LONGEST_TURN
        with write_transaction(database, live=False) as write:
            _write_in_order(write, first)
            is_alone = not is_serving(write.session)
            while is_alone and time.monotonic() < deadline and (batch := next(batches, None)):
                _write_in_order(write, batch)
        ignored += len(write.ignored)
        time.sleep(PAUSE_SECONDS)
    return ignored


def announce_serving(database: Database) -> None:
    """Tell imports and the worker to keep their turns short for the next SERVING_SECONDS."""
    database.run(_ANNOUNCE)


def is_serving(session: Session) -> bool:
    """A hosted shop counts as served, since announcing to each would keep idle shops busy."""
    return session.database.is_hosted or bool(session.rows(_SERVING))


def _write_in_order(write: WriteTransaction, records: Sequence[Record]) -> None:
    waiting: dict[BulkWriter, list[Record]] = defaultdict(list)
    for record in records:
        if type(record) is Event and record.kind is Kind.RATING:
            waiting[write_ratings].append(record)
        elif writer := _IN_BULK.get(type(record)):
            waiting[writer].append(record)
        else:
            _write_waiting(write, waiting)
            _ONE_BY_ONE[type(record)](write, record)
    _write_waiting(write, waiting)
    update_attribution(write)


def _write_waiting(write: WriteTransaction, waiting: dict[BulkWriter, list[Record]]) -> None:
    # An address is kept only for a known customer, whom any of the other records may make known.
    for writer in sorted(waiting, key=lambda each: each is write_addresses):
        writer(write, waiting[writer])
    waiting.clear()

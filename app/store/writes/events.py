"""Writing the events that stand alone: views, carts, dislikes and purchases with no order."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

from msgspec.structs import replace
from sqlalchemy import bindparam, select

from app.domain.attribution import click_credit
from app.domain.events import BROWSING, KEPT_DAYS, Event, EventColumns, Kind
from app.domain.money import revenue_of
from app.domain.totals import recency_of
from app.domain.values import DAY, NOBODY
from app.store.database.dialects import among
from app.store.proof.clicks import write_anonymous_clicks, write_compared_clicks
from app.store.proof.experiments import read_experiments
from app.store.proof.sales import (
    erase_sales,
    event_name,
    move_sales,
    purchase_of_event,
    write_sales,
)
from app.store.reads.histories import events_between
from app.store.rows import EventKey, EventRow, UserRow, nth_of
from app.store.tables import events
from app.store.writes.clicks import CountedClicks
from app.store.writes.deletions import Deleted, deleted_at, of_real_users
from app.store.writes.transaction import WriteTransaction

_PURCHASE = int(Kind.PURCHASE)
_IS_OF_USER = events.c.user_number == bindparam("number")
_OF_USER = select(events).where(_IS_OF_USER)
_WITH_IDS = _OF_USER.where(events.c.event_id.is_not(None), among(events.c.event_id))
_BETWEEN = select(events).where(events_between(*Kind))
_REMOVE_OF_USER = events.delete().where(_IS_OF_USER)
_EARLIER = _OF_USER.where(events.c.at < bindparam("before"))
_REMOVE_EARLIER = _REMOVE_OF_USER.where(events.c.at < bindparam("before"))
_KEY_NAMES = events.primary_key.columns.keys()
_REMOVE = events.delete().where(*(events.c[name] == bindparam(name) for name in _KEY_NAMES))


def write_event_columns(write: WriteTransaction, batches: Sequence[EventColumns]) -> None:
    """Most of an import is by users who are new to the store, and goes in with nothing to check."""
    for batch in batches:
        if to_check := _users_to_check(write, batch):
            # In the order of time, so that a click comes before its reloads.
            checked = batch.where([u in to_check for u in batch.user_ids]).events()
            write_events(write, sorted(checked, key=lambda event: event.at or 0))
            batch = batch.where([u not in to_check for u in batch.user_ids])
        _insert(write, batch)


def _users_to_check(write: WriteTransaction, batch: EventColumns) -> set[str]:
    """Loads the batch's users, and returns the ids of all whose events need `write_events`.

    Such a user is stored, erased or user 0. Or one of their events names a list, has a quantity
    of 0, shares its id with another, or is a purchase that an experiment may count.
    """
    user_ids = dict.fromkeys(batch.user_ids)
    write.load_users(user_ids)
    found = {user.id for user in write.users(user_ids) if user.events or user.merged_into}
    found |= {NOBODY, *deleted_at(write, Deleted.USER, user_ids)} & user_ids.keys()
    if batch.recommendation_ids:
        found.update(compress(batch.user_ids, batch.recommendation_ids))
    if batch.quantities and 0 in batch.quantities:
        found |= {u for u, q in zip(batch.user_ids, batch.quantities, strict=True) if q == 0}
    if batch.event_ids and batch.repeats:
        named = zip(batch.user_ids, batch.event_ids, batch.repeats, strict=True)
        found |= {user for user, event_id, repeat in named if event_id and repeat}
    if experiments := read_experiments(write.session):
        since = min(experiment.started_at for experiment in experiments)
        rows = zip(batch.user_ids, batch.kinds, batch.times, strict=True)
        found |= {user for user, kind, at in rows if kind == _PURCHASE and at >= since}
    return found


def write_events(write: WriteTransaction, records: Sequence[Event]) -> None:
    if anonymous := [event for event in records if event.is_click and event.is_anonymous]:
        write_anonymous_clicks(write, anonymous, _expiry_day(write))
    records = of_real_users(write, [e for e in records if not (e.is_click and e.is_anonymous)])
    write.load_users([event.user_id for event in records])
    owners = write.users([write.resolve(event.user_id or NOBODY) for event in records])
    stored = _stored(write, owners, records)
    pending = _PendingRows(stored.values())
    counted = CountedClicks(write, [event for event in records if event.is_click])
    clickers = (user for user, event in zip(owners, records, strict=True) if event.is_click)
    counted.add_histories(clickers, stored.values())
    purchases, clicks = [], []
    for user, event in zip(owners, records, strict=True):
        held = pending.take(user.number, event, is_live=write.is_live)
        row = _next_row(write, user, held, event)
        if row.is_click and not (held and held.is_click):
            if counted.admit(user.id, row, row.at):
                clicks.append(replace(event, user_id=user.id, at=row.at))
            else:
                row.recommendation_id = None
        if row.kind != Kind.PURCHASE or row.quantity:
            pending.put(row)
        if row.kind == Kind.PURCHASE or (held and held.kind == Kind.PURCHASE):
            purchases.append(purchase_of_event(event, held, row, user.id))
    if purchases:
        write_sales(write, purchases)
    write_compared_clicks(write, clicks, counted.parents, _expiry_day(write))
    users = {user.number: user for user in owners}
    count_rows(write, -1, users, [r for key, r in stored.items() if pending.rows.get(key) != r])
    for key in stored.keys() - pending.rows.keys():
        write.session.run(_REMOVE, keys=None, **dict(zip(_KEY_NAMES, key, strict=True)))
    written = [row for key, row in sorted(pending.rows.items()) if stored.get(key) != row]
    count_rows(write, 1, users, written)
    write.session.save(events, written)


def move_events(write: WriteTransaction, source: UserRow, target: UserRow) -> None:
    rows = write.session.load(EventRow, _OF_USER, number=source.number)
    if not rows:
        return
    write.session.run(_REMOVE_OF_USER, number=source.number)
    times = [row.at for row in rows]
    pending = _PendingRows(_between(write, [target.number], times))
    purchases = {event_name(source.id, row): row for row in rows if row.kind == Kind.PURCHASE}
    for row in rows:
        row.user_number = target.number
        pending.put(row)
    write.session.save(events, rows)
    move_sales(write, {name: event_name(target.id, row) for name, row in purchases.items()})
    target.expect_expiry(source.expires_on)
    source.expires_on = None


def remove_events(write: WriteTransaction, user: UserRow, before: int) -> None:
    rows = write.session.load(EventRow, _EARLIER, number=user.number, before=before)
    count_rows(write, -1, {user.number: user}, rows)
    write.session.run(_REMOVE_EARLIER, number=user.number, before=before)
    erase_sales(write, [event_name(user.id, row) for row in rows if row.kind == Kind.PURCHASE])


def count_rows(
    write: WriteTransaction, sign: int, users: Mapping[int, UserRow], rows: Sequence[EventRow]
) -> None:
    """`users` has the rows' users by number."""
    owners = [users[row.user_number] for row in rows]
    product_ids, kinds = [row.product_id for row in rows], [row.kind for row in rows]
    write.count_events(sign, owners, product_ids, kinds, [row.at for row in rows])
    for user, row in zip(owners, rows, strict=True):
        user.expect_expiry(row.expires_on)
        if row.kind == Kind.PURCHASE:
            write.count_sale(sign, row.product_id, row.quantity or 0, recency_of(row.at))
            write.count_revenue(sign, row.at, row.currency, revenue_of(row.quantity, row.price))
            write.reattribute(user, row.at, row.recommendation_id is not None)
        elif row.recommendation_id and row.at:
            write.credits.append((sign, click_credit(row.at, row.recommendation_id)))
            write.reattribute(user, row.at, is_from_list=True)


class _PendingRows:
    """The rows that a write may touch, as they stand after each of its events."""

    def __init__(self, rows: Iterable[EventRow]) -> None:
        self.rows: dict[EventKey, EventRow] = {}
        # Users who have merged may each have brought an event with the same id.
        self._by_id: dict[tuple[int, str | None], list[EventRow]] = defaultdict(list)
        for row in rows:
            self.put(row)

    def take(self, number: int, event: Event, *, is_live: bool) -> EventRow | None:
        """Take out the row that this event repeats, if there is one."""
        if event.event_id is not None:
            rows = self._by_id.get((number, event.event_id), [])
            if event.repeat:
                rows = [row for row in rows if not any(_differences(row, event))]
            held = min(rows, key=lambda row: _differences(row, event), default=None)
        elif event.at is None and is_live:
            return None
        else:
            key = number, event.kind, event.at or 0, event.product_id, event.repeat
            held = self.rows.get(key)
        if held is not None:
            del self.rows[held.key]
            if held.event_id is not None:
                self._by_id[number, held.event_id].remove(held)
        return held

    def put(self, row: EventRow) -> None:
        """A row whose key is taken gets a new key, and an id by which an export can name it."""
        if taken := self.rows.get(row.key):
            if row.event_id in (None, taken.event_id):
                row.event_id = secrets.token_hex(8)
            row.nth = nth_of(secrets.token_hex(8))
        self.rows[row.key] = row
        if row.event_id is not None:
            self._by_id[row.user_number, row.event_id].append(row)


def _differences(row: EventRow, event: Event) -> tuple[bool, bool, bool]:
    """Sorts the rows that share an event's id, the closest match first."""
    return row.product_id != event.product_id, row.kind != event.kind, row.at != (event.at or 0)


def _stored(
    write: WriteTransaction, owners: Sequence[UserRow], records: Sequence[Event]
) -> dict[EventKey, EventRow]:
    """The rows that these events may repeat, without reading whole histories."""
    event_ids: dict[int, set[str]] = defaultdict(set)
    numbers, times = set(), []
    for user, event in zip(owners, records, strict=True):
        if user.events:
            numbers.add(user.number)
            times.append(event.at or write.default_time or 0)
            if event.event_id is not None:
                event_ids[user.number].add(event.event_id)
    rows = _between(write, numbers, times) if numbers else []
    for number, ids in event_ids.items():
        rows += write.session.load(EventRow, _WITH_IDS, number=number, keys=ids)
    return {row.key: row for row in rows}


def _between(write: WriteTransaction, numbers: Iterable[int], times: list[int]) -> list[EventRow]:
    return write.session.load(EventRow, _BETWEEN, keys=numbers, start=min(times), end=max(times))


def _next_row(
    write: WriteTransaction, user: UserRow, held: EventRow | None, event: Event
) -> EventRow:
    """An event that is sent again keeps its expiry, and each stored value that it leaves out."""
    kind, at = int(event.kind), event.at or (held.at if held else write.default_time or 0)
    nth = event.repeat if event.event_id is None else nth_of(event.event_id)
    row = EventRow(user.number, kind, at, event.product_id, nth, event_id=event.event_id)
    if held is not None and replace(row, nth=held.nth).key == held.key:
        row = replace(held)
    row.quantity = _quantity(kind, event.quantity)
    row.price = row.price if event.price is None else event.price
    row.currency = event.currency or row.currency
    if kind == Kind.PURCHASE:
        kept = held.recommendation_id if held and held.kind == kind else None
        row.recommendation_id = event.recommendation_id or kept
    elif kind in BROWSING:
        # A click keeps its list. Otherwise two clicks in one second would swap lists when resent.
        kept = held.recommendation_id if held and held.kind in BROWSING else None
        row.recommendation_id = kept or event.recommendation_id
        row.expires_on = (held and held.expires_on) or _expiry_day(write)
    return row


def _insert(write: WriteTransaction, batch: EventColumns) -> None:
    """Stores the events of new users, with no clicks among them, a column at a time."""
    owners, kinds, day = write.users(batch.user_ids), batch.kinds, _expiry_day(write)
    expiry = dict.fromkeys(map(int, BROWSING), day)
    nths = batch.repeats or [0] * len(kinds)
    if batch.event_ids:
        pairs = zip(nths, batch.event_ids, strict=True)
        nths = [nth if event_id is None else nth_of(event_id) for nth, event_id in pairs]
    quantities, present = batch.quantities, set(kinds)
    if Kind.PURCHASE in present:
        blank = [None] * len(kinds)
        quantities = list(map(_quantity, kinds, quantities or blank, strict=True))
        money = batch.prices or blank, batch.currencies or blank
        sales = zip(kinds, batch.product_ids, quantities, batch.times, *money, strict=True)
        for kind, product_id, quantity, at, price, currency in sales:
            if kind == _PURCHASE:
                write.count_sale(1, product_id, quantity or 0, recency_of(at))
                write.count_revenue(1, at, currency, revenue_of(quantity, price))
    write.count_events(1, owners, batch.product_ids, kinds, batch.times)
    for user, kind in zip(owners, kinds, strict=True):
        if kind in expiry:
            user.expires_on = day
    columns: dict[str, Sequence[Any] | None] = {
        "user_number": [user.number for user in owners],
        "kind": kinds,
        "at": batch.times,
        "product_id": batch.product_ids,
        "nth": nths,
        "expires_on": list(map(expiry.get, kinds)) if present & expiry.keys() else None,
        "event_id": batch.event_ids,
        "quantity": quantities,
        "price": batch.prices,
        "currency": batch.currencies,
    }
    write.session.insert(events, {name: cells for name, cells in columns.items() if cells})


def _quantity(kind: int, given: float | None) -> float | None:
    return 1.0 if given is None and kind == _PURCHASE else given


def _expiry_day(write: WriteTransaction) -> int:
    return write.age // DAY + KEPT_DAYS + 1

"""Reading what is held on a user, in one statement and so from one moment."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import (
    ColumnElement,
    Select,
    and_,
    bindparam,
    literal_column,
    null,
    select,
    union_all,
)

from app.domain.attribution import WINDOW
from app.domain.events import BROWSING, Event, Kind, order_events
from app.domain.users import User, guest_of
from app.domain.values import NOBODY
from app.store.codecs import decode_items, decode_labels
from app.store.database import Database, Session
from app.store.database.dialects import Row, among
from app.store.rows import UserRow
from app.store.tables import events, orders, ratings, users

# Lists read only the latest of a history, so that a crawler or a till costs what a shopper does.
LATEST_BROWSING = 1_000
"""The limit on views, and separately on carts."""
LATEST_ORDERS = 2_000
LATEST_OTHERS = 5_000
"""The limit on each of order lines, purchases with no order, ratings and dislikes."""

_ORDER, _USER = -1, -2
_KINDS = tuple(Kind)
_E, _O, _R, _U = events.c, orders.c, ratings.c, users.c


class _Part(Struct, gc=False):
    """A row of any of the four tables, which one statement must give in one shape."""

    user_id: Any
    """Or the user's number, where the statement reads `events` alone."""
    kind: int
    key: Any
    """The id of the event or the order, or the user that this one was merged into."""
    product_id: Any
    number: float | None
    """The quantity or the rating."""
    price: float | None
    at: int | None
    currency: str | None
    text: Any
    """The recommendation id, the order's lines or the user's interests."""


class TooLong(Exception):
    """The history has more rows than the caller can wait for."""


def events_between(*kinds: Kind) -> ColumnElement[bool]:
    """Events of the user numbers `keys` from `start` to `end`. Each kind is a range of the key."""
    is_of_kind = _E.kind.in_([literal_column(f"{kind:d}") for kind in kinds])
    return and_(among(_E.user_number), is_of_kind, _in_period(_E.at))


def _in_period(column: ColumnElement[int]) -> ColumnElement[bool]:
    return column.between(bindparam("start"), bindparam("end"))


def _parts(kind: int | None = None, /, **columns: ColumnElement[Any]) -> Select[Any]:
    columns["kind"] = _E.kind if kind is None else literal_column(f"{kind:d}")
    return select(*(columns.get(name, null()).label(name) for name in _Part.__struct_fields__))


def _latest(parts: Select[Any], at: ColumnElement[int], most: int) -> Select[Any]:
    """PostgreSQL types a NULL in a subquery as text, so NULL columns are selected outside it."""
    inner = parts.order_by(at.desc()).limit(most).subquery()
    columns = zip(parts.selected_columns, inner.c, strict=True)
    return select(*(given if given.element is null() else cell for given, cell in columns))


_EVENT_COLUMNS = {
    "key": _E.event_id,
    "product_id": _E.product_id,
    "number": _E.quantity,
    "price": _E.price,
    "at": _E.at,
    "currency": _E.currency,
    "text": _E.recommendation_id,
}
_ORDERS = _parts(
    _ORDER, user_id=_O.user_id, key=_O.id, at=_O.at, currency=_O.currency, text=_O["items"]
)
_RATINGS = _parts(
    Kind.RATING, user_id=_R.user_id, product_id=_R.product_id, number=_R.rating, at=_R.at
)
_USERS = _parts(_USER, user_id=_U.id, key=_U.merged_into, text=_U.interests)
_EVENTS_WITH_USERS = _parts(user_id=_U.id, **_EVENT_COLUMNS).where(_E.user_number == _U.number)
_WHOLE = union_all(
    _EVENTS_WITH_USERS.where(among(_U.id)),
    _ORDERS.where(among(_O.user_id)),
    _RATINGS.where(among(_R.user_id)),
    _USERS.where(among(_U.id)),
)


def _for_lists() -> Any:
    user_id: ColumnElement[str] = bindparam("user_id")
    number = select(_U.number).where(_U.id == user_id).scalar_subquery()
    own_events = _parts(**_EVENT_COLUMNS).where(_E.user_number == number)
    parts = [
        _latest(own_events.where(_E.kind == int(kind)), _E.at, most)
        for kind in Kind
        for most in [LATEST_BROWSING if kind in BROWSING else LATEST_OTHERS]
        if kind is not Kind.RATING
    ]
    # The databases disagree on where undated rows sort, so undated rows are read apart.
    for rows, most in (_ORDERS, LATEST_ORDERS), (_RATINGS, LATEST_OTHERS):
        own, at = rows.where(rows.selected_columns.user_id == user_id), rows.selected_columns.at
        parts += [_latest(own.where(test), at, most) for test in (at.is_not(None), at.is_(None))]
    return union_all(*parts, _USERS.where(_U.id == user_id))


_FOR_LISTS = _for_lists()
_FOR_LISTS_IF_SHORT = _FOR_LISTS.limit(bindparam("most"))
_ORDERS_BETWEEN = _ORDERS.where(among(_O.user_id), _in_period(_O.at))
_NUMBERED_EVENTS = _parts(user_id=_E.user_number, **_EVENT_COLUMNS)
_PURCHASES_BETWEEN = _NUMBERED_EVENTS.where(events_between(Kind.PURCHASE))
_CLICKS_BETWEEN = _NUMBERED_EVENTS.where(
    events_between(*BROWSING), _E.recommendation_id.is_not(None)
)
_ACTIVE = (
    select(_U.id, _U.events)
    .where(_U.events.between(1, LATEST_BROWSING), _U.id != NOBODY)
    .order_by(_U.active_at.desc())
    .limit(bindparam("most"))
)


def read_history(session: Session, user_id: str, most_rows: int | None = None) -> User:
    """What a list needs of a user. A merged id comes back empty, under the id that it means."""
    if user_id == NOBODY:
        return User(user_id, (), [])
    statement = _FOR_LISTS if most_rows is None else _FOR_LISTS_IF_SHORT
    rows = session.load(_Part, statement, user_id=user_id, most=most_rows)
    if len(rows) == most_rows:
        raise TooLong
    user = _user(user_id, rows, LATEST_OTHERS)
    if (guest := guest_of(user_id)) and not user.interests and user.user_id == user_id:
        if not rows:
            return User(guest, (), [])
        # A shop that uses addresses as ids may have sent the interests before any event.
        return replace(user, interests=read_history(session, guest, most_rows).interests)
    return user


def read_user(database: Database, user_id: str) -> User:
    """Everything on the user that `user_id` means, and for an address on its guest as well."""
    ids = [each for each in (user_id, guest_of(user_id)) if each and each != NOBODY]
    resolved = dict.fromkeys(user.user_id for user in read_users(database, ids))
    found = [user for user in read_users(database, resolved) if user.events or user.interests]
    interests = tuple(dict.fromkeys(label for user in found for label in user.interests))
    history = sorted((event for user in found for event in user.events), key=lambda e: e.at or 0)
    return User(found[0].user_id if found else next(iter(resolved), user_id), interests, history)


def read_users(database: Database, user_ids: Iterable[str]) -> list[User]:
    """Everything on each user. A merged id comes back empty, under the id that it means."""
    grouped: dict[str, list[_Part]] = {user_id: [] for user_id in user_ids}
    for row in database.load(_Part, _WHOLE, keys=grouped):
        grouped[row.user_id].append(row)
    return [_user(user_id, rows) for user_id, rows in grouped.items()]


def read_purchases_and_clicks(
    session: Session, shoppers: Sequence[UserRow], start: int, end: int
) -> dict[str, list[Event]]:
    """By user id, the purchases of a period and the clicks that may have led to them."""
    ids = {user.number: user.id for user in shoppers}
    found: dict[str, list[Event]] = defaultdict(list)
    for order in session.load(_Part, _ORDERS_BETWEEN, keys=ids.values(), start=start, end=end):
        found[order.user_id] += _order_events(order.user_id, order)
    rows = session.load(_Part, _PURCHASES_BETWEEN, keys=ids, start=start, end=end)
    buyers = {row.user_id for row in rows} | {n for n in ids if ids[n] in found}
    if buyers:
        rows += session.load(_Part, _CLICKS_BETWEEN, keys=buyers, start=start - WINDOW, end=end)
    for row in rows:
        found[ids[row.user_id]].append(_event(ids[row.user_id], row))
    return found


def most_recently_active(database: Database, most: int) -> Sequence[Row]:
    """Ids and event counts of the users who are likeliest to come back."""
    return database.rows(_ACTIVE, most=most)


def _event(user_id: str, row: _Part) -> Event:
    return Event(
        user_id,
        row.product_id,
        _KINDS[row.kind],
        row.at or None,
        quantity=row.number,
        price=row.price,
        event_id=row.key,
        recommendation_id=row.text,
        currency=row.currency,
    )


def _user(user_id: str, rows: list[_Part], most_lines: float = float("inf")) -> User:
    newest_first: list[Event] = []
    interests: tuple[str, ...] = ()
    for row in sorted(rows, key=_place_in_history, reverse=True):
        if row.kind == _ORDER:
            lines = _order_events(user_id, row) if most_lines > 0 else []
            most_lines -= len(lines)
            newest_first += reversed(lines)
        elif row.kind == Kind.RATING:
            newest_first.append(Event(user_id, row.product_id, Kind.RATING, row.at, row.number))
        elif row.kind != _USER:
            newest_first.append(_event(user_id, row))
        elif row.key is not None:
            return User(row.key, (), [])
        elif row.text is not None:
            interests = decode_labels(row.text)
    return User(user_id, interests, newest_first[::-1])


def _place_in_history(row: _Part) -> tuple[int, str, str, int]:
    return row.at or 0, row.product_id or "", row.key or "", row.kind


def _order_events(user_id: str, row: _Part) -> list[Event]:
    return order_events(row.key, user_id, row.at, row.currency, decode_items(row.text))

"""Reading every event or user, for training and for export."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import batched, count

from msgspec.structs import replace
from sqlalchemy import bindparam, func, literal_column, or_, select

from app.domain.events import BROWSING, Event, Kind, order_events
from app.domain.values import NOBODY
from app.store.codecs import decode_items, decode_labels
from app.store.database import Database
from app.store.database.dialects import among
from app.store.database.paging import PAGE, Scan
from app.store.rows import EventRow
from app.store.tables import event_counts, events, orders, ratings, users

_E, _O = events.c, orders.c
ORDERS = Scan(select(_O.id, _O.user_id, _O.at, _O["items"]), 4_000)
RATINGS = Scan(select(ratings.c.user_id, ratings.c.product_id, ratings.c.at, ratings.c.rating))
EVENTS = Scan(
    select(_E.user_number, _E.product_id, _E.at, _E.kind).where(
        or_(_E.at >= bindparam("browsing_since", 0), _E.expires_on.is_(None))
    )
)
"""An undated event has the time 0. `browsing_since` leaves out older views and carts."""
_WHOLE_ORDERS = Scan(select(_O.id, _O.user_id, _O.at, _O.currency, _O["items"]), 4_000)
_WHOLE_EVENTS = Scan(select(users.c.id, events).where(_E.user_number == users.c.number))
_INTERESTS = Scan(
    select(users.c.id, users.c.interests).where(users.c.interests.is_not(None), users.c.events > 0)
)
_USERS = Scan(select(users.c.id).where(users.c.merged_into.is_(None), users.c.id != NOBODY))
_NUMBERS = select(users.c.id, users.c.number).where(among(users.c.id))
_BROWSING_COUNTS = (
    select(event_counts.c.start, func.sum(event_counts.c.events))
    .where(event_counts.c.kind.in_([literal_column(str(kind.value)) for kind in BROWSING]))
    .group_by(event_counts.c.start)
    .order_by(event_counts.c.start.desc())
)


def latest_browsing(database: Database, most: int) -> tuple[int, int]:
    """The time from which there are about `most` views and carts, and how many are older."""
    since = newer = older = 0
    for start, amount in database.rows(_BROWSING_COUNTS):
        if newer < most:
            since, newer = start, newer + int(amount)
        else:
            older += int(amount)
    return since if older else 0, older


def all_events(database: Database) -> Iterator[Event]:
    """Order lines, then ratings, then the rest, in the same order on every database."""
    for order_id, user_id, at, currency, items in _WHOLE_ORDERS.rows(database):
        yield from order_events(order_id, user_id, at, currency, decode_items(items))
    for page in RATINGS.pages(database):
        for user_id, product_id, at, rating in sorted(page):  # type: ignore[type-var]
            yield Event(user_id, product_id, Kind.RATING, at, rating)
    for page in _WHOLE_EVENTS.pages(database):
        found = (EventRow(*cells).as_event(user_id) for user_id, *cells in page)
        yield from _numbered_where_ids_repeat(sorted(found, key=_place_in_export))


def _numbered_where_ids_repeat(found: list[Event]) -> Iterator[Event]:
    """Merged users may each have brought an event with the same id."""
    counts = Counter((e.user_id, e.event_id) for e in found if e.event_id)
    numbers = {name: count(1) for name, times in counts.items() if times > 1}
    for event in found:
        number = numbers.get((event.user_id, event.event_id or ""))
        yield replace(event, repeat=next(number)) if number else event


def _place_in_export(e: Event) -> tuple[str | None, int, str, str, int, int]:
    return e.user_id, e.at or 0, e.product_id, e.event_id or "", e.kind, e.repeat


def all_interests(database: Database) -> dict[str, tuple[str, ...]]:
    """The interests of each user who also has events."""
    return {user_id: decode_labels(interests) for user_id, interests in _INTERESTS.rows(database)}


def all_user_ids(database: Database) -> Iterator[str]:
    return (user_id for (user_id,) in _USERS.rows(database))


def user_numbers(database: Database, user_ids: Collection[str]) -> Iterator[tuple[str, int]]:
    """Each of these users with the number that stands for them in EVENTS."""
    for page in batched(user_ids, PAGE, strict=False):
        yield from ((user_id, number) for user_id, number in database.rows(_NUMBERS, keys=page))

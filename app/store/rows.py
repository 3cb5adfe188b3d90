"""The rows of the busiest tables, with named fields."""

import hashlib
from enum import IntEnum

from msgspec import Struct

from app.domain.events import BROWSING, Event, Kind
from app.domain.proof.experiment import Group

NO_LINES = "{}"
"""The `items` of a cancelled or erased order."""

EventKey = tuple[int, int, int, str, int]


class EventRow(Struct, gc=False):
    """Any event that is neither an order line nor a rating.

    Most are views by guests who come once, so a row is kept small: its first five fields are its
    key, and it holds its user's number in place of the id.
    """

    user_number: int
    kind: int
    at: int
    """0 when undated."""
    product_id: str
    nth: int
    """Tells apart events that agree in all the above: `Event.repeat`, or else `nth_of` its id."""
    expires_on: int | None = None
    """A day of the store's age."""
    event_id: str | None = None
    quantity: float | None = None
    price: float | None = None
    currency: str | None = None
    recommendation_id: str | None = None

    @property
    def key(self) -> EventKey:
        return self.user_number, self.kind, self.at, self.product_id, self.nth

    @property
    def is_click(self) -> bool:
        """An undated click is in no report, so it does not count."""
        return self.recommendation_id is not None and self.kind in BROWSING and self.at > 0

    def as_event(self, user_id: str | None) -> Event:
        return Event(
            user_id,
            self.product_id,
            Kind(self.kind),
            self.at or None,
            quantity=self.quantity,
            price=self.price,
            event_id=self.event_id,
            recommendation_id=self.recommendation_id,
            currency=self.currency,
            repeat=0 if self.event_id else self.nth,
        )


def nth_of(event_id: str) -> int:
    """Negative, so that an event with an id never takes the place of one without."""
    return ~int.from_bytes(hashlib.blake2s(event_id.encode(), digest_size=5).digest())


class Erased(IntEnum):
    """Whether an order was erased with its customer. The numbers are stored."""

    NO = 0
    CUSTOMER_UNKNOWN = 1
    """Version 0.1.0 did not record who was erased, so the order may have been any customer's."""
    CUSTOMER_ON_RECORD = 2


class OrderRow(Struct, gc=False):
    id: str
    user_id: str | None = None
    at: int | None = None
    items: str = NO_LINES
    """Each `Line` by its product id, as JSON. An order is replaced as a whole, so it is one row."""
    revision: int | None = None
    erased: int = 0
    currency: str | None = None
    version: str | None = None


class RatingRow(Struct, gc=False):
    user_id: str
    product_id: str
    rating: float | None
    at: int | None
    seq: int
    """Decides between two ratings of the same second when users merge."""


class UserRow(Struct, gc=False):
    id: str
    number: int
    events: int = 0
    active_at: int = 0
    expires_on: int | None = None
    """None of this user's events expires sooner."""
    merged_into: str | None = None
    interests: str | None = None
    credited: str | None = None
    """What this user's purchases have added to the reports. None until they click on a list."""

    @property
    def has_data(self) -> bool:
        return self.events > 0 or self.interests is not None

    def expect_expiry(self, day: int | None) -> None:
        if day is not None and (self.expires_on is None or day < self.expires_on):
            self.expires_on = day


class AddressRow(Struct, gc=False):
    user_id: str
    """As it was when the row was written. It may have been merged since."""
    email_hash: str
    at: int


class ClickRow(Struct, gc=False):
    """A click on an interleaved list, or any anonymous click."""

    id: str
    placement: str
    at: int
    draw: str | None
    """The serial number of an interleaved list."""
    visitor: str | None
    """The `id_digest` of the user or visitor."""
    side: int
    expires_on: int
    recommendation_id: str | None
    link: str | None
    """For an anonymous click, the `CountedClicks.link` by which its reloads are known."""


class SaleRow(Struct, gc=False):
    """An order placed during an experiment. Its visitor and customer are `id_digest`s."""

    id: str
    experiment: int
    in_group: int = int(Group.UNASSIGNED)
    visitor: str | None = None
    customer: str | None = None
    currency: str | None = None
    revenue: str | None = None
    """A whole number that may not fit in 64 bits. None while the order has no lines."""

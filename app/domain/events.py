"""What shoppers do, and the rules that make sending it again harmless."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

from msgspec import Struct
from msgspec.structs import astuple

from app.domain.errors import Invalid
from app.domain.orders import Line, Order, add_line, line_of
from app.domain.values import NOBODY, Labelled, shown

KEPT_DAYS = 180
"""How long a view or a cart event is kept after it arrives."""


class Kind(Labelled):
    """The type of an event. The numbers are stored, so they never change."""

    PURCHASE = 0
    RATING = 1
    VIEW = 2
    CART = 3
    DISLIKE = 4


KINDS = {kind.label: kind for kind in Kind}
BROWSING = (Kind.VIEW, Kind.CART)
"""The kinds that expire, and that are clicks when they carry a recommendation id."""


class Scale(Struct, frozen=True):
    """The lowest and the highest rating, both allowed."""

    low: float = 0
    high: float = 5


class Event(Struct, frozen=True, gc=False):
    """One thing a shopper did. A purchase with an `order_id` is a line of that order."""

    user_id: str | None
    product_id: str
    kind: Kind
    at: int | None = None
    rating: float | None = None
    quantity: float | None = None
    price: float | None = None
    order_id: str | None = None
    event_id: str | None = None
    recommendation_id: str | None = None
    currency: str | None = None
    repeat: int = 0
    """For a row of a file with no time of day, how many identical rows came before it. With an
    `event_id`, any number above 0 says that the user has other events with that id."""
    visitor_id: str | None = None

    @property
    def is_anonymous(self) -> bool:
        return self.user_id in (None, NOBODY)

    @property
    def is_click(self) -> bool:
        return self.recommendation_id is not None and self.kind in BROWSING


class EventColumns(Struct, frozen=True):
    """Many checked events by column, which is far quicker to store than an `Event` for each.

    It holds no ratings or order lines, and no event twice. A column of None is all empty. The
    store is quickest when the rows are sorted by user, kind, time and product.
    """

    user_ids: list[str]
    product_ids: list[str]
    kinds: list[int]
    times: list[int]
    """0 when undated."""
    repeats: list[int] | None = None
    quantities: list[float | None] | None = None
    prices: list[float | None] | None = None
    currencies: list[str | None] | None = None
    event_ids: list[str | None] | None = None
    recommendation_ids: list[str | None] | None = None
    visitor_ids: list[str | None] | None = None

    def where(self, wanted: Sequence[bool]) -> EventColumns:
        return EventColumns(*(cells and list(compress(cells, wanted)) for cells in astuple(self)))

    def events(self) -> list[Event]:
        kinds, empty = tuple(Kind), [None] * len(self.user_ids)
        return [
            Event(
                user_id,
                self.product_ids[n],
                kinds[self.kinds[n]],
                self.times[n] or None,
                quantity=(self.quantities or empty)[n],
                price=(self.prices or empty)[n],
                event_id=(self.event_ids or empty)[n],
                recommendation_id=(self.recommendation_ids or empty)[n],
                currency=(self.currencies or empty)[n],
                repeat=self.repeats[n] if self.repeats else 0,
                visitor_id=(self.visitor_ids or empty)[n],
            )
            for n, user_id in enumerate(self.user_ids)
        ]


class RatingRemoval(Struct, frozen=True):
    user_id: str
    product_id: str
    reversible: bool = False
    """Whether the same dated rating counts again if it is sent again."""


def parse_kind(value: object) -> Kind:
    kind = KINDS.get(value.strip().lower()) if isinstance(value, str) else None
    if kind is None:
        raise Invalid(f"{shown(value)} is not one of {', '.join(KINDS)}")
    return kind


def check(event: Event, scale: Scale) -> Event:
    """Refuses an event whose fields, each valid alone, do not make sense together."""
    if event.user_id is None and not event.is_click and order_of(event) is None:
        raise Invalid(
            "is missing; give user_id or email (only a purchase with an order_id, or a click or "
            "purchase with a recommendation_id, may have neither)",
            "user_id",
        )
    if event.rating is None:
        if event.kind is Kind.RATING:
            raise Invalid("is missing, and an event of type rating needs it", "rating")
    elif event.kind is not Kind.RATING:
        raise Invalid(f"belongs to type rating, not to {event.kind.label}", "rating")
    elif not scale.low <= event.rating <= scale.high:
        raise Invalid(
            f"{event.rating:g} is outside the scale of {scale.low:g} to {scale.high:g} "
            "(ALSOBOUGHT_RATING_MIN and ALSOBOUGHT_RATING_MAX)",
            "rating",
        )
    return event


def gather(events: Iterable[Event], *, whole: bool) -> list[Event | Order]:
    """Sum the order lines of one call or file into orders, and pass the other events on.

    `whole` says that the lines are all that each order holds, as in a file.
    """
    records: list[Event | Order] = []
    orders: dict[str, Order] = {}
    for event in events:
        if (order_id := order_of(event)) is None:
            records.append(event)
            continue
        order = orders.get(order_id)
        if order is None:
            orders[order_id] = order = Order(order_id, {}, whole=whole)
            records.append(order)
        line = line_of(event.quantity, event.price, event.recommendation_id)
        add_line(order.lines, event.product_id, line)
        if event.at is not None and (order.at is None or event.at < order.at):
            order.at = event.at
        user_id = None if event.user_id == NOBODY else event.user_id
        if user_id != order.user_id:
            order.user_id = _agreed(order, "customers", order.user_id, user_id)
        if event.visitor_id != order.visitor_id:
            order.visitor_id = _agreed(order, "visitors", order.visitor_id, event.visitor_id)
        if event.currency != order.currency:
            order.currency = _agreed(order, "currencies", order.currency, event.currency)
    return records


def order_events(
    order_id: str,
    user_id: str | None,
    at: int | None,
    currency: str | None,
    lines: Mapping[str, Line],
) -> list[Event]:
    return [
        Event(
            user_id,
            product_id,
            Kind.PURCHASE,
            at,
            quantity=line.quantity,
            price=line.price,
            order_id=order_id,
            recommendation_id=line.recommendation_id,
            currency=currency,
        )
        for product_id, line in lines.items()
    ]


def order_of(event: Event) -> str | None:
    """The order that this is a line of. An anonymous purchase from a list is its own order."""
    if event.kind is not Kind.PURCHASE:
        return None
    if event.order_id or not event.recommendation_id or not event.is_anonymous:
        return event.order_id
    occasion = event.event_id or event.at or secrets.token_hex()
    name = f"{event.recommendation_id}\0{event.product_id}\0{occasion}"
    return "purchase-" + hashlib.blake2s(name.encode(), digest_size=12).hexdigest()


def _agreed(order: Order, what: str, held: str | None, given: str | None) -> str | None:
    """The one value that an order's lines give for a field."""
    if held and given and held != given:
        raise Invalid(
            f"order {shown(order.order_id)} has two {what}; give each order its own id", "order_id"
        )
    return held or given

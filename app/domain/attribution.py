"""Which list earned which purchase."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from msgspec import Struct, field

from app.domain.errors import Invalid
from app.domain.events import Event, Kind
from app.domain.money import revenue_of
from app.domain.products import top_parent
from app.domain.values import DAY, parse_text, quarter_of

WINDOW = 7 * DAY
"""How long a click can earn a purchase, and how long its shopper's reloads are the same click."""
RELOAD_WINDOW = 30 * 60
"""How long reloads by a shopper with no id are the same click. It is short, because a cached page
gives one list id to many such shoppers."""
MOST_PLACEMENTS = 200
LONGEST_PLACEMENT = 64
OTHER = "other"
"""Stands for the least used placements past the limit, and for ids that we did not issue."""
_ISSUED = re.compile(r"[0-9a-f]{16}\.([A-Za-z0-9_-]{2,160})(\.[A-Za-z0-9_-]+)?")
"""A serial number, the placement and, for an interleaved list, the marks of its pairs."""


class Credit(Struct, array_like=True):
    """What one placement did in one quarter of an hour, in one currency."""

    start: int
    placement: str
    currency: str = ""
    """Empty for lists served and clicks, and for orders that named none."""
    served: int = 0
    clicks: int = 0
    orders: int = 0
    revenue: int = 0
    """In the unit of `revenue_of`."""

    @property
    def key(self) -> tuple[int, str, str]:
        return self.start, self.placement, self.currency

    @property
    def is_empty(self) -> bool:
        return not (self.served or self.clicks or self.orders or self.revenue)

    def add(self, other: Credit, sign: int = 1) -> None:
        self.served += sign * other.served
        self.clicks += sign * other.clicks
        self.orders += sign * other.orders
        self.revenue += sign * other.revenue


class Earning(Credit):
    """A credit for purchases, which also knows what was bought."""

    products: dict[str, tuple[float, int]] = field(default_factory=dict)
    """The units and the revenue under each product id as sent. It is empty for a credit from
    before version 0.3.0 that the upgrade could not trace to its purchases."""


def parse_placement(value: object) -> str:
    placement = parse_text(value, LONGEST_PLACEMENT)
    if len(placement.encode()) > 120:
        raise Invalid("is over 120 bytes long")
    return placement


@lru_cache(maxsize=256)
def id_suffix(placement: str) -> str:
    """A recommendation id is 16 hex digits and this. It carries its placement to the click, so
    that serving a list stores nothing."""
    return "." + base64.urlsafe_b64encode(placement.encode()).decode().rstrip("=")


def placement_of(recommendation_id: str) -> str:
    if not (issued := _ISSUED.fullmatch(recommendation_id)):
        return OTHER
    try:
        return parse_placement(base64.urlsafe_b64decode(issued[1] + "==").decode())
    except ValueError:
        return OTHER


def click_credit(at: int, recommendation_id: str) -> Credit:
    return Credit(quarter_of(at), placement_of(recommendation_id), clicks=1)


def earners(events: Iterable[Event], parents: Mapping[str, str]) -> Iterator[tuple[Event, Event]]:
    """One shopper's purchases that a list earned, each with the event that names the list.

    That is the purchase itself, or else the last click on its product.
    """
    clicked: dict[str, Event] = {}
    # A click in the very second of a purchase came before it.
    for event in sorted(events, key=lambda each: (each.at or 0, each.kind is Kind.PURCHASE)):
        product = top_parent(event.product_id, parents)
        if event.at is None:
            continue
        if event.kind is not Kind.PURCHASE:
            clicked[product] = event
        elif event.recommendation_id:
            yield event, event
        elif (click := clicked.get(product)) and event.at - (click.at or 0) <= WINDOW:
            yield event, click


def attribute(events: Iterable[Event], parents: Mapping[str, str]) -> list[Earning]:
    """What lists earned from one shopper's purchases."""
    credits: dict[tuple[int, str, str], Earning] = {}
    counted: set[tuple[object, ...]] = set()
    for sale, earner in earners(events, parents):
        placement = placement_of(earner.recommendation_id or "")
        key = quarter_of(sale.at or 0), placement, sale.currency or ""
        credit, order = credits.setdefault(key, Earning(*key)), (key, sale.order_id or sale.at)
        revenue = revenue_of(sale.quantity, sale.price)
        units, before = credit.products.get(sale.product_id, (0, 0))
        credit.products[sale.product_id] = units + (sale.quantity or 0), before + revenue
        credit.revenue += revenue
        credit.orders += order not in counted
        counted.add(order)
    return list(credits.values())

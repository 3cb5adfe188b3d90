"""Orders as replaceable snapshots, and which copy of a snapshot wins."""

from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from app.domain.values import believable

MOST_LINES = 10_000
LONGEST_VERSION = 64


class Line(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    quantity: float
    price: float | None = None
    recommendation_id: str | None = None


class Order(Struct, gc=False):
    """New lines for an order. A `user_id`, `at` or `currency` of None keeps the stored value."""

    order_id: str
    lines: dict[str, Line]
    """By product id. A quantity of 0 removes the line."""
    user_id: str | None = None
    at: int | None = None
    whole: bool = True
    """Whether stored lines that are not named here are removed."""
    revision: int | None = None
    """Made by `revision`, if the source dates its copies. An older copy is ignored."""
    refunded: bool = False
    """The source knows of a refund but not of which line, so no stored quantity may rise."""
    currency: str | None = None
    version: str | None = None
    """The shop's own mark of this state of the order, by which it can tell what we hold."""
    visitor_id: str | None = None
    """The id that this shopper's lists were given, which decides their group in an experiment."""


class Cancellation(Struct, frozen=True):
    order_id: str


class Return(Struct, frozen=True):
    """Units that come off the order's own line, or else off the customer's earlier purchases."""

    user_id: str | None
    product_id: str
    at: int | None
    order_id: str | None
    quantity: float
    own_order_only: bool = False
    """The file says that this order was refunded or cancelled, which touches no other purchase."""


class Stage(IntEnum):
    """The state of an order or product in one copy of it. Of two copies dated the same second, the
    later stage wins."""

    OPEN = 0
    LIVE = 1
    CLOSED = 2
    DELETED = 3


def revision(modified_at: int, stage: Stage) -> int:
    """One number that orders copies by their date, and then by their stage."""
    return modified_at * len(Stage) + stage


def deleted_revision(stored: int | None, now: int) -> int:
    """A deletion has no date of its own, so it takes the stored copy's, or else the present."""
    return revision(now if stored is None else stored // len(Stage), Stage.DELETED)


def is_stale(copy: int | None, stored: int | None, now: int) -> bool:
    if copy is None or stored is None:
        return False
    seconds, stage = divmod(stored, len(Stage))
    return copy < revision(believable(seconds, now), Stage(stage))


def line_of(
    quantity: float | None, price: float | None, recommendation_id: str | None = None
) -> Line:
    return Line(1.0 if quantity is None else quantity, price, recommendation_id)


def add_line(lines: dict[str, Line], product_id: str, line: Line) -> None:
    """Add to an order's one line for a product, at the price weighted by quantity."""
    held = lines.get(product_id)
    if held is None:
        lines[product_id] = line
        return
    quantity = held.quantity + line.quantity
    if held.price is None or line.price is None or held.price == line.price or not quantity:
        price = line.price if held.price is None else held.price
    else:
        price = (held.quantity * held.price + line.quantity * line.price) / quantity
    lines[product_id] = Line(quantity, price, held.recommendation_id or line.recommendation_id)


def was_counted(stored: int | None) -> bool:
    """Whether an order at this revision was paid, even if refunds have left it no lines."""
    return stored is None or stored % len(Stage) == Stage.LIVE


def _completed(line: Line, held: Line | None) -> Line:
    """A line with no price or no recommendation id keeps the stored one."""
    if held is None:
        return line
    price = held.price if line.price is None else line.price
    return Line(line.quantity, price, line.recommendation_id or held.recommendation_id)


def next_lines(stored: dict[str, Line], order: Order, counted: bool) -> dict[str, Line]:
    """The lines that an order holds once `order` is applied. `counted` is from `was_counted`."""
    lines = order.lines
    if stored:
        lines = {product: _completed(line, stored.get(product)) for product, line in lines.items()}
        lines = lines if order.whole else stored | lines
    if order.refunded and (stored or counted):
        lines = {
            product: replace(line, quantity=min(line.quantity, stored[product].quantity))
            for product, line in lines.items()
            if product in stored
        }
    return {product: line for product, line in lines.items() if line.quantity}

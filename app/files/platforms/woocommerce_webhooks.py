"""WooCommerce's webhooks. Each body is a copy of an order or a product as it stood when sent."""

import base64
import hmac
import html
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC
from typing import Any

import msgspec
from msgspec import Struct

from app.domain.errors import Invalid
from app.domain.money import parse_currency
from app.domain.orders import MOST_LINES, Cancellation, Line, Order, Stage, add_line, revision
from app.domain.products import ProductChange, ProductDeletion, parse_field
from app.domain.records import Record
from app.domain.users import address_of
from app.domain.values import (
    guest_id,
    parse_amount,
    parse_id,
    parse_moment,
    parse_number,
    parse_time,
)

_COPIES = ("created", "updated", "restored", "published")
"""The actions whose body is a whole order or product."""
_ENDED = ("cancelled", "refunded", "trash")
_IS_UNPAID = re.compile(
    r"^(pending|on-hold|refunded|returned|trash)$"
    r"|unpaid|(await|pending).*pay|quote|draft|cancell?ed|failed"
).search


class _Deleted(Struct, forbid_unknown_fields=True):
    """The topic's header is unsigned, so a whole copy must not pass for a deletion."""

    id: int


class _Billing(Struct):
    email: str | None = None


class _LineItem(Struct):
    product_id: int | None = None
    quantity: float = 1
    price: float | str | None = None


class _Refund(Struct):
    total: float | str | None = None


class _Order(Struct):
    id: int
    status: str
    line_items: list[_LineItem]
    currency: str | None = None
    customer_id: int | None = None
    billing: _Billing | None = None
    total: float | str | None = None
    refunds: list[_Refund] = []
    date_created_gmt: str | None = None
    date_modified_gmt: str | None = None


class _Term(Struct):
    name: str


class _Image(Struct):
    src: str | bool | None = None


class _Product(Struct):
    id: int
    name: str
    type: str
    status: str
    parent_id: int | None = None
    catalog_visibility: str = "visible"
    stock_status: str = "instock"
    sku: str | None = None
    price: float | str | None = None
    regular_price: float | str | None = None
    sale_price: float | str | None = None
    date_on_sale_from_gmt: str | None = None
    date_on_sale_to_gmt: str | None = None
    permalink: str | None = None
    categories: list[_Term] = []
    tags: list[_Term] = []
    brands: list[_Term] = []
    images: list[_Image] = []
    date_modified_gmt: str | None = None


def signed_by(secret: str, body: bytes, signature: str) -> bool:
    expected = base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))
    return hmac.compare_digest(expected, signature.encode(errors="replace"))


def is_counted(status: str, counted_statuses: frozenset[str] | None) -> bool:
    """Unless the shop names its statuses, a custom one such as "delivered" is a sale."""
    return not _IS_UNPAID(status) if counted_statuses is None else status in counted_statuses


def webhook_records(
    topic: str, body: bytes, counted_statuses: frozenset[str] | None
) -> list[Record]:
    """What a delivery changes: nothing, if its body does not fit its topic."""
    resource, _, action = topic.partition(".")
    with suppress(msgspec.DecodeError, Invalid, UnicodeError, RecursionError):
        if action == "deleted" and resource in ("order", "product"):
            gone = parse_id(msgspec.json.decode(body, type=_Deleted, strict=False).id)
            return [Cancellation(gone) if resource == "order" else ProductDeletion(gone)]
        if action in _COPIES and resource == "order":
            copy = msgspec.json.decode(body, type=_Order, strict=False)
            order = _order(copy, counted_statuses)
            address = address_of(order.user_id, _email_hash(copy), order.at)
            return [order, address] if address else [order]
        if action in _COPIES and resource == "product":
            return [_product(msgspec.json.decode(body, type=_Product, strict=False))]
    return []


def _revision(modified: str | None, stage: Stage) -> int | None:
    seconds = parse_moment(modified, UTC)
    return None if seconds is None else revision(seconds, stage)


def _order(copy: _Order, counted_statuses: frozenset[str] | None) -> Order:
    order_id = parse_id(copy.id)
    if not is_counted(copy.status, counted_statuses):
        stage = Stage.CLOSED if copy.status in _ENDED else Stage.OPEN
        return Order(order_id, {}, revision=_revision(copy.date_modified_gmt, stage))
    lines: dict[str, Line] = {}
    kept = _share_not_refunded(copy)
    for item in copy.line_items[:MOST_LINES]:
        # A line whose product has been deleted names product 0.
        if item.product_id and item.quantity > 0:
            price = _if_valid(parse_amount, item.price)
            line = Line(parse_amount(item.quantity), price and price * kept)
            add_line(lines, parse_id(item.product_id), line)
    return Order(
        order_id,
        lines,
        parse_id(copy.customer_id) if copy.customer_id else _email_hash(copy),
        parse_time(copy.date_created_gmt, UTC),
        revision=_revision(copy.date_modified_gmt, Stage.LIVE),
        refunded=bool(copy.refunds),
        currency=_if_valid(parse_currency, copy.currency),
    )


def _email_hash(copy: _Order) -> str | None:
    return _if_valid(guest_id, copy.billing and copy.billing.email)


def _share_not_refunded(copy: _Order) -> float:
    """A webhook does not say what a refund was for, so every line bears its share."""
    with suppress(Invalid, ZeroDivisionError):
        refunded = sum(abs(parse_number(refund.total)) for refund in copy.refunds)
        return max(1 - refunded / parse_amount(copy.total), 0)
    return 1


def _if_valid[T](parse: Callable[[object], T], value: object) -> T | None:
    with suppress(Invalid):
        return parse(value)
    return None


def _product(copy: _Product) -> ProductChange:
    variation, variable = copy.type.endswith("variation"), copy.type.startswith("variable")
    published = copy.status == "publish"
    # Neither a parent nor its variations are sent again when the other changes, so what each
    # inherits from the other (a parent's stock and price, a variation's visibility) goes stale.
    available = (
        published
        and (variation or copy.catalog_visibility in ("visible", "catalog"))
        and (variable or copy.stock_status != "outofstock")
    )
    fields = _fields(
        title=html.unescape(copy.name),
        price=None if variable else copy.price,
        url=copy.permalink,
        image_url=(copy.images[0].src or None) if copy.images else None,
        sku=copy.sku,
        parent_id=(copy.parent_id or None) if variation else None,
        available=available,
    )
    if not variable:
        fields |= _dated_sale(copy)
    if not variation:
        fields |= _fields(
            categories=_names(copy.categories),
            tags=_names(copy.tags),
            brand=next(iter(_names(copy.brands)), None),
        )
    stage = Stage.LIVE if available else Stage.CLOSED
    if copy.status.endswith("draft"):
        stage = Stage.OPEN
    return ProductChange(
        parse_id(copy.id), fields, _revision(copy.date_modified_gmt, stage), bare_categories=True
    )


def _dated_sale(copy: _Product) -> dict[str, Any]:
    """`price` is only today's, and a sale may start or end without another delivery."""
    with suppress(Invalid):
        starts = parse_moment(copy.date_on_sale_from_gmt, UTC)
        ends = parse_moment(copy.date_on_sale_to_gmt, UTC)
        prices = _fields(price=copy.regular_price, sale_price=copy.sale_price)
        if (starts or ends) and prices.get("price") and prices.get("sale_price"):
            return prices | {"sale_starts_at": starts, "sale_ends_at": ends}
    return {}


def _names(terms: list[_Term]) -> list[str]:
    return [html.unescape(term.name) for term in terms]


def _fields(**values: object) -> dict[str, Any]:
    """The valid values. Nobody would see a refusal, so a bad value is left out."""
    fields = {}
    for name, value in values.items():
        with suppress(Invalid):
            fields[name] = parse_field(name, value)
    return fields

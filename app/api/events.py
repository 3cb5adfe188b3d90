"""The calls that tell what shoppers did: events, orders and ratings."""

from collections.abc import Callable
from typing import Annotated, Any, Required

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo
from typing_extensions import TypedDict

from app.api.calls import Calls, Context
from app.api.decoding import as_object
from app.api.fields import CLOSED, Amount, Id, MaybeId, Read, Time, optional, records
from app.api.writes import ONE, Accepted, accept
from app.domain.events import KINDS, Event, Kind, RatingRemoval, check, gather, parse_kind
from app.domain.keys import Scope
from app.domain.orders import Cancellation, Line, Order, add_line, line_of
from app.domain.values import guest_id, parse_number

calls = Calls("Events and orders")


class _Occasion(TypedDict, total=False):
    __pydantic_config__ = CLOSED  # type: ignore[misc]

    user_id: MaybeId
    email: Annotated[
        str | None,
        Read(optional(guest_id), type="string", format="email"),
        Field(description="In place of `user_id`, for a guest. Only its hash is kept."),
    ]
    timestamp: Annotated[
        Time, Field(description="RFC 3339, Unix seconds or `2026-03-01 14:00:00`. By default, now.")
    ]


class OrderLine(TypedDict, total=False):
    __pydantic_config__ = CLOSED  # type: ignore[misc]

    product_id: Required[Id]
    quantity: Annotated[Amount, Field(description="By default 1. 0 removes the line.")]
    price: Annotated[Amount, Field(description="For one unit.")]


class NewEvent(_Occasion, OrderLine, total=False):
    type: Required[Annotated[Kind, Read(parse_kind, type="string", enum=list(KINDS))]]
    rating: Annotated[float | None, Read(optional(parse_number), type="number")]
    order_id: MaybeId
    event_id: Annotated[MaybeId, Field(description="Makes a retry safe.")]
    recommendation_id: Annotated[MaybeId, Field(description="Of the list that led here.")]


class OrderSnapshot(_Occasion, total=False):
    lines: Annotated[list[OrderLine], Field(fail_fast=True), records()]


class RatingKey(TypedDict):
    __pydantic_config__ = CLOSED  # type: ignore[misc]

    user_id: Annotated[Id, Field(examples=["42"])]
    product_id: Annotated[Id, Field(examples=["17"])]


def _shopper(given: _Occasion) -> str | None:
    """Beside an address, 0 is how a shop writes a guest."""
    user_id = given.get("user_id")
    return given.get("email") or user_id if user_id in (None, "0") else user_id


def _event(given: NewEvent, info: ValidationInfo[Any]) -> Event:
    get: Callable[[str], Any] = given.get
    event = Event(
        _shopper(given),
        given["product_id"],
        given["type"],
        get("timestamp"),
        get("rating"),
        get("quantity"),
        get("price"),
        get("order_id"),
        get("event_id"),
        get("recommendation_id"),
    )
    return check(event, info.context.scale)


Events = Annotated[
    list[Annotated[NewEvent, AfterValidator(_event)]], Field(fail_fast=True), records()
]


@calls.add(
    "POST /v1/events",
    Scope.WRITE,
    Accepted,
    {"accepted": 2},
    body_example=[
        {
            "user_id": "42",
            "product_id": "17",
            "type": "purchase",
            "quantity": 2,
            "price": 2.95,
            "order_id": "1001",
        },
        {"user_id": "42", "product_id": "23", "type": "rating", "rating": 4.5},
    ],
)
async def post_events(context: Context, body: Events) -> Accepted:
    """Record purchases, ratings, views, carts and dislikes

    One event or a list. Sending again never counts twice: a user has one rating for a product and
    an order one line, and any other event is known by its `event_id`, or else by its user,
    product, type and `timestamp`. With neither, each call counts.
    """
    events: list[Any] = body
    return await accept(context, gather(events, whole=False), len(events))


@calls.add(
    "PUT /v1/orders/{order_id}",
    Scope.WRITE,
    Accepted,
    ONE,
    body_example={"user_id": "42", "lines": [{"product_id": "17", "quantity": 1, "price": 2.95}]},
)
async def put_order(
    context: Context, order_id: str, body: Annotated[OrderSnapshot, BeforeValidator(as_object)]
) -> Accepted:
    """Record an order as it stands now

    The lines replace those stored, which is how a refund is told. Omitted fields keep their values.
    """
    lines: dict[str, Line] = {}
    for line in body.get("lines", ()):
        add_line(lines, line["product_id"], line_of(line.get("quantity"), line.get("price")))
    order = Order(order_id, lines, _shopper(body), body.get("timestamp"), whole="lines" in body)
    return await accept(context, [order])


@calls.add("DELETE /v1/orders/{order_id}", Scope.WRITE, Accepted, ONE)
async def cancel_order(context: Context, order_id: str) -> Accepted:
    """Cancel an order"""
    return await accept(context, [Cancellation(order_id)])


@calls.add("DELETE /v1/ratings", Scope.WRITE, Accepted, ONE)
async def remove_rating(context: Context, query: RatingKey) -> Accepted:
    """Take down a rating"""
    return await accept(context, [RatingRemoval(query["user_id"], query["product_id"])])

"""The calls that tell what shoppers did: events, orders and ratings."""

from functools import partial
from typing import Annotated, Any, Required, TypedDict

from fastapi import APIRouter, Body, Path, Query, Response
from fastapi.responses import JSONResponse
from pydantic import AfterValidator, Field, with_config

from app.api.dependencies import WRITE_CHECKS, ServiceDep
from app.api.fields import (
    FLAG,
    FORBID_EXTRA,
    OBJECT,
    Amount,
    Id,
    OptionalId,
    Parameters,
    Parsed,
    Time,
    current_settings,
    optional,
    records,
)
from app.api.openapi import answers
from app.api.routes.writes import ONE_ACCEPTED, Accepted, accept, tally
from app.api.routing import ApiRoute, StorefrontRoute
from app.domain.events import KINDS, Event, Kind, RatingRemoval, check, gather, order_of, parse_kind
from app.domain.money import parse_currency
from app.domain.orders import LONGEST_VERSION, Cancellation, Line, Order, add_line, line_of
from app.domain.users import Address, address_of, parse_email_hash
from app.domain.values import NOBODY, parse_number, parse_text

_router = partial(APIRouter, prefix="/v1", tags=["Events and orders"], dependencies=WRITE_CHECKS)
storefront_router, router = _router(route_class=StorefrontRoute), _router(route_class=ApiRoute)


@with_config(FORBID_EXTRA)
class _CommonFields(TypedDict, total=False):
    user_id: OptionalId
    email: Annotated[
        str | None,
        Parsed(optional(parse_email_hash), type="string", format="email"),
        Field(
            description="In place of `user_id`, for a guest. Beside the `user_id` of a purchase, "
            "it lets mailings find the customer. Only its hash is kept."
        ),
    ]
    visitor_id: Annotated[
        OptionalId,
        Field(description="The id that this shopper's lists were given, if not `user_id`."),
    ]
    timestamp: Annotated[
        Time, Field(description="RFC 3339, Unix seconds or `2026-03-01 14:00:00`. By default, now.")
    ]
    currency: Annotated[
        str | None,
        Parsed(optional(parse_currency), type="string", pattern="^[A-Za-z]{3}$"),
        Field(description="Of the prices, such as `EUR`. Reports keep currencies apart."),
    ]


@with_config(FORBID_EXTRA)
class OrderLine(TypedDict, total=False):
    product_id: Required[Id]
    quantity: Annotated[Amount, Field(description="By default 1. 0 removes the line.")]
    price: Annotated[Amount, Field(description="For one unit.")]
    recommendation_id: Annotated[OptionalId, Field(description="Of the list that led here.")]


class NewEvent(_CommonFields, OrderLine, total=False):
    type: Required[Annotated[Kind, Parsed(parse_kind, type="string", enum=list(KINDS))]]
    rating: Annotated[float | None, Parsed(optional(parse_number), type="number")]
    order_id: OptionalId
    event_id: Annotated[OptionalId, Field(description="Makes a retry safe.")]


class OrderSnapshot(_CommonFields, total=False):
    lines: Annotated[list[OrderLine], Field(fail_fast=True), records()]
    version: Annotated[
        str | None,
        Parsed(
            optional(partial(parse_text, longest=LONGEST_VERSION)),
            type="string",
            maxLength=LONGEST_VERSION,
        ),
        Field(description="Your own mark of this state. With one, a cancelled order comes back."),
    ]


class RatingKey(Parameters):
    user_id: Annotated[Id, Field(examples=["example-ada"])]
    product_id: Annotated[Id, Field(examples=["example-mug"])]
    reversible: Annotated[
        bool, FLAG, Field(description="Lets the same dated rating count if it is sent again.")
    ] = False


def _user_id(given: _CommonFields) -> str | None:
    """An e-mail address stands in for a `user_id` that is missing or 0, as a guest's is."""
    user_id = given.get("user_id")
    return (given.get("email") or user_id) if user_id in (None, NOBODY) else user_id


def _address(given: _CommonFields) -> Address | None:
    return address_of(given.get("user_id"), given.get("email"), given.get("timestamp"))


def _event(given: NewEvent) -> tuple[Event, Address | None]:
    event = Event(
        user_id=_user_id(given),
        product_id=given["product_id"],
        kind=given["type"],
        at=given.get("timestamp"),
        rating=given.get("rating"),
        quantity=given.get("quantity"),
        price=given.get("price"),
        order_id=given.get("order_id"),
        event_id=given.get("event_id"),
        recommendation_id=given.get("recommendation_id"),
        currency=given.get("currency"),
        visitor_id=given.get("visitor_id"),
    )
    address = _address(given) if event.kind is Kind.PURCHASE else None
    return check(event, current_settings.get().scale), address


Events = Annotated[
    list[Annotated[NewEvent, AfterValidator(_event)]], Field(fail_fast=True), records()
]
_ADA = {"user_id": "example-ada"}
_EVENTS = [
    {**_ADA, "product_id": "example-teapot", "type": "view", "event_id": "example-view"},
    {
        **_ADA,
        "product_id": "example-mug",
        "type": "purchase",
        "quantity": 2,
        "price": 2.95,
        "order_id": "example-order-1",
    },
    {**_ADA, "product_id": "example-mug", "type": "rating", "rating": 4.5},
]
_ORDER = {
    "user_id": "example-ben",
    "lines": [
        {"product_id": "example-mug", "quantity": 1, "price": 2.95},
        {"product_id": "example-teapot", "quantity": 1, "price": 19},
    ],
}


@storefront_router.post(
    "/events",
    summary="Record purchases, ratings, views, carts and dislikes",
    response_model=Accepted,
    responses=answers({"accepted": len(_EVENTS)}),
)
async def post_events(
    service: ServiceDep, body: Annotated[Events, Body(examples=[_EVENTS])]
) -> Response:
    """
    One event or a list. Sending again never counts twice: a user has one rating for a product and
    an order one line, and any other event is known by its user and `event_id`, or else by its
    user, product, type and `timestamp`. With neither, each call counts.
    """
    parsed: list[Any] = body
    events = [event for event, _ in parsed]
    addresses = dict.fromkeys(address for _, address in parsed if address)
    ignored = await service.writer.write([*gather(events, whole=False), *addresses])
    # The answer counts events, and one ignored order stands for each event that was a line of it.
    orders = {record.order_id for record in ignored if isinstance(record, Order)}
    lines = sum(order_of(event) in orders for event in events)
    return JSONResponse(tally(len(events), len(ignored) - len(orders) + lines))


@router.put(
    "/orders/{order_id:id}",
    summary="Record an order as it stands now",
    responses=answers(ONE_ACCEPTED),
)
async def put_order(
    service: ServiceDep,
    order_id: Annotated[Id, Path(examples=["example-order-2"])],
    body: Annotated[OrderSnapshot, OBJECT, Body(examples=[_ORDER])],
) -> Accepted:
    """
    The lines replace those stored, which is how a refund is told. Omitted fields keep their values.
    """
    lines: dict[str, Line] = {}
    for line in body.get("lines", ()):
        given = line_of(line.get("quantity"), line.get("price"), line.get("recommendation_id"))
        add_line(lines, line["product_id"], given)
    order = Order(
        order_id,
        lines,
        user_id=_user_id(body),
        at=body.get("timestamp"),
        whole="lines" in body,
        currency=body.get("currency"),
        version=body.get("version"),
        visitor_id=body.get("visitor_id"),
    )
    address = _address(body)
    return await accept(service, [order, address] if address else [order])


@router.delete("/orders/{order_id:id}", summary="Cancel an order", responses=answers(ONE_ACCEPTED))
async def cancel_order(
    service: ServiceDep, order_id: Annotated[Id, Path(examples=["example-order-3"])]
) -> Accepted:
    return await accept(service, [Cancellation(order_id)])


@router.delete("/ratings", summary="Take down a rating", responses=answers(ONE_ACCEPTED))
async def remove_rating(service: ServiceDep, query: Annotated[RatingKey, Query()]) -> Accepted:
    return await accept(service, [RatingRemoval(query.user_id, query.product_id, query.reversible)])

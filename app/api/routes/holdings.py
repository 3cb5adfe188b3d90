"""What the store holds, so that a shop's plugin can send whatever is missing or out of date."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from fastapi import APIRouter, Body, HTTPException, Query, Request
from pydantic import Field, with_config

from app.api.dependencies import WRITE_CHECKS, ServiceDep
from app.api.fields import FLAG, FORBID_EXTRA, Id, OptionalId, Parameters, records
from app.api.openapi import answers
from app.api.routing import ApiRoute
from app.store.connected_shop import read_connected_shop
from app.store.database.dialects import Row
from app.store.reads.holdings import AVAILABLE_PRODUCTS, ORDERS, PRODUCTS, count_products_and_orders
from app.store.tokens import Token, read_token

MOST_IDS = 1_000
router = APIRouter(
    prefix="/v1/holdings", tags=["Holdings"], route_class=ApiRoute, dependencies=WRITE_CHECKS
)


class NextPage(Parameters):
    after: OptionalId = Field(None, description="The last id of the page before.")


class NextProducts(NextPage):
    available: Annotated[bool, FLAG] = Field(
        False, description="Leave out products that are unavailable."
    )


@with_config(FORBID_EXTRA)
class SoughtIds(TypedDict):
    ids: Annotated[list[Id], Field(fail_fast=True), records(MOST_IDS)]


class Holdings(TypedDict):
    store_id: str
    products: int
    orders: int


class HeldProduct(TypedDict):
    product_id: str


class HeldProducts(TypedDict):
    products: list[HeldProduct]


class HeldOrder(TypedDict):
    order_id: str
    user_id: str | None
    version: str | None
    erased: bool


class HeldOrders(TypedDict):
    orders: list[HeldOrder]


_PRODUCTS = answers({"products": [{"product_id": "example-mug"}]})
_ORDER = {"order_id": "example-order", "user_id": "example-ada", "version": "7", "erased": False}
_ORDERS = answers({"orders": [_ORDER]})


@router.get(
    "",
    summary="The store's identity and size",
    responses=answers({"store_id": "5d41402abc4b2a76", "products": 120, "orders": 3400}),
)
async def holdings(request: Request, service: ServiceDep) -> Holdings:
    """`store_id` changes with a new or a restored database, which then needs the history again."""
    # The 0.2.0 plugin sends no token and no user agent, and begins each run with this call. Once
    # the shop has a token, that plugin can only be in a stale copy, whose run would remove the
    # real shop's newer products and orders.
    if "user-agent" not in request.headers and (await service.ask(read_connected_shop)).token:
        raise HTTPException(412, "a shop is connected; upgrade this plugin, or send a User-Agent")
    store_id = await service.ask(read_token, Token.STORE_ID)
    products, orders = await service.ask(count_products_and_orders)
    return {"store_id": store_id, "products": products, "orders": orders}


@router.get("/products", summary="The next 500 products", responses=_PRODUCTS)
async def held_products(
    service: ServiceDep, query: Annotated[NextProducts, Query()]
) -> HeldProducts:
    """Variants are among them, and deleted products are not. An empty page is the end."""
    listing = AVAILABLE_PRODUCTS if query.available else PRODUCTS
    return _products(await service.ask(listing.page, query.after or ""))


@router.post("/products", summary="Which of these products are held", responses=_PRODUCTS)
async def find_products(
    service: ServiceDep, body: Annotated[SoughtIds, Body(examples=[{"ids": ["example-mug"]}])]
) -> HeldProducts:
    return _products(await service.ask(PRODUCTS.among, body["ids"]))


@router.get("/orders", summary="The next 500 orders", responses=_ORDERS)
async def held_orders(service: ServiceDep, query: Annotated[NextPage, Query()]) -> HeldOrders:
    """
    Cancelled orders are left out. `version` is the one that the order was last sent with, or null
    if anything else has changed it since. An empty page is the end.
    """
    return _orders(await service.ask(ORDERS.page, query.after or ""))


@router.post("/orders", summary="Which of these orders are held", responses=_ORDERS)
async def find_orders(
    service: ServiceDep, body: Annotated[SoughtIds, Body(examples=[{"ids": ["example-order"]}])]
) -> HeldOrders:
    return _orders(await service.ask(ORDERS.among, body["ids"]))


def _products(rows: Sequence[Row]) -> HeldProducts:
    return {"products": [{"product_id": product_id} for (product_id,) in rows]}


def _orders(rows: Sequence[Row]) -> HeldOrders:
    return {
        "orders": [
            {"order_id": order_id, "user_id": user_id, "version": version, "erased": bool(erased)}
            for order_id, user_id, version, erased in rows
        ]
    }

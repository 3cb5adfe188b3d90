"""Which shop is connected, so that a copy of it or a second shop cannot write by accident."""

from typing import Annotated, TypedDict

from fastapi import APIRouter, Body
from pydantic import Field, with_config

from app.api.dependencies import WRITE_CHECKS, ServiceDep
from app.api.fields import FORBID_EXTRA
from app.api.openapi import answers
from app.api.routing import ApiRoute
from app.store.connected_shop import (
    LONGEST_ADDRESS,
    LONGEST_TOKEN,
    ConnectedShop,
    read_connected_shop,
    replace_connected_shop,
)

router = APIRouter(
    prefix="/v1/connection", tags=["Holdings"], route_class=ApiRoute, dependencies=WRITE_CHECKS
)
ShopToken = Annotated[str, Field(pattern=r"^[A-Za-z0-9.-]+$", max_length=LONGEST_TOKEN)]


class Connection(TypedDict):
    address: str | None
    token: str | None


@with_config(FORBID_EXTRA)
class NewConnection(TypedDict):
    address: Annotated[str, Field(pattern=r"^[^\x00-\x1f]*$", max_length=LONGEST_ADDRESS)]
    token: ShopToken
    replaces: ShopToken | None


_EXAMPLE = {"address": "shop.example", "token": "example-8"}


@router.get("", summary="The shop that is connected", responses=answers(_EXAMPLE))
async def connection(service: ServiceDep) -> Connection:
    """Both fields are null until a shop's plugin connects."""
    return _answer(await service.ask(read_connected_shop))


@router.put("", summary="Replace the connected shop's token", responses=answers(_EXAMPLE))
async def replace_connection(
    service: ServiceDep,
    body: Annotated[NewConnection, Body(examples=[_EXAMPLE | {"replaces": "example-7"}])],
) -> Connection:
    """
    Nothing changes unless `replaces` is the present token. The answer is the connection that now
    stands. A write whose `X-Shop-Token` header does not hold the present token gets a 412, and a
    write without that header is not checked.
    """
    new = ConnectedShop(body["token"], body["address"])
    return _answer(await service.ask(replace_connected_shop, body["replaces"], new))


def _answer(shop: ConnectedShop) -> Connection:
    return {"address": shop.address, "token": shop.token}

"""Every shop's health and size, for whoever runs the installation."""

import asyncio
from typing import Literal, TypedDict

from app.api.hosting.host import Host
from app.api.hosting.open_shop import OpenShop
from app.domain.errors import Problem
from app.runtime.status import faults_of, status_of

SECONDS = 2
AT_ONCE = 8


class ShopHealth(TypedDict):
    """`faults` says what needs a person. The figures are null for a shop that does not answer."""

    name: str
    health: Literal["working", "starting", "failing"]
    faults: list[str]
    events: int | None
    users: int | None
    products: int | None
    trained_at: str | None


class Shops(TypedDict):
    """`main` is the shop at `/`, whose name is empty."""

    shops: list[ShopHealth]
    main: ShopHealth


async def health_of_all(host: Host) -> Shops:
    await host.refresh()
    room, tenants = asyncio.Semaphore(AT_ONCE), host.tenants
    main, *shops = await asyncio.gather(
        _health("", host.main, None, room),
        *(_health(name, each.shop, each.fault, room) for name, each in tenants.items()),
    )
    return {"shops": shops, "main": main}


async def _health(
    name: str, shop: OpenShop | None, fault: str | None, room: asyncio.Semaphore
) -> ShopHealth:
    faults = [fault] if fault else []
    found = ShopHealth(
        name=name,
        health="starting",
        faults=faults,
        events=None,
        users=None,
        products=None,
        trained_at=None,
    )
    if shop:
        try:
            async with room, asyncio.timeout(SECONDS):
                status = await status_of(shop.service)
                faults += await faults_of(shop.service)
        except TimeoutError:
            faults.append("its store did not answer in time")
        except Problem as error:
            faults.append(str(error))
        else:
            found["events"], found["users"] = status["events"], status["users"]
            found["products"] = status["products"]
            found["trained_at"] = status["model"]["trained_at"] if status["model"] else None
    if faults:
        found["health"] = "failing"
    elif shop and shop.service.follower.is_ready:
        found["health"] = "working"
    return found

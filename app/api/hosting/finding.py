"""Which shop a request is for."""

import time

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.errors import on_problem
from app.api.hosting.host import Host
from app.api.routing import ApiRoute
from app.domain.errors import Problem
from app.runtime.background import current_shop

PREFIX = "/shops/"


class FindShop:
    """Middleware that puts the `OpenShop` into the scope, and counts the call as that shop's.

    `/shops/NAME` becomes part of the root path, so every route and link is the same for all shops.
    """

    def __init__(self, app: ASGIApp, host: Host, api: FastAPI) -> None:
        self._app, self._host = app, host
        paths = (
            getattr(each.original_route, "path", "") for each in iter_route_contexts(api.routes)
        )
        # A redirect would not do: WooCommerce does not follow one, and drops the order.
        self._without_slash = {f"{path}/": path for path in (*paths, PREFIX[:-1]) if path}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, host = time.perf_counter(), self._host
        shop, root, path = host.main, scope.get("root_path", ""), scope["path"]
        # A proxy may take the service's sub-path off or leave it on.
        if root and f"{path}/".startswith(f"{root}/"):
            path = path.removeprefix(root) or "/"
        if path.startswith(PREFIX) and path != PREFIX:
            name, _, rest = path.removeprefix(PREFIX).partition("/")
            try:
                shop = await host.find(name)
            except Problem as error:
                return await (await on_problem(Request(scope), error))(scope, receive, send)
            root, path = root + PREFIX + name, "/" + rest
        scope["shop"], scope["root_path"] = shop, root
        scope["path"] = root + self._without_slash.get(path, path)
        if host.tenants:
            current_shop.set(shop.name)
            await shop.turns.take()

        async def count_and_send(message: Message) -> None:
            # By its route, since a URL may hold an id.
            route, status = scope.get("route"), message.get("status")
            if isinstance(route, ApiRoute) and status and status != 405:
                seconds = time.perf_counter() - started
                shop.metrics.count(scope["method"], route.path_format, status, seconds)
                shop.service.note_call()
            await send(message)

        return await self._app(scope, receive, count_and_send)

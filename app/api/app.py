"""The FastAPI application."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.api.errors import add_error_handlers
from app.api.hosting.finding import FindShop
from app.api.hosting.host import Host
from app.api.hosting.open_shop import OpenShop
from app.api.middleware import DocsPolicy
from app.api.openapi import extend_openapi
from app.api.routes import (
    connected_shop,
    earnings,
    events,
    experiment,
    holdings,
    lists,
    operation,
    products,
    reports,
    rules,
    users,
    webhooks,
)
from app.api.routing import Shortcut
from app.settings import Settings
from app.store.database import Database

DEMO_NOTE = "**Demo.** This shop and all its figures are generated.\n"
INTRODUCTION = """
Product recommendations for your shop. Press **Authorize**, paste your key, and try a call.

1. Send orders to `POST /v1/events`, or load a file with `alsobought import`.
2. A model trains by itself. `GET /v1/status` shows it.
3. Ask `GET /v1/recommendations` for a shopper's list.

The examples work from top to bottom, also in an empty shop. They are really stored, under ids
that start with `example-`, so delete the two products when you are done.

Ids are opaque text, compared exactly. Call from your server: a key must never reach a browser.
Errors are `application/problem+json`, and `detail` says what to change.
"""


def create_app(
    settings: Settings,
    database: Database,
    is_demo: bool = False,
    on_stop: Callable[[], None] = lambda: None,
) -> FastAPI:
    host = Host(OpenShop(settings, database))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with host.running():
            yield
        on_stop()

    root_path = ("/" + settings.root_path.strip("/")).rstrip("/")
    app: FastAPI = FastAPIOffline(
        title="alsobought",
        version=version("alsobought"),
        description=DEMO_NOTE + INTRODUCTION if is_demo else INTRODUCTION,
        root_path=root_path,
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        strict_content_type=False,
        generate_unique_id_function=lambda route: route.name,
        # Traces would hold URLs, and URLs hold user ids.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        # Swagger's validator badge is fetched from outside.
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
    )
    app.state.host = host
    for router in (
        lists.router,
        events.storefront_router,
        events.router,
        products.router,
        users.router,
        holdings.router,
        connected_shop.router,
        webhooks.router,
        reports.router,
        experiment.router,
        rules.router,
        earnings.router,
        operation.router,
    ):
        app.include_router(router)
    app.add_middleware(Shortcut, api=app)
    add_error_handlers(app)
    extend_openapi(app, is_demo)
    app.add_middleware(DocsPolicy)
    app.add_middleware(FindShop, host=host, api=app)
    return app

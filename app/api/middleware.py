"""Middleware, in plain ASGI because Starlette's `BaseHTTPMiddleware` costs more than a list."""

from collections.abc import Iterable

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Swagger UI starts from an inline script, and styles its elements inline.
DOCS_POLICY = (
    "default-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
    "frame-ancestors 'none'"
)


class NormalisePath:
    """Lets a proxy take the sub-path off or leave it on, and lets `paths` end in a slash.

    A redirect would not do for the slash: WooCommerce does not follow one, and drops the order.
    """

    def __init__(self, app: ASGIApp, paths: Iterable[str]) -> None:
        self._app = app
        self._without_slash = {f"{path}/": path for path in paths}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            root, path = scope.get("root_path", ""), scope["path"]
            if root and f"{path}/".startswith(f"{root}/"):
                path = path.removeprefix(root) or "/"
            scope["path"] = root + self._without_slash.get(path, path)
        await self._app(scope, receive, send)


class DocsPolicy:
    """Gives `/docs` a content security policy. The dashboard's pages set their own."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith(scope["root_path"] + "/v1/"):
            return await self._app(scope, receive, send)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).setdefault("Content-Security-Policy", DOCS_POLICY)
            await send(message)

        return await self._app(scope, receive, send_with_policy)

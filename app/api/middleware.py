"""Middleware, in plain ASGI because Starlette's `BaseHTTPMiddleware` costs more than a list."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Swagger UI starts from an inline script, and styles its elements inline.
DOCS_POLICY = (
    "default-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
    "frame-ancestors 'none'"
)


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

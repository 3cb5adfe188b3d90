"""Errors that no page answers for, such as an unknown address, as pages where a browser asks."""

import msgspec
from fastapi.responses import HTMLResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.errors import PROBLEM_JSON
from app.api.routing import ApiRoute
from app.dashboard.pages import Page, renderer_for

_KEPT_HEADERS = "allow", "retry-after"


class ErrorPages:
    """Middleware that turns such an error's JSON into a page with the same status.

    The API keeps its JSON whatever a caller accepts, since some HTTP libraries ask for HTML.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_for_dashboard = scope["type"] == "http" and "/v1/" not in scope["path"]
        if not is_for_dashboard or "text/html" not in Headers(scope=scope).get("accept", ""):
            return await self._app(scope, receive, send)
        start: Message = {}

        async def send_as_page(message: Message) -> None:
            if start:
                await _page(scope, start, message["body"])(scope, receive, send)
            elif _starts_problem(message) and not isinstance(scope.get("route"), ApiRoute):
                start.update(message)
            else:
                await send(message)

        return await self._app(scope, receive, send_as_page)


def _starts_problem(message: Message) -> bool:
    return Headers(raw=message.get("headers", [])).get("content-type") == PROBLEM_JSON


def _page(scope: Scope, start: Message, body: bytes) -> HTMLResponse:
    """The same for everyone, since an unknown shop or a fault may leave no session to read."""
    state, headers = scope["app"].state, Headers(raw=start["headers"])
    renderer = renderer_for(state.host.main.settings.timezone)
    values = {
        "status": start["status"],
        "detail": msgspec.json.decode(body)["detail"],
        "has_shop": "shop" in scope,
    }
    frame = {
        "root": scope.get("app_root_path", scope.get("root_path", "")),
        "is_demo": state.is_demo,
        "shop_name": scope["shop"].name if "shop" in scope else None,
        "holder": None,
    }
    kept = {name: headers[name] for name in _KEPT_HEADERS if name in headers}
    html = renderer.render(Page("error", values), frame)
    return HTMLResponse(html, start["status"], renderer.headers | kept)

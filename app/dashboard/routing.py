"""What every page shares: a session, errors shown as pages, and the frame."""

import asyncio
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from starlette import types

from app.api.dependencies import shop_of
from app.api.errors import RETRY_SECONDS
from app.api.routing import Handler
from app.dashboard.access import (
    NotAllowed,
    NotSignedIn,
    RequireAccess,
    WrongCsrfToken,
    csrf_token,
    holder_of,
    is_signed_in,
    with_session,
)
from app.dashboard.pages import Page, renderer_for
from app.dashboard.rules.drafts import carried_draft
from app.domain.errors import Conflict, Invalid, NotFound, StoreError
from app.domain.keys import Scope

_STATUSES = {Invalid: 422, NotFound: 404, Conflict: 409}


class PageRoute(APIRoute):
    """Shows an error as a page, where the API would answer with JSON."""

    async def handle(self, scope: types.Scope, receive: types.Receive, send: types.Send) -> None:
        await with_session(super().handle, Request(scope))(scope, receive, send)

    def get_route_handler(self) -> Handler:
        fastapi_handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                return await fastapi_handler(request)
            except NotSignedIn:
                return await _ask_to_sign_in(request)
            except NotAllowed as error:
                return await render(request, Page("not_allowed", {"needed": str(error)}), 403)
            except WrongCsrfToken:
                return await _refuse_form(request)
            except StoreError as error:
                retry = {"Retry-After": str(RETRY_SECONDS)}
                return await render(request, Page("outage", {"error": error}), 503, retry)
            except (Invalid, NotFound, Conflict) as error:
                page = Page("refused", {"error": error})
                return await render(request, page, _STATUSES[type(error)])

        return handle


def page_router(needed: Scope) -> APIRouter:
    """Its GET routes need a session or a key, and its POST routes a session and a CSRF token."""
    return APIRouter(
        route_class=PageRoute,
        dependencies=[Depends(RequireAccess(needed))],
        include_in_schema=False,
    )


async def render(
    request: Request, page: Page, status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    shop, signed_in = shop_of(request), is_signed_in(request)
    renderer, holder = renderer_for(shop.settings.timezone), await holder_of(request)
    frame = {
        "root": request.scope["root_path"],
        "here": "/" + request.scope["route"].path.split("/")[1],
        "is_demo": request.app.state.is_demo,
        "shop_name": shop.name,
        "command_start": shop.command,
        "holder": holder,
        "may": lambda needed: holder is not None and holder.scope.covers(Scope(needed)),
        "is_signed_in": signed_in,
        "csrf_token": csrf_token(request) if signed_in or page.template == "sign_in" else None,
    }
    html = await asyncio.get_running_loop().run_in_executor(
        shop.drawing, renderer.render, page, frame
    )
    return HTMLResponse(html, status, renderer.headers | (headers or {}))


def redirect(request: Request, path: str) -> Response:
    """To a page of the dashboard. The address names no host, so it works behind any proxy."""
    return RedirectResponse(request.scope["root_path"] + path, 303)


def sign_in_form(next_page: str, error: str | None = None, draft: str | None = None) -> Page:
    """It leads to the rules editor instead if it carries a `draft`."""
    return Page("sign_in", {"next": next_page, "error": error, "draft": draft})


async def _refuse_form(request: Request) -> Response:
    """For a form that is not of this session. A rule that was being typed is offered back."""
    draft = await carried_draft(request)
    if draft and not is_signed_in(request):
        return await render(request, sign_in_form("/", draft=draft), 403)
    return await render(request, Page("unchanged", {"draft": draft}), 403)


async def _ask_to_sign_in(request: Request) -> Response:
    if request.method == "POST":
        return await _refuse_form(request)
    path, query = request.scope["route"].path, request.url.query
    if "text/html" in request.headers.get("accept", ""):
        wanted = f"{path}?{query}" if query else path
        return redirect(request, "/sign-in?" + urlencode({"next": wanted}))
    return await render(request, sign_in_form(path), 401, {"WWW-Authenticate": "Bearer"})

"""Signing in with a key, and signing out."""

import re

from fastapi import APIRouter, Depends, Request, Response

from app.api.dependencies import ServiceDep
from app.dashboard.access import SESSION_TOKEN, RequireAccess, check_csrf, read_form
from app.dashboard.pages import Page
from app.dashboard.routing import PageRoute, redirect, render
from app.domain.keys import Scope
from app.store.sessions import end_session, start_session

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")
"""A path on this site. Browsers take a second slash or a backslash to start another host."""

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/sign-in")
async def sign_in_page(request: Request) -> Response:
    return await render(request, _form(request.query_params.get("next", "/")))


@router.post("/sign-in", dependencies=[Depends(check_csrf)])
async def sign_in(request: Request, service: ServiceDep) -> Response:
    form = await read_form(request)
    key, next_page = form.get("key", "").strip().encode(), form.get("next", "/")
    holder = service.keyring.holder_of(key)
    if holder is None or not holder.scope.covers(Scope.VIEWER):
        error = (
            "This key is unknown or was revoked."
            if holder is None
            else f"This is a {holder.scope.value} key, which is for a program. Ask for your own."
        )
        return await render(request, _form(next_page, error), 403)
    token = await service.change(start_session, key)
    # A new CSRF token is made, in case someone else knew the one from before signing in.
    request.session.clear()
    request.session[SESSION_TOKEN] = token
    return redirect(request, next_page if _OWN_PAGE.fullmatch(next_page) else "/")


@router.post("/sign-out", dependencies=[Depends(RequireAccess(Scope.VIEWER))])
async def sign_out(request: Request, service: ServiceDep) -> Response:
    await service.change(end_session, request.session[SESSION_TOKEN])
    request.session.clear()
    return redirect(request, "/sign-in")


def _form(next_page: str, error: str | None = None) -> Page:
    return Page("sign_in", {"next": next_page, "error": error})

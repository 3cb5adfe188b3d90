"""Signing in with a key, and signing out."""

import re

from fastapi import APIRouter, Depends, Request, Response

from app.api.dependencies import ServiceDep
from app.dashboard.access import SESSION_TOKEN, RequireAccess, check_csrf, read_form
from app.dashboard.routing import PageRoute, redirect, render, sign_in_form
from app.dashboard.rules.drafts import CARRIED_ON, carried_draft, form_from, keep_draft
from app.domain.keys import Scope
from app.store.sessions import end_session, start_session

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")
"""A path on this site. Browsers take a second slash or a backslash to start another host."""

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/sign-in")
async def sign_in_page(request: Request) -> Response:
    return await render(request, sign_in_form(request.query_params.get("next", "/")))


@router.post("/sign-in", dependencies=[Depends(check_csrf)])
async def sign_in(request: Request, service: ServiceDep) -> Response:
    form = await read_form(request)
    key, next_page = form.get("key", "").strip().encode(), form.get("next", "/")
    holder, draft = service.keyring.holder_of(key), await carried_draft(request)
    if holder is None or not holder.scope.covers(Scope.VIEWER):
        error = (
            "This key is unknown or was revoked."
            if holder is None
            else f"This is a {holder.scope.value} key, which is for a program. Ask for your own."
        )
        return await render(request, sign_in_form(next_page, error, draft), 403)
    if draft:
        if not holder.scope.covers(Scope.MERCHANDISER):
            error = "This key may not change rules, so it cannot open your draft."
            return await render(request, sign_in_form(next_page, error, draft), 403)
        next_page = await keep_draft(request, holder, form_from(draft), step=CARRIED_ON)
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

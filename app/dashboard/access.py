"""Who may use the dashboard.

A session, or an admin key in a header, may read. A change needs a session and its CSRF token,
because a browser sends its cookies even with a form that another site wrote.
"""

from typing import Any

from fastapi import Request
from starlette.datastructures import QueryParams
from starlette.middleware.sessions import SessionMiddleware
from starlette.types import ASGIApp
from wtforms import Form
from wtforms.csrf.session import SessionCSRF

from app.api.decoding import read_body
from app.api.dependencies import key_scope, shop_of
from app.domain.errors import Invalid, Problem
from app.domain.keys import SESSION_SECONDS, Scope
from app.runtime.service import Service

SESSION_TOKEN = "token"
"""The entry of the session that holds its token. The store knows only the token's digest."""
MOST_FIELDS = 20_000


class NotSignedIn(Problem):
    """The request has no session, or one that has ended."""


class WrongCsrfToken(Problem):
    """The form's CSRF token is missing, or belongs to another session."""


class _CsrfForm(Form):
    class Meta:
        csrf = True
        csrf_class = SessionCSRF
        csrf_time_limit = None


def with_session(app: ASGIApp, request: Request) -> ASGIApp:
    """Made for each request, because the secret comes from the store and HTTPS from a header."""
    return SessionMiddleware(
        app,
        secret_key=_service(request).keyring.session_key,
        # A browser also sends the main shop's cookie to the hosted shops, which lie below it.
        session_cookie="-".join(filter(None, ("alsobought_session", shop_of(request).name))),
        max_age=SESSION_SECONDS,
        path=request.scope["root_path"] or "/",
        https_only=is_https(request),
    )


def is_https(request: Request) -> bool:
    """Whether the browser used HTTPS, to the service or to a proxy in front of it."""
    return "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))


async def require_access(request: Request) -> None:
    """The dependency of every page but the one for signing in."""
    if await _has_session(request):
        if request.method == "POST":
            await check_csrf(request)
    elif request.method == "POST" or (await key_scope(request) or 0) < Scope.ADMIN:
        raise NotSignedIn


async def require_session(request: Request) -> None:
    """For a page that is only a form, which a key alone may not send."""
    if not is_signed_in(request):
        raise NotSignedIn


def is_signed_in(request: Request) -> bool:
    return (session_scope(request) or 0) >= Scope.ADMIN


def session_scope(request: Request) -> Scope | None:
    token = request.session.get(SESSION_TOKEN)
    return None if token is None else _service(request).keyring.scope_of_session(token)


def csrf_token(request: Request) -> str:
    token: str = _csrf_form(request).csrf_token.current_token
    return token


async def read_form(request: Request) -> QueryParams:
    """The fields of a form, read once and within the limits of any other body."""
    if not hasattr(request.state, "form"):
        body = await read_body(request)
        if body.count(b"&") > MOST_FIELDS:
            raise Invalid(f"has over {MOST_FIELDS:,} fields", "the form")
        request.state.form = QueryParams(body)
    form: QueryParams = request.state.form
    return form


async def check_csrf(request: Request) -> None:
    if not _csrf_form(request, await read_form(request)).validate():
        raise WrongCsrfToken


def _csrf_form(request: Request, fields: QueryParams | None = None) -> Any:
    secret = _service(request).keyring.session_key.encode()
    return _CsrfForm(fields, meta={"csrf_context": request.session, "csrf_secret": secret})


async def _has_session(request: Request) -> bool:
    if SESSION_TOKEN in request.session and not is_signed_in(request):
        # Another process may have begun the session a moment ago.
        await _service(request).follower.show_commit()
    return is_signed_in(request)


def _service(request: Request) -> Service:
    return shop_of(request).service

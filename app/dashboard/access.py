"""Who may use the dashboard.

A session, or a key in a header, may read. A change needs a session and its CSRF token,
because a browser sends its cookies even with a form that another site wrote.
"""

from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import QueryParams
from starlette.middleware.sessions import SessionMiddleware
from starlette.types import ASGIApp
from wtforms import Form
from wtforms.csrf.session import SessionCSRF

from app.api.decoding import read_body
from app.api.dependencies import key_holder, shop_of
from app.domain.errors import Invalid, Problem
from app.domain.keys import SESSION_SECONDS, Holder, Scope
from app.runtime.service import Service

SESSION_TOKEN = "token"
"""The entry of the session that holds its token. The store knows only the token's digest."""
MOST_FIELDS = 20_000


class NotSignedIn(Problem):
    """The request has no session, or one that has ended."""


class NotAllowed(Problem):
    """The key opens the dashboard, but not this part of it."""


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
        session_cookie=_service(request).keyring.cookie_name,
        max_age=SESSION_SECONDS,
        path=request.scope["root_path"] or "/",
        https_only=is_https(request),
    )


def is_https(request: Request) -> bool:
    """Whether the browser used HTTPS, to the service or to a proxy in front of it."""
    return "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))


class RequireAccess:
    """The dependency of every page but the one for signing in."""

    def __init__(self, needed: Scope) -> None:
        self.needed = needed

    async def __call__(self, request: Request) -> None:
        has_session, is_change = await _has_session(request), request.method == "POST"
        if (holder := await holder_of(request)) is None or (is_change and not has_session):
            raise NotSignedIn
        if not holder.scope.covers(self.needed):
            raise NotAllowed(self.needed.value)
        if is_change:
            await check_csrf(request)


async def holder_of(request: Request) -> Holder | None:
    """Who is signed in, or else whose key is in the header, if that opens the dashboard."""
    holder = _session_holder(request) or await key_holder(request)
    return holder if holder and holder.scope.covers(Scope.VIEWER) else None


async def _admitted_holder(request: Request) -> Holder:
    if (holder := await holder_of(request)) is None:
        raise NotSignedIn
    return holder


HolderDep = Annotated[Holder, Depends(_admitted_holder)]


async def may(request: Request, needed: Scope) -> bool:
    holder = await holder_of(request)
    return holder is not None and holder.scope.covers(needed)


async def require_session(request: Request) -> None:
    """For a page that is only a form, which a key alone may not send."""
    if not is_signed_in(request):
        raise NotSignedIn


def is_signed_in(request: Request) -> bool:
    return _session_holder(request) is not None


def _session_holder(request: Request) -> Holder | None:
    token = request.session.get(SESSION_TOKEN)
    return None if token is None else _service(request).keyring.holder_of_session(token)


def csrf_token(request: Request) -> str:
    token: str = _csrf_form(request).csrf_token.current_token
    return token


async def read_form(request: Request) -> QueryParams:
    """The fields of a form, read once and within the limits of any other body."""
    if not hasattr(request.state, "form"):
        request.state.form = parse_form(await read_body(request))
    form: QueryParams = request.state.form
    return form


def parse_form(body: bytes) -> QueryParams:
    if body.count(b"&") > MOST_FIELDS:
        raise Invalid(f"has over {MOST_FIELDS:,} fields", "the form")
    return QueryParams(body)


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

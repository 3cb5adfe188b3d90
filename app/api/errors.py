"""Every error as `application/problem+json` (RFC 9457)."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, NotRequired, TypedDict

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.routing import api_routes
from app.domain.errors import Conflict, Invalid, NotFound, Problem, StoreError, Unavailable
from app.domain.values import shown

PROBLEM_JSON = "application/problem+json"
RETRY_SECONDS = 5
MOST_FAULTS = 20

log = logging.getLogger(__name__)


class Fault(TypedDict):
    field: str
    message: str


class ProblemDetails(TypedDict):
    type: str
    title: str
    status: int
    detail: str
    errors: NotRequired[list[Fault]]


def problem_details(status: int, detail: str) -> ProblemDetails:
    title = HTTPStatus(status).phrase
    return {"type": "about:blank", "title": title, "status": status, "detail": detail}


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> Response:
    return JSONResponse({**problem_details(status, detail), **more}, status, headers, PROBLEM_JSON)


def add_error_handlers(app: FastAPI) -> None:
    app.exception_handler(Problem)(on_problem)
    app.exception_handler(RequestValidationError)(_on_invalid_request)
    app.exception_handler(HTTPException)(_on_http_error)
    app.add_middleware(AnswerCrashes)


async def on_problem(_: Request, error: Problem) -> Response:
    match error:
        case Invalid(field=str(field)):
            return problem(422, str(error), errors=[Fault(field=field, message=error.message)])
        case Unavailable():
            retry = {"Retry-After": str(RETRY_SECONDS)}
            return problem(503, f"{error}; send it again shortly", retry)
        case StoreError():
            log.error("a call failed in the database", extra={"error": str(error)})
            return problem(500, str(error))
        case NotFound():
            return problem(404, str(error))
        case Conflict():
            return problem(409, str(error))
    return problem(422, str(error))


async def _on_invalid_request(_: Request, error: RequestValidationError) -> Response:
    faults = [_fault(each) for each in error.errors()[:MOST_FAULTS]]
    _drop_tracebacks(error)
    detail = "; ".join(f"{fault['field']}: {fault['message']}" for fault in faults)
    return problem(422, detail, errors=faults)


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    route = request.scope.get("route")
    if error.status_code == 404 and error.detail == HTTPStatus.NOT_FOUND.phrase:
        return problem(404, "there is no such call; /docs lists them")
    if error.status_code == 405 and route:
        # FastAPI names only the methods of the first route that has this path.
        same_path = [each for each in api_routes(request.app) if each.path == route.path] or [route]
        allowed = ", ".join(method for each in same_path for method in sorted(each.methods or ()))
        return problem(405, f"use {allowed} here", {"Allow": allowed.replace("GET", "GET, HEAD")})
    return problem(error.status_code, error.detail, error.headers)


class AnswerCrashes:
    """Middleware that answers an unexpected exception with a 500.

    With a handler for `Exception`, the server would also log its text, which may hold a user's id.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception:
            if scope["type"] != "http":
                raise
            log.exception("a call failed")
            answer = problem(500, "the service has a fault; its log has the details")
            await answer(scope, receive, send)


def _drop_tracebacks(error: RequestValidationError) -> None:
    """Tracebacks form cycles with the frames that hold the body, which would keep megabytes for
    each refused call until the next garbage collection."""
    causes = [each.get("ctx", {}).get("error") for each in error.errors()]
    for each in (error, *causes):
        if isinstance(each, Exception):
            each.__traceback__ = each.__context__ = None


def _fault(error: ErrorDetails) -> Fault:
    source, *path = error["loc"]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, Invalid):
        message = cause.message
        path += filter(None, [cause.field])
    elif error["type"] == "extra_forbidden":
        message = "is not known here; check its spelling on /docs"
    elif error["type"] == "missing":
        message = "is missing"
    elif error["type"] == "union_tag_not_found":
        message = 'is missing; name the list, as in "list": "popular"'
        path.append("list")
    elif error["type"] == "union_tag_invalid":
        message = f"{shown(error['ctx']['tag'])} is not one of {error['ctx']['expected_tags']}"
        path.append("list")
    elif error["type"] in ("dict_type", "model_attributes_type"):
        message = f"must be a JSON object, not {shown(error['input'])}"
    else:
        message = error["msg"].replace("Input should", "must")
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in path)
    return Fault(field=field.removeprefix(".") or str(source), message=message)

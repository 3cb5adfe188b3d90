"""Errors as `application/problem+json` (RFC 9457)."""

from http import HTTPStatus
from typing import Any, NamedTuple, NotRequired

import msgspec
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from typing_extensions import TypedDict

from app.domain.errors import Conflict, Invalid, NotFound, Problem, Unavailable
from app.domain.values import shown

JSON = b"application/json"
PROBLEM_JSON = b"application/problem+json"
RETRY_SECONDS = 5
MOST_FAULTS = 20
Headers = tuple[tuple[bytes, bytes], ...]


class Reply(NamedTuple):
    body: bytes
    status: int = 200
    content_type: bytes = JSON
    headers: Headers = ()


class Fault(TypedDict):
    field: str
    message: str


class ProblemDetails(TypedDict):
    type: str
    title: str
    status: int
    detail: str
    errors: NotRequired[list[Fault]]


class Refused(Problem):
    """A failure that only HTTP has."""

    def __init__(self, status: int, message: str, headers: Headers = ()) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


def problem(status: int, detail: str, headers: Headers = (), **more: Any) -> Reply:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return Reply(
        msgspec.json.encode(body | {"detail": detail} | more), status, PROBLEM_JSON, headers
    )


def reply_to(error: Problem | ValidationError) -> Reply:
    match error:
        case ValidationError() if error.error_count() > 50 * MOST_FAULTS:
            return problem(422, f"body: has {error.error_count():,} fields that are not known here")
        case ValidationError():
            faults = [_fault(each) for each in error.errors(include_url=False)[:MOST_FAULTS]]
            detail = "; ".join(f"{fault['field']}: {fault['message']}" for fault in faults)
            return problem(422, detail, errors=faults)
        case Invalid(field=str(field)):
            return problem(422, str(error), errors=[Fault(field=field, message=error.message)])
        case Refused():
            return problem(error.status, str(error), error.headers)
        case Unavailable():
            retry = (b"retry-after", b"%d" % RETRY_SECONDS)
            return problem(503, f"{error}; send it again shortly", (retry,))
        case NotFound():
            return problem(404, str(error))
    return problem(409 if isinstance(error, Conflict) else 422, str(error))


def _fault(error: ErrorDetails) -> Fault:
    path, cause = list(error["loc"]), error.get("ctx", {}).get("error")
    if isinstance(cause, Invalid):
        message = cause.message
        path += filter(None, [cause.field])
    elif error["type"] == "extra_forbidden":
        message = "is not known here; check its spelling on /docs"
    elif error["type"] == "missing":
        message = "is missing"
    elif error["type"] == "dict_type":
        message = f"must be a JSON object, not {shown(error['input'])}"
    else:
        message = error["msg"].replace("Input should", "must")
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in path)
    return Fault(field=field.removeprefix(".") or "body", message=message)

"""A request's query and body as plain values, within limits and as PHP sends them."""

import asyncio
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from app.domain.errors import Invalid, Unavailable

MOST_BYTES = 8 << 20
BODY_SECONDS = 30
MOST_ARRIVING_BYTES = 8 * MOST_BYTES
SMALL_BODY_BYTES = 64 << 10
"""A page's calls are this small, and are accepted even past MOST_ARRIVING_BYTES."""
MOST_QUERY_BYTES = 60 << 10
"""With the path, this stays below the 64 KB that the server can parse."""
MOST_FIELDS = 50
"""In a query or in one object. Pydantic makes an error for each unknown field, however many."""
MOST_PUNCTUATION = {b"[": 100_000, b"{": 100_000, b":": 300_000, b",": 1_000_000}
"""Counted before parsing, because 8 MB of `[],` would take thirty times that once parsed."""
_TOO_LARGE = "the body is over 8 MB; send it in smaller calls, or use `alsobought import`"
_arriving_bytes = 0
"""The size of all the bodies that this process has begun to read and not finished."""


class PhpRequest(Request):
    """Shows FastAPI a query without PHP's brackets, and a body that is JSON whatever its label."""

    _content = b""
    _value: Any = None

    @cached_property
    def query_params(self) -> dict[str, Any]:  # type: ignore[override]
        """Given a `QueryParams`, FastAPI would silently take the last of a repeated parameter."""
        return parse_query(self.scope["query_string"])

    async def load_body(self) -> None:
        """Call this before FastAPI's handler, which would turn our refusals into a bare 400.

        Until then the body counts as empty.
        """
        self._content = await read_body(self)
        self._value = _parse_json(self, self._content)
        # PHP's curl calls any string a form, and FastAPI takes a body with no label as JSON.
        headers = self.scope["headers"]
        headers[:] = [(name, value) for name, value in headers if name != b"content-type"]

    async def body(self) -> bytes:
        return self._content

    async def json(self) -> Any:
        return self._value


def parse_query(raw: bytes) -> dict[str, Any]:
    """A repeated parameter, `x[]` and `x[0]` give a list; anything else gives text."""
    if len(raw) > MOST_QUERY_BYTES:
        raise HTTPException(413, "the URL's query is over 60 KB; POST /v1/batch takes more")
    try:
        pairs = parse_qsl(raw.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise Invalid("the query is not UTF-8; convert it with mb_convert_encoding") from None
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name.endswith("]"):
            name = name.partition("[")[0]
            values.setdefault(name, [])
        if name not in values:
            values[name] = value
        elif isinstance(earlier := values[name], list):
            earlier.append(value)
        else:
            values[name] = [earlier, value]
    if len(values) > MOST_FIELDS:
        raise Invalid(f"has {len(values):,} different parameters; see /docs for them", "query")
    return values


async def read_body(request: Request) -> bytes:
    global _arriving_bytes
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise HTTPException(413, _TOO_LARGE)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _arriving_bytes += len(chunk)
                if len(body) > MOST_BYTES:
                    raise HTTPException(413, _TOO_LARGE)
                if len(body) > SMALL_BODY_BYTES and _arriving_bytes > MOST_ARRIVING_BYTES:
                    raise Unavailable("too many large bodies are arriving at once")
        return bytes(body)
    except TimeoutError:
        raise HTTPException(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None
    except ClientDisconnect:
        raise HTTPException(400, "the connection closed before the body ended") from None
    finally:
        _arriving_bytes -= len(body)
        # An exception's traceback keeps this frame, and would keep the bytes with it.
        body.clear()


async def read_json(request: Request) -> Any:
    return _parse_json(request, await read_body(request))


def _parse_json(request: Request, body: bytes) -> Any:
    if not body or body.isspace():
        raise Invalid(
            "is empty; in PHP, json_encode returns false for text that is not UTF-8", "body"
        )
    if any(body.count(mark) > most for mark, most in MOST_PUNCTUATION.items()):
        raise HTTPException(413, "the body holds too many values; send at most 10,000 records")
    try:
        value = msgspec.json.decode(body)
    except RecursionError:
        raise Invalid("is nested too deeply", "body") from None
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise Invalid("is a multipart form; give curl json_encode($data)", "body") from None
        raise Invalid(f"is not JSON in UTF-8 ({error})", "body") from None
    if value == {} and request.method == "POST":
        raise Invalid("has no fields", "body")
    return value

"""A request's query and body as plain values, within limits and as PHP sends them."""

from typing import Any
from urllib.parse import unquote_plus

import msgspec
from starlette.types import Receive

from app.api.problems import Refused
from app.domain.errors import Invalid

MOST_BYTES = 8 << 20
MOST_PARAMETERS = 50
MOST_MARKS = {b"[": 100_000, b"{": 100_000, b":": 300_000, b",": 1_000_000}
"""Eight megabytes of `[],` would take thirty times that once parsed, so these are counted first."""
_TOO_LARGE = "the body is over 8 MB; send it in smaller calls, or use `alsobought import`"


def parse_query(raw: bytes) -> dict[str, Any]:
    """A repeated parameter, `x[]` and `x[0]` give a list; anything else gives text."""
    values: dict[str, Any] = {}
    try:
        for pair in raw.decode().split("&"):
            name, _, value = pair.partition("=")
            if "%" in pair or "+" in pair:
                name, value = (unquote_plus(part, errors="strict") for part in (name, value))
            if name.endswith("]"):
                name = name.partition("[")[0]
                values.setdefault(name, [])
            if name not in values:
                if pair:
                    values[name] = value
            elif isinstance(held := values[name], list):
                held.append(value)
            else:
                values[name] = [held, value]
    except UnicodeDecodeError:
        raise Invalid("the query is not UTF-8; convert it with mb_convert_encoding") from None
    if len(values) > MOST_PARAMETERS:
        raise Invalid(f"has {len(values):,} different parameters; see /docs for them", "query")
    return values


async def read_body(receive: Receive, headers: dict[bytes, bytes]) -> bytes:
    if int(headers.get(b"content-length", 0)) > MOST_BYTES:
        raise Refused(413, _TOO_LARGE)
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Refused(400, "the connection closed before the body ended")
        body += message["body"]
        if len(body) > MOST_BYTES:
            raise Refused(413, _TOO_LARGE)
        if not message.get("more_body"):
            return bytes(body)


def parse_json(body: bytes, headers: dict[bytes, bytes]) -> Any:
    """Whatever its label, since curl calls any string a form."""
    if not body or body.isspace():
        raise Invalid(
            "is empty; in PHP, json_encode returns false for text that is not UTF-8", "body"
        )
    if any(len(body) > most and body.count(mark) > most for mark, most in MOST_MARKS.items()):
        raise Refused(413, "the body holds too many values; send at most 10,000 records a call")
    try:
        return msgspec.json.decode(body)
    except RecursionError:
        raise Invalid("is nested too deeply", "body") from None
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        if headers.get(b"content-type", b"").startswith(b"multipart/"):
            raise Invalid("is a multipart form; give curl json_encode($data)", "body") from None
        raise Invalid(f"is not JSON in UTF-8 ({error})", "body") from None


def as_list(value: Any) -> list[Any]:
    """One value, a list, or the object that PHP makes of a list with gaps."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and all(map(str.isdigit, value)):
        return list(value.values())
    return [value]


def as_object(value: Any) -> Any:
    """PHP writes an empty object as `[]`."""
    return {} if value == [] else value

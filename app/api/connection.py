"""Limits on a connection, for which Uvicorn has no options.

Uvicorn takes any asyncio protocol as its `http` option. This protocol watches the bytes and hands
them on to Uvicorn's own, through asyncio's interface alone.
"""

import asyncio
import re
from contextlib import suppress
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.api.errors import problem

FIRST_HEADERS_SECONDS = 5
REQUEST_SECONDS = 60
"""From one request's headers to the next one's. Uvicorn closes a quiet connection sooner."""
MOST_URL_BYTES = 65_535
"""Uvicorn's parser takes no more."""
MOST_HEAD_BYTES = 1 << 20
_HTTP2_OFFER = re.compile(rb"\r\nupgrade: *h2c(?=\r\n)", re.IGNORECASE)


class BoundedConnection(asyncio.Protocol):
    def __init__(self, **options: Any) -> None:
        self._http: asyncio.Protocol = HttpToolsProtocol(**options)
        self._parser: Any = httptools.HttpRequestParser(self)
        self._url_bytes = self._head_bytes = 0
        self._is_in_body = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._close_after(FIRST_HEADERS_SECONDS)
        self._http.connection_made(transport)

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        self._parser = None  # It refers to this object, and the cycle would wait for the collector.
        self._http.connection_lost(error)

    def data_received(self, data: bytes) -> None:
        if not self._is_in_body:
            # Java offers HTTP/2 with each call, and the parser would then skip the call's body.
            head, end, body = data.partition(b"\r\n\r\n")
            data = _HTTP2_OFFER.sub(b"", head + end) + body
            self._head_bytes += len(head)
        # Uvicorn answers whatever is not valid HTTP.
        with suppress(httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._parser.feed_data(data)
        if self._url_bytes > MOST_URL_BYTES or self._head_bytes > MOST_HEAD_BYTES:
            self._refuse(
                "the URL is over 60 KB or the headers over 1 MB; POST /v1/batch takes more"
            )
        else:
            self._http.data_received(data)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    # The four `on_` methods are the parser's callbacks.

    def on_message_begin(self) -> None:
        self._url_bytes = 0

    def on_url(self, part: bytes) -> None:
        self._url_bytes += len(part)

    def on_headers_complete(self) -> None:
        self._head_bytes, self._is_in_body = 0, True
        self._timer.cancel()
        self._close_after(REQUEST_SECONDS)

    def on_message_complete(self) -> None:
        self._is_in_body = False

    def _close_after(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, self._transport.abort)

    def _refuse(self, detail: str) -> None:
        answer = problem(413, detail, {"Connection": "close"})
        headers = [b"%b: %b" % header for header in answer.raw_headers]
        lines = b"HTTP/1.1 413 Content Too Large", *headers, b"", answer.body
        self._transport.write(b"\r\n".join(lines))
        self._transport.close()

"""Uvicorn's HTTP, with room for a thousand long ids in a query, and a limit on what comes first."""

from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.api.problems import problem

MOST_HEAD_BYTES = 1 << 20


class Protocol(HttpToolsProtocol):
    _head_bytes: int | None = 0
    """Received for the request line and headers so far. None while a body is arriving."""

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if (self._head_bytes or 0) > MOST_HEAD_BYTES:
            self._refuse(413, "the URL and headers are over 1 MB; POST /v1/batch takes more")

    def on_headers_complete(self) -> None:
        # The URL parser stops at 64 KB, so the query goes round it.
        self.url, _, query = self.url.partition(b"?")
        self._head_bytes = None
        super().on_headers_complete()
        self.scope["query_string"] = query.partition(b"#")[0]

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, "this is not valid HTTP; pass ids in a URL through rawurlencode")

    def _refuse(self, status: int, detail: str) -> None:
        body, _, content_type, _ = problem(status, detail)
        self.transport.write(
            b"HTTP/1.1 %d %b\r\ncontent-type: %b\r\n"
            b"content-length: %d\r\nconnection: close\r\n\r\n%b"
            % (status, HTTPStatus(status).phrase.encode(), content_type, len(body), body)
        )
        self.transport.close()

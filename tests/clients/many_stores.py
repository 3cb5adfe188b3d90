"""Any number of real services at one address: each first part of a path is a store of its own."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.api.harness import Api

MOST_RUNNING = 3


@contextmanager
def many_stores(folder):
    """Gives the address. A store is made when it is first called, and the oldest one then ends."""
    running = {}

    def store(name):
        if name not in running:
            if len(running) == MOST_RUNNING:
                running.pop(next(iter(running))).__exit__()
            running[name] = Api(folder / name)
        return running[name]

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            name, _, path = self.path[1:].partition("/")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = store(name).client.request(
                self.command, f"/{path}", content=body, headers=dict(self.headers)
            )
            self.send_response_only(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = do_PUT = do_DELETE = forward

    # The first start is slow enough for a caller to time out.
    store("first")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            for api in running.values():
                api.__exit__()

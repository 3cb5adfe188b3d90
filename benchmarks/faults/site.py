"""One check's own database and processes."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from app.store.database import Database, parse_url
from tests.databases import eventually
from tests.production.traffic import ok, orders, served_model
from tests.service import Installation

TRAINING_SECONDS = 600
"""A first training compiles its kernels."""


class Site(ExitStack):
    """An API with a tiny shop's orders. Each process has its own session, as in a container."""

    def __init__(self, server):
        super().__init__()
        self.server, self.url = server, server.new_database()

    def __enter__(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.database = self.enter_context(Database(parse_url(self.url)))
        self.host = Installation(self.folder / "first", database_url=self.url)
        self.api = self.serve(self.host)
        self.client = self.api.client
        ok(self.client.post("/v1/events", json=orders()))
        return self

    def serve(self, host, **options):
        return self.enter_context(host.serve("--no-worker", start_new_session=True, **options))

    def second_api(self):
        host = Installation(self.folder / "second", database_url=self.url, api_key=self.host.key)
        return self.serve(host)

    def start_worker(self):
        process = self.host.start("worker", start_new_session=True)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def await_model(self, after=0):
        eventually(lambda: served_model(self.client) > after, TRAINING_SECONDS, 0.05)

    def retrain(self):
        version = served_model(self.client)
        ok(self.client.post("/v1/train"))
        self.await_model(version)

    def worker_with_model(self):
        worker = self.start_worker()
        self.await_model()
        return worker

"""One check's own database and processes."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx

from app.domain.keys import Scope
from app.store.database import Database, parse_url
from app.store.keys import create_key
from tests.databases import Sqlite, eventually
from tests.production.traffic import ok, orders, served_model
from tests.service import Installation

TRAINING_SECONDS = 600
"""A first training compiles its kernels."""
CONNECTIONS = 40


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

    def await_model(self, after=0, seconds=TRAINING_SECONDS):
        eventually(lambda: served_model(self.client) > after, seconds, 0.05)

    def retrain(self, seconds=TRAINING_SECONDS):
        version = served_model(self.client)
        ok(self.client.post("/v1/train"))
        self.await_model(version, seconds)

    def worker_with_model(self):
        worker = self.start_worker()
        self.await_model()
        return worker


class HostingSite(Site):
    """`client` is a hosted shop's. The database's user has only a shared host's rights."""

    def __init__(self, server):
        super().__init__(server)
        self.own_url = self.url
        if not isinstance(server, Sqlite):
            self.url = server.new_user(self.url, CONNECTIONS, is_owner=True)

    def __enter__(self):
        super().__enter__()
        self.operator = {"X-API-Key": create_key(self.database, Scope.OPERATOR, "")}
        self.client = self.add_shop("quiet")
        return self

    def add_shop(self, name):
        self.host.run_in_process("shops", "add", name)
        client = self.client_of(name)
        eventually(lambda: client.get("/v1/status").is_success)
        ok(client.post("/v1/events", json=orders()))
        return client

    def client_of(self, name):
        url = f"{self.api.url}/shops/{name}"
        client = httpx.Client(base_url=url, headers=self.operator, timeout=30, trust_env=False)
        return self.enter_context(client)

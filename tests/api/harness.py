"""The whole service in this process, on any database."""

import contextlib
from urllib.parse import quote

from starlette.testclient import TestClient

from app.api.app import create_app
from app.cli.stores import open_store
from app.dashboard.site import add_dashboard
from app.domain.keys import Scope
from app.settings import Settings
from app.store import lease
from app.store.keys import create_key
from app.training.job import Job
from app.training.run import train
from tests.databases import eventually

KEY = "a-key-for-the-tests"
T = 1_750_000_000
DAY = 86_400


class Api:
    def __init__(self, folder, **settings):
        self.settings = Settings(_env_file=None, data_dir=folder, api_key=KEY, **settings)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start(self):
        self._stack = contextlib.ExitStack()
        self.database = self._stack.enter_context(open_store(self.settings))
        app = create_app(self.settings, self.database)
        add_dashboard(app)
        client = TestClient(app, headers={"X-API-Key": KEY})
        self.client = self._stack.enter_context(client)
        eventually(lambda: self.client.get("/readyz").is_success, 180, 0.002)

    def restart(self):
        self._stack.close()
        self.start()

    def train(self):
        settings = self.settings
        job = Job(self.database, settings.training, settings.scale, settings.model_dir)
        if model := train(job, lease.acquire(self.database), lambda _: None):
            eventually(lambda: self.get("popular")["model"] == model.version, 180, 0.005)

    def call(self, method, path, body=None, id=None, **params):
        url = f"/v1/{path}" if id is None else f"/v1/{path}/{quote(id, safe='')}"
        return self.client.request(method, url, json=body, params=params or None)

    def ok(self, method, path, body=None, **more):
        answer = self.call(method, path, body, **more)
        assert answer.is_success, answer.text
        return answer.json()

    def get(self, path, **params):
        return self.ok("GET", path, **params)

    def post(self, path, body):
        return self.ok("POST", path, body)

    def products(self, name, **params):
        return self.get(name, **params)["products"]

    def ids(self, name, **params):
        return [product["product_id"] for product in self.products(name, **params)]


def operator_key(api):
    key = create_key(api.database, Scope.OPERATOR, "")
    eventually(lambda: api.client.get("/v1/shops", headers={"X-API-Key": key}).is_success)
    return key


def event(user_id, product_id, type="purchase", **more):
    return {"user_id": user_id, "product_id": product_id, "type": type, **more}

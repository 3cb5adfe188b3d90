"""The dashboard's forms, sent as a browser sends them."""

import re

from starlette.testclient import TestClient

from tests.api.harness import KEY


class Visitor:
    """A browser with its own cookies and no key in its headers."""

    def __init__(self, api):
        self.client = TestClient(api.client.app, headers={"Accept": "text/html"})
        # Requests must run on the event loop of the service that is already started.
        self.client.portal = api.client.portal

    def csrf_token(self, path="/sign-in"):
        return re.search('name="csrf_token" value="(.+?)"', self.client.get(path).text)[1]

    def post(self, path, **fields):
        fields = {"csrf_token": self.csrf_token()} | fields
        return self.client.post(path, data=fields, follow_redirects=False)

    def sign_in(self, key=KEY):
        assert self.post("/sign-in", key=key).status_code == 303
        return self

    @property
    def is_signed_in(self):
        return self.client.get("/", follow_redirects=False).status_code == 200

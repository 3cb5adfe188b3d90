"""A shop's random life, widened to every call and page."""

import base64
import hmac
import json
import random
import re
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch
from uuid import UUID

from app.store.models import newest_model
from tests.api.harness import event
from tests.api.measured_lists import COOKIES
from tests.api.steered_lists import NAMES, SteeredLists
from tests.api.test_a_shops_life import CLICKED, ORDERS, PRODUCTS, USERS, Life
from tests.api.test_webhooks import ORDER, URL
from tests.dashboard.rule_forms import NEW, fields_of
from tests.databases import eventually

BLOCK = NEW | {"action": "block", "products-only": "p5", "save": "1"}


class Secrets(NamedTuple):
    """What one shop has given out, and another must have no use for."""

    key: str
    cookie: tuple[str, str]
    csrf_token: str
    list_id: str
    shop_token: str
    webhook_secret: str


class Keeper(Life):
    """Shops of different seeds do different things with the same ids."""

    def __init__(self, shop, seed, webhook_secret):
        super().__init__(shop, seed)
        self.seed, self.webhook_secret, self.shop_token = seed, webhook_secret, None
        self.backup_file = self.backup_file.with_stem(f"shop-{seed}")
        self.export_file = self.export_file.with_stem(f"events-{seed}")
        self.list_id = self.csrf_token = None

    def take(self, step):
        """The service's own coins follow this shop's seed."""
        salts = SimpleNamespace(token_hex=lambda _: str(self.random.random()))
        with (
            patch("app.serving.interleaving.random", random.Random(self.random.random())),
            patch("app.store.proof.experiments.secrets", salts),
            patch("uuid.uuid7", lambda: UUID(int=self.random.getrandbits(128))),
        ):
            step()

    def open_up(self):
        for product in CLICKED:
            self.post_product(product, {"title": f"Tea {self.seed}"})
        self.send([event("42", "p5", timestamp=self.tick())])
        self.api.post("merges", {"from": "guest", "into": "customer"})
        self.sign_in()
        self.connect_plugin()
        self.back_up()

    def chores(self):
        """Every step at least once, in an order of this shop's own."""
        steps = [self.send_events] * 8 + [self.change_product, self.lists.put_rule] * 4
        steps += [self.resend, self.refund, self.cancel, self.take_down_rating, self.merge]
        steps += [self.erase, self.change_stock_or_price, self.delete_product, self.back_up]
        steps += [self.export_and_import, self.send_everything_again, self.lists.delete_rule]
        steps += [self.measured.mix_and_click, self.api.train, self.run_an_experiment]
        steps += [self.choose_interests, self.deliver_a_webhook, self.connect_plugin, self.sign_in]
        steps += [self.edit_rules_by_form, self.make_mistakes, self.read_everything]
        steps += [self.give_and_revoke_a_key]
        return self.random.sample(steps, len(steps))

    def ask_as_the_others_do(self, turn):
        """The same questions in every shop, which a shared cache would answer alike."""
        same = SteeredLists(self.api, None, random.Random(turn // 8), USERS, PRODUCTS)
        for name, params in same.standing[turn % 3], same.question(NAMES[turn % len(NAMES)]):
            self.list_id = self.api.get(name, **params)["recommendation_id"]
        self.api.call("GET", "users", id=USERS[turn % len(USERS)])

    def back_up(self):
        self.api.get("reports")  # which stores the counts of lists
        super().back_up()

    def restore(self):
        shop, service, revision = self.api, self.api.service, self.api.revision
        shop.get("reports")
        super().restore()
        eventually(lambda: shop.revision == revision or shop.service is not service)
        model = newest_model(shop.database)
        eventually(lambda: shop.served_version() == (model and model.version))
        self.shop_token = shop.get("connection")["token"]
        self.sign_in()

    def choose_interests(self):
        self.api.ok("PUT", "users", {"interests": self.lists.labels()["categories"]}, id="42")

    def connect_plugin(self):
        token = f"token-{self.random.getrandbits(32)}"
        body = {"address": f"{self.seed}.example", "token": token, "replaces": self.shop_token}
        self.shop_token = self.api.ok("PUT", "connection", body)["token"]
        self.api.client.headers["X-Shop-Token"] = self.shop_token

    def deliver_a_webhook(self, secret=None):
        status = self.pick(["processing", "completed"])
        body = json.dumps(ORDER | {"status": status, "customer_id": self.pick([2, 3])}).encode()
        signature = hmac.digest((secret or self.webhook_secret).encode(), body, "sha256")
        headers = {"X-WC-Webhook-Signature": base64.b64encode(signature)}
        headers["X-WC-Webhook-Topic"] = "order.updated"
        return self.api.new_client().post(URL, content=body, headers=headers)

    def submit(self, path, **fields):
        answer = self.api.browser.post(path, data={"csrf_token": self.csrf_token} | fields)
        assert answer.status_code == 303, answer.text

    def sign_in(self):
        if self.csrf_token and self.api.browser.get("/rules").is_success:
            self.submit("/sign-out")
        self._read_csrf_token("/sign-in")
        self.submit("/sign-in", key=self.api.key)
        self._read_csrf_token("/rules")

    def _read_csrf_token(self, path):
        page = self.api.browser.get(path).text
        self.csrf_token = re.search('name="csrf_token" value="(.+?)"', page)[1]

    def edit_rules_by_form(self):
        for rule_id in "fg":
            self.submit("/rules/edit", **BLOCK | {"rule_id": rule_id})
        self.api.browser.get("/rules/edit", params={"id": "f"})
        self.api.get("rules", id="f")
        for rule_id, button in ("f", "pause"), ("g", "delete"):
            page = self.api.browser.get("/rules/show", params={"id": rule_id}).text
            revision = fields_of(page)["revision"][0]
            self.submit("/rules/change", id=rule_id, button=button, revision=revision)

    def give_and_revoke_a_key(self):
        """Every shop has a colleague of the same name, which only one key in a shop may have."""
        form = {"csrf_token": self.csrf_token, "name": "Ada", "scope": "viewer"}
        key = re.search("<pre>(ab_.+?)</pre>", self.api.browser.post("/keys", data=form).text)[1]
        colleague = self.api.new_client({"X-API-Key": key})
        assert colleague.get("/v1/reports").is_success
        self.submit("/keys/revoke", id=key[:11])
        assert colleague.get("/v1/reports").status_code == 401
        assert key[:11] not in self.api.browser.get("/keys").text

    def run_an_experiment(self):
        """One from the dashboard, and one through the API, which is left running."""
        number = (self.api.ok("DELETE", "experiment")["number"] or 0) + 1
        self.submit("/experiment/start", control_share="0.5", number=number)
        self.submit("/experiment/end", number=number)
        self.api.ok("PUT", "experiment", {"control_share": self.pick([0.3, 0.5])})
        lists = [{"list": "popular", "visitor_id": each} for each in COOKIES + USERS]
        self.api.post("batch", {"lists": lists})

    def make_mistakes(self):
        shop = self.api
        shop.call("POST", "events", [event("42", "p1", "rating", rating=11)])
        shop.call("POST", "events", [event("42", "p1", timestamp="yesterday")])
        shop.call("GET", "similar", k=0)
        shop.call("PATCH", "events")
        for path in "users/nobody", "products/nothing", "rules/none", "experiment?number=9", "no":
            shop.call("GET", path)
        for path in "/models?version=9", "/?day=never", "/rules/edit?id=none":
            shop.browser.get(path)
        for path in "/v1/popular", "/metrics", "/explore":
            shop.new_client().get(path)

    def read_everything(self):
        shop = self.api
        for path in "status", "keys/current", "connection", "rules", "experiment", "reports":
            shop.get(path)
        for path in "earnings", "holdings", "holdings/products", "holdings/orders":
            shop.get(path)
        shop.post("holdings/products", {"ids": PRODUCTS})
        shop.post("holdings/orders", {"ids": ORDERS})
        shop.post("train", None)
        shop.get("predicted-ratings", user_id="42", product_id=PRODUCTS)
        for product in PRODUCTS:
            shop.call("GET", "products", id=product)
        for path in "/healthz", "/readyz", "/uptime", "/metrics", "/docs", "/docs/oauth2-redirect":
            shop.client.get(path)
        shop.client.portal.call(shop.service.recent_orders.keep_fresh)
        for path in "/", "/models", "/rules", "/explore", "/explore?q=tea":
            shop.browser.get(path)
        shop.get("reports", by="product")
        for kind in "", "csv":
            shop.browser.get("/report", params={"month": "2025-07", "format": kind})
        shop.browser.get("/explore", params={"customer": "42", "product": "p5", "why": "p6"})

    @property
    def secrets(self):
        (cookie,) = self.api.browser.cookies.items()
        own = self.csrf_token, self.list_id, self.shop_token, self.webhook_secret
        return Secrets(self.api.key, cookie, *own)

    def try_out(self, foreign):
        shop, (own_name, _), (name, cookie) = self.api, self.secrets.cookie, foreign.cookie
        form = BLOCK | {"csrf_token": foreign.csrf_token}
        for each in name, own_name:
            intruder = shop.new_client({"Cookie": f"{each}={cookie}"})
            assert intruder.get("/models").status_code == 401
            assert intruder.post("/rules/edit", data=form).status_code == 403
        assert shop.browser.post("/rules/edit", data=form).status_code == 403
        assert shop.new_client({"X-API-Key": foreign.key}).get("/v1/popular").status_code == 401
        assert self.deliver_a_webhook(foreign.webhook_secret).status_code == 401
        click = [event("42", "p5", "view", recommendation_id=foreign.list_id)]
        copy = {"X-Shop-Token": foreign.shop_token}
        assert shop.client.post("/v1/events", json=click, headers=copy).status_code == 412
        # A list's id only names its placement, so this is a click here like any other.
        self.send(click)

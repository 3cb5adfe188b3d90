"""Random runs of a shop's life, held against a plain in-memory oracle after every step."""

import random
from collections import Counter
from contextlib import contextmanager
from copy import deepcopy
from unittest.mock import patch

import pytest

from app.cli import exporting, importing
from app.cli.backup import back_up, restore
from app.domain.attribution import id_suffix
from app.store.tables import write_lock
from app.store.writes.expiry import expire_events
from tests.api.harness import DAY, Api, T, event
from tests.api.measured_lists import COOKIES, MeasuredLists
from tests.api.oracle import Oracle
from tests.api.steered_lists import SteeredLists

USERS = ["0", "42", "007", "7", "A/B", "a b", "咖啡"]
PARENTS = ["p1", "P1", "50%", "p/4", "p5", "p6"]
VARIANTS = ["v1", "v2", "v3"]
PRODUCTS = PARENTS + VARIANTS
ORDERS = ["o1", "O1", "o/3", "o4"]
CLICKED = ["p5", "p6", "50%", "p/4"]
"""These never have variants, whose parent at the time of a sale would decide what it earns."""
LISTS = [16 * "0" + id_suffix(placement) for placement in ("home", "cart", "menu")]
START = T + 30 * DAY


class Life:
    """`time` stands in for the service's clock."""

    def __init__(self, api, seed):
        self.api, self.random, self.sent = api, random.Random(seed), []
        self.oracle, self.pick = Oracle(START), self.random.choice
        self.lists = SteeredLists(api, self.oracle, self.random, USERS, PRODUCTS)
        self.measured = MeasuredLists(self, USERS, CLICKED)
        self.backup_file = api.settings.data_dir / "shop.backup"
        self.export_file, self.exported = api.settings.data_dir / "events.csv", []

    def time(self):
        return self.oracle.now

    def tick(self, seconds=1):
        self.oracle.now += seconds
        return self.oracle.now

    def step(self):
        weights = {
            self.send_events: 12,
            self.resend: 4,
            self.refund: 3,
            self.cancel: 1,
            self.take_down_rating: 1,
            self.merge: 2.5,
            self.erase: 1.2,
            self.change_product: 6,
            self.change_stock_or_price: 4,
            self.delete_product: 1,
            self.back_up: 1,
            self.restore: 1,
            self.export_and_import: 1.2,
            self.import_the_last_export: 1.2,
            self.send_everything_again: 1,
            self.grow_older: 2,
            self.measured.mix_and_click: 2.5,
            self.measured.start_or_end_experiment: 1.5,
            self.measured.have_a_busy_day: 0.7,
            self.lists.put_rule: 5,
            self.lists.delete_rule: 1,
            self.lists.pass_time: 3,
            self.api.train: 1,
            self.api.restart: 0.7,
        }
        self.tick(self.pick([5] * 12 + [600, 3_600, 8 * DAY]))
        self.random.choices(list(weights), list(weights.values()))[0]()

    def send_events(self):
        """One shopper's events: old ones, or ones of this moment, which may give no time."""
        user, is_old, events = self.pick(USERS), self.random.random() < 0.4, []
        money = self.pick([{}, {"currency": "EUR"}, {"currency": "USD"}])
        visitor = self.pick([{}, {"visitor_id": self.pick(COOKIES)}])
        for _ in range(self.random.randint(1, 4)):
            kind = self.pick(
                ["purchase"] * 4 + ["rating", "rating", "view", "view", "cart", "dislike"]
            )
            at = T + 3 * DAY * self.random.randrange(4) if is_old else self.tick()
            new = event(user, self.pick(PRODUCTS + CLICKED[:2] * 4), kind, timestamp=at) | visitor
            if kind == "purchase":
                new |= money | {"price": 1 + PRODUCTS.index(new["product_id"]) / 4}
            if kind == "rating":
                new["rating"] = self.random.randint(0, 5)
            elif kind == "purchase" and self.random.random() < 0.6:
                new |= {"order_id": self.pick(ORDERS), "quantity": self.random.randint(0, 3)}
                if self.random.random() < 0.3:
                    new["recommendation_id"] = self.pick(LISTS)
            elif kind in ("view", "cart") and new["product_id"] in CLICKED:
                new["recommendation_id"] = LISTS[at // DAY % 2]
            elif self.random.random() < 0.3:
                new["event_id"] = self.pick(["e1", "e2", "e3"])
            elif not is_old and self.random.random() < 0.3:
                del new["timestamp"]
            events.append(new)
        self.send(events)

    def send(self, events):
        self.resend(events)
        self.sent.append([each for each in events if "timestamp" in each or "event_id" in each])

    def resend(self, events=None):
        events = events or self.pick(self.sent or [[]])
        answer, ignored = self.api.post("events", events), self.oracle.post_events(events)
        assert answer.pop("ignored", 0) == ignored
        assert answer == {"accepted": len(events) - ignored}

    def refund(self):
        order, user = self.pick(ORDERS), self.pick([None, *USERS])
        lines = {
            product: {"product_id": product, "quantity": self.random.randint(0, 2)}
            for product in self.random.sample(PRODUCTS, 2)
        }
        body = {"lines": list(lines.values())} | ({"user_id": user} if user else {})
        answer = self.api.ok("PUT", "orders", body, id=order)
        assert answer["accepted"] == self.oracle.put_order(order, user, lines)

    def cancel(self):
        self.api.ok("DELETE", "orders", id=(order := self.pick(ORDERS)))
        self.oracle.cancel(order)

    def take_down_rating(self):
        user, product = self.pick([*self.oracle.ratings, ("42", "p1")])
        self.api.ok("DELETE", "ratings", user_id=user, product_id=product)
        self.oracle.remove_rating(user, product)

    def merge(self):
        source, target = self.pick(USERS), self.pick(USERS)
        answer = self.api.call("POST", "merges", {"from": source, "into": target})
        assert answer.status_code == self.oracle.merge(source, target)

    def erase(self):
        self.api.ok("DELETE", "users", id=(user := self.pick(USERS + COOKIES)))
        self.oracle.erase(user)

    def change_product(self):
        product = self.pick(PRODUCTS)
        fields = {
            "available": self.random.random() < 0.6,
            "price": self.random.randint(1, 9),
            "title": self.pick(["Green tea", "Clay pot", "Tea pot"]),
            **self.lists.labels(),
            "boost": self.pick([0, 1, 5]),
            "parent_id": self.pick([None, "p1", "P1"]) if product in VARIANTS else None,
        }
        fields = dict(self.random.sample(sorted(fields.items()), 4))
        self.post_product(product, fields)

    def change_stock_or_price(self):
        change = self.pick(
            [{"available": True}, {"available": False}, {"price": self.pick([1, 9])}]
        )
        self.post_product(self.pick(PRODUCTS), change)

    def post_product(self, product, fields):
        answer = self.api.post("products", {"product_id": product, **fields})
        held = self.oracle.products.get(product, {})
        if held.get("deleted") and "title" not in fields:
            assert answer == {"accepted": 0, "ignored": 1}
            return
        kept = {} if held.get("deleted") else held
        attributes = kept.get("attributes", {}) | fields.get("attributes", {})
        self.oracle.products[product] = kept | fields | {"attributes": attributes, "deleted": False}

    def delete_product(self):
        self.api.ok("DELETE", "products", id=(product := self.pick(PRODUCTS)))
        self.oracle.products.setdefault(product, {})["deleted"] = True

    def back_up(self):
        back_up(self.api.settings, self.backup_file)
        self.backup, self.rules_in_backup = deepcopy(self.oracle), dict(self.lists.rules)

    def restore(self):
        restore(self.api.settings, self.backup_file, is_confirmed=True)
        self.oracle = self.lists.oracle = self.oracle.restored(self.backup)
        self.lists.rules = dict(self.rules_in_backup)
        self.catch_up()

    def export_and_import(self):
        """The oracle hears nothing of it, since nothing may change."""
        exporting.events(self.api.settings, self.export_file)
        self.exported = self.oracle.exported()
        self.load_the_export()

    def import_the_last_export(self):
        self.load_the_export()
        self.oracle.post_events(self.exported, whole=True)

    def load_the_export(self):
        if self.exported:
            importing.run(self.api.settings, [str(self.export_file)])
            self.catch_up()

    def send_everything_again(self):
        """As a plugin's comparison does, under any of a customer's ids. Nothing may change."""
        oracle = self.oracle
        for source, target in oracle.aliases.items():
            self.api.post("merges", {"from": source, "into": target})
        for order_id in ORDERS:
            if (order := oracle.orders.get(order_id)) and order["lines"]:
                fields = ("product_id", "quantity", "price")
                body = {
                    "user_id": order["user"] and self.pick(oracle.ids(order["user"])),
                    "visitor_id": oracle.experiments.sales.get(order_id, {}).get("visitor"),
                    "timestamp": order["at"],
                    "version": str(oracle.now),
                    "lines": [{f: each.get(f) for f in fields} for each in order["lines"].values()],
                }
                self.api.ok("PUT", "orders", body, id=order_id)
        self.api.post("events", [each for each in oracle.exported() if each["type"] == "rating"])

    def grow_older(self):
        """Views and carts live through one of these, and expire in the second."""
        self.api.database.run(write_lock.update().values(age=write_lock.c.age + 100 * DAY))
        sum(expire_events(self.api.database))
        self.oracle.grow_older(100)
        self.catch_up()

    def catch_up(self):
        """The service catches up before it answers a write, and this one changes nothing."""
        self.api.ok("DELETE", "rules", id="never-made")

    def check_histories_and_totals(self):
        api, oracle = self.api, self.oracle
        for user in USERS:
            answer = api.call("GET", "users", id=user)
            assert answer.status_code == (200 if oracle.history(user) else 404)
            assert oracle.history(user) == Counter(
                (e["product_id"], e["type"], e.get("quantity", e.get("rating")))
                for e in answer.json().get("events", [])
            )
        events, status = list(oracle.events()), api.get("status")
        assert status["events"] == len(events)
        assert status["users"] == len({user for user, *_ in events} - {None})
        sold = {p: n for p, n in oracle.sales().items() if p in oracle.listed()}
        best = api.products("popular", by="sales", fallback=False, k=20)
        boosts = {p: oracle.products.get(p, {}).get("boost", 1) for p in sold}
        expected = {p: pytest.approx(n * boosts[p], abs=0.01) for p, n in sold.items()}
        assert {p["product_id"]: p["score"] for p in best} == expected


@contextmanager
def living(api, seed):
    """The seed decides everything: not the clock, the service's own coin or the machine's load."""
    life = Life(api, seed)
    with (
        patch("time.time", life.time),
        patch("app.serving.cache.time", life.lists),
        patch("app.serving.interleaving.random", random.Random(seed)),
        patch("app.runtime.follower.STALL_SECONDS", 60),
    ):
        life.back_up()
        yield life


def live(api, seed, steps):
    with living(api, seed) as life:
        for _ in range(steps):
            life.step()
            life.check_histories_and_totals()
            life.measured.check()
            life.lists.check()


def test_the_service_matches_the_oracle_on_every_database(any_api):
    live(any_api, seed=0, steps=80)


@pytest.mark.parametrize("seed", range(1, 5))
@pytest.mark.slow
def test_the_service_matches_the_oracle_in_other_lives(tmp_path, seed):
    with Api(tmp_path) as api:
        live(api, seed, steps=60)


@pytest.mark.parametrize(("taste", "verdict"), [(1, "better"), (-1, "worse")])
@pytest.mark.slow
def test_clear_verdicts_match_the_oracle_through_all_that_is_done_twice(api, taste, verdict):
    with living(api, seed=0) as life:
        measured = life.measured
        measured.taste = taste
        for product in CLICKED:
            life.post_product(product, {"title": "Tea"})
        trade = [measured.start_or_end_experiment, measured.have_a_busy_day]
        trade += [measured.mix_and_click, life.send_events] * 6 + [life.merge] * 3
        twice = [life.back_up, life.export_and_import, life.send_everything_again, life.restore]
        later = [life.grow_older, life.grow_older, life.import_the_last_export, life.restore]
        for step in trade + twice + later:
            life.tick(5)
            step()
            measured.check()
    assert {("comparison", verdict), ("experiment", verdict)} <= measured.verdicts

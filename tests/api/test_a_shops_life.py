"""Random runs of a shop's life, held against a plain in-memory oracle after every step."""

import random
from collections import Counter

import pytest

from tests.api.harness import DAY, Api, T, event
from tests.api.oracle import Oracle

USERS = ["42", "007", "7", "A/B", "a b", "咖啡"]
PARENTS = ["p1", "P1", "50%", "p/4", "p5", "p6"]
VARIANTS = ["v1", "v2", "v3"]
PRODUCTS = PARENTS + VARIANTS
ORDERS = ["o1", "O1", "o/3", "o4"]
CATEGORIES = ["Tea", "Tea > Green", "Teapots"]


class Life:
    def __init__(self, api, seed):
        self.api, self.oracle, self.random, self.sent = api, Oracle(), random.Random(seed), []
        self.pick = self.random.choice

    def step(self):
        weights = {
            self.send_events: 10,
            self.resend: 3,
            self.refund: 3,
            self.cancel: 1,
            self.take_down_rating: 1,
            self.merge: 1.5,
            self.erase: 1,
            self.change_product: 6,
            self.delete_product: 1,
            self.api.train: 1,
            self.api.restart: 0.7,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()

    def send_events(self):
        user, events = self.pick(USERS), []
        for _ in range(self.random.randint(1, 4)):
            kind = self.pick(["purchase"] * 4 + ["rating", "rating", "view", "cart", "dislike"])
            new = event(
                user, self.pick(PRODUCTS), kind, timestamp=T + DAY * self.random.randrange(4)
            )
            if kind == "rating":
                new["rating"] = self.random.randint(0, 5)
            elif kind == "purchase" and self.random.random() < 0.8:
                new |= {"order_id": self.pick(ORDERS), "quantity": self.random.randint(0, 3)}
            elif self.random.random() < 0.3:
                new["event_id"] = self.pick(["e1", "e2", "e3"])
            events.append(new)
        self.sent.append(events)
        self.resend(events)

    def resend(self, events=None):
        events = events or self.pick(self.sent or [[]])
        assert self.api.post("events", events) == {"accepted": len(events)}
        self.oracle.post_events(events)

    def refund(self):
        order, user = self.pick(ORDERS), self.pick([None, *USERS])
        lines = {p: self.random.randint(0, 2) for p in self.random.sample(PRODUCTS, 2)}
        body = {"lines": [{"product_id": p, "quantity": q} for p, q in lines.items()]}
        self.api.ok("PUT", "orders", body | ({"user_id": user} if user else {}), id=order)
        self.oracle.put_order(order, user, lines)

    def cancel(self):
        self.api.ok("DELETE", "orders", id=(order := self.pick(ORDERS)))
        self.oracle.put_order(order, None, {})

    def take_down_rating(self):
        user, product = self.pick([*self.oracle.ratings, ("42", "p1")])
        self.api.ok("DELETE", "ratings", user_id=user, product_id=product)
        self.oracle.take_down(self.oracle.meant(user), product)

    def merge(self):
        source, target = self.pick(USERS), self.pick(USERS)
        answer = self.api.call("POST", "merges", {"from": source, "into": target})
        assert answer.status_code == (200 if self.oracle.merge(source, target) else 409)

    def erase(self):
        self.api.ok("DELETE", "users", id=(user := self.pick(USERS)))
        self.oracle.erase(user)

    def change_product(self):
        product = self.pick(PRODUCTS)
        fields = {
            "available": self.random.random() < 0.6,
            "price": self.random.randint(1, 9),
            "title": self.pick(["Green tea", "Clay pot", "Tea pot"]),
            "categories": [self.pick(CATEGORIES)],
            "boost": self.pick([0, 1, 5]),
            "parent_id": self.pick([None, "p1", "P1"]) if product in VARIANTS else None,
        }
        fields = dict(self.random.sample(sorted(fields.items()), 3))
        self.api.post("products", {"product_id": product, **fields})
        held = self.oracle.products.get(product, {})
        self.oracle.products[product] = (
            ({} if held.get("deleted") else held) | fields | {"deleted": False}
        )

    def delete_product(self):
        self.api.ok("DELETE", "products", id=(product := self.pick(PRODUCTS)))
        self.oracle.products.setdefault(product, {})["deleted"] = True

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

    def check_lists(self):
        oracle, user, product = self.oracle, self.pick(USERS), self.pick(PRODUCTS)
        filters = {
            "category": self.pick(CATEGORIES),
            "exclude_category": self.pick(CATEGORIES),
            "max_price": self.random.randint(1, 9),
            "only": self.random.sample(PRODUCTS, 5),
            "exclude": self.random.sample(PRODUCTS, 2),
        }
        filters = dict(self.random.sample(sorted(filters.items()), self.pick([0, 0, 1, 2])))
        free = {p for p in oracle.listed() if oracle.passes(p, filters)}
        liked = free - oracle.touched(user, "dislike")
        new, asked = liked - oracle.touched(user, "purchase", "rating"), {oracle.head(product)}
        for name, params, eligible in [
            ("recommendations", {"user_id": user}, new),
            ("recommendations", {"user_id": user, "by": "rating"}, new),
            ("recommendations", {"user_id": user, "product_id": product}, new - asked),
            ("recommendations", {"user_id": user, "include_purchased": 1}, liked),
            ("similar", {"product_id": product}, free - asked),
            ("bought-together", {"product_id": product}, free - asked),
            ("popular", {"by": self.pick(["trending", "sales", "rating"])}, free),
            ("buy-again", {"user_id": user}, liked & oracle.touched(user, "purchase")),
        ]:
            k = self.pick([2, 20])
            listed = self.api.products(name, k=k, **params, **filters)
            ids, scores = [p["product_id"] for p in listed], [p["score"] for p in listed]
            assert len(ids) == len(set(ids)) == min(k, len(eligible)), (name, params, filters)
            assert set(ids) <= eligible, (name, params, filters)
            assert scores == sorted(scores, reverse=True)


def live(api, seed, steps):
    life = Life(api, seed)
    for _ in range(steps):
        life.step()
        life.check_histories_and_totals()
        life.check_lists()


def test_the_service_matches_the_oracle_on_every_database(any_api):
    live(any_api, seed=0, steps=80)


@pytest.mark.parametrize("seed", range(1, 5))
def test_the_service_matches_the_oracle_in_other_lives(tmp_path, seed):
    with Api(tmp_path) as api:
        live(api, seed, steps=60)

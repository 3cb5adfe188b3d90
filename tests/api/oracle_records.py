"""What the service should hold, and what follows from it, worked out the slow and obvious way."""

from collections import Counter

from tests.api.oracle_figures import Experiments

BROWSING = ("view", "cart")
KINDS = ["purchase", "rating", "view", "cart", "dislike"]


def _kind(event):
    return KINDS.index(event["type"])


class Records:
    """Each deletion is kept with its time."""

    def __init__(self, now):
        self.now, self.age, self.calls = now, 0, 0
        self.orders = {}  # id: {"user", "at", "currency", "lines": {product: line as sent}}
        self.ratings = {}  # (user, product): (time, call, rating)
        self.others = []  # events as sent, under the user that they now belong to
        self.anonymous_clicks, self.anonymous_reloads = {}, {}
        self.past_clicks = []  # the lists of clicks that only the reports still hold
        self.aliases, self.products = {}, {}
        self.erased_users, self.erased_by_merge = {}, set()
        self.erased_orders, self.order_erasures = set(), {}
        self.cancelled_orders, self.removed_ratings, self.expired_lists = {}, {}, {}
        self.experiments = Experiments()

    def meant(self, user):
        return self.aliases.get(user, user)

    def ids(self, user):
        return sorted({user, *(alias for alias, target in self.aliases.items() if target == user)})

    @staticmethod
    def name(event):
        return tuple(map(event.get, ("user_id", "type", "timestamp", "product_id", "event_id")))

    def rated(self, user, product):
        family = {p for _, p in self.ratings if self.head(p) == self.head(product)}
        return {
            key: value for key, value in self.ratings.items() if key[0] == user and key[1] in family
        }

    def exported(self):
        """The events that an export holds, in the order in which an import stores them."""
        fields = ("user_id", "product_id", "type", "timestamp", "event_id", "recommendation_id")
        fields += ("order_id", "quantity", "price", "currency", "repeat")
        sales = [sale for _, sale, _ in self.purchases() if "order_id" in sale]
        ratings = [
            {"user_id": user, "product_id": p, "type": "rating", "timestamp": at, "rating": stars}
            for (user, p), (at, _, stars) in sorted(self.ratings.items())
        ]
        ids = Counter((e["user_id"], e["event_id"]) for e in self.others if "event_id" in e)
        others = [e | {"repeat": ids[e["user_id"], e.get("event_id")] > 1} for e in self.others]
        others.sort(key=lambda e: (e["timestamp"], e["user_id"], _kind(e), e["product_id"]))
        rows = [{f: e[f] for f in fields if e.get(f) is not None} for e in [*others, *sales]]
        return [{"user_id": "0"} | row for row in rows] + ratings

    def purchases(self):
        """Each as its name in an experiment, an event, and the stored line."""
        for order_id, order in self.orders.items():
            shared = {"user_id": order["user"], "timestamp": order["at"], "order_id": order_id}
            shared |= {"type": "purchase", "currency": order["currency"]}
            yield from ((order_id, line | shared, line) for line in order["lines"].values())
        for event in self.others:
            if event["type"] == "purchase":
                yield self.name(event), {"quantity": 1} | event, event

    def events(self):
        """Each as (user, product, type, its quantity or rating)."""
        for order in self.orders.values():
            for product, line in order["lines"].items():
                yield order["user"], product, "purchase", line["quantity"]
        for (user, product), (_, _, rating) in self.ratings.items():
            yield user, product, "rating", rating
        for event in self.others:
            kind = event["type"]
            yield event["user_id"], event["product_id"], kind, 1 if kind == "purchase" else None

    def _users_clicks(self):
        return [e for e in self.others if e["type"] in BROWSING and "recommendation_id" in e]

    def clicks(self):
        return [*self._users_clicks(), *self.anonymous_clicks.values()]

    def history(self, user):
        return Counter(event[1:] for event in self.events() if event[0] == self.meant(user))

    def touched(self, user, *kinds):
        return {self.head(product) for product, kind, _ in self.history(user) if kind in kinds}

    def disliked(self, user):
        """What they disliked, and did not buy or rate well afterwards."""
        user = self.meant(user)
        own = [
            (e["type"], e["product_id"], e["timestamp"])
            for e in self.others
            if e["user_id"] == user
        ]
        liked = [(product, at) for kind, product, at in own if kind == "purchase"]
        liked += [
            (p, at) for (u, p), (at, _, stars) in self.ratings.items() if u == user and stars > 2
        ]
        liked += [
            (p, o["at"]) for o in self.orders.values() if o["user"] == user for p in o["lines"]
        ]
        return {
            self.head(product)
            for kind, product, at in own
            if kind == "dislike"
            and not any(self.head(p) == self.head(product) and later > at for p, later in liked)
        }

    def head(self, product):
        return self.products.get(product, {}).get("parent_id") or product

    def sales(self):
        return Counter(self.head(p) for _, p, kind, _ in self.events() if kind == "purchase")

    def variants(self, parent):
        return [
            p for p in self.products.values() if p.get("parent_id") == parent and not p["deleted"]
        ]

    def listed(self):
        seen = Counter(self.head(product) for _, product, _, _ in self.events())
        weights = self.sales() or seen
        titled = sum(n for p, n in weights.items() if "title" in self.products.get(p, {}))
        known = {self.head(p) for p, fields in self.products.items() if not fields["deleted"]}
        untitled = {p for p in weights if "title" not in self.products.get(p, {})}
        with_title = {p for p, own in self.products.items() if "title" in own and self.head(p) == p}
        if 2 * titled <= weights.total() and len(with_title) < 2 * max(len(untitled), 1):
            known |= set(seen)
        return set(filter(self._is_sellable, known))

    def _is_sellable(self, product):
        own, variants = self.products.get(product, {}), self.variants(product)
        has_stock = not variants or any(v.get("available", True) for v in variants)
        return own.get("available", True) and not own.get("deleted") and has_stock

"""What the service should hold, worked out the slow and obvious way."""

import time
from collections import Counter
from copy import deepcopy

WEEK = 7 * 86_400
STARTED = int(time.time())


class Oracle:
    """A time before STARTED is from before every deletion, and any other is after those so far."""

    def __init__(self):
        self.orders = {}  # id: {"user", "at", "currency", "lines": {product: line as sent}}
        self.ratings = {}  # (user, product): (time, call, rating)
        self.others = []  # events as sent, under the user that they now belong to
        self.anonymous_clicks = {}
        self.aliases = {}
        self.products = {}
        self.erased_users, self.erased_orders = set(), set()
        self.cancelled_orders, self.removed_ratings = set(), set()
        self.calls = 0
        self.erased_since_backup = set()

    def meant(self, user):
        return self.aliases.get(user, user)

    def post_events(self, events):
        """How many are ignored. All the events of one call are one user's."""
        self.calls += 1
        ignored, orders = 0, {}
        for event in events:
            sent, product, at = event["user_id"], event["product_id"], event["timestamp"]
            if "order_id" in event:
                orders.setdefault(event["order_id"], []).append(event)
            elif sent == "0" and "recommendation_id" in event:
                if not self._is_reload(event, 1_800):
                    self.anonymous_clicks[event["type"], product, at] = event
            elif sent == "0" or (at < STARTED and self._was_deleted(event)):
                ignored += 1
            elif event["type"] == "rating":
                self._rate(self.meant(sent), product, (at, self.calls, event["rating"]))
            else:
                self._keep(event | {"user_id": self.meant(sent)})
        for order_id, sent in orders.items():
            lines = {}
            for line in sent:
                held = lines.get(line["product_id"], {"quantity": 0})
                quantity = held["quantity"] + line["quantity"]
                lines[line["product_id"]] = line | held | {"quantity": quantity}
            at, currency = min(line["timestamp"] for line in sent), sent[0].get("currency")
            if not self.put_order(order_id, sent[0]["user_id"], lines, at, currency, whole=False):
                ignored += len(sent)
        return ignored

    def _was_deleted(self, event):
        sent, product = event["user_id"], event["product_id"]
        names = {(u, p) for u in (sent, self.meant(sent)) for p in (product, self.head(product))}
        is_removed = event["type"] == "rating" and names & self.removed_ratings
        return sent in self.erased_users or is_removed

    def _keep(self, event):
        def name(each):
            same = ("event_id",) if "event_id" in each else ("product_id", "type", "timestamp")
            return [each[field] for field in ("user_id", *same)]

        def differences(each):
            return [each[field] != event[field] for field in ("product_id", "type", "timestamp")]

        if twins := [each for each in self.others if name(each) == name(event)]:
            self.others.remove(twin := min(twins, key=differences))
            event = event | {k: v for k, v in twin.items() if k == "recommendation_id"}
        is_new = "recommendation_id" in event and not (twins and "recommendation_id" in twin)
        if is_new and self._is_reload(event, WEEK):
            del event["recommendation_id"]
        self.others.append(event)

    def _is_reload(self, event, seconds):
        return any(
            all(
                click[same] == event[same]
                for same in ("user_id", "product_id", "recommendation_id")
            )
            and abs(click["timestamp"] - event["timestamp"]) <= seconds
            for click in self.clicks()
        )

    def _rate(self, user, product, rating):
        held = max(self.rated(user, product).values(), key=lambda each: each[:2], default=None)
        if held is None or (rating[:2] >= held[:2] and rating[::2] != held[::2]):
            self.take_down(user, product)
            self.ratings[user, product] = rating

    def rated(self, user, product):
        family = {p for _, p in self.ratings if self.head(p) == self.head(product)}
        return {
            key: value for key, value in self.ratings.items() if key[0] == user and key[1] in family
        }

    def take_down(self, user, product):
        for key in self.rated(user, product):
            del self.ratings[key]

    def remove_rating(self, user, product):
        user = self.meant(user)
        for _, rated in self.rated(user, product):
            self.removed_ratings |= {
                (u, p) for u in self._ids(user) for p in (rated, self.head(rated))
            }
        self.take_down(user, product)

    def _ids(self, user):
        return {user, *(alias for alias, target in self.aliases.items() if target == user)}

    def put_order(self, order_id, user, lines, at=None, currency=None, whole=True):
        """Whether it is taken."""
        user, is_old = None if user == "0" else user, at is not None and at < STARTED
        held = self.orders.get(order_id, {"lines": {}})
        if is_old and user in self.erased_users:
            return False
        if order_id in self.erased_orders:
            if (is_old or at is None) and user in {None, *self.erased_users}:
                return False
        elif is_old and order_id in self.cancelled_orders and not held["lines"]:
            return False
        self.erased_orders.discard(order_id)
        lines = {p: held["lines"].get(p, {}) | line for p, line in lines.items()}
        lines = lines if whole else held["lines"] | lines
        self.orders[order_id] = {
            "user": self.meant(user) or held.get("user"),
            "at": at or held.get("at") or STARTED,
            "currency": currency or held.get("currency"),
            "lines": {product: line for product, line in lines.items() if line["quantity"]},
        }
        return True

    def cancel(self, order_id):
        if order_id not in self.erased_orders:
            if self.orders.get(order_id, {}).get("lines"):
                self.cancelled_orders.add(order_id)
            self.put_order(order_id, None, {})

    def merge(self, source, target):
        """The status of the answer."""
        if "0" in (source, target):
            return 422
        if all(u in self.erased_users and not self._is_held(u) for u in (source, target)):
            return 200
        target = self.meant(target)
        if self.meant(source) == target:
            return 200
        if source in self.aliases:
            return 409
        self.aliases = {a: target if b == source else b for a, b in self.aliases.items()}
        self.aliases[source] = target
        for order in self.orders.values():
            order["user"] = self.meant(order["user"])
        for event in self.others:
            event["user_id"] = self.meant(event["user_id"])
        for user, product in sorted(key for key in self.ratings if key[0] == source):
            self._rate(target, product, self.ratings.pop((user, product)))
        return 200

    def _is_held(self, user):
        return user in self.aliases or self.history(user)

    def erase(self, user):
        user = self.meant(user)
        self.erased_users |= self._ids(user)
        self.erased_since_backup |= self._ids(user)
        self.erased_orders |= {key for key, order in self.orders.items() if order["user"] == user}
        self.orders = {key: order for key, order in self.orders.items() if order["user"] != user}
        self.ratings = {key: value for key, value in self.ratings.items() if key[0] != user}
        self.others = [event for event in self.others if event["user_id"] != user]
        self.aliases = {a: b for a, b in self.aliases.items() if b != user}

    def back_up(self):
        self.erased_since_backup = set()
        return deepcopy(self)

    def restored(self, backup):
        """The shop as it was, less every user and order that has been erased since."""
        shop = deepcopy(backup)
        shop.calls = self.calls
        for user in self.erased_since_backup:
            shop.erase(user)
        shop.erased_orders |= self.erased_orders
        shop.orders = {k: order for k, order in shop.orders.items() if k not in self.erased_orders}
        return shop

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

    def clicks(self):
        known = [event for event in self.others if "recommendation_id" in event]
        return [*known, *self.anonymous_clicks.values()]

    def revenue(self):
        """By recommendation id and currency."""
        earned = Counter()
        for order in self.orders.values():
            for product, line in order["lines"].items():
                clicks = [
                    click
                    for click in self.clicks()
                    if (click["user_id"], click["product_id"]) == (order["user"], product)
                    and 0 <= order["at"] - click["timestamp"] <= WEEK
                ]
                last = max(clicks, key=lambda click: click["timestamp"], default={})
                if list_id := (last | line).get("recommendation_id"):
                    earned[list_id, order["currency"]] += line["quantity"] * line.get("price", 0)
        return +earned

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

    def price(self, product):
        on_sale = [v for v in self.variants(product) if v.get("available", True) and "price" in v]
        cheapest = min((variant["price"] for variant in on_sale), default=None)
        return self.products.get(product, {}).get("price", cheapest)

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

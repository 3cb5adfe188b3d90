"""What each call, expiry and restore should do to a shop's records."""

from copy import deepcopy

from tests.api.oracle_figures import RELOAD, WEEK, earning_click
from tests.api.oracle_records import BROWSING, Records


class Oracle(Records):
    """Whoever drives it sets `now`."""

    def post_events(self, events, whole=False):
        """How many are ignored."""
        self.calls += 1
        ignored, orders = 0, {}
        for event in events:
            sent, product, at = event["user_id"], event["product_id"], event.get("timestamp")
            if "order_id" in event:
                orders.setdefault(event["order_id"], []).append(event)
            elif sent == "0" and "recommendation_id" in event:
                ignored += not self._click_anonymously(event)
            elif sent == "0" or self._was_deleted(event, at or self.now):
                ignored += 1
            elif event["type"] == "rating":
                self._rate(self.meant(sent), product, (at, self.calls, event["rating"]))
            else:
                self._keep(event)
        for order_id, sent in orders.items():
            lines, first = {}, sent[0]
            for line in sent:
                held = lines.get(line["product_id"], {"quantity": 0})
                quantity = held["quantity"] + line["quantity"]
                lines[line["product_id"]] = line | held | {"quantity": quantity}
            at = min(line["timestamp"] for line in sent)
            more = first.get("currency"), first.get("visitor_id"), whole
            if not self.put_order(order_id, first["user_id"], lines, at, *more):
                ignored += len(sent)
        return ignored

    def _was_deleted(self, event, at):
        sent, product = event["user_id"], event["product_id"]
        names = {(u, p) for u in (sent, self.meant(sent)) for p in (product, self.head(product))}
        is_removed = any(at < self.removed_ratings.get(name, 0) for name in names)
        return at < self.erased_users.get(sent, 0) or (event["type"] == "rating" and is_removed)

    def _click_anonymously(self, event):
        """Whether it is accepted."""
        click = {"timestamp": self.now, "visitor_id": None, "arrived": self.age} | event
        what = event.get("event_id") or (event["type"], event["product_id"], click["timestamp"])
        name = click["visitor_id"], click["recommendation_id"], what
        if name in self.anonymous_clicks | self.anonymous_reloads:
            return True
        if click["timestamp"] < self.erased_users.get(click["visitor_id"], 0):
            return False
        if self._is_new_click(click, "visitor_id", self.anonymous_clicks.values()):
            self.anonymous_clicks[name] = click
        elif "event_id" in event:
            self.anonymous_reloads[name] = click
        return True

    def _is_new_click(self, click, who, counted):
        at, same = click["timestamp"], (who, "product_id", "recommendation_id")
        return at >= self.expired_lists.get(click["recommendation_id"], 0) and not any(
            all(each.get(field) == click[field] for field in same)
            and abs(each["timestamp"] - at) <= (WEEK if click[who] else RELOAD)
            for each in counted
        )

    def _keep(self, sent):
        event = sent | {"user_id": self.meant(sent["user_id"])}
        visitor, twin = event.pop("visitor_id", None), self._take_twin(event)
        event = {"timestamp": twin.get("timestamp", self.now), "arrived": self.age} | event
        if twin and self.name(twin) == self.name(event):
            event = twin | event
        if event["type"] == twin.get("type") == "purchase" and "recommendation_id" in twin:
            event.setdefault("recommendation_id", twin["recommendation_id"])
        if event["type"] in BROWSING:
            held = twin if twin.get("type") in BROWSING else {}
            event |= {key: held[key] for key in ("arrived", "recommendation_id") if key in held}
            is_unseen = "recommendation_id" in event and "recommendation_id" not in held
            if is_unseen and not self._is_new_click(event, "user_id", self._users_clicks()):
                del event["recommendation_id"]
        self._add(event)
        self.experiments.rename(twin and self.name(twin), name := self.name(event))
        is_new = (twin.get("type"), twin.get("timestamp")) != (event["type"], event["timestamp"])
        at = event["timestamp"] if event["type"] == "purchase" else 0
        self._sell(name, at, is_new, visitor, sent["user_id"] if is_new else None)

    def _take_twin(self, event):
        def known_by(each):
            same = ("event_id",) if "event_id" in each else ("product_id", "type", "timestamp")
            return [each.get(field) for field in ("user_id", *same)]

        def differences(each):
            return [
                each[field] != event.get(field) for field in ("product_id", "type", "timestamp")
            ]

        twins = [each for each in self.others if known_by(each) == known_by(event)]
        if event.pop("repeat", False):
            twins = [each for each in twins if not any(differences(each))]
        return self.others.pop(self.others.index(min(twins, key=differences))) if twins else {}

    def _add(self, event):
        """An event that nothing tells from another is given an id."""
        if self.name(event) in map(self.name, self.others):
            event["event_id"] = f"made-{self.calls}-{len(self.others)}-{self.now}"
        self.others.append(event)

    def _sell(self, name, at, is_new, visitor, user):
        if sale := self.experiments.place(name, at, is_new):
            visitor = visitor or (None if sale["visitor"] else user)
            if visitor and at >= self.erased_users.get(visitor, 0):
                sale["visitor"] = visitor

    def _rate(self, user, product, rating):
        held = max(self.rated(user, product).values(), key=lambda each: each[:2], default=None)
        if held is None or (rating[:2] >= held[:2] and rating[::2] != held[::2]):
            self.take_down(user, product)
            self.ratings[user, product] = rating

    def take_down(self, user, product):
        for key in self.rated(user, product):
            del self.ratings[key]

    def remove_rating(self, user, product):
        user = self.meant(user)
        for _, rated in self.rated(user, product):
            names = [(u, p) for u in self.ids(user) for p in (rated, self.head(rated))]
            self.removed_ratings |= dict.fromkeys(names, self.now)
        self.take_down(user, product)

    def put_order(self, order_id, user, lines, at=None, currency=None, visitor=None, whole=True):
        """Whether it is taken."""
        user, held = None if user == "0" else user, self.orders.get(order_id, {"lines": {}})
        if (at or self.now) < self.erased_users.get(user, 0):
            return False
        if order_id in self.erased_orders:
            if (at or 0) < self.order_erasures[order_id] and user in {None, *self.erased_users}:
                return False
        elif (at or self.now) < self.cancelled_orders.get(order_id, 0) and not held["lines"]:
            return False
        self.erased_orders.discard(order_id)
        lines = {p: held["lines"].get(p, {}) | line for p, line in lines.items()}
        lines = lines if whole else held["lines"] | lines
        order = self.orders[order_id] = {
            "user": self.meant(user) or held.get("user"),
            "at": at or held.get("at") or self.now,
            "currency": currency or held.get("currency"),
            "lines": {product: line for product, line in lines.items() if line["quantity"]},
        }
        is_new = order["at"] != held.get("at")
        is_theirs_now = is_new or order["user"] != held["user"]
        self._sell(order_id, order["at"], is_new, visitor, user if is_theirs_now else None)
        return True

    def cancel(self, order_id):
        if order_id not in self.erased_orders:
            if self.orders.get(order_id, {}).get("lines"):
                self.cancelled_orders[order_id] = self.now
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
        if erased_at := self.erased_users.get(target):
            self._erase_before(source, erased_at)
            for each in self.ids(source):
                if self.erased_users.get(each, 0) < erased_at:
                    self.erased_users[each] = erased_at
                    self.erased_by_merge.add(each)
        self.aliases = {a: target if b == source else b for a, b in self.aliases.items()}
        self.aliases[source] = target
        for order in self.orders.values():
            order["user"] = self.meant(order["user"])
        for event in [each for each in self.others if each["user_id"] == source]:
            self.others.remove(event)
            self._add(moved := event | {"user_id": target})
            self.experiments.rename(self.name(event), self.name(moved))
        for user, product in sorted(key for key in self.ratings if key[0] == source):
            self._rate(target, product, self.ratings.pop((user, product)))
        return 200

    def _is_held(self, user):
        return user in self.aliases or self.history(user)

    def erase(self, user):
        ids = self.ids(user := self.meant(user))
        self._erase_before(user, float("inf"))
        self.erased_users |= dict.fromkeys(ids, self.now)
        self.erased_by_merge -= set(ids)
        self.aliases = {a: b for a, b in self.aliases.items() if b != user}
        self.experiments.erase_visitors(ids)
        self._drop_anonymous_clicks(lambda click: click["visitor_id"] in ids)

    def _erase_before(self, user, at):
        for order_id, order in list(self.orders.items()):
            if order["user"] == user and order["at"] < at:
                self._erase_order(order_id)
        for event in [e for e in self.others if e["user_id"] == user and e["timestamp"] < at]:
            self.others.remove(event)
            self.experiments.sales.pop(self.name(event), None)
        self.ratings = {k: v for k, v in self.ratings.items() if k[0] != user or v[0] >= at}

    def _erase_order(self, order_id):
        del self.orders[order_id]
        self.erased_orders.add(order_id)
        self.order_erasures[order_id] = self.now
        self.experiments.sales.pop(order_id, None)

    def _drop_anonymous_clicks(self, is_dropped):
        self.anonymous_reloads = {
            k: c for k, c in self.anonymous_reloads.items() if not is_dropped(c)
        }
        for name, click in list(self.anonymous_clicks.items()):
            if is_dropped(click):
                self.past_clicks.append(self.anonymous_clicks.pop(name)["recommendation_id"])

    def grow_older(self, days):
        """What a click earned stays with the purchase when the click expires."""

        def has_expired(event):
            return event["type"] in BROWSING and self.age - event["arrived"] > 180

        self.age += days
        for _, sale, line in self.purchases():
            click = earning_click(sale, self._users_clicks())
            if click and has_expired(click):
                line.setdefault("recommendation_id", click["recommendation_id"])
        for click in filter(has_expired, self.clicks()):
            list_id, until = (
                click["recommendation_id"],
                min(click["timestamp"] + WEEK + 1, self.now),
            )
            self.expired_lists[list_id] = max(until, self.expired_lists.get(list_id, 0))
        self.past_clicks += [c["recommendation_id"] for c in self._users_clicks() if has_expired(c)]
        self._drop_anonymous_clicks(has_expired)
        self.others = [event for event in self.others if not has_expired(event)]

    def restored(self, backup):
        """The shop as it was, less every user and order that has been erased since."""
        shop = deepcopy(backup)
        shop.calls, shop.now = self.calls, self.now
        since = {u: at for u, at in self.erased_users.items() if at > shop.erased_users.get(u, 0)}
        for user, at in sorted(since.items()):
            if user in self.erased_by_merge:
                shop._erase_before(shop.meant(user), at)
            else:
                shop.erase(user)
        shop.erased_users |= since
        shop.erased_by_merge = shop.erased_by_merge - set(since) | self.erased_by_merge & set(since)
        for order_id in self.erased_orders & set(shop.orders):
            shop._erase_order(order_id)
        shop.erased_orders |= self.erased_orders
        earlier = backup.order_erasures
        shop.order_erasures |= {
            o: t for o, t in self.order_erasures.items() if t > earlier.get(o, 0)
        }
        shop.experiments.carry_over(self.experiments)
        return shop

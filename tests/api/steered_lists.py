"""The rules and lists of a random shop's life, with a slow and obvious account of them."""

from collections import Counter

from tests.api.harness import T

CATEGORIES = ["Tea", "Tea > Green", "Teapots"]
TAGS = ["sale", "new"]
CONDITIONS = ["size:M", "size:L", "size:", "colour:red", "margin:2..", "margin:..2"]
PLACEMENTS = ["home", "cart"]
UNPINNED = ["buy-again", "recently-viewed", "rerank"]
NAMES = ["recommendations", "similar", "bought-together", *UNPINNED, "popular"]


def meets(attributes, condition):
    name, wanted = condition.split(":")
    held = attributes.get(name, [])
    if not wanted:
        return name not in attributes
    if ".." not in wanted:
        return wanted in (held if isinstance(held, list) else [held])
    low, high = wanted.split("..")
    return name in attributes and float(low or "-inf") <= held <= float(high or "inf")


def passes(oracle, product, filters):
    own = oracle.products.get(product, {})
    variants = [each for each in oracle.variants(product) if each.get("available", True)]
    paths = own.get("categories", [])
    tags = {tag for each in (own, *variants) for tag in each.get("tags", [])}

    def within(category):
        return any(path == category or path.startswith(category + " > ") for path in paths)

    def fits(variant):
        attributes = own.get("attributes", {}) | variant.get("attributes", {})
        wanted = filters.get("attribute", [])
        met = {each.split(":")[0] for each in wanted if meets(attributes, each)}
        excluded = any(meets(attributes, each) for each in filters.get("exclude_attribute", []))
        price = variant.get("price", own.get("price"))
        low, high = filters.get("min_price", 0), filters.get("max_price", 99)
        has_bound = "min_price" in filters or "max_price" in filters
        is_priced = not has_bound or (price is not None and low <= price <= high)
        return met == {each.split(":")[0] for each in wanted} and not excluded and is_priced

    tests = {
        "category": within,
        "exclude_category": lambda category: not within(category),
        "tag": lambda tag: tag in tags,
        "exclude_tag": lambda tag: tag not in tags,
        "only": lambda ids: product in map(oracle.head, ids),
        "exclude": lambda ids: product not in map(oracle.head, ids),
    }
    is_passing = all(test(filters[name]) for name, test in tests.items() if name in filters)
    return is_passing and any(map(fits, variants or [own]))


class SteeredLists:
    """`time` stands in for the clock that the list cache reads."""

    def __init__(self, api, oracle, random, users, products):
        self.api, self.oracle, self.random, self.pick = api, oracle, random, random.choice
        self.users, self.products, self.rules, self.now = users, products, {}, T
        # These are asked after every step, so that a cached answer that is out of date shows.
        self.standing = [self.question(name) for name in ("popular", "similar", "recommendations")]

    def time(self):
        return self.now

    def pass_time(self):
        self.now += 1

    def labels(self):
        attributes = {
            "size": self.pick(["M", "L", ["M", "L"]]),
            "colour": self.pick(["red", "blue"]),
            "margin": self.random.randint(1, 3),
        }
        return {
            "categories": [self.pick(CATEGORIES)],
            "tags": self.random.sample(TAGS, self.pick([0, 1])),
            "attributes": dict(self.random.sample(sorted(attributes.items()), 2)),
        }

    def filters(self, count):
        filters = {
            "category": self.pick(CATEGORIES),
            "exclude_category": self.pick(CATEGORIES),
            "tag": self.pick(TAGS),
            "exclude_tag": self.pick(TAGS),
            "attribute": self.random.sample(CONDITIONS, self.pick([1, 2])),
            "exclude_attribute": self.random.sample(CONDITIONS, 1),
            "min_price": self.random.randint(1, 9),
            "max_price": self.random.randint(1, 9),
            "only": self.random.sample(self.products, 5),
            "exclude": self.random.sample(self.products, 2),
        }
        return dict(self.random.sample(sorted(filters.items()), count))

    def put_rule(self):
        rule = {"action": self.pick(["pin", "pin", "boost", "block"]), "products": self.filters(1)}
        if rule["action"] == "pin":
            only = self.random.sample(self.products, self.pick([1, 3]))
            rule["products"] = self.filters(self.pick([0, 0, 1])) | {"only": only}
            rule["position"] = self.pick([1, 2, 4, 9])
        elif rule["action"] == "boost":
            rule["strength"] = self.pick([0.1, 3, 10])
        conditions = {
            "page": self.filters(1),
            "from": self.now + 1,
            "until": self.now + self.pick([2, 3]),
        }
        rule |= dict(self.random.sample(sorted(conditions.items()), self.pick([0, 0, 1, 2])))
        # No rule reaches `popular` at its default placement, where the totals are checked.
        if self.random.random() < 0.5:
            rule["placements"] = self.random.sample(PLACEMENTS, self.pick([1, 2]))
        else:
            rule["lists"] = self.random.sample(NAMES[:-1], 4)
        self.rules[rule_id := self.pick("abcde")] = rule
        self.api.ok("PUT", "rules", rule, id=rule_id)

    def delete_rule(self):
        self.rules.pop(rule_id := self.pick("abcde"), None)
        self.api.ok("DELETE", "rules", id=rule_id)

    def question(self, name):
        user, product = {"user_id": self.pick(self.users)}, {"product_id": self.pick(self.products)}
        own = {
            "recommendations": self.pick(
                [user, user | product, user | {"by": "rating"}, user | {"include_purchased": 1}]
            ),
            "similar": product,
            "bought-together": {"product_id": self.random.sample(self.products, self.pick([1, 2]))},
            "popular": {"by": self.pick(["trending", "sales", "rating", "newest"])},
        }.get(name, user)
        # A visitor in no group gets their lists during an experiment too.
        own = own | {"placement": self.pick(PLACEMENTS), "visitor_id": "anonymous"}
        if name == "rerank":
            return name, own | {"only": self.random.sample(self.products, 5)}
        variety = self.pick([{}, {}, {"max_per_category": 1}])
        return name, own | variety | self.filters(self.pick([0, 0, 1, 2])) | {"k": 20}

    def check(self):
        for name, params in [*self.standing, *map(self.question, self.random.sample(NAMES, 4))]:
            listed = self.api.products(name, **params)
            scores = [each["score"] for each in listed]
            assert scores == sorted(scores, reverse=True)
            check = self.check_rerank if name == "rerank" else self.check_list
            check(name, params, listed)
        name, params = self.question(self.pick(NAMES[:3] + NAMES[-1:]))
        pages = [{"list": name} | params | {"k": 2, "offset": at} for at in range(0, 10, 2)]
        whole, *paged = self.api.post("batch", {"lists": [{"list": name} | params, *pages]})[
            "lists"
        ]
        assert [each for page in paged for each in page["products"]] == whole["products"]

    def check_rerank(self, name, params, listed):
        eligible, given = self.eligible(name, params), params["only"]
        last = [each for each in given if self.oracle.head(each) not in eligible]
        ids = [each["product_id"] for each in listed]
        assert sorted(ids) == sorted(given)
        assert ids[len(ids) - len(last) :] == last

    def check_list(self, name, params, listed):
        eligible, ids = self.eligible(name, params), [each["product_id"] for each in listed]
        pins = {} if name in UNPINNED else self.pins(name, params, eligible)
        assert len(ids) == len(set(ids))
        assert set(ids) <= eligible, (name, params)
        if "max_per_category" in params:
            assert set(Counter(filter(None, map(self.category, ids))).values()) <= {1}
            assert {self.category(each) for each in eligible} == set(map(self.category, ids))
            categories = [self.category(each) for each in pins]
            firsts = [not each or each not in categories[:n] for n, each in enumerate(categories)]
            pins = dict(pin for pin, is_first in zip(pins.items(), firsts, strict=True) if is_first)
        else:
            assert set(ids) == eligible, (name, params)
        expected = [each["product_id"] for each in listed if each["reason"] != "pinned"]
        after = 0
        for product, position in pins.items():
            expected.insert(max(position - 1, after), product)
            after = expected.index(product) + 1
        assert ids == expected, (name, params, self.rules)

    def category(self, product):
        return self.oracle.products.get(product, {}).get("categories", [None])[0]

    def page(self, params):
        given = params.get("product_id", [])
        return set(map(self.oracle.head, [given] if isinstance(given, str) else given))

    def holding(self, action, name, params):
        return [
            rule
            for _, rule in sorted(self.rules.items())
            if rule["action"] == action
            and name in rule.get("lists", [name])
            and params["placement"] in rule.get("placements", PLACEMENTS)
            and rule.get("from", 0) <= self.now < rule.get("until", self.now + 1)
            and (
                "page" not in rule
                or any(passes(self.oracle, each, rule["page"]) for each in self.page(params))
            )
        ]

    def eligible(self, name, params):
        oracle, user = self.oracle, params.get("user_id")
        blocks = [rule["products"] for rule in self.holding("block", name, params)]
        products = {
            product
            for product in oracle.listed() - self.page(params)
            if passes(oracle, product, params)
            and not any(passes(oracle, product, block) for block in blocks)
        }
        if user is None:
            return products
        products -= oracle.disliked(user)
        if name == "recommendations" and "include_purchased" not in params:
            return products - oracle.touched(user, "purchase", "rating")
        kind = {"buy-again": "purchase", "recently-viewed": "view"}.get(name)
        return products & oracle.touched(user, kind) if kind else products

    def pins(self, name, params, eligible):
        """Each product that is pinned, in order, with the position of its rule."""
        pins = {}
        for rule in sorted(self.holding("pin", name, params), key=lambda rule: rule["position"]):
            for product in map(self.oracle.head, rule["products"]["only"]):
                if product in eligible and passes(self.oracle, product, rule["products"]):
                    pins.setdefault(product, rule["position"])
        return pins

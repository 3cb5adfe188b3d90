"""Half a year of made-up shopping, up to this moment."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random

from app.cli.demo.catalogue import DemoProduct, Shelves
from app.domain.attribution import id_suffix
from app.domain.events import Event, Kind
from app.domain.orders import Line, Order
from app.domain.proof.experiment import Experiment, Group
from app.domain.proof.interleaving import Pair, with_pairs
from app.domain.values import DAY, HOUR, quarter_of

DAYS = 180
CUSTOMERS = 1_500
VISITS = 8_000
VISITS_BY_WEEKDAY = 1.0, 0.9, 0.9, 0.95, 0.85, 1.2, 1.45
VISITS_BY_HOUR = 2, 1, 1, 1, 1, 1, 2, 4, 6, 7, 8, 8, 9, 8, 7, 7, 7, 8, 9, 11, 12, 10, 7, 4
LISTS_SHOWN = {"home page": 5, "product page": 9, "cart": 2, "newsletter": 1}
"""Lists served for each visit, on average. Most go to other visitors, who leave no events."""
COMPARED_DAYS = 30
OUR_CLICK_SHARES = {"product page": 0.64, "home page": 0.53}
"""By placement that is interleaved in the last COMPARED_DAYS: the share of clicks that we win."""
EXPERIMENT_DAYS = 120
"""The experiment ended as the comparison began, so that every customer has lists to look at."""
FOUND_ANYWAY = 0.3
"""The chance that a control visitor comes across a product that a list would have led to."""

EXAMPLE_CUSTOMER = "42"
EXAMPLE_ORDERS = {75: ("6",), 51: ("1", "2", "6"), 27: ("6", "35"), 4: ("34",)}
"""By days ago: a coffee drinker who has taken up baking bread."""
EXAMPLE_POPULARITY = {"17": 9.0, "23": 4.0, "6": 7.0}
"""The products that the examples name sell well, so that there is enough data for their lists."""


@dataclass
class Customer:
    user_id: str
    tastes: list[str]
    """Categories, the favourite first."""
    strictness: float
    """How many stars below the average this customer rates."""
    bought: dict[str, int] = field(default_factory=dict)
    """When each product was last bought."""


class Shopping:
    """`records`, `served` and `lists_by_group` are what the shop would have sent and been sent."""

    def __init__(self, shelves: Shelves, now: int) -> None:
        self.records: list[Event | Order] = []
        self.served: Counter[tuple[int, str]] = Counter()
        self.lists_by_group: Counter[tuple[int, Group]] = Counter()
        ended_at = now - COMPARED_DAYS * DAY
        self.experiment = Experiment(1, 0.5, "demo", ended_at - EXPERIMENT_DAYS * DAY, ended_at)
        self._shelves, self._now, self._random = shelves, now, Random(0)
        self._products = [each for shelf in shelves.values() for each in shelf]
        self._by_id = {each.product_id: each for each in self._products}
        self._popularity = {each: self._random.lognormvariate(0, 0.9) for each in self._by_id}
        self._popularity |= EXAMPLE_POPULARITY
        self._quality = {each: self._random.gauss(4.1, 0.45) for each in self._by_id}
        customers = [self._customer(str(number)) for number in range(1, CUSTOMERS + 1)]
        example = customers.pop(int(EXAMPLE_CUSTOMER) - 1)
        example.tastes = ["Kitchen > Coffee", "Kitchen > Baking"]
        visit_weights = list(accumulate(self._random.lognormvariate(0, 0.8) for _ in customers))
        for at in self._visit_times():
            self._visit(self._random.choices(customers, cum_weights=visit_weights)[0], at)
        for days, basket in EXAMPLE_ORDERS.items():
            self._buy(example, [self._by_id[each] for each in basket], now - days * DAY)

    def _customer(self, user_id: str) -> Customer:
        categories = list(self._shelves)
        first = categories.index(self._pick(self._products).category)
        # Neighbouring shelves draw the same people.
        second = (first + self._random.choice((-2, -1, 1, 1, 2))) % len(categories)
        tastes = [categories[first], categories[second]]
        return Customer(user_id, tastes, self._random.gauss(0, 0.4))

    def _visit_times(self) -> list[int]:
        hours = range(self._now - DAYS * DAY, self._now - HOUR, HOUR)
        weights = []
        for place, moment in enumerate(map(time.gmtime, hours)):
            growth = 1 + place / len(hours)
            weights.append(
                growth * VISITS_BY_WEEKDAY[moment.tm_wday] * VISITS_BY_HOUR[moment.tm_hour]
            )
        chosen = self._random.choices(hours, weights, k=VISITS)
        return sorted(at + self._random.randrange(HOUR) for at in chosen)

    def _visit(self, customer: Customer, at: int) -> None:
        group = self.experiment.group_of(customer.user_id) if self.experiment.covers(at) else None
        for label, usual in LISTS_SHOWN.items():
            lists = self._random.randint(0, 2 * usual)
            if group is not None:
                self.lists_by_group[self.experiment.number, group] += lists
            if group is not Group.CONTROL:
                self.served[quarter_of(at), label] += lists
        basket: list[DemoProduct] = []
        for product, placement, probability in self._browse(customer, at, basket):
            at += self._random.randrange(20, 200)
            if placement and group is Group.CONTROL:
                if not self._chance(FOUND_ANYWAY):
                    continue
                placement = None
            clicked = placement and self._list_id(placement, product, at)
            self._add_event(customer, product, Kind.VIEW, at, clicked)
            is_wanted = product.lasts or product.product_id not in customer.bought
            if is_wanted and product not in basket and self._chance(probability):
                self._add_event(customer, product, Kind.CART, at + 10)
                basket.append(product)
        if basket and self._chance(0.8):
            self._buy(customer, basket, at + 120)

    def _list_id(self, placement: str, clicked: DemoProduct, at: int) -> str:
        issued = f"{self._random.getrandbits(64):016x}{id_suffix(placement)}"
        if placement not in OUR_CLICK_SHARES or at < self._now - COMPARED_DAYS * DAY:
            return issued
        chosen, other = clicked.product_id, "the product beside it"
        is_ours = self._chance(OUR_CLICK_SHARES[placement])
        return with_pairs(issued, [Pair(chosen, other) if is_ours else Pair(other, chosen)])

    def _browse(
        self, customer: Customer, at: int, basket: list[DemoProduct]
    ) -> Iterator[tuple[DemoProduct, str | None, float]]:
        """Each product viewed, the placement that led to it, and its chance of being carted."""
        places = [*(self._shelves[category] for category in customer.tastes), self._products]
        first = self._pick(self._random.choices(places, (5, 3, 3))[0])
        shelf = self._shelves[first.category]
        yield first, self._random.choices((None, "home page", "newsletter"), (78, 17, 5))[0], 0.36
        while self._chance(0.45):
            other = self._pick(shelf if self._chance(0.5) else self._products)
            yield other, "product page" if self._chance(0.35) else None, 0.14
        for other in shelf:
            if other is not first and other.bundle == first.bundle:
                if basket and self._chance(0.35):
                    yield other, "cart" if self._chance(0.2) else None, 0.75
                elif first.product_id in customer.bought and self._chance(0.2):
                    yield other, "product page" if self._chance(0.3) else None, 0.5
        for product_id, last in customer.bought.items():
            product = self._by_id[product_id]
            if product.lasts and at - last > 0.8 * product.lasts * DAY and self._chance(0.6):
                yield product, None, 0.9

    def _buy(self, customer: Customer, basket: list[DemoProduct], at: int) -> None:
        lines = {}
        for product in basket:
            sent_id = self._random.choice(product.variant_ids or [product.product_id])
            quantity = self._random.choice((1, 1, 2)) if product.lasts else 1
            lines[sent_id] = Line(quantity, product.price)
            if product.product_id not in customer.bought and self._chance(0.25):
                self._rate(customer, product, at + self._random.randrange(3 * DAY, 12 * DAY))
            customer.bought[product.product_id] = at
        order_id = f"demo-{len(self.records)}"
        self.records.append(Order(order_id, lines, customer.user_id, min(at, self._now)))

    def _rate(self, customer: Customer, product: DemoProduct, at: int) -> None:
        taste_bonus = 0.4 if product.category == customer.tastes[0] else -0.2
        expected = self._quality[product.product_id] + taste_bonus - customer.strictness
        stars = min(max(round(self._random.gauss(expected, 0.5)), 1), 5)
        if at < self._now:
            self.records.append(Event(customer.user_id, product.product_id, Kind.RATING, at, stars))

    def _add_event(
        self,
        customer: Customer,
        product: DemoProduct,
        kind: Kind,
        at: int,
        clicked: str | None = None,
    ) -> None:
        who, what = customer.user_id, product.product_id
        self.records.append(Event(who, what, kind, min(at, self._now), recommendation_id=clicked))

    def _pick(self, shelf: list[DemoProduct]) -> DemoProduct:
        return self._random.choices(shelf, [self._popularity[each.product_id] for each in shelf])[0]

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

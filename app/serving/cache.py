"""Lists as ready JSON, kept for as long as nothing that they were made from changes."""

import time

from msgspec import Struct
from msgspec.json import encode

from app.serving.lists import LISTS
from app.serving.lru import Budget, Lru
from app.serving.query import ListQuery
from app.serving.recommend import recommend
from app.serving.state.shop import Shop
from app.serving.state.shoppers import Shopper
from app.serving.state.slots import Slots

BUDGET = Budget(48 << 20)
ENTRY_BYTES = 400


class Answer(Struct, gc=False):
    products: bytes
    product_ids: tuple[str, ...]
    totals_version: int | None
    """None if sales and ratings played no part."""
    watched: Slots
    """The products whose stock or price could change the list."""
    is_open: bool
    """Whether any other product could enter the list by becoming eligible."""
    clock: int
    """The catalogue's clock when the answer was last known to be right."""


class AnswerCache:
    """A change of stock or price drops only the lists that it could alter.

    Every list is dropped at any other change to the catalogue, at a new model, and when a rule
    changes, starts or ends.
    """

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._kept: Lru[tuple[ListQuery, int], Answer] = Lru(BUDGET)
        self._stamp: tuple[int, ...] = ()

    def get(self, query: ListQuery, shopper: Shopper) -> Answer:
        catalogue, rules, now = self._shop.catalogue, self._shop.rules, time.time()
        catalogue.advance_to(now)
        key, stamp = (query, shopper.serial), (catalogue.version, rules.version, rules.period(now))
        if self._stamp != stamp:
            self._kept, self._stamp = Lru(BUDGET), stamp
        if (answer := self._kept.get(key)) and self._is_current(answer, query):
            answer.clock = catalogue.clock
            return answer
        made = recommend(self._shop, query, shopper, now)
        products = encode(made.products)
        answer = Answer(
            products=products,
            product_ids=tuple([each.product_id for each in made.products]),
            totals_version=catalogue.totals_version if made.uses_totals else None,
            watched=made.watched,
            is_open=made.is_open,
            clock=catalogue.clock,
        )
        if LISTS[query.list].is_cached:
            size = ENTRY_BYTES + len(products) + made.watched.nbytes + 2 * len(encode(query))
            self._kept.put(key, answer, size)
        return answer

    def _is_current(self, answer: Answer, query: ListQuery) -> bool:
        catalogue = self._shop.catalogue
        if answer.totals_version not in (None, catalogue.totals_version):
            return False
        if answer.clock == catalogue.clock:
            return True
        # A personal list may promote a new product that was out of stock, and so is not watched.
        if LISTS[query.list].is_personal and catalogue.new_in_stock_at > answer.clock:
            return False
        uses_prices = query.has_price or self._shop.rules.use_prices
        stamps = catalogue.changed_at if uses_prices else catalogue.restocked_at
        watched = (catalogue.changed_at if query.details else stamps).take(answer.watched)
        if watched.max(initial=0) > answer.clock:
            return False
        if not answer.is_open:
            return True
        changed = stamps > answer.clock
        return not (changed.any() and (changed & self._shop.filters.passing(query)).any())

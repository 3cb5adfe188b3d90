"""A call's own filters. Every list and every fallback passes through them."""

from collections import OrderedDict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.filters import EVERY_PRODUCT, Filter
from app.engine.arrays import Doubles, Mask
from app.serving.matching import CompiledFilters, conditions_of
from app.serving.query import ListQuery
from app.serving.state.catalogue import Catalogue
from app.serving.state.slots import Slots

MOST_BYTES = 16 << 20
_FILTER_BYTES = 4 << 10
"""An estimate of a cached filter's size, without its bits."""


class _Matches(NamedTuple):
    compiled: CompiledFilters
    packed: NDArray[np.uint8]
    """A bit for each slot."""
    clock: int


class Filters:
    """Caches the products that match each recent filter on labels or age, and retests changed ones.

    Filters on ids and prices differ from page to page and are quick to test, so are not cached.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._kept: OrderedDict[Filter, _Matches] = OrderedDict()
        self._compiled = lru_cache(maxsize=64)(self._compile)

    def passing(self, query: ListQuery, *, with_free: bool = False) -> Mask:
        """The listed products that pass the query's filters and are not on the page."""
        catalogue = self._catalogue
        listed = catalogue.pinnable if with_free else catalogue.listed
        if query.only is None:
            passing = listed.copy()
        else:
            passing, named = np.zeros_like(listed), catalogue.resolve(query.only)
            passing[named] = listed[named]
        labels = Filter(
            category=query.category,
            exclude_category=query.exclude_category,
            brand=query.brand,
            tag=query.tag,
            exclude_tag=query.exclude_tag,
            attribute=query.attribute,
            exclude_attribute=query.exclude_attribute,
            newer_than=query.newer_than,
        )
        if labels != EVERY_PRODUCT:
            passing &= self._matching(labels)
        if query.has_price:
            self._keep_within_prices(query, passing)
        # These are usually one or two, which a loop strikes out faster than NumPy does.
        for product_id in query.exclude + query.product_id:
            if (slot := catalogue.slots.get(product_id)) is not None:
                passing[catalogue.parents.item(slot)] = False
        return passing

    def narrowed_prices(self, query: ListQuery, product_ids: list[str]) -> dict[int, float | None]:
        """By slot, the lowest price that passes the filters, for families whose prices differ."""
        prices = self._catalogue.prices
        if not (prices.has_ranges and (query.min_price or query.has_attributes)):
            return {}
        slots = self._catalogue.resolve(product_ids)
        slots = Slots(slots[prices.lowest.take(slots) < prices.highest.take(slots)])
        cheapest = self._cheapest(query, slots).tolist()
        pairs = zip(slots.tolist(), cheapest, strict=True)
        return {slot: None if price == np.inf else price for slot, price in pairs}

    def _keep_within_prices(self, query: ListQuery, passing: Mask) -> None:
        """Only a family whose range of prices crosses a bound needs its variants tested."""
        prices, (low, high) = self._catalogue.prices, query.price_range
        if query.min_price is not None:
            passing &= prices.highest >= low
        if query.max_price is not None:
            passing &= prices.lowest <= high
        if prices.has_ranges and (low or query.has_attributes):
            crosses = prices.highest > high
            if not query.has_attributes:
                # If the dearest or the cheapest variant is within the bounds, that settles it.
                crosses &= prices.lowest < low
            elif low:
                crosses |= prices.lowest < low
            if len(unsure := Slots(np.flatnonzero(crosses & passing).astype(np.int32))):
                passing[unsure] = self._cheapest(query, unsure) < np.inf

    def _cheapest(self, query: ListQuery, parents: Slots) -> Doubles:
        of_variant = Filter(
            attribute=query.attribute,
            exclude_attribute=query.exclude_attribute,
            min_price=query.min_price,
            max_price=query.max_price,
        )
        return self._compiled(of_variant).cheapest(self._catalogue, parents)

    def _compile(self, wanted: Filter) -> CompiledFilters:
        return CompiledFilters({0: list(conditions_of(wanted, self._catalogue))})

    def _matching(self, labels: Filter) -> Mask:
        catalogue, size = self._catalogue, len(self._catalogue.listed)
        kept = self._kept.pop(labels, None)
        if kept is None:
            kept = _Matches(self._compile(labels), np.zeros(1, np.uint8), clock=0)
        matching = np.unpackbits(kept.packed, count=size).view(bool)
        if kept.clock != catalogue.clock:
            changed, bits = catalogue.changed_since(kept.clock), np.empty((size, 1), np.uint32)
            kept.compiled.mark(catalogue, changed, bits)
            matching[changed] = bits[changed, 0] & 1
            kept = _Matches(kept.compiled, np.packbits(matching), catalogue.clock)
        self._kept[labels] = kept
        while len(self._kept) * (size // 8 + _FILTER_BYTES) > MOST_BYTES:
            self._kept.popitem(last=False)
        return matching

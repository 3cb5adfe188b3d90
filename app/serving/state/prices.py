"""What each product or variant costs now, with sales that start and end by themselves."""

import math
from collections.abc import Sequence

import numpy as np

from app.domain.products import Product
from app.serving.state.families import Families
from app.serving.state.slots import grown


class Prices:
    """By slot, with NaN for no price."""

    def __init__(self) -> None:
        self.own = np.zeros(0)
        """The price that was sent for this very id, or its sale price during a sale."""
        self.asked = np.zeros(0)
        """What an available variant, or a product without variants, is sold for."""
        self.lowest, self.highest = np.zeros(0), np.zeros(0)
        """A family's range, at its parent's slot. `highest` is infinite if a price is missing."""
        self.has_ranges = False
        """Whether any family's variants have ever differed in price."""
        self.next_change = math.inf
        """No sale starts or ends before this time."""
        self._planned: dict[int, tuple[int, Product]] = {}

    def grow(self, size: int) -> None:
        self.own, self.asked, self.lowest, self.highest = (
            grown(each, size, math.nan)
            for each in (self.own, self.asked, self.lowest, self.highest)
        )

    def set(self, slot: int, product: Product, now: float) -> None:
        price = product.price_at(now)
        self.own[slot] = math.nan if price is None else price
        self._planned.pop(slot, None)
        if not product.sale_price:
            return
        if times := [
            at for at in (product.sale_starts_at, product.sale_ends_at) if at and at > now
        ]:
            prices_only = Product(
                "",
                price=product.price,
                sale_price=product.sale_price,
                sale_starts_at=product.sale_starts_at,
                sale_ends_at=product.sale_ends_at,
            )
            self._planned[slot] = min(times), prices_only
            self.next_change = min(self.next_change, *times)

    def advance(self, now: float) -> list[int]:
        """Start and end the sales that are due, and return their slots."""
        due = {slot: product for slot, (at, product) in self._planned.items() if at <= now}
        for slot, product in due.items():
            self.set(slot, product, now)
        self.next_change = min((at for at, _ in self._planned.values()), default=math.inf)
        return list(due)

    def sum_up(self, parent: int, variants: Sequence[int], families: Families) -> None:
        """Work out a family's range from its available variants."""
        if not variants:
            self.asked[parent] = self.lowest[parent] = self.highest[parent] = self.own.item(parent)
            return
        asked = [self._inherited(slot, parent, families) for slot in variants]
        if any(price > 0 for price in asked):
            # A free sample must not show its product as free.
            asked = [price or math.nan for price in asked]
        for slot, price in zip(variants, asked, strict=True):
            self.asked[slot] = price
        known = [price for price in asked if not math.isnan(price)]
        lowest, highest = min(known, default=math.nan), max(known, default=math.nan)
        if 0 < len(known) < len(asked):
            highest = math.inf
        self.lowest[parent], self.highest[parent] = lowest, highest
        self.has_ranges |= lowest < highest

    def _inherited(self, slot: int, parent: int, families: Families) -> float:
        """A variant with no price, or one of 0, costs what its nearest priced parent does."""
        price: float = self.own.item(slot)
        while not price > 0 and slot != parent:
            slot = families.direct_parents.item(slot)
            if not math.isnan(parents_price := self.own.item(slot)):
                price = parents_price
        return price

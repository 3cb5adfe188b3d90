"""One shopper on one page, in the forms that the sources need."""

from functools import cached_property

import numpy as np

from app.domain.events import Kind
from app.engine.arrays import Floats, Ints, Mask
from app.engine.taste import Taste
from app.model.history import KIND, NONE, PRODUCT, RATING, RATING_STEP
from app.model.reasons import Reason
from app.serving.selection import Why
from app.serving.shop import Shop
from app.serving.shoppers import Shopper

TASTE_EVENTS = 200
_FADING = (0.98 ** np.arange(TASTE_EVENTS)[::-1]).astype(np.float32)
_WORTH = np.array([1, 0, 0.3, 0.6, -1], np.float32)
"""By kind. A rating is worth its distance from the middle of the scale."""
_BARS = {
    True: np.array([kind is Kind.DISLIKE for kind in Kind]),
    False: np.array([kind in (Kind.DISLIKE, Kind.PURCHASE, Kind.RATING) for kind in Kind]),
}
"""Whether an event of each kind keeps its product out, by whether repeats are allowed."""


class Visit:
    def __init__(self, shop: Shop, shopper: Shopper, page: Ints) -> None:
        self.shop, self.shopper, self.page = shop, shopper, page
        self.kinds = shopper.history[:, KIND]
        self.slots: Ints = shop.catalogue.heads.take(shopper.history[:, PRODUCT])
        self.history = shop.numbered(shopper.history, self.slots)
        """As the model reads it."""

    def bar(self, free: Mask, allow_repeats: bool) -> None:
        free[self.slots[_BARS[allow_repeats].take(self.kinds)]] = False

    @property
    def context(self) -> Ints:
        """The page's products as the model's numbers."""
        if not len(self.page):
            return self.page
        numbers = self.shop.catalogue.numbers.take(self.page)
        return numbers.compress(numbers != NONE)

    @cached_property
    def _likings(self) -> tuple[Ints, Floats]:
        slots, kinds = self.slots[-TASTE_EVENTS:], self.kinds[-TASTE_EVENTS:]
        weights = _WORTH.take(kinds)
        if not weights.all():
            low, high = self.shop.rules.scale.low, self.shop.rules.scale.high
            ratings = self.history[-TASTE_EVENTS:, RATING] / RATING_STEP
            weights += (kinds == Kind.RATING) * (2 * ratings - low - high) / (high - low)
        weights *= _FADING[TASTE_EVENTS - len(slots) :]
        if len(self.page):
            # What is on the page counts as much as all that went before.
            share = max(weights.sum() / len(self.page), 1)
            weights = np.append(weights, np.full(len(self.page), share, np.float32))
            slots = np.append(slots, self.page)
        return slots, weights

    @cached_property
    def taste(self) -> Taste:
        return self.shop.likeness.taste(*self._likings)

    def why_alike(self, slots: Ints) -> Why:
        liked, weights = self._likings
        nearest = self.shop.likeness.nearest(slots, liked[weights > 0])
        return [Reason.ALIKE] * len(slots), nearest.tolist()

    @cached_property
    def interesting(self) -> Ints:
        """The slots that meet a declared interest, once for each."""
        return self.shop.likeness.matches(self.shopper.interests)

    def interests_met(self, slots: Ints) -> Floats:
        met = np.bincount(self.interesting, minlength=len(self.shop.catalogue.heads))
        return met.take(slots).astype(np.float32)

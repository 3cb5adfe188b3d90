"""The orders that are the same for everyone, kept current from the live totals."""

from functools import cached_property

import numpy as np

from app.domain.events import Scale
from app.domain.totals import recency_of
from app.engine.arrays import Doubles
from app.model.model import Model
from app.model.reasons import least_of_the_top
from app.serving.state.catalogue import (
    EVENTS,
    RATING_COUNT,
    RATING_SUM,
    RECENCY,
    SALES,
    UNITS,
    Catalogue,
)
from app.serving.state.slots import Slots

LEAST_WEIGHT = 0.1
"""Of a sale that the model has not seen, so that one order cannot bury a whole old export."""
ENOUGH_RECENT = 100
"""Undated history counts for half as much once the shop has this many recent sales."""
PRIOR_RATINGS = 5
"""A product's mean starts from this many ratings at the shop's mean."""


class Popularity:
    """Good for one state of the totals. Each order is worked out when it is first needed."""

    def __init__(self, catalogue: Catalogue, model: Model | None, slots: Slots, scale: Scale):
        self._totals, self._model, self._slots, self._scale = catalogue.totals, model, slots, scale
        self.tops: dict[str, tuple[Slots, np.ndarray]] = {}
        """The best products of each order that has been asked for, with their scores."""
        self._least: dict[str, float] = {}

    @cached_property
    def sales(self) -> Doubles:
        """Purchase lines. Units only break ties."""
        sales, units = self._totals[:, SALES], self._totals[:, UNITS]
        return sales * (1 + 1e-7 * np.log1p(np.abs(units)))

    @cached_property
    def trending(self) -> Doubles:
        """The model's trend, less refunds and plus the sales since, each faded by its age."""
        sales, recency = self._totals[:, SALES].copy(), self._totals[:, RECENCY].copy()
        trend = np.zeros(len(sales))
        if model := self._model:
            seen, seen_dated, seen_recency = model.sales.T
            sales[self._slots] -= seen
            recency[self._slots] -= seen_recency
            kept = 1 + np.minimum(sales[self._slots], 0) / np.maximum(seen, 1)
            fading = ENOUGH_RECENT / (ENOUGH_RECENT + model.ranker.trend.sum())
            undated = LEAST_WEIGHT * fading * (seen - seen_dated)
            trend[self._slots] = (model.ranker.trend + undated) * kept
        sold = np.flatnonzero(sales > 0)
        sales, recency = sales[sold], recency[sold]
        present = recency_of(model.last_sale) if model else (recency / sales).max(initial=0)
        present = max(present, recency_of(1))
        trend[sold] += recency.clip(LEAST_WEIGHT * sales * present, sales * present) / present
        return trend

    def least_of_the_top(self, by: str) -> float:
        if by not in self._least:
            self._least[by] = least_of_the_top(self.sales if by == "sales" else self.trending)
        return self._least[by]

    @cached_property
    def prior(self) -> Doubles:
        """A log score for every product, sold or not. Until the first sale, any event counts."""
        noticed = self._totals[:, RATING_COUNT if self._totals[:, SALES].any() else EVENTS]
        return np.log(self.trending + 1e-3 * (1 + noticed) ** 0.5)

    @cached_property
    def shop_mean(self) -> float:
        count = self._totals[:, RATING_COUNT].sum()
        middle = (self._scale.low + self._scale.high) / 2
        return float(self._totals[:, RATING_SUM].sum() / count) if count else middle

    @cached_property
    def ratings(self) -> Doubles:
        """Each product's mean rating, shrunk toward the shop's."""
        total = self._totals[:, RATING_SUM] + PRIOR_RATINGS * self.shop_mean
        return total / (self._totals[:, RATING_COUNT] + PRIOR_RATINGS)

"""A log sorted into each shopper's steps. A step is a basket, or any other single event."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from app.engine.arrays import Codes, Doubles, Floats, Ints, Longs
from app.engine.jit import kernel
from app.model.clock import Clock, ages, clock_of
from app.model.event_weights import (
    CART,
    DISLIKE,
    PURCHASE,
    VIEW,
    event_weight,
    lifted_dislikes,
    same_step,
)
from app.model.history import (
    COLUMNS,
    KIND,
    NONE,
    ORDER,
    PRODUCT,
    RATING,
    RATING_STEP,
    TIME,
    UNDATED,
    History,
)
from app.model.request import Query
from app.training.log import Log

_SHUFFLE = 1 << 16
_VIEWS_A_PURCHASE = 20


@dataclass(frozen=True)
class Timeline(Log):
    """A log sorted by shopper, and then as a `History` is."""

    shoppers: Ints
    """A user's number. Each anonymous basket is a shopper of its own, numbered after the users."""
    steps: Ints
    """Rises by 1 from each of a shopper's steps to the next."""
    event_weights: Floats

    def per_product(self, weights: Floats | Doubles) -> Floats:
        """The sum of each product's events' `weights`."""
        return sums_by(self.products, weights, self.product_count)

    def query_of(self, shopper: int) -> Query:
        """What a shopper's list would be asked now. `shopper` counts the runs of `by_shopper`."""
        history = self.history(*self.by_shopper.starts[shopper : shopper + 2])
        products = history[:, PRODUCT].astype(np.int32)
        return Query(history, products, products[:0])

    def history(self, first: int, last: int) -> History:
        rows = np.empty((last - first, COLUMNS), np.int64)
        rows[:, PRODUCT], rows[:, KIND] = self.products[first:last], self.kinds[first:last]
        rows[:, RATING] = np.rint(self.ratings[first:last] * RATING_STEP)
        rows[:, TIME], rows[:, ORDER] = self.times[first:last], self.orders[first:last]
        return History(rows)

    @cached_property
    def clock(self) -> Clock:
        return clock_of(self.times)

    @cached_property
    def days(self) -> Floats:
        """Each event's age on the shop's active clock."""
        return ages(self.clock, self.times)

    @cached_property
    def by_step(self) -> Runs:
        return runs(self.steps)

    @cached_property
    def by_shopper(self) -> Runs:
        return runs(self.shoppers)

    @cached_property
    def repeats(self) -> Floats:
        """For each event, how many its shopper has of that product."""
        return _repeats(self.products, self.by_shopper.starts, self.product_count)

    @cached_property
    def has_baskets(self) -> bool:
        """Whether more than the odd purchase shares its step with another."""
        shared = len(self) - np.count_nonzero(self.by_step.lengths == 1)
        return bool(shared > 0.02 * np.count_nonzero(self.kinds == PURCHASE))

    @cached_property
    def sample_weights(self) -> Floats:
        return sample_weights_of(self.kinds, self.event_weights, self.by_shopper)

    @cached_property
    def usual_weight(self) -> float:
        """The mean weight of an event that shows interest, so that views alone can fill a model."""
        is_liked = self.sample_weights > 0
        weights = self.sample_weights[is_liked]
        count = (weights / self.event_weights[is_liked]).sum(dtype=np.float64)
        return float(weights.sum(dtype=np.float64) / count) if count else 1.0


@dataclass(frozen=True)
class Runs:
    """Runs of equal keys in an array."""

    starts: Ints
    """One for each run, and then the end."""

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    def spread[Array: np.ndarray](self, by_run: Array) -> Array:
        """For each entry, its run's value."""
        return cast(Array, np.repeat(by_run, self.lengths))

    @cached_property
    def numbers(self) -> Ints:
        """Each entry's run."""
        return self.spread(np.arange(len(self.starts) - 1, dtype=np.int32))

    @property
    def first(self) -> Ints:
        return self.spread(self.starts[:-1])

    @property
    def last(self) -> Ints:
        """One past the end of each entry's run."""
        return self.spread(self.starts[1:])

    @property
    def places(self) -> Ints:
        """Each entry's place in its run."""
        return np.arange(self.starts[-1], dtype=np.int32) - self.first

    @property
    def sizes(self) -> Floats:
        return self.spread(self.lengths.astype(np.float32))


def runs(keys: Ints | Longs) -> Runs:
    begins = np.ones(len(keys) + 1, bool)
    begins[1:-1] = keys[1:] != keys[:-1]
    return Runs(np.flatnonzero(begins).astype(np.int32))


def sample_weights_of(kinds: Codes, event_weights: Floats, by_shopper: Runs) -> Floats:
    """Each event's weight in what is learnt about products: its event weight, if positive.

    Browsing far beyond what other shoppers do, and beyond what the shopper's purchases account
    for, is scaled down, so a crawler counts for little.
    """
    is_browsing = (kinds == VIEW) | (kinds == CART)
    weights = np.maximum(event_weights, 0)
    if is_browsing.any():
        starts = by_shopper.starts[:-1]
        browsed = np.add.reduceat(is_browsing, starts, dtype=np.int32)
        bought = np.add.reduceat(kinds == PURCHASE, starts, dtype=np.int32)
        usual = max(10 * float(np.median(browsed[browsed > 0])), 30)
        credible = np.minimum((usual + _VIEWS_A_PURCHASE * bought) / np.maximum(browsed, 1), 1)
        shares = by_shopper.spread((credible**2).astype(np.float32))
        np.multiply(weights, shares, out=weights, where=is_browsing)
    return weights


@kernel
def sums_by(keys: Ints, weights: Floats | Doubles, count: int) -> Floats:
    """As `np.bincount`, which would first copy both arrays at twice their size."""
    sums = np.zeros(count)
    for n in range(len(keys)):
        sums[keys[n]] += weights[n]
    return sums.astype(np.float32)


@kernel
def _repeats(products: Ints, starts: Ints, product_count: int) -> Floats:
    counts, found = np.zeros(product_count, np.float32), np.empty(len(products), np.float32)
    for shopper in range(len(starts) - 1):
        first, last = starts[shopper], starts[shopper + 1]
        for n in range(first, last):
            counts[products[n]] += 1
        for n in range(first, last):
            found[n] = counts[products[n]]
        for n in range(first, last):
            counts[products[n]] = 0
    return found


def timeline_of(log: Log, seed: int) -> Timeline:
    log = log.part(_in_order(log, seed))
    shoppers = _shoppers(log)
    low, high = float(log.scale.low), float(log.scale.high)
    steps, weights = _steps_and_weights(
        shoppers, log.kinds, log.ratings, log.times, log.orders, low, high
    )
    timeline = Timeline(**vars(log), shoppers=shoppers, steps=steps, event_weights=weights)
    if not (log.kinds == DISLIKE).any():
        return timeline
    pairs = shoppers.astype(np.int64) << 32 | log.products
    return timeline.part(~lifted_dislikes(pairs, log.kinds, log.times, weights))


def _shoppers(log: Log) -> Ints:
    return np.where(log.users == NONE, log.user_count + log.orders, log.users).astype(np.int32)


def _in_order(log: Log, seed: int) -> Longs:
    by_time = np.argsort(_moments(log, seed))
    # Sorting shopper and row as one integer is a stable sort by shopper, and a fast one.
    keys = _shoppers(log)[by_time].astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(log))
    keys.sort()
    keys &= 0xFFFFFFFF
    rows: Longs = by_time[keys]
    return rows


def _moments(log: Log, seed: int) -> Longs:
    dated = log.times != UNDATED
    # Events that share a time and no basket are shuffled, since the log's order means nothing.
    tie_breaks = np.random.default_rng(seed).integers(_SHUFFLE, size=len(log))
    basket = (log.kinds == PURCHASE) & (dated | (log.orders != NONE))
    tie_breaks[basket] = log.orders[basket] + (_SHUFFLE + 1)
    moments: Longs = log.times - (log.times.min(initial=1 << 62, where=dated) - 1)
    moments *= dated
    moments *= tie_breaks.max() + 1
    moments += tie_breaks
    return moments


@kernel
def _steps_and_weights(
    shoppers: Ints,
    kinds: Codes,
    ratings: Floats,
    times: Longs,
    orders: Ints,
    low: float,
    high: float,
) -> tuple[Ints, Floats]:
    steps, weights = np.zeros(len(kinds), np.int32), np.empty(len(kinds), np.float32)
    for b in range(len(kinds)):
        a = max(b - 1, 0)
        weights[b] = event_weight(
            kinds[b], round(ratings[b] * RATING_STEP) / RATING_STEP, low, high
        )
        same = shoppers[a] == shoppers[b] and same_step(
            (kinds[a], kinds[b]), (orders[a], orders[b]), (times[a], times[b])
        )
        steps[b] = steps[a] + (not same)
    return steps, weights

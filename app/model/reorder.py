"""The candidates and features of `buy-again`: a shopper's purchases, and when each is due."""

from enum import auto
from math import log, log1p

import numpy as np

from app.domain.values import DAY, HOUR
from app.engine.arrays import Doubles, Floats, Ints, Longs
from app.engine.distinct import distinct
from app.engine.jit import inlined, kernel
from app.model.clock import UNDATED_DAYS
from app.model.event_weights import PURCHASE
from app.model.history import KIND, NONE, ORDER, PRODUCT, TIME, UNDATED
from app.model.request import Request
from app.model.tables import Names

SAME_TRIP = 12 * HOUR
"""Purchases this close together count as one shopping trip."""


class Feature(Names):
    COUNT = auto()
    COUNT_IN_3_TRIPS = auto()
    COUNT_IN_12_TRIPS = auto()
    COUNT_IN_20_DAYS = auto()
    COUNT_IN_120_DAYS = auto()
    """A purchase keeps half its weight in these counts after so many trips or days."""
    SHARE_OF_TRIPS = auto()
    DAYS_SINCE = auto()
    TRIPS_SINCE = auto()
    EARLY = auto()
    EARLY_AND_REGULAR = auto()
    OVERDUE = auto()
    """How far the time since the last purchase is below the usual gap, or above twice that gap."""
    USUAL_GAP = auto()
    TRIP_COUNT = auto()
    IDLE_DAYS = auto()


_COUNT = len(Feature)


def bought_before(request: Request) -> Ints:
    return request.once(_purchases)[0]


def reorder_features(request: Request, slots: Ints) -> Floats:
    """A product that the shopper never bought has zeros."""
    bought, features = request.once(_purchases)
    if slots is bought:
        return features
    found = np.zeros((_COUNT, len(slots)), np.float32)
    is_bought = np.isin(slots, bought)
    found[:, is_bought] = features[:, np.searchsorted(bought, slots[is_bought])]
    return found


def _purchases(request: Request) -> tuple[Ints, Floats]:
    """The slots of the purchased products, in rising order, and their features."""
    query = request.query
    is_purchase = query.history[:, KIND] == PURCHASE
    rows, slots = query.history[is_purchase], query.own[is_purchase]
    if not len(rows):
        return slots, np.zeros((_COUNT, 0), np.float32)
    bought = np.sort(distinct(slots)[0])
    owners = bought.searchsorted(slots)
    return bought, _features(rows, owners, len(bought), float(query.now), request.tables.gaps)


@kernel
def _features(rows: Longs, owners: Longs, count: int, now: float, shop_gaps: Floats) -> Floats:
    """`owners` has each row's column, of which there are `count`."""
    trips = _trips_of(rows)
    kept = _once_a_trip(trips, owners, count)
    days, idle_days = _days_of(rows, kept, now)
    first, last = np.full(count, NONE), np.full(count, NONE)
    sums, gap_sums = np.zeros((Feature.SHARE_OF_TRIPS.value, count)), np.zeros((3, count))
    for row in kept:
        n, trips_ago, age = owners[row], trips[-1] - trips[row], days[row] - idle_days
        sums[Feature.COUNT, n] += 1
        sums[Feature.COUNT_IN_3_TRIPS, n] += 0.5 ** (trips_ago / 3)
        sums[Feature.COUNT_IN_12_TRIPS, n] += 0.5 ** (trips_ago / 12)
        sums[Feature.COUNT_IN_20_DAYS, n] += 0.5 ** (age / 20)
        sums[Feature.COUNT_IN_120_DAYS, n] += 0.5 ** (age / 120)
        if last[n] == NONE:
            first[n] = row
        elif rows[last[n], TIME] != UNDATED:
            gap = log(max(days[last[n]] - days[row], 0.5))
            for power in range(3):
                gap_sums[power, n] += gap**power
        last[n] = row

    features = np.empty((_COUNT, count), np.float32)
    for n, row in enumerate(last):
        gap_count, gap_sum, gap_squares = gap_sums[0, n], gap_sums[1, n], gap_sums[2, n]
        shop_gap, shop_weight = shop_gaps[rows[row, PRODUCT], 0], shop_gaps[rows[row, PRODUCT], 1]
        log_gap = (gap_sum + shop_weight * shop_gap) / (gap_count + shop_weight)
        scatter = gap_squares - gap_sum**2 / max(gap_count, 1)
        regularity = gap_count / (gap_count + 1 + 10 * scatter)
        log_due = (log1p(days[row]) - log_gap) * (rows[row, TIME] != UNDATED)
        of = features[:, n]
        for feature in range(len(sums)):
            of[feature] = log(sums[feature, n] + 0.03 * (feature != Feature.COUNT.value))
        of[Feature.SHARE_OF_TRIPS] = log(sums[Feature.COUNT, n] / (trips[-1] - trips[first[n]] + 3))
        of[Feature.DAYS_SINCE] = log1p(days[row])
        of[Feature.TRIPS_SINCE] = log1p(trips[-1] - trips[row])
        of[Feature.EARLY] = max(-log_due, 0)
        of[Feature.EARLY_AND_REGULAR] = max(-log_due, 0) * regularity
        of[Feature.OVERDUE] = max(log_due - log(2), 0) * (1 + 2 * regularity)
        of[Feature.USUAL_GAP] = log_gap
        of[Feature.TRIP_COUNT] = log1p(trips[-1])
        of[Feature.IDLE_DAYS] = log1p(idle_days)
    return features


@inlined
def _trips_of(rows: Longs) -> Longs:
    """Each purchase's trip, from 0. Undated ones share a trip only if they share an order."""
    trips = np.zeros(len(rows), np.int64)
    for row in range(1, len(rows)):
        if rows[row - 1, TIME] == UNDATED:
            is_new = rows[row, ORDER] != rows[row - 1, ORDER] or rows[row, ORDER] == NONE
        else:
            is_new = rows[row, TIME] - rows[row - 1, TIME] > SAME_TRIP
        trips[row] = trips[row - 1] + is_new
    return trips


@inlined
def _once_a_trip(trips: Longs, owners: Longs, count: int) -> Longs:
    """The row of each product's first purchase in each trip."""
    kept, size, latest = np.empty_like(trips), 0, np.full(count, NONE)
    for row, n in enumerate(owners):
        if latest[n] != trips[row]:
            kept[size], latest[n] = row, trips[row]
            size += 1
    return kept[:size]


@inlined
def _days_of(rows: Longs, kept: Longs, now: float) -> tuple[Doubles, float]:
    """How long ago each kept purchase was, and the least of that. Undated ones are the oldest."""
    days, oldest = np.zeros(len(rows)), 0.0
    for row in kept[::-1]:
        if rows[row, TIME] == UNDATED:
            days[row] = oldest + UNDATED_DAYS
        else:
            days[row] = oldest = max(now - rows[row, TIME], 0) / DAY
    return days, days[kept[-1]]

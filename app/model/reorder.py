"""The candidates and features of `buy-again`: a shopper's purchases, and when each is due."""

from enum import auto

import numpy as np

from app.domain.values import DAY, HOUR
from app.engine.arrays import Floats, Ints, Longs
from app.engine.distinct import distinct
from app.model.clock import UNDATED_DAYS
from app.model.event_weights import PURCHASE
from app.model.history import KIND, NONE, ORDER, PRODUCT, TIME, UNDATED
from app.model.request import Request
from app.model.tables import Names

SAME_TRIP = 12 * HOUR
"""Purchases this close together count as one shopping trip."""
_HALF_LIVES = np.array([[3], [12], [20], [120]], np.float32)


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


def bought_before(request: Request) -> Ints:
    return request.once(_purchases)[0]


def reorder_features(request: Request, slots: Ints) -> Floats:
    """A product that the shopper never bought has zeros."""
    bought, features = request.once(_purchases)
    if slots is bought:
        return features
    found = np.zeros((len(Feature), len(slots)), np.float32)
    is_bought = np.isin(slots, bought)
    found[:, is_bought] = features[:, np.searchsorted(bought, slots[is_bought])]
    return found


def _purchases(request: Request) -> tuple[Ints, Floats]:
    """The slots of the purchased products, in rising order, and their features."""
    history, keys, now = request.query.history, request.query.own, request.query.now
    is_purchase = history[:, KIND] == PURCHASE
    rows = history[is_purchase]
    if not len(rows):
        return keys[:0], np.zeros((len(Feature), 0), np.float32)
    trips = _trips_of(rows[:, TIME], rows[:, ORDER])
    # From here on there is one entry for each product and trip, sorted in that order.
    pairs, kept = np.unique(keys[is_purchase].astype(np.int64) << 32 | trips, return_index=True)
    bought, owners = distinct((pairs >> 32).astype(np.int32))
    counts = np.bincount(owners)
    last = counts.cumsum() - 1
    first = last - counts + 1
    is_dated, trips_ago = rows[kept, TIME] != UNDATED, (trips[-1] - trips[kept]).astype(np.float32)
    days = np.maximum(now - rows[kept, TIME], 0).astype(np.float32) / DAY
    days[~is_dated] = days[is_dated].max(initial=0) + UNDATED_DAYS
    shop_gap, shop_weight = request.tables.gaps[rows[kept[last], PRODUCT]].T

    has_gap = (np.diff(owners) == 0) & is_dated[:-1]
    gaps, gap_owners = np.log(np.maximum(-np.diff(days)[has_gap], 0.5)), owners[1:][has_gap]
    gap_count, gap_sum, gap_squares = (
        np.bincount(gap_owners, gaps**power, len(bought)) for power in range(3)
    )
    log_gap = (gap_sum + shop_weight * shop_gap) / (gap_count + shop_weight)
    scatter = gap_squares - gap_sum**2 / np.maximum(gap_count, 1)
    regularity = gap_count / (gap_count + 1 + 10 * scatter)
    log_due = (np.log(days[last] + 1) - log_gap) * is_dated[last]

    ages = np.array([trips_ago, trips_ago, days - days.min(), days - days.min()])
    faded = np.log(np.add.reduceat(np.exp2(-ages / _HALF_LIVES), first, axis=1) + 0.03)

    features = {
        Feature.COUNT: np.log(counts),
        Feature.COUNT_IN_3_TRIPS: faded[0],
        Feature.COUNT_IN_12_TRIPS: faded[1],
        Feature.COUNT_IN_20_DAYS: faded[2],
        Feature.COUNT_IN_120_DAYS: faded[3],
        Feature.SHARE_OF_TRIPS: np.log(counts / (trips_ago[first] + 3)),
        Feature.DAYS_SINCE: np.log1p(days[last]),
        Feature.TRIPS_SINCE: np.log1p(trips_ago[last]),
        Feature.EARLY: np.maximum(-log_due, 0),
        Feature.EARLY_AND_REGULAR: np.maximum(-log_due, 0) * regularity,
        Feature.OVERDUE: np.maximum(log_due - np.log(2), 0) * (1 + 2 * regularity),
        Feature.USUAL_GAP: log_gap,
        Feature.TRIP_COUNT: np.full(len(bought), np.log1p(trips[-1])),
        Feature.IDLE_DAYS: np.full(len(bought), np.log1p(days.min())),
    }
    return bought, np.array([features[each] for each in Feature], np.float32)


def _trips_of(times: Longs, orders: Ints | Longs) -> Longs:
    """Each purchase's trip, from 0. Undated ones share a trip only if they share an order."""
    is_other_order = (np.diff(orders) != 0) | (orders[1:] == NONE)
    is_new = np.where(times[:-1] == UNDATED, is_other_order, np.diff(times) > SAME_TRIP)
    return np.append(0, np.cumsum(is_new))

"""The item features: what is true of a product whoever is asking."""

import numpy as np

from app.engine.arrays import Floats, Mask
from app.model.clock import UNDATED_DAYS, decay
from app.model.event_weights import RATED
from app.model.history import UNDATED
from app.model.tables import Item
from app.training.timeline import Timeline

_HALF_LIVES = {Item.SURGE: 1.5, Item.TREND: 8, Item.SEASON: 40}
"""In active days."""
_HALF_WARM, _NEW_DAYS = 3, 30
_SHRINKAGE = 5
"""How many events a product needs before its own average counts as much as the shop's."""


def item_features_of(timeline: Timeline, shopper_counts: Floats) -> dict[Item, Floats]:
    """Each is relative to the shop's mean, which keeps the weights valid as the shop grows."""
    weights, per_product = timeline.sample_weights, timeline.per_product
    features = {Item.SHOPPER_COUNT: _log_ratio(shopper_counts)}

    # Undated events count as if spread over the year before the first dated one, so that the
    # features do not jump when a first dated order follows them.
    is_undated, lines = timeline.times == UNDATED, _line_weights(timeline)
    for feature, half_life in _HALF_LIVES.items():
        faded = decay(timeline.days, half_life)
        faded[is_undated] = decay(timeline.days[is_undated] - UNDATED_DAYS, half_life)
        faded[is_undated] *= half_life / (365 * np.log(2))
        faded *= lines
        features[feature] = _log_ratio(per_product(faded))

    totals = per_product(weights)
    repeats = np.maximum(totals - shopper_counts, 0)
    usual_rate = repeats.sum() / (totals.sum() + 1)
    rates = (repeats + _SHRINKAGE * usual_rate) / (totals + _SHRINKAGE)
    features[Item.REPEAT_RATE] = np.log((rates + 0.02) / (usual_rate + 0.02))

    oldest = np.zeros(timeline.product_count, np.float32)
    np.maximum.at(oldest, timeline.products, timeline.days)
    features[Item.AGE] = np.log((oldest + 1) / (oldest.max() + 1))

    return features | {Item.MEAN_RATING: _mean_ratings(timeline)}


def coldness_of(shopper_counts: Floats) -> Floats:
    """Where most products have few shoppers, as in a tiny shop, few do not make one cold."""
    half_warm = min(max(float(np.median(shopper_counts)) / 4, 0.25), _HALF_WARM)
    coldness: Floats = 1 / (1 + (shopper_counts / np.float32(half_warm)) ** 3)
    return coldness


def new_products_of(timeline: Timeline, coldness: Floats) -> Mask:
    """The cold products that have only lately appeared, and so may yet sell."""
    is_established = timeline.per_product((timeline.days > _NEW_DAYS).astype(np.float32)) > 0
    return (coldness > 0.1) & ~is_established


def trend_of(timeline: Timeline) -> Floats:
    """The trending list's score."""
    freshness = decay(timeline.days, _HALF_LIVES[Item.TREND])
    return timeline.per_product(_line_weights(timeline) * freshness)


def _line_weights(timeline: Timeline) -> Floats:
    """A line of a big order counts less."""
    shares = timeline.by_step.lengths.astype(np.float32) ** -0.3
    return timeline.sample_weights * timeline.by_step.spread(shares)


def _log_ratio(counts: Floats) -> Floats:
    ratios: Floats = np.log((counts + 0.3) / (counts.mean() + 0.3))
    return ratios


def _mean_ratings(timeline: Timeline) -> Floats:
    """On a scale of 0 to 4, where a dislike is 0."""
    opinions = timeline.part((timeline.kinds == RATED) | (timeline.event_weights < 0))
    low, high = timeline.scale.low, timeline.scale.high
    marks = 4 * (opinions.ratings - low) / (high - low or 1) * (opinions.kinds == RATED)
    above = opinions.per_product(marks - marks.sum() / max(len(marks), 1))
    return above / (opinions.per_product(np.ones_like(marks)) + _SHRINKAGE)

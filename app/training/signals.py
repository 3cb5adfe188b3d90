"""Fit everything that the signals are read from."""

import numpy as np
from scipy.sparse import csr_array

from app.engine.als import Factors
from app.engine.arrays import Doubles, Floats
from app.model import signals as s
from app.model.blend import FactorSettings
from app.model.history import UNDATED
from app.model.signals import Signals
from app.model.worth import PURCHASE, RATED
from app.training.tables import Descriptions, links_of
from app.training.timeline import Timeline, runs

HALF_LIVES = 2, 10, 45
"""In active days. The middle one is the trending list's."""


def fit_signals(
    timeline: Timeline,
    interests: csr_array,
    descriptions: Descriptions,
    factors: Factors,
    settings: FactorSettings,
) -> Signals:
    facts = np.zeros((s.TRAITS, timeline.product_count), np.float32)
    for place, half_life in enumerate(HALF_LIVES):
        facts[s.SALES + place] = _against_mean(sales_of(timeline, half_life))
    shoppers = shoppers_of(interests)
    facts[s.SHOPPERS] = _against_mean(shoppers)

    def per_product(weights: Floats) -> Doubles:
        return np.bincount(timeline.products, weights, timeline.product_count)

    total = per_product(timeline.say)
    repeats = np.maximum(total - shoppers, 0)
    usual = (repeats.sum() + 1) / (total.sum() + 1)
    facts[s.REPEATS] = np.log((repeats + 5 * usual + 0.1) / (total + 5) / (usual + 0.02))
    oldest = np.zeros(timeline.product_count, np.float32)
    np.maximum.at(oldest, timeline.products, timeline.days)
    facts[s.AGE] = np.log((oldest + 1) / (oldest.max() + 1))
    opinions = (timeline.kinds == RATED) | (timeline.worth < 0)
    if opinions.any():
        above = (timeline.worth - timeline.worth[opinions].mean()) * opinions
        facts[s.APPROVAL] = per_product(above) / (per_product(opinions) + 5)
    company = np.log(timeline.by_step.sizes)
    facts[s.COMPANY] = per_product(
        (company - company.sum() / max(len(company), 1)) * timeline.say
    ) / (total + 5)
    facts[s.PRICE] = descriptions.prices
    embeddings = np.ascontiguousarray(factors.products, np.float32)
    lengths = np.linalg.norm(embeddings, axis=1)
    facts[s.LENGTH] = lengths + 0.05 * lengths.mean() + 1e-6
    return Signals(
        embeddings,
        np.ascontiguousarray(factors.spectrum, np.float32),
        float(settings.regularization),
        float(settings.alpha),
        links_of(timeline, descriptions.alike),
        descriptions.words,
        np.ascontiguousarray(facts[s.FACTS :].T),
        timeline.clock,
        float(timeline.scale.low),
        float(timeline.scale.high),
    )


def sales_of(timeline: Timeline, half_life: float) -> Floats:
    """Interest that halves every `half_life` active days. A line of a big order counts less."""
    days = timeline.days - timeline.days.min(initial=np.inf)
    weights = (
        timeline.say * timeline.by_step.sizes**-0.3 * np.exp2(-np.minimum(days / half_life, 60))
    )
    return np.bincount(timeline.products, weights, timeline.product_count).astype(np.float32)


def shoppers_of(interests: csr_array) -> Floats:
    liked = interests.indices[interests.data > 0]
    return np.bincount(liked, minlength=interests.shape[1]).astype(np.float32)


def gaps_of(timeline: Timeline) -> Floats:
    """Each product's median seconds between one shopper's purchases, or 0."""
    rows = np.flatnonzero((timeline.kinds == PURCHASE) & (timeline.times != UNDATED))
    rows = np.sort(timeline.products[rows].astype(np.int64) << 32 | rows) & 0xFFFFFFFF
    products, waits = timeline.products[rows], np.diff(timeline.times[rows])
    again = (np.diff(products) == 0) & (np.diff(timeline.shoppers[rows]) == 0) & (waits > 0)
    keys = np.sort(
        products[1:][again].astype(np.int64) << 32 | np.minimum(waits[again], 0xFFFFFFFF)
    )
    starts = runs(keys >> 32).starts
    middles = keys[(starts[:-1] + starts[1:]) // 2]
    gaps = np.zeros(timeline.product_count, np.float32)
    gaps[middles >> 32] = middles & 0xFFFFFFFF
    return gaps


def _against_mean(counts: Floats) -> Floats:
    """A log ratio, so that weights stay valid as the shop grows."""
    return np.log((counts + 0.3) / (counts.mean() + 0.3))

"""Keeps any one product from leading most of the heavy customers' lists.

They have bought the old favourites, so a new or trending product would be first for all of them.
"""

import numpy as np

from app.engine.arrays import Floats, Ints, Longs, Mask
from app.model.history import NONE
from app.model.lists import NEW
from app.model.pipeline import Ranking, Scorer, rank
from app.model.request import CatalogueView
from app.model.tables import Exposure, Item, Tables
from app.model.taxonomy.taxonomy import MOST_OF_A_KIND, WINDOW
from app.training.timeline import Timeline

_SAMPLE, _FEWEST_SHOPPERS = 200, 30
_FEWEST_EVENTS, _ENOUGH_EVENTS = 3, 100
_HEAVY_SHARE = 0.1
_CONSIDERED, _CONSIDERED_OF_A_KIND = 32, 8
_MOST_SHARE = 1 / 3
_ROUNDS = 40
_SMALL_CATALOGUE, _RISING = 200, np.log(1.5)
"""With little to choose from, a steady best seller is rightly in many lists."""


def exposure_of(
    timeline: Timeline, tables: Tables, scorer: Scorer, catalogue: CatalogueView
) -> Exposure:
    """Heavy customers are the busiest tenth, or 200. The very busiest set the handicaps."""
    sizes = np.diff(timeline.by_shopper.starts)
    busiest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= _FEWEST_EVENTS)]
    if len(busiest) < _FEWEST_SHOPPERS:
        return tables.exposure
    rankings = [
        rank(NEW, scorer, tables, catalogue, timeline.query_of(each)) for each in busiest[:_SAMPLE]
    ]
    kinds = catalogue.taxonomy.kinds[: timeline.product_count]
    if catalogue.taxonomy.has_broad_kinds:
        kinds = np.full_like(kinds, NONE)
    products, scores = _best_of(rankings, kinds)
    items = tables.arrays.items
    is_limited = items[:, Item.TREND] - items[:, Item.SHOPPER_COUNT] > _RISING
    is_limited[:-1] |= timeline.product_count > _SMALL_CATALOGUE
    lightest = busiest[: max(_SAMPLE, int(_HEAVY_SHARE * len(sizes)))][-1]
    handicaps = _handicaps(
        products, scores, kinds[products], np.flatnonzero(is_limited), len(items)
    )
    return Exposure(handicaps, min(int(sizes[lightest]), _ENOUGH_EVENTS))


def _best_of(rankings: list[Ranking], kinds: Ints) -> tuple[Ints, Floats]:
    """A row for each shopper. A short one is filled up with a score that counts for nothing."""
    products = np.zeros((len(rankings), _CONSIDERED), np.int32)
    scores = np.full(products.shape, -np.inf, np.float32)
    for row, ranking in enumerate(rankings):
        better_of_its_kind = np.tril(_are_of_one_kind(kinds[ranking.slots]), -1).sum(axis=1)
        kept = np.flatnonzero(better_of_its_kind < _CONSIDERED_OF_A_KIND)[:_CONSIDERED]
        if (count := len(kept)) > WINDOW:
            products[row, :count], scores[row, :count] = ranking.slots[kept], ranking.scores[kept]
        else:
            scores[row] = 0
    return products, scores


def _handicaps(products: Ints, scores: Floats, kinds: Ints, limited: Longs, size: int) -> Floats:
    """What each product's score must lose to stay first only for those whom it suits best."""
    handicaps, most = np.zeros(size, np.float32), int(_MOST_SHARE * len(products))
    are_of_one_kind = _are_of_one_kind(kinds)
    for _ in range(_ROUNDS):
        leads = _leads(scores - handicaps[products], are_of_one_kind)
        counts = np.bincount(products[leads > 0], minlength=size)
        if not len(too_common := limited[counts[limited] > most]):
            break
        for product in too_common:
            handicaps[product] += np.sort(leads[products == product])[-most - 1]
    return handicaps


def _leads(scores: Floats, are_of_one_kind: Mask) -> Floats:
    """How far each score may fall before its product leaves the first places of a varied list."""
    of_its_kind = np.where(are_of_one_kind, scores[:, None], -np.inf)
    first_too_many = np.sort(of_its_kind)[..., -MOST_OF_A_KIND - 1]
    first_left_out = np.sort(np.where(scores > first_too_many, scores, -np.inf))[:, [-WINDOW - 1]]
    lowest = scores.min(axis=1, keepdims=True, where=scores > -np.inf, initial=np.inf)
    leads: Floats = scores - np.maximum(first_too_many, np.maximum(first_left_out, lowest))
    return leads


def _are_of_one_kind(kinds: Ints) -> Mask:
    """For each pair along the last axis."""
    pairs: Mask = (kinds[..., None] == kinds[..., None, :]) & (kinds[..., None] != NONE)
    return pairs

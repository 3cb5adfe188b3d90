"""Keeps any one product from leading most of the heavy customers' lists.

They have bought the old favourites, so a new or trending product would be first for all of them.
"""

import numpy as np

from app.engine.arrays import Floats, Ints, Longs
from app.model.lists import NEW
from app.model.pipeline import Ranking, Scorer, rank
from app.model.request import CatalogueView
from app.model.tables import Exposure, Item, Tables
from app.training.timeline import Timeline

_SAMPLE, _FEWEST_SHOPPERS = 200, 30
_FEWEST_EVENTS, _ENOUGH_EVENTS = 3, 100
_HEAVY_SHARE = 0.1
_FIRST_PLACES, _CONSIDERED = 4, 24
_MOST_SHARE = 1 / 3
_ROUNDS = 8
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
    products, scores = _best_of(rankings)
    items = tables.arrays.items
    is_limited = items[:, Item.TREND] - items[:, Item.SHOPPER_COUNT] > _RISING
    is_limited[:-1] |= timeline.product_count > _SMALL_CATALOGUE
    lightest = busiest[: max(_SAMPLE, int(_HEAVY_SHARE * len(sizes)))][-1]
    handicaps = _handicaps(products, scores, np.flatnonzero(is_limited), len(items))
    return Exposure(handicaps, min(int(sizes[lightest]), _ENOUGH_EVENTS))


def _best_of(rankings: list[Ranking]) -> tuple[Ints, Floats]:
    """A row for each shopper. A short one is filled up with a score that counts for nothing."""
    products = np.zeros((len(rankings), _CONSIDERED), np.int32)
    scores = np.full(products.shape, -np.inf, np.float32)
    for row, ranking in enumerate(rankings):
        if (count := min(len(ranking.slots), _CONSIDERED)) > _FIRST_PLACES:
            products[row, :count], scores[row, :count] = (
                ranking.slots[:count],
                ranking.scores[:count],
            )
        else:
            scores[row] = 0
    return products, scores


def _handicaps(products: Ints, scores: Floats, limited: Longs, size: int) -> Floats:
    """What each product's score must lose to stay first only for those whom it suits best."""
    handicaps, most = np.zeros(size, np.float32), int(_MOST_SHARE * len(products))
    for _ in range(_ROUNDS):
        lowered = scores - handicaps[products]
        leads = lowered - np.sort(lowered, axis=1)[:, [-_FIRST_PLACES - 1]]
        counts = np.bincount(products[leads > 0], minlength=size)
        for product in limited[counts[limited] > most]:
            handicaps[product] += np.sort(leads[products == product])[-most - 1]
    return handicaps

"""Keep a flood of passing guests from making a product look popular.

A bot or a link from a forum sends thousands of guests who look at one page and leave. Their views
of a product are thinned to ten times the share that such views have for the median product
that has any.
"""

import numpy as np

from app.model.event_weights import VIEW
from app.training.timeline import Timeline, runs

_PASSING_PAGES = 3
"""A passer-by does nothing but view so many pages at most."""
_TIMES_THE_MEDIAN = 10
_FEW_PRODUCTS = 20
"""If passers-by view no more products than this, they do not set the median."""
_LEAST_SHARE, _LEAST_VIEWS = 0.2, 3
"""In any shop, a product keeps this many such views for each other event, and this many in all."""


def without_floods(timeline: Timeline, seed: int) -> Timeline:
    is_view = timeline.kinds == VIEW
    if not is_view.any():
        return timeline
    starts = timeline.by_shopper.starts[:-1]
    is_other_page = np.append(True, np.diff(timeline.products) != 0)
    is_other_page[starts] = True
    pages = np.add.reduceat(is_other_page, starts, dtype=np.int32)
    is_passer_by = (pages <= _PASSING_PAGES) & np.logical_and.reduceat(is_view, starts)
    is_passing = timeline.by_shopper.spread(is_passer_by)

    passing = np.bincount(timeline.products[is_passing], minlength=timeline.product_count)
    others = np.bincount(timeline.products, minlength=timeline.product_count) - passing + 1
    shares = np.append((passing / others)[passing > 0], np.zeros(_FEW_PRODUCTS))
    share = max(_TIMES_THE_MEDIAN * float(np.median(shares)), _LEAST_SHARE)
    credible = np.maximum(others * share, _LEAST_VIEWS)
    rows = np.flatnonzero(is_passing & (passing > credible)[timeline.products])
    if not len(rows):
        return timeline
    # Every product keeps the same guests first, so that whole visits survive. The draws are not
    # those of `split_shoppers`, or the guests who stay would be just those whom it holds out.
    draws = np.random.default_rng((seed, 1)).random(len(starts), np.float32)
    rows = rows[np.lexsort((draws[timeline.by_shopper.numbers[rows]], timeline.products[rows]))]
    products, kept = timeline.products[rows], np.ones(len(timeline), bool)
    kept[rows] = runs(products).places < credible[products]
    return timeline.part(kept)

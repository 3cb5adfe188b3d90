"""Windowed EASE: in a shop with no baskets, the products that are taken at about the same time.

Counting would credit a product with everything that its companions draw in. A ridge regression of
each event on the events around it does not: B = (XᵀX + λI)⁻¹XᵀY with a zero diagonal, as in EASE.
"""

import numpy as np
from scipy import linalg

from app.engine.arrays import Floats, Ints, Longs
from app.engine.jit import kernel
from app.engine.sparse import SparseRows
from app.model.event_weights import RATED
from app.training.timeline import Timeline

_PRODUCTS = 1_200
"""Only best sellers have the events that this takes, and the cost is the cube of their number."""
_WINDOW = 19
_DECAY, _BACKWARDS = 0.87, 0.7
_PENALTY = 600
_MOST_LINKS = 200
_SCALE = 5
"""Brings the coefficients to about the size of the other tables' links."""


def windowed_ease(timeline: Timeline, ranks: Longs) -> SparseRows:
    """`ranks` is each product's place among the best sellers, from 0."""
    count = min(_PRODUCTS, len(ranks))
    gaps = np.arange(-2 * _WINDOW, 2 * _WINDOW + 1)
    by_gap = (
        np.where(gaps < 0, _BACKWARDS, gaps > 0) * _DECAY ** np.abs(gaps) * (abs(gaps) <= _WINDOW)
    )
    overlap = np.correlate(by_gap, by_gap, "same")
    # Even a low rating shows what the shopper was looking through at the time.
    weights = np.where(timeline.kinds == RATED, 1, timeline.sample_weights)
    gram, cross = (
        _cooccurrence(
            ranks[timeline.products], weights, timeline.shoppers, count, each.astype(np.float32)
        )
        for each in (overlap, by_gap)
    )
    gram[np.diag_indices(count)] += _PENALTY
    inverse = linalg.inv(gram.astype(np.float64), assume_a="pos").astype(np.float32)
    coefficients = inverse @ cross
    coefficients -= inverse * (coefficients.diagonal() / inverse.diagonal())
    np.fill_diagonal(coefficients, 0)

    sellers = np.argsort(ranks)[:count].astype(np.int32)
    coefficients = coefficients[np.argsort(sellers)]
    columns = np.argsort(-coefficients, axis=1)[:, :_MOST_LINKS]
    values = _SCALE * np.take_along_axis(coefficients, columns, axis=1)
    kept, lengths = values > 1e-5, np.zeros(len(ranks), np.int64)
    lengths[ranks < count] = kept.sum(axis=1)
    return SparseRows.from_lengths(lengths, sellers[columns[kept]], values[kept])


@kernel
def _cooccurrence(
    ranks: Longs, weights: Floats, shoppers: Ints, count: int, by_gap: Floats
) -> Floats:
    """For each two of the first `count` products, the sum of `by_gap` over their events."""
    sums, window = np.zeros((count, count), np.float32), len(by_gap) // 2
    for a in range(len(ranks)):
        if ranks[a] < count:
            for b in range(max(a - window, 0), min(a + window + 1, len(ranks))):
                if ranks[b] < count and shoppers[a] == shoppers[b]:
                    sums[ranks[a], ranks[b]] += weights[a] * weights[b] * by_gap[window + b - a]
    return sums

"""What the catalogue says about products, which is the same for any part of the log."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.domain.products import Product
from app.engine.arrays import Floats
from app.engine.cooccurrence import Entries, neighbours, within
from app.engine.cosine import price_affinity
from app.engine.sparse import SparseRows, best_first
from app.model.content import Vectoriser
from app.model.history import Numbers
from app.model.request import CatalogueView
from app.model.taxonomy.taxonomy import Classifier
from app.training.timeline import runs

_MOST_TERMS = 16
_PRICE_POWER = 6
_LONGEST_ROW = 80
_REACH = 160
_FULL_CATALOGUE = 5_000
_WIDEST_PRICE = 5
_PRICE_STEPS = 20
"""Log prices are rounded to this many levels for each factor of e."""


@dataclass(frozen=True)
class Content:
    catalogue: CatalogueView
    links: SparseRows
    has_themes: bool = False


def describe(products: Sequence[Product]) -> Content:
    vectoriser = Vectoriser()
    encoded, numbers = (
        list(map(vectoriser.encode, products)),
        np.arange(len(products), dtype=np.int32),
    )
    prices = np.array([product.price or 0 for product in products], float)
    ring = np.random.default_rng(0).random(len(products))
    index = vectoriser.index(encoded, prices, ring)
    classifier = Classifier()
    for number, product in enumerate(products):
        classifier.set_product(number, product)
    catalogue = CatalogueView(Numbers(numbers), numbers, index, classifier.taxonomy(numbers))
    log_prices = index.log_prices[:-1].copy()
    if (prices > 0).any():
        log_prices -= np.nanmedian(log_prices)
    log_prices = np.nan_to_num(log_prices).clip(-_WIDEST_PRICE, _WIDEST_PRICE)
    vectors = _telling_terms(index.vectors.part(0, len(products)))
    return Content(catalogue, _neighbours(vectors, log_prices))


def _telling_terms(vectors: SparseRows) -> SparseRows:
    """Each product's heaviest terms that another product shares."""
    counts = np.bincount(vectors.columns)
    shared = vectors.values * (counts[vectors.columns] > 1)
    kept = best_first(vectors.row_numbers, vectors.columns, shared, len(vectors.lengths))
    return kept.first_of_each_row(_MOST_TERMS)


def _neighbours(vectors: SparseRows, prices: Floats) -> SparseRows:
    """Each product's closest matches at about the same price, which are mostly of its own range.

    Among the many products that share a common term, each meets only those nearest in price.
    """
    owners = vectors.row_numbers
    levels = np.rint((prices + _WIDEST_PRICE) * _PRICE_STEPS).astype(np.int32)[owners]
    order = np.argsort(vectors.columns.astype(np.int64) << 32 | levels, kind="stable")
    by_term, values = runs(vectors.columns[order]), vectors.values[order]
    widest = 2 * _WIDEST_PRICE * _PRICE_STEPS
    affinities = [price_affinity(gap / _PRICE_STEPS) for gap in range(-widest, widest + 1)]
    by_gap = np.array(affinities, np.float32) ** _PRICE_POWER
    # A large catalogue gets shorter rows, which bounds the time and the model's size.
    room = min(max(_FULL_CATALOGUE / len(prices), 0.1), 1) ** 0.5
    ranges = within(by_term.first, by_term.last, round(_REACH * room**2) + 32)
    entries = Entries(owners[order], values, values, *ranges, levels[order], by_gap)
    longest = round(_LONGEST_ROW * room)
    found = neighbours(entries, np.full(len(prices), longest))
    # Squaring favours close matches, and a tenth brings them to the size of co-occurrence values.
    values, rows = 0.1 * found.values**2, found.row_numbers
    # A full row was cut off among products that match about as well, so only a lead counts.
    is_full = found.lengths[rows] == longest
    values -= is_full * values[found.starts[1:][rows] - 1]
    return best_first(rows, found.columns, values, len(prices))

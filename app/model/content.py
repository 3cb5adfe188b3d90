"""Catalogue entries as TF-IDF vectors, for training and serving alike.

The content similarity of two products is the cosine of their vectors times `price_affinity`.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from app.domain.products import PATH_SEPARATOR, Product
from app.engine.arrays import Doubles, Floats, Ints
from app.engine.cosine import closest_with_rotated_ties, similarities
from app.engine.sparse import SparseRows
from app.model.history import NONE
from app.model.terms import terms

_CLOSEST = 48
_ENTRY = np.dtype([("term", np.int32), ("weight", np.float32)])
_LEAST_IDF = 0.5
"""In a shop that sells only mugs, they are still all somewhat alike."""
_LONE_TERM = 0.3
"""A term of one product matches nothing, and at full weight would dilute its other terms."""


class Neighbours(NamedTuple):
    product: int
    similarities: Floats
    """To every product."""
    closest: Ints


@dataclass
class ContentIndex:
    """Each array ends with an empty product, which stands for any that was added since."""

    vectors: SparseRows
    postings: SparseRows
    """The same vectors, with a row for each term."""
    log_prices: Floats
    """NaN where a price is unknown or 0."""
    ring: Doubles
    """A place from 0 to 1 for each product, which orders equal matches."""
    _latest = Neighbours(NONE, np.zeros(0, np.float32), np.zeros(0, np.int32))

    def around(self, product: int) -> Neighbours:
        """The last answer is kept, since all the lists of a page ask about one product."""
        product, latest = min(product, len(self.ring) - 1), self._latest
        if latest.product != product:
            terms, values = self.vectors.row(product)
            log_price = self.log_prices.item(product)
            found = similarities(self.postings, self.log_prices, terms, values, log_price)
            closest = closest_with_rotated_ties(found, product, self.ring, _CLOSEST)
            latest = self._latest = Neighbours(product, found, closest)
        return latest


class Vectoriser:
    """Works in two steps, so that a change to one product does not read all the others again."""

    def __init__(self) -> None:
        self.term_numbers: dict[str, int] = defaultdict(count().__next__)

    def encode(self, product: Product) -> bytes:
        """The product's terms and their weights, packed."""
        # A shopper whose interest is "Tea" means "Drinks > Tea" too.
        names = [name for path in product.categories for name in path.split(PATH_SEPARATOR)[1:]]
        product = replace(product, tags=(*product.tags, *names))
        entries = [(self.term_numbers[term], weight) for term, weight in terms(product).items()]
        return np.array(entries, _ENTRY).tobytes()

    def index(self, encoded: Sequence[bytes], prices: Doubles, ring: Doubles) -> ContentIndex:
        vectors = self._tf_idf([*encoded, b""])
        postings = vectors.transposed(len(self.term_numbers))
        log_prices = np.log(np.append(np.where(prices > 0, prices, np.nan), np.nan))
        return ContentIndex(vectors, postings, log_prices.astype(np.float32), np.append(ring, 0))

    def _tf_idf(self, encoded: Sequence[bytes]) -> SparseRows:
        """A vector of length 1 for each encoded product, or an empty one if it has no terms."""
        entries = np.frombuffer(b"".join(encoded), _ENTRY)
        columns = entries["term"].copy()
        lengths = np.fromiter(map(len, encoded), np.int32) // _ENTRY.itemsize
        counts = np.bincount(columns)
        idf = np.log((np.count_nonzero(lengths) + 1) / (counts + 0.5)) + _LEAST_IDF
        idf[counts == 1] *= _LONE_TERM
        values = entries["weight"] * idf.astype(np.float32)[columns]
        return SparseRows.from_lengths(lengths, columns, _unit_rows(values, lengths))


def _unit_rows(values: Floats, lengths: Ints) -> Floats:
    lengths = lengths[lengths > 0]
    if len(lengths):
        squares = np.add.reduceat(values * values, np.cumsum(lengths) - lengths)
        values /= np.repeat(np.sqrt(squares), lengths)
    return values

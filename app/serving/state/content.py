"""Matching the live catalogue's products to a shopper by their content. It needs no training."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.domain.products import Product, category_path
from app.engine.arrays import Doubles, Floats, Ints, Mask
from app.engine.cosine import best_matches, centroid, cubed_similarities, similarities
from app.engine.sparse import SparseRows
from app.model.content import ContentIndex, Vectoriser
from app.model.history import NONE, Numbers
from app.model.terms import label_term
from app.serving.state.catalogue import TIE_BREAK, Catalogue
from app.serving.state.slots import Slots


class ContentProfile(NamedTuple):
    """The weighted mean of some products' vectors."""

    terms: Ints
    values: Floats
    log_price: float
    """NaN when none of the products has a price."""


@dataclass(frozen=True)
class ContentMatcher:
    index: ContentIndex
    """By slot."""
    untrained: Slots
    """The products that have terms and that the model does not know."""
    untrained_postings: SparseRows
    term_numbers: Mapping[str, int]
    scratch: Floats

    def profile(self, slots: Slots, weights: Floats) -> ContentProfile:
        vectors, log_prices, rows = self.index.vectors, self.index.log_prices, self._rows(slots)
        return ContentProfile(*centroid(vectors, log_prices, rows, weights, self.scratch))

    def similarity(self, profile: ContentProfile, slots: Slots) -> Floats:
        found = similarities(self.index.postings, self.index.log_prices, *profile)
        return found.take(slots, mode="clip")

    def fits(self, slots: Slots, liked: Slots, weights: Floats) -> tuple[Floats, Slots]:
        """How well each slot matches some of `liked`, and the one that it matches best."""
        rows, log_prices = self._rows(slots), self.index.log_prices
        fits, closest = cubed_similarities(
            self.index.vectors, log_prices, rows, self._rows(liked), weights, self.scratch
        )
        return fits, Slots(closest)

    def best_new(
        self, liked: Slots, weights: Floats, eligible: Mask, most: int
    ) -> tuple[Slots, Doubles]:
        """The untrained products of the highest `fits`, best first."""
        slots, fits = np.empty(most, np.int32), np.empty(most)
        count = best_matches(
            self.index.vectors,
            self.index.log_prices,
            self.untrained,
            self.untrained_postings,
            eligible,
            self._rows(liked),
            weights,
            self.scratch,
            slots,
            fits,
        )
        return Slots(slots[:count]), fits[:count]

    def with_labels(self, labels: Iterable[str]) -> Slots:
        """The products in these categories or with these tags, once for each that they have."""
        starts, slots, _ = self.index.postings
        known = len(self.scratch)
        spellings = [form for each in labels for form in (each, category_path(each))]
        numbers = {self.term_numbers.get(label_term(each), known) for each in spellings}
        found = [slots[starts[n] : starts[n + 1]] for n in numbers if n < known]
        return Slots(np.concatenate([slots[:0], *found]))

    def _rows(self, slots: Slots) -> Ints:
        return np.minimum(slots, len(self.index.ring) - 1)


class Outline(NamedTuple):
    """What indexing reads of the catalogue's arrays, copied so that they may go on changing."""

    parents: Slots
    prices: Doubles
    ring: Doubles

    @classmethod
    def of(cls, catalogue: Catalogue) -> Outline:
        size = len(catalogue.ids)
        parents, prices = catalogue.parents[:size].copy(), catalogue.prices.lowest[:size].copy()
        return cls(Slots(parents), prices, catalogue.tie_breaks[:size] / TIE_BREAK)


class ContentIndexer:
    """Takes each product's terms as it arrives, since the catalogue does not keep all its words."""

    def __init__(self) -> None:
        self._vectoriser = Vectoriser()
        self._encoded: list[bytes] = []

    def set_product(self, slot: int, product: Product) -> None:
        self._encoded += [b""] * (slot + 1 - len(self._encoded))
        self._encoded[slot] = self._vectoriser.encode(product)

    def build(
        self, outline: Outline, numbers: Numbers, inferred: Mapping[int, tuple[str, ...]]
    ) -> ContentMatcher:
        """`numbers` and `inferred` labels are those of the model that will be served beside it."""
        size = len(outline.parents)
        encoded = self._encoded + [b""] * (size - len(self._encoded))
        for slot, labels in inferred.items():
            encoded[slot] += self._vectoriser.encode(Product("", tags=labels))
        for variant in np.flatnonzero(outline.parents != np.arange(size)).tolist():
            encoded[variant] = b""

        term_numbers = self._vectoriser.term_numbers
        index = self._vectoriser.index(encoded, outline.prices, outline.ring)
        is_untrained = index.vectors.lengths > 0
        is_untrained[: len(numbers)] &= numbers[: size + 1] == NONE
        untrained = Slots(np.flatnonzero(is_untrained).astype(np.int32))
        postings = index.vectors.take(untrained).transposed(len(term_numbers))
        scratch = np.zeros(len(term_numbers), np.float32)
        return ContentMatcher(index, untrained, postings, term_numbers, scratch)

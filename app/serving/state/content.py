"""Content similarity among the live catalogue's products. It needs no training."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from app.domain.products import PATH_SEPARATOR, Product, category_path
from app.engine.arrays import Doubles, Floats, Ints, Mask
from app.engine.cosine import (
    best_matches,
    centroid,
    closest_on_a_ring,
    cubed_similarities,
    similarities,
)
from app.engine.sparse import SparseRows
from app.model.content import Vectoriser, log_prices_of
from app.model.history import NONE, Numbers
from app.model.related.evidence import CONTENT_MATCHES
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
class InvertedIndex:
    """Some of the products, by term."""

    slots: Slots
    postings: SparseRows
    log_prices: Floats

    def similarities(self, profile: ContentProfile) -> Floats:
        """One for each of `slots`."""
        return similarities(self.postings, self.log_prices, *profile)


@dataclass(frozen=True)
class ContentIndex:
    vectors: SparseRows
    """By slot. One empty row follows, which stands for every slot given out since."""
    everything: InvertedIndex
    untrained: InvertedIndex
    """The products that have terms and that the model does not know."""
    term_numbers: Mapping[str, int]
    ring: Doubles
    """A place from 0 to 1 for each row, the same in every process."""
    scratch: Floats
    _latest: dict[int, tuple[Floats, Slots]] = field(default_factory=dict)
    """The last answer of `around`, since all the lists of a page ask about one product."""

    def profile(self, slots: Slots, weights: Floats) -> ContentProfile:
        rows, log_prices = self._rows(slots), self.everything.log_prices
        return ContentProfile(*centroid(self.vectors, log_prices, rows, weights, self.scratch))

    def similarity(self, profile: ContentProfile, slots: Slots) -> Floats:
        return self.everything.similarities(profile).take(slots, mode="clip")

    def around(self, slot: int) -> tuple[Floats, Slots]:
        """One product's similarity to each slot, and the slots where it is highest."""
        row = min(slot, len(self.everything.slots) - 1)
        if row not in self._latest:
            terms, values = self.vectors.row(row)
            profile = ContentProfile(terms, values, float(self.everything.log_prices[row]))
            found = self.everything.similarities(profile)
            self._latest.clear()
            matches = closest_on_a_ring(found, row, self.ring, CONTENT_MATCHES)
            self._latest[row] = found, Slots(matches)
        return self._latest[row]

    def fits(self, slots: Slots, liked: Slots, weights: Floats) -> tuple[Floats, Slots]:
        """How well each slot matches some of `liked`, and the one that it matches best."""
        rows, log_prices = self._rows(slots), self.everything.log_prices
        fits, closest = cubed_similarities(
            self.vectors, log_prices, rows, self._rows(liked), weights, self.scratch
        )
        return fits, Slots(closest)

    def best_new(
        self, liked: Slots, weights: Floats, eligible: Mask, most: int
    ) -> tuple[Slots, Doubles]:
        """The untrained products of the highest `fits`, best first."""
        slots, fits = np.empty(most, np.int32), np.empty(most)
        count = best_matches(
            self.vectors,
            self.everything.log_prices,
            self.untrained.slots,
            self.untrained.postings,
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
        starts, slots, _ = self.everything.postings
        known = len(self.scratch)
        spellings = [form for each in labels for form in (each, category_path(each))]
        numbers = {self.term_numbers.get(label_term(each), known) for each in spellings}
        found = [slots[starts[n] : starts[n + 1]] for n in numbers if n < known]
        return Slots(np.concatenate([slots[:0], *found]))

    def _rows(self, slots: Slots) -> Ints:
        return np.minimum(slots, len(self.everything.slots) - 1)


class ContentIndexer:
    """Takes each product's terms as it arrives, since the catalogue does not keep all its words."""

    def __init__(self) -> None:
        self._vectoriser = Vectoriser()
        self._encoded: list[bytes] = []

    def set_product(self, slot: int, product: Product) -> None:
        # A shopper whose interest is "Tea" means "Drinks > Tea" too.
        names = [name for path in product.categories for name in path.split(PATH_SEPARATOR)[1:]]
        self._encoded += [b""] * (slot + 1 - len(self._encoded))
        self._encoded[slot] = self._vectoriser.encode(
            replace(product, tags=(*product.tags, *names))
        )

    def build(
        self, catalogue: Catalogue, numbers: Numbers, inferred: Mapping[str, tuple[str, ...]]
    ) -> ContentIndex:
        """`numbers` and `inferred` labels are those of the model that will be served beside it."""
        size, catalogue.content_changed = len(catalogue.ids), False
        encoded = self._encoded + [b""] * (size + 1 - len(self._encoded))
        for product_id, labels in inferred.items():
            slot = catalogue.slots[product_id]
            entry = catalogue.entries[slot]
            if not (entry.categories or entry.tags):
                encoded[slot] += self._vectoriser.encode(Product(product_id, tags=labels))
        for variant in np.flatnonzero(catalogue.parents[:size] != np.arange(size)).tolist():
            encoded[variant] = b""

        vectors = self._vectoriser.tf_idf(encoded)
        term_numbers = self._vectoriser.term_numbers
        matrix = vectors.to_csr(len(term_numbers))
        log_prices = log_prices_of(np.append(catalogue.prices.lowest[:size], np.nan))
        is_untrained = vectors.lengths > 0
        is_untrained[: len(numbers)] &= numbers[: size + 1] == NONE
        return ContentIndex(
            vectors,
            _inverted(matrix, log_prices, np.arange(size + 1)),
            _inverted(matrix, log_prices, np.flatnonzero(is_untrained)),
            term_numbers,
            np.append(catalogue.tie_breaks[:size] / TIE_BREAK, 0),
            np.zeros(len(term_numbers), np.float32),
        )


def _inverted(matrix: csr_array, log_prices: Floats, slots: np.ndarray) -> InvertedIndex:
    postings = SparseRows.from_csr(matrix[slots].tocsc())
    return InvertedIndex(Slots(slots.astype(np.int32)), postings, log_prices[slots])

"""What a candidate source or a feature is given.

The pipeline names products by their *slots* in the caller's catalogue, because a list may hold
products that are newer than the model. `Tables` are indexed by the model's *numbers*. In training
the two are the same.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import Struct

from app.engine.arrays import Floats, Ints
from app.model.content import ContentIndex
from app.model.history import History, Numbers
from app.model.tables import Tables
from app.model.taxonomy.taxonomy import Taxonomy


class CatalogueView(NamedTuple):
    numbers: Numbers
    """By slot. NONE for a product that the model does not know."""
    slots: Ints
    """By number."""
    content: ContentIndex
    taxonomy: Taxonomy


class Query(Struct, frozen=True):
    """What a list is asked about."""

    history: History
    own: Ints
    """The slot of each row of the history, whether it was bought, viewed or disliked."""
    page: Ints
    """The slots of the products on the page or in the cart."""
    now: float = 0
    is_euclidean: bool = False
    """Whether factors are compared by their distance, and not by their cosine."""


class PreRanker(NamedTuple):
    """A linear score that is cheap for any product, and so can pick candidates among thousands."""

    weights: Floats
    """Of the features in `personal.features.Feature`."""
    item_scores: Floats
    """What each product's item features add."""
    popular: Ints
    """The products of the highest `item_scores`, which are considered for every shopper."""


@dataclass(slots=True)
class Request:
    query: Query
    catalogue: CatalogueView
    tables: Tables
    pre_ranker: PreRanker | None
    allows_repeats: bool
    _results: dict[object, Any] = field(default_factory=dict)
    _latest: tuple[Ints, Numbers] | None = None

    def numbers_of(self, slots: Ints) -> Numbers:
        """The last answer is kept, since every group of features asks about the same array."""
        if self._latest is None or self._latest[0] is not slots:
            self._latest = slots, Numbers(self.catalogue.numbers.take(slots))
        return self._latest[1]

    def slots_of(self, numbers: Ints) -> Ints:
        self._latest = self.catalogue.slots.take(numbers), Numbers(numbers)
        return self._latest[0]

    def once[Result](self, compute: Callable[[Request], Result]) -> Result:
        """`compute(self)`, kept so that a source and a feature can share the work.

        It must not depend on `pre_ranker`, which validation changes from one method to the next.
        """
        if compute not in self._results:
            self._results[compute] = compute(self)
        result: Result = self._results[compute]
        return result

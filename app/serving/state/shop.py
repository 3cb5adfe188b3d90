"""All that a list is made from, apart from the shopper."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.domain.products import Product
from app.model import lists
from app.model.history import NONE, Numbers
from app.model.model import Model
from app.model.personal.candidates import scorer_of
from app.model.pipeline import Pipeline, Ranking, Scorer, rank
from app.model.reasons import TrueReasons
from app.model.request import CatalogueView, Query
from app.model.tables import empty_tables
from app.model.taxonomy.taxonomy import Classifier, Taxonomy
from app.serving.filters import Filters
from app.serving.options import ServingOptions
from app.serving.rules import Rules
from app.serving.state.catalogue import Catalogue
from app.serving.state.content import ContentIndexer, ContentMatcher, Outline
from app.serving.state.popularity import Popularity
from app.serving.state.slots import Slots

_NO_SLOTS = Slots(np.zeros(0, np.int32))
_NO_REASONS = TrueReasons(*np.zeros((2, 0), np.int8))
_EMPTY_TABLES = empty_tables()
_DEFAULTS = {
    name: scorer_of(each, _EMPTY_TABLES, each.linear(each.defaults))
    for name, each in lists.PIPELINES.items()
}


class ServedModel:
    """A model, with its products' places in this process's catalogue."""

    def __init__(self, version: int, model: Model, slots: Sequence[int]) -> None:
        self.version, self.model = version, model
        # The extra entry maps NONE, which is -1, to NONE.
        self._slots = np.array([*slots, NONE], np.int32)
        self.slots = Slots(self._slots[:-1])
        """By number."""
        least_sold = np.argsort(model.ranker.trend, kind="stable")[:8]
        self.least_sold = Slots(self._slots[least_sold])
        """A few products whose scores show where a ranking ends."""

    def slots_of(self, numbers: Numbers) -> Slots:
        return Slots(self._slots.take(numbers))


@dataclass(frozen=True)
class Prepared:
    """What `Shop.adopt` takes over in one step."""

    trained: ServedModel | None
    numbers: Numbers
    content: ContentMatcher
    taxonomy: Taxonomy


class Shop:
    """Changed only between requests, by the thread that answers them.

    The indexer and the classifier belong to whichever thread is preparing, and one does at a time.
    """

    trained: ServedModel | None = None
    content: ContentMatcher
    taxonomy: Taxonomy

    def __init__(self, options: ServingOptions) -> None:
        self.options = options
        self.catalogue = Catalogue(options.catalogue_only)
        self.filters, self.rules = Filters(self.catalogue), Rules(self.catalogue)
        self._indexer, self._classifier = ContentIndexer(), Classifier()
        self._reworded: deque[tuple[int, Product]] = deque()
        self._popularity: tuple[object, Popularity] | None = None

    def set_products(self, changed: Iterable[Product]) -> None:
        """They are listed, priced and filtered at once. Their words wait for `adopt`."""
        self._reworded += self.catalogue.set_products(changed)
        self.rules.refresh()

    def read_words(self, count: int | None = None) -> None:
        """Of the products that have waited longest. It lets go of their descriptions."""
        for _ in range(len(self._reworded) if count is None else count):
            self._indexer.set_product(*self._reworded[0])
            self._classifier.set_product(*self._reworded[0])
            self._reworded.popleft()

    def prepare(self, trained: ServedModel | None) -> Prepared:
        return self.preparation(trained)()

    def preparation(self, trained: ServedModel | None) -> Callable[[], Prepared]:
        """The slow half of taking on a model or changed products, for the catalogue as it is now.

        Another thread may call the result while this one goes on changing the catalogue.
        """
        self.catalogue.content_changed = False
        return partial(self._prepare, trained, Outline.of(self.catalogue), len(self._reworded))

    def _prepare(self, trained: ServedModel | None, outline: Outline, reworded: int) -> Prepared:
        self.read_words(reworded)
        numbers = Numbers(np.full(len(outline.parents), NONE, np.int32))
        established, inferred = Numbers(numbers.copy()), {}
        if trained is not None:
            numbers[trained.slots] = established[trained.slots] = np.arange(len(trained.slots))
            established[trained.slots[trained.model.ranker.is_new]] = NONE
            inferred = self._for_unlabelled(trained.model.inferred_labels)
        content = self._indexer.build(outline, established, inferred)
        return Prepared(trained, numbers, content, self._classifier.taxonomy(outline.parents))

    def _for_unlabelled(self, labels: dict[str, tuple[str, ...]]) -> dict[int, tuple[str, ...]]:
        """An id keeps its slot, and an entry is replaced whole, so any thread may read them."""
        slots, entries = self.catalogue.slots, self.catalogue.entries
        return {
            slots[product_id]: each
            for product_id, each in labels.items()
            if not ((entry := entries[slots[product_id]]).categories or entry.tags)
        }

    def adopt(self, prepared: Prepared) -> None:
        self.trained, self.content = prepared.trained, prepared.content
        self.taxonomy = prepared.taxonomy
        self.catalogue.numbers[: len(prepared.numbers)] = prepared.numbers
        self.catalogue.version += 1

    def rank(self, pipeline: Pipeline, query: Query) -> Ranking:
        tables, slots = _EMPTY_TABLES, _NO_SLOTS
        if trained := self.trained:
            tables, slots = trained.model.ranker.tables, trained.slots
        catalogue = CatalogueView(self.catalogue.numbers, slots, self.content.index, self.taxonomy)
        return rank(pipeline, self.scorer(pipeline), tables, catalogue, query)

    def scorer(self, pipeline: Pipeline) -> Scorer:
        """With no model, a list has its default weights."""
        return (self.trained.model.ranker.scorers if self.trained else _DEFAULTS)[pipeline.name]

    @property
    def true_reasons(self) -> TrueReasons:
        return self.trained.model.ranker.reasons if self.trained else _NO_REASONS

    def numbers_of(self, slots: Slots) -> Numbers:
        """NONE for the products that the model does not know."""
        return Numbers(self.catalogue.numbers.take(slots))

    @property
    def popularity(self) -> Popularity:
        catalogue, trained = self.catalogue, self.trained
        stamp = catalogue.version, catalogue.totals_version
        if self._popularity is None or self._popularity[0] != stamp:
            model, slots = (trained.model, trained.slots) if trained else (None, catalogue.parents)
            self._popularity = stamp, Popularity(catalogue, model, slots, self.options.scale)
        return self._popularity[1]

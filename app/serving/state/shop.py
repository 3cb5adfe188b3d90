"""All that a list is made from, apart from the shopper."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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
from app.serving.state.content import ContentIndexer, ContentMatcher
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
    """Changed only between requests, by the thread that answers them."""

    trained: ServedModel | None = None
    content: ContentMatcher
    taxonomy: Taxonomy

    def __init__(self, options: ServingOptions) -> None:
        self.options = options
        self.catalogue = Catalogue(options.catalogue_only)
        self.filters, self.rules = Filters(self.catalogue), Rules(self.catalogue)
        self._indexer, self._classifier = ContentIndexer(), Classifier()
        self._popularity: tuple[object, Popularity] | None = None

    def set_products(self, changed: Iterable[Product]) -> None:
        for slot, product in self.catalogue.set_products(changed):
            self._indexer.set_product(slot, product)
            self._classifier.set_product(slot, product)
        self.rules.refresh()

    def prepare(self, trained: ServedModel | None) -> Prepared:
        """The slow half of taking on a model or changed products. It may run on another thread."""
        numbers = Numbers(np.full(len(self.catalogue.ids), NONE, np.int32))
        if trained is not None:
            numbers[trained.slots] = np.arange(len(trained.slots))
        inferred = trained.model.inferred_labels if trained else {}
        established = Numbers(numbers.copy())
        if trained is not None:
            established[trained.slots[trained.model.ranker.is_new]] = NONE
        content = self._indexer.build(self.catalogue, established, inferred)
        taxonomy = self._classifier.taxonomy(self.catalogue.parents[: len(numbers)])
        return Prepared(trained, numbers, content, taxonomy)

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

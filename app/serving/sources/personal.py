"""The ranker's order for one shopper, with their declared interests and with new products."""

from functools import cached_property

import numpy as np

from app.model.history import NONE, PRODUCT
from app.model.personal.ranking import explain, is_linked_to_shopper, pipeline_for, score
from app.model.reasons import Reason
from app.model.request import Query
from app.serving.context import RequestContext
from app.serving.sources.content import explain_by_content
from app.serving.sources.new_products import NewProducts
from app.serving.sources.source import Explanations, Scores, Source
from app.serving.state.shop import ServedModel
from app.serving.state.slots import Slots

HALF_LIFT_EVENTS = 5
"""A declared interest adds the ranking's whole span of scores, or half after this many events."""


def is_known(context: RequestContext) -> bool:
    """Whether the model knows any product of the shopper's or on the page."""
    history = context.history
    if len(history) and history.item(-1, PRODUCT) != NONE:
        return True
    return context.knows_page or bool((history[:, PRODUCT] != NONE).any())


class PersonalRanking:
    def __init__(self, context: RequestContext, trained: ServedModel) -> None:
        self._context, self._trained = context, trained
        ranker, history, page = trained.model.ranker, context.history, context.page
        has_page, repeats = context.knows_page, context.query.include_purchased
        pipeline = pipeline_for(ranker, history, has_page, repeats)
        self._ranking = context.shop.rank(pipeline, Query(history, context.own, page))
        self._reasons = ranker.reasons
        self._new: NewProducts | None = None
        if len(context.shop.content.untrained):
            self._new = NewProducts(context, self._ranking.scores)
        self._lift = 0.0
        if context.shopper.interests:
            span = self._ranking.scores.max(initial=self._bottom) - self._bottom
            self._lift = float(span) / (1 + len(context.history) / HALF_LIFT_EVENTS)

    def source(self) -> Source:
        slots, scores = Slots(self._ranking.slots), self._ranking.scores
        if not self._context.query.fallback:
            tied = is_linked_to_shopper(self._ranking, self._reasons, slots)
            slots, scores = Slots(slots[tied]), scores[tied]
        top = self._new.promote(slots, scores) if self._new else (slots, scores)
        # An interest can lift any product above the ranker's candidates.
        return Source(self._score, self._explain, None if self._lift else top)

    @cached_property
    def _bottom(self) -> float:
        """A score below those of the trained products."""
        weakest = score(self._ranking, self._trained.least_sold).min()
        return float(self._ranking.scores[-1:].min(initial=weakest)) - 0.1

    def _score(self, slots: Slots) -> Scores:
        numbers = self._context.shop.numbers_of(slots)
        is_trained = numbers != NONE
        scores: Scores = np.full(len(slots), -np.inf)
        trained = slots[is_trained]
        scores[is_trained] = score(self._ranking, trained)
        if not self._context.query.fallback:
            scores[
                np.flatnonzero(is_trained)[
                    ~is_linked_to_shopper(self._ranking, self._reasons, trained)
                ]
            ] = -np.inf
        is_new = ~is_trained | self._trained.model.ranker.is_new.take(numbers)
        if self._new is not None and is_new.any():
            scores[is_new] = self._new.rescore(Slots(slots[is_new]), scores[is_new])
        if self._lift:
            met = self._context.interests_met.take(slots)
            scores[np.isinf(scores) & (met > 0)] = self._bottom
            scores += self._lift * np.sqrt(met)
        return scores

    def _explain(self, slots: Slots) -> Explanations:
        context, lifted = self._context, self._new.lifted if self._new else ()
        numbers = self._ranking.request.numbers_of(slots)
        if not (lifted or self._lift or NONE in numbers.tolist()):
            codes, because = explain(self._ranking, self._reasons, slots)
            return codes.tolist(), self._trained.slots_of(because).tolist()
        is_alike = np.array([slot in lifted for slot in slots.tolist()], bool)
        is_ranked = (numbers != NONE) & ~is_alike
        reasons = np.full(len(slots), Reason.ALIKE.value, np.int8)
        causes = np.full(len(slots), NONE, np.int32)
        reasons[is_ranked], because = explain(self._ranking, self._reasons, slots[is_ranked])
        causes[is_ranked] = self._trained.slots_of(because)
        if is_alike.any():
            alike = Slots(slots[is_alike])
            reasons[is_alike], causes[is_alike] = explain_by_content(context, alike)
        if self._lift:
            is_interest = (context.interests_met.take(slots) > 0) & (causes == NONE)
            reasons[is_interest] = Reason.INTERESTS.value
        return reasons.tolist(), causes.tolist()

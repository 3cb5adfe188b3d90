"""Sources about the products on the page: alternatives to them, and what goes with them."""

import math
from bisect import bisect
from itertools import accumulate

import numpy as np
from msgspec.structs import replace

from app.engine.arrays import Ints, Longs
from app.engine.distinct import distinct
from app.model.lists import SIMILAR, TOGETHER
from app.model.reasons import Reason
from app.model.related import Feature, page_features, related_reasons
from app.serving.context import RequestContext
from app.serving.sources.source import Explanations, Scores, Source, complete_source, logs
from app.serving.state.slots import Slots

RELEVANT_SPAN = math.log(10)
"""A boost lifts only the products that score at least a tenth of the best one's score."""
LEAST_FACTOR_SIMILARITY = 0.05


def similar(context: RequestContext) -> Source:
    """Alternatives to the page's last product."""
    slot = int(context.page[-1])
    ranking = context.page_ranking(SIMILAR, slot)

    def explain(slots: Slots) -> Explanations:
        reasons = related_reasons(ranking, context.shop.true_reasons, is_together=False)
        return reasons.take(_places(ranking.slots, slots)).tolist(), [slot] * len(slots)

    source = complete_source(Slots(ranking.slots), logs(ranking.chances), explain)
    return replace(source, relevant_span=RELEVANT_SPAN)


def bought_together(context: RequestContext) -> Source:
    """A cart's score for a product is the sum of its products' scores for it."""
    cart = context.cart
    rankings = [context.page_ranking(TOGETHER, slot) for slot in cart]
    # These arrays have an entry for each pair of a product in the cart and a candidate.
    offered = np.concatenate([each.slots for each in rankings])
    chances = np.concatenate([each.chances for each in rankings])
    true = context.shop.true_reasons
    reasons = np.concatenate([related_reasons(each, true, is_together=True) for each in rankings])
    is_partner = reasons == Reason.BOUGHT_TOGETHER.value
    slots, places = distinct(offered)
    scores = np.bincount(places, chances)
    if not context.query.fallback:
        scores *= np.bincount(places, is_partner) > 0

    def explain(wanted: Slots) -> Explanations:
        pairs = ((wanted[:, None] == offered) * (1 + chances + is_partner)).argmax(axis=1)
        ends = list(accumulate(len(each.slots) for each in rankings))
        return reasons.take(pairs).tolist(), [cart[bisect(ends, pair)] for pair in pairs.tolist()]

    return replace(
        complete_source(Slots(slots), logs(scores), explain), relevant_span=RELEVANT_SPAN
    )


def loosely_related(context: RequestContext) -> Source:
    """All other products that have anything in common with the page's last one.

    A list comes this far only when a narrow filter has turned the candidates away.
    """
    slot = int(context.page[-1])
    request = context.page_ranking(SIMILAR, slot).request

    def score(slots: Slots) -> Scores:
        features = page_features(request, slots)
        content, factors = features[Feature.CONTENT], features[Feature.FACTOR_COSINE]
        return logs(content / 2 + factors * (factors >= LEAST_FACTOR_SIMILARITY) / 4)

    def explain(slots: Slots) -> Explanations:
        is_alike = page_features(request, slots)[Feature.CONTENT] > 0
        reasons = np.where(is_alike, Reason.ALIKE.value, Reason.SIMILAR_SHOPPERS.value)
        return reasons.tolist(), [slot] * len(slots)

    return Source(score, explain, relevant=0, is_log=True)


def _places(slots: Ints, wanted: Slots) -> Longs:
    places: Longs = (wanted[:, None] == slots).argmax(axis=1)
    return places

"""Sources about the products on the page: alternatives to them, and what goes with them."""

import math
from bisect import bisect
from itertools import accumulate

import numpy as np
from msgspec.structs import replace

from app.engine.arrays import Floats, Ints, Longs, Mask
from app.engine.distinct import distinct
from app.model.lists import SIMILAR, TOGETHER
from app.model.pipeline import Pipeline, Ranking
from app.model.reasons import Reason
from app.model.related import Feature, page_features, related_reasons
from app.model.request import Query
from app.serving.context import RequestContext
from app.serving.sources.source import Explanations, Scores, Source, logs, only
from app.serving.state.slots import Slots

MOST_OF_A_CART = 20
"""A larger cart is represented by its last products."""
RELEVANT_SPAN = math.log(10)
"""A boost lifts only the products that score at least a tenth of the best one's score."""
LEAST_FACTOR_SIMILARITY = 0.05
TWIN = 0.4


def similar(context: RequestContext) -> Source:
    """Alternatives to the page's last product."""
    slot = int(context.page[-1])
    ranking = _rank(context, SIMILAR, slot)

    def explain(slots: Slots) -> Explanations:
        reasons = related_reasons(ranking, is_together=False).take(_places(ranking.slots, slots))
        return reasons.tolist(), [slot] * len(slots)

    source = only(Slots(ranking.slots), logs(ranking.chances), explain)
    return replace(source, relevant_span=RELEVANT_SPAN)


def bought_together(context: RequestContext) -> Source:
    """A cart's score for a product is the sum of its products' scores for it."""
    cart = list(dict.fromkeys(context.page.tolist()))[-MOST_OF_A_CART:]
    rankings = [_rank(context, TOGETHER, slot) for slot in cart]
    # These arrays have an entry for each pair of a product in the cart and a candidate.
    offered = np.concatenate([each.slots for each in rankings])
    chances = np.concatenate([each.chances for each in rankings])
    reasons = np.concatenate([related_reasons(each, is_together=True) for each in rankings])
    is_partner = reasons == Reason.BOUGHT_TOGETHER.value
    if len(cart) == 1:
        chances = with_twins_held_back(chances, rankings[0].feature("CONTENT"), is_partner)
    slots, places = distinct(offered)
    scores = np.bincount(places, chances)
    if not context.query.fallback:
        scores *= np.bincount(places, is_partner) > 0

    def explain(wanted: Slots) -> Explanations:
        pairs = ((wanted[:, None] == offered) * (1 + chances + is_partner)).argmax(axis=1)
        ends = list(accumulate(len(each.slots) for each in rankings))
        return reasons.take(pairs).tolist(), [cart[bisect(ends, pair)] for pair in pairs.tolist()]

    return replace(only(Slots(slots), logs(scores), explain), relevant_span=RELEVANT_SPAN)


def loosely_related(context: RequestContext) -> Source:
    """All other products that have anything in common with the page's last one.

    A list comes this far only when a narrow filter has turned the candidates away.
    """
    slot = int(context.page[-1])
    request = _rank(context, SIMILAR, slot).request

    def score(slots: Slots) -> Scores:
        features = page_features(request, slots)
        content, factors = features[Feature.CONTENT], features[Feature.FACTOR_COSINE]
        return logs(content / 2 + factors * (factors >= LEAST_FACTOR_SIMILARITY) / 4)

    def explain(slots: Slots) -> Explanations:
        is_alike = page_features(request, slots)[Feature.CONTENT] > 0
        reasons = np.where(is_alike, Reason.ALIKE.value, Reason.SIMILAR_SHOPPERS.value)
        return reasons.tolist(), [slot] * len(slots)

    return Source(score, explain, relevant=0, is_log=True)


def _rank(context: RequestContext, pipeline: Pipeline, slot: int) -> Ranking:
    page, is_euclidean = np.array([slot], np.int32), context.query.metric == "euclidean"
    query = Query(context.history, context.own, page, is_euclidean=is_euclidean)
    return context.shop.rank(pipeline, query)


def _places(slots: Ints, wanted: Slots) -> Longs:
    places: Longs = (wanted[:, None] == slots).argmax(axis=1)
    return places


def with_twins_held_back(scores: Floats, content: Floats, is_partner: Mask) -> Floats:
    """If there are other partners, keep all near-twins but the best two out of the top four.

    The `scores` are in falling order.
    """
    is_twin = content >= TWIN
    if np.count_nonzero(is_twin) <= 2:
        return scores
    late_twins, others = np.flatnonzero(is_twin)[2:], np.flatnonzero(~is_twin)
    partners = others[is_partner[others]]
    if not len(partners):
        return scores
    # With `fallback=false` only the partners are listed, so two of those must come first too.
    ahead = np.append(others[:2], partners[:2])
    ceilings = scores[ahead].min() * (1 - 1e-4 * np.arange(1, len(late_twins) + 1))
    scores = scores.copy()
    scores[late_twins] = np.minimum(scores[late_twins], ceilings)
    return scores

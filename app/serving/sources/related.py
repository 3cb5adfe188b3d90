"""Sources about the products on the page: alternatives to them, and what goes with them."""

import math
from functools import partial

import numpy as np
from msgspec.structs import replace

from app.engine.arrays import Floats, Ints, Longs, Mask
from app.model.lists import SIMILAR, TOGETHER
from app.model.pipeline import Pipeline, Ranking
from app.model.reasons import Reason
from app.model.related import embedding_cosines
from app.model.request import Query
from app.serving.context import RequestContext
from app.serving.sources.source import Explanations, Scores, Source, logs, only
from app.serving.state.slots import Slots

MOST_OF_A_CART = 20
"""A larger cart is represented by its last products."""
RELEVANT_SPAN = math.log(10)
"""A boost lifts only the products that score at least a tenth of the best one's score."""
CLEARLY_ALIKE = 0.25
LEAST_FACTOR_SIMILARITY = 0.05
TWIN = 0.4


def similar(context: RequestContext) -> Source:
    """Alternatives to the page's last product."""
    slot = int(context.page[-1])
    ranking = _rank(context, SIMILAR, slot)

    def explain(slots: Slots) -> Explanations:
        places = _places(ranking.slots, slots)
        is_alike = ranking.feature("CONTENT").take(places) > CLEARLY_ALIKE
        reasons = np.where(is_alike, Reason.ALIKE.value, _plainest_reasons(ranking).take(places))
        return reasons.tolist(), [slot] * len(slots)

    source = only(Slots(ranking.slots), ranking.log_chances, explain)
    return replace(source, relevant_span=RELEVANT_SPAN)


def bought_together(context: RequestContext) -> Source:
    """A cart's score for a product is the sum of its products' scores for it."""
    cart = list(dict.fromkeys(context.page.tolist()))[-MOST_OF_A_CART:]
    rankings = [_rank(context, TOGETHER, slot) for slot in cart]
    slots = np.concatenate([each.slots for each in rankings])
    scores = np.exp(np.concatenate([each.log_chances for each in rankings]))
    reasons = np.concatenate([_reasons_together(each) for each in rankings])
    causes = np.repeat(cart, [len(each.slots) for each in rankings])
    is_partner = reasons == Reason.BOUGHT_TOGETHER.value
    if len(cart) == 1:
        scores = with_twins_held_back(scores, rankings[0].feature("CONTENT"), is_partner)
        pairs = np.arange(len(scores))
    else:
        scores, pairs = _summed(slots, scores, is_partner)
    if not context.query.fallback:
        scores, pairs = scores[is_partner[pairs]], pairs[is_partner[pairs]]
    slots = slots[pairs]

    def explain(wanted: Slots) -> Explanations:
        rows = pairs.take(_places(slots, wanted))
        return reasons.take(rows).tolist(), causes.take(rows).tolist()

    return replace(only(Slots(slots), logs(scores), explain), relevant_span=RELEVANT_SPAN)


def loosely_related(context: RequestContext) -> Source:
    """All other products that have anything in common with the page's last one.

    A list comes this far only when a narrow filter has turned the candidates away.
    """
    slot = int(context.page[-1])
    request = _rank(context, SIMILAR, slot).request
    content = partial(context.shop.content.index.around(slot).similarities.take, mode="clip")

    def score(slots: Slots) -> Scores:
        factors = embedding_cosines(request, slots)[0]
        factors[factors < LEAST_FACTOR_SIMILARITY] = 0
        return logs(content(slots) / 2 + factors / 4)

    def explain(slots: Slots) -> Explanations:
        reasons = np.where(content(slots) > 0, Reason.ALIKE.value, Reason.SIMILAR_SHOPPERS.value)
        return reasons.tolist(), [slot] * len(slots)

    return Source(score, explain, relevant=0, is_log=True)


def _rank(context: RequestContext, pipeline: Pipeline, slot: int) -> Ranking:
    page, is_euclidean = np.array([slot], np.int32), context.query.metric == "euclidean"
    query = Query(context.history, context.own, page, is_euclidean=is_euclidean)
    return context.shop.rank(pipeline, query)


def _places(slots: Ints, wanted: Slots) -> Longs:
    places: Longs = (wanted[:, None] == slots).argmax(axis=1)
    return places


def _summed(products: Ints, scores: Floats, is_partner: Mask) -> tuple[Floats, Longs]:
    """For each distinct product, the sum of its pairs' scores and the pair that explains it."""
    order = np.lexsort((-scores, ~is_partner, products))
    firsts = np.flatnonzero(np.diff(products[order], prepend=-1))
    return np.add.reduceat(scores[order], firsts), order[firsts]


def _reasons_together(ranking: Ranking) -> Longs:
    reasons = _plainest_reasons(ranking)
    reasons[ranking.feature("KIND_MATCH") > 0] = Reason.GOES_WITH.value
    if ranking.request.tables.has_baskets:
        reasons[ranking.feature("TOGETHER") > 0] = Reason.BOUGHT_TOGETHER.value
    return reasons


def _plainest_reasons(ranking: Ranking) -> Longs:
    is_alike = ranking.feature("CONTENT") > 0
    reasons = np.where(is_alike, Reason.ALIKE.value, Reason.SIMILAR_SHOPPERS.value)
    links = ranking.feature("NEXT") + ranking.feature("TOGETHER") + ranking.feature("VIEWED")
    reasons[links > 0] = Reason.SIMILAR.value
    return reasons


def with_twins_held_back(scores: Floats, content: Floats, is_partner: Mask) -> Floats:
    """If there are other partners, keep all near-twins but the best two out of the top four."""
    order = np.argsort(-scores)
    is_twin = content[order] >= TWIN
    late_twins, others = order[is_twin][2:], order[~is_twin]
    partners = others[is_partner[others]]
    if not len(partners) or not len(late_twins):
        return scores
    # With `fallback=false` only the partners are listed, so two of those must come first too.
    ahead = np.append(others[:2], partners[:2])
    ceilings = scores[ahead].min() * (1 - 1e-4 * np.arange(1, len(late_twins) + 1))
    scores = scores.copy()
    scores[late_twins] = np.minimum(scores[late_twins], ceilings)
    return scores

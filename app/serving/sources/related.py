"""Sources about the products on the page: alternatives to them, and what goes with them."""

import math
from bisect import bisect
from itertools import accumulate

import numpy as np
from msgspec.structs import replace

from app.engine.arrays import Codes, Doubles, Ints
from app.engine.distinct import distinct, joined, places_of
from app.engine.jit import kernel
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
    slot = context.page.item(-1)
    ranking = context.page_ranking(SIMILAR, slot)

    def explain(slots: Slots) -> Explanations:
        reasons = related_reasons(ranking, context.shop.true_reasons, is_together=False)
        return reasons.take(places_of(ranking.slots, slots)).tolist(), [slot] * len(slots)

    source = complete_source(Slots(ranking.slots), ranking.log_chances, explain)
    return replace(source, relevant_span=RELEVANT_SPAN)


def bought_together(context: RequestContext) -> Source:
    """A cart's score for a product is the sum of its products' scores for it."""
    cart = context.cart
    rankings = [context.page_ranking(TOGETHER, slot) for slot in cart]
    # These arrays have an entry for each pair of a product in the cart and a candidate.
    offered = joined([each.slots for each in rankings])
    log_chances, true = joined([each.log_chances for each in rankings]), context.shop.true_reasons
    reasons = joined([related_reasons(each, true, is_together=True) for each in rankings])
    slots, scores, best_pairs = _summed(offered, log_chances, reasons, context.query.fallback)

    def explain(wanted: Slots) -> Explanations:
        pairs = best_pairs.take(places_of(slots, wanted)).tolist()
        ends = list(accumulate([len(each.slots) for each in rankings]))
        return [reasons.item(pair) for pair in pairs], [cart[bisect(ends, pair)] for pair in pairs]

    return replace(complete_source(Slots(slots), scores, explain), relevant_span=RELEVANT_SPAN)


@kernel
def _summed(
    offered: Ints, log_chances: Doubles, reasons: Codes, takes_any: bool
) -> tuple[Ints, Doubles, Ints]:
    """Each product once, the log of its summed chances, and the pair that best explains it.

    Unless the list `takes_any`, a product must have shared orders with one in the cart.
    """
    slots, places = distinct(offered)
    sums, merits = np.zeros(len(slots)), np.zeros(len(slots))
    best_pairs = np.zeros(len(slots), np.int32)
    for pair, place in enumerate(places):
        chance = math.exp(log_chances[pair])
        merit = chance + 2 * (reasons[pair] == Reason.BOUGHT_TOGETHER.value)
        sums[place] += chance
        if merit > merits[place]:
            merits[place], best_pairs[place] = merit, pair
    for n in range(len(slots)):
        sums[n] = np.log(sums[n]) if takes_any or merits[n] >= 2 else -np.inf
    return slots, sums, best_pairs


def loosely_related(context: RequestContext) -> Source:
    """All other products that have anything in common with the page's last one.

    A list comes this far only when a narrow filter has turned the candidates away.
    """
    slot = context.page.item(-1)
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

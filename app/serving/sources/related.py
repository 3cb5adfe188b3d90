"""Sources about the products on the page: alternatives to them, and what goes with them."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from app.engine.arrays import Floats, Ints, Longs, Mask
from app.model.reasons import Reason
from app.model.related.associations import kind_of, no_associations
from app.model.related.evidence import (
    Evidence,
    Numbering,
    PageProduct,
    RoughWeights,
    factor_similarity,
    gather_evidence,
)
from app.model.related.scoring import RelatedModel, with_twins_held_back
from app.serving.context import RequestContext
from app.serving.sources.source import Explanations, Scores, Source, logs
from app.serving.state.shop import Shop
from app.serving.state.slots import Slots

MOST_OF_A_CART = 20
"""A larger cart is represented by its last products."""
RELEVANT_SPAN = math.log(3)
"""A boost lifts only the products that score at least a third of the best one's score."""
CLEARLY_ALIKE = 0.25
LEAST_FACTOR_SIMILARITY = 0.05
_UNTRAINED = RelatedModel(no_associations())
_NO_EMBEDDINGS = np.zeros((0, 1), np.float32)
_NO_SLOTS = np.zeros(0, np.int32)


def similar(context: RequestContext) -> Source:
    """Alternatives to the page's last product."""
    slot, scorer = int(context.page[-1]), _related(context.shop).similar
    evidence = _evidence(context, slot, scorer.rough_weights)

    def explain(row: int) -> tuple[Reason, int]:
        by_content = scorer.content * evidence.content[row]
        if by_content > max(scorer.views * evidence.views[row], CLEARLY_ALIKE):
            return Reason.ALIKE, slot
        return _plainest_reason(evidence, row), slot

    return _of_candidates(Slots(evidence.products), scorer.score(evidence), explain)


def bought_together(context: RequestContext) -> Source:
    """A cart's score for a product is the sum of its products' scores for it."""
    related = _related(context.shop)
    cart = list(dict.fromkeys(context.page.tolist()))[-MOST_OF_A_CART:]
    found = [_evidence(context, slot, related.together.rough_weights) for slot in cart]
    pairs = found[0] if len(cart) == 1 else Evidence(*map(np.concatenate, zip(*found, strict=True)))
    scores = related.together.score(pairs)
    is_partner = (pairs.orders if related.associations.has_baskets else pairs.customers) > 0
    if len(cart) == 1:
        scores = with_twins_held_back(scores, pairs.content, is_partner)
        best_pairs = np.arange(len(scores))
    else:
        scores, best_pairs = _summed(pairs.products, scores, is_partner)
    if not context.query.fallback:
        scores = scores * is_partner[best_pairs]
    causes = np.repeat(cart, [len(each.products) for each in found])

    def explain(row: int) -> tuple[Reason, int]:
        pair = best_pairs[row]
        if pairs.orders[pair] > 0:
            reason = Reason.BOUGHT_TOGETHER
        elif pairs.kinds[pair] > 0:
            reason = Reason.GOES_WITH
        else:
            reason = _plainest_reason(pairs, pair)
        return reason, int(causes[pair])

    return _of_candidates(Slots(pairs.products[best_pairs]), scores, explain)


def loosely_related(context: RequestContext) -> Source:
    """All other products that have anything in common with the page's last one.

    A list comes this far only when a narrow filter has turned the candidates away.
    """
    shop, slot = context.shop, int(context.page[-1])
    associations, own = _related(shop).associations, int(shop.catalogue.numbers[slot])
    content = partial(shop.content.around(slot)[0].take, mode="clip")

    def score(slots: Slots) -> Scores:
        factors = factor_similarity(
            _embeddings(shop),
            associations.lengths,
            associations.trust,
            own,
            shop.numbers_of(slots),
            context.query.metric == "euclidean",
        )
        factors[factors < LEAST_FACTOR_SIMILARITY] = 0
        return logs(content(slots) / 2 + factors / 4)

    def explain(slots: Slots) -> Explanations:
        reasons = np.where(content(slots) > 0, Reason.ALIKE.value, Reason.SIMILAR_SHOPPERS.value)
        return reasons.tolist(), [slot] * len(slots)

    return Source(score, explain, relevant=0, is_log=True)


def _related(shop: Shop) -> RelatedModel:
    return shop.trained.model.related if shop.trained else _UNTRAINED


def _embeddings(shop: Shop) -> Floats:
    return shop.trained.model.ranker.embeddings if shop.trained else _NO_EMBEDDINGS


def _evidence(context: RequestContext, slot: int, rough_weights: RoughWeights) -> Evidence:
    shop = context.shop
    catalogue, associations = shop.catalogue, _related(shop).associations
    content, matches = shop.content.around(slot)
    page = PageProduct(
        product=slot,
        kind=kind_of(catalogue.entries[slot].categories, associations.kind_rows),
        content=content,
        matches=matches,
        is_euclidean=context.query.metric == "euclidean",
    )
    numbering = Numbering(catalogue.numbers, shop.trained.slots if shop.trained else _NO_SLOTS)
    return gather_evidence(associations, _embeddings(shop), numbering, page, rough_weights)


def _summed(products: Ints, scores: Floats, is_partner: Mask) -> tuple[Floats, Longs]:
    """For each distinct product, the sum of its pairs' scores and the pair that explains it."""
    order = np.lexsort((-scores, ~is_partner, products))
    firsts = np.flatnonzero(np.diff(products[order], prepend=-1))
    return np.add.reduceat(scores[order], firsts), order[firsts]


def _plainest_reason(evidence: Evidence, row: int) -> Reason:
    if evidence.views[row] + evidence.customers[row] + evidence.orders[row] > 0:
        return Reason.SIMILAR
    return Reason.ALIKE if evidence.content[row] > 0 else Reason.SIMILAR_SHOPPERS


def _of_candidates(
    slots: Slots, scores: Floats, explain: Callable[[int], tuple[Reason, int]]
) -> Source:
    """A source that offers those of `slots` whose score is positive, and nothing else."""
    rows = np.flatnonzero(scores > 0)
    slots, log_scores = Slots(slots[rows]), np.log(scores[rows], dtype=np.float64)
    places = dict(zip(slots.tolist(), range(len(rows)), strict=True))

    def score(wanted: Slots) -> Scores:
        by_slot = np.full(max(wanted.max(initial=0), slots.max(initial=0)) + 1, -np.inf)
        by_slot[slots] = log_scores
        return by_slot.take(wanted)

    def explain_all(wanted: Slots) -> Explanations:
        found = [explain(rows[places[slot]]) for slot in wanted.tolist()]
        return [reason for reason, _ in found], [cause for _, cause in found]

    top = slots, log_scores
    return Source(
        score, explain_all, top, is_complete=True, relevant_span=RELEVANT_SPAN, is_log=True
    )

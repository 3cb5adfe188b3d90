"""A shopper's ranking beyond its candidates: a score and a reason for any product."""

import numpy as np

from app.engine.arrays import Codes, Floats, Ints, Mask
from app.model import lists
from app.model.clock import days_ago
from app.model.event_weights import CART, PURCHASE, VIEW
from app.model.history import KIND, NONE, PRODUCT, TIME, History, Numbers
from app.model.personal.candidates import pre_rank
from app.model.personal.explain import reasons_for
from app.model.personal.profile import FIRST_OWN
from app.model.personal.user_features import user_features_of
from app.model.pipeline import Pipeline, Ranking
from app.model.ranker import Ranker
from app.model.reasons import TrueReasons

_MOST_FIRST_LINES = 5


def pipeline_for(ranker: Ranker, history: History, has_page: bool, repeats: bool) -> Pipeline:
    """BASKET where all that is known of the shopper is best read as the first lines of an order.

    That goes for a page with no history, a small first order that has just come in, and a little
    browsing in a shop that had none to learn from.
    """
    usual = lists.ANY if repeats else lists.NEW
    if len(history) > _MOST_FIRST_LINES:
        return usual
    rows = [row for row in history.tolist() if row[PRODUCT] != NONE]
    if not rows:
        return lists.BASKET if has_page else usual
    if all(row[KIND] in (VIEW, CART) and row[KIND] not in ranker.tuned_on.kinds for row in rows):
        return lists.BASKET
    time = rows[0][TIME]
    if repeats or any((row[KIND], row[TIME]) != (PURCHASE, time) for row in rows):
        return usual
    return lists.BASKET if days_ago(ranker.tables.arrays.clock, time) < 1 else usual


def score(ranking: Ranking, slots: Ints) -> Floats:
    """Products that were not candidates score below all that were, in the pre-ranker's order."""
    request = ranking.request
    assert request.pre_ranker
    numbers = request.numbers_of(np.concatenate((ranking.slots, slots)))
    user, count = request.once(user_features_of), len(ranking.slots)
    rough = pre_rank(request.tables.arrays.embeddings, request.pre_ranker, user, numbers)
    if not count:
        return rough
    # One that the pre-ranker prefers to its weakest candidate ends less than 1 below the last.
    lead = rough[count:] - rough[:count].min()
    scores: Floats = ranking.scores[-1] - np.where(lead < 0, 1 - lead, 1 / (1 + np.abs(lead)))
    places = np.zeros(len(request.catalogue.numbers), np.uint16)
    places[ranking.slots] = np.arange(1, count + 1)
    places = places.take(slots)
    scores[places > 0] = ranking.scores[places[places > 0] - 1]
    return scores


def explain(ranking: Ranking, true: TrueReasons, slots: Ints) -> tuple[Codes, Numbers]:
    """Each product's `Reason`, and the shopper's product that it is because of, or NONE."""
    request = ranking.request
    assert request.pre_ranker
    user, numbers = request.once(user_features_of), request.numbers_of(slots)
    arrays, weights = request.tables.arrays, request.pre_ranker.weights
    reasons, causes = reasons_for(
        arrays.embeddings, arrays.links, arrays.items, true, weights, user, numbers
    )
    return reasons, Numbers(causes)


def is_linked_to_shopper(ranking: Ranking, true: TrueReasons, slots: Ints) -> Mask:
    """Whether each is the shopper's own, or can be explained by one of their products."""
    user = ranking.request.once(user_features_of)
    columns = user.columns[ranking.request.numbers_of(slots)]
    tied: Mask = columns >= FIRST_OWN
    is_linked = columns >= FIRST_OWN + len(user.own)
    tied[is_linked] = explain(ranking, true, slots[is_linked])[1] != NONE
    return tied

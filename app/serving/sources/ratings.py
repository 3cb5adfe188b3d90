"""Products by their ratings: everyone's, or those that one shopper would give."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from app.engine.arrays import Doubles
from app.model.history import NONE, Numbers
from app.model.ratings import predict_ratings
from app.model.reasons import Reason
from app.serving.context import RequestContext
from app.serving.query import ListQuery
from app.serving.sources.shared import shared
from app.serving.sources.source import Explanations, Scores, Source, always, reason_where
from app.serving.state.catalogue import RATING_COUNT, RATING_SUM
from app.serving.state.shop import Shop
from app.serving.state.shoppers import Shopper
from app.serving.state.slots import Slots


def top_rated(shop: Shop) -> Source:
    totals, means, scale = shop.catalogue.totals, shop.popularity.ratings, shop.options.scale
    counts, middle = totals[:, RATING_COUNT], (scale.low + scale.high) / 2
    good = np.clip(shop.popularity.shop_mean, middle, (middle + scale.high) / 2)

    def score(slots: Slots) -> Scores:
        return np.where(counts[slots] > 0, means[slots], -np.inf)

    def explain(slots: Slots) -> Explanations:
        return reason_where(totals[slots, RATING_SUM] >= good * counts[slots], Reason.TOP_RATED)

    source = _in_stars(shop, score, explain)
    return shared(shop, Reason.TOP_RATED.label, source)


def by_predicted_rating(context: RequestContext) -> Source:
    return _in_stars(context.shop, partial(_predicted, context), always(Reason.PREDICTED_RATING))


def predicted_ratings(shop: Shop, shopper: Shopper, product_ids: Sequence[str]) -> Doubles:
    """The rating that the shopper would give each of these products, known or not."""
    catalogue = shop.catalogue
    slots = np.array([catalogue.slots.get(each, NONE) for each in product_ids], np.int32)
    slots = np.where(slots == NONE, slots, catalogue.parents.take(slots))
    return _predicted(RequestContext(shop, ListQuery("recommendations"), shopper), Slots(slots))


def _in_stars(
    shop: Shop, score: Callable[[Slots], Scores], explain: Callable[[Slots], Explanations]
) -> Source:
    """A doubled boost is worth about a sixth of a star out of five."""
    weight = (shop.options.scale.high - shop.options.scale.low) / 20
    return Source(score, explain, boost_weight=weight, uses_totals=True)


def _predicted(context: RequestContext, slots: Slots) -> Doubles:
    """The rating model's, or else the product's live mean. NONE stands for an unknown product."""
    shop, popularity = context.shop, context.shop.popularity
    predicted = np.where(slots == NONE, popularity.shop_mean, popularity.ratings.take(slots))
    model = shop.trained.model.ratings if shop.trained else None
    if model is not None and context.has_rated:
        numbers = Numbers(np.where(slots == NONE, slots, shop.numbers_of(slots)))
        personal = predict_ratings(model, context.history, numbers)
        # A product first rated since training has a mean that the model has not seen.
        predicted = personal + np.where(numbers == NONE, predicted - popularity.shop_mean, 0)
    return predicted.clip(shop.options.scale.low, shop.options.scale.high)

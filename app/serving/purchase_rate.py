"""How likely a shopper is to buy one product, on a scale that compares between shoppers."""

import numpy as np

from app.domain.values import DAY
from app.model.event_weights import event_weights
from app.model.history import TIME, UNDATED
from app.serving.context import RequestContext
from app.serving.query import ListQuery
from app.serving.recommend import sources
from app.serving.sources.source import Source
from app.serving.state.shop import Shop
from app.serving.state.shoppers import Shopper
from app.serving.state.slots import Slots

HALF_WEIGHT_AGE = 90 * DAY
UNDATED_AGE = 365 * DAY


def purchase_rate(
    shop: Shop, shopper: Shopper, product: Slots, include_purchased: bool, now: float
) -> float:
    """How much the shopper buys lately, times the chance that their next purchase is this product.

    A list's own score will not do, since it ranks products for one shopper, however rarely they
    buy. The rate is 0 for a product that the shopper's own events keep out of their lists.
    """
    query = ListQuery("recommendations", include_purchased=include_purchased)
    context = RequestContext(shop, query, shopper)
    allowed = np.ones_like(shop.catalogue.listed)
    context.exclude_own(allowed, include_purchased)
    if not allowed[product[0]]:
        return 0.0
    shares = (_share(shop, source, product) for source in sources(context))
    return _activity(context, now) * next(filter(None, shares), 0.0)


def _share(shop: Shop, source: Source, product: Slots) -> float:
    """The softmax of the product's score. The source's best products make up nearly all the sum."""
    score = source.score(product)[0]
    if score == -np.inf:
        return 0.0
    if source.top is None:
        rivals = source.score(Slots(np.flatnonzero(shop.catalogue.listed).astype(np.int32)))
    else:
        rivals = source.top[1]
    return float(np.exp(score - max(np.logaddexp.reduce(rivals), score)))


def _activity(context: RequestContext, now: float) -> float:
    times = context.history[:, TIME]
    ages = np.where(times == UNDATED, UNDATED_AGE, np.maximum(now - times, 0))
    weights = event_weights(context.history, context.shop.options.scale).clip(min=0)
    return float(weights @ (1 / (1 + ages / HALF_WEIGHT_AGE)))

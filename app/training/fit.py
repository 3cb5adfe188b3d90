"""A shop's data in, a model out."""

import numpy as np

from app.domain.events import Kind
from app.domain.totals import recency_of
from app.engine.clusters import clusters
from app.model.history import NONE, UNDATED
from app.model.model import Model
from app.training.dataset import ShopData
from app.training.inferred import infer_labels
from app.training.options import Options, Progress
from app.training.ranker import fit_ranker
from app.training.ratings import fit_ratings
from app.training.timeline import Timeline


def fit(
    timeline: Timeline, data: ShopData, options: Options, progress: Progress, previous: Model | None
) -> Model:
    ids = tuple(product.product_id for product in data.products)
    if previous is None:
        ranker = fit_ranker(timeline, data.products, options, progress)
    else:
        was = {product_id: number for number, product_id in enumerate(previous.product_ids)}
        numbers = np.array([was.get(product_id, NONE) for product_id in ids], np.int32)
        ranker = fit_ranker(timeline, data.products, options, progress, previous.ranker, numbers)
    is_sale = timeline.kinds == Kind.PURCHASE
    sold, times = timeline.products[is_sale], timeline.times[is_sale]
    moments, places = np.unique(times, return_inverse=True)
    recency = np.array([recency_of(at) for at in moments.tolist()])[places]
    sums = [np.bincount(sold, each, len(ids)) for each in (None, times != UNDATED, recency)]
    return Model(
        product_ids=ids,
        ranker=ranker,
        ratings=fit_ratings(timeline, options, progress),
        clusters=clusters(ranker.tables.arrays.factors, options.seed),
        sales=np.column_stack(sums).astype(np.float64),
        last_sale=int(times.max(initial=UNDATED)),
        inferred_labels=infer_labels(data, timeline),
    )

"""From a shop's ratings to its rating model."""

import numpy as np

from app.domain.events import Kind
from app.model.ratings import RatingModel
from app.training.log import Log
from app.training.options import Options, Progress, Step


def fit_ratings(log: Log, options: Options, progress: Progress) -> RatingModel | None:
    rated = log.part(log.kinds == Kind.RATING)
    if not len(rated):
        return None
    progress(Step("ratings"))
    sums = np.bincount(rated.products, rated.ratings, log.product_count + 1)
    counts = np.bincount(rated.products, minlength=log.product_count + 1)
    means = (sums + 5 * rated.ratings.mean()) / (counts + 5)
    return RatingModel(means.astype(np.float32), float(log.scale.low), float(log.scale.high))

"""The rating model, and the ratings that it predicts for one shopper."""

from dataclasses import dataclass

import numpy as np

from app.domain.events import Kind
from app.engine.arrays import Floats, Ints
from app.model.history import KIND, PRODUCT, RATING, RATING_STEP, History


@dataclass(frozen=True)
class RatingModel:
    means: Floats
    low: float
    high: float


def predict_ratings(model: RatingModel, history: History, products: Ints) -> Floats:
    rated = history[history[:, KIND] == Kind.RATING]
    offset = (rated[:, RATING] / RATING_STEP - model.means[rated[:, PRODUCT]]).sum()
    predicted = model.means[products] + offset / (len(rated) + 5)
    return np.asarray(predicted.clip(model.low, model.high), np.float32)

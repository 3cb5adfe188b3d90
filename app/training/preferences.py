"""The preference factors of a timeline."""

import numpy as np
from scipy.sparse import csr_array

from app.engine.als import AlsSettings, Factors, fit_als
from app.engine.arrays import Floats
from app.engine.jit import kernel
from app.model.blend import FactorSettings
from app.model.worth import VETO, confidence_of
from app.training.options import Progress, Step
from app.training.timeline import Timeline

_HELD_OUT = 100
"""One pair in this many is held out to report a validation loss."""


def interests_of(timeline: Timeline) -> csr_array:
    """Each shopper's summed say for each product, negative where they turned it down."""
    values = np.where(timeline.worth < 0, np.float32(VETO), timeline.say)
    starts = timeline.by_shopper.starts
    shape = len(starts) - 1, timeline.product_count
    interests = csr_array((values, timeline.products, starts), shape, copy=True)
    interests.sum_duplicates()
    interests.data[np.abs(interests.data) < 0.02] = 0
    interests.eliminate_zeros()
    return interests


@kernel
def _confidences(interests: Floats, alpha: float) -> Floats:
    confidences = np.empty_like(interests)
    for pair in range(len(interests)):
        confidences[pair] = confidence_of(interests[pair], alpha)
    return confidences


def fit_factors(
    interests: csr_array,
    settings: FactorSettings,
    seed: int,
    start: Floats | None = None,
    progress: Progress | None = None,
) -> Factors:
    values = _confidences(interests.data, float(settings.alpha))
    confidence = csr_array((values, interests.indices, interests.indptr), interests.shape)
    als = AlsSettings(settings.factors, settings.regularization, 0.0, settings.iterations, seed)
    if progress is None:
        return fit_als(confidence, als, start=start)
    return fit_als(
        confidence,
        als,
        start=start,
        on_iteration=lambda *losses: progress(Step("Preference factors", *losses)),
    )

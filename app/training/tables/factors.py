"""The ALS factors of a timeline, and their settings."""

import numpy as np
from scipy.sparse import csr_array

from app.engine.als.fit import AlsSettings, Factors, fit_als
from app.engine.arrays import Floats
from app.engine.jit import kernel
from app.engine.memory import release_freed_memory
from app.model.event_weights import VETO, confidence_of
from app.model.ranker import FactorSettings
from app.training.options import Options, Progress, Step
from app.training.timeline import Timeline

STAGE = "Preference factors"
_COLD_ITERATIONS, _WARM_ITERATIONS = 6, 3
_LEAST_INTEREST = 0.02
_SMALL = 2_000
"""With fewer products than this, more factors would only fit noise."""
_DENSE = 120
"""Data is dense with so many events for each shopper and for each product."""
_MOST_HELD_OUT = 2_000


def interests_of(timeline: Timeline) -> csr_array:
    """Each shopper's summed sample weights for each product, negative where they turned it down."""
    values = np.where(timeline.event_weights < 0, np.float32(VETO), timeline.sample_weights)
    starts = timeline.by_shopper.starts
    shape = len(starts) - 1, timeline.product_count
    interests = csr_array((values, timeline.products, starts), shape, copy=True)
    interests.sum_duplicates()
    interests.data[np.abs(interests.data) < _LEAST_INTEREST] = 0
    interests.eliminate_zeros()
    return interests


def settings_for(timeline: Timeline, options: Options) -> FactorSettings:
    """What the options fix, and for the rest a guess from the shop's size."""
    penalty = round(min(0.15 * len(timeline) ** 0.5, 12.0), 1)
    most_factors, alpha = 48 if timeline.product_count < _SMALL else 64, 2
    # Dense data can fill more factors, and needs more confidence to do so.
    if len(timeline) > _DENSE * max(len(timeline.by_shopper.starts) - 1, timeline.product_count):
        most_factors, alpha = 96, 6
    return FactorSettings(
        options.factors or min(max(timeline.product_count // 3, 4), most_factors),
        penalty if options.regularization is None else options.regularization,
        round(alpha / timeline.usual_weight, 1) if options.alpha is None else options.alpha,
        options.iterations,
        options.seed,
    )


def fit_factors(
    interests: csr_array,
    settings: FactorSettings,
    start: Floats | None,
    progress: Progress | None,
) -> Factors:
    """It overwrites `interests`. With `progress`, a few pairs are held out for validation."""
    _to_confidences(interests.data, float(settings.alpha))
    iterations = settings.iterations or (_COLD_ITERATIONS if start is None else _WARM_ITERATIONS)
    als = AlsSettings(settings.factors, settings.regularization, iterations, settings.seed)
    held_out = None
    if progress:
        progress(Step(STAGE))
        held_out = _hold_out(interests, settings.seed)
    # The shoppers' vectors are a training's largest arrays, and do not reuse what it has freed.
    release_freed_memory()
    return fit_als(
        interests,
        als,
        start=start,
        held_out=held_out,
        on_iteration=(lambda *figures: progress(Step(STAGE, *figures))) if progress else None,
        keeps_users=False,
    )


def _hold_out(confidence: csr_array, seed: int) -> csr_array:
    """Take out a few pairs of users and products that have others to be learnt from."""
    count = min(confidence.nnz // 100, _MOST_HELD_OUT)
    places = np.unique(np.random.default_rng(seed).integers(max(confidence.nnz, 1), size=count))
    users = np.searchsorted(confidence.indptr, places, "right") - 1
    products = confidence.indices[places]
    can_spare = (np.diff(confidence.indptr)[users] > 2) & (
        np.bincount(confidence.indices)[products] > 5
    )
    held_out = csr_array(
        (confidence.data[places[can_spare]], (users[can_spare], products[can_spare])),
        confidence.shape,
    )
    confidence.data[places[can_spare]] = 0
    confidence.eliminate_zeros()
    return held_out


@kernel
def _to_confidences(interests: Floats, alpha: float) -> None:
    for pair in range(len(interests)):
        interests[pair] = confidence_of(interests[pair], alpha)

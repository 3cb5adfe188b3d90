"""The ALS factors of a timeline, and the settings that are tried for them."""

from typing import Any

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


def first_settings(timeline: Timeline, options: Options) -> FactorSettings:
    """What the options fix, and for the rest a guess from the shop's size."""
    penalty = round(min(0.15 * len(timeline) ** 0.5, 12.0), 1)
    # Dense data can fill more factors, and needs more confidence to do so.
    rows = max(len(timeline.by_shopper.starts) - 1, timeline.product_count)
    most_factors, alpha = (96, 6) if len(timeline) > _DENSE * rows else (64, 2)
    return FactorSettings(
        options.factors or min(max(timeline.product_count // 3, 4), most_factors),
        penalty if options.regularization is None else options.regularization,
        round(alpha / timeline.usual_weight, 1) if options.alpha is None else options.alpha,
        options.iterations or _COLD_ITERATIONS,
    )


def changes_to_try(first: FactorSettings, options: Options) -> list[dict[str, Any]]:
    """The likeliest to matter come first."""
    changes = [
        ("regularization", first.regularization * 3),
        ("alpha", round(first.alpha * 3, 1)),
        ("factors", first.factors // 2),
        ("regularization", round(first.regularization / 3, 2)),
        ("alpha", first.alpha / 4),
    ]
    return [{name: value} for name, value in changes if getattr(options, name) is None]


def fit_factors(
    interests: csr_array,
    settings: FactorSettings,
    options: Options,
    start: Floats | None,
    progress: Progress | None = None,
) -> Factors:
    """With `progress`, a few pairs are held out, to report a validation loss."""
    # The shoppers' vectors are a training's largest arrays, and do not reuse what it has freed.
    release_freed_memory()
    values = _confidences(interests.data, float(settings.alpha))
    confidence = csr_array((values, interests.indices, interests.indptr), interests.shape)
    iterations = settings.iterations if start is None else options.iterations or _WARM_ITERATIONS
    als = AlsSettings(settings.factors, settings.regularization, iterations, options.seed)
    if progress is None:
        return fit_als(confidence, als, start=start)
    confidence, held_out = _hold_out(confidence, options.seed)
    return fit_als(
        confidence,
        als,
        start=start,
        held_out=held_out,
        on_iteration=lambda *figures: progress(Step(STAGE, *figures)),
    )


def _hold_out(confidence: csr_array, seed: int) -> tuple[csr_array, csr_array]:
    """Set aside a few pairs of users and products that have others to be learnt from."""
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
    return confidence - held_out, held_out


@kernel
def _confidences(interests: Floats, alpha: float) -> Floats:
    confidences = np.zeros(len(interests), np.float32)
    for pair in range(len(interests)):
        confidences[pair] = confidence_of(interests[pair], alpha)
    return confidences

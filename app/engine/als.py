"""Preference factors by confidence-weighted alternating least squares."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.engine.arrays import Floats, Ints
from app.engine.jit import kernel
from app.engine.ridge import penalty_of, solve_user


@dataclass(frozen=True)
class AlsSettings:
    factors: int
    regularization: float
    exponent: float = 0.0
    iterations: int = 15
    seed: int = 0


@dataclass(frozen=True)
class Factors:
    users: Floats
    products: Floats
    spectrum: Floats


@kernel
def _solve_rows(
    starts: Ints,
    numbers: Ints,
    values: Floats,
    known: Floats,
    spectrum: Floats,
    reg: float,
    nu: float,
) -> Floats:
    rows = np.empty((len(starts) - 1, known.shape[1]), np.float32)
    for row in range(len(rows)):
        a, b = starts[row], starts[row + 1]
        x = solve_user(
            known, spectrum, numbers[a:b], values[a:b], penalty_of(reg, nu, b - a, len(known))
        )
        for f in range(len(x)):
            rows[row, f] = x[f]
    return rows


def fit_als(
    confidence: csr_array,
    settings: AlsSettings,
    *,
    start: Floats | None = None,
    held_out: csr_array | None = None,
    on_iteration: Callable[[int, float, float | None], None] | None = None,
) -> Factors:
    shape = confidence.shape[1], settings.factors
    known = 0.1 * np.random.default_rng(settings.seed).standard_normal(shape, np.float32)
    if start is not None:
        known = np.where(start.any(axis=1, keepdims=True), start, known)
    sides = confidence, confidence.T.tocsr()
    for half in range(2 * settings.iterations + 1):
        values, basis = np.linalg.eigh(known.T @ known)
        products, spectrum = known @ basis, np.maximum(values, 0)
        side = sides[half % 2]
        known = _solve_rows(
            side.indptr,
            side.indices,
            side.data,
            products,
            spectrum,
            float(settings.regularization),
            float(settings.exponent),
        )
    return Factors(known, products, spectrum)

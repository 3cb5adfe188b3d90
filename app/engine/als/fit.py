"""Preference factors by confidence-weighted alternating least squares.

The loss is Σ|c|(p − x·y)² + Σλ‖x‖² + Σλ‖y‖² over all pairs of a user and a product (Hu, Koren
and Volinsky). A half-step rotates both sides so that the known one's Gram matrix is diagonal,
and then moves each row of the other once.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.engine.als.side import AlsSide
from app.engine.arrays import Doubles, Floats
from app.engine.threads import serial_blas

_POWER_ROUNDS = 6
_OVER_RELAXATION = 1.5
"""Rows step past their own optimum, which anticipates the other side's next move. The first and
last iterations do not, so that the rows settle."""
_TOLERANCE = 2e-6
_PATIENCE = 2
_BLOCK_PAIRS = 4_096


@dataclass(frozen=True)
class AlsSettings:
    factors: int
    regularization: float
    iterations: int = 15
    seed: int = 0


@dataclass(frozen=True)
class Factors:
    users: Floats
    products: Floats
    eigenvalues: Floats
    """The diagonal of the products' YᵀY, largest first. The rest of YᵀY is zero."""


def fit_als(
    confidence: csr_array,
    settings: AlsSettings,
    *,
    start: Floats | None = None,
    held_out: csr_array | None = None,
    on_iteration: Callable[[int, float, float | None], None] | None = None,
) -> Factors:
    """Factorise users × products, where c > 0 is interest and c < 0 dislike, each of weight |c|.

    `start` holds earlier product factors, with zeros for new products. `on_iteration` gets the
    iteration, from 1, the training loss and the loss on `held_out`, both per unit of confidence.
    Training ends early once its loss is flat, or the held-out loss has passed its lowest; the
    factors are then those of the lowest.
    """
    users = AlsSide.of(confidence, settings.factors, settings.regularization)
    products = AlsSide.of(confidence.T, settings.factors, settings.regularization)
    weight = float(np.abs(users.confidence.values).sum(dtype=np.float64)) or 1.0
    with serial_blas():
        _initialise(users, products, start, settings.seed)
        loss, eigenvalues = _fold_in(users, products)
        best, best_loss, since_best = None, np.inf, 0
        last = settings.iterations
        for iteration in range(1, last + 1):
            relaxation = 1.0 if iteration in (1, last) else _OVER_RELAXATION
            before = loss
            _half_step(products, users, relaxation)
            loss, eigenvalues = _half_step(users, products, relaxation)
            validation = None
            if held_out is not None and held_out.count_nonzero():
                validation = _held_out_loss(held_out, users, products, eigenvalues, weight)
                since_best += 1
                if validation < best_loss:
                    del best  # Two copies at once would raise the peak of memory.
                    best = Factors(users.vectors.copy(), products.vectors.copy(), eigenvalues)
                    best_loss, since_best = validation, 0
            if on_iteration:
                on_iteration(iteration, loss / weight, validation)
            if iteration == last or since_best == _PATIENCE:
                break
            if before - loss <= _TOLERANCE * loss:
                last = iteration + 1
    return best or Factors(users.vectors, products.vectors, eigenvalues)


def _initialise(users: AlsSide, products: AlsSide, start: Floats | None, seed: int) -> None:
    """Set the products' first vectors.

    Without a `start` they span the interests' leading singular vectors, best sellers damped. ALS
    would spend its first iterations finding those, at several times the price.
    """
    vectors, counts = products.vectors, products.confidence.lengths.astype(np.float32)[:, None]
    column_length = (len(products.confidence.values) / vectors.shape[1]) ** 0.25
    np.random.default_rng(seed).random(out=vectors, dtype=np.float32)
    vectors -= 0.5
    if start is not None and start.any():
        # Zero is a saddle point, so old rows get a little noise too: it revives unused factors.
        noise = np.where(start.any(axis=1, keepdims=True), 0.02, 1.0) * column_length
        vectors *= (noise / len(vectors) ** 0.5).astype(np.float32)
        vectors += start
        vectors *= counts > 0
        return
    for left in reversed(range(_POWER_ROUNDS)):
        users.sum_from(products)
        products.sum_from(users)
        vectors *= (counts + 1) ** (-0.5 if left else -0.25)
        products.measure()
        values, basis = _eigen(products.gram)
        # Lengths like those at the end of training also keep the next rotation on these axes.
        lengths = column_length * (values / np.median(values)) ** 0.125
        products.transform(basis * values**-0.5 * lengths)


def _eigen(gram: Doubles) -> tuple[Doubles, Doubles]:
    """Eigenvalues, largest first and no smaller than their rounding error, and their vectors."""
    values, basis = np.linalg.eigh(gram)
    return values[::-1].clip(1e-7 * values[-1] + 1e-20), basis[:, ::-1]


def _fold_in(users: AlsSide, products: AlsSide) -> tuple[float, Floats]:
    products.measure()
    values, basis = _eigen(products.gram)
    products.transform(basis)
    eigenvalues = values.astype(np.float32)
    return users.improve(products, eigenvalues, None, 1.0, steps=2), eigenvalues


def _half_step(side: AlsSide, known: AlsSide, relaxation: float) -> tuple[float, Floats]:
    # Scaling one side up and the other down changes no prediction, and the loss is lowest where
    # both pay the same penalty.
    scale = 1.0
    if side.penalty_sum > 0 and known.penalty_sum > 0:
        scale = (side.penalty_sum / known.penalty_sum) ** 0.25
    values, basis = _eigen(known.gram * scale**2)
    known.transform(basis * scale)
    known.penalty_sum *= scale**2
    eigenvalues = values.astype(np.float32)
    return side.improve(known, eigenvalues, basis / scale, relaxation), eigenvalues


def _held_out_loss(
    held_out: csr_array, users: AlsSide, products: AlsSide, eigenvalues: Floats, weight: float
) -> float:
    """The loss without its penalties, if the held-out entries stood for the training ones."""
    pairs = held_out.tocoo()
    loss = 0.0
    for first in range(0, pairs.nnz, _BLOCK_PAIRS):
        part = slice(first, first + _BLOCK_PAIRS)
        x, y = users.vectors[pairs.row[part]], products.vectors[pairs.col[part]]
        predicted, c = np.einsum("ij,ij->i", x, y), pairs.data[part]
        loss += float(np.sum(np.abs(c) * ((c > 0) - predicted) ** 2 - predicted**2))
    return float(loss / np.abs(pairs.data).sum() + users.gram.diagonal() @ eigenvalues / weight)

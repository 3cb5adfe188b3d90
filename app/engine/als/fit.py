"""Preference factors by confidence-weighted alternating least squares.

The loss is Σ|c|(p − x·y)² + λΣ‖x‖² + λΣ‖y‖² over all pairs of a user and a product (Hu, Koren
and Volinsky). A half-step rotates both sides so that the fixed side's Gram matrix is diagonal,
and then moves each row of the other side once.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.engine.als.side import AlsSide
from app.engine.arrays import Doubles, Floats
from app.engine.threads import serial_blas

_POWER_ROUNDS = 6
_SPECTRUM_EXPONENT = 0.125
"""How steeply the first factors' lengths fall with their eigenvalues."""
_WARM_NOISE = 0.02
"""The noise added to a warm start, as a share of the noise that a new product starts with."""
_FOLD_IN_STEPS = 2
_OVER_RELAXATION = 1.5
"""Rows step past their own optimum, which anticipates the other side's next move. The first and
last iterations do not, so that the rows settle."""
_TOLERANCE = 2e-6
"""The loss is flat once an iteration lowers it by less than this share."""
_PATIENCE = 2
"""Training stops after so many iterations with no new lowest held-out loss."""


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
    keeps_users: bool = True,
) -> Factors:
    """Factorise users × products, where c > 0 is interest and c < 0 dislike, each of weight |c|.

    `start` holds earlier product factors, with zeros for new products. `on_iteration` gets the
    iteration, from 1, the training loss and the loss on `held_out`, both per unit of confidence.
    Training ends early once its loss is flat, or the held-out loss has passed its lowest
    point. With `held_out`, the factors at that point are returned. Unless it `keeps_users`, who
    take most of the memory, the result has none.
    """
    users = AlsSide.of(confidence, settings.factors, settings.regularization)
    products = AlsSide.of(confidence.T, settings.factors, settings.regularization)
    weight = float(np.abs(users.confidence.values).sum(dtype=np.float64)) or 1.0
    kept = users.vectors if keeps_users else np.zeros((0, settings.factors), np.float32)
    with serial_blas():
        np.random.default_rng(settings.seed).random(out=products.vectors, dtype=np.float32)
        products.vectors -= 0.5
        if start is not None and start.any():
            _warm_start(products, start)
        else:
            _cold_start(users, products)
        loss, eigenvalues = _half_step(users, products, 1.0, _FOLD_IN_STEPS)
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
                    best = Factors(kept.copy(), products.vectors.copy(), eigenvalues)
                    best_loss, since_best = validation, 0
            if on_iteration:
                on_iteration(iteration, loss / weight, validation)
            if iteration == last or since_best == _PATIENCE:
                break
            if before - loss <= _TOLERANCE * loss:
                last = iteration + 1
    return best or Factors(kept, products.vectors, eigenvalues)


def _warm_start(products: AlsSide, start: Floats) -> None:
    """Add `start` to the products' random vectors, scaled down.

    Zero is a saddle point, so known products keep a little noise too, to revive unused factors.
    """
    vectors = products.vectors
    noise = np.where(start.any(axis=1, keepdims=True), _WARM_NOISE, 1.0)
    vectors *= (noise * _factor_length(products) / len(vectors) ** 0.5).astype(np.float32)
    vectors += start
    vectors[products.confidence.lengths == 0] = 0
    products.update_gram()


def _cold_start(users: AlsSide, products: AlsSide) -> None:
    """Turn the products' random vectors into the leading singular vectors, by power iteration.

    ALS would spend its first iterations finding the same subspace, at a higher price.
    """
    for _ in range(_POWER_ROUNDS):
        users.sum_from(products)
        products.sum_from(users)
        products.update_gram()
        values, basis = _eigen(products.gram)
        # Equal lengths would let the next rotation pick any axes, and the preconditioner works
        # best on the singular vectors.
        lengths = _factor_length(products) * (values / np.median(values)) ** _SPECTRUM_EXPONENT
        products.transform(basis * values**-0.5 * lengths)
    products.update_gram()
    users.vectors.fill(0)


def _factor_length(products: AlsSide) -> float:
    """Roughly the length that one column of the products' vectors has after training."""
    return float((len(products.confidence.values) / products.vectors.shape[1]) ** 0.25)


def _eigen(gram: Doubles) -> tuple[Doubles, Doubles]:
    """Eigenvalues, largest first and no smaller than their rounding error, and their vectors."""
    values, basis = np.linalg.eigh(gram)
    return values[::-1].clip(1e-7 * values[-1] + 1e-20), basis[:, ::-1]


def _half_step(
    side: AlsSide, fixed: AlsSide, relaxation: float, steps: int = 1
) -> tuple[float, Floats]:
    """Improve one side. Returns the loss, and the eigenvalues of the fixed side's Gram matrix."""
    # Scaling one side up and the other down changes no prediction, and the loss is lowest where
    # both pay the same penalty.
    side_square, fixed_square = side.gram.trace(), fixed.gram.trace()
    scale = (side_square / fixed_square) ** 0.25 if side_square > 0 and fixed_square > 0 else 1.0
    values, basis = _eigen(fixed.gram * scale**2)
    fixed.transform(basis * scale)
    eigenvalues = values.astype(np.float32)
    return side.improve(fixed, eigenvalues, basis / scale, relaxation, steps), eigenvalues


def _held_out_loss(
    held_out: csr_array, users: AlsSide, products: AlsSide, eigenvalues: Floats, weight: float
) -> float:
    """The loss without its penalties, with the held-out entries in place of the training ones."""
    pairs = held_out.tocoo()
    x, y, c = users.vectors[pairs.row], products.vectors[pairs.col], pairs.data
    predicted = np.einsum("ij,ij->i", x, y)
    of_entries = np.sum(np.abs(c) * ((c > 0) - predicted) ** 2 - predicted**2) / np.abs(c).sum()
    of_all_pairs = users.gram.diagonal() @ eigenvalues / weight
    return float(of_entries + of_all_pairs)

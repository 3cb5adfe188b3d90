"""The plain rating model: one regularised cost, and three ways to minimise it.

    J = ½Σ(u·p − s)² + ½λ(Σ‖u‖² + Σ‖p‖²)

over the known ratings, where s is a standardised rating less its product's and its user's offset.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from app.engine.arrays import Floats, Ints, Mask
from app.engine.ratings.solver import SIZE, RatingFactors, as_fixed, errors, solve_side
from app.engine.sparse import SparseRows
from app.engine.threads import serial_blas

_PENALTY_SHARE = 0.7
MIN_COUNT = 3
_PRODUCT_SHRINKAGE = 10.0
_USER_SHRINKAGE = 6.0
_HELD_OUT_SHARE = 0.05
_MOST_ITERATIONS = 1_000
_TOLERANCE, _WINDOW = 1e-5, 5
_FIRST_RATES = 1e-4, 1e3
"""The bounds of a first learning rate. Under a lower one, the cost would look converged."""

Descent = Iterator[tuple[Floats, float]]
"""Each iteration's vectors and their cost."""


@dataclass(frozen=True)
class Cost:
    """J as a function of one matrix: users and then products, each a zero and its factors."""

    by_user: SparseRows
    by_product: SparseRows

    @classmethod
    def of(cls, users: Ints, products: Ints, values: Floats, shape: tuple[int, int]) -> Cost:
        return cls(
            SparseRows.from_entries(users, products, values, shape[0]),
            SparseRows.from_entries(products, users, values, shape[1]),
        )

    @cached_property
    def penalty(self) -> float:
        """λ, which zeroes weaker factors: a share of the strongest that pure noise would give."""
        sizes = (side.lengths[side.lengths > 0] for side in (self.by_user, self.by_product))
        return _PENALTY_SHARE * sum(float(n.mean()) ** 0.5 if len(n) else 1 for n in sizes)

    def sides(self, vectors: Floats) -> list[Floats]:
        return np.split(vectors, [len(self.by_user.starts) - 1])

    def errors(self, vectors: Floats) -> Floats:
        users, products = self.sides(vectors)
        return errors(self.by_user, users, as_fixed(products))

    def value(self, vectors: Floats) -> float:
        return _half_square(self.errors(vectors)) + self.penalty * _half_square(vectors)

    def gradient(self, vectors: Floats) -> Floats:
        users, products = self.sides(vectors)
        residuals = self.by_user._replace(values=self.errors(vectors)).to_csr(len(products))
        of_errors: Floats = np.concatenate([residuals @ products, residuals.T @ users])
        return of_errors + np.float32(self.penalty) * vectors


def als(cost: Cost, vectors: Floats, _: float | None) -> Descent:
    precision = cost.penalty * np.eye(SIZE, dtype=np.float32)
    weights = np.ones(len(vectors), np.float32)

    def solve(ratings: SparseRows, other: Floats) -> Floats:
        fixed = as_fixed(other)
        fixed[:, 0] = 0  # The offsets are already taken off.
        priors, draws = np.zeros((2, len(ratings.lengths), SIZE), np.float32)
        return solve_side(ratings, fixed, weights, precision, priors, draws)[0]

    while True:
        users = solve(cost.by_user, cost.sides(vectors)[1])
        vectors = np.concatenate([users, solve(cost.by_product, users)])
        yield vectors, cost.value(vectors)


def gradient_descent(cost: Cost, vectors: Floats, rate: float | None) -> Descent:
    rate, value = rate or 0.01, cost.value(vectors)
    while True:
        vectors, value, rate = _step(cost, vectors, value, cost.gradient(vectors), rate)
        rate *= 1.2
        yield vectors, value


def adam(cost: Cost, vectors: Floats, rate: float | None) -> Descent:
    rate, value = rate or 0.03, cost.value(vectors)
    mean, square, steps = np.zeros_like(vectors), np.zeros_like(vectors), 0
    while True:
        gradient, steps = cost.gradient(vectors), steps + 1
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        scale = (1 - 0.9**steps) * ((square / (1 - 0.999**steps)) ** 0.5 + 1e-8)
        if np.vdot(mean / scale, gradient) <= 0:
            # The momentum points uphill, where no step is short enough.
            mean = 0.1 * gradient
        vectors, value, rate = _step(cost, vectors, value, (mean / scale).astype(np.float32), rate)
        rate *= 1.05
        yield vectors, value


SOLVERS = {"als": als, "gd": gradient_descent, "adam": adam}


def _step(
    cost: Cost, vectors: Floats, value: float, gradient: Floats, rate: float
) -> tuple[Floats, float, float]:
    """Halve the rate until the cost does not rise, so that no learning rate can diverge."""
    with np.errstate(over="ignore", invalid="ignore"):
        while rate > 0:
            moved = vectors - rate * gradient
            if (reached := cost.value(moved)) <= value:
                return moved, reached, rate
            rate /= 2
    return vectors, value, rate


def _half_square(values: Floats) -> float:
    return float(np.square(values).sum(dtype=np.float64)) / 2


def until_flat(descent: Descent) -> Descent:
    values = []
    for vectors, value in islice(descent, _MOST_ITERATIONS):
        yield vectors, value
        values.append(value)
        if len(values) > _WINDOW and values[-1 - _WINDOW] - value <= _TOLERANCE * value:
            return


def fit_plain(
    users: Ints,
    products: Ints,
    values: Floats,
    product_count: int,
    seed: int,
    on_iteration: Callable[[int, float, float | None], None],
    solver: str,
    rate: float | None,
    min_count: int,
) -> RatingFactors:
    """Each pair occurs once. Iterations report 2J a rating and the held-out mean squared error.

    The held-out ratings join the others for the last iterations, which report no held-out error.
    """
    rng = np.random.default_rng(seed)
    rate = rate and float(np.clip(rate, *_FIRST_RATES))
    shape = int(users.max()) + 1, product_count
    vectors = 0.1 * rng.standard_normal((sum(shape), SIZE), np.float32)
    vectors[:, 0] = 0
    hidden, iteration = rng.random(len(values)) < _HELD_OUT_SHARE, 0
    counted = np.concatenate([np.bincount(users), np.bincount(products, minlength=shape[1])])
    vectors[counted < max(min_count, 1)] = 0
    enough = (counted[users] >= min_count) & (counted[shape[0] + products] >= min_count)
    for held in hidden, np.zeros_like(hidden):
        offsets = _shrunk_means(products, values, ~held, shape[1], _PRODUCT_SHRINKAGE)
        rest = values - offsets[products]
        rest -= _shrunk_means(users, rest, ~held, shape[0], _USER_SHRINKAGE)[users]
        cost, test = (
            Cost.of(users[m], products[m], rest[m], shape) for m in (enough & ~held, held)
        )
        with serial_blas():
            for reached, value in until_flat(SOLVERS[solver](cost, vectors, rate)):
                vectors, iteration = reached, iteration + 1
                validation = float(np.mean(test.errors(vectors) ** 2)) if held.any() else None
                on_iteration(iteration, 2 * value / max(len(cost.by_user.values), 1), validation)
    rows = np.column_stack([offsets, vectors[shape[0] :, 1:]])
    return RatingFactors(
        products=as_fixed(rows),
        weights=np.ones(product_count, np.float32),
        precision=np.diag(np.array([_USER_SHRINKAGE] + [cost.penalty] * (SIZE - 1), np.float32)),
        prior=np.zeros(SIZE, np.float32),
        prior_by_count=np.zeros(SIZE, np.float32),
        prior_by_product=np.zeros_like(rows),
        min_count=min_count,
    )


def _shrunk_means(rows: Ints, values: Floats, used: Mask, count: int, shrinkage: float) -> Floats:
    sums, counts = np.bincount(rows, values * used, count), np.bincount(rows, used, count)
    return (sums / (counts + shrinkage)).astype(np.float32)

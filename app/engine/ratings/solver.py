"""One side of a rating model, solved while the other side is fixed.

A fixed row is (y, b), and a row x predicts the rating x·y + b. Under a Gaussian prior of
precision Λ and mean m, and ratings r of precision w, x is Gaussian with

    precision A = Λ + Σ w y yᵀ,    mean A⁻¹(Λm + Σ w (r − b) y).

A fixed row fills one SIMD vector, and so does each line of A with its right-hand side.
"""

import math
from dataclasses import dataclass

import numpy as np

from app.engine.arrays import Doubles, Floats, Ints
from app.engine.jit import inlined, kernel
from app.engine.simd import WIDTH, broadcast, horizontal_sums, load, store
from app.engine.sparse import SparseRows
from app.engine.threads import over_ranges, row_ranges

SIZE = WIDTH - 1
"""The length of a row: its offset, then its factors."""

_LAST = np.array([0] * SIZE + [1], np.float32)
_FLIP_LAST = 1 - 2 * _LAST
_OFFSET_ONLY = np.diag(np.array([0] + [1e12] * (SIZE - 1), np.float32))
"""A prior precision that holds the factors at zero."""
_ROW_COST = 40
"""Solving a row takes as long as reading so many ratings."""


@dataclass(frozen=True)
class RatingFactors:
    """The products as fixed rows, and the prior from which any user is solved.

    For a user with n ratings, Λm = prior + log n · prior_by_count + Σ prior_by_product / √n.
    """

    products: Floats
    weights: Floats
    """Each product's w, which is 1 over the variance of a rating around its prediction."""
    precision: Floats
    prior: Floats
    prior_by_count: Floats
    prior_by_product: Floats
    min_count: int
    """A user with fewer ratings gets an offset and no factors."""


def as_fixed(rows: Floats | Doubles) -> Floats:
    """Rows of (offset, factors) as the other side sees them: (1, factors, offset)."""
    fixed = np.empty((len(rows), WIDTH), np.float32)
    fixed[:, :SIZE] = rows
    fixed[:, SIZE], fixed[:, 0] = rows[:, 0], 1
    return fixed


@kernel
def solve_rows(
    means: Floats,
    draws: Floats,
    ratings: SparseRows,
    fixed: Floats,
    weights: Floats,
    precision: Floats,
) -> None:
    """Turn each row's Λm in `means` into its mean, and its `draws` into noise around the mean.

    `draws` come in standard normal, and leave with covariance A⁻¹. `weights` holds each fixed
    row's w.
    """
    starts, numbers, values = ratings
    system = np.empty((SIZE, WIDTH), np.float32)
    for row in range(len(means)):
        for a in range(SIZE):
            store(system, a * WIDTH, WIDTH, load(precision, a * SIZE, SIZE))
            system[a, SIZE] = means[row, a]
        # Four ratings at a time, so that the system is read and written a quarter as often.
        end = starts[row + 1]
        for j in range(starts[row], end, 4):
            p, with_p = _entry(fixed, weights, numbers, values, j, end)
            q, with_q = _entry(fixed, weights, numbers, values, j + 1, end)
            r, with_r = _entry(fixed, weights, numbers, values, j + 2, end)
            s, with_s = _entry(fixed, weights, numbers, values, j + 3, end)
            for a in range(SIZE):
                line = load(system, a * WIDTH, WIDTH)
                line += broadcast(fixed[p, a]) * with_p + broadcast(fixed[q, a]) * with_q
                line += broadcast(fixed[r, a]) * with_r + broadcast(fixed[s, a]) * with_s
                store(system, a * WIDTH, WIDTH, line)
        # Gaussian elimination gives A = UᵀDU, and U⁻¹D^(−½) turns the draws into the noise.
        for a in range(SIZE):
            pivot = load(system, a * WIDTH, WIDTH) * broadcast(np.float32(1) / system[a, a])
            for b in range(a + 1, SIZE):
                line = load(system, b * WIDTH, WIDTH) - broadcast(system[a, b]) * pivot
                store(system, b * WIDTH, WIDTH, line)
            draws[row, a] /= np.sqrt(system[a, a])
            store(system, a * WIDTH, WIDTH, pivot)
        for a in range(SIZE - 1, -1, -1):
            mean = means[row, a] = system[a, SIZE]
            draw = draws[row, a]
            for b in range(a):
                system[b, SIZE] -= system[b, a] * mean
                draws[row, b] -= system[b, a] * draw


@inlined
def _entry(
    fixed: Floats, weights: Floats, numbers: Ints, values: Floats, j: int, end: int
) -> tuple[int, Floats]:
    """The number of entry j's fixed row, and w·(y, r − b), which is zero from `end` on."""
    entry = min(j, end - 1)
    number = numbers[entry]
    y = load(fixed, number * WIDTH, WIDTH) * load(_FLIP_LAST, 0, WIDTH)
    y += broadcast(values[entry]) * load(_LAST, 0, WIDTH)
    return number, y * broadcast(weights[number] * np.float32(j < end))


@kernel
def predict_rows(found: Floats, rows: Floats, starts: Ints, numbers: Ints, fixed: Floats) -> None:
    """Write x·y + b for each of the rows' entries."""
    zero = broadcast(0)
    for row in range(len(rows)):
        x = load(rows, row * SIZE, SIZE) + load(_LAST, 0, WIDTH)
        for j in range(starts[row], starts[row + 1]):
            terms = x * load(fixed, numbers[j] * WIDTH, WIDTH)
            found[j] = horizontal_sums(terms, zero, zero, zero)[0]


def solve_side(
    ratings: SparseRows,
    fixed: Floats,
    weights: Floats,
    precision: Floats,
    priors: Floats,
    draws: Floats,
) -> tuple[Floats, Floats]:
    """`solve_rows` on every core. The means and the noise overwrite `priors` (Λm) and `draws`."""

    def solve(first: int, last: int) -> None:
        part = ratings.part(first, last)
        solve_rows(priors[first:last], draws[first:last], part, fixed, weights, precision)

    over_ranges(solve, row_ranges(ratings.starts, _ROW_COST))
    return priors, draws


def errors(ratings: SparseRows, rows: Floats, fixed: Floats) -> Floats:
    """x·y + b − r for each rating."""
    found = np.empty_like(ratings.values)
    predict_rows(found, rows, ratings.starts, ratings.columns, fixed)
    found -= ratings.values
    return found


def predict_user(factors: RatingFactors, rated: Ints, values: Floats, wanted: Ints) -> Floats:
    """Solve a user from their `values` for the `rated` products, and predict the `wanted` ones."""
    user, draws = np.zeros((2, 1, SIZE), np.float32)
    if count := len(rated):
        user += factors.prior + math.log(count) * factors.prior_by_count
        user += factors.prior_by_product[rated].sum(axis=0) / math.sqrt(count)
    precision = factors.precision + _OFFSET_ONLY * (count < factors.min_count)
    ratings = SparseRows(np.array([0, count], np.int32), rated, values)
    solve_rows(user, draws, ratings, factors.products, factors.weights, precision)
    found = np.empty(len(wanted), np.float32)
    predict_rows(found, user, np.array([0, len(wanted)], np.int32), wanted, factors.products)
    return found

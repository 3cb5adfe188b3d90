"""Bayesian probabilistic matrix factorisation of standardised ratings, by Gibbs sampling.

As in Macau, each side's rows are Gaussian around a linear function of side features, which here
say how many ratings a row has, and with whom. Both functions, both covariances and the noise are
learnt in the same sweeps, so there is nothing to tune.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.engine.arrays import Doubles, Floats, Ints
from app.engine.ratings.side_features import side_features_of
from app.engine.ratings.solver import SIZE, RatingFactors, as_fixed, errors, solve_side
from app.engine.sparse import SparseRows
from app.engine.threads import serial_blas

_FEWEST_SWEEPS, _MOST_SWEEPS = 40, 120
_WORK = 80_000_000
"""The budget of sweeps times ratings, where each row counts as `_ROW_COST` ratings."""
_ROW_COST = 60
_BURN_IN_SHARE = 0.25
_PRIOR_VARIANCES = np.array([0.1] + [0.03] * (SIZE - 1))
"""The prior's guess at the variance of the offset and of each factor. It counts as SIZE rows."""
_WIDE_FACTOR_VARIANCE, _DENSE_SHARE = 0.4, 0.2
"""In a dense matrix one factor gets a wide prior, so that a few dozen ratings can show two opposed
tastes. In a sparse matrix that factor would fit noise."""
_START_DEVIATION = 0.1
_PRIOR_NOISE, _NOISE_PRIOR_COUNT = 0.7, 12
"""The prior's guess at the variance of the noise, and how many ratings that guess counts as."""
_ENOUGH_PAIRS = 50
"""A row with more pairs of ratings gets little more say in the variance of the first offsets."""
_FEATURE_PENALTY = 50.0
_OVER_RELAXATION = 0.5
"""Each draw leans away from the last one, so that the chain mixes in fewer sweeps."""


@dataclass
class _GibbsSide:
    ratings: SparseRows
    features: Floats
    feature_root: Doubles
    """R, where RRᵀ is the inverse of the features' penalised Gram matrix."""
    rows: Floats
    covariance: Doubles
    prior_covariance: Doubles

    @classmethod
    def of(cls, ratings: SparseRows, features: Floats, rng: np.random.Generator) -> _GibbsSide:
        gram = features.T @ features + _FEATURE_PENALTY * np.eye(features.shape[1])
        root = np.linalg.inv(np.linalg.cholesky(gram)).T.astype(np.float64)
        rows = _START_DEVIATION * rng.standard_normal((len(features), SIZE), np.float32)
        rows[:, 0] = _first_offsets(ratings, rng)
        cells = len(features) * (int(ratings.columns.max(initial=0)) + 1)
        density = len(ratings.values) / max(cells, 1)
        prior = np.diag(_PRIOR_VARIANCES)
        prior[1, 1] += _WIDE_FACTOR_VARIANCE * min(density / _DENSE_SHARE, 1)
        return cls(ratings, features, root, rows, prior, prior)

    def draw(
        self, fixed: Floats, weights: Floats, rng: np.random.Generator
    ) -> tuple[Doubles, Floats]:
        """Draw the regression's coefficients and then the rows. Returns the means of both."""
        root = self.feature_root
        expected = root @ (root.T @ (self.features.T @ self.rows))
        jitter = rng.standard_normal(expected.shape) @ np.linalg.cholesky(self.covariance).T
        coefficients = expected + root @ jitter
        centres = self.features @ coefficients.astype(np.float32)
        residuals = self.rows - centres
        scatter = residuals.T @ residuals + _FEATURE_PENALTY * coefficients.T @ coefficients
        degrees_of_freedom = len(residuals) + len(coefficients) + SIZE
        self.covariance = (scatter + SIZE * self.prior_covariance) / degrees_of_freedom

        precision = np.linalg.inv(self.covariance).astype(np.float32)
        draws = rng.standard_normal(residuals.shape, np.float32)
        means, deviations = solve_side(
            self.ratings, fixed, weights, precision, centres @ precision, draws
        )
        self.rows = means + _OVER_RELAXATION * (means - self.rows)
        self.rows += (1 - _OVER_RELAXATION**2) ** 0.5 * deviations
        return expected, means


def _first_offsets(ratings: SparseRows, rng: np.random.Generator) -> Doubles:
    """Starting offsets with the variance that the data shows. Sweeps are slow to find it.

    Two ratings in one row have the offsets' variance as their expected product.
    """
    counts = ratings.lengths.astype(np.float64)
    row = np.repeat(np.arange(len(counts)), ratings.lengths)
    sums, squares = (np.bincount(row, ratings.values**power, len(counts)) for power in (1, 2))
    pairs = counts * (counts - 1)
    trust = 1 / (pairs + _ENOUGH_PAIRS)
    variance = (trust @ (sums**2 - squares) + _PRIOR_VARIANCES[0]) / (trust @ pairs + 1)
    precision = counts + 1 / max(variance, 0.01)
    offsets: Doubles = sums / precision + rng.standard_normal(len(counts)) / precision**0.5
    return offsets


def fit_bayes(
    users: Ints,
    products: Ints,
    values: Floats,
    product_count: int,
    seed: int,
    on_sweep: Callable[[int, float, float | None], None],
) -> RatingFactors:
    """Each pair occurs once. `on_sweep` gets the sweep, from 1, and its mean squared error."""
    rng = np.random.default_rng(seed)
    # Most reviewers give one rating, which says nothing about their taste. All such users share a
    # last row of zeros, with a noise of its own that takes up their offsets.
    counts = np.bincount(users)
    has_row = counts > 1
    shared_row = int(has_row.sum())
    users = np.where(has_row, has_row.cumsum() - 1, shared_row)[users].astype(np.int32)
    own = users < shared_row
    by_user = SparseRows.from_entries(users[own], products[own], values[own], shared_row)
    by_product = SparseRows.from_entries(products, users, values, product_count)
    with serial_blas():
        features = side_features_of(by_user, by_product.lengths, int((counts > 0).sum()), rng)
        sides = (
            _GibbsSide.of(by_user, features.users, rng),
            _GibbsSide.of(by_product, features.products, rng),
        )
        rows, variances, coefficients, covariance = _sample(*sides, rng, on_sweep)
    precision = np.linalg.inv(covariance)
    priors = (coefficients @ precision).astype(np.float32)
    return RatingFactors(
        products=as_fixed(rows),
        weights=(1 / variances).astype(np.float32),
        precision=precision.astype(np.float32, order="C"),
        prior=-features.user_centre @ priors,
        prior_by_count=priors[0],
        prior_by_product=features.embeddings @ priors[1:],
        min_count=1,
    )


def _sample(
    users: _GibbsSide,
    products: _GibbsSide,
    rng: np.random.Generator,
    on_sweep: Callable[[int, float, float | None], None],
) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    """Posterior means of the products' rows and noise, and the users' coefficients and covariance.

    A product's noise includes the uncertainty of its row, so rating a rare product says little.
    """
    ratings = products.ratings
    is_shared = ratings.columns == len(users.rows)
    work = len(ratings.values) + _ROW_COST * (len(users.rows) + len(products.rows))
    sweeps = int(np.clip(_WORK // work, _FEWEST_SWEEPS, _MOST_SWEEPS))
    burn_in = int(sweeps * _BURN_IN_SHARE)
    noise = shared_noise = _PRIOR_NOISE
    row_sums, variance_sums, kept = np.zeros(products.rows.shape), np.zeros(len(products.rows)), []
    for sweep in range(1, sweeps + 1):
        weights = np.full(len(products.rows), 1 / noise, np.float32)
        coefficients, _ = users.draw(as_fixed(products.rows), weights, rng)
        fixed = as_fixed(np.pad(users.rows, ((0, 1), (0, 0))))
        weights = np.full(len(fixed), 1 / noise, np.float32)
        weights[-1] = 1 / shared_noise
        _, means = products.draw(fixed, weights, rng)

        squares = errors(ratings, products.rows, fixed) ** 2
        noise, shared_noise = _noise(squares[~is_shared]), _noise(squares[is_shared])
        on_sweep(sweep, float(squares.mean()), None)

        if sweep > burn_in:
            row_sums += means
            off = products.rows - means
            of_factors = np.einsum("ij,ij->i", off[:, 1:] @ users.covariance[1:, 1:], off[:, 1:])
            variance_sums += noise + off[:, 0] ** 2 + of_factors
            kept.append((coefficients, users.covariance))
    coefficients, covariance = (np.mean(each, axis=0) for each in zip(*kept, strict=True))
    return row_sums / len(kept), variance_sums / len(kept), coefficients, covariance


def _noise(squares: Floats) -> float:
    total = float(squares.sum()) + _NOISE_PRIOR_COUNT * _PRIOR_NOISE
    return total / (len(squares) + _NOISE_PRIOR_COUNT)

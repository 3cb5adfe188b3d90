import numpy as np
import pytest

from app.engine.ratings.plain import SOLVERS, Cost, until_flat
from app.engine.ratings.solver import SIZE, as_fixed, solve_side
from app.engine.sparse import SparseRows

USERS, PRODUCTS = 90, 70


@pytest.fixture
def problem():
    """A cost, the same cost in plain NumPy, and a place to start."""
    rng = np.random.default_rng(0)
    users, products = np.nonzero(rng.random((USERS, PRODUCTS)) < 0.5)
    stars = rng.normal(size=(USERS, 3)) @ rng.normal(size=(3, PRODUCTS))
    values = (stars[users, products] + rng.normal(0, 0.3, len(users))).astype(np.float32)

    cost = Cost.of(users, products, values, (USERS, PRODUCTS))

    def plain(vectors):
        wrong = (vectors[users] * vectors[USERS + products]).sum(axis=1) - values
        return (wrong**2).sum() / 2 + cost.penalty * (vectors**2).sum() / 2

    start = 0.3 * rng.standard_normal((USERS + PRODUCTS, SIZE), np.float32)
    start[:, 0] = 0
    return cost, plain, start


def test_the_gradient_agrees_with_finite_differences(problem):
    cost, plain, start = problem
    assert cost.value(start) == pytest.approx(plain(start.astype(float)), rel=1e-6)
    gradient = cost.gradient(start)
    for row in range(len(start)):
        nudge = np.zeros(start.shape)
        nudge[row, column := 1 + row % (SIZE - 1)] = 1e-4
        slope = (plain(start + nudge) - plain(start - nudge)) / 2e-4
        assert gradient[row, column] == pytest.approx(slope, abs=1e-3)


@pytest.mark.parametrize("solver", ["gd", "adam"])
@pytest.mark.parametrize("rate", [None, 1e-4, 1e3])
def test_every_solver_descends_to_the_same_cost_from_any_rate(problem, solver, rate):
    cost, plain, start = problem
    *_, (lowest, _) = until_flat(SOLVERS["als"](cost, start, None))
    assert np.abs(cost.gradient(lowest)).max() < 0.01 * np.abs(cost.gradient(start)).max()
    reached, values = zip(*until_flat(SOLVERS[solver](cost, start, rate)), strict=True)
    assert (np.diff(values) <= 0).all()
    assert plain(reached[-1]) == pytest.approx(plain(lowest), rel=1e-3)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 4, 5, 41])
def test_a_row_is_drawn_from_its_exact_posterior(count):
    rng = np.random.default_rng(count)
    fixed = as_fixed(rng.standard_normal((50, SIZE), np.float32))
    weights = rng.uniform(0.5, 2, 50).astype(np.float32)
    precision = np.cov(rng.normal(size=(SIZE, 60))).astype(np.float32)
    pull = rng.standard_normal(SIZE, np.float32)
    numbers, values = rng.permutation(50)[:count], rng.integers(0, 3, count).astype(np.float32)
    copies = np.arange(SIZE).repeat(count), np.tile(numbers, SIZE), np.tile(values, SIZE)
    pulls, draws = np.tile(pull, (SIZE, 1)), np.eye(SIZE, dtype=np.float32)

    ratings = SparseRows.from_entries(*copies, SIZE)
    means, off = solve_side(ratings, fixed, weights, precision, pulls, draws)

    y, b, w = fixed[numbers, :SIZE].astype(float), fixed[numbers, SIZE], weights[numbers]
    covariance = np.linalg.inv(precision + y.T * w @ y)
    assert means[-1] == pytest.approx(covariance @ (pull + w * (values - b) @ y), abs=1e-4)
    assert off.T @ off == pytest.approx(covariance, abs=1e-4)

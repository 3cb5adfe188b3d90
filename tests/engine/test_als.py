from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix
from threadpoolctl import threadpool_limits

from app.engine import threads
from app.engine.als.fit import AlsSettings, fit_als
from app.engine.als.solver import solve_user


def shop(users=60, products=40, dislikes=0.0, seed=0):
    """Dense confidences of users in four groups, each with its own products."""
    rng = np.random.default_rng(seed)
    same = np.arange(users)[:, None] % 4 == np.arange(products) % 4
    taken = rng.random(same.shape) < np.where(same, 0.6, 0.05)
    sign = np.where(rng.random(same.shape) < dislikes, -1, 1)
    return (taken * sign * rng.uniform(0.5, 6, same.shape)).astype(np.float32)


def plain_solve(dense, known, settings):
    weights = np.where(dense == 0, 1, np.abs(dense))
    penalty = settings.regularization * np.eye(known.shape[1])
    rows = zip(weights, dense > 0, strict=True)
    return np.array(
        [np.linalg.solve(known.T * c @ known + penalty, c * p @ known) for c, p in rows]
    )


def plain_loss(dense, factors, settings):
    errors = (dense > 0) - factors.users @ factors.products.T
    squares = (factors.users**2).sum() + (factors.products**2).sum()
    return (
        np.where(dense == 0, 1, np.abs(dense)) * errors**2
    ).sum() + settings.regularization * squares


def fit(dense, settings, **more):
    """The factors, and each iteration's number, training loss and validation loss."""
    steps = []
    factors = fit_als(csr_array(dense), settings, on_iteration=lambda *s: steps.append(s), **more)
    return factors, steps


def predictions(factors):
    return factors.users @ factors.products.T


@pytest.mark.parametrize("dislikes", [0, 0.15])
def test_agrees_with_plain_numpy(dislikes):
    dense, settings = shop(dislikes=dislikes), AlsSettings(4, 2.0, iterations=100)
    products = np.random.default_rng(0).normal(size=(40, 4))
    for _ in range(100):
        users = plain_solve(dense, products, settings)
        products = plain_solve(dense.T, users, settings)
    assert predictions(fit(dense, settings)[0]) == pytest.approx(users @ products.T, abs=0.005)


@pytest.mark.parametrize("dislikes", [0, 0.15])
def test_agrees_with_implicit_to_two_decimals(dislikes):
    peer = pytest.importorskip("implicit.cpu.als")
    dense = shop(dislikes=dislikes)
    start = np.random.default_rng(0).normal(0, 0.1, (40, 4)).astype(np.float32)
    with threadpool_limits(1):
        theirs = peer.AlternatingLeastSquares(4, 2.0, iterations=100, use_cg=False, num_threads=1)
        theirs.item_factors = start.copy()
        theirs.fit(csr_matrix(dense), show_progress=False)
    ours, _ = fit(dense, AlsSettings(4, 2.0, iterations=100), start=start)
    assert predictions(ours) == pytest.approx(theirs.user_factors @ theirs.item_factors.T, abs=5e-3)


@pytest.mark.parametrize("factors", [1, 7, 16, 37])
def test_the_reported_loss_is_the_true_one_and_never_rises(factors):
    dense, settings = shop(dislikes=0.1), AlsSettings(factors, 1.0, iterations=8)
    fitted, steps = fit(dense, settings)
    numbers, losses, _ = zip(*steps, strict=True)
    assert numbers == tuple(range(1, len(steps) + 1))
    assert (np.diff(losses) < 1e-6).all()
    assert losses[-1] * np.abs(dense).sum() == pytest.approx(
        plain_loss(dense, fitted, settings), rel=1e-4
    )


def test_the_eigenvalues_are_the_whole_gram_matrix():
    fitted, _ = fit(shop(), AlsSettings(10, 1.0))
    assert fitted.products.T @ fitted.products == pytest.approx(
        np.diag(fitted.eigenvalues), abs=1e-3
    )
    for array in fitted.users, fitted.products, fitted.eigenvalues:
        assert array.dtype == np.float32
        assert array.flags.c_contiguous


@pytest.mark.parametrize("factors", [3, 16, 37])
@pytest.mark.parametrize("count", [0, 1, 2, 3, 4, 5, 30, 200])
def test_a_user_is_folded_in_as_plain_numpy_does(factors, count):
    settings = AlsSettings(factors, 0.5)
    fitted, _ = fit(shop(100, 200), settings)
    rng = np.random.default_rng(count)
    numbers = rng.permutation(200)[:count].astype(np.int32)
    row = np.zeros((1, 200), np.float32)
    row[0, numbers] = rng.choice([-8, 0.5, 3, 20], count, p=[0.1, 0.1, 0.6, 0.2])
    solved = solve_user(fitted.products, fitted.eigenvalues, numbers, row[0, numbers], 0.5)
    exact = plain_solve(row, fitted.products, settings)[0]
    assert np.linalg.norm(solved - exact) <= 0.005 * np.linalg.norm(exact)


def test_a_dislike_lowers_a_product_that_the_group_likes():
    dense = shop()
    dense[0, 4] = 0
    neutral = predictions(fit(dense, AlsSettings(4, 1.0))[0])[0, 4]
    dense[0, 4] = -30
    assert predictions(fit(dense, AlsSettings(4, 1.0))[0])[0, 4] < neutral / 3
    assert neutral > 0.3


def test_a_seed_gives_the_same_factors_on_any_number_of_threads(monkeypatch):
    matrix, results = csr_array(shop(4_000, 300)), []
    for count, seed in (1, 0), (3, 0), (3, 1):
        monkeypatch.setattr(threads, "cpu_count", lambda count=count: count)
        results.append(fit_als(matrix, AlsSettings(16, 1.0, iterations=3, seed=seed)).products)
    assert np.array_equal(results[0], results[1])
    assert not np.array_equal(results[0], results[2])


def test_the_products_are_the_same_whether_or_not_the_users_are_kept():
    dense, settings = shop(), AlsSettings(4, 1.0)
    whole, part = (fit(dense, settings, keeps_users=keeps)[0] for keeps in (True, False))
    assert np.array_equal(whole.products, part.products)
    assert (len(whole.users), len(part.users)) == (len(dense), 0)


def test_training_stops_when_its_loss_is_flat():
    assert len(fit(shop(), AlsSettings(4, 2.0, iterations=500))[1]) < 50


def test_overfitting_stops_training_at_the_best_held_out_loss():
    dense, settings = shop(200, 80), AlsSettings(24, 0.01, iterations=50)
    hidden = np.random.default_rng(1).random(dense.shape) < 0.2
    past, held = dense * ~hidden, dense * hidden
    start = np.pad(fit(past, AlsSettings(4, 2.0))[0].products, ((0, 0), (0, 20)))
    fitted, steps = fit(past, settings, start=start, held_out=csr_array(held))
    validation = [step[2] for step in steps]
    assert len(steps) == np.argmin(validation) + 3
    scores = predictions(fitted)
    entries = (held * (1 - scores) ** 2 - (held > 0) * scores**2).sum() / held.sum()
    assert entries + (scores**2).sum() / past.sum() == pytest.approx(min(validation), rel=1e-4)


def test_a_warm_start_begins_where_training_ended():
    dense, settings = shop(200, 80), AlsSettings(8, 1.0, iterations=60)
    fitted, cold = fit(dense, settings)
    _, warm = fit(dense, settings, start=fitted.products)
    assert warm[0][1] == pytest.approx(cold[-1][1], rel=1e-3)
    assert len(warm) < len(cold) / 2


def test_a_warm_start_learns_new_products_that_only_new_users_took():
    settings = AlsSettings(8, 1.0)
    start = np.pad(fit(shop(), settings)[0].products, ((0, 10), (0, 0)))
    grown = np.pad(shop(), ((0, 20), (0, 10)))
    grown[60:, 40:] = 4
    assert predictions(fit(grown, settings, start=start)[0])[60:, 40:].min() > 0.8


def test_a_warm_start_recovers_from_factors_that_the_penalty_had_crushed():
    dense, settings = shop(), AlsSettings(4, 2.0, iterations=30)
    crushed = fit(dense, replace(settings, regularization=1e4))[0].products
    assert np.abs(crushed).max() < 1e-3
    warm, cold = fit(dense, settings, start=crushed)[1], fit(dense, settings)[1]
    assert warm[-1][1] == pytest.approx(cold[-1][1], rel=1e-3)


DEGENERATE = {
    "nothing": np.zeros((0, 0)),
    "no users": np.zeros((0, 3)),
    "no products": np.zeros((3, 0)),
    "no events": np.zeros((3, 4)),
    "one event": np.array([[3.0]]),
    "one event among many": np.pad([[3.0]], 4),
    "identical users": np.tile([5.0, 0, 5, 5], (50, 1)),
    "only dislikes": np.full((5, 5), -4.0),
    "huge confidence": shop() * 1e6,
}


@pytest.mark.parametrize("name", DEGENERATE)
@pytest.mark.parametrize("regularization", [0, 0.01, 1e6])
def test_degenerate_input_gives_finite_factors(name, regularization):
    dense = DEGENERATE[name].astype(np.float32)
    for factors in 1, 20:
        settings, start = AlsSettings(factors, regularization, iterations=40), None
        for _ in "cold", "warm":
            fitted, steps = fit(dense, settings, start=start)
            start = fitted.products
            assert predictions(fitted).shape == dense.shape
            assert np.isfinite(predictions(fitted)).all()
            assert np.isfinite([*fitted.eigenvalues, steps[-1][1]]).all()


def test_identical_users_are_predicted_what_they_took():
    fitted, _ = fit(DEGENERATE["identical users"].astype(np.float32), AlsSettings(20, 0.01))
    assert predictions(fitted)[0] == pytest.approx([1, 0, 1, 1], abs=0.01)

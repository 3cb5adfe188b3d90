from dataclasses import replace

import numpy as np
import pytest

from app.domain.events import Kind, Scale
from app.engine import threads
from app.model.file import from_file, to_bytes
from app.model.history import NONE, RATING_STEP
from app.model.ratings import RatingModel, predict_ratings
from app.training.log import Log
from app.training.options import Options
from app.training.ratings import fit_ratings

SOLVERS = ["bayes", "als", "gd", "adam"]


def log_of(users, products, ratings, product_count=None, kind=Kind.RATING):
    count = len(users)
    return Log(
        np.array(users, np.int32),
        np.array(products, np.int32),
        np.full(count, kind, np.int8),
        np.array(ratings, np.float32),
        np.arange(count, dtype=np.int64) + 1,
        np.full(count, NONE, np.int32),
        int(max(users)) + 1,
        product_count or int(max(products)) + 1,
        Scale(),
    )


def fit(log, steps=None, **options):
    return fit_ratings(log, Options(**options), ([] if steps is None else steps).append)


def predict(model, rated, products, kind=Kind.RATING):
    rows = [(product, kind, stars * RATING_STEP, 0, NONE) for product, stars in rated]
    history = np.array(rows, np.int64).reshape(-1, 5)
    return predict_ratings(model, history, np.array(products, np.int32))


def two_camps(users=200, products=40):
    """Even users love even products and hate odd ones, and odd users the other way round."""
    rng = np.random.default_rng(0)
    user, product = np.nonzero(rng.random((users, products)) < 0.5)
    stars = np.where((user + product) % 2, 1, 4) + rng.integers(0, 2, len(user))
    return log_of(user, product, stars, products + 5)


def errors_of_model_and_shrunk_means(log, **options):
    hidden = np.random.default_rng(1).random(len(log)) < 0.2
    past, future = log.part(~hidden), log.part(hidden)
    model = fit(past, **options)
    predicted = np.zeros(len(future))
    for user in np.unique(future.users):
        own, asked = past.users == user, future.users == user
        rated = zip(past.products[own], past.ratings[own], strict=True)
        predicted[asked] = predict(model, rated, future.products[asked])

    def shrunk(keys, values, count):
        return np.bincount(keys, values, count) / (np.bincount(keys, minlength=count) + 8)

    rest = past.ratings - past.ratings.mean()
    by_product = shrunk(past.products, rest, log.product_count)
    by_user = shrunk(past.users, rest - by_product[past.products], log.user_count)
    means = past.ratings.mean() + by_product[future.products] + by_user[future.users]
    return [np.sqrt(np.mean((p - future.ratings) ** 2)) for p in (predicted, means)]


@pytest.fixture(scope="module")
def model():
    return fit(two_camps())


@pytest.mark.parametrize("solver", SOLVERS)
def test_twenty_shoppers_are_enough_to_show_two_camps(solver):
    model = fit(two_camps(20, 16), rating_solver=solver)
    loved, hated = predict(model, [(0, 5), (2, 5), (1, 1), (3, 1)], [4, 5])
    assert loved > hated + 1


def test_no_ratings_give_no_model_and_no_progress():
    steps = []
    assert fit(log_of([0], [0], [0], kind=Kind.PURCHASE), steps) is None
    assert steps == []


@pytest.mark.parametrize("solver", SOLVERS)
def test_each_solver_learns_tastes_that_means_cannot(solver):
    ours, means = errors_of_model_and_shrunk_means(two_camps(), rating_solver=solver)
    assert ours < 0.55 * means


@pytest.mark.parametrize(("reviews", "users"), [(600, 500), (8_000, 6_000), (8_000, 2_500)])
def test_sparse_j_shaped_reviews_are_predicted_as_well_as_by_shrunk_means(reviews, users):
    rng = np.random.default_rng(0)
    products = reviews // 15
    user = np.concatenate([np.arange(users), rng.zipf(1.2, reviews - users) * 7_919 % users])
    product = (products * rng.random(reviews) ** 2).astype(int)
    user, product = np.unique([user, product], axis=1)
    mood = rng.normal(0, 0.5, users)[user] + rng.normal(0, 0.4, products)[product]
    mood += rng.normal(size=len(user))
    stars = 1 + np.searchsorted(np.quantile(mood, [0.09, 0.14, 0.22, 0.4]), mood)
    ours, means = errors_of_model_and_shrunk_means(log_of(user, product, stars))
    assert ours < 1.005 * means


def test_the_choice_of_products_tells_a_taste_that_the_stars_do_not():
    rng = np.random.default_rng(0)
    # Each camp keeps to its half of the first 40 products, and gives them all about three stars.
    chance = np.where(np.arange(400)[:, None] % 2 == np.arange(44) % 2, 0.6, 0.02)
    chance[:, 40:] = 0.6
    user, product = np.nonzero(rng.random(chance.shape) < chance)
    stars = np.where(product < 40, rng.integers(2, 5, len(user)), np.where(user % 2, 1, 5))
    model = fit(log_of(user, product, stars))
    even, odd = (predict(model, [(p, 3) for p in range(c, 24, 2)], [40])[0] for c in (0, 1))
    assert even > odd + 1.5


def test_a_new_rating_counts_at_once_and_the_latest_wins(model):
    liked, hated = predict(model, [(0, 5)], [2, 3]), predict(model, [(0, 1)], [2, 3])
    assert liked[0] > 3.5 > 2.5 > hated[0]
    assert hated[1] > 3.5 > 2.5 > liked[1]
    assert predict(model, [(0, 5), (0, 5), (0, 1)], [2, 3]).tolist() == hated.tolist()


def test_zero_is_a_rating_and_other_events_are_not(model):
    nobody = predict(model, [], [2])
    assert predict(model, [(0, 0)], [2], Kind.PURCHASE) == nobody
    assert predict(model, [(0, 0)], [2]) < nobody - 0.5


def test_unknown_users_and_products_get_means(model):
    assert predict(model, [], [0, 1, 44, NONE]) == pytest.approx([3] * 4, abs=0.4)
    assert predict(model, [(NONE, 5)] * 30, [NONE]) > predict(model, [(NONE, 5)], [NONE])
    assert predict(model, [(0, 5)], []).tolist() == []


def test_predictions_keep_to_the_scale(model):
    predicted = predict(replace(model, low=2.0, high=4.0), [(0, 5), (1, 1), (2, 5)], [4, 5])
    assert predicted.dtype == np.float32
    assert predicted.tolist() == [4, 2]


def test_training_keeps_a_users_latest_rating_of_a_product():
    log = log_of([*range(50)] * 2, [0] * 100, [5] * 50 + [1] * 50)
    assert predict(fit(log.part(np.arange(100)[::-1])), [], [0]) == pytest.approx([1], abs=0.1)


def test_under_the_minimum_count_there_are_only_means():
    log = two_camps()
    log.products[np.flatnonzero(log.products == 0)[4:]] = 2
    model = fit(log, rating_solver="als", rating_min_count=5)
    rated = [(product, 5 - product % 2 * 4) for product in range(4, 20)]
    few, many = (
        predict(model, rated[:n], [0, 2, 3]) - predict(model, [], [0, 2, 3]) for n in (4, 16)
    )
    assert np.ptp(few) < 1e-4
    assert many[1] - 0.8 > many[0] > many[2] + 0.8


@pytest.mark.parametrize("solver", SOLVERS[1:])
@pytest.mark.parametrize("rate", [None, 1e-12, 1e30])
def test_plain_solvers_report_falling_losses_whatever_the_rate(solver, rate):
    steps = []
    fit(two_camps(), steps, rating_solver=solver, rating_learning_rate=rate)
    assert [step.iteration for step in steps] == [None, *range(1, len(steps))]
    validated = [step for step in steps if step.validation_loss is not None]
    assert (np.diff([step.training_loss for step in validated]) < 1e-6).all()
    assert validated[-1].validation_loss < two_camps().ratings.var() / 3


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("users", "products", "stars"),
    [
        ([0], [0], 4),
        ([3], [7], 0),
        (range(30), [0] * 30, 5),
        ([0] * 30, range(30), 2),
        (*np.nonzero(np.ones((20, 5))), 5),
    ],
)
def test_ratings_that_are_all_alike_are_predicted_so(solver, users, products, stars):
    model = fit(log_of(users, products, [stars] * len(users)), rating_solver=solver)
    assert predict(model, [(0, stars)], [0, NONE]) == pytest.approx([stars] * 2, abs=0.05)
    assert np.isfinite(predict(model, [(0, 1), (NONE, 3)], [0, NONE])).all()


def test_the_stored_model_predicts_the_same_and_unrated_products_cost_four_bytes(tmp_path):
    model = fit(replace(two_camps(), product_count=200_000))
    (tmp_path / "model").write_bytes(to_bytes(model))
    assert (tmp_path / "model").stat().st_size < 820_000
    task = [(0, 5), (199_999, 2)], [1, 2, 199_998, NONE]
    stored = from_file(tmp_path / "model", RatingModel)
    assert predict(stored, *task).tolist() == predict(model, *task).tolist()


def test_a_seed_gives_the_same_model_on_any_number_of_threads(monkeypatch):
    log, files = two_camps(4_000, 24), []
    for count in 1, 3:
        monkeypatch.setattr(threads, "cpu_count", lambda count=count: count)
        files.append(fit(log).factors.products)
    assert np.array_equal(*files)

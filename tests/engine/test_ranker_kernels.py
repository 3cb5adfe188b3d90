import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.engine.cooccurrence import Entries, neighbours, within
from app.engine.cosine import closest_with_rotated_ties
from app.engine.mlp import Batch, Mlp, fit_mlp, predict
from app.engine.topk import best


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(-20, 20), max_size=300), st.integers(1, 40), st.sampled_from([1e-6, 1e4])
)
def test_best_is_the_start_of_a_stable_sort(numbers, most, unit):
    values = (np.array(numbers) * unit).astype(np.float32)
    assert best(values, most).tolist() == np.argsort(-values, kind="stable")[:most].tolist()


def test_neighbours_are_the_highest_sums_of_cooccurrence_weights():
    rng = np.random.default_rng(0)
    products, steps = (
        rng.integers(30, size=400, dtype=np.int32),
        np.arange(400, dtype=np.int32) // 2,
    )
    as_source, as_target = rng.random((2, 400), np.float32)
    by_gap = rng.random(7, np.float32)
    first, last = within(np.zeros(400, np.int32), np.full(400, 400, np.int32), 5)
    sums = np.zeros((31, 31))
    for i in range(400):
        for j in range(first[i], last[i]):
            sums[products[i], products[j]] += (
                as_source[i] * as_target[j] * by_gap[3 + steps[j] - steps[i]]
            )
    np.fill_diagonal(sums, 0)
    table = neighbours(
        Entries(products, as_source, as_target, first, last, steps, by_gap), np.full(31, 4)
    )
    assert np.diff(table.starts).tolist() == [4] * 30 + [0]
    assert np.array_equal(table.columns.reshape(30, 4), np.argsort(-sums[:30])[:, :4])
    np.testing.assert_allclose(table.values, -np.sort(-sums[:30])[:, :4].ravel(), rtol=1e-5)


@pytest.mark.parametrize("count", [0, 1, 16, 37])
def test_the_mlp_computes_its_formula(count):
    rng = np.random.default_rng(0)
    w, a, b, v, x = (rng.standard_normal(s, np.float32) for s in (7, (8, 7), 8, 8, (7, count)))
    expected = w @ x + v @ np.maximum(a @ x + b[:, None], 0)
    np.testing.assert_allclose(predict(Mlp(w, a, b, v), x), expected, atol=1e-4)


def batch_by(score):
    rng = np.random.default_rng(0)
    inputs = rng.normal(1, 2, (2_000, 10, 3)).astype(np.float32)
    inputs[:, :, 2] = 0
    picks = (score(inputs) + rng.gumbel(size=(2_000, 10))).argmax(axis=1)
    chosen = np.eye(10, dtype=np.float32)[picks]
    return Batch(inputs, chosen, np.zeros_like(chosen), np.arange(2_000))


def test_learning_finds_the_true_weights_and_keeps_that_of_a_constant_feature():
    batch = batch_by(lambda x: x[:, :, 0] - 0.5 * x[:, :, 1])
    mlp = fit_mlp(batch, batch.users, np.full(3, 0.3, np.float32), 0, 300, 3, 0)
    np.testing.assert_allclose(mlp.linear, [1, -0.5, 0.3], atol=0.06)


def test_the_hidden_layer_learns_what_no_line_can():
    batch = batch_by(lambda x: -2 * np.abs(x[:, :, 0] - 1))
    mlp = fit_mlp(batch, batch.users, np.zeros(3, np.float32), 8, 600, 3, 0)
    left, middle, right = predict(mlp, np.array([[0, 1, 2], [0] * 3, [0] * 3], np.float32))
    assert middle - max(left, right) > 1.3


@pytest.mark.parametrize("count", [1, 40, 128, 700, 20_000])
@pytest.mark.parametrize("levels", [1, 30, 10_000])
def test_the_closest_products_are_those_of_a_full_sort_with_ties_in_ring_order(count, levels):
    rng = np.random.default_rng(count)
    found = (rng.integers(levels + 1, size=count) / levels).astype(np.float32)
    positions, own = rng.random(count), count // 2
    lowered = found * (1 - 0.002 * ((positions - positions[own]) % 1))
    lowered[own] = 0
    expected = -np.sort(-lowered[lowered > 0])[:48]
    assert lowered[closest_with_rotated_ties(found, own, positions, 48)] == pytest.approx(expected)

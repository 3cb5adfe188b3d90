import numpy as np
import pytest

from app.domain.events import Kind
from app.model.history import NONE
from app.training import evaluation
from app.training.answers import Example
from app.training.metrics import hit, ndcg, recall
from app.training.options import Options
from tests.training.shops import NOW, Row, aisles, blank, fewer_folds, log_of

pytestmark = pytest.mark.slow


def evaluate(rows, count=None):
    log = log_of(rows).part(slice(count))
    with fewer_folds():
        return evaluation.evaluate(log, blank(log), Options(), lambda step: None)


def test_the_figures_of_one_list():
    query = Example(0, None, np.array([7, 8, 9]), np.ones(3))
    listed = np.array([1, 8, 2, 3, 4, 5, 6, 10, 11, 12, 7])
    assert ndcg(listed, query) == pytest.approx(0.6309 / (1 + 0.6309 + 0.5), abs=1e-4)
    assert recall(listed, query) == pytest.approx(1 / 3)
    assert (hit(listed, query), hit(listed[2:-1], query)) == (1, 0)


def test_a_shop_with_tastes_is_told_that_the_model_is_better(monkeypatch):
    logs, fit = [], evaluation.fit_ranker
    monkeypatch.setattr(evaluation, "fit_ranker", lambda log, *a: logs.append(log) or fit(log, *a))
    rows = aisles()
    result = evaluate(rows)
    assert logs[0].times.max() < rows[-result.test_events].time
    assert len(logs[0]) == result.training_events == len(rows) - result.test_events
    assert "clearly better" in result.summary
    assert result.ratings is None
    assert list(result.lists.pop("again").methods) == ["model", "favourites"]
    assert list(result.lists.pop("similar").methods) == ["model", "next", "content"]
    assert list(result.lists.pop("together").methods) == ["model", "orders"]
    for figures in result.lists.values():
        model, trending = figures.methods["model"], figures.methods["trending"]
        assert model.ndcg.value - model.ndcg.margin > trending.ndcg.value + trending.ndcg.margin
        assert model.coverage > 3 * trending.coverage


def test_a_shop_with_no_pattern_is_not_told_so():
    rng = np.random.default_rng(0)
    rows = [Row(rng.integers(500), rng.integers(60), time=NOW + 3_000 * n) for n in range(3_000)]
    assert "better" not in evaluate(rows).summary


def test_ratings_get_an_rmse_beside_that_of_the_mean():
    rated = {"kind": Kind.RATING, "order": NONE}
    ratings = evaluate([r._replace(rating=1 + r.product % 5, **rated) for r in aisles()]).ratings
    assert ratings.rmse.value < 0.5 * ratings.rmse_of_mean.value
    assert ratings.rmse_of_mean.value == pytest.approx(2**0.5, abs=0.15)


@pytest.mark.parametrize("count", [0, 1, 40])
def test_too_few_orders_give_no_verdict(count):
    assert "too few" in evaluate(aisles(), count).summary

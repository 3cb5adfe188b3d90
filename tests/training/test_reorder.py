import numpy as np
import pytest

from app.domain.values import DAY
from app.model.history import NONE, PRODUCT, UNDATED
from app.model.lists import AGAIN
from app.model.pipeline import Scorer, rank
from app.model.report import report_of
from app.model.tables import empty_tables
from app.training import learner
from tests.training.shops import NOW, Row, blank_catalogue, fit, query_of, ranking, upside_down

UNTRAINED = None
CYCLES = np.repeat([7, 14, 28, 56], 10)


def bought(product, *days_ago):
    return [Row(0, product, time=NOW - days * DAY) for days in days_ago]


def listed(model, rows):
    rows = sorted(rows, key=lambda row: row.time)
    if model is UNTRAINED:
        query, catalogue = query_of(*rows), blank_catalogue(len(CYCLES))
        query.history[:, PRODUCT] = NONE
        unknown = catalogue._replace(numbers=np.full(len(CYCLES), NONE, np.int32))
        result = rank(AGAIN, Scorer(AGAIN.linear(AGAIN.defaults)), empty_tables(), unknown, query)
    else:
        result = ranking(model, *rows, pipeline=AGAIN)
    assert np.exp(result.log_chances).sum() == pytest.approx(1)
    return result.slots.tolist()


@pytest.fixture(scope="module")
def cycles():
    """A year in which each customer rebuys 15 products at their cycles, and gives some up."""
    rng, rows = np.random.default_rng(0), []
    for user in range(100):
        for product in rng.permutation(len(CYCLES))[:15]:
            given_up = rng.integers(-400, 300)
            days = np.arange(rng.integers(CYCLES[product]), 360, CYCLES[product])
            rows += [Row(user, product, time=NOW - day * DAY) for day in days[days > given_up]]
    return rows


@pytest.fixture(scope="module")
def trained(cycles):
    return fit(cycles)


@pytest.fixture(params=["before any model", "trained"])
def model(request):
    return request.getfixturevalue("trained") if request.param == "trained" else UNTRAINED


def test_planted_cycles_are_learnt_far_better_than_favourites_know_them(trained):
    check = trained.checks["again"]
    assert check.scores["model"] > 1.15 * check.scores["favourites"]
    assert check.gated_to is None


def test_what_is_due_leads_what_was_just_bought_and_what_has_lapsed(model):
    due, just_bought = bought(20, 111, 83, 55, 27), bought(21, 114, 86, 58, 30, 2)
    lapsed = bought(22, 340, 312, 284, 256, 228, 200)
    assert listed(model, due + just_bought + lapsed)[0] == 20


def test_a_regular_purchase_leads_one_that_was_made_once_long_ago(model):
    assert listed(model, bought(0, *range(3, 346, 7)) + bought(30, 300)) == [0, 30]


def test_undated_purchases_are_ordered_by_how_often_they_were_made():
    rows = [Row(0, product, time=UNDATED) for product in (1, 2, 2, 2, 3, 3)]
    assert listed(UNTRAINED, rows) == [2, 3, 1]


def test_a_model_that_is_worse_than_favourites_is_not_served(cycles, monkeypatch):
    monkeypatch.setattr(learner, "_fit", upside_down(AGAIN, "COUNT"))
    model = fit(cycles)
    assert "“Own favourites”, which is served" in report_of(model.checks)["gate"]
    assert listed(model, bought(0, 90, 80, 70) + bought(1, 9) + bought(2, 30, 1)) == [0, 2, 1]

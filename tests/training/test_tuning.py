from dataclasses import replace
from pickle import dumps

import numpy as np
import pytest

from app.engine.mlp import PADDING, predict
from app.engine.threads import serial_blas
from app.model.history import PRODUCT, UNDATED
from app.model.lists import ANY, BASKET, NEW, PIPELINES
from app.model.personal.candidates import scorer_of
from app.model.pipeline import FeatureGroup, Scorer, rank
from app.model.ranker import FactorSettings
from app.training.answers import Example, examples_of
from app.training.learner import batch_of, learn
from app.training.splits import split_latest
from app.training.tables.content import describe
from app.training.timeline import timeline_of
from app.training.tuning import folds_of
from tests.training.shops import AISLE, aisles, blank, fewer_folds, log_of, query_of

LOG = log_of(aisles())
FIXED = FactorSettings(factors=8, regularization=5, alpha=2, iterations=None, seed=0)


@pytest.fixture(scope="module", autouse=True)
def quickly():
    with fewer_folds(), serial_blas():
        yield


@pytest.fixture(scope="module")
def folds():
    return folds_of(timeline_of(LOG, 0), describe(blank(LOG)), FIXED)[0]


@pytest.mark.parametrize("dated", [True, False])
def test_nothing_from_the_held_out_steps_reaches_the_features_that_predict_it(dated):
    log = LOG if dated else log_of([row._replace(time=UNDATED) for row in aisles()])
    timeline, altered = timeline_of(log, 0), timeline_of(log, 0)
    later = split_latest(timeline, 0, 10_000).held_out
    altered.products[later] = np.random.default_rng(0).integers(300, size=later.sum())
    a, b = (folds_of(each, describe(blank(log)), FIXED)[0]["new"] for each in (timeline, altered))
    assert len(a) > 1
    assert [dumps(fold.tables) for fold in a] == [dumps(fold.tables) for fold in b]
    assert dumps(a[-1].examples) != dumps(b[-1].examples)


def test_a_query_shows_only_what_came_before_its_targets():
    rows = [row._replace(product=row.order % 300) for row in aisles()[::3]]
    split = split_latest(timeline_of(log_of(rows), 0), 0, 10_000)
    assert split.past.times.max() < split.whole.times[split.held_out].min()
    examples = list(examples_of(ANY, split, describe(blank(LOG)), 0))
    assert len(examples) > 100
    for shopper, query, targets, *_ in examples:
        own = [row.product for row in rows if row.user == shopper]
        assert query.history[:, PRODUCT].tolist() == own[: len(query.history)]
        assert targets[0] == own[len(query.history)]


def test_queries_cover_pages_first_orders_and_shoppers_with_no_history(folds):
    def shapes(pipeline):
        asked = (each.query for fold in folds[pipeline.name] for each in fold.examples)
        return {(len(query.history) > 0, len(query.page) > 0) for query in asked}

    assert shapes(NEW) >= {(True, False), (True, True), (False, False)}
    assert shapes(BASKET) == {(True, False), (False, True)}


@pytest.mark.parametrize("name", PIPELINES)
def test_training_and_serving_score_a_query_identically(folds, name):
    pipeline, fold = PIPELINES[name], folds[name][-1]
    # A baseline of no worth, so that the gate lets the learned weights through.
    pipeline = replace(pipeline, baselines={"rare": {"SHOPPER_COUNT": -1}})
    weights, _ = learn(pipeline, folds[name], 0)
    assert len(weights.mlp.hidden)
    scorer = scorer_of(pipeline, fold.tables, weights)
    for example in fold.examples[:20]:
        batch = batch_of(pipeline, [fold._replace(examples=[example])], weights, 0)
        served = rank(pipeline, scorer, fold.tables, fold.catalogue, example.query)
        scores = dict(zip(served.slots.tolist(), served.scores.tolist(), strict=True))
        if targets := [scores[each] for each in example.targets.tolist() if each in scores]:
            in_training = predict(weights.mlp, batch.features[0].T.copy())
            assert np.isin(in_training[batch.offsets[0] > PADDING], served.scores).all()
            assert in_training[batch.labels[0] > 0].tolist() == targets
        else:
            assert not len(batch)


def test_a_source_and_a_feature_in_plain_numpy_are_learnt_from(folds):
    def aisle_of_the_page(request):
        first = request.query.page[0] // AISLE * AISLE
        return np.setdiff1d(np.arange(first, first + AISLE), request.query.page)

    def is_a_leader(request, slots):
        return (slots % AISLE < 3)[None]

    plain = replace(
        PIPELINES["together"],
        sources=(aisle_of_the_page,),
        features=(FeatureGroup(["LEADER"], is_a_leader),),
        defaults={"LEADER": -0.1},
        baselines={"orders": {"LEADER": -1}},
        fixed=(),
    )
    fold = folds["together"][0]
    leaders = [
        Example(n, query_of(page=[n]), n // AISLE * AISLE + np.arange(3), np.ones(3, np.float32))
        for n in range(300)
        if n % AISLE >= 3
    ]
    weights, check = learn(plain, [fold._replace(examples=leaders)], 0)
    served = rank(plain, Scorer(weights), fold.tables, fold.catalogue, query_of(page=[47]))
    assert check.gated_to is None
    assert sorted(served.slots[:3]) == [40, 41, 42]

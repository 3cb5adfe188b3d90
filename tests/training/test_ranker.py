from pickle import dumps

import numpy as np
import pytest

from app.domain.events import Kind
from app.domain.values import DAY
from app.model.file import to_bytes
from app.model.history import NONE, UNDATED
from app.model.lists import ANY, BASKET, NEW
from app.model.personal.ranking import score
from app.model.report import report_of
from app.model.tables import Item
from app.training import learner
from app.training.options import Options
from app.training.timeline import timeline_of
from tests.training.shops import (
    AISLE,
    NOW,
    Row,
    aisles,
    fit,
    log_of,
    ranking,
    top,
    two_tastes,
    upside_down,
)

pytestmark = pytest.mark.slow

ROWS = aisles()
CRAWLER = 300


@pytest.fixture(scope="module")
def ranker():
    return fit(ROWS)


def stages(rows, previous, options=None):
    steps = []
    return fit(rows, options, previous, steps.append), {step.stage for step in steps}


def shopper_counts(ranker):
    return ranker.tables.arrays.items[:-1, Item.SHOPPER_COUNT]


def share_in_own_aisle(ranker, rows):
    """Of the top fives of the first 30 users."""
    lists = {
        user: top(ranker, *(row for row in rows if row.user == user), k=5) for user in range(30)
    }
    return np.mean([p // AISLE == user % 15 for user, listed in lists.items() for p in listed])


def test_the_ranker_beats_the_plain_lists_on_the_shops_latest_orders(ranker):
    assert set(ranker.checks) == {"new", "any", "basket", "again", "similar", "together"}
    for check in map(ranker.checks.get, ("new", "any", "basket")):
        assert check.scores["model"] > 3 * max(
            check.scores["trending"], check.scores["best_sellers"]
        )
        assert check.gated_to is None
    assert sum(ranker.reliance.values()) == pytest.approx(1)


def test_a_seed_gives_one_model(ranker):
    assert dumps(fit(ROWS)) == dumps(ranker)


@pytest.mark.parametrize(
    "rows",
    [
        [Row(0, 0)],
        [Row(0, 0, time=UNDATED)],
        [Row(user, p, time=NOW + p) for user in range(300) for p in range(4)],
        [Row(0, 0, time=NOW + n * DAY) for n in range(300)],
        [row._replace(kind=Kind.DISLIKE, order=NONE) for row in ROWS[:600]],
        [row._replace(kind=Kind.VIEW, order=NONE) for row in ROWS[:600]],
        [row._replace(kind=Kind.RATING, rating=row.product % 6, order=NONE) for row in ROWS[:600]],
        [row._replace(user=NONE) for row in ROWS[:600]],
        [row._replace(time=UNDATED, order=NONE) for row in ROWS[:600]],
    ],
)
def test_a_degenerate_shop_gives_finite_numbers(rows):
    for ranker in (first := fit(rows)), fit(rows, previous=first):
        assert to_bytes(ranker)
        for pipeline in NEW, ANY, BASKET:
            scores = score(
                ranking(ranker, rows[0], pipeline=pipeline), np.arange(len(ranker.trend))
            )
            assert np.isfinite(scores).all()


def test_anonymous_baskets_teach_what_goes_together():
    ranker = fit([row._replace(user=NONE) for row in ROWS])
    assert {p // AISLE for p in top(ranker, page=[61], pipeline=BASKET)} == {3}


def test_set_options_are_obeyed_and_losses_are_reported():
    steps = []
    ranker = fit(
        ROWS, Options(factors=5, regularization=3, alpha=7, iterations=2), None, steps.append
    )
    assert ranker.tables.arrays.factors.shape == (300, 5)
    assert (ranker.tables.arrays.regularization, ranker.tables.arrays.alpha) == (3, 7)
    losses = [step for step in steps if step.iteration]
    assert [step.iteration for step in losses] == [1, 2]
    assert all(step.training_loss > 0 and step.validation_loss > 0 for step in losses)


def test_routine_training_keeps_the_weights_and_learns_a_new_product(ranker):
    fresh = [Row(user, p, order=2_000 + user) for user in range(8) for p in (299, 300)]
    again, seen = stages(ROWS + fresh, ranker)
    assert "Tuning the ranker" not in seen
    assert all(again.scorers[name].weights is each.weights for name, each in ranker.scorers.items())
    assert 300 in top(again, page=[299], pipeline=BASKET, k=3)


@pytest.mark.parametrize(
    ("more", "options"),
    [
        (two_tastes(), None),
        ([Row(0, 0, time=NOW + n * DAY) for n in range(9)], None),
        ([Row(0, 0, Kind.VIEW)], None),
        ([], Options(factors=3)),
    ],
)
def test_tuning_is_due_after_growth_a_week_a_new_kind_or_new_options(more, options):
    assert "Tuning the ranker" in stages(two_tastes() + more, fit(two_tastes()), options)[1]


def test_a_ranker_that_is_worse_than_trending_is_not_served(monkeypatch):
    monkeypatch.setattr(learner, "_fit", upside_down(ANY, "TREND"))
    for other in "favourites", "best_sellers":
        monkeypatch.delitem(ANY.baselines, other)
    ranker = fit(aisles(2_000, count=2))
    assert "with repeats” than the plain list “Trending”" in report_of(ranker.checks)["gate"]
    assert top(ranker, ROWS[0], pipeline=ANY) == np.argsort(-ranker.trend)[:10].tolist()


def test_an_old_export_followed_by_todays_order_keeps_its_trends_and_its_validation(ranker):
    rows = [*ROWS, Row(0, 19, time=NOW + 1_000 * DAY, order=9_999)]
    later = fit(rows)
    assert np.corrcoef(later.trend, ranker.trend)[0, 1] > 0.98
    assert later.trend.sum() > 0.7 * ranker.trend.sum()
    assert later.checks["any"].questions > 0.8 * ranker.checks["any"].questions
    assert share_in_own_aisle(later, rows) > 0.95


@pytest.mark.parametrize("today", [[], [Row(0, 19)]])
@pytest.mark.parametrize("change", [{}, {"order": NONE}])
def test_an_undated_file_is_tuned_on_and_ranks_by_its_sales(change, today):
    rows = [row._replace(time=UNDATED, **change) for row in ROWS]
    ranker = fit(rows + today)
    assert ranker.checks["new"].questions > 5
    assert share_in_own_aisle(ranker, rows) > 0.95
    assert np.mean([product % AISLE < 4 for product in top(ranker)]) >= 0.8


def test_a_crawler_that_viewed_everything_does_not_bend_the_model():
    views = [row._replace(kind=Kind.VIEW, time=row.time - 60, order=NONE) for row in ROWS]
    crawl = [Row(CRAWLER, n * 7 % 300, Kind.VIEW, time=NOW - n) for n in range(6_000)]
    clean, crawled = fit(ROWS + views), fit(ROWS + views + crawl)
    np.testing.assert_allclose(crawled.trend, clean.trend, atol=0.02 * clean.trend.max())
    assert np.array_equal(shopper_counts(crawled), shopper_counts(clean))
    assert share_in_own_aisle(crawled, ROWS) > 0.95


def test_an_order_of_a_thousand_lines_does_not_bend_the_model():
    ranker = fit(ROWS + [Row(CRAWLER, product, order=9_999) for product in range(1_000)])
    assert share_in_own_aisle(ranker, ROWS) > 0.95
    assert max(top(ranker)) < 300
    assert {p // AISLE for p in top(ranker, page=[61], pipeline=BASKET)} == {3}


@pytest.mark.parametrize("time", [UNDATED, None])
def test_arbitrary_products_are_ordered_better_than_by_best_sellers_on_dense_data(time):
    rng = np.random.default_rng(0)
    liking = rng.normal(size=(150, 3)) @ rng.normal(size=(3, 600)) + rng.normal(size=600)
    taken = np.argsort(-liking - rng.gumbel(size=liking.shape))[:, :200]
    taken = rng.permuted(taken, axis=1)
    rows = [
        [Row(user, p, time=NOW + n * DAY if time is None else time) for n, p in enumerate(own[50:])]
        for user, own in enumerate(taken)
    ]
    ranker = fit([row for own in rows for row in own])
    wins = []
    for own, products in zip(rows, taken, strict=True):
        result = ranking(ranker, *own)
        scores = score(result, np.arange(600))
        hidden, never = products[:50], np.setdiff1d(np.arange(600), products)
        for keep in np.ones(600, bool), ~np.isin(np.arange(600), result.slots):
            a, b = hidden[keep[hidden]], never[keep[never]]
            wins.append(
                [(each[a, None] > each[b]).sum() for each in (scores, shopper_counts(ranker))]
            )
    everywhere, beyond_the_candidates = np.sum(wins[::2], axis=0), np.sum(wins[1::2], axis=0)
    assert everywhere[0] > 1.1 * everywhere[1]
    assert beyond_the_candidates[0] > 1.1 * beyond_the_candidates[1]


@pytest.mark.parametrize("pages", [[299, 299, 299], [0, 299]])
def test_thousands_of_passing_guests_do_not_push_a_product_into_customers_lists(pages):
    guests = [
        Row(CRAWLER + guest, product, Kind.VIEW, time=NOW - 9 * guest + n)
        for guest in range(3_000)
        for n, product in enumerate(pages)
    ]
    ranker = fit(ROWS + guests)
    assert share_in_own_aisle(ranker, ROWS) > 0.95
    assert 299 not in top(ranker) + top(ranker, Row(0, 0))


def test_a_dislike_that_a_purchase_followed_is_not_learnt_from():
    disliked = [Row(user, 0, Kind.DISLIKE) for user in range(3)]
    later = [Row(0, 0, time=NOW + 1), Row(1, 0, Kind.RATING, 1, NOW + 1), Row(2, 0, time=NOW - 1)]
    timeline = timeline_of(log_of(disliked + later), 0)
    assert timeline.users[timeline.kinds == Kind.DISLIKE].tolist() == [1, 2]


def test_purchases_in_one_second_are_a_basket_and_undated_ones_are_not():
    def steps(*rows):
        return len(set(timeline_of(log_of(rows), 0).steps))

    assert steps(Row(0, 0), Row(0, 1, Kind.VIEW), Row(0, 2)) == 2
    assert steps(Row(0, 0, order=1), Row(0, 1, order=2), Row(0, 2, order=1)) == 2
    assert steps(Row(0, 0, time=UNDATED), Row(0, 1, time=UNDATED)) == 2
    assert steps(Row(0, 0), Row(1, 1)) == 2

from dataclasses import replace

import numpy as np
import pytest

from app.domain.events import Kind, Scale
from app.domain.products import Product
from app.domain.values import DAY
from app.engine.mlp import linear_mlp, predict
from app.model.file import from_file, to_bytes
from app.model.history import NONE, UNDATED
from app.model.lists import ANY, BASKET, NEW
from app.model.personal.candidates import CANDIDATES, pre_rank, scorer_of
from app.model.personal.profile import MOST_EVENTS
from app.model.personal.ranking import explain, is_linked_to_shopper, score
from app.model.personal.user_features import user_features_of
from app.model.pipeline import Scorer
from app.model.ranker import Ranker
from app.model.reasons import Reason
from tests.training.shops import AISLE, NOW, Row, aisles, fit, ranking, top, two_tastes

FIRST, SECOND = set(range(6)), set(range(6, 12))


@pytest.fixture(scope="module")
def ranker():
    described = [Product(str(n), title=f"kind{n % 7} aisle{n // AISLE}") for n in range(300)]
    return fit(aisles(), products=described)


@pytest.fixture(scope="module")
def tiny():
    return fit(two_tastes())


def everything(ranker):
    return np.arange(len(ranker.trend), dtype=np.int32)


@pytest.mark.parametrize("time", [NOW, UNDATED])
@pytest.mark.parametrize(
    "taught", [{}, {"kind": Kind.VIEW}, {"kind": Kind.CART}, {"kind": Kind.RATING, "rating": 5}]
)
def test_a_tiny_shop_gives_the_obvious_answer_for_every_kind_of_event(taught, time):
    ranker = fit(two_tastes(time=time, **taught))
    for user in range(12):
        own = [row for row in two_tastes(time=time) if row.user == user]
        assert top(ranker, *own, k=1) == [6 * (user % 2) + user // 2]
    for kind, rating in (Kind.PURCHASE, 0), (Kind.VIEW, 0), (Kind.CART, 0), (Kind.RATING, 4):
        assert set(top(ranker, Row(0, 7, kind, rating), k=5)) <= SECOND
    assert set(top(ranker, page=[2], pipeline=BASKET, k=5)) == FIRST - {2}


def test_a_tiny_shops_orders_outweigh_a_catalogue_that_cuts_across_them():
    described = [Product(str(n), f"Product {n}", (f"aisle {n % 3}",)) for n in range(12)]
    for time in NOW, UNDATED:
        assert set(top(fit(two_tastes(time=time), products=described), Row(0, 7), k=5)) < SECOND


def test_the_newest_event_counts_at_once(tiny):
    before = Row(0, 0, time=NOW - DAY)
    assert set(top(tiny, before, k=5)) < FIRST
    assert set(top(tiny, before, Row(0, 6, time=NOW + 60), k=5)) < SECOND
    assert set(top(tiny, before, page=[6], k=5)) < SECOND


@pytest.mark.parametrize("reloads", [1, 10, 2 * MOST_EVENTS])
def test_a_purchase_outweighs_a_later_view_however_often_it_is_reloaded(tiny, reloads):
    listed = top(tiny, Row(0, 0), *(Row(0, 6, Kind.VIEW, time=NOW + 1 + n) for n in range(reloads)))
    assert set([product for product in listed if product != 6][:5]) < FIRST


@pytest.mark.parametrize("turned_down", [(Kind.DISLIKE, 0), (Kind.RATING, 1)])
def test_a_dislike_or_a_low_rating_steers_away(tiny, turned_down):
    assert set(top(tiny, Row(0, 0, *turned_down), k=6)) == SECOND
    assert set(top(tiny, Row(0, 0), Row(0, 0, *turned_down, NOW + 1), k=6)) == SECOND


def test_one_star_does_not_recommend_the_sequel_even_where_those_who_gave_it_went_on_to_it():
    rng = np.random.default_rng(0)
    rows = [
        Row(
            user,
            film + part,
            Kind.RATING,
            5 if part or rng.random() < 0.4 else 1,
            NOW + (user + 100 * n) * 3_600 + part,
        )
        for user in range(400)
        for n, film in enumerate(2 * rng.permutation(30)[:5])
        for part in range(2)
    ]
    ranker = fit(rows)
    assert top(ranker, Row(0, 0, Kind.RATING, 5), k=1) == [1]
    assert 1 not in top(ranker, Row(0, 0, Kind.RATING, 1), k=30)


def test_a_rating_is_read_against_the_shops_scale():
    ranker = fit(two_tastes(), scale=Scale(1, 10))
    assert set(top(ranker, Row(0, 0, Kind.RATING, 4), k=5)) < SECOND
    assert set(top(ranker, Row(0, 0, Kind.RATING, 9), k=5)) < FIRST


def test_what_is_excluded_depends_on_the_list(tiny):
    rows = Row(0, 0), Row(0, 1, Kind.RATING, 5), Row(0, 2, Kind.DISLIKE), Row(0, 3, Kind.VIEW)
    assert set(top(tiny, *rows, page=[4], k=12)) == {3, 5} | SECOND
    assert set(top(tiny, *rows, page=[4], k=12, pipeline=ANY)) == {0, 1, 3, 5} | SECOND


def test_old_events_of_a_long_history_still_exclude_their_products(ranker):
    views = [Row(0, 2 + n % 18, Kind.CART) for n in range(2 * MOST_EVENTS)]
    listed = top(ranker, Row(0, 0), Row(0, 1, Kind.DISLIKE), *views, k=CANDIDATES)
    assert len(listed) == CANDIDATES
    assert not {0, 1} & set(listed)


def test_a_long_cart_is_excluded_whole(ranker):
    assert sorted(top(ranker, page=range(290), pipeline=BASKET, k=99)) == [*range(290, 300)]


def test_unknown_products_change_nothing(ranker):
    known = Row(0, 3, time=NOW - 9 * DAY), Row(0, 5, time=NOW - DAY)
    assert top(ranker, known[0], Row(0, NONE, time=NOW - 2 * DAY), known[1]) == top(ranker, *known)
    assert top(ranker, Row(0, NONE)) == top(ranker)


@pytest.mark.parametrize(
    "rows",
    [
        [Row(0, 41), Row(0, 42)],
        [Row(0, 41, Kind.VIEW), Row(0, 42, Kind.VIEW, time=NOW + 9)],
        [Row(0, 41, time=NOW + 400 * DAY)],
    ],
)
def test_a_newcomer_gets_their_aisle(ranker, rows):
    assert {product // AISLE for product in top(ranker, *rows)} == {2}


def test_one_sale_does_not_make_a_page_lose_its_catalogue_neighbours_to_best_sellers():
    rng = np.random.default_rng(0)
    appeal = 1 / np.arange(1, 101)
    rows = [
        Row(order // 2, product, time=NOW - 3_600 * order, order=order)
        for order in range(1_200)
        for product in rng.choice(100, 4, replace=False, p=appeal / appeal.sum())
    ]
    titles = [f"range{n % 20} {n}" for n in range(100)] + ["range19 new"]
    first_sale = [Row(0, product, order=9_999) for product in (0, 1, 100)]
    ranker = fit(rows + first_sale, products=[Product(title, title) for title in titles])
    assert len(set(top(ranker, page=[100], k=5)) & set(range(19, 100, 20))) >= 3


def test_scores_are_one_order_with_the_candidates_on_top(ranker):
    result = ranking(ranker, Row(0, 3), Row(0, 5, time=NOW + 1))
    scores = score(result, everything(ranker))
    assert np.isfinite(scores).all()
    assert (np.diff(result.scores) <= 0).all()
    assert np.array_equal(scores[result.slots], result.scores)
    assert np.delete(scores, result.slots).max() < result.scores[-1]
    some = np.array([299, 7, 150], np.int32)
    assert np.array_equal(score(result, some), scores[some])


def test_with_few_popular_products_the_links_still_find_the_top_ten(ranker):
    weights, pre_ranker = ranker.scorers["new"]
    few = {"new": Scorer(weights, pre_ranker._replace(popular=pre_ranker.popular[:2]))}
    for product in range(0, 300, 17):
        rows = Row(0, product, time=NOW - DAY), Row(0, product + 1)
        found = top(replace(ranker, scorers=few), *rows, k=CANDIDATES)
        assert found[:10] == top(ranker, *rows)
        assert len(set(found) | {product, product + 1}) == len(found) + 2


def test_the_pre_ranker_score_is_its_weights_times_the_features(ranker):
    rows = Row(0, 3), Row(0, 90, Kind.DISLIKE), Row(0, 5, Kind.CART), Row(0, 44, time=NOW + 1)
    for pipeline in NEW, ANY, BASKET:
        request, products = ranking(ranker, *rows, pipeline=pipeline).request, everything(ranker)
        shopper = user_features_of(request)
        pre_ranker = pre_rank(
            ranker.tables.arrays.embeddings, request.pre_ranker, shopper, products
        )
        linear = linear_mlp(ranker.scorers[pipeline.name].weights.linear)
        plain = predict(linear, pipeline.feature_matrix(request, products))
        np.testing.assert_allclose(np.diff(pre_ranker), np.diff(plain), atol=0.01)


@pytest.mark.parametrize(
    ("feature", "reasons", "because_of"),
    [
        ("NEXT_RECENT", {Reason.BOUGHT_NEXT, Reason.BOUGHT_TOGETHER}, 41),
        ("FACTOR_SCORE", {Reason.BOUGHT_NEXT, Reason.BOUGHT_TOGETHER}, 41),
        ("CONTENT_LINK_RECENT", {Reason.ALIKE}, 41),
        ("TREND", {Reason.TRENDING}, NONE),
    ],
)
def test_the_reason_follows_the_features_that_did_the_most(ranker, feature, reasons, because_of):
    loud = replace(ranker, scorers={"new": scorer_of(NEW, ranker.tables, NEW.linear({feature: 5}))})
    result = ranking(loud, Row(0, 41, time=NOW - 9 * DAY))
    (reason,), (cause,) = explain(result, ranker.reasons, result.slots[:1])
    assert reason in reasons
    assert cause == because_of


def test_every_reason_is_true_and_most_name_a_product_that_the_shopper_liked(ranker):
    rows = aisles()
    sales, named = np.bincount([row.product for row in rows]), []
    bought = [[row for row in rows if row.product == product] for product in range(300)]
    for user in range(20):
        own = [row for row in rows if row.user == user]
        regretted = [Row(user, row.product, Kind.RATING, 1, NOW + 1) for row in own[:1]]
        reloaded = [row._replace(kind=Kind.VIEW, time=NOW + 2) for row in regretted]
        result = ranking(ranker, *own, *regretted, *reloaded)
        for product, reason, cause in zip(
            result.slots, *explain(result, ranker.reasons, result.slots), strict=True
        ):
            if cause != NONE:
                assert cause in {row.product for row in own} - {own[0].product}
            pairs = [(a, b) for a in bought[cause] for b in bought[product] if a.user == b.user]
            if reason == Reason.BOUGHT_TOGETHER:
                assert any(a.order == b.order for a, b in pairs)
            elif reason == Reason.BOUGHT_NEXT:
                assert any(a.time < b.time for a, b in pairs)
            elif reason == Reason.SIMILAR:
                assert pairs
            elif reason == Reason.BEST_SELLER:
                assert sales[product] > np.median(sales)
            elif reason == Reason.TRENDING:
                assert ranker.trend[product] > np.median(ranker.trend)
        named += list(explain(result, ranker.reasons, result.slots[:5])[1] != NONE)
    assert np.mean(named) > 0.8


def test_only_linked_products_are_tied_to_the_shopper(tiny):
    tied = is_linked_to_shopper(
        ranking(tiny, Row(0, 0), Row(0, 6, Kind.DISLIKE)), tiny.reasons, everything(tiny)
    )
    assert set(np.flatnonzero(tied)) - {6} == FIRST


def test_the_shoppers_own_products_are_explained_as_such(tiny):
    result = ranking(tiny, Row(0, 0), Row(0, 1, Kind.CART), pipeline=ANY)
    reasons, sources = explain(result, tiny.reasons, np.array([0, 1], np.int32))
    assert reasons.tolist() == [Reason.BUY_AGAIN, Reason.SEEN]
    assert sources.tolist() == [NONE, NONE]


def test_an_explanation_does_not_depend_on_what_else_is_explained(ranker):
    result = ranking(ranker, Row(0, 3, time=NOW - DAY), Row(0, 41))
    first = result.slots[:10]
    for few, many in zip(
        explain(result, ranker.reasons, first),
        explain(result, ranker.reasons, everything(ranker)),
        strict=True,
    ):
        assert np.array_equal(few, many[first])


def test_a_stored_ranker_ranks_as_the_trained_one(ranker, tmp_path):
    (tmp_path / "ranker").write_bytes(to_bytes(ranker))
    stored = from_file(tmp_path / "ranker", Ranker)
    assert stored.checks == ranker.checks
    for pipeline in NEW, ANY, BASKET:
        a, b = (ranking(each, Row(0, 3), pipeline=pipeline) for each in (ranker, stored))
        assert np.array_equal(score(a, everything(ranker)), score(b, everything(ranker)))

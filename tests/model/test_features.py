"""Every feature beside its definition in docs/models.md, written in plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest

from app.domain.events import Kind
from app.domain.products import Product
from app.domain.values import DAY
from app.engine.embeddings import UNIT
from app.model.history import NONE
from app.model.lists import NEW
from app.model.personal.features import FIRST_COSINE
from app.model.ranker import FactorSettings
from app.model.request import Request
from app.model.tables import LINK_TABLES, Exposure
from app.training.tables.content import describe
from app.training.tables.fit import fit_tables
from app.training.timeline import timeline_of
from tests.training.shops import NOW, Row, aisles, log_of, query_of

COUNT = 41
PRICES = 2.0 + np.arange(COUNT) % 9
HANDICAPS = np.arange(COUNT + 1, dtype=np.float32) % 2
SHOP = [
    *aisles(300, count=2),
    *(Row(user, p, order=900 + user) for user in range(80, 300) for p in (18, 19)),
    *(Row(user, p, time=NOW - 9 + p % 2) for user in range(300, 400) for p in (36, 37)),
    *(Row(user, user % 7, Kind.RATING, 1 + user % 5, NOW - DAY + 1) for user in range(60)),
    Row(4, 40, time=NOW - 7),
    Row(3, 8, Kind.DISLIKE, time=NOW - 5),
]
STEPS = [
    [Row(0, 3, time=NOW - 20 * DAY, order=1), Row(0, 21, time=NOW - 20 * DAY, order=1)],
    [Row(0, 25, Kind.DISLIKE, time=NOW - 9 * DAY)],
    [Row(0, 3, time=NOW - 8 * DAY)],
    [Row(0, 36, Kind.CART, time=NOW - 4 * DAY)],
    [Row(0, 6, Kind.VIEW, time=NOW - 2 * DAY)],
]
PAGE = [40, 18]


def weight_of(row):
    if row.kind == Kind.RATING:
        return np.interp(row.rating, [0, 2.5 - 1e-9, 2.5, 4], [-1, 0, 0.25, 1])
    return {Kind.PURCHASE: 1, Kind.CART: 0.5, Kind.VIEW: 0.15, Kind.DISLIKE: -1}[row.kind]


def per_product(rows, values):
    return np.bincount([row.product for row in rows], values, COUNT)


def squashed(sums):
    return np.log1p(300 * sums)


def shopper_counts():
    vetoed = {(row.user, row.product) for row in SHOP if weight_of(row) < 0}
    return np.bincount([product for _, product in {(r.user, r.product) for r in SHOP} - vetoed])


def item_reference(arrays):
    weights = np.array([max(weight_of(row), 0) for row in SHOP])
    days = np.array([(NOW - row.time) / DAY for row in SHOP])
    lines = np.bincount([row.order for row in SHOP if row.order != NONE])
    sizes = np.array([1 if row.order == NONE else lines[row.order] for row in SHOP])
    shoppers, totals = shopper_counts(), per_product(SHOP, weights)
    repeats = np.maximum(totals - shoppers, 0)
    usual = repeats.sum() / (totals.sum() + 1)
    oldest = np.array([days[[row.product == p for row in SHOP]].max() for p in range(COUNT)])
    opinions = [row for row in SHOP if row.kind in (Kind.RATING, Kind.DISLIKE)]
    marks = np.array([row.rating * 4 / 5 for row in opinions])
    norms = np.linalg.norm(arrays.factors, axis=1)

    def relative(counts):
        return np.log((counts + 0.3) / (counts.mean() + 0.3))

    def sales(half_life):
        return relative(per_product(SHOP, weights * sizes**-0.3 * 0.5 ** (days / half_life)))

    return {
        "SURGE": sales(1.5),
        "TREND": sales(8),
        "SEASON": sales(40),
        "SHOPPER_COUNT": relative(shoppers),
        "REPEAT_RATE": np.log(((repeats + 5 * usual) / (totals + 5) + 0.02) / (usual + 0.02)),
        "AGE": np.log((oldest + 1) / (oldest.max() + 1)),
        "MEAN_RATING": per_product(opinions, marks - marks.mean())
        / (per_product(opinions, None) + 5),
        "FACTOR_NORM": np.log((norms / norms.mean() + 0.05) / 1.05),
    }


def shopper_reference(arrays):
    steps = [*STEPS, [Row(0, product, None) for product in PAGE]]
    rows = [row for step in steps for row in step]
    sizes = [len(step) for step in steps]
    weights = np.array([1 if row.kind is None else weight_of(row) for row in rows])
    is_bought = np.array([row.kind == Kind.PURCHASE for row in rows])
    days = np.array([(NOW - row.time) / DAY for row in rows])

    def left_after(decay, of_a_view=1):
        kept = [1 - decay * (of_a_view if step[0].kind == Kind.VIEW else 1) for step in steps]
        return np.repeat([np.prod(kept[n + 1 :]) for n in range(len(steps))], sizes)

    shares = np.maximum(weights, 0) / np.repeat(sizes, sizes) ** 0.5
    recent = per_product(rows, shares * left_after(0.7))
    long_term = per_product(rows, shares * left_after(0.1, of_a_view=0.15))
    recent, long_term = recent / recent.sum(), long_term / long_term.sum()
    disliked = per_product(rows, np.maximum(-weights, 0) * left_after(0.7))
    seen = (weights > 0) & ~is_bought

    links = arrays.links.to_csr(COUNT).toarray().reshape(COUNT, LINK_TABLES, COUNT)
    # The weaker links of a product that weighs little are not followed.
    places = np.argsort(np.argsort(-links, kind="stable"))
    links *= places < 4 + (500 * (recent + long_term + disliked)).astype(int)[:, None, None]
    following, together, content = links.transpose(1, 0, 2)
    factors, graph = np.split(arrays.embeddings[:-1] / UNIT, [arrays.factors.shape[1]], axis=1)

    coldness = 1 / (1 + (shopper_counts() / 3) ** 3)
    interest, y = per_product(rows, weights), arrays.factors
    confidence = 1 + arrays.alpha * np.where(interest < 0, 1, np.log1p(np.abs(interest)))
    gram = y.T * confidence @ y + arrays.regularization * np.eye(y.shape[1])
    user = np.linalg.solve(gram, (confidence * (interest > 0)) @ y)

    return {
        "BOUGHT": squashed(0.01 * per_product(rows, is_bought)),
        "BOUGHT_IN_RECENT_STEPS": squashed(0.01 * per_product(rows, is_bought * left_after(0.25))),
        "BOUGHT_IN_RECENT_DAYS": squashed(0.01 * per_product(rows, is_bought * np.exp(-days / 45))),
        "SEEN": squashed(0.05 * per_product(rows, seen * weights * left_after(0.25))),
        "NEXT_RECENT": squashed(recent @ following),
        "NEXT_LONG_TERM": squashed(long_term @ following),
        "NEXT_STRONG": squashed(recent @ np.maximum(following - 0.45, 0)),
        "TOGETHER_RECENT": squashed(recent @ together),
        "TOGETHER_LONG_TERM": squashed(long_term @ together),
        "TOGETHER_STRONG": squashed(recent @ np.maximum(together - 0.45, 0)),
        "CONTENT_LINK_RECENT": squashed(recent @ content),
        "CONTENT_LINK_LONG_TERM": squashed(long_term @ content),
        "CONTENT_LINK_COLD": squashed(recent * coldness @ content),
        "DISLIKED_LINK": squashed(disliked @ (following + together + content)),
        "FACTOR_SCORE": factors @ user / np.linalg.norm(user),
        "FACTOR_COSINE_RECENT": recent @ factors @ factors.T,
        "FACTOR_COSINE_LONG_TERM": long_term @ factors @ factors.T,
        "GRAPH_COSINE_RECENT": recent @ graph @ graph.T,
        "GRAPH_COSINE_LONG_TERM": long_term @ graph @ graph.T,
        "DISLIKED_COSINE": disliked @ (factors @ factors.T + graph @ graph.T),
        "PRODUCT_COUNT": np.log1p(len({row.product for row in rows})),
        "STEP_COUNT": np.log1p(len(steps)),
        "IDLE_DAYS": np.log1p((NOW - STEPS[-1][0].time) / DAY),
        "LAST_STEP_SIZE": np.log(len(PAGE)),
        "LAST_STEP_WEIGHT": weights[-1],
        "REPEAT_SHARE": np.maximum(per_product(rows, is_bought) - 1, 0).sum()
        / (is_bought.sum() + 3),
        "ON_A_PAGE": 1,
        "MAINSTREAM": recent @ item_reference(arrays)["SHOPPER_COUNT"],
    }


def taxonomy_reference():
    latest = np.array([*(row.product for step in STEPS for row in step), *PAGE])
    weights, every = 0.9 ** np.arange(len(latest))[::-1], np.arange(COUNT)
    has_audience, others = latest % 3 > 0, latest[:, None] % 3 + every % 3 == 3
    return {
        "SAME_KIND": weights @ (latest[:, None] % 7 == every % 7) / weights.sum(),
        "OTHER_AUDIENCE": weights @ others / weights[has_audience].sum(),
        "HANDICAP": HANDICAPS[:COUNT],
    }


def product(number):
    attributes = {"kind": str(number % 7), "gender": ("unisex", "male", "female")[number % 3]}
    title = f"kind{number % 7} row{number % 4}"
    return Product(str(number), title, price=PRICES[number], attributes=attributes)


@pytest.fixture(scope="module")
def computed_and_expected():
    content = describe([product(number) for number in range(COUNT)])
    tables = fit_tables(timeline_of(log_of(SHOP), 0), content, FactorSettings(6, 2.0, 2.0, 15, 0))
    tables = replace(tables, exposure=Exposure(HANDICAPS, heavy_events=6))
    query = query_of(*(row for step in STEPS for row in step), page=PAGE)
    request = Request(query, content.catalogue, tables, None, allows_repeats=False)
    matrix = NEW.feature_matrix(request, np.arange(COUNT, dtype=np.int32))
    computed = dict(zip(NEW.rows, matrix, strict=True))
    expected = item_reference(tables.arrays) | shopper_reference(tables.arrays)
    return computed, expected | taxonomy_reference()


@pytest.mark.parametrize("feature", NEW.rows)
def test_a_feature_agrees_with_plain_numpy(computed_and_expected, feature):
    computed, expected = (each[feature] for each in computed_and_expected)
    # The kernels' logarithm is linear between powers of two, which is 0.06 too low at worst.
    is_squashed = NEW.rows[feature] < FIRST_COSINE
    np.testing.assert_allclose(computed, expected, atol=0.06 if is_squashed else 0.003)
    assert np.abs(expected).max() > (0.12 if is_squashed else 0.01)


def test_two_features_of_a_list_cannot_share_a_name():
    with pytest.raises(ValueError, match="same name"):
        replace(NEW, features=NEW.features * 2).linear({})

"""The pipeline of each learned list. docs/models.md defines the features."""

from dataclasses import replace

import numpy as np

from app.engine.arrays import Floats, Ints
from app.engine.jit import kernel
from app.model import related, reorder, suited
from app.model.personal import candidates, features
from app.model.pipeline import Answers, FeatureGroup, Pipeline
from app.model.request import Request
from app.model.tables import Item
from app.model.taxonomy import features as taxonomy


def item_features(request: Request, slots: Ints) -> Floats:
    return _columns(request.tables.arrays.items, request.numbers_of(slots))


@kernel
def _columns(items: Floats, numbers: Ints) -> Floats:
    """`items[numbers].T`, which NumPy is slow to copy into a feature matrix."""
    columns = np.empty((items.shape[1], len(numbers)), np.float32)
    for n, number in enumerate(numbers):
        for feature in range(len(columns)):
            columns[feature, n] = items[number, feature]
    return columns


def handicaps(request: Request, slots: Ints) -> Floats:
    by_number, heavy_events = request.tables.exposure
    if not heavy_events or len(request.query.own) < heavy_events:
        return np.zeros((1, len(slots)), np.float32)
    return by_number.take(request.numbers_of(slots))[None]


HANDICAP = FeatureGroup(["HANDICAP"], handicaps)
ITEM_FEATURES = FeatureGroup(Item.__members__, item_features)
SHOPPER_FEATURES = FeatureGroup(features.Feature.__members__, candidates.shopper_features)
PAGE_FEATURES = FeatureGroup(related.Feature.__members__, related.page_features)
TAXONOMY_FEATURES = FeatureGroup(taxonomy.Feature.__members__, taxonomy.taxonomy_features)
REORDER_FEATURES = FeatureGroup(reorder.Feature.__members__, reorder.reorder_features)

_PERSONAL = Pipeline(
    name="new",
    title="Something new to them",
    sources=(candidates.pre_ranked,),
    features=(SHOPPER_FEATURES, ITEM_FEATURES, TAXONOMY_FEATURES),
    answers=Answers.NEXT_STEPS,
    defaults={
        "BOUGHT": 0.6,
        "BOUGHT_IN_RECENT_STEPS": 0.3,
        "BOUGHT_IN_RECENT_DAYS": 0.3,
        "SEEN": 1,
        "NEXT_RECENT": 0.15,
        "NEXT_LONG_TERM": 0.05,
        "NEXT_STRONG": 1,
        "TOGETHER_RECENT": 0.05,
        "TOGETHER_LONG_TERM": 0.05,
        "TOGETHER_STRONG": 1,
        "CONTENT_LINK_RECENT": 0.2,
        "CONTENT_LINK_LONG_TERM": 0.3,
        "CONTENT_LINK_COLD": 2,
        "DISLIKED_LINK": -0.1,
        "FACTOR_SCORE": 1.5,
        "FACTOR_COSINE_RECENT": 0.7,
        "FACTOR_COSINE_LONG_TERM": 0.7,
        "GRAPH_COSINE_RECENT": 0.5,
        "GRAPH_COSINE_LONG_TERM": 0.5,
        "DISLIKED_COSINE": -0.5,
        "SURGE": 0.15,
        "TREND": 0.6,
        "SEASON": 0.15,
        "SHOPPER_COUNT": 0.1,
        "MEAN_RATING": 0.5,
        "OTHER_AUDIENCE": -1,
    },
    baselines={"trending": {"TREND": 1}, "best_sellers": {"SHOPPER_COUNT": 1}},
    # No shop's data may make a dislike attract, and cold products are too rare to learn from.
    fixed=("DISLIKED_LINK", "DISLIKED_COSINE", "CONTENT_LINK_COLD"),
    allows_repeats=False,
    has_pre_ranker=True,
)

NEW = replace(
    _PERSONAL,
    features=(*_PERSONAL.features, HANDICAP),
    defaults=_PERSONAL.defaults | {"HANDICAP": -1},
    fixed=(*_PERSONAL.fixed, "HANDICAP"),
)

ANY = replace(
    _PERSONAL,
    name="any",
    title="Next order, with repeats",
    baselines=_PERSONAL.baselines | {"favourites": {"BOUGHT": 1, "BOUGHT_IN_RECENT_STEPS": 0.001}},
    allows_repeats=True,
)

BASKET = replace(
    _PERSONAL,
    name="basket",
    title="Completing a cart",
    answers=Answers.REST_OF_ORDER,
    defaults=_PERSONAL.defaults
    | {
        "NEXT_RECENT": 0.05,
        "TOGETHER_RECENT": 0.2,
        "TOGETHER_LONG_TERM": 0.2,
        "TOGETHER_STRONG": 3,
    },
)

AGAIN = Pipeline(
    name="again",
    title="Buy again",
    sources=(reorder.bought_before,),
    features=(REORDER_FEATURES, ITEM_FEATURES),
    answers=Answers.REORDERS,
    defaults={
        "COUNT": 0.2,
        "COUNT_IN_3_TRIPS": 0.1,
        "COUNT_IN_12_TRIPS": 0.25,
        "COUNT_IN_20_DAYS": 0.05,
        "COUNT_IN_120_DAYS": 0.35,
        "SHARE_OF_TRIPS": 0.15,
        "DAYS_SINCE": -0.05,
        "EARLY": -0.1,
        "EARLY_AND_REGULAR": -0.8,
        "OVERDUE": -0.3,
        "REPEAT_RATE": 0.5,
        "TREND": 0.4,
        "SEASON": -0.35,
    },
    baselines={"favourites": {"COUNT": 1, "TRIPS_SINCE": -0.001}},
)

_PAGE_PENALTY = 30
"""A product's lists learn from few queries, and must also suit the products that gave none."""

SIMILAR = Pipeline(
    name="similar",
    title="Similar products",
    sources=(related.linked, related.alike, suited.for_its_audience),
    features=(PAGE_FEATURES, TAXONOMY_FEATURES),
    answers=Answers.ALTERNATIVES,
    defaults={
        "CONTENT": 8,
        "SAME_KIND": 0.2,
        "VIEWED": 0.8,
        "NEXT": 0.2,
        "NEXT_HOPS": 0.3,
        "FACTOR_COSINE": 0.5,
        "GRAPH_COSINE": 2,
    },
    baselines={"next": {"NEXT": 1}, "content": {"CONTENT": 1}},
    penalty=_PAGE_PENALTY,
)

TOGETHER = Pipeline(
    name="together",
    title="Bought together",
    sources=(
        related.linked,
        related.alike,
        related.of_matching_kinds,
        suited.of_other_kinds,
    ),
    features=(PAGE_FEATURES, TAXONOMY_FEATURES),
    answers=Answers.COMPLEMENTS,
    defaults={
        "TOGETHER": 0.6,
        "TOGETHER_HOPS": 0.3,
        "FACTOR_COSINE": 1,
        "GRAPH_COSINE": 1.5,
        "CONTENT": 2,
        "KIND_MATCH": 9,
    },
    fixed=("KIND_MATCH",),
    baselines={"orders": {"TOGETHER": 1}},
    penalty=_PAGE_PENALTY,
)

PIPELINES = {each.name: each for each in (NEW, ANY, BASKET, AGAIN, SIMILAR, TOGETHER)}

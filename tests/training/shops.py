"""Small shops with a known structure, as the ranking model reads them."""

from functools import cache
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from app.domain.events import Kind, Scale
from app.domain.products import Product
from app.domain.values import DAY
from app.model.history import COLUMNS, NONE, PRODUCT, RATING_STEP
from app.model.lists import NEW
from app.model.pipeline import rank
from app.model.request import Query
from app.training.log import Log
from app.training.options import Options
from app.training.ranker import fit_ranker
from app.training.tables.content import describe
from app.training.timeline import timeline_of

NOW = 1_750_000_000
AISLE = 20


class Row(NamedTuple):
    user: int
    product: int
    kind: Kind = Kind.PURCHASE
    rating: float = 0
    time: int = NOW
    order: int = NONE


def log_of(rows, scale=None):
    types = np.int32, np.int32, np.int8, np.float32, np.int64, np.int32
    columns = [np.array(*each) for each in zip(zip(*rows, strict=True), types, strict=True)]
    return Log(*columns, int(columns[0].max()) + 1, int(columns[1].max()) + 1, scale or Scale())


def blank(log):
    return [Product(str(number)) for number in range(log.product_count)]


def fewer_folds():
    """These shops' patterns are plain enough to be learnt in a quarter of the time."""
    return patch("app.training.tuning._MOST_FOLDS", 2)


def fit(rows, options=None, previous=None, progress=lambda step: None, products=None, scale=None):
    log = log_of(rows, scale)
    numbers = np.arange(log.product_count, dtype=np.int32)
    numbers[len(previous.trend) if previous else 0 :] = NONE
    with fewer_folds():
        return fit_ranker(
            timeline_of(log, (options or Options()).seed),
            products or blank(log),
            options or Options(),
            progress,
            previous,
            numbers,
        )


def history(*rows):
    lines = [(row.product, row.kind, row.rating * RATING_STEP, row.time, row.order) for row in rows]
    return np.array(lines, np.int64).reshape(-1, COLUMNS)


def query_of(*rows, page=()):
    events = history(*rows)
    return Query(events, events[:, PRODUCT].astype(np.int32), np.array(page, np.int32), NOW)


@cache
def blank_catalogue(count):
    return describe([Product(str(number)) for number in range(count)]).catalogue


def ranking(ranker, *rows, page=(), pipeline=NEW):
    catalogue, scorer = blank_catalogue(len(ranker.trend)), ranker.scorers[pipeline.name]
    return rank(pipeline, scorer, ranker.tables, catalogue, query_of(*rows, page=page))


def top(ranker, *rows, k=10, **asked):
    return ranking(ranker, *rows, **asked).slots[:k].tolist()


def two_tastes(**fields):
    """Even users take five of products 0 to 5, and odd users five of 6 to 11."""
    return [
        Row(user, 6 * (user % 2) + place, **fields)
        for user in range(12)
        for place in range(6)
        if place != user // 2
    ]


def aisles(orders=1_200, count=15, seed=0):
    """Ten orders a day up to NOW. A user keeps to one aisle, whose first products sell the most."""
    rng = np.random.default_rng(seed)
    appeal = 1 / np.arange(2, AISLE + 2)
    rows = []
    for order in range(orders):
        user, time = int(rng.integers(orders // 4)), NOW - (orders - 1 - order) * DAY // 10
        places = rng.choice(AISLE, 3, replace=False, p=appeal / appeal.sum())
        rows += [Row(user, user % count * AISLE + p, time=time, order=order) for p in places]
    return rows


def upside_down(pipeline, feature):
    """Stands in for fitting, and gives lists with these features the worst possible weights."""
    mlp = pipeline.linear({feature: -1}).mlp
    return lambda fitted, _, __, start, ___: mlp if fitted.rows == pipeline.rows else start.mlp

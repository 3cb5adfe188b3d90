"""A shopper's candidates, which the pre-ranker picks, and their feature matrix."""

import numpy as np

from app.engine.arrays import Codes, Floats, Ints, Mask
from app.engine.embeddings import dot_each, dot_products
from app.engine.jit import inlined, kernel
from app.engine.simd import WIDTH, horizontal_sums, load
from app.engine.sparse import SparseRows
from app.engine.topk import best
from app.model.personal.features import FEATURE_COUNT, FIRST_COSINE, FIRST_USER, Feature
from app.model.personal.user_features import UserFeatures, user_features_of
from app.model.pipeline import Pipeline, Scorer, Weights
from app.model.request import PreRanker, Request
from app.model.tables import LINK_TABLES, Item, Tables

CANDIDATES = 192
PRE_RANKED = {feature.name for feature in (*list(Feature)[:FIRST_USER], *Item)}
"""The features that the pre-ranker weighs."""
_POPULAR = 1_024
_LARGE = 30
"""A catalogue is large at this many times its popular products."""
_SEEDS, _DEPTH = 32, 20
"""In a large catalogue, so many of the best candidates each have so many links followed."""


def scorer_of(pipeline: Pipeline, tables: Tables, weights: Weights) -> Scorer:
    """The weights, and the pre-ranker that they make with these tables if the list has one."""
    if not pipeline.has_pre_ranker:
        return Scorer(weights)
    own, of_items = (
        weights.linear[[pipeline.rows[f.name] for f in each]] for each in (Feature, Item)
    )
    item_scores = tables.arrays.items @ of_items
    popular = np.sort(np.argsort(-item_scores[:-1], kind="stable")[:_POPULAR]).astype(np.int32)
    return Scorer(weights, PreRanker(own, item_scores, popular))


def pre_ranked(request: Request) -> Ints:
    """The products of the highest pre-ranker score, best first."""
    assert request.pre_ranker
    arrays, user = request.tables.arrays, request.once(user_features_of)
    numbers = _candidates(arrays.embeddings, arrays.links, request.pre_ranker, user)
    return request.slots_of(numbers)


def shopper_features(request: Request, slots: Ints) -> Floats:
    user = request.once(user_features_of)
    return feature_matrix(request.tables.arrays.embeddings, user, request.numbers_of(slots))


@kernel
def feature_matrix(embeddings: Codes, user: UserFeatures, products: Ints) -> Floats:
    sparse_features, constants = user.sparse_features, user.constants
    matrix = np.empty((FEATURE_COUNT, len(products)), np.float32)
    for n in range(len(products)):
        start = user.columns[products[n]] * WIDTH
        for row in range(FIRST_COSINE):
            matrix[row, n] = sparse_features[np.uintp(start + row)]
    cosines = dot_products(embeddings, products, user.vectors)
    for row in range(FIRST_COSINE, FIRST_USER):
        for n in range(len(products)):
            matrix[row, n] = cosines[row - FIRST_COSINE, n]
    for row in range(FIRST_USER, FEATURE_COUNT):
        value = constants[row]
        for n in range(len(products)):
            matrix[row, n] = value
    return matrix


@kernel
def pre_rank(
    embeddings: Codes, pre_ranker: PreRanker, user: UserFeatures, products: Ints
) -> Floats:
    """The pre-ranker's weights times the features, with all cosines folded into one product."""
    weights, item_scores, _ = pre_ranker
    columns, sparse_features = user.columns, user.sparse_features
    vector = np.zeros(embeddings.shape[1], np.float32)
    for row in range(FIRST_COSINE, FIRST_USER):
        for f in range(len(vector)):
            vector[f] += weights[row] * user.vectors[row - FIRST_COSINE, f]
    scores = dot_each(embeddings, products, vector)
    by_column = _weighted_sums(sparse_features, weights)
    # In one loop, the compiler would add the three in an order that depends on a product's place.
    for n in range(len(products)):
        scores[n] += item_scores[products[n]]
    for n in range(len(products)):
        scores[n] += by_column[columns[products[n]]]
    return scores


@inlined
def _weighted_sums(sparse_features: Floats, weights: Floats) -> Floats:
    """By column."""
    count, w = len(sparse_features) // WIDTH, load(weights, 0, FIRST_COSINE)
    sums, last = np.empty(count + 3, np.float32), len(sparse_features) - WIDTH
    for n in range(0, count, 4):
        sums[n], sums[n + 1], sums[n + 2], sums[n + 3] = horizontal_sums(
            w * load(sparse_features, n * WIDTH, WIDTH),
            w * load(sparse_features, min((n + 1) * WIDTH, last), WIDTH),
            w * load(sparse_features, min((n + 2) * WIDTH, last), WIDTH),
            w * load(sparse_features, min((n + 3) * WIDTH, last), WIDTH),
        )
    return sums


@kernel
def _candidates(
    embeddings: Codes, links: SparseRows, pre_ranker: PreRanker, user: UserFeatures
) -> Ints:
    """They are drawn from the linked and the popular products.

    In a large catalogue that misses too much, so the best candidates' links are followed as well.
    """
    starts, targets, _ = links
    capacity = len(user.offered) + len(pre_ranker.popular) + _SEEDS * LINK_TABLES * _DEPTH + 1
    pool, scores = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
    is_pooled, count = user.columns != 0, len(user.offered)
    for n in range(count):
        pool[n] = user.offered[n]
    for product in pre_ranker.popular:
        count = _add_once(product, is_pooled, pool, count)
    scored, hops = 0, int(len(is_pooled) > _LARGE * len(pre_ranker.popular))
    for hop in range(hops + 1):
        more = pre_rank(embeddings, pre_ranker, user, pool[scored:count])
        for n in range(len(more)):
            scores[np.uintp(scored + n)] = more[n]
        scored = count
        top = best(scores[:count], min(CANDIDATES if hop == hops else _SEEDS, count))
        if hop == hops:
            break
        for seed in top:
            for row in range(LINK_TABLES * pool[seed], LINK_TABLES * (pool[seed] + 1)):
                for link in range(starts[row], min(starts[row + 1], starts[row] + _DEPTH)):
                    count = _add_once(targets[link], is_pooled, pool, count)
    for n in range(len(top)):
        top[n] = pool[top[n]]
    return top


@inlined
def _add_once(product: int, is_pooled: Mask, pool: Ints, count: int) -> int:
    """Add a product unless the pool has it. Returns the pool's new size."""
    pool[np.uintp(count)] = product
    count += not is_pooled[np.uintp(product)]
    is_pooled[np.uintp(product)] = True
    return count

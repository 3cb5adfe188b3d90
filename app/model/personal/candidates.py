"""A shopper's candidates, which the pre-ranker picks, and their feature matrix."""

import numpy as np

from app.engine.arrays import Floats, Ints, Mask
from app.engine.embeddings import dot_products, rough_dot_products
from app.engine.jit import inlined, kernel
from app.engine.topk import best
from app.model.personal.features import FEATURE_COUNT, FIRST_COSINE, FIRST_USER, Feature
from app.model.personal.profile import FIRST_OWN
from app.model.personal.user_features import UserFeatures, user_features_of
from app.model.pipeline import Pipeline, Scorer, Weights
from app.model.request import PreRanker, Request
from app.model.tables import LINK_TABLES, Arrays, Item, Tables, squashed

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
    user = request.once(user_features_of)
    return request.catalogue.slots.take(
        _candidates(request.tables.arrays, request.pre_ranker, user)
    )


def shopper_features(request: Request, slots: Ints) -> Floats:
    user = request.once(user_features_of)
    return feature_matrix(request.tables.arrays, user, request.numbers_of(slots))


@kernel
def feature_matrix(arrays: Arrays, user: UserFeatures, products: Ints) -> Floats:
    sparse_features, user_features = user.sparse_features, user.profile.user_features
    matrix = np.empty((FEATURE_COUNT, len(products)), np.float32)
    for n, product in enumerate(products):
        column = user.columns[product]
        for row in range(FIRST_COSINE):
            matrix[row, n] = sparse_features[row, column]
    for row in range(FIRST_COSINE):
        for n in range(len(products)):
            matrix[row, n] = squashed(matrix[row, n])
    cosines = dot_products(arrays.embeddings, products, user.vectors)
    for row in range(FIRST_COSINE, FIRST_USER):
        for n in range(len(products)):
            matrix[row, n] = cosines[row - FIRST_COSINE, n]
    for row in range(FIRST_USER, FEATURE_COUNT):
        value = user_features[row]
        for n in range(len(products)):
            matrix[row, n] = value
    return matrix


@kernel
def pre_rank(arrays: Arrays, pre_ranker: PreRanker, user: UserFeatures, products: Ints) -> Floats:
    """The pre-ranker's weights times the features, with all cosines folded into one product."""
    weights, item_scores, _ = pre_ranker
    columns, sparse_features = user.columns, user.sparse_features
    by_column = np.zeros(len(user.products), np.float32)
    for row in range(FIRST_COSINE):
        weight = weights[row]
        for column in range(len(by_column)):
            by_column[column] += weight * squashed(sparse_features[row, column])
    vector = np.zeros(arrays.embeddings.shape[1], np.float32)
    for row in range(FIRST_COSINE, FIRST_USER):
        for f in range(len(vector)):
            vector[f] += weights[row] * user.vectors[row - FIRST_COSINE, f]
    scores = rough_dot_products(arrays.embeddings, products, vector)
    for n, product in enumerate(products):
        scores[n] += item_scores[product] + by_column[columns[product]]
    return scores


@kernel
def _candidates(arrays: Arrays, pre_ranker: PreRanker, user: UserFeatures) -> Ints:
    """They are drawn from the linked and the popular products.

    In a large catalogue that misses too much, so the best candidates' links are followed as well.
    """
    starts, targets, _ = arrays.links
    capacity = len(user.products) + len(pre_ranker.popular) + _SEEDS * LINK_TABLES * _DEPTH + 1
    pool, scores = np.empty(capacity, np.int32), np.zeros(capacity, np.float32)
    is_pooled, count = user.columns != 0, 0
    for column in range(FIRST_OWN, len(user.products)):
        pool[count] = user.products[column]
        count += not user.excluded[column]
    for product in pre_ranker.popular:
        count = _add_once(product, is_pooled, pool, count)
    scored, hops = 0, int(len(is_pooled) > _LARGE * len(pre_ranker.popular))
    for hop in range(hops + 1):
        for score in pre_rank(arrays, pre_ranker, user, pool[scored:count]):
            scores[scored] = score
            scored += 1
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
    pool[count] = product
    count += not is_pooled[np.uintp(product)]
    is_pooled[np.uintp(product)] = True
    return count

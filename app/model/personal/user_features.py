"""All that is worked out once for a shopper, so that each candidate costs little."""

import math
from typing import NamedTuple

import numpy as np

from app.engine.als.solver import solve_user
from app.engine.arrays import Floats, Ints, Mask
from app.engine.embeddings import UNIT
from app.engine.jit import inlined, kernel
from app.engine.simd import WIDTH, broadcast, load, store
from app.model.event_weights import confidence_of, excludes
from app.model.history import KIND, NONE, PRODUCT, History
from app.model.personal.features import FIRST_COSINE, FIRST_LINK, FIRST_USER, Feature
from app.model.personal.profile import FIRST_OWN, MOST_COMPARED, Columns, Profile, profile_of
from app.model.request import Request
from app.model.tables import CONTENT_LINKS, LINK_TABLES, Arrays, fetch_links, squashed

RECENT, LONG_TERM, STRONG = range(3)
_LINK_FEATURES = np.array(
    [
        (Feature.NEXT_RECENT, Feature.NEXT_LONG_TERM, Feature.NEXT_STRONG),
        (Feature.TOGETHER_RECENT, Feature.TOGETHER_LONG_TERM, Feature.TOGETHER_STRONG),
        (Feature.CONTENT_LINK_RECENT, Feature.CONTENT_LINK_LONG_TERM, NONE),
    ]
)
"""The features that each link table feeds."""
_STRONG_LINK = 0.45
"""What a link has beyond this is a feature of its own, which counts even where weak links don't."""
_LINK_BUDGET, _FEWEST_LINKS = 500, 4
"""A product has its weight's share of the budget followed in each table, and the fewest besides."""
_MOST_SOLVED = 384
_EXCLUDED_COLUMN = 1
"""Shared by the excluded products that are too old to have a column of their own."""


class UserFeatures(NamedTuple):
    columns: Columns
    own: Ints
    """The shopper's products, latest first. The columns of those that they link to come next."""
    weights: Floats
    """Of the latest of `own`: the recent and the long-term weight together."""
    depths: Ints
    """How many links were followed, for each of those and each table."""
    offered: Ints
    """The products that have a column and may be listed."""
    sparse_features: Floats
    """For each column, a SIMD vector that starts with the features before FIRST_COSINE."""
    constants: Floats
    """Indexed by `Feature`. Only those from FIRST_USER on are filled."""
    vectors: Floats
    """A row for each feature from FIRST_COSINE on, to be multiplied by a product's embedding."""


assert FIRST_COSINE <= WIDTH, "a column's sparse features must fit one SIMD vector"


def user_features_of(request: Request) -> UserFeatures:
    page = request.query.page
    if len(page):
        page = request.numbers_of(page)
        page = page.compress(page != NONE)
    return _user_features(
        request.tables.arrays, request.query.history, page, request.allows_repeats
    )


@kernel
def _user_features(
    arrays: Arrays, history: History, context: Ints, allow_repeats: bool
) -> UserFeatures:
    """`context`, the products on the page, counts as the latest step."""
    columns = np.zeros(len(arrays.items), np.uint16)
    profile = profile_of(arrays, history, context[:MOST_COMPARED], columns)
    products, depths, sparse_features = _follow_links(arrays, profile, columns)
    excluded = np.zeros(len(products), np.bool_)
    for row in range(len(history)):
        if history[row, PRODUCT] != NONE and excludes(history[row, KIND], allow_repeats):
            _exclude(history[row, PRODUCT], columns, excluded)
    for product in context:
        _exclude(product, columns, excluded)
    offered, count = np.empty(len(products), np.int32), 0
    for column in range(FIRST_OWN, len(products)):
        offered[np.uintp(count)] = products[column]
        count += not excluded[column]
    weights = np.empty(len(depths), np.float32)
    for n in range(len(weights)):
        weights[n] = profile.recent[n] + profile.long_term[n]
    return UserFeatures(
        columns,
        profile.products,
        weights,
        depths,
        offered[:count],
        sparse_features,
        profile.user_features,
        _vectors(arrays, profile),
    )


@inlined
def _exclude(product: int, columns: Columns, excluded: Mask) -> None:
    column = max(columns[np.uintp(product)], _EXCLUDED_COLUMN)
    columns[np.uintp(product)], excluded[column] = column, True


@inlined
def _follow_links(arrays: Arrays, profile: Profile, columns: Columns) -> tuple[Ints, Ints, Floats]:
    """Sum the links of the shopper's latest products, and give each target a column."""
    starts, targets, values = arrays.links
    own, recent, long_term, disliked = profile[:4]
    sources = min(len(own), MOST_COMPARED)
    depths = np.empty((sources, LINK_TABLES), np.int32)
    capacity = count = FIRST_OWN + len(own)
    for n in range(sources):
        budget = _FEWEST_LINKS + int(_LINK_BUDGET * (recent[n] + long_term[n] + disliked[n]))
        for table in range(LINK_TABLES):
            row = LINK_TABLES * own[n] + table
            depths[n, table] = min(starts[row + 1] - starts[row], budget)
            capacity += depths[n, table]
            fetch_links(arrays.links, starts[row], depths[n, table])
    capacity = min(capacity, FIRST_OWN + len(columns)) + 1
    products, sums = np.empty(capacity, np.int32), _aligned_empty(capacity * WIDTH)
    for column in range(count):
        store(sums, column * WIDTH, WIDTH, broadcast(0))
    for n in range(len(own)):
        products[FIRST_OWN + n] = own[n]
        for row in range(FIRST_LINK):
            sums[(FIRST_OWN + n) * WIDTH + row] = profile.own_features[row, n]
    shares = np.empty(WIDTH, np.float32)
    for table in range(LINK_TABLES):
        features = _LINK_FEATURES[table]
        store(shares, 0, WIDTH, broadcast(0))
        for n in range(sources):
            first, as_recent = starts[LINK_TABLES * own[n] + table], recent[n]
            shares[features[RECENT]], shares[features[LONG_TERM]] = as_recent, long_term[n]
            shares[Feature.DISLIKED_LINK] = disliked[n]
            if table == CONTENT_LINKS:
                shares[Feature.CONTENT_LINK_COLD] = as_recent * arrays.coldness[own[n]]
            by_feature = load(shares, 0, WIDTH)
            for link in range(np.uintp(first), np.uintp(first + depths[n, table])):
                product, value = np.uintp(targets[link]), values[link]
                # Arithmetic stands in for "if the product is new", a branch that is unpredictable.
                store(sums, count * WIDTH, WIDTH, broadcast(0))
                known = np.int64(columns[product])
                column = known + count * (known == 0)
                columns[product], products[np.uintp(column)] = column, product
                count += known == 0
                at = column * WIDTH
                store(sums, at, WIDTH, load(sums, at, WIDTH) + broadcast(value) * by_feature)
                if value > _STRONG_LINK and features[STRONG] != NONE:
                    sums[at + features[STRONG]] += as_recent * (value - _STRONG_LINK)
    sums = sums[: count * WIDTH]
    for at in range(len(sums)):
        sums[at] = squashed(sums[at])
    return products[:count], depths, sums


@inlined
def _aligned_empty(size: int) -> Floats:
    """It starts on a cache line, so that no vector in it straddles two."""
    memory = np.empty(size + WIDTH, np.float32)
    return memory[-np.intp(memory.ctypes.data) // 4 % WIDTH :][:size]


@inlined
def _vectors(arrays: Arrays, profile: Profile) -> Floats:
    embeddings, factors, width = (
        arrays.embeddings,
        arrays.factors.shape[1],
        arrays.embeddings.shape[1],
    )
    # Scoring reads four rows at a time.
    vectors = np.zeros(((FIRST_USER - FIRST_COSINE + 3) // 4 * 4, width), np.float32)
    for feature, weights, first, last in (
        (Feature.FACTOR_COSINE_RECENT, profile.recent, 0, factors),
        (Feature.FACTOR_COSINE_LONG_TERM, profile.long_term, 0, factors),
        (Feature.GRAPH_COSINE_RECENT, profile.recent, factors, width),
        (Feature.GRAPH_COSINE_LONG_TERM, profile.long_term, factors, width),
        (Feature.DISLIKED_COSINE, profile.disliked, 0, width),
    ):
        vector = vectors[feature.value - FIRST_COSINE]
        for n, product in enumerate(profile.products[:MOST_COMPARED]):
            weight = np.float32(weights[n] / UNIT**2)
            if weight > 0:
                for f in range(np.uintp(first), np.uintp(last)):
                    vector[f] += weight * np.float32(embeddings[np.uintp(product), f])

    solved = profile.products[:_MOST_SOLVED]
    confidences = np.zeros(len(solved), np.float32)
    for n in range(len(solved)):
        confidences[n] = confidence_of(profile.interest[n], arrays.alpha)
    user = solve_user(
        arrays.factors, arrays.eigenvalues, solved, confidences, arrays.regularization
    )
    square = 1e-20
    for f in range(factors):
        square += user[f] * user[f]
    unit = math.sqrt(square) * UNIT
    for f in range(factors):
        vectors[Feature.FACTOR_SCORE - FIRST_COSINE, f] = user[f] / unit
    return vectors

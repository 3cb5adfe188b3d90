"""A true reason for each product, and the shopper's own product that it is because of."""

import math

import numpy as np

from app.engine.arrays import Codes, Floats, Ints
from app.engine.embeddings import UNIT
from app.engine.jit import inlined, kernel
from app.engine.simd import WIDTH
from app.engine.sparse import SparseRows
from app.model.history import NONE
from app.model.personal.candidates import feature_matrix
from app.model.personal.features import FIRST_LINK, FIRST_USER, Feature
from app.model.personal.user_features import UserFeatures
from app.model.reasons import Reason, TrueReasons
from app.model.tables import CONTENT_LINKS, LINK_TABLES, Item

_BEHAVIOUR, _CONTENT = range(2)
_IS_CONTENT = np.array([feature.name.startswith("CONTENT") for feature in Feature], np.int64)
_LEAST_COSINE, _LEAST_COSINE_OF_COMMON = 0.1, 0.6
"""Below this a link is chance. A common product shares orders with everything, so needs more."""
_COMMON = math.log(3)
"""A product is common with three times the mean number of shoppers."""
_LEAST_FACTOR_SCORE = 0.3
_SIEVE = 2_048


@kernel
def reasons_for(
    embeddings: Codes,
    all_links: SparseRows,
    items: Floats,
    true: TrueReasons,
    weights: Floats,
    user: UserFeatures,
    products: Ints,
) -> tuple[Codes, Ints]:
    """Name the strongest link of the kind whose features add the most to the linear score.

    Each link carries a reason that is true of its two products. A product with no such link is
    explained by its own sales, or else by its factor score.
    """
    features = feature_matrix(embeddings, user, products)
    links, sources = _strongest_links(embeddings, all_links, items, true.links, user, products)
    reasons, causes = np.empty(len(products), np.int8), np.full(len(products), NONE, np.int32)
    gains = np.zeros(2, np.float32)
    for n, product in enumerate(products):
        gains[_BEHAVIOUR] = gains[_CONTENT] = 0
        for row in range(FIRST_LINK, FIRST_USER):
            gains[_IS_CONTENT[row]] += max(weights[row] * features[row, n], 0)
        column, basis = user.columns[product], int(gains[_CONTENT] > gains[_BEHAVIOUR])
        if links[basis, column] == NONE:
            basis = 1 - basis
        if features[Feature.BOUGHT, n] > 0:
            reasons[n] = Reason.BUY_AGAIN.value
        elif features[Feature.SEEN, n] > 0:
            reasons[n] = Reason.SEEN.value
        elif links[basis, column] != NONE and gains[basis] > 0:
            reasons[n], causes[n] = (
                true.links[links[basis, column]],
                sources[basis, column],
            )
        elif true.products[product] != Reason.POPULAR.value:
            reasons[n] = true.products[product]
        elif features[Feature.FACTOR_SCORE, n] > _LEAST_FACTOR_SCORE and gains[_BEHAVIOUR] > 0:
            reasons[n] = Reason.SIMILAR_SHOPPERS.value
        else:
            reasons[n] = Reason.POPULAR.value
    return reasons, causes


@inlined
def _strongest_links(
    embeddings: Codes,
    all_links: SparseRows,
    items: Floats,
    labels: Codes,
    user: UserFeatures,
    products: Ints,
) -> tuple[Ints, Ints]:
    """By basis and column: the followed link that does the most for a product, and its source."""
    starts, targets, values = all_links
    columns, shape = user.columns, (2, len(user.sparse_features) // WIDTH)
    links, sources = np.empty(shape, np.int32), np.empty(shape, np.int32)
    strengths, is_asked = np.empty(shape, np.float32), np.zeros(shape[1], np.bool_)
    # Few links lead to a product that is asked about, and a small table rules out most others.
    sieve = np.zeros(_SIEVE, np.bool_)
    for product in products:
        sieve[product % _SIEVE] = is_asked[columns[product]] = True
        for basis in (_BEHAVIOUR, _CONTENT):
            links[basis, columns[product]], strengths[basis, columns[product]] = NONE, 0
    for n in range(len(user.depths)):
        # The root lets a close tie to an older purchase beat a loose one to the latest.
        source, weight = user.own[n], math.sqrt(user.weights[n])
        for table in range(LINK_TABLES):
            first, basis = starts[LINK_TABLES * source + table], int(table == CONTENT_LINKS)
            for link in range(np.uintp(first), np.uintp(first + user.depths[n, table])):
                if not sieve[targets[link] & (_SIEVE - 1)]:
                    continue
                column = columns[np.uintp(targets[link])]
                if not is_asked[column] or labels[link] == NONE:
                    continue
                strength = weight * values[link]
                if basis == _BEHAVIOUR and strength > strengths[basis, column]:
                    cosine = _cosine(embeddings, source, targets[link])
                    is_common = items[targets[link], Item.SHOPPER_COUNT] > _COMMON
                    least = _LEAST_COSINE_OF_COMMON if is_common else _LEAST_COSINE
                    strength *= cosine if cosine > least else 0
                if strength > strengths[basis, column]:
                    strengths[basis, column] = strength
                    links[basis, column], sources[basis, column] = link, source
    return links, sources


@inlined
def _cosine(embeddings: Codes, a: int, b: int) -> float:
    """The mean of the factors' cosine and the graph embeddings'."""
    total = np.float32(0)
    for f in range(embeddings.shape[1]):
        total += np.float32(embeddings[a, f]) * np.float32(embeddings[b, f])
    return float(total / (2 * UNIT**2))

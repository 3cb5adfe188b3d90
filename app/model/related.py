"""The candidates and features that come from the product on a page."""

from enum import auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.engine.arrays import Codes, Floats, Ints
from app.engine.distinct import count_of
from app.engine.embeddings import UNIT, dot_products
from app.engine.jit import inlined, kernel
from app.engine.sparse import SparseRows
from app.engine.topk import best
from app.model.history import NONE
from app.model.pipeline import Ranking
from app.model.reasons import Reason, TrueReasons
from app.model.request import Request
from app.model.tables import (
    LINK_TABLES,
    NEXT_LINKS,
    TOGETHER_LINKS,
    Item,
    Names,
    fetch_links,
    squashed,
)

_CANDIDATES = 96
CLEARLY_ALIKE = 0.25
_WELL_KNOWN = 20
"""With so many shoppers of its own, a product goes only half by what goes with its kind."""
_SEEDS, _LINKS_OF_A_SEED = 16, 32
"""A hop follows so many links of each of so many of the page's closest neighbours."""


class Feature(Names):
    NEXT = auto()
    TOGETHER = auto()
    NEXT_HOPS = auto()
    TOGETHER_HOPS = auto()
    VIEWED = auto()
    KIND_MATCH = auto()
    FACTOR_COSINE = auto()
    GRAPH_COSINE = auto()
    CONTENT = auto()
    SHOPPER_COUNT = auto()
    PAGE_SHOPPER_COUNT = auto()


_LINK_FEATURES, _FEATURE_COUNT = Feature.KIND_MATCH + 1, len(Feature)


class _Neighbourhood(NamedTuple):
    columns: NDArray[np.uint16]
    """By number, a product's column in `sums`. Column 0 is for products with no link."""
    sums: Floats
    """A row for each feature up to KIND_MATCH."""
    closest: Ints


def linked(request: Request) -> Ints:
    """The products most strongly linked to the page's, directly or by a hop."""
    return request.catalogue.slots.take(request.once(_neighbourhood).closest)


def alike(request: Request) -> Ints:
    """The products whose catalogue entries are most like the page's."""
    return request.catalogue.content.around(request.query.page.item(0)).closest


def of_matching_kinds(request: Request) -> Ints:
    """The best sellers of the kinds of product that share orders with the page's kind."""
    slots = request.catalogue.slots.take(request.once(_kind_partners)[0])
    return slots.compress(slots != request.query.page[0])


def page_features(request: Request, slots: Ints) -> Floats:
    page, arrays, catalogue = request.query.page.item(0), request.tables.arrays, request.catalogue
    columns, sums, _ = request.once(_neighbourhood)
    return _features(
        arrays.factors,
        arrays.embeddings,
        arrays.items,
        columns,
        sums,
        catalogue.content.around(page).similarities,
        catalogue.numbers.item(page),
        slots,
        request.numbers_of(slots),
        request.query.is_euclidean,
    )


@kernel
def _features(
    factors: Floats,
    embeddings: Codes,
    items: Floats,
    columns: NDArray[np.uint16],
    sums: Floats,
    content: Floats,
    own: int,
    slots: Ints,
    products: Ints,
    is_euclidean: bool,
) -> Floats:
    width = factors.shape[1]
    vectors = np.zeros((4, embeddings.shape[1]), np.float32)
    for f in range(embeddings.shape[1]):
        vectors[int(f >= width), f] = embeddings[own, f] / UNIT**2
    cosines = dot_products(embeddings, products, vectors)
    matrix = np.empty((_FEATURE_COUNT, len(products)), np.float32)
    for n, product in enumerate(products):
        for row in range(Feature.KIND_MATCH.value):
            matrix[row, n] = squashed(sums[row, columns[product]])
        matrix[Feature.KIND_MATCH, n] = sums[Feature.KIND_MATCH, columns[product]]
        if is_euclidean and own != NONE and product != NONE:
            cosines[0, n] = _nearness(factors[own], factors[product])
        matrix[Feature.FACTOR_COSINE, n] = cosines[0, n]
        matrix[Feature.GRAPH_COSINE, n] = cosines[1, n]
        matrix[Feature.CONTENT, n] = content[min(slots[n], len(content) - 1)]
        matrix[Feature.SHOPPER_COUNT, n] = items[product, Item.SHOPPER_COUNT]
        matrix[Feature.PAGE_SHOPPER_COUNT, n] = items[own, Item.SHOPPER_COUNT]
    return matrix


@inlined
def _nearness(own: Floats, other: Floats) -> float:
    """1 − distance² / 2‖own‖², which equals the cosine for equal lengths."""
    distance, length = 0.0, 1e-9
    for f in range(len(own)):
        distance += (own[f] - other[f]) ** 2
        length += own[f] ** 2
    return max(1 - distance / (2 * length), -1.0)


def partners_of(request: Request, true: TrueReasons) -> Ints:
    """The slots of the linked products that two customers have ordered with the page's."""
    page = request.catalogue.numbers.item(request.query.page.item(0))
    starts, targets, _ = request.tables.arrays.links
    return _partners(starts, targets, true.links, page, request.catalogue.slots)


@kernel
def _partners(starts: Ints, targets: Ints, reasons: Codes, page: int, slots: Ints) -> Ints:
    if page == NONE:
        return np.empty(0, np.int32)
    row = LINK_TABLES * page + TOGETHER_LINKS
    found, count = np.empty(starts[row + 1] - starts[row], np.int32), 0
    for link in range(starts[row], starts[row + 1]):
        found[count] = slots[targets[link]]
        count += reasons[link] == Reason.BOUGHT_TOGETHER.value
    return found[:count]


def related_reasons(ranking: Ranking, true: TrueReasons, is_together: bool) -> Codes:
    """A true `Reason` for each of the ranking's slots."""
    features = ranking.features[ranking.pipeline.rows[Feature(0).name] :]
    partners = partners_of(ranking.request, true) if is_together else ranking.slots[:0]
    return _reasons(features, ranking.columns, ranking.slots, partners, is_together)


@kernel
def _reasons(
    features: Floats, columns: Ints, slots: Ints, partners: Ints, is_together: bool
) -> Codes:
    reasons = np.empty(len(columns), np.int8)
    for n, column in enumerate(columns):
        of = features[:, column]
        if of[Feature.TOGETHER] and count_of(partners, slots[n]):
            reasons[n] = Reason.BOUGHT_TOGETHER.value
        elif is_together and of[Feature.KIND_MATCH]:
            reasons[n] = Reason.GOES_WITH.value
        elif not is_together and of[Feature.CONTENT] > CLEARLY_ALIKE:
            reasons[n] = Reason.ALIKE.value
        elif of[Feature.NEXT] or of[Feature.TOGETHER] or of[Feature.VIEWED]:
            reasons[n] = Reason.SIMILAR.value
        elif of[Feature.CONTENT]:
            reasons[n] = Reason.ALIKE.value
        else:
            reasons[n] = Reason.SIMILAR_SHOPPERS.value
    return reasons


def _kind_partners(request: Request) -> tuple[Ints, Floats]:
    taxonomy, partners = request.catalogue.taxonomy, request.tables.kind_partners
    row = request.tables.kind_rows.get(taxonomy.shelf_of(request.query.page.item(0)))
    return (partners.columns[:0], partners.values[:0]) if row is None else partners.row(row)


def _neighbourhood(request: Request) -> _Neighbourhood:
    tables, own = request.tables, request.catalogue.numbers.item(request.query.page.item(0))
    partners, matches = request.once(_kind_partners)
    trust = 1 / (1 + tables.shopper_counts.item(own) / _WELL_KNOWN)
    return _Neighbourhood(
        *_follow_links(tables.arrays.links, tables.viewed, own, partners, matches, trust)
    )


@kernel
def _follow_links(
    links: SparseRows, viewed: SparseRows, own: int, partners: Ints, matches: Floats, trust: float
) -> tuple[NDArray[np.uint16], Floats, Ints]:
    """A hop's value is the mean of the seeds' links, weighted by the page's link to each seed."""
    starts, targets, values = links
    capacity = 2 + len(partners) + 2 * _SEEDS * _LINKS_OF_A_SEED
    first_view = last_view = 0
    if own != NONE:
        first_view, last_view = viewed.starts[own], viewed.starts[own + 1]
        capacity += starts[LINK_TABLES * (own + 1)] - starts[LINK_TABLES * own]
        capacity += last_view - first_view
    columns, products = np.zeros(len(viewed.starts), np.uint16), np.empty(capacity, np.int32)
    sums, count = np.zeros((_LINK_FEATURES, capacity), np.float32), 1
    for table, direct, hops in (
        (NEXT_LINKS, Feature.NEXT.value, Feature.NEXT_HOPS.value),
        (TOGETHER_LINKS, Feature.TOGETHER.value, Feature.TOGETHER_HOPS.value),
    ):
        if own == NONE:
            break
        first, last = starts[LINK_TABLES * own + table], starts[LINK_TABLES * own + table + 1]
        for seed in range(first, min(last, first + _SEEDS)):
            fetch_links(links, starts[LINK_TABLES * targets[seed] + table], _LINKS_OF_A_SEED)
        for link in range(first, last):
            count = _give_column(targets[link], columns, products, count)
            sums[direct, columns[targets[link]]] = values[link]
        last_seed = min(last, first + _SEEDS)
        # The constant keeps one faint neighbour from passing its whole row on.
        total = values[first:last_seed].sum() + 0.1
        for seed in range(first, last_seed):
            row, share = LINK_TABLES * targets[seed] + table, values[seed] / total
            for link in range(starts[row], min(starts[row + 1], starts[row] + _LINKS_OF_A_SEED)):
                if targets[link] != own:
                    count = _give_column(targets[link], columns, products, count)
                    sums[hops, columns[targets[link]]] += share * values[link]
    for link in range(first_view, last_view):
        count = _give_column(viewed.columns[link], columns, products, count)
        sums[Feature.VIEWED, columns[viewed.columns[link]]] = viewed.values[link]
    strengths = np.zeros(count - 1, np.float32)
    for row in range(Feature.KIND_MATCH.value):
        for column in range(1, count):
            strengths[column - 1] += sums[row, column]
    closest = best(strengths, min(_CANDIDATES, len(strengths)))
    for n in range(len(closest)):
        closest[n] = products[closest[n] + 1]
    for n, partner in enumerate(partners):
        count = _give_column(partner, columns, products, count)
        sums[Feature.KIND_MATCH, columns[partner]] = trust * matches[n]
    return columns, sums, closest


@inlined
def _give_column(product: int, columns: NDArray[np.uint16], products: Ints, count: int) -> int:
    """Give the product a column unless it has one, and return the new count of columns."""
    # Arithmetic stands in for a branch that is unpredictable.
    known = np.int64(columns[np.uintp(product)])
    columns[np.uintp(product)], products[np.uintp(count)] = known + count * (known == 0), product
    return count + int(known == 0)

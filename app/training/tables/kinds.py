"""Which kinds of product go together, for products that sell too thinly to have partners."""

from dataclasses import replace

import numpy as np

from app.domain.products import enclosing
from app.engine.arrays import Ints
from app.engine.sparse import SparseRows, best_first
from app.model.event_weights import PURCHASE
from app.model.history import NONE
from app.model.taxonomy.taxonomy import Taxonomy
from app.training.tables.orders import in_orders
from app.training.timeline import Timeline, runs

_PAIRS_OF_A_KIND = 128
_BEST_SELLERS = 12
_LONGEST_ROW = 48
_LEAST_LIFT = 1.5
_STRONG = 0.13
"""Kinds with a cosine beyond this go together about equally well."""


def kind_partners_of(timeline: Timeline, taxonomy: Taxonomy) -> tuple[dict[str, int], SparseRows]:
    """Each kind's row, and in it the best sellers of the kinds that clearly share orders with it.

    A kind counts once for each audience, so that men's shirts get men's trousers.
    """
    filed = np.flatnonzero(taxonomy.kinds != NONE)
    shelves = taxonomy.kinds[filed] << 8 | taxonomy.audiences[filed]
    _, firsts, rows = np.unique(shelves, return_index=True, return_inverse=True)
    kinds, examples = np.full(timeline.product_count, NONE, np.int32), filed[firsts].tolist()
    kinds[filed] = rows
    paths = [taxonomy.kind_names[taxonomy.kind_of(each)].casefold() for each in examples]
    names = {taxonomy.shelf_of(each): row for row, each in enumerate(examples)}
    return names, _partner_products(timeline, kinds, paths)


def _partner_products(timeline: Timeline, kinds: Ints, paths: list[str]) -> SparseRows:
    if not paths:
        return best_first(kinds[:0], kinds[:0], timeline.ratings[:0], 0)
    lines = timeline.part((timeline.kinds == PURCHASE) & (kinds[timeline.products] != NONE))
    partners = _partners(_by_kind(lines, kinds, len(paths)), paths)
    best_sellers = _best_sellers(lines, kinds, len(paths))
    found = SparseRows.from_csr(partners.to_csr(len(paths)) @ best_sellers.to_csr(len(kinds)))
    ordered = best_first(found.row_numbers, found.columns, found.values, len(paths))
    return ordered.first_of_each_row(_LONGEST_ROW)


def _by_kind(lines: Timeline, kinds: Ints, kind_count: int) -> Timeline:
    """The same orders, with each kind once in place of its products."""
    keys = lines.steps.astype(np.int64) * kind_count + kinds[lines.products]
    lines = lines.part(np.unique(keys, return_index=True)[1])
    return replace(lines, products=kinds[lines.products], product_count=kind_count)


def _partners(lines: Timeline, paths: list[str]) -> SparseRows:
    counts = in_orders(lines, np.full(len(paths), _PAIRS_OF_A_KIND, np.int64))
    pairs, expected = counts.pairs, counts.expected
    excess = pairs.values - _LEAST_LIFT * expected - np.sqrt(expected) / 2
    # Kinds under one second-level category are mostly alternatives to each other.
    aisles = np.unique([enclosing(path)[:2][-1] for path in paths], return_inverse=True)[1]
    found = counts.cosines(excess * (aisles[pairs.row_numbers] != aisles[pairs.columns]))
    return found._replace(values=np.tanh(found.values / _STRONG))


def _best_sellers(lines: Timeline, kinds: Ints, kind_count: int) -> SparseRows:
    """Each kind's, with a weight that falls slowly so that several kinds share a list."""
    buyers = lines.per_product(1 / lines.repeats)
    numbers = np.arange(lines.product_count, dtype=np.int32)
    found = best_first(kinds, numbers, buyers, kind_count)
    found = found.first_of_each_row(_BEST_SELLERS)
    ranks = runs(found.row_numbers).places + 1
    return found._replace(values=ranks.astype(np.float32) ** -0.25)

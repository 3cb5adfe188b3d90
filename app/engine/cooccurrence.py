"""Weighted co-occurrence of products in a long sequence, cut to each product's top neighbours."""

from typing import NamedTuple

import numpy as np

from app.engine.arrays import Floats, Ints, Longs, Mask
from app.engine.jit import kernel
from app.engine.sparse import SparseRows
from app.engine.threads import over_ranges, row_ranges
from app.engine.topk import best


class Entries(NamedTuple):
    """A sequence of products. Entry i co-occurs with each entry j from `first[i]` up to `last[i]`.

    That pair's weight is `source_weights[i] * target_weights[j] * by_gap[steps[j] - steps[i]]`.
    """

    products: Ints
    source_weights: Floats
    target_weights: Floats
    first: Ints
    last: Ints
    steps: Ints
    by_gap: Floats
    """Indexed from its middle, which is for a gap of 0."""


@kernel
def _by_product(products: Ints, count: int) -> tuple[Longs, Ints]:
    """A counting sort: where each product's entries start, and their places in the sequence."""
    starts = np.zeros(count + 2, np.int64)
    for product in products:
        starts[product + 2] += 1
    for product in range(count):
        starts[product + 2] += starts[product + 1]
    places = np.empty(len(products), np.int32)
    for place, product in enumerate(products):
        places[starts[product + 1]] = place
        starts[product + 1] += 1
    return starts[:-1], places


@kernel
def _rows(
    entries: Entries, starts: Longs, places: Ints, longest: Longs, begin: int, end: int
) -> tuple[Longs, Ints, Floats]:
    products, source_weights, target_weights, first, last, steps, by_gap = entries
    sums = np.zeros(len(starts), np.float32)
    met = np.empty(len(starts) + 1, np.int32)
    totals = np.empty(len(starts), np.float32)
    lengths = np.zeros(end - begin, np.int64)
    capacity = filled = 0
    for source in range(begin, end):
        capacity += longest[source]
    numbers, values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
    for source in range(begin, end):
        count = 0
        for i in places[starts[source] : starts[source + 1]]:
            weight, middle = source_weights[i], len(by_gap) // 2 - steps[i]
            for j in range(np.uint32(first[i]), np.uint32(last[i])):
                target = np.uint32(products[j])
                before = sums[target]
                closeness = by_gap[np.uint32(middle + steps[j])]
                sums[target] = after = before + weight * target_weights[j] * closeness
                # A target is listed when it is first met, without a branch to mispredict.
                met[np.uint32(count)] = target
                count += (before == 0) & (after > 0)
        sums[source] = 0
        for m in range(count):
            totals[m] = sums[met[m]]
            sums[met[m]] = 0
        for m in best(totals[:count], longest[source]):
            if totals[m] > 0:
                numbers[filled], values[filled] = met[m], totals[m]
                filled += 1
                lengths[source - begin] += 1
    return lengths, numbers[:filled].copy(), values[:filled].copy()


def within(first: Ints, last: Ints, reach: int) -> tuple[Ints, Ints]:
    """Narrow each entry's range to `reach` either side, so that a huge order does not cost n²."""
    places = np.arange(len(first), dtype=np.int32)
    return np.maximum(first, places - reach), np.minimum(last, places + reach + 1)


def neighbours(entries: Entries, longest: Longs) -> SparseRows:
    """For each product, the `longest[product]` others of the highest summed weight, best first."""
    starts, places = _by_product(entries.products, len(longest))
    parts = over_ranges(
        lambda begin, end: _rows(entries, starts, places, longest, begin, end),
        row_ranges(starts, row_cost=20),
    )
    lengths, numbers, values = map(np.concatenate, zip(*parts, strict=True))
    return SparseRows.from_lengths(lengths, numbers, values)


@kernel
def met_by_two(products: Ints, owners: Ints, first: Ints, last: Ints, pairs: SparseRows) -> Mask:
    """For each pair of products, whether they co-occur in the entries of two different owners."""
    count = len(pairs.starts) - 1
    starts, places = _by_product(products, count)
    is_met = np.zeros(len(pairs.columns), np.bool_)
    sources, first_owners = np.full(count, -1, np.int32), np.empty(count, np.int32)
    open_pairs = np.full(count, -1, np.int32)
    for source in range(count):
        row = pairs.columns[pairs.starts[source] : pairs.starts[source + 1]]
        for n, target in enumerate(row):
            open_pairs[target] = pairs.starts[source] + n
        for i in places[starts[source] : starts[source + 1]]:
            for target in products[first[i] : last[i]]:
                if open_pairs[target] < 0:
                    continue
                if sources[target] != source:
                    sources[target], first_owners[target] = source, owners[i]
                elif first_owners[target] != owners[i]:
                    is_met[open_pairs[target]], open_pairs[target] = True, -1
        open_pairs[row] = -1
    return is_met

"""Cosines between sparse unit vectors, discounted where the products' prices differ."""

import numpy as np

from app.engine.arrays import Doubles, Floats, Ints, Mask
from app.engine.jit import kernel
from app.engine.sparse import SparseRows
from app.engine.topk import admit, best

_NOISE = 0.04
"""A lower similarity comes from a stray piece of a word, and counts as none."""
_RING = 0.002
_EXACT = 16
_BLOCK = 64


@kernel
def price_affinity(log_ratio: float) -> float:
    """1 for equal prices, or where one is unknown (NaN), and about a half for a tenfold gap."""
    gap = abs(np.float32(log_ratio))
    return np.float32(1) / (np.float32(1) + (gap / np.float32(2) if gap > 0 else np.float32(0)))  # type: ignore[return-value]


@kernel
def centroid(
    vectors: SparseRows, log_prices: Floats, rows: Ints, weights: Floats, scratch: Floats
) -> tuple[Ints, Floats, float]:
    """The terms and values of the weighted sum of `rows` at length 1, and their mean log price.

    `scratch` holds a zero for every term, and does so again afterwards.
    """
    size, price, priced = 0, 0.0, 0.0
    for row in rows:
        size += vectors.starts[row + 1] - vectors.starts[row]
    terms, values = np.empty(size, np.int32), np.empty(size, np.float32)
    size = 0
    for n in range(len(rows)):
        for at in range(vectors.starts[rows[n]], vectors.starts[rows[n] + 1]):
            if scratch[vectors.columns[at]] == 0:
                terms[size] = vectors.columns[at]
                size += 1
            scratch[vectors.columns[at]] += weights[n] * vectors.values[at]
        if weights[n] > 0 and not np.isnan(log_prices[rows[n]]):
            price += weights[n] * log_prices[rows[n]]
            priced += weights[n]
    length = 1e-12
    for n in range(size):
        values[n], scratch[terms[n]] = scratch[terms[n]], 0
        length += values[n] * values[n]
    for n in range(size):
        values[n] /= np.sqrt(length)
    return terms[:size], values[:size], price / priced if priced else np.nan


@kernel
def similarities(
    postings: SparseRows, log_prices: Floats, terms: Ints, values: Floats, log_price: float
) -> Floats:
    """The content similarity of one vector to each product. `postings` has a row for each term."""
    starts, products, weights = postings
    found = np.zeros(len(log_prices), np.float32)
    for n in range(len(terms)):
        for at in range(np.uintp(starts[terms[n]]), np.uintp(starts[terms[n] + 1])):
            found[np.uintp(products[at])] += values[n] * weights[at]
    for n in range(len(found)):
        value = found[n] * price_affinity(log_prices[n] - np.float32(log_price))
        found[n] = value if value > _NOISE else np.float32(0)
    return found


@kernel
def cubed_similarities(
    vectors: SparseRows,
    log_prices: Floats,
    rows: Ints,
    liked: Ints,
    weights: Floats,
    scratch: Floats,
) -> tuple[Floats, Ints]:
    """For each of `rows`, ∛Σ weight · similarity³ over `liked`, and the one that adds the most.

    The cube lets one close match count for more than many loose ones. Where nothing adds anything,
    the second result is -1. `scratch` is as for `centroid`.
    """
    starts, terms, values = vectors
    size = 1
    for row in liked:
        size += starts[row + 1] - starts[row]
    # A small inverted index of `liked`, as linked lists. `scratch` holds each term's first entry.
    owners, following = np.empty(size, np.int32), np.empty(size, np.int32)
    entries, size = np.empty(size, np.float32), 1
    for n, row in enumerate(liked):
        for at in range(starts[row], starts[row + 1]):
            owners[size], entries[size], following[size] = n, values[at], scratch[terms[at]]
            scratch[terms[at]] = size
            size += 1

    sums, closest = np.zeros(len(rows), np.float32), np.full(len(rows), -1, np.int32)
    parts, liked_prices = np.zeros(len(liked), np.float32), log_prices[liked]
    for m, row in enumerate(rows):
        for at in range(starts[row], starts[row + 1]):
            entry = np.int32(scratch[terms[at]])
            while entry:
                parts[owners[entry]] += values[at] * entries[entry]
                entry = following[entry]
        total = most = np.float32(0)
        for n in range(len(liked)):
            similarity = parts[n] * price_affinity(liked_prices[n] - log_prices[row])
            parts[n] = weights[n] * similarity**3 if similarity > _NOISE else np.float32(0)
            total += parts[n]
        for n in range(len(liked)):
            if parts[n] > most:
                most, closest[m] = parts[n], liked[n]
            parts[n] = 0
        sums[m] = np.cbrt(total)

    for row in liked:
        for at in range(starts[row], starts[row + 1]):
            scratch[terms[at]] = 0
    return sums, closest


@kernel
def best_matches(
    vectors: SparseRows,
    log_prices: Floats,
    among: Ints,
    postings: SparseRows,
    eligible: Mask,
    liked: Ints,
    weights: Floats,
    scratch: Floats,
    found: Ints,
    sums: Doubles,
) -> int:
    """Fill `found` and `sums` with the highest `cubed_similarities`, and return their count.

    `postings` indexes the rows `among`. The centroid is quick to compare with all of them, so it
    picks the few that get the exact measure.
    """
    terms, values, log_price = centroid(vectors, log_prices, liked, weights, scratch)
    rough = similarities(postings, log_prices[among], terms, values, log_price)
    rows, highest = np.empty(_EXACT, np.int32), np.empty(_EXACT)
    size, floor = 0, 0.0
    for n in range(len(among)):
        if rough[n] > floor and eligible[among[n]]:
            size = admit(highest, rows, size, float(rough[n]), among[n])
            floor = highest[-1] if size == _EXACT else 0.0
    exact, _ = cubed_similarities(vectors, log_prices, rows[:size], liked, weights, scratch)
    count = 0
    for n in range(size):
        if exact[n] > (sums[-1] if count == len(sums) else 0):
            count = admit(sums, found, count, float(exact[n]), rows[n])
    return count


@kernel
def closest_with_rotated_ties(found: Floats, own: int, positions: Doubles, most: int) -> Ints:
    """The `most` products of highest similarity in `found`, apart from `own`.

    Equal products are ordered by how far they lie beyond `own` on a ring, where `positions` from
    0 to 1 places them. So each page shows other ones, and all are shown equally often. Their
    entries in `found` are lowered by a trace to keep that order.
    """
    # The best of each block set a floor that the answer must pass, so that few blocks are read.
    # The bits of positive floats sort as the floats do, and only a maximum of integers vectorises.
    bits, peaks = found.view(np.int32), np.zeros(len(found) // _BLOCK + 1, np.float32)
    for block in range(len(peaks)):
        highest = np.int32(0)
        for at in range(np.uintp(block * _BLOCK), np.uintp(min((block + 1) * _BLOCK, len(found)))):
            highest = max(highest, bits[at])
        peaks[block] = np.int32(highest).view(np.float32)
    floor = peaks[best(peaks, most + 1)[-1]] * (1 - 2 * _RING) if len(peaks) > most else 0.0

    products, size = np.empty(len(found) + 1, np.int32), 0
    for block in range(len(peaks)):
        end = min((block + 1) * _BLOCK, len(found)) if peaks[block] > floor else 0
        for at in range(np.uintp(block * _BLOCK), np.uintp(end)):
            products[np.uintp(size)] = at
            size += (found[at] > floor) & (np.intp(at) != own)
    values = np.empty(size, np.float32)
    for n, product in enumerate(products[:size]):
        beyond = positions[product] - positions[own]
        values[n] = found[product] = found[product] * (1 - _RING * (beyond + (beyond < 0)))
    closest = best(values, most)
    for n in range(len(closest)):
        closest[n] = products[closest[n]]
    return closest

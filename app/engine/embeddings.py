"""Dot products with embeddings that are stored in one byte for each number.

The rows that are asked for lie scattered, so their memory is fetched ahead of its use. Row -1 is
the last row, as in NumPy.
"""

import numpy as np

from app.engine.arrays import Codes, Floats, Ints
from app.engine.jit import inlined, kernel
from app.engine.simd import WIDTH, broadcast, horizontal_sums, load, prefetch

UNIT = 127
"""The length at which a vector of length 1 is stored."""
_ROUGH_UNIT = 8_000
"""The largest entry of a 16-bit vector whose products with an embedding sum within 32 bits."""
_AHEAD = 16


@kernel
def dot_products(embeddings: Codes, rows: Ints, vectors: Floats) -> Floats:
    """`vectors @ embeddings[rows].T`. The vectors must come in fours."""
    width = embeddings.shape[1]
    result, row = np.empty((len(vectors), len(rows)), np.float32), np.empty(width, np.float32)
    for n in range(len(rows)):
        _fetch_ahead(embeddings, rows, n)
        embedding = embeddings[rows[n]]
        for f in range(width):
            row[f] = embedding[f]
        for v in range(0, len(vectors), 4):
            a = b = c = d = broadcast(0)
            for f in range(0, width, WIDTH):
                x, at = load(row, f, width - f), v * width + f
                a += x * load(vectors, at, width - f)
                b += x * load(vectors, at + width, width - f)
                c += x * load(vectors, at + 2 * width, width - f)
                d += x * load(vectors, at + 3 * width, width - f)
            sums = horizontal_sums(a, b, c, d)
            result[v, n], result[v + 1, n], result[v + 2, n], result[v + 3, n] = sums
    return result


@kernel
def rough_dot_products(embeddings: Codes, rows: Ints, vector: Floats) -> Floats:
    """`embeddings[rows] @ vector` in integers, which is fast enough for thousands of rows."""
    largest = 1e-20
    for value in vector:
        largest = max(largest, abs(value))
    rounded, unit = np.empty(len(vector), np.int16), np.float32(largest / _ROUGH_UNIT)
    for f in range(len(vector)):
        rounded[f] = vector[f] / unit
    result = np.empty(len(rows), np.float32)
    for n in range(len(rows)):
        _fetch_ahead(embeddings, rows, n)
        row, total = np.uintp(rows[n] + len(embeddings) * (rows[n] < 0)), np.int32(0)
        for f in range(len(rounded)):
            total = np.int32(total + np.int32(rounded[f] * embeddings[row, f]))
        result[n] = unit * np.float32(total)
    return result


@inlined
def _fetch_ahead(embeddings: Codes, rows: Ints, n: int) -> None:
    ahead, width = rows[np.uintp(min(n + _AHEAD, len(rows) - 1))], embeddings.shape[1]
    prefetch(embeddings, ahead * width)
    prefetch(embeddings, (ahead + 1) * width - 1)

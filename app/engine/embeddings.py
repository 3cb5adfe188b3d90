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
_WHOLE_LENGTH = 1 << 16
"""Whole numbers of this length have products with an embedding that a float sums exactly."""
_AHEAD = 16


@kernel
def dot_products(embeddings: Codes, rows: Ints, vectors: Floats) -> Floats:
    """`vectors @ embeddings[rows].T`. The vectors must come in fours."""
    width = embeddings.shape[1]
    result = np.empty((len(vectors), len(rows)), np.float32)
    for n in range(len(rows)):
        _fetch(embeddings, rows, n + _AHEAD)
        row = _start(embeddings, rows, n)
        for v in range(0, len(vectors), 4):
            a = b = c = d = broadcast(0)
            for f in range(0, width, WIDTH):
                x, at = load(embeddings, row + f, width - f), v * width + f
                a += x * load(vectors, at, width - f)
                b += x * load(vectors, at + width, width - f)
                c += x * load(vectors, at + 2 * width, width - f)
                d += x * load(vectors, at + 3 * width, width - f)
            sums = horizontal_sums(a, b, c, d)
            result[v, n], result[v + 1, n], result[v + 2, n], result[v + 3, n] = sums
    return result


@kernel
def dot_each(embeddings: Codes, rows: Ints, vector: Floats) -> Floats:
    """`embeddings[rows] @ vector`. The vector is rounded, so that a row's place has no effect."""
    width, result, square = len(vector), np.empty(len(rows) + 3, np.float32), 1e-40
    for value in vector:
        square += np.float64(value) ** 2
    whole, unit = np.empty(width, np.float32), np.float32(np.sqrt(square) / _WHOLE_LENGTH)
    for f in range(width):
        whole[f] = np.rint(vector[f] / unit)
    for n in range(0, len(rows), 4):
        for ahead in range(n + _AHEAD, n + _AHEAD + 4):
            _fetch(embeddings, rows, ahead)
        first, second = _start(embeddings, rows, n), _start(embeddings, rows, n + 1)
        third, fourth = _start(embeddings, rows, n + 2), _start(embeddings, rows, n + 3)
        a = b = c = d = broadcast(0)
        for f in range(0, width, WIDTH):
            x = load(whole, f, width - f)
            a += x * load(embeddings, first + f, width - f)
            b += x * load(embeddings, second + f, width - f)
            c += x * load(embeddings, third + f, width - f)
            d += x * load(embeddings, fourth + f, width - f)
        result[n], result[n + 1], result[n + 2], result[n + 3] = horizontal_sums(a, b, c, d)
    for n in range(len(rows)):
        result[n] *= unit
    return result[: len(rows)]


@inlined
def _start(embeddings: Codes, rows: Ints, n: int) -> int:
    """Where the `n`th of the rows starts or, past their end, the last."""
    row = rows[np.uintp(min(n, len(rows) - 1))]
    return (row + len(embeddings) * (row < 0)) * embeddings.shape[1]  # type: ignore[no-any-return]


@inlined
def _fetch(embeddings: Codes, rows: Ints, n: int) -> None:
    width = embeddings.shape[1]
    start = rows[np.uintp(min(n, len(rows) - 1))] * width
    prefetch(embeddings, start)
    prefetch(embeddings, start + width // 2)
    prefetch(embeddings, start + width - 1)

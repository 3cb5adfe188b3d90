"""One side of a factorisation, solved while the other side is fixed.

A row x, with confidences c in some of the fixed rows y, minimises Σ|c|(p − x·y)² + λ‖x‖² over all
y. The preference p is 1 if c > 0 and otherwise 0, and a y with no entry has c = −1. The fixed side
is rotated so that YᵀY is the diagonal matrix S of its eigenvalues. Then x solves Ax = b, where

    A = S + λI + Σ(|c| − 1) y yᵀ,    b = Σ|c| p y

and the sums run over the row's own entries only. In the code, k is the number of factors, d is
S + λI, r is the residual b − Ax, and m is the diagonal of A, which is the Jacobi preconditioner.

The kernels read four entries at a time into SIMD vectors. With plain loops, a fit whose vectors
stay in the processor's cache takes a quarter to a half longer.
"""

import numpy as np

from app.engine.arrays import Floats, Ints
from app.engine.jit import inlined, kernel
from app.engine.simd import WIDTH, broadcast, horizontal_sums, load, prefetch, store
from app.engine.sparse import SparseRows

Four = tuple[np.float32, np.float32, np.float32, np.float32]
Offsets = tuple[int, int, int, int]

# A Python number would turn the kernels' arithmetic into float64.
_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-20)
_PREFETCH_DISTANCE = 24
_CACHED = 500_000
"""A matrix of fewer floats stays in the processor's cache, and needs no prefetching."""
_MOST_STEPS = 24
_TOLERANCE = 1e-6
"""Conjugate gradients stop when the squared residual has fallen to this share of the first."""


@kernel
def solve_user(
    products: Floats, eigenvalues: Floats, numbers: Ints, confidences: Floats, penalty: float
) -> Floats:
    """The vector of a user who has `confidences` in the distinct products `numbers`.

    Preconditioned conjugate gradients find it to about a thousandth. Here p is the search
    direction, and q is Ap.
    """
    k, n = products.shape[1], len(numbers)
    x, work = np.zeros(k, np.float32), np.zeros((5, k), np.float32)
    r, m, d, p, q = work[0], work[1], work[2], work[3], work[4]
    for f in range(k):
        m[f] = d[f] = eigenvalues[f] + np.float32(penalty) + _TINY
    for j in range(0, n, 4):
        at, c = _entries(numbers, confidences, j, n, k)
        _add_with_squares(r, m, products, at, _positive(c), _excess(c), k)
    size = _scaled_square(r, m, k)
    enough, keep = _TOLERANCE * size, _ZERO
    for _ in range(_MOST_STEPS):
        if size <= enough:
            break
        for f in range(0, k, WIDTH):
            left = k - f
            along = load(r, f, left) / _divisor(m, f, left) + broadcast(keep) * load(p, f, left)
            store(p, f, left, along)
            store(q, f, left, along * load(d, f, left))
        for j in range(0, n, 4):
            at, c = _entries(numbers, confidences, j, n, k)
            _add(q, products, at, _times(_excess(c), _dots(p, 0, products, at, k)), k)
        curvature = _dots(p, 0, q, (0, 0, 0, 0), k)[0]
        if curvature <= 0:
            break
        length = broadcast(size / curvature)
        for f in range(0, k, WIDTH):
            store(x, f, k - f, load(x, f, k - f) + length * load(p, f, k - f))
            store(r, f, k - f, load(r, f, k - f) - length * load(q, f, k - f))
        before, size = size, _scaled_square(r, m, k)
        keep = size / before
    return x


@kernel
def improve_rows(
    rows: Floats,
    fixed: Floats,
    eigenvalues: Floats,
    entries: SparseRows,
    regularization: np.float32,
    relaxation: float,
    work: Floats,
) -> float:
    """Move each row along its preconditioned gradient, `relaxation` times the optimal step.

    Any relaxation between 0 and 2 lowers the loss. `work` has two rows of scratch space. Returns
    the rows' loss afterwards.
    """
    starts, numbers, confidences = entries
    k, penalty = fixed.shape[1], broadcast(regularization)
    r, m = work[0], work[1]
    loss = 0.0
    for row in range(len(rows)):
        first, last = starts[row], starts[row + 1]
        own, zero = row * k, broadcast(0)
        dense = zero
        for f in range(0, k, WIDTH):
            x, d = load(rows, own + f, k - f), load(eigenvalues, f, k - f) + penalty
            store(r, f, k - f, zero - d * x)
            store(m, f, k - f, d)
            dense += d * x * x
        for j in range(first, last, 4):
            _prefetch_rows(fixed, numbers, j, k)
            at, c = _entries(numbers, confidences, j, last, k)
            positive, excess, dots = _positive(c), _excess(c), _dots(rows, own, fixed, at, k)
            residuals = _minus(positive, _times(excess, dots))
            _add_with_squares(r, m, fixed, at, residuals, excess, k)
            errors = _minus(_minus(positive, _times(positive, dots)), _times(residuals, dots))
            loss += float(_sum(errors))
        descents = curvatures = zero
        for f in range(0, k, WIDTH):
            gradient = load(r, f, k - f)
            z = gradient / _divisor(m, f, k - f)
            store(r, f, k - f, z)
            descents += z * gradient
            curvatures += z * z * (load(eigenvalues, f, k - f) + penalty)
        descent, curvature, before, _ = horizontal_sums(descents, curvatures, dense, zero)
        for j in range(first, last, 4):
            at, c = _entries(numbers, confidences, j, last, k)
            dots = _dots(r, 0, fixed, at, k)
            curvature += _sum(_times(_excess(c), _times(dots, dots)))
        length = relaxation * descent / curvature if curvature > _TINY else 0.0
        for f in range(0, k, WIDTH):
            x = load(rows, own + f, k - f) + broadcast(length) * load(r, f, k - f)
            store(rows, own + f, k - f, x)
        loss += before - (2 - relaxation) * length * descent
    return loss


@kernel
def sum_rows(rows: Floats, fixed: Floats, entries: SparseRows) -> None:
    """Set each row to its b."""
    starts, numbers, confidences = entries
    k = fixed.shape[1]
    for row in range(len(rows)):
        total = rows[row]
        for f in range(0, k, WIDTH):
            store(total, f, k - f, broadcast(0))
        for j in range(starts[row], starts[row + 1], 4):
            _prefetch_rows(fixed, numbers, j, k)
            at, c = _entries(numbers, confidences, j, starts[row + 1], k)
            _add(total, fixed, at, _positive(c), k)


@inlined
def _entries(numbers: Ints, values: Floats, j: int, end: int, k: int) -> tuple[Offsets, Four]:
    """Four entries' offsets in the fixed rows, and their confidences, padded with a neutral −1."""
    b, c, d = min(j + 1, end - 1), min(j + 2, end - 1), min(j + 3, end - 1)
    u = np.uintp  # An unsigned index spares Numba's test for a negative one.
    at = numbers[u(j)] * k, numbers[u(b)] * k, numbers[u(c)] * k, numbers[u(d)] * k
    second, third, fourth = values[u(b)], values[u(c)], values[u(d)]
    return at, (
        values[u(j)],
        second if b > j else -_ONE,
        third if c > b else -_ONE,
        fourth if d > c else -_ONE,
    )


@inlined
def _prefetch_rows(fixed: Floats, numbers: Ints, j: int, k: int) -> None:
    """Start loading the rows that later entries need, since the processor cannot guess them."""
    if fixed.size > _CACHED and j + _PREFETCH_DISTANCE + 4 <= len(numbers):
        for ahead in range(4):
            for f in range(0, k, WIDTH):
                prefetch(fixed, numbers[np.uintp(j + _PREFETCH_DISTANCE + ahead)] * k + f)


@inlined
def _dots(vector: Floats, start: int, fixed: Floats, at: Offsets, k: int) -> Four:
    a = b = c = d = broadcast(0)
    for f in range(0, k, WIDTH):
        x = load(vector, start + f, k - f)
        a += x * load(fixed, at[0] + f, k - f)
        b += x * load(fixed, at[1] + f, k - f)
        c += x * load(fixed, at[2] + f, k - f)
        d += x * load(fixed, at[3] + f, k - f)
    sums: Four = horizontal_sums(a, b, c, d)
    return sums


@inlined
def _add(total: Floats, fixed: Floats, at: Offsets, w: Four, k: int) -> None:
    for f in range(0, k, WIDTH):
        a, b = load(fixed, at[0] + f, k - f), load(fixed, at[1] + f, k - f)
        c, d = load(fixed, at[2] + f, k - f), load(fixed, at[3] + f, k - f)
        more = broadcast(w[0]) * a + broadcast(w[1]) * b + broadcast(w[2]) * c + broadcast(w[3]) * d
        store(total, f, k - f, load(total, f, k - f) + more)


@inlined
def _add_with_squares(
    total: Floats, squares: Floats, fixed: Floats, at: Offsets, w: Four, v: Four, k: int
) -> None:
    """Σw·y and Σv·y² in one reading of the rows."""
    for f in range(0, k, WIDTH):
        a, b = load(fixed, at[0] + f, k - f), load(fixed, at[1] + f, k - f)
        c, d = load(fixed, at[2] + f, k - f), load(fixed, at[3] + f, k - f)
        more = broadcast(w[0]) * a + broadcast(w[1]) * b + broadcast(w[2]) * c + broadcast(w[3]) * d
        store(total, f, k - f, load(total, f, k - f) + more)
        more = broadcast(v[0]) * a * a + broadcast(v[1]) * b * b
        more += broadcast(v[2]) * c * c + broadcast(v[3]) * d * d
        store(squares, f, k - f, load(squares, f, k - f) + more)


@inlined
def _divisor(m: Floats, f: int, left: int) -> Floats:
    """The preconditioner, kept above zero in the lanes past the row's end."""
    divisor: Floats = load(m, f, left) + broadcast(_TINY)
    return divisor


@inlined
def _scaled_square(r: Floats, m: Floats, k: int) -> np.float32:
    squares = zero = broadcast(0)
    for f in range(0, k, WIDTH):
        gradient = load(r, f, k - f)
        squares += gradient * gradient / _divisor(m, f, k - f)
    return np.float32(horizontal_sums(squares, zero, zero, zero)[0])


@inlined
def _positive(c: Four) -> Four:
    return max(c[0], _ZERO), max(c[1], _ZERO), max(c[2], _ZERO), max(c[3], _ZERO)


@inlined
def _excess(c: Four) -> Four:
    return abs(c[0]) - _ONE, abs(c[1]) - _ONE, abs(c[2]) - _ONE, abs(c[3]) - _ONE


@inlined
def _times(a: Four, b: Four) -> Four:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]


@inlined
def _minus(a: Four, b: Four) -> Four:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]


@inlined
def _sum(a: Four) -> np.float32:
    return a[0] + a[1] + a[2] + a[3]

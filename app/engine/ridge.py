"""One side of a factorisation solved while the other is known."""

import numpy as np

from app.engine.arrays import Floats, Ints
from app.engine.jit import kernel


@kernel
def penalty_of(regularization: float, exponent: float, count: int, product_count: int) -> float:
    """λ(1 + n/N)^ν for a user who has n of the N products."""
    return float(regularization * (1.0 + count / max(product_count, 1)) ** exponent)


@kernel
def solve_user(
    products: Floats, spectrum: Floats, numbers: Ints, confidences: Floats, penalty: float
) -> Floats:
    """The vector of a user who has `confidences` in the products `numbers`."""
    k = products.shape[1]
    x = np.zeros(k, np.float32)
    r = np.zeros(k, np.float32)
    p = np.zeros(k, np.float32)
    q = np.zeros(k, np.float32)
    for j in range(len(numbers)):
        for f in range(k):
            r[f] += max(confidences[j], 0) * products[numbers[j], f]
    first = before = 0.0
    for step in range(12):
        size = 0.0
        for f in range(k):
            size += r[f] * r[f] / (spectrum[f] + penalty)
        first = max(first, size)
        if size <= 1e-6 * first:
            break
        for f in range(k):
            p[f] = r[f] / (spectrum[f] + penalty) + (size / before * p[f] if step else 0.0)
            q[f] = p[f] * (spectrum[f] + penalty)
        before = size
        for j in range(len(numbers)):
            dot = np.float32(0)
            for f in range(k):
                dot += products[numbers[j], f] * p[f]
            dot *= abs(confidences[j]) - np.float32(1)
            for f in range(k):
                q[f] += dot * products[numbers[j], f]
        curve = 0.0
        for f in range(k):
            curve += p[f] * q[f]
        for f in range(k):
            x[f] += size / curve * p[f]
            r[f] -= size / curve * q[f]
    return x

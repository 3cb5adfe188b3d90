"""The distinct values of an array, several times sooner than `np.unique` for a list's few."""

import numpy as np

from app.engine.arrays import Ints
from app.engine.jit import inlined, kernel


@kernel
def distinct(values: Ints) -> tuple[Ints, Ints]:
    """Each value once, in the order of first occurrence, and where each of `values` is in that.

    The values must be slots or numbers, since a table as long as the largest is made.
    """
    seen = np.zeros(values.max() + 1 if len(values) else 0, np.uint16)
    found, places, count = np.empty_like(values), np.empty_like(values), 0
    for n, value in enumerate(values):
        if not seen[value]:
            found[count], seen[value] = value, count + 1
            count += 1
        places[n] = seen[value] - 1
    return found[:count], places


@inlined
def count_of(values: Ints, wanted: int) -> int:
    count = 0
    for value in values:
        count += value == wanted
    return count

"""Finding values in a list's small arrays, several times sooner than NumPy does."""

from typing import cast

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


@kernel
def places_of(values: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` is in `values`, which must hold it once."""
    places = np.empty(len(wanted), np.int32)
    for n, value in enumerate(wanted):
        place = np.int32(0)
        for at in range(len(values)):
            place = np.int32(place + np.int32(at) * (values[at] == value))
        places[n] = place
    return places


def joined[Array: np.ndarray](arrays: list[Array]) -> Array:
    """As `np.concatenate`, but a lone array is not copied."""
    return arrays[0] if len(arrays) == 1 else cast(Array, np.concatenate(arrays))


@inlined
def count_of(values: Ints, wanted: int) -> int:
    count = 0
    for value in values:
        count += value == wanted
    return count

"""How serving numbers products.

Each product id that a process has met has a *slot* in the catalogue's arrays. Slots outlive model
swaps, so a cached history stays valid. A model numbers its products in its own way, as `Numbers`.
"""

from typing import Any, NewType, cast

import numpy as np

from app.engine.arrays import Ints, Longs

Slots = NewType("Slots", Ints)
SlotHistory = NewType("SlotHistory", Longs)
"""Event rows whose products are the slots of the ids as they were sent, variants included."""


def grown[Array: np.ndarray[Any, Any]](array: Array, size: int, blank: float = 0) -> Array:
    """The array with blank entries added, so that it has one for each of `size` slots."""
    spare = np.full((size - len(array), *array.shape[1:]), blank, array.dtype)
    return cast(Array, np.concatenate([array, spare]))

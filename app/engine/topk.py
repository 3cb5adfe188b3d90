"""The k highest of many scores, without sorting them all."""

import numpy as np

from app.engine.arrays import Doubles, Floats, Ints
from app.engine.jit import inlined, kernel


@inlined
def _count_at_least(values: Floats, threshold: np.float32) -> int:
    count = np.int32(0)
    for i in range(len(values)):
        count = np.int32(count + np.int32(values[i] >= threshold))
    return int(count)


@kernel
def best(values: Floats, most: int) -> Ints:
    """The positions of the `most` highest values, highest first. Of equals the earlier wins.

    It bisects for a threshold that few values pass, and then ranks those by counting. Unlike a
    heap's, both loops vectorise.
    """
    low, high = np.float32(-3e38), np.float32(3e38)
    remaining = len(values)
    if remaining > most:
        low = high = values[0]
        for value in values:
            low, high = min(low, value), max(high, value)
        high += abs(high) * np.float32(1e-6) + np.float32(1e-30)
        for _ in range(30):
            threshold = (low + high) * np.float32(0.5)
            count = _count_at_least(values, threshold)
            if count < most:
                high = threshold
            else:
                low, remaining = threshold, count
            if remaining <= most + most // 8:
                break
    capacity = min(remaining, most + most // 8)
    # If too many remain, those between `low` and `high` are ties, and the earliest are kept.
    places = np.empty(capacity + 1, np.int32)
    kept = np.empty(capacity + 1, np.float32)
    count = 0
    if remaining <= capacity:
        # Nearly always there are no such ties, and so no need for an unpredictable branch.
        for i in range(len(values)):
            places[np.uintp(count)], kept[np.uintp(count)] = i, values[i]
            count += values[i] >= low
    else:
        ties_wanted = capacity - _count_at_least(values, high)
        for i in range(len(values)):
            if values[i] >= low and (ties_wanted > 0 or values[i] >= high):
                ties_wanted -= values[i] < high
                places[count], kept[count] = i, values[i]
                count += 1
    ordered = np.full(count, -1, np.int32)
    for i in range(count - 1, -1, -1):
        place = _count_at_least(kept[:count], kept[i]) - 1
        while ordered[place] >= 0:
            place -= 1
        ordered[place] = places[i]
    return ordered[:most]


@inlined
def admit(scores: Doubles, slots: Ints, size: int, score: float, slot: int) -> int:
    """Insert into a list kept best first, and return its new size. A full list drops its last."""
    size = min(size + 1, len(scores))
    place = size - 1
    while place and scores[place - 1] < score:
        scores[place], slots[place] = scores[place - 1], slots[place - 1]
        place -= 1
    scores[place], slots[place] = score, slot
    return size

"""The exact first few of the products that a list may hold."""

import numpy as np

from app.engine.arrays import Doubles, Ints, Mask
from app.engine.jit import inlined, kernel


@inlined
def admit(scores: Doubles, slots: Ints, size: int, score: float, slot: int) -> int:
    """Insert into a list kept best first, and answer its size. A full one drops its last."""
    size = min(size + 1, len(scores))
    place = size - 1
    while place and scores[place - 1] < score:
        scores[place], slots[place] = scores[place - 1], slots[place - 1]
        place -= 1
    scores[place], slots[place] = score, slot
    return size


@kernel
def best_free(
    slots: Ints,
    scores: Doubles,
    free: Mask,
    log_boosts: Doubles,
    boost_weight: float,
    tie_breaks: Doubles,
    floor: float,
    most: int,
) -> tuple[Ints, Doubles]:
    """The free slots whose boosted scores lie above `floor`, best first, with those scores."""
    found, finals, size = np.empty(most, np.int32), np.empty(most), 0
    for n, slot in enumerate(slots):
        if free[slot]:
            final = scores[n] + boost_weight * log_boosts[slot] + tie_breaks[slot]
            if final > floor:
                size = admit(finals, found, size, final, slot)
                floor = finals[-1] if size == most else floor
    return found[:size], finals[:size]

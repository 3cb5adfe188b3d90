"""What the rules that hold for one request do to its products."""

import math
from typing import NamedTuple

import numpy as np

from app.domain.rules import STRONGEST
from app.engine.arrays import Doubles, Ints, Mask
from app.engine.jit import inlined, kernel
from app.serving.matching import WORD, Bits, Records
from app.serving.state.slots import Slots

BLOCKED = -math.inf
MOST_LIFT = math.log(STRONGEST)
"""Boosts on one product multiply, but together do no more than the strongest single one."""
PIN = np.dtype([("slot", np.int32), ("column", np.int32), ("position", np.int32)])


class Pins(NamedTuple):
    slots: Slots
    positions: Ints
    """Each pin's position, counted from 1."""
    considered: Slots
    """Every product that an active pin names, whether or not it may be shown now."""


class Steering(NamedTuple):
    matches: Bits
    """By slot, the rules that name the product."""
    active: Bits
    """The rules that hold for this request."""
    effects: Doubles
    """By rule's column, the log of a boost's strength, BLOCKED for a block, and 0 for a pin."""
    pins: Records
    """Each product of each pin, in the order in which they take their places."""
    has_boosts: bool

    def take_pins(self, parents: Slots, eligible: Mask, most: int) -> Pins:
        """The first `most` pinned products that may be shown. All pins leave `eligible`."""
        slots, positions, considered = _take_pins(
            self.pins, parents, eligible, most, self.matches, self.active, self.effects
        )
        return Pins(Slots(slots), positions, Slots(considered))


UNSTEERED = Steering(
    matches=np.zeros((0, 0), np.uint32),
    active=np.zeros(0, np.uint32),
    effects=np.zeros(0),
    pins=np.zeros(0, PIN),
    has_boosts=False,
)


@inlined
def effect_on(slot: int, matches: Bits, active: Bits, effects: Doubles) -> float:
    """BLOCKED, or else the log of the rules' boosts of this product."""
    total = 0.0
    for word in range(len(active)):
        bits = np.int64(matches[slot, word] & active[word])
        while bits:
            lowest = bits & -bits
            total += effects[word * WORD + int(math.log2(lowest))]
            if total == BLOCKED:
                return BLOCKED
            bits ^= lowest
    return max(-MOST_LIFT, min(total, MOST_LIFT))


@kernel
def _take_pins(
    pins: Records,
    parents: Slots,
    eligible: Mask,
    most: int,
    matches: Bits,
    active: Bits,
    effects: Doubles,
) -> tuple[Ints, Ints, Ints]:
    slots, positions = np.empty(most, np.int32), np.empty(most, np.int32)
    considered = np.empty(len(pins), np.int32)
    taken = seen = 0
    for pin in pins:
        word, bit = pin["column"] // WORD, 1 << pin["column"] % WORD
        if not active[word] & bit:
            continue
        slot = considered[seen] = parents[pin["slot"]]
        seen += 1
        if eligible[slot] and matches[slot, word] & bit:
            eligible[slot] = False
            if taken < most and effect_on(slot, matches, active, effects) != BLOCKED:
                slots[taken], positions[taken] = slot, pin["position"]
                taken += 1
    return slots[:taken], positions[:taken], considered[:seen]

"""Whom a product is for, as bits. No bits means everybody."""

import numpy as np
from numpy.typing import NDArray

from app.engine.arrays import Mask

Audiences = NDArray[np.uint8]

MEN, WOMEN, BOYS, GIRLS, DOGS, CATS, BIRDS, RODENTS = (1 << bit for bit in range(8))
ADULTS = MEN | WOMEN
CHILDREN = BOYS | GIRLS
PEOPLE = ADULTS | CHILDREN
PETS = DOGS | CATS | BIRDS | RODENTS

_NAMES = {MEN: "men", WOMEN: "women", CHILDREN: "children", BOYS: "boys", GIRLS: "girls"}
_NAMES |= {DOGS: "dogs", CATS: "cats", BIRDS: "birds", RODENTS: "small pets"}
_ALL = np.arange(256)
_CLASHES = ((_ALL[:, None] & _ALL) == 0) & (_ALL[:, None] > 0) & (_ALL > 0)


def clashes(wanted: int, audiences: Audiences) -> Mask:
    """Where a product is for none of the wanted audiences. Everybody clashes with nobody."""
    found: Mask = _CLASHES[wanted].take(audiences)
    return found


def audience_label(bits: int) -> str:
    names = []
    for audience, name in _NAMES.items():
        if bits & audience == audience:
            names.append(name)
            bits ^= audience
    return " and ".join(names)

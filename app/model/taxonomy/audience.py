"""Whom a product is for, as bits. No bits means everybody."""

import numpy as np
from numpy.typing import NDArray

from app.engine.jit import inlined

Audiences = NDArray[np.uint8]

MEN, WOMEN, BOYS, GIRLS, DOGS, CATS, BIRDS, RODENTS = (1 << bit for bit in range(8))
ADULTS = MEN | WOMEN
CHILDREN = BOYS | GIRLS
PEOPLE = ADULTS | CHILDREN
PETS = DOGS | CATS | BIRDS | RODENTS

_NAMES = {MEN: "men", WOMEN: "women", CHILDREN: "children", BOYS: "boys", GIRLS: "girls"}
_NAMES |= {DOGS: "dogs", CATS: "cats", BIRDS: "birds", RODENTS: "small pets"}


@inlined
def clash(one: int, other: int) -> bool:
    """Whether two audiences have nobody in common. Everybody clashes with nobody."""
    return (one != 0) & (other != 0) & (one & other == 0)


def audience_label(bits: int) -> str:
    names = []
    for audience, name in _NAMES.items():
        if bits & audience == audience:
            names.append(name)
            bits ^= audience
    return " and ".join(names)

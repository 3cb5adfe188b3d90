"""What every source provides."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from app.engine.arrays import Doubles, Mask
from app.model.history import NONE
from app.model.reasons import Reason
from app.serving.state.slots import Slots

Scores = np.ndarray[Any, np.dtype[np.floating]]
Explanations = tuple[Sequence[int], Sequence[int]]
"""A `Reason` for each product, and the slot that it is there because of, or NONE."""


class Source(Struct):
    """One order of products, whatever the filters. A list draws on sources until it is full."""

    score: Callable[[Slots], Scores]
    """For any slots. Minus infinity for those that this source does not offer."""
    explain: Callable[[Slots], Explanations]
    top: tuple[Slots, Scores] | None = None
    """Slots that no other outscores. They are usually enough, which spares scoring the rest."""
    is_complete: bool = False
    """Whether `top` holds every product that this source offers."""
    relevant: int = 50
    """How many of its best eligible products are relevant enough for a boost to lift them."""
    relevant_span: float = math.inf
    """Nor is one relevant that scores this far below the best."""
    boost_weight: float = 1.0
    """What a unit of log boost adds to a score. The default suits scores that are logs."""
    is_log: bool = False
    """Whether the scores are shown as their exponentials."""
    uses_totals: bool = False
    """Whether anybody's sale or rating can change the order."""


class Picks(NamedTuple):
    """Products that one source gave, best first."""

    source: Source
    slots: Slots
    scores: Doubles


def complete_source(
    slots: Slots, log_scores: Scores, explain: Callable[[Slots], Explanations]
) -> Source:
    """A source that offers these products and no others."""

    def score(wanted: Slots) -> Scores:
        by_slot = np.full(max(wanted.max(initial=0), slots.max(initial=0)) + 1, -np.inf)
        by_slot[slots] = log_scores
        return by_slot.take(wanted)

    return Source(score, explain, (slots, log_scores), is_complete=True, is_log=True)


def always(reason: Reason) -> Callable[[Slots], Explanations]:
    """The explanation of a source that has one reason and names no other product."""
    return lambda slots: ([reason] * len(slots), [NONE] * len(slots))


def reason_where(holds: Mask, reason: Reason) -> Explanations:
    """The reason for the products of which it `holds`, and POPULAR for the rest."""
    return np.where(holds, reason.value, Reason.POPULAR.value).tolist(), [NONE] * len(holds)


def logs(values: Scores) -> Scores:
    """The logarithms, with minus infinity where a value is not positive."""
    with np.errstate(divide="ignore"):
        found: Scores = np.log(np.fmax(values, 0)).astype(np.float64, copy=False)
    return found

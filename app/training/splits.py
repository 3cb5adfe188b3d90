"""Split a timeline into a past to fit on, and held-out events to predict."""

from dataclasses import dataclass

import numpy as np

from app.engine.arrays import Mask
from app.model.history import UNDATED
from app.training.timeline import Timeline

_HELD_OUT_DAYS = 21
_HELD_OUT_SHOPPERS = 1 / 3
_MOST_EVENTS = 1_500_000
"""A larger shop's split by shoppers uses a sample of them."""


@dataclass(frozen=True)
class Split:
    whole: Timeline
    held_out: Mask
    past: Timeline
    known: Mask
    """The products that occur in the past. Listing any other would leak the future."""


def split_latest(timeline: Timeline, seed: int, enough_steps: int) -> Split | None:
    """Hold out the latest three weeks, or `enough_steps` of them, within 3% to 10% of all steps.

    Where dates cannot tell, as in an undated export, some shoppers' last steps are held out.
    """
    step = timeline.by_step
    firsts = step.starts[:-1]
    days = timeline.days[firsts]
    ordered = np.sort(days)
    recent = min(int(np.searchsorted(ordered, _HELD_OUT_DAYS)), enough_steps)
    count = max(int(np.clip(recent, 0.03 * len(days), 0.1 * len(days))), 1)
    steps = (days <= ordered[count - 1]) & (timeline.times[firsts] != UNDATED)
    if not count <= steps.sum() <= len(days) / 2:
        last_steps = step.numbers[timeline.by_shopper.starts[1:] - 1]
        steps = np.zeros(len(days), bool)
        steps[np.random.default_rng(seed).permutation(last_steps)[: len(days) // 8]] = True
    return _split(timeline, steps[step.numbers])


def split_shoppers(timeline: Timeline, seed: int) -> Split | None:
    """Hold out a third of the shoppers, with all their events."""
    draws = np.random.default_rng(seed).random(int(timeline.shoppers.max()) + 1, np.float32)
    draws = draws[timeline.shoppers] / min(_MOST_EVENTS / len(timeline), 1)
    is_used = draws < 1
    return _split(timeline.part(is_used), draws[is_used] < _HELD_OUT_SHOPPERS)


def _split(timeline: Timeline, held_out: Mask) -> Split | None:
    if held_out.all() or not held_out.any():
        return None
    past = timeline.part(~held_out)
    known = np.bincount(past.products, minlength=past.product_count) > 0
    return Split(timeline, held_out, past, known)

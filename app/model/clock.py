"""Time that runs only while the shop is active, so that a closure flattens no trend."""

import numpy as np

from app.domain.values import DAY
from app.engine.arrays import Floats, Longs
from app.engine.jit import kernel
from app.model.history import UNDATED

Clock = Longs
"""A row for each spell of activity: its first and last second, and the active seconds after it."""

LONGEST_PAUSE = 3 * DAY
"""A longer silence counts as this long."""
UNDATED_DAYS = 180
"""Undated events lie this long before the first dated one."""


def clock_of(times: Longs) -> Clock:
    dated = np.sort(times[times != UNDATED])
    if not len(dated):
        return np.zeros((0, 3), np.int64)
    pauses = np.flatnonzero(np.diff(dated) > LONGEST_PAUSE)
    first, last = dated[np.append(0, pauses + 1)], dated[np.append(pauses, -1)]
    passed = np.cumsum(last - first + LONGEST_PAUSE)
    return np.column_stack((first, last, passed[-1] - passed))


def decay(days: Floats, half_life: float) -> Floats:
    """The weight left after `days`. It never reaches 0, so that old sales still break ties."""
    weights: Floats = days / -half_life
    np.exp2(weights.clip(min=-60, out=weights), out=weights)
    return weights


@kernel
def days_ago(clock: Clock, time: int) -> float:
    """Active days from `time` to the clock's end, and 0 for a later time."""
    if time == UNDATED:
        return UNDATED_DAYS + ((clock[0, 1] - clock[0, 0] + clock[0, 2]) / DAY if len(clock) else 0)
    low, high = 0, len(clock)
    while low < high:
        middle = (low + high) // 2
        if clock[middle, 1] < time:
            low = middle + 1
        else:
            high = middle
    if low == len(clock):
        return 0.0
    first, last, after = clock[low, 0], clock[low, 1], clock[low, 2]
    return float((last - max(time, first - LONGEST_PAUSE) + after) / DAY)


@kernel
def ages(clock: Clock, times: Longs) -> Floats:
    days = np.empty(len(times), np.float32)
    for event in range(len(times)):
        days[event] = days_ago(clock, times[event])
    return days

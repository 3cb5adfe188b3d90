"""When products grow too old for a `newer_than`, which happens with no write to tell of it."""

import math
import time

import numpy as np

from app.domain.values import DAY
from app.engine.arrays import Longs

_NOBODY = np.zeros(0, np.int64)


class Ages:
    """Watches only the limits that a list or a rule has used, so an unused filter costs nothing."""

    def __init__(self) -> None:
        self.now = int(time.time())
        """The time from which filters count."""
        self.next_change = math.inf
        """No product passes a limit before this time. Set it to 0 when a date changes."""
        self._limits = np.array([math.inf])
        """In seconds and rising. No product ever passes the last."""

    def watch(self, days: int) -> int:
        """Returns the limit in seconds."""
        if (limit := days * DAY) not in self._limits:
            self._limits, self.next_change = np.union1d(self._limits, limit), 0
        return limit

    def advance(self, now: int, created_at: Longs) -> Longs:
        """The slots that have passed a limit, in either direction if the clock was set back."""
        before, self.now = self.now, now
        if before <= now < self.next_change or len(self._limits) == 1:
            return _NOBODY
        slots = np.flatnonzero(created_at >= min(before, now) - self._limits[-2])
        dates = created_at[slots]
        had_passed, passed = (self._limits.searchsorted(at - dates) for at in (before, now))
        self.next_change = float((dates + self._limits[passed] + 1).min(initial=math.inf))
        return slots.compress(had_passed != passed)

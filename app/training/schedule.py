"""When one shop is due to be trained."""

import math
import time

from app.store import lease, models
from app.store.database import Database
from app.store.reads.figures import count_events_and_users
from app.store.trainings import record_of
from app.training.job import Due
from app.training.options import Options

RETRY_SECONDS = 60
GROWTH, LEAST_GROWTH = 1.1, 10
"""A shop that has grown this much, as by a backfill, does not wait out the interval."""
BUSY_EVENTS = 100
"""So many new events between two looks mean that an import is still running."""


class Schedule:
    """Decides from the database alone, so that any number of workers agree."""

    def __init__(self, database: Database, options: Options, interval: float) -> None:
        self.quiet_seconds = math.inf
        """How long the last answer holds, if nothing is written to the store."""
        self._database = database
        self._options = options
        self._interval = interval
        self._seq = -1
        self._events = 0

    def due(self, state: lease.WorkerState, format: str | None) -> Due | None:
        """`format` is that of this version's models, if it is known."""
        self.quiet_seconds = math.inf
        if state.training:
            self.quiet_seconds = lease.LEASE_SECONDS / 2
            return None
        model = models.newest_model(self._database)
        due = Due(model.version if model else None)
        if state.requested or state.abandoned:
            return due
        pause = min(RETRY_SECONDS, self._interval)
        if state.error_at and not self._has_passed(pause, state.now - state.error_at):
            return None
        events_before = self._events
        if (seq := models.data_seq(self._database)) != self._seq:
            self._seq, (self._events, _) = seq, count_events_and_users(self._database)
        if not self._events:
            return None
        if model is None:
            return due
        record = record_of(model)
        if self._events >= max(record.events * GROWTH, record.events + LEAST_GROWTH):
            if self._events - events_before < BUSY_EVENTS:
                return due
            self.quiet_seconds = 0
        has_changed = seq != model.data_seq or record.options != repr(self._options)
        if has_changed and self._has_passed(self._interval, time.time() - model.trained_at):
            return due
        return None if record.format == format else Due(model.version, record.format)

    def _has_passed(self, seconds: float, age: float) -> bool:
        # A time in the future was written while the clock was wrong, and must not be waited for.
        if abs(age) >= seconds:
            return True
        self.quiet_seconds = min(self.quiet_seconds, seconds - age)
        return False

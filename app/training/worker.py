"""When to train."""

import gc
import logging
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from app.domain.errors import Conflict, StoreError, Unavailable
from app.engine.memory import release_freed_memory
from app.model.file import FORMAT
from app.store import lease, models
from app.store.database import Database
from app.store.reads.figures import count_events_and_users
from app.store.trainings import record_of
from app.training.run import Job, train

POLL_SECONDS = 0.25
BEAT_SECONDS = 5
PAUSE_SECONDS = 2
RETRY_SECONDS = 60
GROWTH, LEAST_GROWTH = 1.1, 10
"""A shop that has grown this much, as by a backfill, does not wait out the interval."""
BUSY_EVENTS = 100
"""So many new events between two looks mean that an import is still running."""
ABANDONED = "the last training stopped before it finished, most likely for want of memory"

log = logging.getLogger(__name__)


class Schedule:
    """Decides from the database alone, so that any number of workers agree."""

    def __init__(self, job: Job, interval: float) -> None:
        self._job = job
        self._interval = interval
        self._seq = -1
        self._events = 0

    def is_due(self, state: lease.WorkerState) -> bool:
        if state.training:
            return False
        if state.requested or state.abandoned:
            return True
        # A time in the future was written while the clock was wrong, and must not be waited for.
        if state.error_at and abs(state.now - state.error_at) < min(RETRY_SECONDS, self._interval):
            return False
        database, events_before = self._job.database, self._events
        if (seq := models.data_seq(database)) != self._seq:
            self._seq, (self._events, _) = seq, count_events_and_users(database)
        if not self._events:
            return False
        model = models.newest_model(database)
        if model is None or (record := record_of(model)).format != FORMAT:
            return True
        has_grown = self._events >= max(record.events * GROWTH, record.events + LEAST_GROWTH)
        if has_grown and self._events - events_before < BUSY_EVENTS:
            return True
        has_changed = seq != model.data_seq or record.options != repr(self._job.options)
        return has_changed and abs(time.time() - model.trained_at) >= self._interval


def work(job: Job, interval: float, heartbeat_file: Path) -> NoReturn:
    threading.Thread(target=_beat, args=(job.database, heartbeat_file), daemon=True).start()
    schedule, is_outage = Schedule(job, interval), False
    while True:
        pause: float = PAUSE_SECONDS
        try:
            _train_if_due(job, schedule)
            pause, is_outage = POLL_SECONDS, False
        except Unavailable as error:
            if not is_outage:
                log.warning("waiting for the database", extra={"error": str(error)})
            is_outage = True
        except Conflict as error:
            log.warning("this training was dropped", extra={"error": str(error)})
        except Exception:
            log.exception("training failed, and the last model goes on serving")
        time.sleep(pause)


def _train_if_due(job: Job, schedule: Schedule) -> None:
    state = lease.worker_state(job.database)
    if not schedule.is_due(state) or not (token := lease.acquire(job.database)):
        return
    if state.abandoned:
        lease.note_outcome(job.database, ABANDONED)
    log.info("training")
    if model := train(job, token, lambda _: None):
        log.info("published", extra={"model": model.version, "seconds": round(model.seconds, 1)})
    gc.collect()
    release_freed_memory()


def _beat(database: Database, file: Path) -> NoReturn:
    """The file's time lets a container's health check do without Python and the database."""
    while True:
        with suppress(StoreError, OSError):
            lease.beat(database)
            file.touch()
        time.sleep(BEAT_SECONDS)

"""The scheduler's view of one shop: when to look at its store, and how long to leave it be."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from app.domain.errors import Problem, Unavailable
from app.store import lease
from app.store.database import Database
from app.store.shops import HostedShop, open_shop, stored_settings
from app.training.job import Due, Order, Plan, named
from app.training.schedule import Schedule

POLL_SECONDS = 0.25
LOOK_SECONDS = 1
"""The least time between two looks at a hosted shop. A busy one changes all the time."""
REST_SECONDS = 10
"""A hosted shop's files are closed when it has been quiet for so long."""
RARE_SECONDS = 900
"""The most time between two looks, in case a clock was set or a change went unmarked."""
FIRST_PAUSE, LONGEST_PAUSE = 2, 300
"""The pause after a failure doubles with each one in a row."""

Planner = Callable[[HostedShop | None, Mapping[str, str]], Plan]
"""From a shop and its stored settings. None is the main shop."""

log = logging.getLogger(__name__)


class Watch:
    _plan: Plan
    _schedule: Schedule

    def __init__(self, main: Database, shop: HostedShop | None, planner: Planner) -> None:
        self.shop = shop
        self.due: Due | None = None
        self.due_since = math.inf
        self.database: Database | None = None
        """None until the store has been opened."""
        self._main, self._planner = main, planner
        self._seen: HostedShop | None = None
        self._looked_at = self._look_at = -math.inf
        self._rest_at = math.inf
        self._failed_looks = 0
        self._pause = self._paused_until = 0.0
        self._hears_requests = True

    def poll(self, format: str | None) -> None:
        """Costs no query unless the shop has changed or its time has come."""
        now = time.monotonic()
        has_changed = self.shop != self._seen and now >= self._looked_at + LOOK_SECONDS
        if has_changed or now >= self._look_at:
            self.look(format)
        elif self.database and now >= self._rest_at:
            self._rest_at = math.inf
            with suppress(Problem):
                self.database.rest()

    def look(self, format: str | None) -> None:
        now = time.monotonic()
        self._seen, self._looked_at, self._rest_at = self.shop, now, now + REST_SECONDS
        try:
            self.due, quiet_seconds = self._decide(format, now)
        except Exception as error:
            if not self._failed_looks:
                log_store_failure(error, self.shop)
            self._failed_looks += 1
            self.due, quiet_seconds = None, FIRST_PAUSE
            if self.shop:
                quiet_seconds = min(FIRST_PAUSE * self._failed_looks, LONGEST_PAUSE)
                self.close()
        else:
            self._failed_looks = 0
            # The main store has no mark to tell of a change.
            quiet_seconds = max(quiet_seconds, LOOK_SECONDS) if self.shop else 0
        self._look_at = now + min(quiet_seconds, RARE_SECONDS)
        self.due_since = min(self.due_since, now) if self.due else math.inf

    def order(self) -> Order:
        """For the training that is due. The shop goes to the back of the queue."""
        assert self.due
        order = Order(self._main.engine.url, self.shop, self._plan, self.due, lease.new_token())
        self.due, self.due_since = None, math.inf
        return order

    def note_ending(self, *, has_failed: bool) -> None:
        self._pause = min(max(2 * self._pause, FIRST_PAUSE), LONGEST_PAUSE) if has_failed else 0
        self._paused_until = time.monotonic() + self._pause
        self._hears_requests = not has_failed
        self._look_at = time.monotonic() + POLL_SECONDS

    def close(self) -> None:
        if self.shop and self.database:
            self.database.close()
        self.database = None

    def _decide(self, format: str | None, now: float) -> tuple[Due | None, float]:
        state = lease.worker_state(self.database or self._open())
        # A new request ends a pause. One that the failed training left standing does not.
        self._hears_requests |= not state.requested
        if now < self._paused_until and not (state.requested and self._hears_requests):
            return None, self._paused_until - now
        return self._schedule.due(state, format), self._schedule.quiet_seconds

    def _open(self) -> Database:
        self.database = database = open_shop(self._main, self.shop) if self.shop else self._main
        self._plan = self._planner(self.shop, stored_settings(database) if self.shop else {})
        self._schedule = Schedule(database, self._plan.options, self._plan.interval)
        return database


def log_store_failure(error: Exception, shop: HostedShop | None) -> None:
    if isinstance(error, Problem | OSError):
        is_outage = isinstance(error, Unavailable)
        message = "waiting for the database" if is_outage else "the store cannot be read"
        log.warning(message, extra=named(shop) | {"error": str(error)})
    else:
        log.error("the store cannot be read", exc_info=error, extra=named(shop))

"""A summary of recent orders for forecasts, kept in memory so that no page has to read orders."""

import asyncio
import time

from app.domain.proof.forecast import RecentOrders
from app.domain.values import DAY
from app.store.database import Database
from app.store.proof.sales import read_recent_orders
from app.store.reads.figures import count_events_and_users

CHECK_SECONDS = 20
NOTABLE_CHANGE = 0.05


class RecentOrdersCache:
    def __init__(self, database: Database) -> None:
        self.latest: RecentOrders | None = None
        self._database = database
        self._events, self._read_at = 0, time.monotonic()

    async def keep_fresh(self) -> None:
        """Read the orders once a day, and sooner after a change such as an import."""
        events, _ = await asyncio.to_thread(count_events_and_users, self._database)
        is_old = time.monotonic() - self._read_at > DAY
        if is_old or abs(events - self._events) > NOTABLE_CHANGE * self._events:
            self.latest = await asyncio.to_thread(read_recent_orders, self._database)
            self._events, self._read_at = events, time.monotonic()

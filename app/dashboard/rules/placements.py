"""The places at which the shop shows lists."""

import time
from contextlib import suppress

from app.dashboard.rules.doubts import PLACEMENT_DAYS
from app.domain.errors import StoreError
from app.domain.values import DAY
from app.runtime.service import Service
from app.store.reads.figures import placement_report


async def placements_in_use(service: Service) -> list[str]:
    """Best first. Empty while the database is down, so that the rest of a page still works."""
    if not service.follower.memory.shoppers.is_outage:
        with suppress(StoreError):
            await service.update_reports()
            now = int(time.time())
            rows = await service.ask(placement_report, now - PLACEMENT_DAYS * DAY, now)
            return list(dict.fromkeys(row.placement for row in rows))
    return []

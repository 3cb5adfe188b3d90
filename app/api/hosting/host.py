"""The shops of this process, kept in step with the store's list of them."""

import asyncio
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from app.api.hosting.open_shop import OpenShop
from app.api.hosting.tenant import Tenant
from app.domain.errors import NotFound, StoreError, Unavailable
from app.runtime.background import Task
from app.runtime.service import POLL_SECONDS
from app.runtime.threads import MOST_THREADS
from app.runtime.writer import in_time
from app.store.shops import read_shops

LAG_SECONDS = 0.5
SILENT_SECONDS = 1
"""When the list of shops is older than this, a shop that is called asks its own store."""


class Host:
    def __init__(self, main: OpenShop) -> None:
        self.main = main
        self.tenants: dict[str, Tenant] = {}
        self._asked_at = 0.0
        """When the last good reading of the list of shops began, by a clock that is never set."""
        self._asking = asyncio.Lock()
        self._closing: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        # The default has six threads, which six shops with a stalled store would use up.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MOST_THREADS))
        async with self.main.service.running(
            Task("following the list of shops", self._follow),
            Task("opening shops", self._open_others, LAG_SECONDS),
            Task("measuring the lag", self._note_lags, LAG_SECONDS),
        ):
            try:
                yield
            finally:
                await asyncio.gather(*(each.close() for each in self.tenants.values()))

    async def find(self, name: str) -> OpenShop:
        if (tenant := self.tenants.get(name)) is None:
            await self.refresh()  # It may have been added a moment ago.
            if (tenant := self.tenants.get(name)) is None:
                raise NotFound("there is no such shop; check the address")
        shop = tenant.shop or await tenant.opened()
        if time.monotonic() - self._asked_at > SILENT_SECONDS:
            shop.service.note_change()
        return shop

    async def refresh(self) -> None:
        """For a caller who is waiting. Its error does not tell a shop about the main store."""
        try:
            await in_time(self._read())
        except StoreError:
            raise Unavailable("the list of shops cannot be read") from None

    async def _follow(self) -> None:
        await self._read()
        await asyncio.sleep(POLL_SECONDS if self.tenants else LAG_SECONDS)

    async def _read(self) -> None:
        called_at = time.monotonic()
        async with self._asking:
            if self._asked_at > called_at:
                return
            asked_at = time.monotonic()
            listed = await self.main.service.ask(read_shops)
            before, self.tenants = self.tenants, {}
            for hosted in listed:
                if (tenant := before.get(hosted.name)) and tenant.hosted.store == hosted.store:
                    del before[hosted.name]
                    if hosted != tenant.hosted:
                        tenant.update(hosted)
                else:
                    tenant = Tenant(hosted, self.main)
                self.tenants[hosted.name] = tenant
            for removed in before.values():
                self._closing.add(closing := asyncio.create_task(removed.close()))
                closing.add_done_callback(self._closing.discard)
            self._asked_at = asked_at

    async def _open_others(self) -> None:
        """One at a time, so that those that are open go on answering. A call jumps the queue."""
        for name in list(self.tenants):
            if (tenant := self.tenants.get(name)) and tenant.needs_opening:
                with suppress(Unavailable):
                    await tenant.opened()

    async def _note_lags(self) -> None:
        now, list_age = time.time(), time.monotonic() - self._asked_at
        self.main.metrics.note_lag(now - self.main.service.follower.caught_up_at)
        for tenant in self.tenants.values():
            if shop := tenant.shop:
                lag = now - shop.service.follower.caught_up_at
                shop.metrics.note_lag(lag if shop.service.is_behind else min(lag, list_age))

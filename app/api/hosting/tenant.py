"""Opening a hosted shop, keeping it open, and opening it again when its settings change."""

import asyncio
import time
from contextlib import suppress
from contextvars import Context

from app.api.hosting.open_shop import OpenShop
from app.domain.errors import Problem, Unavailable
from app.runtime.background import current_shop, log_failure
from app.runtime.writer import WAIT_SECONDS
from app.store.shops import HostedShop, open_shop, stored_settings

RETRY_SECONDS = 15
FIRST_WARMING_SECONDS, LATER_WARMING_SECONDS = 1, 60
"""How long a shop may take to load its model before it answers without. If it is being opened
again, it goes on answering meanwhile."""
_NOT_OPENED = "this shop could not be opened; whoever runs the server sees why at /shops"


class Tenant:
    """A hosted shop, whether or not it could be opened."""

    def __init__(self, hosted: HostedShop, main: OpenShop) -> None:
        self.hosted = hosted
        self.shop: OpenShop | None = None
        self.fault: str | None = None
        """Why the last attempt to open it failed."""
        self._main = main
        self._attempt: asyncio.Event | None = None
        """Set when the latest attempt is over."""
        self._retry_at = 0.0
        self._runs: set[asyncio.Task[None]] = set()
        self._retire = asyncio.Event()

    @property
    def needs_opening(self) -> bool:
        return self._attempt is None or (bool(self.fault) and time.monotonic() > self._retry_at)

    def update(self, hosted: HostedShop) -> None:
        before, self.hosted = self.hosted, hosted
        if hosted.revision != before.revision:
            self._begin_opening()
        if self.shop:
            self.shop.service.note_change()

    async def opened(self) -> OpenShop:
        """Opens the shop if that is due. Raises `Unavailable` if it is not open in time."""
        if self.needs_opening:
            self._begin_opening()
        if self._attempt and not self.shop:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._attempt.wait(), WAIT_SECONDS)
        if self.shop is None:
            # The caller's key is not checked yet, and the fault may name the server's files.
            raise Unavailable(_NOT_OPENED if self.fault else "this shop is still loading")
        return self.shop

    async def close(self) -> None:
        for run in self._runs:
            run.cancel()
        await asyncio.gather(*self._runs, return_exceptions=True)

    def _begin_opening(self) -> None:
        self._attempt, self._retry_at = asyncio.Event(), float("inf")
        # An empty context, since the request that caused this must not outlive itself in it.
        run = asyncio.create_task(self._run(self._attempt), context=Context())
        self._runs.add(run)
        run.add_done_callback(self._runs.discard)

    async def _run(self, attempt: asyncio.Event) -> None:
        current_shop.set(self.hosted.name)
        try:
            shop = await asyncio.to_thread(self._open, self.hosted)
            with shop.service.database:
                async with shop.service.running():
                    await self._serve(shop, attempt)
        except Exception as error:
            log_failure("a shop could not be opened, and will be tried again", error)
            if attempt is self._attempt:
                cause = error if isinstance(error, Problem) else "the log says why"
                self.fault = f"this shop could not be opened ({cause})"
                self._retry_at = time.monotonic() + RETRY_SECONDS
        finally:
            attempt.set()

    def _open(self, hosted: HostedShop) -> OpenShop:
        database = open_shop(self._main.service.database, hosted)
        try:
            settings = self._main.settings.for_shop(hosted, stored_settings(database))
        except BaseException:
            database.close()
            raise
        return OpenShop(settings, database, hosted, self._main.service)

    async def _serve(self, shop: OpenShop, attempt: asyncio.Event) -> None:
        patience = LATER_WARMING_SECONDS if self.shop else FIRST_WARMING_SECONDS
        deadline = time.monotonic() + patience
        while not shop.service.follower.is_ready and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
        if attempt is not self._attempt:
            return
        self._retire.set()
        self.shop, self.fault, self._retire = shop, None, asyncio.Event()
        shop.service.note_change()
        attempt.set()
        await self._retire.wait()
        # The calls that are under way still need its writer.
        await asyncio.sleep(WAIT_SECONDS)

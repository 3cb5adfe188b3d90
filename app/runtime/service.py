"""One shop in a serving process: its memory, its writes and its background tasks."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Concatenate

from app.domain.errors import StoreError
from app.runtime.background import Task, repeat
from app.runtime.follower import Follower
from app.runtime.impressions import Impressions
from app.runtime.keys import Keyring
from app.runtime.recent_orders import CHECK_SECONDS, RecentOrdersCache
from app.runtime.threads import Lane
from app.runtime.writer import Writer, in_time
from app.serving.options import ServingOptions
from app.store.apply import SERVING_SECONDS, announce_serving
from app.store.database import Database
from app.store.feed import Position
from app.store.proof.experiments import count_group_lists
from app.store.scrubbing import Rewriter, rewrite_after_erasures
from app.store.writes.attribution import count_served
from app.store.writes.expiry import expire_events

POLL_SECONDS = 0.1
FLUSH_SECONDS = 2
INDEXING_PAUSE_SECONDS = 0.5


class Service:
    def __init__(
        self,
        database: Database,
        options: ServingOptions,
        model_dir: Path,
        admin_key: str | None,
        main: Service | None = None,
    ) -> None:
        """A hosted shop is given the `main` one, which has the operators' keys."""
        self.database, self.main = database, main.database if main else database
        self.keyring: Keyring = Keyring(admin_key, main.keyring if main else None)
        self.follower = Follower(database, options, model_dir, self.keyring)
        self.impressions = Impressions()
        self.writer = Writer(database, self.follower, self.impressions)
        self.recent_orders = RecentOrdersCache(database)
        self.failing_tasks: set[str] = set()
        self._rewriter = Rewriter(database)
        self._flushing = asyncio.Lock()
        self._threads = Lane(4)
        self._followed: Position | None = None
        self._changed, self._called = asyncio.Event(), asyncio.Event()
        self._to_clean, self._to_forecast = asyncio.Event(), asyncio.Event()

    def note_change(self) -> None:
        """A hosted shop does not poll its store, and is told when that may have changed."""
        self._changed.set()

    def note_call(self) -> None:
        self._called.set()

    @property
    def is_behind(self) -> bool:
        """Whether a hosted shop has yet to follow a change that it was told of."""
        return (
            self._changed.is_set()
            or self.follower.is_stuck
            or self.follower.memory.shoppers.is_outage
        )

    @asynccontextmanager
    async def running(self, *more_tasks: Task) -> AsyncIterator[None]:
        await self.follower.catch_up()
        tasks = [
            Task("following the database", self._follow, POLL_SECONDS, self._changed),
            Task("loading the model", self.follower.warm),
            Task("indexing products", self.follower.index_words, INDEXING_PAUSE_SECONDS),
            Task("writing", self.writer.commit_next),
            Task("counting lists", self._flush_impressions, FLUSH_SECONDS, self._called),
            Task("deleting old views", self._clean_up, SERVING_SECONDS / 2, self._to_clean),
            Task("forecasting", self.recent_orders.keep_fresh, CHECK_SECONDS, self._to_forecast),
            *more_tasks,
        ]
        if not self.database.is_hosted:
            announce = partial(asyncio.to_thread, announce_serving, self.database)
            tasks = [task._replace(wake=None) for task in tasks]
            tasks.append(Task("telling imports to take short turns", announce, SERVING_SECONDS / 2))
        running = [asyncio.create_task(repeat(task, self.failing_tasks)) for task in tasks]
        try:
            yield
        finally:
            for each in running:
                each.cancel()
            with suppress(StoreError, TimeoutError):
                await asyncio.wait_for(self._flush_impressions(), FLUSH_SECONDS)
            with suppress(StoreError):
                await asyncio.to_thread(rewrite_after_erasures, self.database)

    async def ask[**Arguments, Result](
        self,
        query: Callable[Concatenate[Database, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run a function of the store for a caller who is waiting, off the event loop."""
        work = partial(query, self.database, *args, **kwargs)
        return await in_time(asyncio.get_running_loop().run_in_executor(self._threads, work))

    async def change[Result](self, write: Callable[..., Result], *args: object) -> Result:
        """Like `ask`, for a function that writes. This process shows the change when it returns."""
        result = await self.ask(write, *args)
        await self.follower.show_commit()
        return result

    async def update_reports(self) -> None:
        """Store the counts of lists for a caller who is waiting to read them.

        The write outlives a caller who gives up, so that its counts are put back if it fails.
        """
        await in_time(asyncio.shield(self._flush_impressions()))

    async def _follow(self) -> None:
        await self.follower.catch_up()
        if self._followed != self.follower.position:
            self._followed = self.follower.position
            self._to_clean.set()
            self._to_forecast.set()

    async def _flush_impressions(self) -> None:
        async with self._flushing:
            await self._flush(self.impressions.served, count_served)
            await self._flush(self.impressions.by_group, count_group_lists)

    async def _flush[Key](
        self, counts: Counter[Key], add: Callable[[Database, Mapping[Key, int]], None]
    ) -> None:
        """Lists go on being counted meanwhile, and counts that are not stored are put back."""
        if taken := counts.copy():
            counts.clear()
            try:
                await asyncio.to_thread(add, self.database, taken)
            except Exception:
                counts.update(taken)
                raise

    async def _clean_up(self) -> None:
        pages = expire_events(self.database)
        while await asyncio.to_thread(next, pages, None) is not None:
            await asyncio.sleep(0.05)
        await asyncio.to_thread(self._rewriter.step)
        await asyncio.to_thread(self.database.scrub)
        # Any write hides the examples of `/docs`. This one is for a shop that only imports files.
        await self.writer.write([])
        await asyncio.to_thread(self.database.rest)

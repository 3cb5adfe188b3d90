"""Live writes. Writes that arrive together share one transaction, and so one flush to disk."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Sequence
from itertools import chain
from typing import NamedTuple

from app.domain.errors import Unavailable
from app.domain.records import Record
from app.runtime.background import log_failure
from app.runtime.examples import separate_examples
from app.runtime.follower import Follower
from app.runtime.impressions import Impressions
from app.runtime.threads import Lane
from app.store.apply import apply
from app.store.database import Database

WAIT_SECONDS = 8
GROUP_RECORDS = 10_000
MOST_WAITING_RECORDS = 200_000
FEW_RECORDS, GATHER_SECONDS = 10, 0.005
"""A commit costs about the same for one view as for ten. So when lists and a few writes arrive
during a commit, the next commit waits for more writes, which leaves the processor to lists."""


async def in_time[Result](pending: Awaitable[Result]) -> Result:
    """A frozen database never answers, so waiting too long counts as an outage."""
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            return await pending
    except TimeoutError:
        raise Unavailable("the database did not answer in time") from None


class _Write(NamedTuple):
    records: Sequence[Record]
    committed: asyncio.Future[list[Record]]


class Writer:
    def __init__(self, database: Database, follower: Follower, impressions: Impressions) -> None:
        self._database, self._follower, self._impressions = database, follower, impressions
        self._thread = Lane(1)
        self._queue: deque[_Write] = deque()
        self._waiting = 0
        self._is_failing = False
        self._has_work = asyncio.Event()

    async def write(self, records: Sequence[Record]) -> list[Record]:
        """Returns the records that were ignored, once the rest are committed and in the lists."""
        records, ignored = separate_examples(self._follower.memory.shop.catalogue, records)
        if not records:
            return ignored
        if self._waiting > MOST_WAITING_RECORDS:
            raise Unavailable("too many writes are waiting for the database")
        write = _Write(records, asyncio.get_running_loop().create_future())
        self._queue.append(write)
        self._waiting += len(records)
        self._has_work.set()
        return ignored + await in_time(write.committed)

    async def commit_next(self) -> None:
        """Wait for writes, and commit one group of them."""
        while not (group := self._next_group()):
            self._has_work.clear()
            await self._has_work.wait()
        loop, issued = asyncio.get_running_loop(), self._impressions.issued
        outcomes = await loop.run_in_executor(self._thread, self._commit, group)
        if any(isinstance(outcome, list) for outcome in outcomes):
            await self._follower.show_commit()
        for write, outcome in zip(group, outcomes, strict=True):
            if write.committed.done():
                continue
            if isinstance(outcome, Exception):
                write.committed.set_exception(outcome)
            else:
                write.committed.set_result(outcome)
        if 0 < self._waiting < FEW_RECORDS and self._impressions.issued != issued:
            await asyncio.sleep(GATHER_SECONDS)

    def _next_group(self) -> list[_Write]:
        group, size = [], 0
        while self._queue and size < GROUP_RECORDS:
            write = self._queue.popleft()
            self._waiting -= len(write.records)
            if not write.committed.cancelled():
                group.append(write)
                size += len(write.records)
        return group

    def _commit(self, group: list[_Write]) -> list[Exception | list[Record]]:
        # A write whose caller timed out while we waited for the write lock is left out, since the
        # caller was told to send it again.
        wanted = (write.records for write in group if not write.committed.cancelled())
        try:
            ignored = set(map(id, apply(self._database, chain.from_iterable(wanted))))
        except Exception as error:
            if isinstance(error, Unavailable) and not self._is_failing:
                log_failure("writes are failing", error)
                self._is_failing = True
            if len(group) == 1 or isinstance(error, Unavailable):
                return [error] * len(group)
            # One write's fault must not fail its neighbours.
            return [self._commit([write])[0] for write in group]
        self._is_failing = False
        return [[each for each in write.records if id(each) in ignored] for write in group]

"""Shoppers' histories in a bounded cache. The database always has the truth."""

import asyncio
import time
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import suppress
from itertools import count

import numpy as np
from msgspec import Struct

from app.domain.errors import StoreError
from app.domain.events import BROWSING
from app.domain.users import User
from app.model.history import COLUMNS, KIND, NONE, RATING_STEP, UNDATED
from app.serving.lru import Budget, Lru
from app.serving.state.catalogue import Catalogue
from app.serving.state.slots import SlotHistory
from app.store.database import Database
from app.store.feed import user_hash
from app.store.reads.histories import TooLong, read_history

WAIT_SECONDS = 0.05
ENTRY_BYTES = 500
BUDGET = Budget(96 << 20)
SHORT_BUDGET = Budget(20_000 * ENTRY_BYTES)
"""Histories of a few views are cached apart, so that they cannot push customers out."""
FEW_VIEWS = 5
MOST_LOADING = 256
MOST_ROWS_ON_LOOP = 2_500
"""SQLite histories up to this long are read on the event loop, which is faster than a thread."""

_serials = count(1)


class Shopper(Struct, frozen=True, gc=False):
    history: SlotHistory
    interests: tuple[str, ...] = ()
    serial: int = 0
    """Identifies this state of this history in the cache of lists. 0 is an anonymous visitor."""


ANONYMOUS = Shopper(SlotHistory(np.zeros((0, COLUMNS), np.int64)))
Cached = Shopper | str
"""A shopper, or for a merged id the id that it means."""


def shopper_of(user: User, catalogue: Catalogue) -> Shopper:
    if not user.events and not user.interests:
        return ANONYMOUS
    orders: dict[str | None, int] = {None: NONE}
    cells: list[int] = []
    for event in user.events:
        cells += (
            catalogue.slot(event.product_id),
            event.kind,
            round(event.rating * RATING_STEP) if event.rating else 0,
            event.at or UNDATED,
            orders.setdefault(event.order_id, len(orders)),
        )
    history = np.empty((len(user.events), COLUMNS), np.int64)
    history.ravel()[:] = cells
    return Shopper(SlotHistory(history), user.interests, next(_serials))


def _is_short(shopper: Shopper) -> bool:
    types = shopper.history[:, KIND]
    return len(types) <= FEW_VIEWS and all(each in BROWSING for each in types.tolist())


class ShopperCache:
    """Entries are keyed by the hash of the user's id, which is what the feed names."""

    def __init__(self, database: Database, catalogue: Catalogue, readers: Executor):
        self.is_outage = False
        """Set while the database is known to be away, so that a miss does not wait for it."""
        self._database, self._catalogue, self._readers = database, catalogue, readers
        self._long: Lru[int, tuple[str, Shopper]] = Lru(BUDGET)
        self._short: Lru[int, tuple[str, Cached]] = Lru(SHORT_BUDGET)
        self._loading: dict[str, asyncio.Task[Cached | None]] = {}

    @property
    def has_room(self) -> bool:
        return BUDGET.used < 0.9 * BUDGET.most_bytes

    async def get(self, user_id: str) -> Shopper | None:
        """None when the database could not give the history in time."""
        found: Cached | None = user_id
        deadline = None
        # A merged id points straight at its customer. Only stale entries can make a longer chain.
        for _ in range(3):
            if not isinstance(found, str):
                break
            asked, found = found, self._without_waiting(found)
            if found is None and not self.is_outage:
                deadline = deadline or time.monotonic() + WAIT_SECONDS
                found = await self._wait_for(asked, deadline)
        return None if isinstance(found, str) else found

    def fill(self, users: Iterable[User]) -> None:
        """Add users who are less recently active than all those held."""
        for user in users:
            if user_hash(user.user_id) not in self._long and user.events:
                self._keep(user.user_id, self._entry(user.user_id, user), as_oldest=True)

    def forget(self, hashes: set[int]) -> None:
        for key in hashes:
            self._drop(key)
        # A read that began before the change must be neither joined nor kept.
        for user_id in [each for each in self._loading if user_hash(each) in hashes]:
            del self._loading[user_id]

    def _without_waiting(self, user_id: str) -> Cached | None:
        key = user_hash(user_id)
        for entries in (self._long, self._short):
            if (held := entries.get(key)) and held[0] == user_id:
                return held[1]
        if self._database.is_local and not self.is_outage and user_id not in self._loading:
            with suppress(TooLong, StoreError):
                return self._keep(
                    user_id, self._entry(user_id, self._read(user_id, MOST_ROWS_ON_LOOP))
                )
        return None

    async def _wait_for(self, user_id: str, deadline: float) -> Cached | None:
        if (task := self._loading.get(user_id)) is None:
            if len(self._loading) >= MOST_LOADING:
                return None
            task = self._loading[user_id] = asyncio.create_task(self._load(user_id))
        done, _ = await asyncio.wait([task], timeout=deadline - time.monotonic())
        return task.result() if done else None

    async def _load(self, user_id: str) -> Cached | None:
        loop, entry = asyncio.get_running_loop(), None
        with suppress(StoreError):
            user = await loop.run_in_executor(self._readers, self._read, user_id, None)
            entry = self._entry(user_id, user)
        if self._loading.get(user_id) is asyncio.current_task():
            del self._loading[user_id]
            if entry is not None:
                self._keep(user_id, entry)
        return entry

    def _read(self, user_id: str, most_rows: int | None) -> User:
        with self._database.session() as session:
            return read_history(session, user_id, most_rows)

    def _entry(self, user_id: str, user: User) -> Cached:
        return shopper_of(user, self._catalogue) if user.user_id == user_id else user.user_id

    def _keep(self, user_id: str, entry: Cached, as_oldest: bool = False) -> Cached:
        self._drop(key := user_hash(user_id))
        if isinstance(entry, str) or _is_short(entry):
            self._short.put(key, (user_id, entry), ENTRY_BYTES, as_oldest=as_oldest)
        else:
            size = ENTRY_BYTES + entry.history.nbytes
            self._long.put(key, (user_id, entry), size, as_oldest=as_oldest)
        return entry

    def _drop(self, key: int) -> None:
        self._short.drop(key)
        self._long.drop(key)

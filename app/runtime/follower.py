"""Keeps this process's memory in step with the store, by following the feed.

Reads of the database run on threads. Their results are applied on the event loop, in slices, so
that a list needs no lock and never waits long.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from app.domain.errors import Unavailable
from app.domain.products import Product
from app.domain.proof.experiment import Experiment
from app.domain.totals import Totals
from app.engine.memory import release_freed_memory
from app.model.model import Model
from app.runtime.background import log_failure
from app.runtime.keys import Keyring
from app.runtime.threads import Lane
from app.serving.cache import AnswerCache
from app.serving.options import ServingOptions
from app.serving.state.loading import load_shop, open_model
from app.serving.state.shop import Prepared, ServedModel, Shop
from app.serving.state.shoppers import ShopperCache
from app.store.database import Database
from app.store.database.paging import in_batches
from app.store.feed import FeedPage, Position, read_feed
from app.store.lease import request_training
from app.store.models import DamagedModel, Published, newest_model
from app.store.proof.experiments import running_experiment
from app.store.reads.catalogue import read_products, read_totals
from app.store.reads.histories import most_recently_active, read_users
from app.store.reads.rules import read_rules

STALL_SECONDS = 3
READERS = 4
MOST_WARMED_USERS = 200_000
EVENTS_WARMED_AT_ONCE = 2_000
FETCHING_SHARE = 0.1
"""Of a core, for fetching a model while another is served. Pages need the rest."""
MOST_INDEXED_AT_ONCE = 10_000
"""In a catalogue of more products and variants, a write does not wait for the index of words."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Memory:
    """Replaced whole when the feed cannot be followed: at start, after a lag or a restore."""

    shop: Shop
    shoppers: ShopperCache
    answers: AnswerCache


class Follower:
    memory: Memory

    def __init__(
        self, database: Database, options: ServingOptions, model_dir: Path, keyring: Keyring
    ) -> None:
        self._keyring = keyring
        self.experiment: Experiment | None = None
        """The running experiment."""
        self.is_ready = False
        """Whether `warm` has finished once. It stays true during an outage."""
        self.is_stuck = False
        """Whether the database answers and yet memory could not be brought up to date."""
        self.caught_up_at = time.time()
        self._database, self._options, self._model_dir = database, options, model_dir
        self._readers = Lane(READERS)
        self.position: Position | None = None
        self._published: Published | None = None
        """The newest model in the store."""
        self._opened: Published | None = None
        """The last model that this process tried to open."""
        self._are_shoppers_cached = False
        self._updating = asyncio.Lock()
        self._indexing = asyncio.Lock()
        """Held from a shop's `preparation` to its `adopt`. It is taken before `_updating`."""
        self._needs_warming, self._needs_indexing = asyncio.Event(), asyncio.Event()

    async def catch_up(self) -> None:
        """Show everything that was committed before this call, but a large catalogue's words."""
        try:
            async with self._updating:
                await self._follow()
            if len((catalogue := self.memory.shop.catalogue).ids) <= MOST_INDEXED_AT_ONCE:
                await self._index()
            elif catalogue.content_changed:
                self._needs_indexing.set()
        except Unavailable as error:
            self._note_outage(error)
            raise
        except Exception:
            # Memory may be half updated, so the next attempt reloads it whole.
            self.position, self.is_stuck = None, True
            raise

    async def show_commit(self) -> None:
        """Catch up after a write. It is committed, so a stall here must not make it fail."""

        async def try_to_catch_up() -> None:
            # The next poll meets the same failure, and reports it.
            with suppress(Exception):
                await self.catch_up()

        await asyncio.wait([asyncio.create_task(try_to_catch_up())], timeout=STALL_SECONDS)

    async def warm(self) -> None:
        """Fetch the model and cache the active shoppers, which is too slow for `catch_up`."""
        await self._needs_warming.wait()
        self._needs_warming.clear()
        try:
            try:
                if (published := self._published) and published != self._opened:
                    await self._swap_model(published)
            finally:
                if not self._are_shoppers_cached:
                    await self._cache_shoppers(self.memory)
        except Exception as error:
            self._needs_warming.set()
            # Lists do without a model that cannot be had, so only an outage delays the start.
            self.is_ready |= not isinstance(error, Unavailable)
            raise
        await asyncio.to_thread(release_freed_memory)
        self.is_ready = True

    async def index_words(self) -> None:
        """Take in a large catalogue's new and reworded products, while writes go on."""
        await self._needs_indexing.wait()
        self._needs_indexing.clear()
        try:
            await self._index()
        except Exception:
            self._needs_indexing.set()
            raise

    async def _index(self) -> None:
        async with self._indexing:
            if (shop := self.memory.shop).catalogue.content_changed:
                shop.adopt(await _prepared(shop, shop.trained))

    async def _follow(self) -> None:
        started = time.time()
        if self.position is not None:
            self.memory.shop.catalogue.advance_to(started)
        page, products, totals = await self._read_with_alarm()
        if page.changes is None:
            await self._reload()
        else:
            self.memory.shoppers.forget(page.changes.users)
            await self._update(self.memory.shop, products, totals)
            if page.changes.rules:
                self.memory.shop.rules.hold(await asyncio.to_thread(read_rules, self._database))
        if page.changes is None or page.changes.model:
            self._needs_warming.set()
        self.position, self.caught_up_at = page.position, started
        self.is_stuck = self.memory.shoppers.is_outage = False

    async def _reload(self) -> None:
        """The model in use is carried over, so that a reload depends on no file."""
        shop = await asyncio.to_thread(load_shop, self._database, self._options, None)
        if self._published is None:
            self._opened = None
        if self._opened and (trained := self.memory.shop.trained):
            trained = await _with_slots(shop, trained.version, trained.model)
            shop.adopt(await _prepared(shop, trained))
        shoppers = ShopperCache(self._database, shop.catalogue, self._readers)
        self.memory, self._are_shoppers_cached = Memory(shop, shoppers, AnswerCache(shop)), False

    async def _read_with_alarm(self) -> tuple[FeedPage, list[Product], list[Totals]]:
        """A frozen database hangs rather than fails, so a slow read counts as an outage."""
        stalled = Unavailable("the database has stopped answering")
        alarm = asyncio.get_running_loop().call_later(STALL_SECONDS, self._note_outage, stalled)
        try:
            return await asyncio.to_thread(self._read_changes)
        finally:
            alarm.cancel()

    def _note_outage(self, error: Exception) -> None:
        if self.position is not None and not self.memory.shoppers.is_outage:
            log_failure("lists are answered from memory until the database is back", error)
            self.memory.shoppers.is_outage = True

    def _read_changes(self) -> tuple[FeedPage, list[Product], list[Totals]]:
        database = self._database
        page = read_feed(database, self.position)
        if page.changes is None or page.changes.keys:
            self._keyring.reload(database)
        if page.changes is None or page.changes.experiment:
            self.experiment = running_experiment(database)
        if page.changes is None or page.changes.model:
            self._published = newest_model(database)
        if page.changes is None:
            return page, [], []
        products = list(read_products(database, page.changes.products))
        return page, products, list(read_totals(database, page.changes.totals))

    async def _update(self, shop: Shop, products: list[Product], totals: list[Totals]) -> None:
        await _in_slices(shop.set_products, products, 100)
        await _in_slices(shop.catalogue.set_totals, totals, 1_000)

    async def _swap_model(self, published: Published) -> None:
        share = FETCHING_SHARE if self.memory.shop.trained else 1
        try:
            model = await asyncio.to_thread(
                open_model, self._database, published, self._model_dir, share
            )
        except DamagedModel as error:
            log_failure("asking the worker for a new model", error)
            await asyncio.to_thread(request_training, self._database)
            model = None
        # Writes wait for the lock, so the slow part comes before it.
        shop = self.memory.shop
        trained = await _with_slots(shop, published.version, model) if model else None
        async with self._indexing:
            prepared = await _prepared(shop, trained) if trained else None
            async with self._updating:
                if shop is not self.memory.shop:
                    return  # The reload that replaced it has asked for warming again.
                if prepared:
                    shop.adopt(prepared)
                    log.info("serving a new model", extra={"model": published.version})
                self._opened = published

    async def _cache_shoppers(self, memory: Memory) -> None:
        active = await asyncio.to_thread(most_recently_active, self._database, MOST_WARMED_USERS)
        for user_ids in in_batches(active, EVENTS_WARMED_AT_ONCE):
            # Under the lock, a change to these users can only be applied after they are cached.
            async with self._updating:
                if not memory.shoppers.has_room:
                    break
                memory.shoppers.fill(await asyncio.to_thread(read_users, self._database, user_ids))
        self._are_shoppers_cached = memory is self.memory


async def _with_slots(shop: Shop, version: int, model: Model) -> ServedModel:
    slots: list[int] = []
    slot_of = shop.catalogue.slot
    await _in_slices(lambda ids: slots.extend(map(slot_of, ids)), model.product_ids, 2_000)
    return await asyncio.to_thread(ServedModel, version, model, slots)


async def _prepared(shop: Shop, trained: ServedModel | None) -> Prepared:
    try:
        return await asyncio.to_thread(shop.preparation(trained))
    except Exception:
        shop.catalogue.content_changed = True
        raise


async def _in_slices[Item](
    use: Callable[[Sequence[Item]], object], items: Sequence[Item], size: int
) -> None:
    for start in range(0, len(items), size):
        if start:
            await asyncio.sleep(0)
        use(items[start : start + size])

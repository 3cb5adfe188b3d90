import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.domain.events import Event, Kind
from app.serving.state import shoppers as cache
from app.serving.state.catalogue import Catalogue
from app.store.apply import apply
from app.store.feed import user_hash


class HeldBack(ThreadPoolExecutor):
    """Reads the real database at once, and hands the answer over only when told to."""

    def __init__(self):
        super().__init__()
        self.has_read, self.go = threading.Event(), threading.Event()

    def submit(self, read, *arguments):
        def slowly():
            user = read(*arguments)
            self.has_read.set()
            self.go.wait(30)
            return user

        return super().submit(slowly)


def test_a_slow_history_degrades_and_one_overtaken_by_a_write_is_not_kept(database, monkeypatch):
    monkeypatch.setattr(cache, "MOST_ROWS_ON_LOOP", 1)
    apply(database, [Event("u", "a", Kind.VIEW)])

    async def story(readers):
        shoppers = cache.ShopperCache(database, Catalogue("auto"), readers)
        assert await shoppers.get("u") is None
        await asyncio.to_thread(readers.has_read.wait)
        apply(database, [Event("u", "b", Kind.VIEW)])
        shoppers.forget({user_hash("u")})
        readers.go.set()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        monkeypatch.setattr(cache, "WAIT_SECONDS", 30)
        return await shoppers.get("u")

    with HeldBack() as readers:
        assert len(asyncio.run(story(readers)).history) == 2


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_cache_keeps_the_most_recently_asked_within_its_size(database, monkeypatch):
    monkeypatch.setattr(cache, "BUDGET", cache.Budget(int(2.5 * cache.ENTRY_BYTES)))
    apply(database, [Event(user, "p", Kind.PURCHASE) for user in "abc"])

    async def story():
        shoppers = cache.ShopperCache(database, Catalogue("auto"), None)
        for user in "abac":
            await shoppers.get(user)
        shoppers.is_outage = True
        return [user for user in "abc" if await shoppers.get(user)]

    assert asyncio.run(story()) == ["a", "c"]

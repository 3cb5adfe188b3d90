"""Caches that share a budget of bytes, however many shops a process serves."""

from collections import OrderedDict
from typing import Any
from weakref import WeakSet

_SLACK = 0.01
"""Making room frees this share of the budget, so that the caches are seldom added up."""


class Budget:
    """When it is spent, the largest cache gives way, so a busy shop cannot empty a quiet one's."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self.caches: WeakSet[Lru[Any, Any]] = WeakSet()
        self._spent = 0
        """At least what the caches hold. What they drop is noticed when they are added up."""

    @property
    def used(self) -> int:
        return sum(cache.bytes for cache in self.caches)

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > self.most_bytes:
            while (used := self.used) > (1 - _SLACK) * self.most_bytes:
                max(self.caches, key=lambda cache: cache.bytes).shrink(_SLACK * self.most_bytes)
            self._spent = used


class Lru[Key, Value]:
    """Drops the entries that were used longest ago."""

    def __init__(self, budget: Budget) -> None:
        self.bytes = 0
        self._budget = budget
        self._entries: OrderedDict[Key, tuple[Value, int]] = OrderedDict()
        budget.caches.add(self)

    def __contains__(self, key: Key) -> bool:
        return key in self._entries

    def get(self, key: Key) -> Value | None:
        if (entry := self._entries.get(key)) is None:
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: Key, value: Value, size: int, *, as_oldest: bool = False) -> None:
        self.drop(key)
        self._entries[key] = value, size
        if as_oldest:
            self._entries.move_to_end(key, last=False)
        self.bytes += size
        self._budget.spend(size)

    def drop(self, key: Key) -> None:
        if entry := self._entries.pop(key, None):
            self.bytes -= entry[1]

    def shrink(self, by_bytes: float) -> None:
        wanted = max(self.bytes - by_bytes, 0)
        while self.bytes > wanted:
            self.drop(next(iter(self._entries)))

"""`max_per_category`: at most so many products from any category."""

from collections import Counter
from collections.abc import Iterable, Iterator

from app.engine.arrays import Mask
from app.model.history import NONE
from app.serving.sources.source import Picks
from app.serving.state.shop import Shop
from app.serving.state.slots import Slots

MOST_SET_ASIDE = 300
"""Variety is not worth reaching further down the ranking than this."""


class CategoryQuota:
    """For a product with no category, its cluster in the model stands in.

    A cluster is only our guess, so a product over its cluster's quota is moved down, not dropped.
    """

    def __init__(self, shop: Shop, most: int, eligible: Mask) -> None:
        self._shop, self._most, self._eligible = shop, most, eligible
        self._taken: Counter[str | int] = Counter()

    def admit_pinned(self, slot: int) -> bool:
        paths = self._shop.catalogue.entries[slot].paths
        has_room = all(self._taken[path] < self._most for path in paths)
        if has_room:
            self._count(paths)
        return has_room

    def sift(self, batches: Iterable[Picks]) -> Iterator[Picks]:
        """The products that keep to the quota, one at a time."""
        set_aside: list[Picks] = []
        seeks_variety = True
        for source, slots, scores in batches:
            for place, slot in enumerate(slots.tolist()):
                if not self._eligible[slot]:
                    continue
                pick = Picks(source, Slots(slots[place : place + 1]), scores[place : place + 1])
                paths = self._shop.catalogue.entries[slot].paths
                if paths or not seeks_variety or self._cluster_has_room(slot):
                    self._count(paths)
                    yield pick
                    continue
                set_aside.append(pick)
                if len(set_aside) == MOST_SET_ASIDE:
                    yield from set_aside
                    set_aside, seeks_variety = [], False
        yield from set_aside

    def _count(self, paths: set[str]) -> None:
        for path in paths:
            self._taken[path] += 1
            if self._taken[path] == self._most:
                self._eligible[self._shop.catalogue.entries.with_path(path)] = False

    def _cluster_has_room(self, slot: int) -> bool:
        number, trained = self._shop.catalogue.numbers[slot], self._shop.trained
        if trained is None or number == NONE:
            return True
        cluster = int(trained.model.clusters[number])
        self._taken[cluster] += 1
        return self._taken[cluster] <= self._most

"""The one filter, and the one way from scores to a list. Every list and fallback uses them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from app.domain.products import category_path
from app.engine.arrays import Doubles, Ints, Mask
from app.model.history import NONE
from app.serving.catalogue import Catalogue, Label, labels
from app.serving.query import Query
from app.serving.shop import Shop

Scores = np.ndarray[Any, np.dtype[np.floating]]
Why = tuple[Sequence[int], Sequence[int]]
"""A `Reason` for each product, and the slot that it is there because of, or NONE."""


class Source(Struct):
    """One order of products, whatever the filters. A list draws on sources until it is full."""

    score: Callable[[Ints], Scores]
    """For any slots. Minus infinity for those that this source has nothing to say for."""
    explain: Callable[[Ints], Why]
    leaders: tuple[Ints, Scores] | None = None
    """Slots that no other outscores. They are usually enough, which spares scoring the rest."""
    boost_weight: float = 1.0
    """What a unit of log boost adds to a score. Scores are log odds unless this says otherwise."""
    is_log: bool = False
    """Whether the scores are shown as their exponentials."""
    uses_totals: bool = False


Part = tuple[Source, Ints, Doubles]


def eligible(catalogue: Catalogue, query: Query) -> Mask:
    """The listed products that pass the query's filters and are not the ones asked about."""
    free = catalogue.listed.copy()

    def keep(groups: Iterable[Ints]) -> None:
        wanted = np.zeros(len(free), bool)
        for slots in groups:
            wanted[slots] = True
        np.logical_and(free, wanted, out=free)

    def within(categories: tuple[str, ...]) -> Iterator[Ints]:
        return (catalogue.members(("category", category_path(c).casefold())) for c in categories)

    if query.category:
        keep(within(query.category))
    if query.brand:
        keep(catalogue.members(("brand", brand.strip().casefold())) for brand in query.brand)
    if query.tag:
        keep(catalogue.members(("tag", tag.strip().casefold())) for tag in query.tag)
    if query.only:
        keep([catalogue.meant(query.only)])
    if query.min_price is not None:
        free &= catalogue.prices >= query.min_price
    if query.max_price is not None:
        free &= catalogue.prices <= query.max_price
    if query.exclude_category:
        for slots in within(query.exclude_category):
            free[slots] = False
    if query.exclude or query.product_id:
        free[catalogue.meant(query.exclude + query.product_id)] = False
    return free


def select(
    shop: Shop, sources: Iterable[Source], free: Mask, wanted: int, per_category: int | None
) -> list[Part]:
    """The best `wanted` of the free products, source by source. This uses up `free`."""
    quota = None if per_category is None else _Quota(shop, per_category, free)
    parts: list[Part] = []
    for source in sources:
        for slots, scores in _rounds(shop.catalogue, source, free, wanted):
            taken = slice(wanted) if quota is None else quota.admit(source, slots, scores, wanted)
            parts.append((source, slots := slots[taken], scores[taken]))
            if not (wanted := wanted - len(slots)):
                return parts
            free[slots] = False
    return parts + (quota.set_aside[:wanted] if quota else [])


def _rounds(
    catalogue: Catalogue, source: Source, free: Mask, wanted: int
) -> Iterator[tuple[Ints, Doubles]]:
    """The source's free products, best first, in batches. `free` may shrink between them."""

    def final(slots: Ints, scores: Scores) -> Doubles:
        lifts = catalogue.log_boosts.take(slots) * source.boost_weight
        return lifts + catalogue.tie_breaks.take(slots) + scores

    if source.leaders is not None and len(source.leaders[0]):
        slots, raw = source.leaders
        floor = raw.min()
        if len(catalogue.boosted):
            slots = np.union1d(slots, catalogue.boosted[free.take(catalogue.boosted)])
            raw = source.score(slots)
        scores = final(slots, raw)
        places = ((scores >= floor) & free.take(slots)).nonzero()[0]
        places = places.take((-scores.take(places)).argsort())
        yield slots.take(places), scores.take(places)

    slots = free.nonzero()[0].astype(np.int32)
    if not len(slots):
        return
    scores = final(slots, source.score(slots))
    while len(places := ((scores > -np.inf) & free.take(slots)).nonzero()[0]):
        if len(places) < len(slots):
            slots, scores = slots.take(places), scores.take(places)
        best = (
            np.argpartition(-scores, wanted)[:wanted]
            if len(slots) > wanted
            else np.arange(len(slots))
        )
        best = best.take((-scores.take(best)).argsort())
        yield slots.take(best), scores.take(best)
        wanted *= 4


class _Quota:
    """At most so many products from any category.

    Clusters of the embeddings stand in for missing categories. They are our guess and not the
    shop's rule, so what they keep out still fills a list that would be short.
    """

    def __init__(self, shop: Shop, most: int, free: Mask) -> None:
        self.set_aside: list[Part] = []
        self._shop, self._most, self._free = shop, most, free
        self._taken: Counter[Label | int] = Counter()

    def admit(self, source: Source, slots: Ints, scores: Doubles, wanted: int) -> list[int]:
        """The places in `slots` to take. Everything else that it looked at is no longer free."""
        catalogue, free, places = self._shop.catalogue, self._free, []
        for place, slot in enumerate(slots.tolist()):
            if not free[slot]:
                continue
            free[slot] = False
            paths = [label for label in labels(catalogue.products[slot]) if label[0] == "path"]
            if not paths and not self._cluster_has_room(slot, wanted):
                self.set_aside.append((source, slots[place : place + 1], scores[place : place + 1]))
                continue
            self._taken.update(paths)
            for path in paths:
                if self._taken[path] >= self._most:
                    free[catalogue.members(path)] = False
            places.append(place)
            if len(places) == wanted:
                break
        return places

    def _cluster_has_room(self, slot: int, wanted: int) -> bool:
        number, trained = self._shop.catalogue.numbers[slot], self._shop.trained
        # Variety is not worth reaching further down the ranking than this.
        if trained is None or number == NONE or len(self.set_aside) > 200 + 10 * wanted:
            return True
        cluster = int(trained.model.clusters[number])
        self._taken[cluster] += 1
        return self._taken[cluster] <= self._most

"""Every known product in memory, by slot, with variants folded into their parents.

Prices and stock change all day, so they are told apart from every other change. Such a change
stamps one family with the `clock`, and what was worked out for other products stays valid.
"""

import math
import time
import zlib
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from msgspec import msgpack
from msgspec.structs import astuple
from numpy.typing import NDArray

from app.domain.products import Product
from app.domain.totals import Totals
from app.engine.arrays import Doubles, Longs, Mask
from app.model.history import NONE, Numbers
from app.serving.state.ages import Ages
from app.serving.state.coverage import Coverage
from app.serving.state.entries import CatalogueEntries
from app.serving.state.families import Families
from app.serving.state.labels import Labels
from app.serving.state.prices import Prices
from app.serving.state.slots import Slots, grown

EVENTS, SALES, UNITS, RECENCY, RATING_COUNT, RATING_SUM = range(6)
"""The columns of `Catalogue.totals`."""
TIE_BREAK = 1e-10
LEAST_BOOST = 1e-9

_COLUMNS: dict[str, tuple[type, tuple[int, ...], float]] = {
    "numbers": (np.int32, (), NONE),
    "created_at": (np.int64, (), 0),
    "log_boosts": (np.float64, (), 0),
    "tie_breaks": (np.float64, (), 0),
    "totals": (np.float64, (RATING_SUM + 1,), 0),
    "_own_totals": (np.float64, (RATING_SUM + 1,), 0),
    "_fingerprints": (np.int64, (), 0),
    "changed_at": (np.uint32, (), 0),
    "restocked_at": (np.uint32, (), 0),
    "_posted": (np.bool_, (), False),
    "deleted": (np.bool_, (), False),
    "available": (np.bool_, (), True),
    "in_stock": (np.bool_, (), False),
    "titled": (np.bool_, (), False),
    "catalogued": (np.bool_, (), False),
    "sellable": (np.bool_, (), True),
    "_is_free": (np.bool_, (), False),
    "pinnable": (np.bool_, (), False),
    "listed": (np.bool_, (), False),
}
"""The type, shape and blank value of each array that has an entry for every slot."""


class Catalogue:
    """The arrays are always longer than `ids`; their spare slots are blank and never listed."""

    numbers: Numbers
    """Each slot's number in the served model, or NONE."""
    created_at: Longs
    """0 where it is not known."""
    log_boosts: Doubles
    tie_breaks: Doubles
    """Tiny, and made from the id, so that every process orders equal scores alike."""
    totals: Doubles
    """Summed over a parent's variants."""
    _own_totals: Doubles
    _fingerprints: Longs
    """A hash of the title, description and labels, to notice a change without keeping them."""
    changed_at: NDArray[np.uint32]
    """The `clock` at the last change of any sort to the product's family."""
    restocked_at: NDArray[np.uint32]
    """The `clock` when the family last came into stock, went out of it or stopped being new."""
    _posted: Mask
    """Whether the shop has sent this very id as a product."""
    deleted: Mask
    available: Mask
    """The product's own field, whatever its parent or its variants say."""
    in_stock: Mask
    """Whether it is posted, available and not deleted."""
    titled: Mask
    catalogued: Mask
    """Whether the shop has posted the product or a variant, rather than only named it in events."""
    sellable: Mask
    """Whether it is available, not deleted and, if it has variants, has one in stock."""
    _is_free: Mask
    pinnable: Mask
    """Whether it may be in a list at all."""
    listed: Mask
    """Whether it may be in a list without a pin."""

    def __init__(self, catalogue_only: bool | Literal["auto"]) -> None:
        self.ids: list[str] = []
        self.slots: dict[str, int] = {}
        self.entries, self.families, self.labels = CatalogueEntries(), Families(), Labels()
        self.prices, self.ages = Prices(), Ages()
        self.catalogue_only = catalogue_only is True
        self.hides_free = False
        """Whether some products cost 0 while most have a price, as gifts and samples do."""
        self.has_boosts = False
        self.version = 0
        """Rises with every change that can alter a list, except of stock, prices and totals."""
        self.totals_version = 0
        self.clock = 0
        """Rises with every change to a product."""
        self.new_in_stock_at = 0
        """The `clock` when a product that is unsold, or new to the model, came into stock."""
        self.content_changed = False
        """Whether words or families changed since the content index was last built."""
        self._is_auto = catalogue_only == "auto"
        self._coverage = Coverage()
        for name, (dtype, shape, _) in _COLUMNS.items():
            setattr(self, name, np.zeros((0, *shape), dtype))
        self._grow()

    @property
    def parents(self) -> Slots:
        return self.families.parents

    def slot(self, product_id: str) -> int:
        """Gives the id a slot if it has none."""
        slot = self.slots.get(product_id)
        if slot is None:
            slot = self.slots[product_id] = len(self.ids)
            if slot + 1 == len(self.listed):
                self._grow()
            self.ids.append(product_id)
            self.tie_breaks[slot] = zlib.crc32(product_id.encode()) / 2**32 * TIE_BREAK
        return slot

    def resolve(self, product_ids: Sequence[str]) -> Slots:
        """The slots of these ids, or of their parents for variants. Unknown ids are left out."""
        slots = self.slots
        return Slots(self.parents.take([slots[each] for each in product_ids if each in slots]))

    def parent_id(self, product_id: str) -> str:
        """The id that lists use for this one: its parent's for a variant, and else its own."""
        slot = self.slots.get(product_id)
        return product_id if slot is None else self.ids[self.parents[slot]]

    def price(self, slot: int) -> float | None:
        price: float = self.prices.lowest.item(slot)
        return None if math.isnan(price) else price

    def count(self) -> int:
        """Counts the products with an event or an entry, but not variants or deleted products."""
        return int(((self.catalogued | (self.totals[:, EVENTS] > 0)) & ~self.deleted).sum())

    def changed_since(self, clock: int) -> Slots:
        return Slots(np.flatnonzero(self.changed_at > clock).astype(np.int32))

    def set_totals(self, changed: Sequence[Totals]) -> None:
        if not changed:
            return
        slots = np.array([self.slot(each.product_id) for each in changed])
        fresh = np.array([astuple(each)[1:] for each in changed], np.float64)
        added, parents = fresh - self._own_totals[slots], self.parents[slots]
        distinct = Slots(np.fromiter(set(parents.tolist()), np.int32))
        self._add_to_coverage(distinct, sign=-1)
        self._own_totals[slots] = fresh
        np.add.at(self.totals, parents, added)
        self._add_to_coverage(distinct)
        self.totals_version += bool(added[:, SALES:].any() or not self._coverage.has_sales)
        self._relist(distinct)

    def set_products(self, changed: Iterable[Product]) -> list[tuple[int, Product]]:
        """Returns the products whose words changed, with their slots, for the content index."""
        self.clock += 1
        version, slots, reworded, moved, now = self.version, [], [], {}, time.time()
        for product in changed:
            slots.append(slot := self.slot(product.product_id))
            if self._set_words(slot, product):
                reworded.append((slot, product))
            self._set_price_and_stock(slot, product, now)
            parent = NONE if product.parent_id is None else self.slot(product.parent_id)
            if parent != self.families.direct_parents.item(slot):
                moved[slot] = parent
        if moved:
            slots += self._regroup(moved)
        self._sum_up_families(slots)
        if self.version != version:
            self.has_boosts = bool(self.log_boosts.any())
            self._coverage = Coverage()
            self._add_to_coverage(Slots(np.arange(len(self.ids), dtype=np.int32)))
            self._relist(slice(None))
        return reworded

    def advance_to(self, now: float) -> None:
        """Start and end the sales that are due, and stamp the products that are no longer new."""
        if now >= self.prices.next_change:
            self.clock += 1
            self._sum_up_families(self.prices.advance(now))
        if len(aged := self.ages.advance(int(now), self.created_at)):
            self.clock += 1
            self.changed_at[aged] = self.restocked_at[aged] = self.clock

    def _set_words(self, slot: int, product: Product) -> bool:
        """Sets all but the price and the stock. Returns whether words or labels changed."""
        log_boost = math.log(max(product.boost, LEAST_BOOST))
        ranking = log_boost, product.created_at or 0
        if self.entries.set(slot, product) or ranking != (
            self.log_boosts.item(slot),
            self.created_at.item(slot),
        ):
            self.log_boosts[slot], self.created_at[slot] = ranking
            self.ages.next_change = 0
            self.titled[slot] = product.title is not None
            self.version += 1
        labels = product.categories, product.tags, product.brand, product.attributes
        words = product.title, product.description, labels, product.deleted
        fingerprint = hash(msgpack.encode(words))
        if fingerprint == self._fingerprints.item(slot):
            return False
        self._fingerprints[slot] = fingerprint
        self.labels.set(slot, product)
        self.content_changed = True
        self.version += 1
        return True

    def _set_price_and_stock(self, slot: int, product: Product, now: float) -> None:
        in_stock = product.available and not product.deleted
        if (in_stock, product.deleted) != (self.in_stock.item(slot), self.deleted.item(slot)):
            self.restocked_at[self.parents.item(slot)] = self.clock
        if product.price is not None and math.isnan(self.prices.own.item(slot)):
            # The content index needs a first price now. A changed price can wait for a new model.
            self.content_changed = True
        self.prices.set(slot, product, now)
        self._posted[slot], self.in_stock[slot] = True, in_stock
        self.available[slot], self.deleted[slot] = product.available, product.deleted

    def _regroup(self, new_parents: dict[int, int]) -> list[int]:
        members = self.families.move(new_parents, self.ids)
        self.totals[members] = 0
        np.add.at(self.totals, self.parents[members], self._own_totals[members])
        self.catalogued[members] = self._is_free[members] = False
        self.content_changed = True
        self.version += 1
        return members

    def _sum_up_families(self, slots: list[int]) -> None:
        for parent in {self.parents.item(slot) for slot in slots}:
            self._sum_up(parent)
        hides_free = False
        if self._is_free.any():
            offered = self.catalogued & self.sellable
            priced = offered & (self.prices.lowest > 0)
            hides_free = bool(2 * np.count_nonzero(priced) > np.count_nonzero(offered))
        if hides_free != self.hides_free:
            self.hides_free = hides_free
            self._relist(slice(None))

    def _sum_up(self, parent: int) -> None:
        """Work out what a family's parent shows for it."""
        variants = [
            slot
            for slot in self.families.variants(parent)
            if self._posted.item(slot) and not self.deleted.item(slot)
        ]
        in_stock = [slot for slot in variants if self.in_stock.item(slot)]
        self.prices.sum_up(parent, in_stock, self.families)
        is_free = self.prices.lowest.item(parent) == 0
        if is_free != self._is_free.item(parent):
            self._is_free[parent], self.restocked_at[parent] = is_free, self.clock
        is_offered = self.available.item(parent) and not self.deleted.item(parent)
        self.changed_at[parent] = self.clock
        self.catalogued[parent] = self._posted.item(parent) or bool(variants)
        self.sellable[parent] = is_offered and bool(in_stock or not variants)
        was_listed = self.listed.item(parent)
        self.pinnable[parent] = pinnable = self._may_list(parent)
        self.listed[parent] = pinnable and not (is_free and self.hides_free)
        is_new = self.numbers.item(parent) == NONE or not self.totals.item(parent, SALES)
        if is_new and self.listed.item(parent) and not was_listed:
            self.new_in_stock_at = self.clock

    def _add_to_coverage(self, slots: Slots, sign: int = 1) -> None:
        self._coverage.add(slots, self.titled, self.catalogued, self.totals, sign)

    def _may_list(self, slots: Slots | slice | int) -> Mask:
        known = self.catalogued[slots]
        if not self.catalogue_only:
            known = known | (self.totals[slots, EVENTS] > 0)
        return known & self.sellable[slots]

    def _relist(self, slots: Slots | slice) -> None:
        if self._is_auto and self._coverage.is_whole != self.catalogue_only:
            self.catalogue_only, slots = self._coverage.is_whole, slice(None)
        pinnable = self._may_list(slots)
        listed = pinnable & ~self._is_free[slots] if self.hides_free else pinnable
        if (listed != self.listed[slots]).any() or (pinnable != self.pinnable[slots]).any():
            self.pinnable[slots], self.listed[slots] = pinnable, listed
            self.version += 1

    def _grow(self) -> None:
        size = len(self.ids) * 9 // 8 + 64
        for name, (_, _, blank) in _COLUMNS.items():
            setattr(self, name, grown(getattr(self, name), size, blank))
        for part in (self.entries, self.families, self.labels, self.prices):
            part.grow(size)
        self.clock += 1
        self.changed_at[len(self.ids) :] = self.clock
        self.version += 1

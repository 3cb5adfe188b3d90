"""Which products meet a filter. A list's own filters and every rule's are tested here.

A filter is compiled into conditions, and each condition into ranges of label keys.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.filters import Filter, Range, parse_attribute_condition
from app.domain.products import category_path
from app.domain.values import LARGEST_NUMBER
from app.engine.arrays import Doubles, Ints, Longs, Mask
from app.engine.jit import kernel
from app.model.history import NONE
from app.serving.state.catalogue import Catalogue
from app.serving.state.labels import BRAND, CATEGORY, TAG, attribute_key, attribute_name, text_key
from app.serving.state.slots import Slots

Bits = NDArray[np.uint32]
"""Column `n` is bit `n % WORD` of word `n // WORD`."""
WORD = 32
Records = NDArray[Any]

_ID, _PRICE, _AGE = -10, -11, -12
"""Ids, prices and ages are tested like labels with these names. An id's key is its slot."""
_NO_VALUE = -math.inf
"""The key of an attribute that a product lacks. No range of numbers reaches down to it."""
_NO_PRICES = np.zeros(0)
_FILTER = np.dtype([(field, np.int32) for field in ("column", "start", "of_variant", "end")])
"""A filter's conditions run from `start` to `end`, and from `of_variant` on they test a variant."""
_CONDITION = np.dtype([(field, np.int32) for field in ("name", "excludes", "start", "end")])
_LOW, _HIGH = range(2)
_ABSENT, _DIFFERS, _MATCHES = range(3)


class Condition(NamedTuple):
    name: int
    excludes: bool
    ranges: Doubles
    """A row of a low and a high key for each range. Both columns rise."""


class CompiledFilters:
    """Filters as arrays for the kernel. Each writes its result to one column of a table of bits."""

    def __init__(self, columns: Mapping[int, list[Condition]]) -> None:
        filters = []
        conditions: list[tuple[int, ...]] = []
        ranges, end = [np.zeros((0, 2))], 0
        for column, given in columns.items():
            start = len(conditions)
            of_family = sum(each.name < 0 and each.name != _PRICE for each in given)
            filters.append((column, start, start + of_family, start + len(given)))
            for each in given:
                conditions.append((each.name, each.excludes, end, end + len(each.ranges)))
                ranges.append(each.ranges)
                end += len(each.ranges)
        self._filters = np.array(filters, _FILTER)
        self._conditions = np.array(conditions, _CONDITION)
        self._ranges = np.concatenate(ranges)

    def mark(self, catalogue: Catalogue, slots: Slots, bits: Bits) -> None:
        """Set or clear each filter's bit in the rows of these slots. Variants are skipped."""
        self._test(catalogue, slots, bits, _NO_PRICES)

    def cheapest(self, catalogue: Catalogue, slots: Slots) -> Doubles:
        """For each of these parents, the lowest price of a variant that passes, or infinity."""
        prices = np.full(len(slots), np.inf)
        self._test(catalogue, slots, np.zeros((0, 0), np.uint32), prices)
        return prices

    def _test(self, catalogue: Catalogue, slots: Slots, bits: Bits, cheapest: Doubles) -> None:
        labels, families = catalogue.labels, catalogue.families
        _test(
            bits,
            cheapest,
            slots,
            self._filters,
            self._conditions,
            self._ranges,
            labels.rows,
            labels.starts,
            labels.ends,
            families.parents,
            families.direct_parents,
            families.next_variants,
            catalogue.in_stock,
            catalogue.prices.asked,
            catalogue.created_at,
            catalogue.ages.now,
        )


def conditions_of(wanted: Filter, catalogue: Catalogue) -> Iterator[Condition]:
    """Conditions on one variant come last. An unknown id gets a slot, in case it is sent later."""
    if wanted.only is not None:
        yield Condition(_ID, False, _points(map(catalogue.slot, wanted.only)))
    if wanted.exclude:
        yield Condition(_ID, True, _points(map(catalogue.slot, wanted.exclude)))
    for name, excludes, texts in (
        (CATEGORY, False, map(category_path, wanted.category)),
        (CATEGORY, True, map(category_path, wanted.exclude_category)),
        (BRAND, False, wanted.brand),
        (TAG, False, wanted.tag),
        (TAG, True, wanted.exclude_tag),
    ):
        if keys := list(map(text_key, texts)):
            yield Condition(name, excludes, _points(keys))
    if wanted.newer_than is not None:
        # A date that is ahead comes from a wrong time zone, and its product is new all the same.
        ages = Range(-math.inf, catalogue.ages.watch(wanted.newer_than))
        yield Condition(_AGE, False, _ranges([ages]))
    if wanted.has_price:
        yield Condition(_PRICE, False, _ranges([wanted.price_range]))
    yield from _attribute_conditions(wanted.attribute, excludes=False)
    yield from _attribute_conditions(wanted.exclude_attribute, excludes=True)


def _attribute_conditions(texts: Iterable[str], excludes: bool) -> Iterator[Condition]:
    by_name: dict[int, list[Range]] = defaultdict(list)
    for name, value in map(parse_attribute_condition, texts):
        if isinstance(value, Range):
            # The keys of texts lie above LARGEST_NUMBER, and no range of numbers may reach them.
            keys = Range(max(value.low, -LARGEST_NUMBER), min(value.high, LARGEST_NUMBER))
        else:
            key = attribute_key(value) if value else _NO_VALUE
            keys = Range(key, key)
        by_name[attribute_name(name)].append(keys)
    return (Condition(name, excludes, _ranges(ranges)) for name, ranges in by_name.items())


def _points(keys: Iterable[float]) -> Doubles:
    return _ranges(Range(key, key) for key in keys)


def _ranges(given: Iterable[Range]) -> Doubles:
    ranges = np.array(sorted(given), np.float64).reshape(-1, 2)
    # A range that lies inside an earlier one is widened, so that a binary search may land on it.
    ranges[:, _HIGH] = np.maximum.accumulate(ranges[:, _HIGH])
    return ranges


@kernel
def _test(
    bits: Bits,
    cheapest: Doubles,
    slots: Slots,
    filters: Records,
    conditions: Records,
    ranges: Doubles,
    labels: Records,
    starts: Ints,
    ends: Ints,
    parents: Slots,
    direct_parents: Slots,
    next_variants: Slots,
    in_stock: Mask,
    prices: Doubles,
    created_at: Longs,
    now: int,
) -> None:
    """Fills `cheapest`, or `bits` if `cheapest` is empty.

    The helpers are closures, since Numba counts references to arrays that it passes on.
    """

    def within(key: float, condition: Any) -> bool:
        low, high = condition["start"], condition["end"]
        while high - low > 1:
            middle = (low + high) // 2
            if ranges[middle, _LOW] <= key:
                low = middle
            else:
                high = middle
        return bool(low < high and ranges[low, _LOW] <= key <= ranges[low, _HIGH])

    def has_label(slot: int, condition: Any) -> int:
        found = _ABSENT
        for row in range(starts[slot], ends[slot]):
            if labels[row]["name"] == condition["name"]:
                if within(labels[row]["key"], condition):
                    return _MATCHES
                found = _DIFFERS
        return found

    def family_has(parent: int, condition: Any) -> bool:
        """Any variant's id counts as its parent's, and so does the tag of a variant in stock."""
        name, member = condition["name"], parent
        if name == _AGE:
            # An unknown date is 0, which is longer ago than any limit.
            return within(now - created_at[parent], condition)
        while member != NONE:
            if name == _ID:
                if within(member, condition):
                    return True
            elif (member == parent or in_stock[member]) and has_label(
                member, condition
            ) == _MATCHES:
                return True
            member = next_variants[member] if name in (_ID, TAG) else NONE
        return False

    def variant_meets(variant: int, parent: int, wanted: Any) -> bool:
        """A variant inherits each attribute that it lacks from the nearest parent that has it."""
        for number in range(wanted["of_variant"], wanted["end"]):
            owner, condition = variant, conditions[number]
            if condition["name"] == _PRICE:
                if not within(prices[variant], condition):
                    return False
                continue
            found = has_label(owner, condition)
            while found == _ABSENT and owner != parent:
                owner = direct_parents[owner]
                found = has_label(owner, condition)
            if found == _ABSENT and ranges[condition["start"], _LOW] == _NO_VALUE:
                found = _MATCHES
            if (found == _MATCHES) == condition["excludes"]:
                return False
        return True

    def meets(place: int, parent: int, wanted: Any) -> bool:
        for number in range(wanted["start"], wanted["of_variant"]):
            if family_has(parent, conditions[number]) == conditions[number]["excludes"]:
                return False
        variant, has_variant = next_variants[parent], False
        while variant != NONE:
            if in_stock[variant]:
                if variant_meets(variant, parent, wanted):
                    if not len(cheapest):
                        return True
                    if prices[variant] < cheapest[place]:
                        cheapest[place] = prices[variant]
                has_variant = True
            variant = next_variants[variant]
        return not has_variant and variant_meets(parent, parent, wanted)

    for place, slot in enumerate(slots):
        if parents[slot] != slot:
            continue
        for wanted in filters:
            word, bit = wanted["column"] // WORD, 1 << wanted["column"] % WORD
            is_met = meets(place, slot, wanted)
            if len(cheapest):
                continue
            if is_met:
                bits[slot, word] |= bit
            else:
                bits[slot, word] &= ~bit

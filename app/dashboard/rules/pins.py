"""Where a pin's products land among those of the other pins."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from app.dashboard.rules.overlap import Neighbours, Overlap
from app.domain.rules import Action, Rule
from app.serving.rules import pin_order
from app.serving.state.shop import Shop
from app.serving.state.slots import Slots


@dataclass
class Place:
    start: int | None = None
    """Among the pins that always hold with this one. None if they have taken all its products."""
    is_certain: bool = True
    """False if a rule that holds only at times or in places can move those pins."""
    taken: list[int] = field(default_factory=list)
    """Its products that are already placed by the `takers`."""
    takers: list[Overlap] = field(default_factory=list)
    ahead: list[Overlap] = field(default_factory=list)
    """The pins that push it below its position."""
    sometimes_ahead: list[Overlap] = field(default_factory=list)
    behind: list[Overlap] = field(default_factory=list)
    """The pins from which it takes a place or a product."""


class _Pinned(NamedTuple):
    slots: list[int]
    blocks: dict[str, set[int]]
    """Which of them each block names, by its id."""


class _Rival(NamedTuple):
    overlap: Overlap
    position: int
    slots: set[int]


class Pins:
    """For pins that the shop holds. It is good until its rules change."""

    def __init__(self, shop: Shop) -> None:
        self._catalogue, self._rules = shop.catalogue, shop.rules
        self._known: dict[str, _Pinned] = {}

    def showable(self, pin: Rule) -> list[int]:
        """The products that the pin shows, unless another rule interferes."""
        return self._pinned(pin).slots

    def place_of(self, pin: Rule, near: Neighbours, slots: list[int]) -> Place | None:
        """For these of its products. None if all of them are hidden."""
        blocks = near.among(self._rules.by_id.values(), Action.BLOCK)
        always = {each.rule.id for each in blocks if each.is_whole}
        if not (own := self._unhidden(pin, always).intersection(slots)):
            return None
        earlier: list[_Rival] = []
        later: list[_Rival] = []
        others = near.among(self._rules.by_id.values(), Action.PIN)
        for other in sorted(others, key=lambda each: pin_order(each.rule)):
            if shown := self._unhidden(other.rule, always):
                side = earlier if pin_order(other.rule) < pin_order(pin) else later
                side.append(_Rival(other, other.rule.position or 1, shown))
        place = _place(pin.position or 1, own, earlier, later)
        at_times = {each.rule.id for each in blocks} - always
        if any(self._pinned(each.rule).blocks.keys() & at_times for each in place.ahead):
            place.is_certain = False
        return place

    def _pinned(self, pin: Rule) -> _Pinned:
        if pin.id not in self._known:
            catalogue, rules = self._catalogue, self._rules
            named = np.unique(catalogue.resolve(pin.products.only or ()))
            slots = rules.products_of(pin, Slots(named[catalogue.pinnable[named]]))
            blocks = {
                each.id: set(rules.products_of(each, slots).tolist())
                for each in rules.naming_any(slots)
                if each.action is Action.BLOCK
            }
            self._known[pin.id] = _Pinned(slots.tolist(), blocks)
        return self._known[pin.id]

    def _unhidden(self, pin: Rule, block_ids: set[str]) -> set[int]:
        slots, blocks = self._pinned(pin)
        return set(slots).difference(*(blocks[each] for each in blocks.keys() & block_ids))


def _place(position: int, own: set[int], earlier: list[_Rival], later: list[_Rival]) -> Place:
    """As in a list, each product takes the first free place from its pin's position on."""
    place, free, taken = Place(), 1, set[int]()
    at_times: list[tuple[Overlap, set[int], int]] = []
    for other, wanted, named in earlier:
        if not (slots := named - taken):
            continue
        end = max(wanted, free) + len(slots)
        if not other.is_whole:
            at_times.append((other, slots, end - len(taken)))
            continue
        if wanted >= free:
            place.ahead.clear()
        place.ahead.append(other)
        if slots & own:
            place.takers.append(other)
        free = end
        taken |= slots
    place.taken, own = sorted(own & taken), own - taken
    if free <= position:
        place.ahead.clear()
    if own:
        place.start = start = max(position, free)
        place.is_certain = all(slots.isdisjoint(taken) for _, slots, _ in at_times)
        # Such a pin also pushes down the products that were taken after it.
        place.sometimes_ahead = [
            other for other, slots, end in at_times if end + len(taken) > start or slots & own
        ]
        place.behind = [
            other
            for other, wanted, slots in later
            if slots & own or (wanted < start + len(own) and not slots <= taken)
        ]
    return place


def as_slots(slots: Iterable[int]) -> Slots:
    return Slots(np.fromiter(slots, np.int32))

"""Which products are variants of which. A family is a product with all its variants."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from app.model.history import NONE
from app.serving.state.slots import Slots, grown


class Families:
    """Three arrays by slot, so that a kernel can walk a family and a variant costs 12 bytes."""

    def __init__(self) -> None:
        self.parents = Slots(np.zeros(0, np.int32))
        """The slot of a variant's topmost parent, and any other product's own slot."""
        self.direct_parents = Slots(np.zeros(0, np.int32))
        """The slot of the `parent_id`, or NONE."""
        self.next_variants = Slots(np.zeros(0, np.int32))
        """Leads from a topmost parent through each of its variants, and ends with NONE."""

    def grow(self, size: int) -> None:
        spare = np.arange(len(self.parents), size, dtype=np.int32)
        self.parents = Slots(np.concatenate([self.parents, spare]))
        self.direct_parents = grown(self.direct_parents, size, NONE)
        self.next_variants = grown(self.next_variants, size, NONE)

    def variants(self, parent: int) -> list[int]:
        found, slot = [], parent
        while (slot := self.next_variants.item(slot)) != NONE:
            found.append(slot)
        return found

    def move(self, new_parents: Mapping[int, int], ids: Sequence[str]) -> list[int]:
        """Give these slots new direct parents. Returns all the slots of the families concerned."""
        concerned = {*new_parents, *new_parents.values()} - {NONE}
        old_parents = {self.parents.item(slot) for slot in concerned}
        members = [slot for parent in old_parents for slot in (parent, *self.variants(parent))]
        self.direct_parents[list(new_parents)] = list(new_parents.values())
        families: dict[int, list[int]] = {}
        for slot, parent in self._topmost(members, ids).items():
            variants = families.setdefault(parent, [])
            if slot != parent:
                variants.append(slot)
        for parent, variants in families.items():
            for slot, following in pairwise([parent, *variants, NONE]):
                self.parents[slot], self.next_variants[slot] = parent, following
        return members

    def _topmost(self, slots: list[int], ids: Sequence[str]) -> dict[int, int]:
        """Like the domain's `top_parent`, but it walks each chain once however many share it."""
        found: dict[int, int] = {}
        for slot in slots:
            chain: dict[int, int] = {}
            while slot != NONE and slot not in found and slot not in chain:
                chain[slot] = len(chain)
                slot = self.direct_parents.item(slot)
            if slot in found:
                top = found[slot]
            else:
                # The chain ends at a product with no parent, or else runs into a cycle.
                top = min(list(chain)[chain.get(slot, -1) :], key=ids.__getitem__)
            found.update(dict.fromkeys(chain, top))
        return found

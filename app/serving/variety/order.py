"""Reorders a list to keep its rules of variety, and drops nothing.

Products that do not suit the page go after all others. Each place then takes the best product that
keeps the rules for any four places in a row or, failing that, the more important of them.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from app.engine.arrays import Ints, Mask
from app.engine.distinct import count_of, joined
from app.engine.jit import kernel
from app.model.history import NONE
from app.model.taxonomy.audience import Audiences, clash
from app.model.taxonomy.taxonomy import WINDOW, Taxonomy
from app.serving.sources.source import Picks, Scores, Source
from app.serving.state.slots import Slots

LOOKAHEAD = 300
"""Variety is not worth reaching further down the ranking than this."""
NOTHING = Slots(np.zeros(0, np.int32))


class Variety(Struct):
    """One request's rules. The defaults leave a list as it is."""

    taxonomy: Taxonomy
    audience: int = 0
    """A product for another audience goes last."""
    last_kinds: Ints = NOTHING
    """So does a product of one of these kinds."""
    most_of_a_kind: int = WINDOW
    one_in_any_window: Slots = NOTHING
    one_in_first_window: Slots = NOTHING
    own_kind: int = NONE
    own_count: int = 0
    """The first window holds at least so many products of `own_kind`."""
    watched: Slots = NOTHING
    is_open: bool = False
    """Whose stock could change these rules, as in `Selection`."""

    def suited(self, source: Source) -> Source:
        """The source without the products that go last."""
        if not (self.audience or len(self.last_kinds)):
            return source
        rules = self.taxonomy.kinds, self.taxonomy.audiences, self.audience, self.last_kinds

        def score(slots: Slots) -> Scores:
            return np.where(_suit(slots, *rules), source.score(slots), -np.inf)

        if source.top is None:
            return replace(source, score=score)
        slots, scores = source.top
        kept = _suit(slots, *rules)
        return replace(source, score=score, top=(Slots(slots[kept]), scores[kept]))

    def arrange(self, batches: Iterable[Picks], wanted: int) -> Iterator[Picks]:
        """The first `wanted` places. It draws only as many batches as it needs to settle them."""
        drawn: list[Picks] = []
        slots: Ints = NOTHING
        for batch in batches:
            slots = np.concatenate((slots, batch.slots)) if drawn else batch.slots
            drawn.append(batch)
            if len(slots) >= wanted and len(order := self._order(slots, wanted, False)) == wanted:
                break
        else:
            order = self._order(slots, wanted, is_all=True)
        if not drawn:
            return
        scores = joined([each.scores for each in drawn])
        if len(drawn) == 1 or all(each.source is drawn[0].source for each in drawn):
            yield Picks(drawn[0].source, Slots(slots.take(order)), scores.take(order))
            return
        sources = [each.source for each in drawn for _ in range(len(each.slots))]
        for at in order.tolist():
            yield Picks(sources[at], Slots(slots[at : at + 1]), scores[at : at + 1])

    def _order(self, slots: Ints, wanted: int, is_all: bool) -> Ints:
        return _order(
            slots,
            wanted,
            is_all,
            self.taxonomy.kinds,
            self.most_of_a_kind,
            self.one_in_any_window,
            self.one_in_first_window,
            self.own_kind,
            self.own_count,
        )


@kernel
def _suit(slots: Ints, kinds: Ints, audiences: Audiences, audience: int, last_kinds: Ints) -> Mask:
    suits = np.empty(len(slots), np.bool_)
    for n in range(len(slots)):
        slot = min(slots[n], len(kinds) - 1)
        suits[n] = not (clash(audience, audiences[slot]) or count_of(last_kinds, kinds[slot]))
    return suits


@kernel
def _order(
    slots: Ints,
    wanted: int,
    is_all: bool,
    kinds: Ints,
    most_of_a_kind: int,
    one_in_any_window: Ints,
    one_in_first_window: Ints,
    own_kind: int,
    own_count: int,
) -> Ints:
    """For each place, an index into `slots`. It stops where a later product could change it."""
    order, is_taken = np.empty(min(wanted, len(slots)), np.int32), np.zeros(len(slots), np.bool_)
    placed_kinds, last_rare, first = np.empty(len(order), np.int32), -WINDOW, 0
    for place in range(len(order)):
        before = placed_kinds[max(place - WINDOW + 1, 0) : place]
        needs_own = place < WINDOW <= place + own_count - count_of(before, own_kind)
        chosen, fewest_faults, is_chosen_rare = first, 4, False
        for at in range(first, min(len(slots), place + LOOKAHEAD)):
            if is_taken[at]:
                continue
            slot, kind = slots[at], kinds[min(slots[at], len(kinds) - 1)]
            is_rare = count_of(one_in_any_window, slot) > 0
            is_rare |= place < WINDOW and count_of(one_in_first_window, slot) > 0
            is_full = kind != NONE and count_of(before, kind) >= most_of_a_kind
            faults = 2 * (is_full or (needs_own and kind != own_kind))
            faults += is_rare and place - last_rare < WINDOW
            if faults < fewest_faults:
                chosen, fewest_faults, is_chosen_rare = at, faults, is_rare
            if not faults:
                break
        if fewest_faults and not is_all and len(slots) < place + LOOKAHEAD:
            return order[:place]
        order[place], is_taken[chosen] = chosen, True
        placed_kinds[place] = kinds[min(slots[chosen], len(kinds) - 1)]
        last_rare = place if is_chosen_rare else last_rare
        while first < len(slots) and is_taken[first]:
            first += 1
    return order

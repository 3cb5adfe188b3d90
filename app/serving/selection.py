"""From sources and the eligible products to the best few, for every list.

The order never depends on how many products are wanted, so pages neither repeat nor skip.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, repeat, tee
from typing import NamedTuple

import numpy as np

from app.engine.arrays import Doubles, Ints, Mask
from app.engine.jit import kernel
from app.engine.topk import admit
from app.serving.matching import Bits
from app.serving.quota import CategoryQuota
from app.serving.sources.source import Picks, Scores, Source
from app.serving.state.catalogue import TIE_BREAK, Catalogue
from app.serving.state.shop import Shop
from app.serving.state.slots import Slots
from app.serving.steering import BLOCKED, MOST_LIFT, UNSTEERED, Pins, Steering, effect_on
from app.serving.variety.order import Variety

LARGEST_BATCH = 1_000
_SPARE = 3
"""Variety passes over some products, so it draws this many for each place."""
FEWEST_TO_BOOST = 10
"""Where filters leave fewer than this of a source's top, boosts look beyond it."""


class Boosting(NamedTuple):
    weight: float
    """As `Source.boost_weight`."""
    relevant_from: float
    """A product that scores less can be lowered, but not lifted."""


NO_BOOSTING = Boosting(weight=0.0, relevant_from=np.inf)


class Selection:
    """Fills one list. It strikes from `eligible` whatever it takes or rules out."""

    def __init__(
        self, shop: Shop, steering: Steering, eligible: Mask, per_category: int | None
    ) -> None:
        self.watched: list[Slots] = []
        """The products whose stock or price could change the list."""
        self.is_open = False
        """Whether any other product could too, by becoming eligible."""
        self.uses_totals = False
        """Whether anybody's sale or rating could."""
        self._catalogue, self._steering, self._eligible = shop.catalogue, steering, eligible
        self._quota = None if per_category is None else CategoryQuota(shop, per_category, eligible)
        self._has_boosts = shop.catalogue.has_boosts or steering.has_boosts

    def pins(self, wanted: int) -> Pins | None:
        """These come first, since they take their categories' places before any other product."""
        steering, quota = self._steering, self._quota
        if not len(steering.pins):
            return None
        most = wanted if quota is None else len(steering.pins)
        pins = steering.take_pins(self._catalogue.parents, self._eligible, most)
        self.watched.append(pins.considered)
        if quota is None:
            return pins
        fits = np.array([quota.admit_pinned(slot) for slot in pins.slots.tolist()], bool)
        return pins._replace(slots=Slots(pins.slots[fits]), positions=pins.positions[fits])

    def best(self, sources: Iterable[Source], wanted: int, variety: Variety | None) -> list[Picks]:
        """Source by source, until there are enough."""
        if not wanted:
            return []
        if variety is None:
            batches = self._draw(sources, wanted)
        else:
            sources, again = tee(sources)
            suited = self._draw(map(variety.suited, sources), _SPARE * wanted)
            batches = chain(variety.arrange(suited, wanted), self._draw(again, wanted))
            self.watched.append(variety.watched)
            self.is_open |= variety.is_open
        picks: list[Picks] = []
        missing = wanted
        for source, slots, scores in batches:
            picks.append(Picks(source, Slots(slots[:missing]), scores[:missing]))
            missing -= len(slots)
            if missing <= 0:
                break
        return list(_joined(picks)) if len(picks) > 1 else picks

    def _draw(self, sources: Iterable[Source], size: int) -> Iterator[Picks]:
        batches = chain.from_iterable(map(self._batches, sources, repeat(size)))
        return self._quota.sift(batches) if self._quota else batches

    def _batches(self, source: Source, size: int) -> Iterator[Picks]:
        """The source's eligible products, best first."""
        catalogue, eligible, steering = self._catalogue, self._eligible, self._steering
        boosting = None if self._has_boosts else NO_BOOSTING
        for slots, scores, floor in self._candidates(source):
            # What is relevant is settled once, among the source's best.
            boosting = boosting or self._boosting(source, slots, scores)
            while True:
                found, finals = best_of(
                    catalogue, slots, scores, eligible, size, floor, steering, boosting
                )
                self.watched.append(found)
                self.uses_totals |= source.uses_totals
                yield Picks(source, found, finals)
                eligible[found] = False
                if len(found) < size:
                    break
                size = min(4 * size, LARGEST_BATCH)

    def _candidates(self, source: Source) -> Iterator[tuple[Slots, Scores, float]]:
        """The source's top, and then everything else, each with the score to pass there."""
        if source.top is not None:
            slots, scores = source.top[0], source.top[1].astype(np.float64, copy=False)
            barred, lowest = _survey(slots, scores, self._eligible)
            # Unless boosts or rules are at work, an eligible product that is not taken is moot.
            is_steered = self._has_boosts or len(self._steering.active)
            self.watched.append(slots if is_steered else Slots(barred))
            if source.is_complete:
                yield slots, scores, -np.inf
                return
            leaves_too_few = self._has_boosts and len(slots) - len(barred) < FEWEST_TO_BOOST
            if len(slots) and not leaves_too_few:
                yield slots, scores, lowest
        self.is_open = True
        if len(slots := Slots(self._eligible.nonzero()[0].astype(np.int32))):
            yield slots, source.score(slots), -np.inf

    def _boosting(self, source: Source, slots: Slots, scores: Scores) -> Boosting:
        if not source.relevant:
            return Boosting(source.boost_weight, relevant_from=np.inf)
        catalogue = self._catalogue
        found, best = best_of(
            catalogue, slots, scores, self._eligible, source.relevant, steering=self._steering
        )
        if not len(found):
            return NO_BOOSTING
        # Products that tie with the last relevant one are as relevant as it is.
        last = best[-1] - 2 * TIE_BREAK
        return Boosting(source.boost_weight, float(max(last, best[0] - source.relevant_span)))


@kernel
def _survey(slots: Slots, scores: Doubles, eligible: Mask) -> tuple[Ints, float]:
    """The slots that are not eligible, and the lowest score of all."""
    barred, count, lowest = np.empty(len(slots), np.int32), 0, np.inf
    for n, slot in enumerate(slots):
        barred[count], lowest = slot, min(lowest, scores[n])
        count += not eligible[slot]
    return barred[:count], lowest


def _joined(picks: list[Picks]) -> Iterator[Picks]:
    """A source explains many products at once for the price of one."""
    for _, run in groupby(picks, key=lambda each: id(each.source)):
        sources, slots, scores = zip(*run, strict=True)
        yield Picks(sources[0], Slots(np.concatenate(slots)), np.concatenate(scores))


def best_of(
    catalogue: Catalogue,
    slots: Slots,
    scores: Scores,
    eligible: Mask,
    most: int,
    floor: float = -np.inf,
    steering: Steering = UNSTEERED,
    boosting: Boosting = NO_BOOSTING,
) -> tuple[Slots, Doubles]:
    """The `most` eligible, unblocked slots whose boosted scores are highest and above `floor`."""
    found, boosted_scores = _best_of(
        slots,
        scores.astype(np.float64, copy=False),
        eligible,
        most,
        floor,
        catalogue.tie_breaks,
        catalogue.log_boosts,
        boosting.weight,
        boosting.relevant_from,
        steering.matches,
        steering.active,
        steering.effects,
    )
    return Slots(found), boosted_scores


@kernel
def _best_of(
    slots: Slots,
    scores: Doubles,
    eligible: Mask,
    most: int,
    floor: float,
    tie_breaks: Doubles,
    log_boosts: Doubles,
    boost_weight: float,
    relevant_from: float,
    matches: Bits,
    active: Bits,
    effects: Doubles,
) -> tuple[Ints, Doubles]:
    found, finals, size = np.empty(most, np.int32), np.empty(most), 0
    for place, slot in enumerate(slots):
        if not eligible[slot]:
            continue
        score = scores[place] + tie_breaks[slot]
        most_lift = log_boosts[slot] + MOST_LIFT if scores[place] >= relevant_from else 0.0
        # Rules are looked up only for the few products that could still get in.
        if score + boost_weight * most_lift <= floor:
            continue
        effect = effect_on(slot, matches, active, effects)
        if effect == BLOCKED:
            continue
        score += boost_weight * min(log_boosts[slot] + effect, most_lift)
        if score > floor:
            size = admit(finals, found, size, score, slot)
            floor = finals[-1] if size == most else floor
    return found[:size], finals[:size]

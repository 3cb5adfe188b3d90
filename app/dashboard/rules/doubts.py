"""Why a rule does nothing, or less than it says, and which rule wins where two conflict."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.dashboard.rules.overlap import LISTS_FOR, Neighbours, Overlap, lists_of, slots_in
from app.dashboard.rules.pins import Pins, as_slots
from app.dashboard.rules.summary import (
    MOST_NAMED,
    join_first_few,
    list_titles,
    product_names,
    title_of,
)
from app.dashboard.wording import counted, ordinal
from app.domain.rules import STRONGEST, WEAKEST, Action, Rule
from app.serving.state.shop import Shop
from app.serving.state.slots import Slots
from app.serving.why import Exclusion, unlisted

PLACEMENT_DAYS = 30
_UNLISTED = {
    Exclusion.UNKNOWN: "Not in your shop",
    Exclusion.NOT_IN_CATALOGUE: "Not in your catalogue",
    Exclusion.DELETED: "Deleted from your shop",
    Exclusion.UNAVAILABLE: "Sold out or unpublished",
    Exclusion.VARIANTS_SOLD_OUT: "Sold out in every variant",
}
_SOMETIMES = "Where both hold, "


@dataclass(frozen=True)
class Doubt:
    """A sentence. If it is about other rules, it ends with their titles."""

    text: str
    is_fatal: bool = False
    """Whether the rule does nothing as things stand."""
    rules: tuple[tuple[str, str], ...] = ()
    """The id and title of the first few."""
    more_rules: int = 0


class Doubter:
    """Checks rules that the shop holds. It is good until they change."""

    def __init__(self, shop: Shop, placements: Collection[str], now: float) -> None:
        """`placements` are those that the shop has used lately, or none if that is not known."""
        self._shop, self._placements, self._now = shop, placements, now
        self._catalogue, self._rules = shop.catalogue, shop.rules
        self._pins = Pins(shop)

    def doubts(self, rule: Rule) -> list[Doubt]:
        """A paused rule is checked as if it ran."""
        if rule.has_ended(self._now):
            return []
        near = Neighbours(self._shop, rule, self._now)
        doubts = list(self._of_its_places(rule, near))
        if not any(each.is_fatal for each in doubts):
            check = {Action.PIN: self._of_pin, Action.BOOST: self._of_boost}
            doubts += check.get(rule.action, self._of_block)(rule, near)
        return doubts

    def _of_its_places(self, rule: Rule, near: Neighbours) -> Iterator[Doubt]:
        is_fatal, possible = not (working := lists_of(rule)), LISTS_FOR[rule.action]
        if names := [name for name in rule.lists if name not in possible]:
            yield Doubt(f"A {rule.action} never changes {list_titles(names)}", is_fatal)
        if names := [name for name in rule.lists if name in possible and name not in working]:
            yield Doubt(
                f"“Only beside” never holds in {list_titles(names)}, which is beside no product",
                is_fatal,
            )
        if near.pages is not None and not len(near.pages):
            yield Doubt("No product in your shop fits “Only beside”", is_fatal=True)
        unused = [f"“{each}”" for each in rule.placements if each not in self._placements]
        if unused and self._placements:
            places = join_first_few(unused, "or")
            yield Doubt(
                f"Your shop has shown no list at {places} in the last {PLACEMENT_DAYS} days"
            )

    def _of_block(self, rule: Rule, near: Neighbours) -> Iterator[Doubt]:
        slots = self._rules.products_of(rule, slots_in(self._catalogue.pinnable))
        if not len(slots):
            yield _no_products(rule)
            return
        sharing = self._rules.naming_any(slots)
        for action, verb in (Action.PIN, "pinned"), (Action.BOOST, "boosted"):
            if losers := near.among(sharing, action):
                yield self._about(f"Hiding wins, so it hides products that are {verb} by", losers)
        if same := [
            each
            for each in near.among(sharing, Action.BLOCK)
            if each.is_whole and len(self._rules.products_of(each.rule, slots)) == len(slots)
        ]:
            yield self._about("All of its products are also hidden by", same)

    def _of_boost(self, rule: Rule, near: Neighbours) -> Iterator[Doubt]:
        strength = rule.strength or 1
        slots = self._rules.products_of(rule, slots_in(self._catalogue.listed))
        if strength == 1:
            yield Doubt("A strength of 1 changes nothing", is_fatal=True)
            return
        if not len(slots):
            yield _no_products(rule)
            return
        sharing = self._rules.naming_any(slots)
        yield from self._of_hidden(slots, near.among(sharing, Action.BLOCK))
        by_outcome: dict[str, list[Overlap]] = defaultdict(list)
        for other in near.among(sharing, Action.BOOST):
            if outcome := _joint_outcome(strength, other.rule.strength or 1):
                by_outcome[outcome].append(other)
        for outcome, others in by_outcome.items():
            yield self._about(
                f"Strengths multiply, so {outcome} on the products that it shares with", others
            )

    def _of_pin(self, rule: Rule, near: Neighbours) -> Iterator[Doubt]:
        slots = self._pins.showable(rule)
        if near.pages is not None and len(near.pages) == 1:
            slots = [each for each in slots if each != near.pages[0]]
        yield from self._of_unshown(rule, slots)
        if slots:
            blocks = near.among(self._rules.naming_any(as_slots(slots)), Action.BLOCK)
            yield from self._of_hidden(as_slots(slots), blocks)
            yield from self._of_its_position(rule, near, slots)

    def _of_unshown(self, rule: Rule, shown: list[int]) -> Iterator[Doubt]:
        catalogue, allowed = self._catalogue, self._pins.showable(rule)
        by_reason: dict[str, list[str]] = defaultdict(list)
        for product_id in rule.products.only or ():
            slot = catalogue.slots[catalogue.parent_id(product_id)]
            if slot in shown:
                continue
            reason = "Left out by the rule’s other conditions"
            if slot in allowed:
                reason = "Pinned only on its own page"
            elif exclusion := unlisted(catalogue, product_id):
                reason = _UNLISTED.get(exclusion, reason)
            by_reason[reason].append(product_id)
        for reason, ids in by_reason.items():
            yield Doubt(
                f"{reason}, so not shown: {product_names(ids, catalogue, 'and')}", not shown
            )

    def _of_hidden(self, slots: Slots, blocks: list[Overlap]) -> Iterator[Doubt]:
        for is_whole in True, False:
            if not (some := [each for each in blocks if each.is_whole == is_whole]):
                continue
            named = [self._rules.products_of(each.rule, slots) for each in some]
            hidden = np.unique(np.concatenate(named)).tolist()
            products = f"{self._subject(hidden)} hidden by"
            text = (
                f"Hiding wins, so {products}"
                if is_whole
                else f"{_SOMETIMES}hiding wins, so {products}"
            )
            is_fatal = is_whole and len(hidden) == len(slots)
            yield self._about(text, some, is_fatal)
            if is_fatal:
                return

    def _of_its_position(self, rule: Rule, near: Neighbours, slots: list[int]) -> Iterator[Doubt]:
        place = self._pins.place_of(rule, near, slots)
        if place is None:
            return
        if place.taken:
            text = f"{self._subject(place.taken)} already placed by"
            yield self._about(text, place.takers, is_fatal=place.start is None)
        if place.ahead and place.start:
            starts = "starts" if place.is_certain else "usually starts"
            places = f"{ordinal(place.start)} place, not {ordinal(rule.position or 1)}"
            yield self._about(f"It {starts} in {places}, because it comes after", place.ahead)
        if place.sometimes_ahead:
            yield self._about(f"{_SOMETIMES}it gives way to", place.sometimes_ahead)
        if place.behind:
            text = "It wins over another pin for the same place or product:"
            yield self._about(text, place.behind)

    def _subject(self, slots: list[int]) -> str:
        if len(slots) > MOST_NAMED:
            return f"{counted(len(slots), 'product')} of this rule are"
        names = product_names([self._catalogue.ids[each] for each in slots], self._catalogue, "and")
        return f"{names} {'is' if len(slots) == 1 else 'are'}"

    def _about(self, text: str, others: Sequence[Overlap], is_fatal: bool = False) -> Doubt:
        named = [(each.id, title_of(each, self._catalogue)) for each, _ in others[:MOST_NAMED]]
        return Doubt(text, is_fatal, tuple(named), len(others) - len(named))


def _no_products(rule: Rule) -> Doubt:
    low, high = rule.products.price_range
    if low > high:
        return Doubt("Its highest price is below its lowest, so no product fits it", is_fatal=True)
    return Doubt("No available product fits it", is_fatal=True)


def _joint_outcome(own: float, other: float) -> str | None:
    """What two boosts do together, unless they simply add up."""
    both = own * other
    if min(own, other) < 1 < max(own, other):
        if np.isclose(both, 1):
            return "it is cancelled out"
        return f"it {'wins' if (both > 1) == (own > 1) else 'loses'}, at {both:g} in all,"
    if not WEAKEST <= both <= STRONGEST:
        return f"it reaches the limit of {STRONGEST if both > 1 else WEAKEST:g}"
    return None

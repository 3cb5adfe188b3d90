"""Where and when two rules hold together."""

from collections.abc import Iterable
from functools import lru_cache
from math import inf
from typing import NamedTuple

import numpy as np

from app.api.routes.list_parameters import LISTS_WITH_A_PAGE
from app.domain.rules import Action, Rule
from app.engine.arrays import Mask
from app.serving.lists import LISTS
from app.serving.state.catalogue import EVENTS
from app.serving.state.shop import Shop
from app.serving.state.slots import Slots

LISTS_FOR = {
    Action.PIN: {name for name, definition in LISTS.items() if definition.takes_pins},
    Action.BOOST: set(LISTS) - {"recently-viewed"},
    Action.BLOCK: set(LISTS),
}
"""The lists that each action can change."""


class Overlap(NamedTuple):
    rule: Rule
    is_whole: bool
    """Whether it holds wherever and whenever the rule that it is compared with does."""


class Neighbours:
    """Compares other rules with one that the shop holds, from now on and as if that ran."""

    def __init__(self, shop: Shop, rule: Rule, now: float) -> None:
        self._rule, self._now = rule, now
        self._lists, (self._start, self._end) = lists_of(rule), self._period(rule)
        self.pages: Slots | None = None
        """The known products beside which the rule holds, or None if it has no such condition."""
        self._beside_one: set[str] = set()
        self._beside_each: set[str] = set()
        if rule.has_page:
            catalogue, rules = shop.catalogue, shop.rules
            known = slots_in(catalogue.catalogued | (catalogue.totals[:, EVENTS] > 0))
            self.pages = rules.pages_of(rule, Slots(known[catalogue.parents[known] == known]))
            self._beside_one = {each.id for each in rules.beside(self.pages)}
            self._beside_each = {each.id for each in rules.beside(self.pages, each=True)}

    def among(self, others: Iterable[Rule], action: Action) -> list[Overlap]:
        """Those with this action that hold together with the rule, at some place and time."""
        return [
            Overlap(other, self._is_within(other))
            for other in others
            if other.action is action and self._meets(other)
        ]

    def _meets(self, other: Rule) -> bool:
        rule = self._rule
        if other.id == rule.id or other.paused:
            return False
        if self.pages is not None and other.id not in self._beside_one and other.has_page:
            return False
        if (
            rule.placements
            and other.placements
            and set(rule.placements).isdisjoint(other.placements)
        ):
            return False
        start, end = self._period(other)
        is_at_once = max(start, self._start) < min(end, self._end)
        return is_at_once and not self._lists.isdisjoint(lists_of(other))

    def _is_within(self, other: Rule) -> bool:
        own, (start, end) = self._rule.placements, self._period(other)
        return (
            start <= self._start
            and self._end <= end
            and self._lists <= lists_of(other)
            and (not other.placements or (bool(own) and set(own) <= set(other.placements)))
            and (not other.has_page or other.id in self._beside_each)
        )

    def _period(self, rule: Rule) -> tuple[float, float]:
        return max(rule.starts or 0, self._now), rule.ends or inf


def lists_of(rule: Rule) -> frozenset[str]:
    """Of the lists that the rule is for, those in which it can work."""
    return _lists(rule.action, rule.lists, rule.has_page)


@lru_cache(maxsize=256)
def _lists(action: Action, named: tuple[str, ...], has_page: bool) -> frozenset[str]:
    lists = frozenset(named or LISTS) & LISTS_FOR[action]
    return lists & LISTS_WITH_A_PAGE if has_page else lists


def slots_in(mask: Mask) -> Slots:
    return Slots(np.flatnonzero(mask).astype(np.int32))

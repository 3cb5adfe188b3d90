"""The shop's rules, held so that a thousand of them cost a list little.

Each rule has a column in two tables of bits, with a row for each product: whether the rule acts
on that product, and whether it holds on that product's page. A change to a product tests its one
row again, so a request only combines bits.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from typing import NamedTuple

import numpy as np

from app.domain.errors import NotFound
from app.domain.filters import Filter
from app.domain.rules import Action, Rule
from app.serving.matching import WORD, Bits, CompiledFilters, Condition, conditions_of
from app.serving.query import ListQuery
from app.serving.state.catalogue import Catalogue
from app.serving.state.slots import Slots
from app.serving.steering import BLOCKED, PIN, UNSTEERED, Steering


class _Running(NamedTuple):
    """The running rules for one list and placement."""

    everywhere: Bits
    on_some_pages: Bits
    has_boosts: bool
    has_pins: bool


class _BitTable:
    """By slot and column, whether the product meets the column's filter."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.bits: Bits = np.zeros((0, 0), np.uint32)
        self._catalogue, self._clock = catalogue, 0
        self._filters: dict[int, Filter] = {}
        self._conditions: dict[int, list[Condition]] = {}
        self._compiled = CompiledFilters({})

    def hold(self, filters: dict[int, Filter], words: int) -> None:
        catalogue = self._catalogue
        new = {
            column: list(conditions_of(wanted, catalogue))
            for column, wanted in filters.items()
            if wanted != self._filters.get(column)
        }
        known = self._conditions | new
        self._conditions = {column: known[column] for column in filters}
        self._filters, self._compiled = filters, CompiledFilters(self._conditions)
        self._fit(words)
        if self._clock:
            CompiledFilters(new).mark(catalogue, catalogue.changed_since(0), self.bits)
        self.refresh()

    def refresh(self) -> None:
        catalogue = self._catalogue
        if self._clock != catalogue.clock:
            self._fit(self.bits.shape[1])
            if self._filters:
                self._compiled.mark(catalogue, catalogue.changed_since(self._clock), self.bits)
            self._clock = catalogue.clock

    def meeting(self, column: int, among: Slots) -> Slots:
        self.refresh()
        return Slots(among[self.bits[among, column // WORD] & (1 << column % WORD) != 0])

    def _fit(self, words: int) -> None:
        rows, columns = len(self._catalogue.listed) - len(self.bits), words - self.bits.shape[1]
        if rows or columns > 0:
            self.bits = np.pad(self.bits, ((0, rows), (0, max(columns, 0))))


class Rules:
    def __init__(self, catalogue: Catalogue) -> None:
        self.version = 0
        self._catalogue = catalogue
        self._products, self._pages = _BitTable(catalogue), _BitTable(catalogue)
        self._columns: dict[str, int] = {}
        self._arrange([])

    def hold(self, rules: Iterable[Rule]) -> None:
        """Replace all the rules. Only the filters that differ are tested on the catalogue."""
        self._arrange(rules)
        self.version += 1

    @contextmanager
    def trying(self, rules: Iterable[Rule]) -> Iterator[None]:
        """Hold other rules for a preview. Await nothing meanwhile, or shoppers would see it."""
        held = list(self.by_id.values())
        self._arrange(rules)
        try:
            yield
        finally:
            self._arrange(held)

    def trying_with(self, rule: Rule) -> AbstractContextManager[None]:
        """Like `trying`, with one rule added or replaced."""
        if self.by_id.get(rule.id) == rule:
            return nullcontext()
        return self.trying((self.by_id | {rule.id: rule}).values())

    def get(self, rule_id: str) -> Rule:
        if rule_id not in self.by_id:
            raise NotFound("there is no rule with this id")
        return self.by_id[rule_id]

    def refresh(self) -> None:
        """Test the products that changed."""
        self._products.refresh()
        self._pages.refresh()

    def period(self, now: float) -> int:
        """A number that changes whenever a rule starts or ends."""
        return bisect_right(self._boundaries, now)

    def steering(self, query: ListQuery, page: Slots, now: float) -> Steering:
        """The rules that hold for this list on this page."""
        if not self.by_id:
            return UNSTEERED
        self.refresh()
        running = self._running_for(query.list, query.placement or query.list, now)
        active = running.everywhere
        if len(page) < len(query.product_id):
            # A blank slot stands in for an unknown product: it passes filters that only exclude.
            page = Slots(np.append(page, len(self._catalogue.ids)))
        if len(page):
            on_page = np.bitwise_or.reduce(self._pages.bits.take(page, axis=0))
            active = active | (running.on_some_pages & on_page)
        pins = self._pins if running.has_pins else UNSTEERED.pins
        return Steering(self._products.bits, active, self._effects, pins, running.has_boosts)

    def naming(self, slot: int, among: Bits | None = None) -> list[Rule]:
        """The rules whose products include this one. `among` may be a request's active rules."""
        self.refresh()
        words = self._products.bits[slot]
        return self._rules_in(words if among is None or not self.by_id else words & among)

    def naming_any(self, slots: Slots) -> list[Rule]:
        """The rules whose products include one of these."""
        self.refresh()
        return self._rules_in(np.bitwise_or.reduce(self._products.bits[slots]))

    def beside(self, slots: Slots, *, each: bool = False) -> list[Rule]:
        """Of the rules that have a page, those that hold beside one of these products, or each."""
        self.refresh()
        combine = np.bitwise_and if each else np.bitwise_or
        return [r for r in self._rules_in(combine.reduce(self._pages.bits[slots])) if r.has_page]

    def products_of(self, rule: Rule, among: Slots) -> Slots:
        """Those of these products that a held rule names. None may be a variant."""
        return self._products.meeting(self._columns[rule.id], among)

    def unnamed_by(self, rules: Iterable[Rule], among: Slots) -> Slots:
        """Those of these products that none of these held rules names."""
        self.refresh()
        return Slots(among[~(self._products.bits[among] & self._bits(rules)).any(axis=1)])

    def pages_of(self, rule: Rule, among: Slots) -> Slots:
        """Those of these products beside which a held rule holds. It must have a page."""
        return self._pages.meeting(self._columns[rule.id], among)

    def _rules_in(self, words: Bits) -> list[Rule]:
        """In the order of their ids. A deleted rule's column keeps its bits until it is reused."""
        columns = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")).tolist()
        rules = (self._by_column[each] for each in columns if each in self._by_column)
        return sorted(rules, key=lambda rule: rule.id)

    def _arrange(self, rules: Iterable[Rule]) -> None:
        self.by_id = {rule.id: rule for rule in sorted(rules, key=lambda rule: rule.id)}
        # A rule keeps its column, so that its bits stay valid.
        kept = {each: column for each, column in self._columns.items() if each in self.by_id}
        taken = set(kept.values())
        free = (column for column in count() if column not in taken)
        self._columns = {each: kept[each] if each in kept else next(free) for each in self.by_id}
        self._by_column = by_column = {self._columns[each.id]: each for each in self.by_id.values()}

        words = max(by_column, default=-1) // WORD + 1
        self._products.hold({column: rule.products for column, rule in by_column.items()}, words)
        pages = {column: rule.page for column, rule in by_column.items() if rule.has_page}
        self._pages.hold(pages, words)
        self._effects = np.zeros(self._products.bits.shape[1] * WORD)
        self._effects[list(by_column)] = list(map(_effect, by_column.values()))
        self._pins = np.array(list(self._pinned()), PIN)

        times = (time for rule in by_column.values() for time in (rule.starts, rule.ends))
        self._boundaries = sorted({time for time in times if time is not None})
        self._placements = {each for rule in by_column.values() for each in rule.placements}
        self._running: dict[tuple[str, str | None, int], _Running] = {}
        self.use_prices = any(r.products.has_price or r.page.has_price for r in by_column.values())

    def _pinned(self) -> Iterator[tuple[int, int, int]]:
        pins = [rule for rule in self.by_id.values() if rule.action is Action.PIN]
        for rule in sorted(pins, key=pin_order):
            for product_id in rule.products.only or ():
                yield self._catalogue.slot(product_id), self._columns[rule.id], rule.position or 1

    def _running_for(self, list_name: str, placement: str, now: float) -> _Running:
        # Callers make up placements freely, so all that no rule names share one entry.
        named = placement if placement in self._placements else None
        key = list_name, named, self.period(now)
        if key not in self._running:
            rules = [
                r for r in self.by_id.values() if r.covers(list_name, named) and r.runs_at(now)
            ]
            actions = {rule.action for rule in rules}
            self._running[key] = _Running(
                everywhere=self._bits(rule for rule in rules if not rule.has_page),
                on_some_pages=self._bits(rule for rule in rules if rule.has_page),
                has_boosts=Action.BOOST in actions,
                has_pins=Action.PIN in actions,
            )
        return self._running[key]

    def _bits(self, rules: Iterable[Rule]) -> Bits:
        is_given = np.zeros(len(self._effects), bool)
        is_given[[self._columns[rule.id] for rule in rules]] = True
        return np.packbits(is_given, bitorder="little").view(np.uint32)


def pin_order(pin: Rule) -> tuple[int, str]:
    """Pins take their places in this order."""
    return pin.position or 1, pin.id


def _effect(rule: Rule) -> float:
    return BLOCKED if rule.action is Action.BLOCK else math.log(rule.strength or 1)

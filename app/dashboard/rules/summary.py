"""A rule in the words of the shop's staff."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time, tzinfo

from app.dashboard.cards import card
from app.dashboard.wording import counted, day, moment, number, ordinal
from app.domain.filters import Filter, Range, parse_attribute_condition
from app.domain.rules import Action, Rule
from app.serving.state.catalogue import Catalogue

LIST_TITLES = {
    "recommendations": "Picked for the customer",
    "similar": "Similar products",
    "bought-together": "Bought together",
    "popular": "Popular products",
    "buy-again": "Buy again",
    "recently-viewed": "Recently viewed",
    "rerank": "Sorted category and search pages",
}
STATES = "Running", "Scheduled", "Paused", "Ended"
MOST_NAMED = 3


@dataclass(frozen=True)
class Summary:
    id: str
    name: str | None
    state: str
    """One of STATES."""
    what: str
    where: str
    when: str

    @property
    def title(self) -> str:
        return self.name or self.what


def summary(rule: Rule, catalogue: Catalogue, zone: tzinfo, now: float) -> Summary:
    return Summary(
        rule.id,
        rule.name,
        state_of(rule, now),
        _what(rule, catalogue),
        _where(rule, catalogue),
        _when(rule, zone),
    )


def title_of(rule: Rule, catalogue: Catalogue) -> str:
    return rule.name or _what(rule, catalogue)


def state_of(rule: Rule, now: float) -> str:
    if rule.has_ended(now):
        return "Ended"
    return "Paused" if rule.paused else "Running" if rule.runs_at(now) else "Scheduled"


def list_title(name: str) -> str:
    return LIST_TITLES.get(name, name)


def list_titles(names: Sequence[str]) -> str:
    return join_first_few([f"“{list_title(name)}”" for name in names], "and")


def _what(rule: Rule, catalogue: Catalogue) -> str:
    products = _products(rule.products, catalogue, "and")
    if rule.action is Action.PIN:
        is_one = len(rule.products.only or ()) == 1
        return f"Pin {products} {'in' if is_one else 'from'} {ordinal(rule.position or 1)} place"
    if rule.action is Action.BLOCK:
        return f"Hide {products}"
    strength = rule.strength or 1
    return f"{'Lower' if strength < 1 else 'Boost'} {products} at strength {strength:g}"


def _where(rule: Rule, catalogue: Catalogue) -> str:
    parts = [f"In {list_titles(rule.lists)}" if rule.lists else "In every list"]
    if rule.placements:
        parts.append(f"at {join_first_few([f'“{each}”' for each in rule.placements], 'and')}")
    if rule.has_page:
        parts.append(f"beside {_products(rule.page, catalogue, 'or')}")
    return ", ".join(parts)


def _when(rule: Rule, zone: tzinfo) -> str:
    def is_midnight(at: int) -> bool:
        return datetime.fromtimestamp(at, zone).time() == time.min

    parts = []
    if (starts := rule.starts) is not None:
        parts.append(f"from {day(starts, zone) if is_midnight(starts) else moment(starts, zone)}")
    if (ends := rule.ends) is None:
        parts.append("with no end")
    elif is_midnight(ends):
        parts.append(f"until the end of {day(ends - 1, zone)}")
    else:
        parts.append(f"until {moment(ends, zone)}")
    text = ", ".join(parts)
    return text[0].upper() + text[1:]


def _products(given: Filter, catalogue: Catalogue, conjunction: str) -> str:
    conditions = " and ".join(_conditions(given, catalogue))
    if given.only is None:
        return f"{'all ' if given.has_only_exceptions else ''}products {conditions}"
    names = product_names(given.only, catalogue, conjunction) or "no product"
    return f"{names}, if {conditions}" if conditions else names


def _conditions(given: Filter, catalogue: Catalogue) -> Iterator[str]:
    # Leaving out the products that have no size is asking for any size.
    excluded = {text: parse_attribute_condition(text) for text in given.exclude_attribute}
    for words, values, conjunction in (
        ("in", given.category, "or"),
        ("not in", given.exclude_category, "or"),
        ("by", given.brand, "or"),
        ("tagged", given.tag, "or"),
        ("not tagged", given.exclude_tag, "or"),
        ("with", _attributes(given.attribute), "and"),
        ("with any", [name for name, value in excluded.values() if not value], "and"),
        ("without", _attributes([text for text, (_, value) in excluded.items() if value]), "or"),
    ):
        if values:
            yield f"{words} {join_first_few(values, conjunction)}"
    if given.min_price is not None:
        yield f"priced from {number(given.min_price, 2)}"
    if given.max_price is not None:
        yield f"priced up to {number(given.max_price, 2)}"
    if (days := given.newer_than) is not None:
        yield f"added in the last {'24 hours' if days == 1 else counted(days, 'day')}"
    if given.exclude:
        yield f"other than {product_names(given.exclude, catalogue, 'and')}"


def _attributes(conditions: Sequence[str]) -> list[str]:
    by_name: dict[str, list[str]] = {}
    for name, value in map(parse_attribute_condition, conditions):
        text = _range(value) if isinstance(value, Range) else value or "not given"
        by_name.setdefault(name, []).append(text)
    return [f"{name} {join_first_few(values, 'or')}" for name, values in by_name.items()]


def _range(given: Range) -> str:
    low = f"from {given.low:.15g}" if math.isfinite(given.low) else ""
    high = f"up to {given.high:.15g}" if math.isfinite(given.high) else ""
    return f"{low} {high}".strip() or "of any number"


def product_names(product_ids: Sequence[str], catalogue: Catalogue, conjunction: str) -> str:
    """Only the first few are looked up, since the rest are only counted."""
    first = [f"“{card(catalogue, each).name}”" for each in product_ids[:MOST_NAMED]]
    return join_first_few([*first, *product_ids[MOST_NAMED:]], conjunction)


def join_first_few(names: Sequence[str], conjunction: str) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

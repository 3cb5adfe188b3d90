"""One list without a rule and with it. Reports do not count either list."""

import time
from dataclasses import dataclass

import numpy as np
from msgspec.structs import asdict, replace

from app.dashboard.cards import Card, card
from app.dashboard.rules.overlap import lists_of
from app.domain.filters import Filter
from app.domain.rules import Action, Rule
from app.model.reasons import Reason
from app.serving.lists import LISTS
from app.serving.query import ListQuery
from app.serving.recommend import recommend
from app.serving.state.catalogue import SALES
from app.serving.state.shop import Shop
from app.serving.state.shoppers import ANONYMOUS, Shopper

LIST_LENGTH = 8
MOST_PAGES = 10
_PRODUCT_PAGE_LISTS = "bought-together", "similar"


@dataclass(frozen=True)
class Preview:
    matching: int
    """How many listed products the rule names."""
    list_name: str
    lists: list[str]
    page: Card | None
    pages: list[Card]
    """Products on whose pages the rule holds."""
    before: list[Card]
    after: list[Card]
    named: set[str]
    """The products in either list that the rule names."""


def preview(
    shop: Shop,
    rule: Rule,
    list_name: str | None,
    page_id: str | None,
    shopper: Shopper,
    include_purchased: bool,
) -> Preview | None:
    """The lists as they will be when the rule starts, with all the other rules applied.

    Unless `page_id` names a product's page, the first page that the rule changes is shown.
    There is no preview of a rule that works in none of its lists.
    """
    catalogue, targets = shop.catalogue, _best_sellers(shop, rule.products)
    if not (lists := _lists(rule)):
        return None
    name = list_name if list_name in lists else lists[0]
    pages = (
        _pages(shop, rule, name, targets) if name in _PRODUCT_PAGE_LISTS or rule.has_page else []
    )
    query = ListQuery(
        name,
        k=max(LIST_LENGTH, (rule.position or 0) + 1),
        include_purchased=include_purchased,
        placement=next(iter(rule.placements), None),
    )
    if LISTS[name].is_rerank:
        # This list only sorts the products that a shop sends, so it needs some to sort.
        sample = _best_sellers(shop, Filter())[: LIST_LENGTH - 2] + targets[:2]
        query = replace(query, only=tuple(sample))
    others = [each for each in shop.rules.by_id.values() if each.id != rule.id]
    now = max(time.time(), rule.starts or 0)

    def listed(rules: list[Rule]) -> dict[str | None, list[str]]:
        """The list on each product's page, or under None for a list that needs no page."""
        found: dict[str | None, list[str]] = {}
        with shop.rules.trying(rules):
            for page in pages if pages else (None,):
                asked = replace(query, product_id=(page,) if page else ())
                products = recommend(shop, asked, shopper, now).products
                found[page] = [each.product_id for each in products]
        return found

    befores, afters = listed(others), listed([*others, replace(rule, ends=None, paused=False)])
    if page_id not in befores:
        page_id = max(befores, key=lambda page: befores[page] != afters[page])
    before, after = befores[page_id], afters[page_id]
    return Preview(
        matching=len(targets),
        list_name=name,
        lists=lists,
        page=card(catalogue, page_id) if page_id else None,
        pages=[card(catalogue, each) for each in pages],
        before=[card(catalogue, each) for each in before],
        after=[card(catalogue, each) for each in after],
        named={*before, *after}.intersection(targets),
    )


def _lists(rule: Rule) -> list[str]:
    """The lists in which the rule works, starting with the likeliest to show its effect."""
    is_for_any_page = rule.action is Action.PIN and not rule.has_page
    preferred = ("recommendations",) if is_for_any_page else _PRODUCT_PAGE_LISTS
    covered = lists_of(rule)
    return [name for name in dict.fromkeys([*preferred, *LISTS]) if name in covered]


def _pages(shop: Shop, rule: Rule, name: str, targets: list[str]) -> list[str]:
    """Pages to preview on. A block or a boost shows best beside products related to its own."""
    pages = _best_sellers(shop, rule.page)
    if targets and name in _PRODUCT_PAGE_LISTS:
        query = ListQuery(name, product_id=(targets[0],), k=LIST_LENGTH, **asdict(rule.page))
        neighbours = recommend(shop, query, ANONYMOUS).products
        pages = [
            each.product_id for each in neighbours if each.reason != Reason.PINNED.label
        ] + pages
    # A product that is sold out is in no list, but it still has a page.
    named = [shop.catalogue.parent_id(each) for each in rule.page.only or ()]
    return list(dict.fromkeys(pages[: 2 * MOST_PAGES] or named))[:MOST_PAGES]


def _best_sellers(shop: Shop, wanted: Filter) -> list[str]:
    """Every listed product that passes the filter, best sellers first."""
    catalogue = shop.catalogue
    slots = np.flatnonzero(shop.filters.passing(ListQuery("popular", **asdict(wanted))))
    slots = slots[np.argsort(-catalogue.totals[slots, SALES], kind="stable")]
    return [catalogue.ids[slot] for slot in slots.tolist()]

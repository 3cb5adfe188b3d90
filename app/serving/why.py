"""Why a product is, or is not, in a list.

The list's own filter and ranking decide. This module only names what kept the product out.
"""

from dataclasses import dataclass
from enum import StrEnum, auto

from msgspec.structs import replace

from app.domain.rules import Action, Rule
from app.serving.context import RequestContext
from app.serving.lists import LISTS
from app.serving.query import ListQuery
from app.serving.recommend import context_of, eligible, recommend, steering
from app.serving.state.catalogue import EVENTS, Catalogue
from app.serving.state.shop import Shop
from app.serving.state.shoppers import Shopper

DEEPEST = 1_000
"""The search for a product's rank stops this far down the list."""


class Exclusion(StrEnum):
    UNKNOWN = auto()
    DELETED = auto()
    UNAVAILABLE = auto()
    VARIANTS_SOLD_OUT = auto()
    NOT_IN_CATALOGUE = auto()
    FREE = auto()
    ASKED_ABOUT = auto()
    FILTERED = auto()
    BLOCKED = auto()
    DISLIKED = auto()
    BOUGHT_OR_RATED = auto()
    NO_PLACE = auto()
    """Allowed, but the list ends without it, as buy-again does for what was never bought."""
    FAR_DOWN = auto()


@dataclass(frozen=True)
class Standing:
    product_id: str
    """The product that the id means: its parent, for a variant."""
    exclusion: Exclusion | None = None
    rank: int | None = None
    """Counted from 1. None if the product is excluded."""
    rules: tuple[Rule, ...] = ()
    """The rules that block it or, if none does, those that pin or boost it."""


def unlisted(catalogue: Catalogue, product_id: str) -> Exclusion | None:
    """What keeps a product out of every list, if anything does. A pin overrules only FREE."""
    slots = catalogue.resolve([product_id])
    if not len(slots):
        return Exclusion.UNKNOWN
    slot = slots[0]
    if catalogue.listed[slot]:
        return None
    if catalogue.pinnable[slot]:
        return Exclusion.FREE
    if catalogue.sellable[slot]:
        return Exclusion.NOT_IN_CATALOGUE if catalogue.totals[slot, EVENTS] else Exclusion.UNKNOWN
    if catalogue.deleted[slot]:
        return Exclusion.DELETED
    return Exclusion.VARIANTS_SOLD_OUT if catalogue.available[slot] else Exclusion.UNAVAILABLE


def standing(shop: Shop, query: ListQuery, shopper: Shopper, product_id: str) -> Standing:
    parent_id = shop.catalogue.parent_id(product_id)
    from_all_lists = unlisted(shop.catalogue, parent_id)
    if from_all_lists not in (None, Exclusion.FREE):
        return Standing(parent_id, from_all_lists)
    slot, context = shop.catalogue.slots[parent_id], context_of(shop, query, shopper)
    if exclusion := _why_not_eligible(context, slot):
        return Standing(parent_id, exclusion)
    rules = tuple(shop.rules.naming(slot, among=steering(context).active))
    if blocks := tuple(rule for rule in rules if rule.action is Action.BLOCK):
        return Standing(parent_id, Exclusion.BLOCKED, rules=blocks)
    if not LISTS[query.list].takes_pins:
        rules = tuple(rule for rule in rules if rule.action is not Action.PIN)
    listed = recommend(shop, replace(query, k=DEEPEST, offset=0, details=False), shopper).products
    for rank, each in enumerate(listed, 1):
        if each.product_id == parent_id:
            return Standing(parent_id, rank=rank, rules=rules)
    exclusion = Exclusion.FAR_DOWN if len(listed) == DEEPEST else Exclusion.NO_PLACE
    return Standing(parent_id, from_all_lists or exclusion, rules=rules)


def _why_not_eligible(context: RequestContext, slot: int) -> Exclusion | None:
    if eligible(context, with_free=True)[slot]:
        return None
    passing = context.shop.filters.passing(context.query, with_free=True)
    if not passing[slot]:
        return Exclusion.ASKED_ABOUT if slot in context.page else Exclusion.FILTERED
    context.exclude_own(passing, allow_repeats=True)
    return Exclusion.BOUGHT_OR_RATED if passing[slot] else Exclusion.DISLIKED

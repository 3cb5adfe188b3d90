"""Team-draft interleaving: a list drawn in turns from our list and the shop's own.

Both sides and their mix go through `recommend`, so filters and rules hold for all three.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from app.domain.proof.interleaving import MOST_PAIRS, Pair, pairs_shown, team_draft
from app.model.reasons import Reason
from app.serving.context import RequestContext
from app.serving.lists import LISTS
from app.serving.query import Listed, ListQuery
from app.serving.recommend import recommend, sources
from app.serving.sources.fixed_order import in_order
from app.serving.sources.source import Source
from app.serving.state.catalogue import Catalogue
from app.serving.state.shop import Shop
from app.serving.state.shoppers import Shopper

_REASONS_OF_NO_SIDE = {Reason.PINNED.label, Reason.UNLISTED.label}


class Interleaved(NamedTuple):
    products: list[Listed]
    pairs: list[Pair]


def interleave(
    shop: Shop, query: ListQuery, shopper: Shopper, against: Sequence[str]
) -> Interleaved:
    """Every call is a new draw."""
    catalogue = shop.catalogue
    from_the_top = replace(query, offset=0, k=query.offset + query.k, details=False)
    ours = recommend(shop, from_the_top, shopper).products
    shop_order = in_order(catalogue.resolve(against), Reason.SHOP)
    uncapped = replace(from_the_top, max_per_category=None)
    theirs = recommend(shop, uncapped, shopper, draw_on=lambda _: iter([shop_order])).products

    # A reordering has the same products on both sides, and only its order is on trial.
    first_page = 0 if LISTS[query.list].is_rerank else query.k
    common = {*_drafted(catalogue, ours[:first_page])} & {*_drafted(catalogue, theirs[:first_page])}
    draft = team_draft(_drafted(catalogue, ours), _drafted(catalogue, theirs), common, _toss)

    def page_of(order: Sequence[str]) -> list[Listed]:
        def draft_then_ours(context: RequestContext) -> Iterator[Source]:
            yield in_order(catalogue.resolve(order), Reason.SHOP)
            yield from sources(context)

        return recommend(shop, query, shopper, draw_on=draft_then_ours).products

    products = page_of(draft.order)
    _take_reasons_and_scores(products, ours, query.offset)
    shown = _drafted(catalogue, products)
    pairs = pairs_shown(draft, shown)[:MOST_PAIRS]
    if query.max_per_category is not None:
        # The cap drops or defers products. A pair is fair only if the other toss of its coin
        # would have given each of its products the place of the other.
        pairs = [
            pair
            for pair in pairs
            if _drafted(catalogue, page_of(pair.swapped_in(draft.order))) == pair.swapped_in(shown)
        ]
    if LISTS[query.list].is_rerank:
        # Each variant that was given has a place, and more places would draw more clicks.
        places = Counter(_parents(catalogue, products))
        pairs = [pair for pair in pairs if places[pair.ours] == places[pair.shop]]
    if query.max_drop is not None:
        # The bound may hold one product of a pair in place, and then no coin chose their order.
        parents = _parents(catalogue, products)
        pairs = [
            pair
            for pair in pairs
            if _parents(catalogue, page_of(pair.swapped_in(draft.order)))
            == pair.swapped_in(parents)
        ]
    return Interleaved(products, pairs)


def _parents(catalogue: Catalogue, products: Sequence[Listed]) -> list[str]:
    return [catalogue.parent_id(each.product_id) for each in products]


def _toss() -> bool:
    return random.random() < 0.5


def _drafted(catalogue: Catalogue, products: Sequence[Listed]) -> list[str]:
    """The ids of the products that either side placed, with a variant's parent in its place."""
    ids = (each.product_id for each in products if each.reason not in _REASONS_OF_NO_SIDE)
    return list(dict.fromkeys(map(catalogue.parent_id, ids)))


def _take_reasons_and_scores(products: list[Listed], ours: Sequence[Listed], offset: int) -> None:
    """A product of ours keeps its reason. Each place keeps its score, so that scores never rise."""
    by_id = {each.product_id: each for each in ours}
    for place, product in enumerate(products, offset):
        product.score = ours[min(place, len(ours) - 1)].score if ours else 0.0
        if own := by_id.get(product.product_id):
            product.reason, product.because_of = own.reason, own.because_of

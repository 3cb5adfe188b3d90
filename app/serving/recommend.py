"""The one way from a query and a shopper to a list. Filters and rules are applied here."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from app.engine.arrays import Doubles, Mask
from app.engine.jit import kernel
from app.model.history import NONE
from app.model.reasons import Reason
from app.serving.bounded_drop import with_bounded_drop
from app.serving.context import RequestContext
from app.serving.lists import LISTS
from app.serving.query import Detailed, Listed, ListQuery
from app.serving.selection import LARGEST_BATCH, Selection
from app.serving.sources.content import by_content
from app.serving.sources.popular import padding
from app.serving.sources.source import Picks, Source
from app.serving.state.catalogue import Catalogue
from app.serving.state.entries import NO_ENTRY
from app.serving.state.shop import Shop
from app.serving.state.shoppers import ANONYMOUS, Shopper
from app.serving.state.slots import Slots
from app.serving.steering import Pins, Steering

_SCORE_UNITS = 100_000
_REASON_LABELS = [reason.label for reason in Reason]


class Recommended(Struct):
    """A list, and what could change it."""

    products: list[Listed]
    uses_totals: bool
    """Whether anybody's sale or rating could."""
    watched: Slots
    """The products whose stock or price could."""
    is_open: bool
    """Whether any other product could, by becoming eligible."""


def recommend(
    shop: Shop,
    query: ListQuery,
    shopper: Shopper,
    now: float | None = None,
    draw_on: Callable[[RequestContext], Iterator[Source]] | None = None,
) -> Recommended:
    """`now` decides which rules are running. `draw_on` gives sources whose order is kept."""
    definition, catalogue = LISTS[query.list], shop.catalogue
    if definition.is_rerank:
        query = replace(query, k=len(query.only or ()), include_purchased=True)
    context = context_of(shop, query, shopper)
    steered = steering(context, now)
    with_free = catalogue.hides_free and definition.takes_pins and len(steered.pins) > 0
    allowed = eligible(context, with_free=with_free)
    selection = Selection(shop, steered, allowed, query.max_per_category)
    wanted = query.offset + query.k
    pins = selection.pins(wanted) if definition.takes_pins else None
    if with_free:
        allowed &= catalogue.listed
    offered = (draw_on or sources)(context)
    drawn = map(_all_relevant, offered) if definition.is_rerank else offered
    rules = definition.variety if query.variety and draw_on is None else None
    picks = selection.best(drawn, wanted, rules(context, allowed) if rules else None)
    listed = _page(catalogue, picks, pins, query.offset, wanted)
    if definition.is_rerank:
        listed = _as_given(catalogue, listed, query.only or ())
    if query.max_drop is not None:
        listed = with_bounded_drop(listed, query.only or (), query.max_drop)
    if query.details:
        prices = shop.filters.narrowed_prices(query, [each.product_id for each in listed])
        listed = [_detailed(catalogue, each, prices) for each in listed]
    is_short = sum([len(each.slots) for each in picks]) < wanted
    return Recommended(
        products=listed,
        uses_totals=is_short or selection.uses_totals,
        watched=Slots(np.concatenate([context.page, *selection.watched])),
        is_open=selection.is_open,
    )


def context_of(shop: Shop, query: ListQuery, shopper: Shopper) -> RequestContext:
    return RequestContext(shop, query, shopper if LISTS[query.list].is_personal else ANONYMOUS)


def eligible(context: RequestContext, *, with_free: bool = False) -> Mask:
    """By slot, whether the list may hold each product, unless a rule blocks it."""
    query = context.query
    mask = context.shop.filters.passing(query, with_free=with_free)
    context.exclude_own(mask, query.include_purchased or LISTS[query.list].allows_repeats)
    return mask


def steering(context: RequestContext, now: float | None = None) -> Steering:
    return context.shop.rules.steering(context.query, context.page, now or time.time())


def sources(context: RequestContext) -> Iterator[Source]:
    definition, query = LISTS[context.query.list], context.query
    yield from definition.sources(context)
    if definition.is_padded and query.fallback:
        if len(context.page) or len(context.own):
            yield by_content(context)
        # Beside a page or a history, padding is irrelevant, so boosts must not lift it.
        is_filler = bool(query.product_id) or len(context.own) > 0
        yield replace(padding(context.shop), relevant=0) if is_filler else padding(context.shop)


def _all_relevant(source: Source) -> Source:
    """For products that the shop itself chose: a boost may lift any of them."""
    return replace(source, top=None, relevant=LARGEST_BATCH, relevant_span=math.inf)


def _page(
    catalogue: Catalogue, picks: list[Picks], pins: Pins | None, start: int, end: int
) -> list[Listed]:
    """The places from `start` to `end` of the list that the picks and the pins make together."""
    scores = _shown_scores(picks)
    if pins is None:
        return _listed(catalogue, picks, scores, start, end)
    places = _pin_places(pins, len(scores))
    before_start, before_end = (sum(place < limit for place in places) for limit in (start, end))
    listed = _listed(catalogue, picks, scores, start - before_start, end - before_end)
    for number in range(before_start, before_end):
        # A pin takes the score of the product that it displaces, so that scores never rise.
        displaced = min(places[number] - number, len(scores) - 1)
        score = scores[displaced] if scores else 1.0
        pinned = Listed(catalogue.ids[pins.slots[number]], score, Reason.PINNED.label, None)
        listed.insert(places[number] - start, pinned)
    return listed


def _pin_places(pins: Pins, others: int) -> list[int]:
    """From 0. Each takes the first free place from its position on, or the end of a short list."""
    places, free = [], 0
    for number, position in enumerate(pins.positions.tolist()):
        places.append(min(max(position - 1, free), others + number))
        free = places[-1] + 1
    return places


def _shown_scores(picks: list[Picks]) -> list[float]:
    """Sources score on scales of their own, so no score is shown above the one before it."""
    units: list[float] = []
    for source, _, scores in picks:
        units += _whole_units(scores, source.is_log, units[-1] if units else math.inf).tolist()
    return [each / _SCORE_UNITS for each in units]


@kernel
def _whole_units(scores: Doubles, is_log: bool, ceiling: float) -> Doubles:
    units = np.empty(len(scores))
    for n, score in enumerate(scores):
        plain = math.exp(score) if is_log else score
        units[n] = ceiling = min(ceiling, np.rint(plain * _SCORE_UNITS))
    return units


def _listed(
    catalogue: Catalogue, picks: list[Picks], scores: list[float], start: int, end: int
) -> list[Listed]:
    ids, listed, first = catalogue.ids, [], 0
    for source, slots, _ in picks:
        shown = Slots(slots[max(start - first, 0) : max(end - first, 0)])
        if len(shown):
            reasons, causes = source.explain(shown)
            shown_scores = scores[max(start, first) :]
            listed += [
                Listed(ids[slot], score, _REASON_LABELS[why], None if cause == NONE else ids[cause])
                for slot, why, cause, score in zip(
                    shown.tolist(), reasons, causes, shown_scores, strict=False
                )
            ]
        first += len(slots)
    return listed


def _as_given(catalogue: Catalogue, ranked: list[Listed], ids: tuple[str, ...]) -> list[Listed]:
    """Each id once: a variant at its parent's place, and last those that no list may hold."""
    given: dict[str, list[str]] = defaultdict(list)
    for product_id in dict.fromkeys(ids):
        given[catalogue.parent_id(product_id)].append(product_id)
    listed = [replace(each, product_id=id) for each in ranked for id in given[each.product_id]]
    placed, lowest = {each.product_id for each in listed}, listed[-1].score if listed else 0.0
    rest = (product_id for product_id in dict.fromkeys(ids) if product_id not in placed)
    return listed + [Listed(product_id, lowest, Reason.UNLISTED.label, None) for product_id in rest]


def _detailed(catalogue: Catalogue, listed: Listed, prices: dict[int, float | None]) -> Detailed:
    slot = catalogue.slots.get(catalogue.parent_id(listed.product_id))
    entry = NO_ENTRY if slot is None else catalogue.entries[slot]
    return Detailed(
        product_id=listed.product_id,
        score=listed.score,
        reason=listed.reason,
        because_of=listed.because_of,
        title=entry.title,
        price=None if slot is None else prices.get(slot, catalogue.price(slot)),
        url=entry.url,
        image_url=entry.image_url,
    )

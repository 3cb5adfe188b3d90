"""Each list's rules of variety, for one request. docs/api/lists.md states them."""

import numpy as np

from app.engine.arrays import Floats, Ints, Mask
from app.engine.distinct import count_of
from app.engine.jit import kernel
from app.engine.mlp import predict
from app.engine.topk import best
from app.model.event_weights import CART, PURCHASE, VIEW
from app.model.history import KIND, NONE, History
from app.model.lists import SIMILAR, TOGETHER
from app.model.related import partners_of
from app.model.taxonomy.audience import Audiences, clash
from app.model.taxonomy.taxonomy import MOST_OF_A_KIND, WINDOW
from app.serving.context import RequestContext
from app.serving.state.slots import Slots
from app.serving.variety.order import NOTHING, Variety

_FEWEST_OF_OWN_KIND = 2
_NEAR_DUPLICATE = 0.55
"""A content similarity. The same article in another colour or pattern usually reaches it."""
_LATEST_EVENTS = 100
_CONSIDERED = 3 * WINDOW


def for_a_shopper(context: RequestContext, eligible: Mask) -> Variety | None:
    """At most two of a kind, and at most one that the shopper has just viewed."""
    if context.query.by == "rating":
        return None
    return Variety(
        context.shop.taxonomy,
        most_of_a_kind=MOST_OF_A_KIND if _goes_by_kind(context) else WINDOW,
        one_in_any_window=Slots(_just_viewed(context.own, context.history)),
    )


def for_alternatives(context: RequestContext, eligible: Mask) -> Variety | None:
    """Two of the page's kind, few of its complements, and nothing for another audience."""
    if not len(context.page):
        return None
    taxonomy, page = context.shop.taxonomy, context.page.item(-1)
    kind, audience = taxonomy.kind_of(page), taxonomy.audience_of(page)
    if kind == NONE or not _goes_by_kind(context):
        return Variety(taxonomy, audience)
    members = taxonomy.members.row(kind)[0]
    most = min(context.query.max_per_category or WINDOW, _FEWEST_OF_OWN_KIND)
    count = _count_suited(members, eligible, taxonomy.audiences, audience, most)
    partners = partners_of(context.page_ranking(SIMILAR, page).request, context.shop.true_reasons)
    return Variety(
        taxonomy,
        audience,
        one_in_first_window=Slots(_of_other_kinds(partners, taxonomy.kinds, kind)),
        own_kind=kind,
        own_count=count,
        is_open=count < most,
    )


def for_complements(context: RequestContext, eligible: Mask) -> Variety | None:
    """Other kinds than the cart's, at most two of one, and nothing for another audience.

    What only seems to replace a product of the cart may take one of the first places. Those are
    its near-duplicates, the products of a kind that was guessed, and the first of `similar`.
    """
    taxonomy, cart = context.shop.taxonomy, context.cart
    variety = Variety(taxonomy)
    for slot in cart:
        variety.audience |= taxonomy.audience_of(slot)
    has_themes = bool((trained := context.shop.trained) and trained.model.ranker.tables.has_themes)
    if not _goes_by_kind(context):
        cart = [] if context.query.category else [s for s in cart if taxonomy.kind_of(s) == NONE]
    elif not has_themes:
        variety.most_of_a_kind = MOST_OF_A_KIND
    filed: list[int] = []
    substitutes: list[Ints] = [NOTHING]
    for slot in cart:
        ranking, kind = context.page_ranking(TOGETHER, slot), taxonomy.kind_of(slot)
        guess = kind if kind != NONE and taxonomy.is_guessed.item(slot) else NONE
        content = ranking.feature("CONTENT")
        substitutes.append(
            _look_alike(ranking.slots, content, taxonomy.kinds, guess, taxonomy.wordings, slot)
        )
        if kind != guess and not has_themes:
            filed.append(kind)
    if filed and len(cart) == 1:
        variety.watched, first = _first_of_similar(context, eligible, variety.audience, filed[0])
        substitutes.append(first)
    variety.last_kinds = np.array(filed, np.int32)
    variety.one_in_first_window = Slots(np.concatenate(substitutes))
    return variety


def _goes_by_kind(context: RequestContext) -> bool:
    return not (context.shop.taxonomy.has_broad_kinds or context.query.category)


def _first_of_similar(
    context: RequestContext, eligible: Mask, audience: int, kind: int
) -> tuple[Slots, Ints]:
    """What `similar` would put near its top, and the two of other kinds that it would show first.

    The two lists have the same features, which spares a second ranking. Products that share orders
    with the page's belong in `bought-together`, so for those `similar` gives way.
    """
    shop, ranking = context.shop, context.page_ranking(TOGETHER, context.cart[0])
    scores = predict(shop.scorer(SIMILAR).weights.mlp, ranking.features)
    partners, taxonomy = partners_of(ranking.request, shop.true_reasons), shop.taxonomy
    top, first = _first_others(
        ranking.slots,
        ranking.columns,
        scores,
        eligible,
        taxonomy.kinds,
        kind,
        taxonomy.audiences,
        audience,
        partners,
    )
    return Slots(top), first


@kernel
def _first_others(
    slots: Ints,
    columns: Ints,
    scores: Floats,
    eligible: Mask,
    kinds: Ints,
    kind: int,
    audiences: Audiences,
    audience: int,
    partners: Ints,
) -> tuple[Ints, Ints]:
    top = slots[best(scores[columns], min(_CONSIDERED, len(scores)))]
    found, count, place = np.empty(WINDOW - _FEWEST_OF_OWN_KIND, np.int32), 0, 0
    for slot in top:
        known = min(slot, len(kinds) - 1)
        if eligible[slot] and not clash(audience, audiences[known]):
            place += 1
            is_other = kinds[known] != kind and not count_of(partners, slot)
            if is_other and place <= WINDOW and count < len(found):
                found[count], count = slot, count + 1
    return top, found[:count]


@kernel
def _look_alike(
    slots: Ints, content: Floats, kinds: Ints, kind: int, wordings: Ints, page: int
) -> Ints:
    found, count = np.empty(len(slots), np.int32), 0
    wording = wordings[min(page, len(kinds) - 1)]
    for n, slot in enumerate(slots):
        found[count], known = slot, min(slot, len(kinds) - 1)
        is_duplicate = content[n] >= _NEAR_DUPLICATE or 0 != wording == wordings[known]
        count += is_duplicate or NONE != kind == kinds[known]
    return found[:count]


@kernel
def _of_other_kinds(slots: Ints, kinds: Ints, kind: int) -> Ints:
    found, count = np.empty(len(slots), np.int32), 0
    for slot in slots:
        found[count] = slot
        count += kinds[min(slot, len(kinds) - 1)] not in (NONE, kind)
    return found[:count]


@kernel
def _count_suited(
    slots: Ints, eligible: Mask, audiences: Audiences, audience: int, most: int
) -> int:
    count = 0
    for slot in slots:
        count += eligible[slot] and not clash(audience, audiences[slot])
        if count == most:
            break
    return count


@kernel
def _just_viewed(slots: Slots, history: History) -> Ints:
    """The products of the shopper's latest views and carts, unless they bought them afterwards."""
    viewed, bought = np.empty(_LATEST_EVENTS, np.int32), np.empty(_LATEST_EVENTS, np.int32)
    views = purchases = 0
    for row in range(len(slots) - 1, max(len(slots) - _LATEST_EVENTS, 0) - 1, -1):
        event = history[row, KIND]
        if event == PURCHASE:
            bought[purchases], purchases = slots[row], purchases + 1
        elif event in (VIEW, CART) and not count_of(bought[:purchases], slots[row]):
            viewed[views], views = slots[row], views + 1
    return viewed[:views]

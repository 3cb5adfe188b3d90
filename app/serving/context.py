"""One request for a list, in the forms that its sources need."""

from functools import cached_property

import numpy as np

from app.domain.events import Kind
from app.engine.arrays import Floats, Ints, Longs, Mask
from app.engine.jit import kernel
from app.model.event_weights import DISLIKE, event_weights, excludes, lifted_dislikes
from app.model.history import KIND, NONE, PRODUCT, TIME, History, Numbers
from app.model.pipeline import Pipeline, Ranking
from app.model.request import Query
from app.serving.query import ListQuery
from app.serving.state.content import ContentProfile
from app.serving.state.shop import Shop
from app.serving.state.shoppers import Shopper
from app.serving.state.slots import SlotHistory, Slots

_NO_PAGE = Slots(np.zeros(0, np.int32))
MOST_OF_A_CART = 20
PROFILE_EVENTS = 200
_RECENCY = (0.995 ** np.arange(PROFILE_EVENTS)[::-1]).astype(np.float32)


class RequestContext:
    def __init__(self, shop: Shop, query: ListQuery, shopper: Shopper) -> None:
        self.shop, self.query, self.shopper = shop, query, shopper
        catalogue = shop.catalogue
        self.page = catalogue.resolve(query.product_id) if query.product_id else _NO_PAGE
        """The products on the page or in the cart."""
        slots, history, dislikes = _resolve(shopper.history, catalogue.parents, catalogue.numbers)
        if dislikes:
            weights = event_weights(history, shop.options.scale)
            stands = ~lifted_dislikes(slots, history[:, KIND], history[:, TIME], weights)
            slots, history = slots[stands], history[stands]
        self.own = Slots(slots)
        """The product of each of the shopper's events, with a variant's parent in its place."""
        self.history = History(history)
        """The same events, as the model reads them."""
        self._rankings: dict[tuple[str, int], Ranking] = {}

    @cached_property
    def cart(self) -> list[int]:
        """The page's distinct products. A large cart is represented by its last ones."""
        return list(dict.fromkeys(self.page.tolist()))[-MOST_OF_A_CART:]

    def page_ranking(self, pipeline: Pipeline, slot: int) -> Ranking:
        """For one of the page's products. It is kept, since sources and variety share it."""
        if (key := (pipeline.name, slot)) not in self._rankings:
            page, is_euclidean = np.array([slot], np.int32), self.query.metric == "euclidean"
            query = Query(self.history, self.own, page, is_euclidean=is_euclidean)
            self._rankings[key] = self.shop.rank(pipeline, query)
        return self._rankings[key]

    @property
    def knows_page(self) -> bool:
        """Whether the model knows any of the page's products."""
        numbers = self.shop.catalogue.numbers
        return any(numbers.item(slot) != NONE for slot in self.page.tolist())

    @property
    def has_rated(self) -> bool:
        return bool((self.history[:, KIND] == Kind.RATING).any())

    def exclude_own(self, eligible: Mask, allow_repeats: bool) -> None:
        """Strike out what the shopper disliked and, unless allowed, what they bought or rated."""
        if len(self.own):
            _exclude_own(eligible, self.own, self.history, allow_repeats)

    @cached_property
    def preferences(self) -> tuple[Slots, Floats]:
        """The shopper's latest products and the page's, each with how much it speaks for them."""
        weights = event_weights(self.history, self.shop.options.scale)
        if weights.min(initial=0) < 0:
            # Having looked at a product, or bought it, does not outweigh turning it down.
            weights[np.isin(self.own, self.own[weights < 0]) & (weights > 0)] = 0
        slots, weights = self.own[-PROFILE_EVENTS:], weights[-PROFILE_EVENTS:]
        weights *= _RECENCY[PROFILE_EVENTS - len(slots) :]
        if len(self.page):
            # What is on the page counts as much as all that went before.
            share = max(weights.sum() / len(self.page), 1)
            weights = np.append(weights, np.full(len(self.page), share, np.float32))
            slots = np.append(slots, self.page)
        return Slots(slots), weights / max(weights.clip(0).sum(), np.float32(1e-6))

    @cached_property
    def content_profile(self) -> ContentProfile:
        return self.shop.content.profile(*self.preferences)

    @cached_property
    def interests_met(self) -> Floats:
        """By slot, how many of the shopper's declared interests each product meets."""
        matches = self.shop.content.with_labels(self.shopper.interests)
        return np.bincount(matches, minlength=len(self.shop.catalogue.parents)).astype(np.float32)


@kernel
def _resolve(history: SlotHistory, parents: Slots, numbers: Numbers) -> tuple[Ints, Longs, int]:
    """The slots of a history's products, the history with their numbers, and its dislikes."""
    dislikes = 0
    slots, numbered = np.empty(len(history), np.int32), history.copy()
    for row in range(len(history)):
        slots[row] = parents[history[row, PRODUCT]]
        numbered[row, PRODUCT] = numbers[slots[row]]
        dislikes += history[row, KIND] == DISLIKE
    return slots, numbered, dislikes


@kernel
def _exclude_own(eligible: Mask, slots: Slots, history: History, allow_repeats: bool) -> None:
    for row in range(len(slots)):
        if excludes(history[row, KIND], allow_repeats):
            eligible[slots[row]] = False

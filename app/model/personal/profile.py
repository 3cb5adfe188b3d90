"""A shopper's history, as a weight for each of their products and a few numbers about them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.engine.arrays import Floats, Ints
from app.engine.jit import inlined
from app.model.clock import UNDATED_DAYS, days_ago
from app.model.event_weights import VETO, VIEW, event_weight, is_owned, same_step
from app.model.history import (
    KIND,
    NONE,
    ORDER,
    PRODUCT,
    RATING,
    RATING_STEP,
    TIME,
    UNDATED,
    History,
)
from app.model.personal.features import FEATURE_COUNT, FIRST_LINK, Feature
from app.model.tables import Arrays, Item

Columns = NDArray[np.uint16]
"""Maps a product's number to its column in a shopper's arrays; 0 if they have no tie to it."""
FIRST_OWN = 2
"""The column of the shopper's latest product. Their earlier ones follow it."""

MOST_EVENTS = 768
"""Only the latest events are weighed. Older ones still keep their products off a list."""
MOST_COMPARED = 96
"""So many of the latest products are compared with a candidate."""
_RECENT_DECAY, _LONG_TERM_DECAY, _OWN_DECAY = 0.7, 0.1, 0.25
"""The share of its weight that an event loses with each later step."""
_OWN_DAYS = 45


class Profile(NamedTuple):
    products: Ints
    """The shopper's products, each once and latest first. The next five follow this order."""
    recent: Floats
    long_term: Floats
    disliked: Floats
    """Each of these three sums to 1 at most, over the first MOST_COMPARED products."""
    interest: Floats
    """The sum of a product's event weights, which is negative if it was turned down."""
    own_features: Floats
    """A row for each feature before FIRST_LINK."""
    user_features: Floats
    """Indexed by `Feature`. Only those from FIRST_USER on are filled."""


@inlined
def profile_of(arrays: Arrays, history: History, page: Ints, columns: Columns) -> Profile:
    """Walk back through the steps, from the `page` if there is one. This fills in `columns`."""
    capacity = min(len(history), MOST_EVENTS) + len(page)
    products, weights = np.empty(capacity, np.int32), np.zeros((4, capacity), np.float32)
    recent, long_term, disliked, interest = weights[0], weights[1], weights[2], weights[3]
    own = np.zeros((FIRST_LINK, capacity), np.float32)
    user = np.zeros(FEATURE_COUNT, np.float32)
    count = steps = events = bought = bought_again = 0
    recent_left = long_term_left = own_left = 1.0
    end = len(history) + len(page)
    while end > 0 and events < capacity:
        is_page = end > len(history)
        begin, kind, weight, days = len(history), NONE, 1.0, 0.0
        if not is_page:
            begin, kind = _step_start(history, end), history[end - 1, KIND]
            rating = history[end - 1, RATING] / RATING_STEP
            weight = event_weight(kind, rating, arrays.lowest_rating, arrays.highest_rating)
            days = days_ago(arrays.clock, history[end - 1, TIME])
        share, events_before = weight / math.sqrt(end - begin), events
        freshness = math.exp(-days / _OWN_DAYS) if days < UNDATED_DAYS else 0.0
        for row in range(begin, end):
            product = page[row - begin] if is_page else history[row, PRODUCT]
            if product == NONE or events == capacity:
                continue
            if kind == VIEW and columns[product]:
                # A reload, or a look before buying, is no new step and pushes nothing back.
                own[Feature.SEEN, columns[product] - FIRST_OWN] += 0.05 * weight * own_left
                continue
            events += 1
            if columns[product] == 0:
                columns[product], products[count] = FIRST_OWN + count, product
                count += 1
            n = columns[product] - FIRST_OWN
            if weight < 0:
                disliked[n] -= weight * recent_left
                interest[n] += VETO
                recent[n] = long_term[n] = 0
            elif interest[n] >= 0:
                recent[n] += share * recent_left
                long_term[n] += share * long_term_left
                interest[n] += weight
                # The small units suit the logarithm that these share with the link features.
                if is_owned(kind):
                    bought += 1
                    bought_again += own[Feature.BOUGHT, n] > 0
                    own[Feature.BOUGHT, n] += 0.01
                    own[Feature.BOUGHT_IN_RECENT_STEPS, n] += 0.01 * own_left
                    own[Feature.BOUGHT_IN_RECENT_DAYS, n] += 0.01 * freshness
                else:
                    own[Feature.SEEN, n] += 0.05 * weight * own_left
        end = begin
        if events == events_before:
            continue
        if steps == 0:
            user[Feature.LAST_STEP_SIZE], user[Feature.LAST_STEP_WEIGHT] = math.log(events), weight
        if not is_page and events_before == len(page):
            user[Feature.IDLE_DAYS] = math.log1p(days)
        steps += 1
        if not is_page and history[begin, TIME] == UNDATED:
            continue  # These come in no order, so none is older than another.
        # Browsing must not wear away what was bought. The floor avoids slow subnormal floats.
        ageing = weight if kind == VIEW else 1.0
        recent_left = max(recent_left * (1 - _RECENT_DECAY), 1e-12)
        long_term_left = max(long_term_left * (1 - ageing * _LONG_TERM_DECAY), 1e-12)
        own_left = max(own_left * (1 - _OWN_DECAY), 1e-12)

    sources = min(count, MOST_COMPARED)
    # The floors keep an old dislike, or a liking behind many dislikes, from counting as new.
    _normalise(recent[:sources], 0.1)
    _normalise(long_term[:sources], 1e-9)
    _normalise(disliked[:sources], 1.0)
    user[Feature.PRODUCT_COUNT], user[Feature.STEP_COUNT] = math.log1p(count), math.log1p(steps)
    user[Feature.REPEAT_SHARE] = bought_again / (bought + 3)
    user[Feature.ON_A_PAGE] = len(page) > 0
    for n in range(sources):
        user[Feature.MAINSTREAM] += recent[n] * arrays.items[products[n], Item.SHOPPER_COUNT]
    return Profile(products[:count], recent, long_term, disliked, interest, own, user)


@inlined
def _step_start(history: History, end: int) -> int:
    """The first row of the step whose last row is `end - 1`."""
    last = begin = end - 1
    while begin > 0 and same_step(
        (history[last, KIND], history[begin - 1, KIND]),
        (history[last, ORDER], history[begin - 1, ORDER]),
        (history[last, TIME], history[begin - 1, TIME]),
    ):
        begin -= 1
    return begin


@inlined
def _normalise(weights: Floats, least_total: float) -> None:
    total = 0.0
    for weight in weights:
        total += weight
    for n in range(len(weights)):
        weights[n] /= max(total, least_total)

"""A history, read into what the signals need."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.engine.arrays import Floats, Ints
from app.engine.jit import kernel
from app.engine.ridge import solve_user
from app.model import signals as s
from app.model.clock import days_ago
from app.model.history import KIND, NONE, ORDER, PRODUCT, RATING, RATING_STEP, TIME, History
from app.model.signals import Signals
from app.model.worth import CART, PURCHASE, RATED, VETO, VIEW, confidence_of, one_basket, worth_of

MOST_EVENTS = 768
"""Only the latest events are weighed. Older ones still bar their products."""
MOST_SOLVED = 256
MOST_SOURCES = 96
"""How many of the latest products have their links followed."""
MOST_LINKS = 1_200
"""About how many links are followed in each table. A source's share of them is its weight."""
FEWEST_LINKS = 4
BARRED = 1
"""The slot of old products that must not be listed. Slot 0 is for those that nothing touched."""
OWN = 2
"""The first slot of the shopper's own products, which stand latest first."""

LATEST, LONGER, AGAINST, INTEREST = range(4)
_FADING = 0.4, 0.9, 0.75


class Shopper(NamedTuple):
    slots: NDArray[np.uint16]
    """Each product's row in the next three."""
    products: Ints
    links: Floats
    barred: NDArray[np.bool_]
    weights: Floats
    """For the shopper's own slots: LATEST, LONGER and AGAINST, each summing to 1, and INTEREST."""
    vectors: Floats
    """To be multiplied by an embedding, for the signals from TASTE to CLOSE_TO_DISLIKED."""
    words: Floats
    traits: Floats


@kernel
def read(signals: Signals, history: History, context: Ints, repeats: bool) -> Shopper:
    """`context` counts as the latest step. Without `repeats`, what was bought or rated is barred."""
    context_read = min(len(context), MOST_SOURCES)
    most_own = OWN + min(len(history), MOST_EVENTS) + context_read
    room = most_own + s.TABLES * (3 * MOST_LINKS + FEWEST_LINKS * MOST_SOURCES)
    room = min(room, OWN + len(signals.facts))
    slots = np.zeros(len(signals.facts), np.uint16)
    products = np.empty(room, np.int32)
    links = np.empty((room, 16), np.float32)
    links[: min(most_own, room)] = 0
    weights = np.zeros((most_own, 4), np.float32)
    traits = np.zeros(s.WIDTH, np.float32)

    own = _weigh(signals, history, context[:context_read], slots, products, links, weights, traits)
    weights = weights[:own]
    filled = _follow(signals, weights, slots, products, links)
    vectors, words = _profile(signals, weights, products, traits)

    barred = np.zeros(filled, np.bool_)
    for row in range(len(history) + len(context)):
        if row < len(history):
            product, kind = history[row, PRODUCT], history[row, KIND]
            if product == NONE or kind == VIEW or kind == CART:
                continue
            if repeats and (kind == PURCHASE or kind == RATED):
                continue
        else:
            product = context[row - len(history)]
        if slots[product] == 0:
            slots[product] = BARRED
        barred[slots[product]] = True
    return Shopper(
        slots, products[:filled], links[:filled], barred, weights, vectors, words, traits
    )


@kernel
def _weigh(
    signals: Signals,
    history: History,
    context: Ints,
    slots: NDArray[np.uint16],
    products: Ints,
    links: Floats,
    weights: Floats,
    traits: Floats,
) -> int:
    """Walk back through the steps and give each product a slot. Returns the slots filled."""
    clock, low, high = signals.clock, signals.lowest_rating, signals.highest_rating
    filled, steps, events, bought, rebought = OWN, 0, 0, 0, 0
    latest = longer = lately = 1.0
    end = len(history) + len(context)
    while end > 0 and events < MOST_EVENTS + len(context):
        browsing = end > len(history)
        begin = len(history) if browsing else end - 1
        kind, worth, days = CART, 1.0, 0.0
        if not browsing:
            kind, order, time = history[begin, KIND], history[begin, ORDER], history[begin, TIME]
            worth = worth_of(kind, history[begin, RATING] / RATING_STEP, low, high)
            days = days_ago(clock, time)
            while begin > 0 and one_basket(
                (kind, history[begin - 1, KIND]),
                (order, history[begin - 1, ORDER]),
                (time, history[begin - 1, TIME]),
            ):
                begin -= 1
        share, fresh, before = worth / math.sqrt(end - begin), math.exp(-days / 45), events
        for row in range(begin, end):
            product = context[row - begin] if browsing else history[row, PRODUCT]
            if product == NONE or events == MOST_EVENTS + len(context):
                continue
            events += 1
            if slots[product] == 0:
                slots[product], products[filled] = filled, product
                filled += 1
            slot = slots[product]
            if worth < 0:
                weights[slot, AGAINST] -= worth * latest
                weights[slot, INTEREST] += VETO
                continue
            weights[slot, LATEST] += share * latest
            weights[slot, LONGER] += share * longer
            weights[slot, INTEREST] += worth
            if kind == PURCHASE or kind == RATED:
                bought += 1
                rebought += links[slot, s.BOUGHT] > 0
                links[slot, s.BOUGHT] += 0.01
                links[slot, s.BOUGHT_STEPS_AGO] += 0.01 * lately
                links[slot, s.BOUGHT_DAYS_AGO] += 0.01 * fresh
            else:
                links[slot, s.SEEN] += 0.05 * worth * lately
        end = begin
        if events == before:
            continue
        if steps == 0:
            traits[s.LAST_SIZE], traits[s.LAST_WORTH] = math.log(events), worth
        if browsing:
            traits[s.BROWSING] = 1
        elif before == len(context):
            traits[s.IDLE] = math.log1p(days)
        steps += 1
        # A view pushes the past back less than an order does. The floor keeps floats normal.
        full = 1.0 if kind != VIEW else 0.5
        latest = max(latest * (1 - full * (1 - _FADING[0])), 1e-12)
        longer = max(longer * (1 - full * (1 - _FADING[1])), 1e-12)
        lately = max(lately * (1 - full * (1 - _FADING[2])), 1e-12)
    traits[s.SIZE], traits[s.STEPS] = math.log1p(filled - OWN), math.log1p(steps)
    traits[s.LOYALTY] = rebought / (bought + 3)

    latest = longer = against = 1e-9
    for slot in range(OWN, filled):
        if weights[slot, INTEREST] < 0:
            weights[slot, LATEST] = weights[slot, LONGER] = 0
        if slot < OWN + MOST_SOURCES:
            latest += weights[slot, LATEST]
            longer += weights[slot, LONGER]
            against += weights[slot, AGAINST]
    # An old dislike, or an old liking behind many dislikes, must not be scaled up to a new one.
    for slot in range(OWN, filled):
        weights[slot, LATEST] /= max(latest, 0.1)
        weights[slot, LONGER] /= longer
        weights[slot, AGAINST] /= max(against, 1.0)
    return filled


@kernel
def _follow(
    signals: Signals, weights: Floats, slots: NDArray[np.uint16], products: Ints, links: Floats
) -> int:
    """Add up the tables' rows of the shopper's latest products. Returns the slots filled."""
    starts, numbers, values = signals.links
    filled = len(weights)
    for source in range(OWN, min(len(weights), OWN + MOST_SOURCES)):
        latest, longer = weights[source, LATEST], weights[source, LONGER]
        against = weights[source, AGAINST]
        if latest + longer + against == 0:
            continue
        depth = FEWEST_LINKS + int(MOST_LINKS * (latest + longer + against) / 2)
        for table in range(s.TABLES):
            row = s.TABLES * np.int64(products[source]) + table
            for link in range(
                np.uint64(starts[row]), np.uint64(min(starts[row + 1], starts[row] + depth))
            ):
                product, value = np.uint32(numbers[link]), values[link]
                slot = slots[product]
                if slot == 0:
                    slot = slots[product] = np.uint16(filled)
                    products[slot] = product
                    for column in range(16):
                        links[slot, column] = 0
                    filled += 1
                links[slot, 2 * table] += latest * value
                links[slot, 2 * table + 1] += longer * value
                links[slot, s.NEAR_DISLIKED] += against * value
    return filled


@kernel
def _profile(
    signals: Signals, weights: Floats, products: Ints, traits: Floats
) -> tuple[Floats, Floats]:
    """The shopper's vectors among the embeddings and among the words."""
    embeddings, facts = signals.embeddings, signals.facts
    starts, numbers, values = signals.words
    vectors = np.zeros((4, embeddings.shape[1]), np.float32)
    words = np.zeros((s.WORD_SLOTS, 2), np.float32)
    for slot in range(OWN, min(len(weights), OWN + MOST_SOURCES)):
        product = products[slot]
        for kind in range(INTEREST):
            weight = weights[slot, kind] / facts[product, s.LENGTH - s.FACTS]
            for f in range(embeddings.shape[1]):
                vectors[1 + kind, f] += weight * embeddings[product, f]
        for word in range(starts[product], starts[product + 1]):
            words[numbers[word], 0] += weights[slot, LATEST] * values[word]
            words[numbers[word], 1] += weights[slot, LONGER] * values[word]
        traits[s.PRICE_LEVEL] += weights[slot, LONGER] * facts[product, s.PRICE - s.FACTS]

    confidences = np.empty(min(len(weights) - OWN, MOST_SOLVED), np.float32)
    for place in range(len(confidences)):
        confidences[place] = confidence_of(weights[OWN + place, INTEREST], signals.alpha)
    solved = products[OWN : OWN + len(confidences)]
    taste = solve_user(embeddings, signals.spectrum, solved, confidences, signals.regularization)
    # At this length the scores of all products have a mean square of 1, for any shopper.
    square = 1e-20
    for f in range(len(taste)):
        square += taste[f] * taste[f] * signals.spectrum[f]
    for f in range(len(taste)):
        vectors[0, f] = taste[f] * math.sqrt(len(embeddings) / square)
    return vectors, words

"""Which signal did the most for a product, and through which of the shopper's own."""

import numpy as np

from app.engine.arrays import Codes, Floats, Ints
from app.engine.jit import kernel
from app.engine.network import Network, respond
from app.model import signals as s
from app.model.history import NONE
from app.model.reasons import Reason
from app.model.shopper import LATEST, LONGER, MOST_SOURCES, OWN, Shopper
from app.model.signals import Signals

FAMILIES = {
    Reason.BEST_SELLER: (s.SHOPPERS,),
    Reason.TRENDING: (s.SALES, s.SALES + 1, s.SALES + 2),
    Reason.SIMILAR_SHOPPERS: (s.TASTE,),
    Reason.BOUGHT_NEXT: (s.NEXT, s.NEXT + 1),
    Reason.BOUGHT_TOGETHER: (s.TOGETHER, s.TOGETHER + 1),
    Reason.SIMILAR: (s.PEERS, s.PEERS + 1, s.CLOSE, s.CLOSE + 1),
    Reason.ALIKE: (s.ALIKE, s.ALIKE + 1, s.WORDS, s.WORDS + 1),
    Reason.BUY_AGAIN: (s.BOUGHT, s.BOUGHT_STEPS_AGO, s.BOUGHT_DAYS_AGO),
    Reason.SEEN: (s.SEEN,),
}
"""The signals that speak for each reason. The first two reasons need no history."""
_REASONS = tuple(map(int, FAMILIES))
_MEMBERS = tuple((family, row) for family, rows in enumerate(FAMILIES.values()) for row in rows)
_NEXT, _TOGETHER, _SIMILAR, _ALIKE = (
    int(Reason[name]) for name in ("BOUGHT_NEXT", "BOUGHT_TOGETHER", "SIMILAR", "ALIKE")
)


@kernel
def reasons_for(
    signals: Signals, network: Network, shopper: Shopper, products: Ints, found: Floats
) -> tuple[Codes, Ints]:
    """A reason's part in a score is what the score loses when its signals are set to 0.

    `found` has the products' signals in its first columns.
    """
    count, families = len(products), len(_REASONS)
    without = np.empty((s.WIDTH, families * count), np.float32)
    for row in range(s.WIDTH):
        for family in range(families):
            for n in range(count):
                without[row, family * count + n] = found[row, n]
    evidence = np.zeros((families, count), np.float32)
    evidence[:2] = 1e9
    for family, row in _MEMBERS:
        for n in range(count):
            evidence[family, n] += found[row, n]
            without[row, family * count + n] = 0
    left = respond(network, without)
    reasons, because = np.empty(count, np.int8), np.empty(count, np.int32)
    for n in range(count):
        most = 0
        for family in range(1, families):
            if evidence[family, n] > 0 and left[family * count + n] < left[most * count + n]:
                most = family
        reasons[n] = _REASONS[most]
        because[n] = _source(signals, shopper, products[n], _REASONS[most])
    return reasons, because


@kernel
def _source(signals: Signals, shopper: Shopper, product: int, reason: int) -> int:
    """The shopper's product that adds the most to this reason's signals."""
    if reason != _NEXT and reason != _TOGETHER and reason != _SIMILAR and reason != _ALIKE:
        return NONE
    embeddings, facts, weights = signals.embeddings, signals.facts, shopper.weights
    starts, numbers, values = signals.words if reason == _ALIKE else signals.links
    source, most = NONE, -np.inf
    for slot in range(OWN, min(len(weights), OWN + MOST_SOURCES)):
        own, weight = shopper.products[slot], weights[slot, LATEST] + weights[slot, LONGER]
        if weight <= max(most, 0) or own == product:
            continue
        tie = np.float32(0)
        if reason == _SIMILAR:
            for f in range(embeddings.shape[1]):
                tie += embeddings[own, f] * embeddings[product, f]
            tie /= facts[own, s.LENGTH - s.FACTS] * facts[product, s.LENGTH - s.FACTS]
        elif reason == _ALIKE:
            for a in range(starts[own], starts[own + 1]):
                for b in range(starts[product], starts[product + 1]):
                    tie += values[a] * values[b] * np.float32(numbers[a] == numbers[b])
        else:
            row = s.TABLES * np.int64(own) + (s.NEXT if reason == _NEXT else s.TOGETHER) // 2
            for link in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                tie += values[link] * np.float32(numbers[link] == product)
        if weight * tie > most:
            source, most = own, weight * tie
    return source

"""One total order of the products for one shopper."""

from dataclasses import dataclass

import numpy as np

from app.engine.arrays import Codes, Floats, Ints
from app.engine.jit import kernel
from app.engine.network import linear_network, respond
from app.engine.selection import best
from app.model.blend import Blend
from app.model.explaining import reasons_for
from app.model.history import KIND, TIME, History
from app.model.scoring import shortlist, signals_of
from app.model.shopper import read
from app.model.signals import Purpose, Scorer, Signals
from app.model.worth import PURCHASE

__all__ = ["Purpose", "Ranking", "rank"]

_EXPLAINED = 16
"""The first products are explained at once, which spares most lists a second reading."""
_CHUNK = 512
_MID_ORDER = 5


@dataclass(frozen=True, slots=True)
class Ranking:
    products: Ints
    """The head, best first."""
    scores: Floats
    """Log-odds, up to a constant."""
    _reasons: Codes
    _because: Ints
    _bar: float
    """The cheap score that it took to enter the head."""
    _asked: tuple[Signals, Scorer, History, Ints, bool]

    def score(self, products: Ints) -> Floats:
        """Any products' scores. Those outside the head lie below it, in their cheap order."""
        signals, scorer, history, context, repeats = self._asked
        products = np.ascontiguousarray(products, np.int32)
        shopper, network = read(signals, history, context, repeats), linear_network(scorer.cheap)
        scores = np.empty(len(products), np.float32)
        for first in range(0, len(products), _CHUNK):
            found = signals_of(signals, shopper, products[first : first + _CHUNK])
            scores[first : first + _CHUNK] = respond(network, found)
        if len(self.products):
            _place_below(scores, products, self.products, self.scores, self._bar, len(scorer.prior))
        return scores

    def explain(self, products: Ints) -> tuple[Codes, Ints]:
        """Each product's `Reason`, and the shopper's product that it is because of, or NONE."""
        count = len(products)
        products = np.ascontiguousarray(products, np.int32)
        if count <= len(self._reasons) and products.tobytes() == self.products[:count].tobytes():
            return self._reasons[:count], self._because[:count]
        signals, scorer, history, context, repeats = self._asked
        shopper = read(signals, history, context, repeats)
        reasons, because = np.empty(count, np.int8), np.empty(count, np.int32)
        in_head = (products[:, None] == self.products).any(axis=1)
        for among, network in (in_head, scorer.fine), (~in_head, linear_network(scorer.cheap)):
            if len(some := products[among]):
                found = signals_of(signals, shopper, some)
                reasons[among], because[among] = reasons_for(signals, network, shopper, some, found)
        return reasons, because


def rank(blend: Blend, history: History, context: Ints, purpose: Purpose) -> Ranking:
    """`context` is the products on the page or in the cart."""
    scorer = blend.scorers[
        Purpose.BASKET if _filling_basket(history, context, purpose) else purpose
    ]
    return rank_with(blend.signals, scorer, history, context, purpose is Purpose.ANY)


def rank_with(
    signals: Signals, scorer: Scorer, history: History, context: Ints, repeats: bool
) -> Ranking:
    asked = signals, scorer, history, np.ascontiguousarray(context, np.int32), repeats
    return Ranking(*_head(*asked), asked)


def _filling_basket(history: History, context: Ints, purpose: Purpose) -> bool:
    """Whether all that is known of the shopper is the start of one basket."""
    if len(history) > _MID_ORDER:
        return False
    if not len(history):
        return len(context) > 0
    rows = history.tolist()
    return purpose is Purpose.NEW and all(
        row[KIND] == PURCHASE and row[TIME] == rows[0][TIME] for row in rows
    )


@kernel
def _head(
    signals: Signals, scorer: Scorer, history: History, context: Ints, repeats: bool
) -> tuple[Ints, Floats, Codes, Ints, float]:
    shopper = read(signals, history, context, repeats)
    head = shortlist(signals, scorer, shopper)
    found = signals_of(signals, shopper, head)
    fine = respond(scorer.fine, found)
    bar = 0.0
    for row in range(len(found) if len(head) else 0):
        bar += scorer.cheap[row] * found[row, -1]
    products, scores = np.empty_like(head), np.empty_like(fine)
    for place, n in enumerate(best(fine, len(head))):
        products[place], scores[place] = head[n], fine[n]
    first = products[:_EXPLAINED]
    reasons, because = reasons_for(
        signals, scorer.fine, shopper, first, signals_of(signals, shopper, first)
    )
    return products, scores, reasons, because, bar


@kernel
def _place_below(
    scores: Floats, products: Ints, head: Ints, head_scores: Floats, bar: float, product_count: int
) -> None:
    """Shift cheap scores to go on where the head ends, and give head products their own."""
    places = np.zeros(product_count, np.uint8)
    for n, product in enumerate(head):
        places[product] = n + 1
    for n in range(len(products)):
        place = np.int64(places[products[n]])
        if place:
            scores[n] = head_scores[place - 1]
        else:
            # The few that score above the bar are squeezed into the unit below the head.
            over = scores[n] - bar
            scores[n] = head_scores[-1] - (1 - over if over < 0 else 1 / (1 + over)) - 1e-3

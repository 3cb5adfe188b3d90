"""The evidence that a product is scored on, and the arrays that it is read from."""

from enum import IntEnum
from typing import NamedTuple

from app.engine.arrays import Floats, Ints
from app.engine.neighbours import Table
from app.engine.network import Network
from app.model.clock import Clock


class Purpose(IntEnum):
    NEW = 0
    """Products that the shopper has not bought or rated."""
    ANY = 1
    """Repeats are allowed."""
    BASKET = 2
    """What completes a basket."""


# The rows of a matrix of signals. A pair is the same signal for the shopper's latest steps and
# then for their longer past.
NEXT, TOGETHER, ALIKE, PEERS = 0, 2, 4, 6
NEAR_DISLIKED = 8
BOUGHT, BOUGHT_STEPS_AGO, BOUGHT_DAYS_AGO, SEEN = range(9, 13)
LINKS = 13
"""The rows so far are sums over links from the shopper's products, and 0 for most products."""
TASTE, CLOSE, CLOSE_TO_DISLIKED, WORDS, PRICE_GAP = 13, 14, 16, 17, 19
FACTS = 20
"""The rows from here are the same for every shopper."""
SALES, SHOPPERS, REPEATS, AGE, APPROVAL, PRICE, LENGTH, COMPANY = 20, 23, 24, 25, 26, 27, 28, 29
TRAITS = 30
"""The rows from here are the same for every product. They tell the network whom it is scoring."""
SIZE, STEPS, IDLE, LAST_SIZE, LAST_WORTH, LOYALTY, BROWSING, PRICE_LEVEL = range(30, 38)
WIDTH = 38

TABLES = 4
WORD_SLOTS = 4096
"""Words are numbered from the commonest, and rare ones share a number."""


class Signals(NamedTuple):
    """What the signals are computed from. A row is a product."""

    embeddings: Floats
    spectrum: Floats
    regularization: float
    alpha: float
    links: Table
    """The tables of NEXT, TOGETHER, ALIKE and PEERS: row `TABLES * product + table`."""
    words: Table
    """Each product's TF-IDF vector, of length 1."""
    facts: Floats
    """The signals from FACTS to TRAITS."""
    clock: Clock
    lowest_rating: float
    highest_rating: float


class Scorer(NamedTuple):
    """How the signals are weighed for one purpose."""

    cheap: Floats
    """Linear weights that hold for any product. They pick the head."""
    fine: Network
    """Orders the head, which is all that it was taught on."""
    prior: Floats
    """Each product's facts, weighed by `cheap`."""
    popular: Ints
    """The products with the highest prior. They are candidates for everyone."""

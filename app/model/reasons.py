"""Why a product is in a list."""

from typing import NamedTuple

import numpy as np

from app.domain.values import Labelled
from app.engine.arrays import Codes, Doubles, Floats, Longs

_TOP_SHARE = 0.05
_FEWEST_TOP, _FULL_TOP = 10, 50


class Reason(Labelled):
    SIMILAR_SHOPPERS = 0
    """Shoppers with the same taste took it."""
    BOUGHT_NEXT = 1
    """It tends to follow `because_of`."""
    BOUGHT_TOGETHER = 2
    """It shares orders with `because_of`."""
    SIMILAR = 3
    """The same shoppers take it and `because_of`."""
    ALIKE = 4
    """Its catalogue entry resembles that of `because_of`."""
    BUY_AGAIN = 5
    """The shopper bought it before."""
    SEEN = 6
    """The shopper viewed it or put it in the cart."""
    INTERESTS = 7
    """It matches the shopper's declared interests."""
    PREDICTED_RATING = 8
    TRENDING = 9
    BEST_SELLER = 10
    TOP_RATED = 11
    POPULAR = 12
    """Padding: nothing better was known."""
    NEWEST = 13
    PINNED = 14
    """A rule put it there."""
    UNLISTED = 15
    """It was given to `rerank`, and no other list would hold it."""
    GOES_WITH = 16
    """It is of a kind that shares orders with the kind of `because_of`."""
    SHOP = 17
    """It is from the shop's own list, which ours is being compared with."""


class TrueReasons(NamedTuple):
    """What training found can truthfully be said."""

    links: Codes
    """For each link, a `Reason` that is true of its two products, or NONE."""
    products: Codes
    """TRENDING or BEST_SELLER where a product's sales make that true, and otherwise POPULAR."""


def least_of_the_top(sales: Doubles | Floats | Longs) -> float:
    """The least sales, or the least trend, of a product that is called a best seller or trending.

    Those are the top 5% of the products that sell or, in a smaller shop, their better half, which
    is at least 10 and at most 50.
    """
    selling = sales[sales > 0]
    count = max(_FEWEST_TOP, min(len(selling) // 2, _FULL_TOP), int(_TOP_SHARE * len(selling)))
    count = min(count, len(selling))
    return float(np.partition(selling, -count)[-count]) if count else np.inf

"""Whether the shop has sent its whole catalogue.

If it has, an id that is known only from events is postage or a discontinued line, and is not
listed. We judge by the products' sales or, until the first sale, by all their events.
"""

import numpy as np

from app.engine.arrays import Doubles, Mask
from app.engine.jit import kernel
from app.serving.state.slots import Slots

_EVENTS, _SALES = range(2)
_TITLED_PRODUCTS, _TITLED_COUNTS, _UNTITLED_PRODUCTS, _UNTITLED_COUNTS = range(4)


class Coverage:
    def __init__(self) -> None:
        self._sums = np.zeros((4, 2))

    def add(
        self, slots: Slots, titled: Mask, catalogued: Mask, totals: Doubles, sign: int = 1
    ) -> None:
        """A sign of -1 takes the products out. `totals` begins with events and sales."""
        _add(self._sums, slots, titled, catalogued, totals, sign)

    @property
    def has_sales(self) -> bool:
        return bool(self._sums[_TITLED_COUNTS, _SALES] + self._sums[_UNTITLED_COUNTS, _SALES])

    @property
    def is_whole(self) -> bool:
        """Titled products make up most sales, or are twice as many as untitled ones that sell.

        The second test is for a young shop, where postage is in every one of a few orders.
        """
        sums = self._sums[:, _SALES if self.has_sales else _EVENTS].tolist()
        return bool(
            sums[_TITLED_COUNTS] > sums[_UNTITLED_COUNTS]
            or sums[_TITLED_PRODUCTS] >= 2 * max(sums[_UNTITLED_PRODUCTS], 1)
        )


@kernel
def _add(
    sums: Doubles, slots: Slots, titled: Mask, catalogued: Mask, totals: Doubles, sign: int
) -> None:
    for slot in slots:
        for column in (_EVENTS, _SALES):
            if titled[slot] and catalogued[slot]:
                sums[_TITLED_PRODUCTS, column] += sign
                sums[_TITLED_COUNTS, column] += sign * totals[slot, column]
            else:
                sums[_UNTITLED_PRODUCTS, column] += sign * (totals[slot, column] > 0)
                sums[_UNTITLED_COUNTS, column] += sign * totals[slot, column]

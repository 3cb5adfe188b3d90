"""How long shoppers wait before they buy a product again."""

import numpy as np

from app.domain.values import DAY
from app.engine.arrays import Floats, Ints, Longs, Mask
from app.engine.jit import kernel
from app.model.event_weights import PURCHASE
from app.model.history import NONE, UNDATED
from app.model.reorder import SAME_TRIP
from app.model.tables import UNKNOWN_GAP
from app.training.timeline import Timeline

_SHRINKAGE = 5


def gaps_of(timeline: Timeline) -> Floats:
    """The table that `Tables.gaps` describes. A product with few gaps leans on the shop's mean."""
    is_sale = (timeline.kinds == PURCHASE) & (timeline.times != UNDATED)
    waits = _waits(
        is_sale, timeline.shoppers, timeline.products, timeline.times, timeline.product_count
    )
    is_gap = waits > SAME_TRIP
    gaps, products = np.log(waits[is_gap] / DAY), timeline.products[is_gap]
    usual = gaps.mean() if len(gaps) else UNKNOWN_GAP[0, 0]
    counts = np.bincount(products, minlength=timeline.product_count)
    means = (np.bincount(products, gaps, len(counts)) + usual) / (counts + 1)
    worth = 0.2 + counts / (counts + _SHRINKAGE)
    return np.vstack((np.column_stack((means, worth)), UNKNOWN_GAP), dtype=np.float32)


@kernel
def _waits(is_sale: Mask, shoppers: Ints, products: Ints, times: Longs, count: int) -> Longs:
    """For each sale, the seconds since its shopper last bought the product, and else 0."""
    latest, waits = np.full(count, NONE), np.zeros(len(times), np.int64)
    for row in range(len(times)):
        if is_sale[row]:
            before, latest[products[row]] = latest[products[row]], row
            if before != NONE and shoppers[before] == shoppers[row]:
                waits[row] = times[row] - times[before]
    return waits

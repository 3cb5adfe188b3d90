"""How long shoppers wait before they buy a product again."""

import numpy as np

from app.domain.values import DAY
from app.engine.arrays import Floats
from app.model.event_weights import PURCHASE
from app.model.history import UNDATED
from app.model.reorder import SAME_TRIP
from app.model.tables import UNKNOWN_GAP
from app.training.timeline import Timeline

_SHRINKAGE = 5


def gaps_of(timeline: Timeline) -> Floats:
    """The table that `Tables.gaps` describes. A product with few gaps leans on the shop's mean."""
    rows = np.flatnonzero((timeline.kinds == PURCHASE) & (timeline.times != UNDATED))
    rows = rows[np.argsort(timeline.products[rows], kind="stable")]
    products, waits = timeline.products[rows], np.diff(timeline.times[rows])
    is_gap = (
        (np.diff(products) == 0) & (np.diff(timeline.shoppers[rows]) == 0) & (waits > SAME_TRIP)
    )
    gaps, products = np.log(waits[is_gap] / DAY), products[1:][is_gap]
    usual = gaps.mean() if len(gaps) else UNKNOWN_GAP[0, 0]
    counts = np.bincount(products, minlength=timeline.product_count)
    means = (np.bincount(products, gaps, len(counts)) + usual) / (counts + 1)
    worth = 0.2 + counts / (counts + _SHRINKAGE)
    return np.vstack((np.column_stack((means, worth)), UNKNOWN_GAP), dtype=np.float32)

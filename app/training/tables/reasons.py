"""What can truthfully be said of each link and of each product."""

import numpy as np

from app.engine.arrays import Codes
from app.engine.jit import kernel
from app.engine.sparse import SparseRows
from app.model.event_weights import PURCHASE
from app.model.history import NONE, UNDATED
from app.model.reasons import Reason, least_of_the_top
from app.model.tables import CONTENT_LINKS, LINK_TABLES, NEXT_LINKS, TOGETHER_LINKS
from app.training.tables.cooccurrence import MOST_LINKS, in_sequence, table_of_each
from app.training.tables.items import trend_of
from app.training.tables.orders import of_two_customers
from app.training.timeline import Timeline

_LEAST_CONTENT_LINK = 0.004
"""That of a cosine of 0.2, which one common word can give."""


def link_reasons_of(timeline: Timeline, links: SparseRows) -> Codes:
    """A `Reason` for each link, or NONE for one that is too weak to be named."""
    tables = table_of_each(links.lengths)
    reasons = np.full(len(tables), Reason.SIMILAR, np.int8)
    # NEXT links also run backwards and through views, where "bought next" would be untrue.
    is_sale = (timeline.kinds == PURCHASE) & (timeline.times != UNDATED)
    longest = np.full(timeline.product_count, MOST_LINKS // 2)
    _label_next(links, in_sequence(timeline, is_sale, longest, is_forward=True), reasons)
    is_together = np.flatnonzero(tables == TOGETHER_LINKS)
    together = SparseRows.from_lengths(
        links.lengths[TOGETHER_LINKS::LINK_TABLES], links.columns[is_together], links.values[:0]
    )
    is_shared = of_two_customers(timeline.part(timeline.kinds == PURCHASE), together)
    reasons[is_together[is_shared]] = Reason.BOUGHT_TOGETHER
    is_content = tables == CONTENT_LINKS
    reasons[is_content] = NONE
    reasons[is_content & (links.values > _LEAST_CONTENT_LINK)] = Reason.ALIKE
    return reasons


def popular_reasons_of(timeline: Timeline) -> Codes:
    """TRENDING or BEST_SELLER for the products that are, and POPULAR for the rest."""
    sales = timeline.part(timeline.kinds == PURCHASE)
    reasons = np.full(timeline.product_count, Reason.POPULAR, np.int8)
    counts = np.bincount(sales.products, minlength=len(reasons))
    trend = trend_of(sales.part(sales.times != UNDATED))
    reasons[counts >= least_of_the_top(counts)] = Reason.BEST_SELLER
    reasons[trend >= least_of_the_top(trend)] = Reason.TRENDING
    return reasons


@kernel
def _label_next(links: SparseRows, later: SparseRows, reasons: Codes) -> None:
    follows = np.full(len(later.starts), NONE, np.int32)
    for product in range(len(later.starts) - 1):
        for at in range(later.starts[product], later.starts[product + 1]):
            follows[later.columns[at]] = product
        row = LINK_TABLES * product + NEXT_LINKS
        for link in range(links.starts[row], links.starts[row + 1]):
            if follows[links.columns[link]] == product:
                reasons[link] = Reason.BOUGHT_NEXT.value

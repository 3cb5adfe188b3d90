"""Products by how much they sell, which is the same for everyone."""

from app.model.reasons import Reason
from app.serving.sources.shared import shared
from app.serving.sources.source import Explanations, Source, always, logs, reason_where
from app.serving.state.shop import Shop
from app.serving.state.slots import Slots


def popular(shop: Shop, by: str) -> Source:
    popularity = shop.popularity
    values = popularity.sales if by == "sales" else popularity.trending
    reason = Reason.BEST_SELLER if by == "sales" else Reason.TRENDING

    def explain(slots: Slots) -> Explanations:
        """A filter or an offset can reach products that hardly sell, and they get no such title."""
        return reason_where(values.take(slots) >= popularity.least_of_the_top(by), reason)

    source = Source(lambda slots: logs(values.take(slots)), explain, is_log=True, uses_totals=True)
    return shared(shop, reason.label, source)


def padding(shop: Shop) -> Source:
    """Every product, so that no list is short."""
    prior = shop.popularity.prior
    source = Source(prior.take, always(Reason.POPULAR), is_log=True, uses_totals=True)
    return shared(shop, Reason.POPULAR.label, source)

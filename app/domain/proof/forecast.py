"""How long a control group would take in this shop, and what it could detect."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from msgspec import Struct

from app.domain.proof.evidence import Trials
from app.domain.proof.experiment import Sale, main_currency
from app.domain.proof.uplift import PRIOR_BUYERS, Spending, share_at

POWER = 0.8
"""A forecast is for this chance of a verdict."""
USUAL_UPLIFT = 0.1
HORIZON_DAYS = 30, 90
FEWEST_ORDERS = 30
LONGEST_FORECAST_DAYS = 730
LARGEST_FORECAST_PERCENT = 200
_UNLUCKY_DEVIATIONS = NormalDist().inv_cdf(POWER)


@dataclass(frozen=True)
class Detectable:
    days: int
    uplift: float | None


@dataclass(frozen=True)
class Forecast:
    """Days count from the experiment's start. A null is beyond this shop's reach."""

    control_share: float
    orders_a_day: float
    days_for_ten_percent: int | None
    orders_for_ten_percent: int | None
    detectable: list[Detectable]


class RecentOrders(Struct, frozen=True):
    """A shop's recent orders, which a forecast assumes to continue at the same rate."""

    days: float
    orders: int
    buyers: Spending
    order_squares: float
    """The sum of each order's value squared."""

    def trials_after(self, days: float) -> float:
        """The effective sample size. Orders grow with time, but pairs of one buyer's orders grow
        with its square."""
        times = days / self.days
        repeats = self.buyers.squares - self.order_squares
        return (self.buyers.total * times) ** 2 / (self.order_squares * times + repeats * times**2)

    def can_detect(self, uplift: float, days: float, control_share: float) -> bool:
        """Whether even a somewhat unlucky experiment would give a verdict by then."""
        trials, share = self.trials_after(days), share_at(uplift, control_share)
        seen = max(share - _UNLUCKY_DEVIATIONS * math.sqrt(share * (1 - share) / trials), 0)
        evidence = Trials(trials * seen, trials * (1 - seen), 1 - control_share, PRIOR_BUYERS)
        return evidence.verdict() == "better"

    def days_to_detect(self, uplift: float, control_share: float) -> int | None:
        """None if it takes over LONGEST_FORECAST_DAYS."""
        days = range(1, LONGEST_FORECAST_DAYS + 1)
        place = bisect_left(days, True, key=lambda day: self.can_detect(uplift, day, control_share))
        return days[place] if place < len(days) else None

    def detectable_after(self, days: float, control_share: float) -> float | None:
        """The smallest uplift in whole percent, or None if it is over LARGEST_FORECAST_PERCENT."""
        uplifts = (percent / 100 for percent in range(1, LARGEST_FORECAST_PERCENT + 1))
        return next((each for each in uplifts if self.can_detect(each, days, control_share)), None)

    def forecast(self, control_share: float) -> Forecast:
        days = self.days_to_detect(USUAL_UPLIFT, control_share)
        orders_a_day = self.orders / self.days
        return Forecast(
            control_share=control_share,
            orders_a_day=round(orders_a_day, 1),
            days_for_ten_percent=days,
            orders_for_ten_percent=days and round(days * orders_a_day),
            detectable=[
                Detectable(each, self.detectable_after(each, control_share))
                for each in HORIZON_DAYS
            ],
        )


def summarise_orders(sales: Sequence[Sale], days: float) -> RecentOrders | None:
    """From the orders in the main currency, or None if they are too few or have no prices."""
    currency = main_currency(sales)
    sales = [sale for sale in sales if sale.currency == currency and sale.revenue]
    if len(sales) < FEWEST_ORDERS:
        return None
    spent: Counter[str | int] = Counter()
    for number, sale in enumerate(sales):
        spent[sale.buyer or number] += sale.revenue
    by_order = Spending.of([sale.revenue for sale in sales])
    return RecentOrders(days, len(sales), Spending.of(spent.values()), by_order.squares)

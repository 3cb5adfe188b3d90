"""A period's figures, each beside that of the period before."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import tzinfo
from typing import NamedTuple

from app.dashboard.charts import ColumnChart
from app.dashboard.report.period import Period
from app.dashboard.revenue import read_revenue, traffic_of
from app.domain.money import amount_of
from app.runtime.service import Service
from app.store.reads.figures import ReportRow, placement_report
from app.store.reads.revenue import ProductRow, Total, product_report, revenue_totals


class Compared(NamedTuple):
    now: float
    before: float

    @property
    def change(self) -> float | None:
        return self.now / self.before - 1 if self.before else None


@dataclass(frozen=True)
class Money:
    """The figures in one currency."""

    currency: str | None
    revenue: Compared
    shop_revenue: Compared
    share: float | None
    share_before: float | None
    chart: ColumnChart | None
    products: list[ProductRow]
    rest: float
    """What the lists earned with products that are not among `products`."""


class Sales(NamedTuple):
    orders: int
    revenue: Compared


@dataclass(frozen=True)
class Placement:
    name: str
    served: int
    clicks: int
    sales: dict[str | None, Sales]
    """By currency, for each in which it had orders in either period."""


@dataclass(frozen=True)
class Report:
    period: Period
    before: Period
    served: Compared
    clicks: Compared
    currencies: list[Money]
    """The one in which the lists had the most orders is first."""
    placements: list[Placement]
    unit: str
    """What a column of the charts stands for."""


async def report_of(
    service: Service, period: Period, before: Period, zone: tzinfo, most_products: int | None
) -> Report:
    """Each part is asked for by itself, so that a large shop's year is not taken for an outage."""
    now, then = period.seconds(zone), before.seconds(zone)
    revenue = await service.ask(read_revenue, period.first, period.last, zone)
    rows = [row for earned in revenue.by_currency for row in earned.rows]
    rows_before = await service.ask(placement_report, *then)
    totals = {each.currency: each for each in await service.ask(revenue_totals, *now)}
    totals_before = {each.currency: each for each in await service.ask(revenue_totals, *then)}
    charts = {earned.currency: earned.chart for earned in revenue.by_currency if earned.total}
    products = await service.ask(product_report, *now, most_products)

    def money(currency: str | None) -> Money:
        total, earlier = (each.get(currency, Total(currency)) for each in (totals, totals_before))
        own = [row for row in products if row.currency == currency]
        return Money(
            currency=currency,
            revenue=Compared(total.revenue, earlier.revenue),
            shop_revenue=Compared(total.shop_revenue, earlier.shop_revenue),
            share=total.share,
            share_before=earlier.share,
            chart=charts.get(currency),
            products=own,
            rest=max(amount_of([total.revenue, *(-row.revenue for row in own)]), 0),
        )

    currencies = [row.currency for row in rows if row.orders] + list(totals)
    currencies += [row.currency for row in rows_before if row.orders]
    served_before, clicks_before = traffic_of(rows_before)
    return Report(
        period=period,
        before=before,
        served=Compared(revenue.served, served_before),
        clicks=Compared(revenue.clicks, clicks_before),
        currencies=list(map(money, dict.fromkeys(currencies))),
        placements=_placements(rows, rows_before),
        unit=revenue.unit,
    )


def _placements(rows: list[ReportRow], rows_before: list[ReportRow]) -> list[Placement]:
    """In the order of `rows`, and then those that earned only in the period before."""
    earned: dict[str, dict[str | None, float]] = defaultdict(dict)
    for row in rows_before:
        if row.orders:
            earned[row.placement][row.currency] = row.revenue
    found = {row.placement: Placement(row.placement, row.served, row.clicks, {}) for row in rows}
    for row in rows:
        if row.orders:
            revenue = Compared(row.revenue, earned[row.placement].pop(row.currency, 0))
            found[row.placement].sales[row.currency] = Sales(row.orders, revenue)
    for name, by_currency in earned.items():
        placement = found.setdefault(name, Placement(name, 0, 0, {}))
        for currency, before in by_currency.items():
            placement.sales[currency] = Sales(0, Compared(0, before))
    return list(found.values())

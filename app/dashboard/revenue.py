"""What the lists earned in a period: in all, by placement and by day."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo

from app.dashboard.charts import ColumnChart, column_period, columns
from app.domain.money import amount_of
from app.domain.values import start_of
from app.store.database import Database
from app.store.reads.figures import ReportRow, daily_report, placement_report


@dataclass(frozen=True)
class Earned:
    """The revenue in one currency."""

    currency: str | None
    total: float
    rows: list[ReportRow]
    chart: ColumnChart


@dataclass(frozen=True)
class Revenue:
    served: int
    clicks: int
    by_currency: list[Earned]
    """The currency with the most orders is first, and also has the placements with no orders."""
    column_days: list[date]
    """The first day of each of the charts' columns."""
    unit: str


def read_revenue(database: Database, first: date, last: date, zone: tzinfo) -> Revenue:
    period = start_of(first, zone), start_of(last + timedelta(1), zone) - 1
    rows, daily = placement_report(database, *period), daily_report(database, *period, zone)
    length = (last - first).days + 1
    unit, stride = column_period(length)
    column_days = [first + timedelta(later) for later in range(0, length, stride)]
    orders: Counter[str | None] = Counter()
    for row in rows:
        orders[row.currency] += row.orders
    currencies = [currency for currency, count in orders.most_common() if count] or [None]

    def earned(currency: str | None) -> Earned:
        sums = [0.0] * len(column_days)
        for day, day_rows in daily.items():
            revenue = sum(row.revenue for row in day_rows if row.currency == currency)
            sums[(day - first).days // stride] += revenue
        own = [row for row in rows if (row.currency if row.orders else currencies[0]) == currency]
        chart = columns(column_days, {"revenue": sums})
        return Earned(currency, amount_of(row.revenue for row in own), own, chart)

    served, clicks = traffic_of(rows)
    return Revenue(
        served=served,
        clicks=clicks,
        by_currency=list(map(earned, currencies)) if rows else [],
        column_days=column_days,
        unit=unit,
    )


def traffic_of(rows: list[ReportRow]) -> tuple[int, int]:
    """The lists served and the clicks, which a placement repeats on the row of each currency."""
    placements = {row.placement: row for row in rows}.values()
    return sum(row.served for row in placements), sum(row.clicks for row in placements)

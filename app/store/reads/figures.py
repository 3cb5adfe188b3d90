"""Counts and reports, read from running sums and never from the events."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from msgspec import Struct
from sqlalchemy import bindparam, func, select

from app.domain.attribution import MOST_PLACEMENTS, OTHER, Credit
from app.domain.events import Kind
from app.domain.money import as_amount
from app.domain.values import QUARTER_HOUR, quarter_of, start_of
from app.store.database import Database
from app.store.database.dialects import Row
from app.store.reads.sums import read_sums, revenue_sums
from app.store.tables import event_counts, placement_figures, write_lock

_COUNTS = select(write_lock.c.events, write_lock.c.users)
_EVENTS = select(event_counts).where(
    event_counts.c.start.between(bindparam("first"), bindparam("last")), event_counts.c.events > 0
)
_BY_KIND = (
    select(event_counts.c.kind, func.sum(event_counts.c.events), func.max(event_counts.c.start))
    .where(event_counts.c.events > 0)
    .group_by(event_counts.c.kind)
)
_F = placement_figures.c
_IN_PERIOD = _F.start.between(bindparam("first"), bindparam("last"))
_TRAFFIC = (
    select(_F.placement, func.sum(_F.served), func.sum(_F.clicks), func.max(_F.start))
    .where(_IN_PERIOD)
    .group_by(_F.placement)
)
SALES = revenue_sums(_F.placement, _F.orders).where(_F.orders != 0)
_NEXT_FIGURES = select(func.min(_F.start)).where(_IN_PERIOD)


class ReportRow(Struct):
    """What a placement earned in one currency. `served` and `clicks` are the whole placement's."""

    placement: str
    currency: str | None
    served: int
    clicks: int
    orders: int
    revenue: float


def count_events_and_users(database: Database) -> tuple[int, int]:
    ((events, users),) = database.rows(_COUNTS)
    return events, users


def events_by_kind(database: Database) -> tuple[dict[Kind, int], int | None]:
    """How many there are of each kind, and the last quarter of an hour that has a dated one."""
    rows = sorted(map(tuple, database.rows(_BY_KIND)))
    latest = max((start for _, _, start in rows), default=0)
    return {Kind(kind): int(events) for kind, events, _ in rows}, latest or None


def events_by_quarter(database: Database, start: int, end: int) -> Sequence[Row]:
    """Rows of (start, kind, events) for each quarter of an hour. Undated events are left out."""
    return database.rows(_EVENTS, first=max(start, 1), last=end)


def placement_report(database: Database, start: int, end: int) -> list[ReportRow]:
    """The sums over each quarter of an hour that the period touches, best first."""
    period = {"first": quarter_of(start), "last": end}
    sales = [
        Credit(0, placement, currency, orders=int(orders), revenue=revenue)
        for placement, currency, orders, revenue in read_sums(database, SALES, start, end)
    ]
    traffic = [
        Credit(latest, placement, served=int(served), clicks=int(clicks))
        for placement, served, clicks, latest in database.rows(_TRAFFIC, **period)
    ]
    with_sales = {credit.placement for credit in sales}
    traffic.sort(key=lambda c: (c.placement not in with_sales, -c.served - c.clicks, -c.start))
    named = set([c.placement for c in traffic if c.placement != OTHER][:MOST_PLACEMENTS])
    sums: dict[str, dict[str, Credit]] = defaultdict(dict)
    for credit in traffic + sales:
        placement = credit.placement if credit.placement in named else OTHER
        sums[placement].setdefault(credit.currency, Credit(0, placement)).add(credit)
    rows = [row for placement, held in sums.items() for row in _rows(placement, held)]
    return sorted(rows, key=lambda r: (-r.revenue, -r.served, r.placement, r.currency or ""))


def daily_report(
    database: Database, start: int, end: int, zone: tzinfo
) -> dict[date, list[ReportRow]]:
    """A report for each of the shop's days that has anything, oldest first."""
    days = {}
    while first := database.rows(_NEXT_FIGURES, first=max(quarter_of(start), 1), last=end)[0][0]:
        day = datetime.fromtimestamp(first, zone).date()
        midnight = start_of(day + timedelta(1), zone)
        start = quarter_of(midnight - 1) + QUARTER_HOUR
        if rows := placement_report(database, first, min(midnight - 1, end)):
            days[day] = rows
    return days


def credit_of(*row: Any) -> Credit:
    start, placement, currency, served, clicks, orders, revenue = row
    return Credit(start, placement, currency, served, clicks, orders, int(revenue))


def _rows(placement: str, by_currency: dict[str, Credit]) -> list[ReportRow]:
    traffic = by_currency.get("", Credit(0, placement))
    earned = {currency: credit for currency, credit in by_currency.items() if credit.orders}
    if not earned and (traffic.served or traffic.clicks):
        earned = {"": traffic}
    return [
        ReportRow(
            placement=placement,
            currency=currency or None,
            served=traffic.served,
            clicks=traffic.clicks,
            orders=credit.orders,
            revenue=as_amount(credit.revenue),
        )
        for currency, credit in earned.items()
    ]

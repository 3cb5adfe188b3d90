"""Events by day or week, from the store's running totals."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from app.dashboard.charts import ColumnChart, column_period, columns
from app.domain.events import Kind
from app.domain.values import start_of
from app.store.database import Database
from app.store.reads.figures import events_by_kind, events_by_quarter


@dataclass(frozen=True)
class Activity:
    totals: dict[str, int]
    """The count of each kind of event, over all time."""
    latest: int | None
    """The start of the last quarter of an hour with an event. None if no event has a date."""
    is_past: bool
    """Nothing happened in the period, so the chart ends at the latest event instead."""
    unit: str
    """What a column stands for: a day or a week."""
    counts: dict[str, int]
    """The count of each kind of event in the chart."""
    chart: ColumnChart


def _midnight(at: int, zone: tzinfo, days_later: int) -> int:
    return start_of(datetime.fromtimestamp(at, zone).date() + timedelta(days_later), zone)


def read_activity(database: Database, now: int, days: int, zone: tzinfo) -> Activity:
    totals, latest = events_by_kind(database)
    is_past = latest is not None and latest < _midnight(now, zone, 1 - days)
    last = latest if latest and is_past else now
    unit, stride = column_period(days)
    edges = [_midnight(last, zone, later) for later in range(1 - days, 2, stride)]
    series = {kind.label: [0] * (len(edges) - 1) for kind in totals}
    for start, kind, events in events_by_quarter(database, edges[0], edges[-1] - 1):
        if counts := series.get(Kind(kind).label):
            counts[bisect_right(edges, start) - 1] += events
    first_days = [datetime.fromtimestamp(edge, zone).date() for edge in edges[:-1]]
    return Activity(
        {kind.label: count for kind, count in totals.items()},
        latest,
        is_past,
        unit,
        {kind: sum(counts) for kind, counts in series.items() if any(counts)},
        columns(first_days, series),
    )

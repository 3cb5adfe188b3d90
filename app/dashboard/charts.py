"""Where a chart's marks go. Positions are percentages, so a chart fits any width while its
labels keep their size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate

from app.domain.proof.evidence import Interval

Tick = tuple[float, str]
"""A position on an axis, and its label."""
MOST_AXIS_STEPS = 5
MOST_COLUMNS = 90
LARGEST_OPEN_UPLIFT = 3
"""An axis that also shows losses ends here, or they would shrink to nothing."""


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    def y(self, value: float) -> float:
        """The value's distance from the top of the chart."""
        return round(100 * (self.high - value) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[Tick]:
        count = round((self.high - self.low) / self.step)
        values = (self.low + n * self.step for n in range(count + 1))
        return [(self.y(value), self._label(value)) for value in values]

    def _label(self, value: float) -> str:
        for size, suffix in (1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"):
            # A longer label would not fit in the margin.
            if value and (self.step >= size or self.high >= size > 1e3):
                return f"{value / size:.4g}{suffix}"
        return f"{value:,.{max(-math.floor(math.log10(self.step)), 0)}f}"


def axis(low: float, high: float, least_step: float) -> Axis:
    """An axis that covers `low` to `high` in steps of a round size."""
    wanted = max((high - low) / MOST_AXIS_STEPS, least_step)
    unit = 10 ** math.floor(math.log10(wanted))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= wanted)
    first = math.floor(low / step)
    return Axis(first * step, max(math.ceil(high / step), first + 1) * step, step)


@dataclass(frozen=True)
class Column:
    x: float
    name: str
    blocks: list[tuple[str, float, float, float]]
    """For each series in the stack: its name, its value, and the top and height of its block."""


@dataclass(frozen=True)
class ColumnChart:
    width: float
    columns: list[Column]
    ticks: list[Tick]
    labels: list[Tick]


def column_period(days: int) -> tuple[str, int]:
    """What a column stands for in a chart of so many days, and how many days that is."""
    if days <= MOST_COLUMNS:
        return "day", 1
    weeks = math.ceil(days / 7 / MOST_COLUMNS)
    return "week" if weeks == 1 else f"{weeks} weeks", 7 * weeks


def columns(days: Sequence[date], series: Mapping[str, Sequence[float]]) -> ColumnChart:
    """Each column starts on one of `days`, and stacks that column's value of every series."""
    is_years = (days[-1] - days[0]).days > 365
    names = [f"{day:%b %Y}" if is_years else f"{day.day} {day:%b}" for day in days]
    stacks = [[counts[place] for counts in series.values()] for place in range(len(names))]
    scale, spacing = axis(0, max(map(sum, stacks)), 1), 100 / len(names)
    drawn = []
    for place, (name, stack) in enumerate(zip(names, stacks, strict=True)):
        blocks = [
            (label, count, scale.y(top), round(100 - scale.y(count), 2))
            for label, count, top in zip(series, stack, accumulate(stack), strict=True)
            if count
        ]
        drawn.append(Column(round((place + 0.12) * spacing, 2), name, blocks))
    every = math.ceil(len(names) / 4)
    labelled = range(every // 2, len(names), every)
    labels = [(round((place + 0.5) * spacing, 2), names[place]) for place in labelled]
    return ColumnChart(round(0.76 * spacing, 2), drawn, scale.ticks, labels)


@dataclass(frozen=True)
class LineChart:
    points: dict[str, list[tuple[float, float]]]
    ticks: list[Tick]
    labels: list[Tick]


def lines(series: Mapping[str, Mapping[int, float]]) -> LineChart:
    """A line for each series, which maps rounds of training to values."""
    values = [value for each in series.values() for value in each.values()]
    rounds = sorted({step for each in series.values() for step in each})
    scale = axis(min(values), max(values), max(map(abs, values)) * 1e-4 or 1)

    def x(step: int) -> float:
        span = rounds[-1] - rounds[0]
        return round(2 + 96 * (step - rounds[0]) / span, 2) if span else 50

    points = {
        name: [(x(step), scale.y(value)) for step, value in each.items()]
        for name, each in series.items()
    }
    labelled = rounds[:: math.ceil(len(rounds) / 6)]
    return LineChart(points, scale.ticks, [(x(step), str(step)) for step in labelled])


@dataclass(frozen=True)
class IntervalChart:
    """An estimate and its confidence interval, on a horizontal axis."""

    low: float
    high: float
    estimate: float
    estimate_label: str
    even: float
    """Where the two sides would be equally good."""
    labels: list[Tick]
    description: str


def share_chart(share: Interval) -> IntervalChart | None:
    labels = {0.0: "All for yours", 0.5: "Even", 1.0: "All for ours"}
    return _interval_chart(share, labels, even=0.5, style=".0%")


def uplift_chart(uplift: Interval) -> IntervalChart | None:
    if uplift.low is None or uplift.high is None:
        return None
    # The margin keeps the label of 0 from overlapping the labels at the ends.
    margin = max(-uplift.low, uplift.high) / 3
    low, high = min(uplift.low, -margin), max(uplift.high, margin)
    if high > LARGEST_OPEN_UPLIFT:
        low, high = (0, high) if uplift.low >= 0 else (-1, LARGEST_OPEN_UPLIFT)
    scale = axis(low, high, 0.05)
    # No group can spend less than nothing.
    low, top = max(scale.low, -1), f"{scale.high:+,.0%}"
    labels = {low: f"{low:+.0%}"} | {0.0: "0"}
    labels[scale.high] = f"{top} or more" if uplift.high > scale.high else top
    return _interval_chart(uplift, labels, even=0, style="+z,.0%")


def _interval_chart(
    interval: Interval, labels: dict[float, str], even: float, style: str
) -> IntervalChart | None:
    """The lowest and the highest label are the ends of the axis."""
    if interval.estimate is None or interval.low is None or interval.high is None:
        return None

    def x(value: float) -> float:
        return round(100 * (min(value, max(labels)) - min(labels)) / (max(labels) - min(labels)), 2)

    return IntervalChart(
        low=x(interval.low),
        high=x(interval.high),
        estimate=x(interval.estimate),
        estimate_label=format(interval.estimate, style),
        even=x(even),
        labels=[(x(value), label) for value, label in labels.items()],
        description=f"between {interval.low:{style}} and {interval.high:{style}}",
    )

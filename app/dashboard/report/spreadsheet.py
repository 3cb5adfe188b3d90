"""A report as one table, whose first column names the part that a row belongs to."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo

from app.dashboard.report.figures import Compared, Report
from app.runtime.experiment import ExperimentFindings

COLUMNS = (
    *("part", "name", "product_id", "from", "to", "currency", "revenue", "revenue_before"),
    *("change", "share_of_shop", "lists", "clicks", "orders", "units"),
    *("uplift", "uplift_low", "uplift_high", "note"),
)
type Row = dict[str, object]


def report_rows(
    report: Report, experiments: Sequence[ExperimentFindings], zone: tzinfo
) -> Iterator[Row]:
    days = {"from": str(report.period.first), "to": str(report.period.last)}
    for row in *_totals(report), *_placements(report), *_products(report):
        yield row | days
    for findings in experiments:
        yield from _experiment(findings, zone)


def _totals(report: Report) -> Iterator[Row]:
    note = f"Compared with {report.before.name}"
    for money in report.currencies:
        shared = {"part": "total", "currency": money.currency, "note": note}
        share = _fraction(money.share)
        yield {"name": "Earned by the lists", "share_of_shop": share, **shared} | _revenue(
            money.revenue
        )
        yield {"name": "The whole shop", **shared} | _revenue(money.shop_revenue)
    traffic = {"lists": report.served.now, "clicks": report.clicks.now}
    yield {"part": "total", "name": "All placements", **traffic}


def _placements(report: Report) -> Iterator[Row]:
    """Lists and clicks are only on a placement's first row, so that each column can be summed."""
    for each in report.placements:
        rows = [
            {"currency": currency, "orders": sales.orders, **_revenue(sales.revenue)}
            for currency, sales in each.sales.items()
        ] or [{}]
        rows[0] |= {"lists": each.served, "clicks": each.clicks}
        yield from ({"part": "placement", "name": each.name, **row} for row in rows)


def _products(report: Report) -> Iterator[Row]:
    for money in report.currencies:
        shared: Row = {"part": "product", "currency": money.currency}
        for each in money.products:
            sold = {"units": each.units, "revenue": each.revenue}
            yield {"name": each.title, "product_id": each.product_id, **shared, **sold}
        if money.rest:
            yield {"name": "Not known", "revenue": money.rest, **shared}


def _experiment(findings: ExperimentFindings, zone: tzinfo) -> Iterator[Row]:
    experiment, main = findings.experiment, findings.takings[0]
    if experiment is None:
        return
    name, times = f"Experiment {experiment.number}", (experiment.started_at, experiment.ended_at)
    first, last = (at and str(datetime.fromtimestamp(at, zone).date()) for at in times)
    days = {"from": first, "to": last}
    yield days | {
        "part": "experiment",
        "name": name,
        "currency": main.currency,
        "uplift": main.uplift.estimate,
        "uplift_low": main.uplift.low,
        "uplift_high": main.uplift.high,
        "note": " ".join([findings.summary, *(warning.sign for warning in findings.warnings)]),
    }
    for takings in findings.takings:
        groups = {
            f"{1 - experiment.control_share:.0%} with lists": takings.treatment,
            f"{experiment.control_share:.0%} without": takings.control,
            "not known": takings.unassigned,
        }
        for label, group in groups.items():
            figures = {
                "currency": takings.currency,
                "orders": group.orders,
                "revenue": group.revenue,
            }
            yield {"part": "experiment group", "name": f"{name}, {label}", **days, **figures}


def _revenue(revenue: Compared) -> Row:
    change = _fraction(revenue.change)
    return {"revenue": revenue.now, "revenue_before": revenue.before, "change": change}


def _fraction(value: float | None) -> float | None:
    return value and round(value, 4)

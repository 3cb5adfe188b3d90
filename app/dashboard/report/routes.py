"""The Report as a page and as a file."""

import time
from datetime import date, datetime
from typing import Annotated

from fastapi import Query, Request, Response

from app.api.dependencies import ServiceDep, SettingsDep, shop_of
from app.api.spreadsheets import csv_response
from app.dashboard.pages import Page
from app.dashboard.report.figures import report_of
from app.dashboard.report.period import month_of, months_between, parse_period
from app.dashboard.report.spreadsheet import COLUMNS, report_rows
from app.dashboard.routing import page_router, render
from app.domain.errors import Invalid
from app.domain.keys import Scope
from app.runtime.experiment import all_findings
from app.store.reads.revenue import first_figures

TOP_PRODUCTS = 10

router = page_router(Scope.VIEWER)


@router.get("/report")
async def report(
    request: Request,
    service: ServiceDep,
    settings: SettingsDep,
    month: str = "",
    first: Annotated[str, Query(alias="from")] = "",
    last: Annotated[str, Query(alias="to")] = "",
    format: str = "",
) -> Response:
    zone = settings.timezone

    def day_of(at: float | None) -> date | None:
        return datetime.fromtimestamp(at, zone).date() if at else None

    today = datetime.fromtimestamp(time.time(), zone).date()
    await service.update_reports()
    lists_began, sales_began = map(day_of, await service.ask(first_figures))
    earliest = min(filter(None, (lists_began, sales_began, month_of(today, -1).first)))
    form = {"today": today, "months": months_between(earliest, today), "typed": (first, last)}
    try:
        asked = parse_period(month, first, last, today)
    except Invalid as error:
        return await render(request, Page("report", form | {"error": error, "asked": None}), 422)
    period, most = asked.until(today), None if format == "csv" else TOP_PRODUCTS
    figures = await report_of(service, period, asked.before(today), zone, most)
    experiments = await all_findings(service)
    if format == "csv":
        name = f"{shop_of(request).name or 'report'}-{period.first}-to-{period.last}"
        return csv_response(name, COLUMNS, report_rows(figures, experiments, zone), for_excel=True)
    start, end = figures.before.seconds(zone)[0], period.seconds(zone)[1]
    ran = (findings.experiment for findings in reversed(experiments) if findings.experiment)
    values = {
        "withheld": [e for e in ran if e.started_at <= end and (e.ended_at or end) >= start],
        "error": None,
        "asked": asked,
        "report": figures,
        "experiments": experiments,
        "lists_began": lists_began,
        "zone": str(zone),
    }
    return await render(request, Page("report", form | values))

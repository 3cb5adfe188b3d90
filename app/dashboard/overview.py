"""The Overview page: the service's health, and what the lists earned."""

import os
import shlex
import sysconfig
import time
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

from fastapi import Request, Response

from app.api.dependencies import ServiceDep, SettingsDep, shop_of
from app.dashboard.access import is_https
from app.dashboard.activity import read_activity
from app.dashboard.charts import share_chart
from app.dashboard.pages import Page
from app.dashboard.revenue import read_revenue
from app.dashboard.routing import page_router, render
from app.dashboard.trainings import comparisons
from app.domain.errors import Invalid
from app.domain.keys import Scope
from app.domain.values import LAST_TIME, parse_moment
from app.runtime.experiment import all_findings, findings_of
from app.runtime.status import status_of
from app.shared_settings import PASSWORD, shareable_variables, withholds_password
from app.store.proof.clicks import read_comparisons

PERIODS = {"7": "7 days", "30": "30 days", "90": "90 days", "364": "52 weeks"}
CONTROL_SHARES = [0.5, 0.2, 0.1]
MOST_COMPARED = 20
"""Placements are limited, because a visitor can invent one by making up a recommendation id."""

router = page_router(Scope.VIEWER)


@router.get("/")
async def overview(
    request: Request, service: ServiceDep, settings: SettingsDep, days: str = "30", day: str = ""
) -> Response:
    zone, now = settings.timezone, int(time.time())
    if days not in PERIODS:
        raise Invalid(f"must be one of {', '.join(PERIODS)}", "days")
    status = await status_of(service)
    if not status["events"]:
        # A hosted shop is not shown the installation's folders and settings.
        command = shop.command if (shop := shop_of(request)).name else _command()
        start = {"status": status, "events_url": _events_url(request), "command": command}
        return await render(request, Page("start", start))
    model = status["model"]
    today = datetime.fromtimestamp(now, zone).date()
    one_day = _parse_day(day, today) if day else None
    period = (one_day, one_day) if one_day else (today - timedelta(int(days) - 1), today)
    findings, *earlier = await all_findings(service) or [await findings_of(service)]
    shares = [None] if findings.is_running else CONTROL_SHARES
    compared = await service.ask(read_comparisons, 0, LAST_TIME)
    busiest = sorted(compared.items(), key=lambda each: -each[1].ours - each[1].shop)
    values = {
        "status": status,
        "now": now,
        "days": days,
        "periods": PERIODS,
        "trained_at": model and parse_moment(model["trained_at"], zone),
        "comparisons": comparisons(model["report"]) if model else [],
        "today": today,
        "day": one_day,
        "revenue": await service.ask(read_revenue, *period, zone),
        "compared": [
            (name, each, share_chart(each.share)) for name, each in busiest[:MOST_COMPARED]
        ],
        "findings": findings,
        "earlier": earlier,
        "control_shares": CONTROL_SHARES,
        "forecasts": list(map(findings.forecast, shares)) if findings.recent else [],
        "activity": await service.ask(read_activity, now, int(days), zone),
    }
    return await render(request, Page("overview", values))


def _parse_day(text: str, today: date) -> date:
    with suppress(ValueError):
        if date(1971, 1, 1) <= (day := date.fromisoformat(text)) <= today:
            return day
    raise Invalid(f"must be a date up to today, such as {today}", "day")


def _command() -> str:
    """How to run `alsobought` with the service's settings, from any shell in any folder."""
    variables = shareable_variables()
    if withholds_password():
        variables[PASSWORD] = "YOUR_PASSWORD"
    words = [f"{name}={value}" for name, value in variables.items()]
    words.append(str(Path(sysconfig.get_path("scripts"), "alsobought")))
    lines = " \\\n  ".join(map(shlex.quote, words))
    return f"cd {shlex.quote(os.getcwd())}\n{'env ' if variables else ''}{lines}"


def _events_url(request: Request) -> str:
    """The address of `POST /v1/events` as the browser would reach it, quoted for a shell."""
    url = request.url.replace(path=f"{request.scope['root_path']}/v1/events", query="")
    if is_https(request):
        url = url.replace(scheme="https")
    return shlex.quote(str(url))

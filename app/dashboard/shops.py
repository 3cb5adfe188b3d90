"""The operator's page, with every shop's health."""

from datetime import datetime

from fastapi import Request, Response

from app.api.dependencies import HostDep
from app.api.hosting.health import health_of_all
from app.dashboard.access import may
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, render
from app.domain.keys import Scope

router = page_router(Scope.ADMIN)


@router.get("/shops")
async def shops(request: Request, host: HostDep) -> Response:
    if not await may(request, Scope.OPERATOR):
        return await render(request, Page("shops", {"shops": None}), 403)
    found = await health_of_all(host)
    failing_first = sorted([found["main"], *found["shops"]], key=lambda each: not each["faults"])
    rows = [(each, _seconds(each["trained_at"])) for each in failing_first]
    failing = sum(bool(each["faults"]) for each in failing_first)
    return await render(request, Page("shops", {"shops": rows, "failing": failing}))


def _seconds(moment: str | None) -> int | None:
    return int(datetime.fromisoformat(moment).timestamp()) if moment else None

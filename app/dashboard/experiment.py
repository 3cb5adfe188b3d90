"""The Overview's forms, which start and end an experiment."""

from fastapi import Request, Response

from app.api.dependencies import ServiceDep
from app.dashboard.access import read_form
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, redirect, render
from app.domain.errors import Conflict
from app.domain.keys import Scope
from app.domain.proof.experiment import parse_control_share
from app.domain.values import parse_number
from app.store.proof.experiments import end_experiment, start_experiment

router = page_router(Scope.ADMIN)


@router.post("/experiment/start")
async def start(request: Request, service: ServiceDep) -> Response:
    form = await read_form(request)
    share = parse_control_share(form.get("control_share"))
    try:
        await service.change(start_experiment, share, _number(form.get("number")))
    except Conflict as error:
        return await _stale(request, "No experiment was started", str(error))
    return redirect(request, "/#experiment")


@router.post("/experiment/end")
async def end(request: Request, service: ServiceDep) -> Response:
    number = _number((await read_form(request)).get("number"))
    if other := await service.change(end_experiment, number):
        reason = f"experiment {number} is not running, and experiment {other} goes on"
        return await _stale(request, "No experiment was ended", reason)
    return redirect(request, "/#experiment")


def _number(field: object) -> int:
    """Each form names its experiment, so that a page that was left open touches no later one."""
    return int(parse_number(field))


async def _stale(request: Request, outcome: str, reason: str) -> Response:
    page = Page("stale_experiment", {"outcome": outcome, "reason": reason})
    return await render(request, page, 409)

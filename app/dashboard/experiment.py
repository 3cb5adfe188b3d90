"""The Overview's forms, which start and end an experiment."""

from fastapi import Request, Response

from app.api.dependencies import ServiceDep
from app.dashboard.access import read_form
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, redirect, render
from app.domain.errors import Conflict
from app.domain.proof.experiment import parse_control_share
from app.domain.values import parse_number
from app.runtime.experiment import end, start

router = page_router()


@router.post("/experiment/start")
async def start_experiment(request: Request, service: ServiceDep) -> Response:
    form = await read_form(request)
    try:
        await start(service, parse_control_share(form.get("control_share")))
    except Conflict as error:
        return await render(request, Page("not_started", {"error": error}), 409)
    return redirect(request, "/#experiment")


@router.post("/experiment/end")
async def end_experiment(request: Request, service: ServiceDep) -> Response:
    form = await read_form(request)
    # A page that was left open must not end a later experiment.
    await end(service, int(parse_number(form.get("number"))))
    return redirect(request, "/#experiment")
